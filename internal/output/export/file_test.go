package export

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/spans"
)

func TestFileIsReplacedOnlyByCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spans.json")
	writeFile(t, path, "earlier")
	e := open(t, Config{Output: path})
	deliver(t, e, fiveSpans())
	if got := readFile(t, path); got != "earlier" {
		t.Errorf("before Commit, the file holds %q", got)
	}
	if err := e.Commit(); err != nil {
		t.Fatal(err)
	}
	otlptest.Equal(t, otlptest.ReadFile(t, path), otlptest.Flatten(fiveSpans()))
}

func TestLinesStayUnderAMebibyte(t *testing.T) {
	var out bytes.Buffer
	traces := spans.ToPdata(newTrace(1, 25, 100_000))
	deliver(t, open(t, Config{Output: "-", Stdout: &out}), traces)
	for line := range bytes.Lines(out.Bytes()) {
		if len(line) > 1<<20 || !bytes.HasPrefix(line, []byte(linePrefix)) {
			t.Errorf("a line of %d bytes starts with %.20q", len(line), line)
		}
	}
	otlptest.Equal(t, otlptest.Parse(t, out.Bytes()), otlptest.Flatten(traces))
}

func TestAppendAfterACrash(t *testing.T) {
	encoded, err := jsonLines{}.MarshalTraces(fiveSpans())
	if err != nil {
		t.Fatal(err)
	}
	line := string(encoded)
	for name, tc := range map[string]struct{ before, kept string }{
		"empty":                {"", ""},
		"whole lines":          {line + line, line + line},
		"torn at once":         {line + "{", line},
		"torn in the middle":   {line + line[:len(line)/2], line},
		"torn first line":      {line[:len(line)-2], ""},
		"only newline missing": {strings.TrimSpace(line), line},
		"someone else's text":  {"notes", "notes\n"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "spans.json")
			writeFile(t, path, tc.before)
			deliver(t, open(t, Config{Output: path, Append: true}), fiveSpans())
			if got := readFile(t, path); got != tc.kept+line {
				t.Errorf("the file holds %q", got)
			}
		})
	}
}

func TestAppendOutlivesItsFolder(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "spans.json")
	e := open(t, Config{Output: path, Append: true, RetryFor: Forever, OnRetry: func(err error) {
		wantError(t, err, "cannot write "+path)
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}})
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	deliver(t, e, fiveSpans())
	otlptest.Equal(t, otlptest.ReadFile(t, path), otlptest.Flatten(fiveSpans()))
}

func TestAppendWaitsForAnotherWritersLine(t *testing.T) {
	encoded, err := jsonLines{}.MarshalTraces(fiveSpans())
	if err != nil {
		t.Fatal(err)
	}
	line := string(encoded)
	path := filepath.Join(t.TempDir(), "spans.json")
	e := open(t, Config{Output: path, Append: true})

	other := flock.New(path)
	if err := other.Lock(); err != nil {
		t.Fatal(err)
	}
	writeFile(t, path, line[:len(line)/2])
	time.AfterFunc(50*time.Millisecond, func() {
		writeFile(t, path, line)
		_ = other.Unlock()
	})
	deliver(t, e, fiveSpans())
	if got := readFile(t, path); got != line+line {
		t.Errorf("the file holds %q", got)
	}
}

func TestAPipeThatNobodyReadsIsGivenUpOn(t *testing.T) {
	reader, writer := io.Pipe()
	defer reader.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	result, err := open(t, Config{Output: "-", Stdout: writer}).Send(ctx, fiveSpans())
	if !errors.Is(err, context.DeadlineExceeded) || result.Sent != 0 {
		t.Errorf("Send = %+v, %v", result, err)
	}
}
