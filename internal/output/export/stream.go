package export

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/output/sized"
	"github.com/klogspan/klogspan/spans"
)

// A Stream gathers traces into batches, and sends each batch while the caller
// makes the next. It holds two batches at most.
type Stream struct {
	// Rewrite, if set, may change each batch before it is sent.
	Rewrite func(ptrace.Traces)

	exporter  *Exporter
	ctx       context.Context
	batchSize int

	batch  sized.Batch
	added  int
	warned bool

	// sending is closed when the batch under way is done with. Until then, only
	// its goroutine may touch the fields below.
	sending chan struct{}
	total   Result
	err     error
}

// Stream returns a Stream, which has the use of e until it is closed.
func (e *Exporter) Stream(ctx context.Context) *Stream {
	// JSON takes twice the room of the protobuf that a Batch measures.
	return &Stream{exporter: e, ctx: ctx, batchSize: e.limit / 3}
}

// Add queues t, and waits if the destination is behind. An error means that
// nothing more can be delivered; Close then returns it with the count.
func (s *Stream) Add(t *spans.Trace) error {
	if s.batch.Add(t, s.batchSize) {
		return nil
	}
	full := s.takeBatch()
	s.batch.Add(t, s.batchSize)
	if err := s.wait(); err != nil {
		return err
	}
	if s.total.Reason != nil && !s.warned {
		// A long run should not keep this to itself until the end.
		s.warned = true
		s.exporter.cfg.Notify(fmt.Sprintf("%v; going on with the rest", s.total.Reason))
	}
	s.startSending(full)
	return nil
}

func (s *Stream) takeBatch() []*spans.Trace {
	batch := s.batch
	s.batch = sized.Batch{}
	s.added += batch.Spans
	return batch.Traces
}

func (s *Stream) startSending(batch []*spans.Trace) {
	done := make(chan struct{})
	s.sending = done
	go func() {
		defer close(done)
		request := spans.ToPdata(batch...)
		if s.Rewrite != nil {
			s.Rewrite(request)
		}
		var result Result
		result, s.err = s.exporter.Send(s.ctx, request)
		s.total.Sent += result.Sent
		s.total.Refused += result.Refused
		if result.Reason != nil {
			s.total.Reason = result.Reason
		}
	}()
}

func (s *Stream) wait() error {
	if s.sending != nil {
		<-s.sending
	}
	return s.err
}

// Close sends what is left. It returns an error unless every span was accepted.
// The Result has counts only.
func (s *Stream) Close() (Result, error) {
	last := s.takeBatch()
	err := s.wait()
	if err == nil {
		s.startSending(last)
		err = s.wait()
	}
	if err == nil {
		err = s.total.Reason
	}
	if err != nil {
		err = fmt.Errorf("%d of %d spans were not delivered: %w", s.added-s.total.Sent, s.added, err)
	}
	return s.total, err
}
