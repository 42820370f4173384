package collector

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
)

const (
	tickEvery = 200 * time.Millisecond
	// longestBackoff is how long, by the Collector's defaults, a sender may wait
	// before it offers refused logs again.
	longestBackoff = 45 * time.Second
	// shutdownPatience fits in the 30 s that Kubernetes gives a pod to stop.
	shutdownPatience = 20 * time.Second
)

var errShutDown = errors.New("the klogspan connector has shut down")

// logsToTraces takes a batch of logs whole or not at all. While traces wait for
// the next consumer it refuses logs unread, so that a retry finds every stream
// as it was. Once it has read a batch, it never asks for that batch again.
type logsToTraces struct {
	stopTicker context.CancelFunc
	ticker     sync.WaitGroup
	// refused is when a sender was last turned away, or gave up waiting.
	refused atomic.Pointer[time.Time]

	// turn is a lock on what follows, which a caller can give up waiting for.
	turn     chan struct{}
	fleet    *fleet
	outbox   *outbox
	shutDown bool
}

func (*logsToTraces) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsToTraces) Start(context.Context, component.Host) error {
	ctx, cancel := context.WithCancel(context.Background())
	c.stopTicker = cancel
	c.ticker.Go(func() {
		ticks := time.Tick(tickEvery)
		for c.lock(ctx) == nil {
			c.tick(ctx)
			c.unlock()
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return nil
}

// tick moves the fleet's clock on, unless it is our own refusal that keeps the
// streams silent: an outage must not cut blocks short or part them from their requests.
func (c *logsToTraces) tick(ctx context.Context) {
	if refused := c.refused.Load(); c.outbox.empty() && (refused == nil || time.Since(*refused) > longestBackoff) {
		c.fleet.advance(tickEvery)
	}
	_ = c.outbox.deliver(ctx) // it has logged and counted what went wrong
}

func (c *logsToTraces) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	if err := c.lock(ctx); err != nil {
		c.refused.Store(new(time.Now()))
		return err
	}
	defer c.unlock()
	if c.shutDown {
		return errShutDown
	}
	// Traces are left only after an error that is worth a retry.
	earlier := c.outbox.deliver(ctx)
	if !c.outbox.empty() {
		c.refused.Store(new(time.Now()))
		return earlier
	}
	c.fleet.write(logs)
	if err := c.outbox.deliver(ctx); consumererror.IsPermanent(err) {
		return err
	}
	return earlier
}

func (c *logsToTraces) Shutdown(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, shutdownPatience)
	defer cancel()
	if c.stopTicker != nil {
		c.stopTicker()
		c.ticker.Wait()
	}
	// Even a caller that has no time left is told what is lost.
	if err := c.lock(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	defer c.unlock()
	c.shutDown = true
	c.fleet.close()
	return c.outbox.drain(ctx)
}

func (c *logsToTraces) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *logsToTraces) unlock() { <-c.turn }
