package collector

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/klogspan/klogspan/internal/output/sized"
	"github.com/klogspan/klogspan/spans"
)

const (
	// mostBytes stays well clear of gRPC's usual 4 MiB.
	mostBytes = 1 << 20
	// retryEvery spares a next consumer that is failing, and the log that it writes.
	retryEvery = time.Second
)

// An outbox holds finished traces until the next consumer has taken them.
type outbox struct {
	next    consumer.Traces
	metrics *metrics
	logger  *zap.Logger

	batches []*sized.Batch
	// failure is why the last attempt failed, at the time failed, if another may succeed.
	failure error
	failed  time.Time
}

func (o *outbox) add(t *spans.Trace) {
	for o.empty() || !o.batches[len(o.batches)-1].Add(t, mostBytes) {
		o.batches = append(o.batches, new(sized.Batch))
	}
	o.metrics.add(waitingTraces, 1)
}

func (o *outbox) empty() bool { return len(o.batches) == 0 }

// deliver sends what it can. If traces are left, its error is one to retry on.
// Otherwise the error is nil, or a permanent one for which traces were dropped.
func (o *outbox) deliver(caller context.Context) (dropped error) {
	if o.empty() {
		return nil
	}
	if o.failure != nil && time.Since(o.failed) < retryEvery {
		return o.failure
	}
	// The traces come from many senders, so they must not carry this one's metadata.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(caller, cancel)()

	for !o.empty() {
		// The request is built anew for each attempt, since the consumer owns what it was given.
		batch := o.batches[0]
		count := int64(batch.Spans)
		err := o.next.ConsumeTraces(ctx, spans.ToPdata(batch.Traces...))
		switch {
		case err == nil:
			o.metrics.add(sentSpans, count)
		case consumererror.IsPermanent(err):
			o.logger.Error("Dropped spans that the traces pipeline refused for good", zap.Int64("spans", count), zap.Error(err))
			o.metrics.add(droppedSpans, count)
			dropped = err
		default:
			if o.failure == nil {
				o.logger.Warn("Refusing logs until the traces pipeline takes spans again", zap.Error(err))
			}
			o.failure, o.failed = fmt.Errorf("the traces pipeline is not taking spans: %w", err), time.Now()
			return o.failure
		}
		o.removeFirst()
	}
	if o.failure != nil {
		o.logger.Info("Taking logs again")
		o.failure = nil
	}
	return dropped
}

func (o *outbox) removeFirst() {
	o.metrics.add(waitingTraces, -int64(len(o.batches[0].Traces)))
	o.batches[0], o.batches = nil, o.batches[1:]
}

// drain delivers everything, or gives up on it when ctx ends.
func (o *outbox) drain(ctx context.Context) error {
	for {
		err := o.deliver(ctx)
		if o.empty() {
			return err
		}
		select {
		case <-time.After(retryEvery):
		case <-ctx.Done():
			lost := 0
			for !o.empty() {
				lost += o.batches[0].Spans
				o.removeFirst()
			}
			o.metrics.add(droppedSpans, int64(lost))
			return fmt.Errorf("lost %d spans at shutdown: %w", lost, err)
		}
	}
}
