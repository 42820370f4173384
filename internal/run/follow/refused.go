package follow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/output/export"
)

// refusedFileBytes bounds each of the two files of refused spans, so that a back end that
// refuses everything cannot fill a control-plane node's disk.
const refusedFileBytes = 128 << 20

// refusedSpans keeps the requests that the back end will never take, as OTLP/JSON lines.
type refusedSpans struct {
	dir       string
	fileBytes int64
	report    func(string)
}

// put returns nil once the requests are on disk. If the disk is full it waits
// for room, since the checkpoint must not pass spans that are kept nowhere.
func (s refusedSpans) put(ctx context.Context, requests []ptrace.Traces) error {
	file, err := s.open()
	if err != nil {
		s.report(fmt.Sprintf("cannot set refused spans aside: %v: sending waits until that is fixed", err))
	}
	for ; err != nil; file, err = s.open() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
	defer file.Close()
	for _, request := range requests {
		if _, err := file.Send(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// open opens the file afresh each time, so that an operator may take it away.
func (s refusedSpans) open() (*export.Exporter, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	newer, older := filepath.Join(s.dir, "spans.jsonl"), filepath.Join(s.dir, "spans.old.jsonl")
	if info, err := os.Stat(newer); err == nil && info.Size() >= s.fileBytes {
		_, err := os.Stat(older)
		replacesOlder := err == nil
		if err := os.Rename(newer, older); err != nil {
			return nil, err
		}
		if replacesOlder {
			s.report(s.dir + " is full: the oldest refused spans were deleted")
		}
	}
	return export.Open(export.Config{Output: newer, Append: true, RetryFor: export.Forever, Notify: s.report})
}
