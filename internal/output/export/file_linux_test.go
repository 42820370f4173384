package export

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// A limit on file size cuts a write short, just as a full disk does.
func TestAppendSurvivesAFullDisk(t *testing.T) {
	var normal syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &normal); err != nil {
		t.Fatal(err)
	}
	setLimit := func(size uint64) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: normal.Max}); err != nil {
			t.Fatal(err)
		}
	}
	defer setLimit(normal.Cur)

	// The limit holds for the whole process, so it must be above go test's own files.
	earlier := strings.Repeat("\n", 4<<20)
	path := filepath.Join(t.TempDir(), "spans.json")
	writeFile(t, path, earlier)
	var whileFull string
	e := open(t, Config{Output: path, Append: true, RetryFor: Forever, OnRetry: func(error) {
		setLimit(normal.Cur)
		whileFull = readFile(t, path)
	}})
	setLimit(uint64(len(earlier) + 100))
	deliver(t, e, fiveSpans())
	if whileFull != earlier {
		t.Errorf("the file had %d bytes while the disk was full, want %d", len(whileFull), len(earlier))
	}
	added := strings.TrimPrefix(readFile(t, path), earlier)
	otlptest.Equal(t, otlptest.Parse(t, []byte(added)), otlptest.Flatten(fiveSpans()))
}

func TestFullDeviceFailsABatchRun(t *testing.T) {
	_, err := open(t, Config{Output: "/dev/full", RetryFor: patient}).Send(t.Context(), fiveSpans())
	wantError(t, err, "cannot write /dev/full: no space left")
}
