package anonymize

import (
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/spans"
)

var testKey = []byte("a key for tests alone")

// A result is all that a converter hands out.
type result struct {
	Traces      []*spans.Trace
	Tallies     []*spans.Tally
	Logs        []spans.Log
	Diagnostics []converter.Diagnostic
}

func convert(t *testing.T, name, text string) (r result) {
	t.Helper()
	c := converter.New(converter.Options{
		Slow:    -1,
		Traffic: func(tally *spans.Tally) { r.Tallies = append(r.Tallies, tally) },
		Notify:  func(d converter.Diagnostic) { r.Diagnostics = append(r.Diagnostics, d) },
	}, func(trace *spans.Trace) error {
		r.Traces = append(r.Traces, trace)
		return nil
	})
	in, err := c.Open(converter.Source{Name: name})
	if err == nil {
		_, err = io.WriteString(in, text)
	}
	if err == nil {
		err = c.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	r.Logs = c.Logs()
	return r
}

func (r result) through(a *Anonymizer) (out result) {
	for _, trace := range r.Traces {
		out.Traces = append(out.Traces, a.Trace(trace))
	}
	for _, tally := range r.Tallies {
		out.Tallies = append(out.Tallies, a.Tally(tally))
	}
	for _, d := range r.Diagnostics {
		out.Diagnostics = append(out.Diagnostics, a.Diagnostic(d))
	}
	out.Logs = a.Logs(r.Logs)
	return out
}

// String gives every field at every depth, also those that are added later.
func (r result) String() string {
	text, err := json.Marshal(r)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// testLogs returns the start of each log in testdata, by its path.
func testLogs(t *testing.T) map[string]string {
	t.Helper()
	const longest = 256 << 10
	logs := map[string]string{}
	err := filepath.WalkDir("../../testdata", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.Contains(entry.Name(), ".log") {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		from, _, err := source.Decompress(file)
		if err != nil {
			return err
		}
		text, err := io.ReadAll(io.LimitReader(from, longest))
		logs[path] = string(text)
		return err
	})
	if err != nil || len(logs) < 50 {
		t.Fatalf("%d logs, %v", len(logs), err)
	}
	return logs
}
