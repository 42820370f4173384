package export

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/output/outfile"
)

func openFile(cfg Config) (sink, error) {
	switch {
	case cfg.Output == "-":
		return &stdout{w: cfg.Stdout}, nil
	case cfg.Append && !outfile.IsStream(cfg.Output):
		// Writing nothing shows a mistake in the path at once.
		f := &appended{path: cfg.Output, notify: cfg.Notify}
		return f, f.write(context.Background(), nil)
	}
	file, err := outfile.Create(cfg.Output)
	return &replaced{path: cfg.Output, file: file}, err
}

// jsonLines encodes each request as a line of OTLP/JSON.
type jsonLines struct{}

const linePrefix = `{"resourceSpans":`

func (jsonLines) MarshalTraces(traces ptrace.Traces) ([]byte, error) {
	line, err := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
	return append(line, '\n'), err
}

type stdout struct {
	jsonLines
	w io.Writer
}

func (*stdout) String() string { return "standard output" }
func (*stdout) commit() error  { return nil }
func (*stdout) close()         {}

func (s *stdout) write(ctx context.Context, line []byte) error {
	return outfile.Error(s.String(), writeUntilDone(ctx, s.w, line))
}

// writeUntilDone stops waiting for a write when ctx ends: a pipe that nobody
// reads blocks for ever, and the write itself cannot be interrupted.
func writeUntilDone(ctx context.Context, w io.Writer, line []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		_, err := w.Write(line)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// replaced is a file that takes the place of an earlier one, or a stream.
type replaced struct {
	jsonLines
	path string
	file *outfile.File
}

func (f *replaced) String() string { return f.path }
func (f *replaced) commit() error  { return f.file.Commit() }
func (f *replaced) close()         { f.file.Discard() }

func (f *replaced) write(ctx context.Context, line []byte) error {
	return writeUntilDone(ctx, f.file, line)
}

// appended is a file that grows by whole lines. It is opened for each line, so
// that it can be rotated or removed at any time, and locked for each line, so
// that several processes can share it.
type appended struct {
	jsonLines
	path   string
	notify func(string)
}

// lockPoll is how often a file that another process has locked is tried.
const lockPoll = 10 * time.Millisecond

func (f *appended) String() string { return f.path }
func (*appended) commit() error    { return nil }
func (*appended) close()           {}

func (f *appended) write(ctx context.Context, line []byte) error {
	if err := f.append(ctx, line); err != nil {
		return fail(needsOperator, outfile.Error(f.path, err))
	}
	return nil
}

func (f *appended) append(ctx context.Context, line []byte) error {
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	// Without the lock, a line that another process is writing would be taken for
	// one that a crash cut short, and be removed. On Windows a lock would shut out
	// our own handle too.
	if runtime.GOOS != "windows" {
		lock := flock.New(f.path, flock.SetPermissions(0o666))
		defer lock.Close()
		// Any other error is from a file system that has no locks.
		if _, err := lock.TryLockContext(ctx, lockPoll); err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	size, err := f.endLastLine(file)
	if err != nil {
		return err
	}
	if _, err = file.Write(line); err == nil {
		err = file.Sync()
	}
	if err != nil {
		// If this fails too, the next attempt finds the torn line.
		_ = os.Truncate(f.path, size)
	}
	return err
}

// endLastLine makes the file end with a whole line, and returns its size. A
// line of ours that a crash cut short is removed: it was never acknowledged, so
// its spans will come again. Any other text is kept.
func (f *appended) endLastLine(file *os.File) (int64, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	tail, err := lastLine(file, size)
	if err != nil || len(tail) == 0 {
		return size, err
	}
	ours := bytes.HasPrefix(tail, []byte(linePrefix)) || bytes.HasPrefix([]byte(linePrefix), tail)
	if !ours || json.Valid(tail) {
		_, err := file.WriteString("\n")
		return size + 1, err
	}
	f.notify(fmt.Sprintf("%s: removed an unfinished last line of %d bytes, left by an interrupted run", f.path, len(tail)))
	size -= int64(len(tail))
	return size, os.Truncate(f.path, size)
}

// lastLine returns what follows the last newline in the first size bytes of r.
func lastLine(r io.ReaderAt, size int64) ([]byte, error) {
	for n := min(size, 1); ; n = min(size, 2*n) {
		tail := make([]byte, n)
		if _, err := r.ReadAt(tail, size-n); err != nil {
			return nil, err
		}
		if i := bytes.LastIndexByte(tail, '\n'); i >= 0 || n == size {
			return tail[i+1:], nil
		}
	}
}
