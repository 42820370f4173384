package export

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// A Stream gathers traces into batches, and sends each batch while the caller
// makes the next. It holds two batches at most.
type Stream struct {
	exporter  *Exporter
	ctx       context.Context
	batchSize int

	batch  []*spans.Trace
	size   int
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
	// Size is only an estimate, and JSON takes twice the room.
	return &Stream{exporter: e, ctx: ctx, batchSize: e.limit / 3}
}

// Add queues t, and waits if the destination is behind. An error means that
// nothing more can be delivered; Close then returns it with the count.
func (s *Stream) Add(t *spans.Trace) error {
	s.batch = append(s.batch, t)
	size, count := measure(t)
	s.size += size
	s.added += count
	if s.size < s.batchSize {
		return nil
	}
	if err := s.wait(); err != nil {
		return err
	}
	if s.total.Reason != nil && !s.warned {
		// A long run should not keep this to itself until the end.
		s.warned = true
		s.exporter.cfg.Notify(fmt.Sprintf("%v; going on with the rest", s.total.Reason))
	}
	s.sendBatch()
	return nil
}

func (s *Stream) sendBatch() {
	batch, done := s.batch, make(chan struct{})
	s.batch, s.size, s.sending = make([]*spans.Trace, 0, len(batch)), 0, done
	go func() {
		defer close(done)
		var result Result
		result, s.err = s.exporter.Send(s.ctx, spans.ToPdata(batch...))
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
	err := s.wait()
	if err == nil {
		s.sendBatch()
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

// Size estimates the bytes that t takes in a request.
func Size(t *spans.Trace) int {
	size, _ := measure(t)
	return size
}

func measure(t *spans.Trace) (size, count int) {
	// IDs, times, and the attributes that are made from a span's own fields.
	const perSpan, perEventOrLink = 160, 32
	for s := range t.Root.All() {
		count++
		size += perSpan + len(s.Name) + len(s.Error) + sizeOf(s.Attributes)
		for _, e := range s.Events {
			size += perEventOrLink + len(e.Name) + sizeOf(e.Attributes)
		}
		for _, l := range s.Links {
			size += perEventOrLink + sizeOf(l.Attributes)
		}
	}
	return size, count
}

func sizeOf(attrs []attribute.KeyValue) (size int) {
	const framing = 10
	for i := range attrs {
		size += framing + len(attrs[i].Key) + len(attrs[i].Value.AsString())
	}
	return size
}
