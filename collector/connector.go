package collector

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/metric"
)

// shutdownPatience fits in the 30 s that Kubernetes gives a pod to stop.
const shutdownPatience = 20 * time.Second

var errShutDown = errors.New("the klogspan connector has shut down")

// logsToTraces takes a batch of logs whole or not at all. While a cluster's traces
// wait for the next consumer it refuses that cluster's logs unread, so that a
// retry finds every stream as it was. Once it has read a batch, it never asks
// for that batch again.
type logsToTraces struct {
	component.StartFunc
	fleet *fleet
	// active is the callback of the gauge of diagnoses.
	active metric.Registration
}

func (*logsToTraces) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsToTraces) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	clusters, shares, err := c.fleet.route(split(logs))
	if err != nil {
		return err
	}
	defer c.fleet.release(clusters)

	// Every caller locks in the order of names, so none waits for another in a circle.
	for _, cluster := range clusters {
		if err := cluster.lock(ctx); err != nil {
			c.fleet.noteRefusal()
			return err
		}
		defer cluster.unlock()
	}

	var dropped error
	for _, cluster := range clusters {
		if cluster.shutDown {
			return errShutDown
		}
		err := cluster.outbox.deliver(ctx)
		// Traces are left only after an error that is worth a retry.
		if !cluster.outbox.empty() {
			c.fleet.noteRefusal()
			return err
		}
		dropped = errors.Join(dropped, err)
	}
	for _, cluster := range clusters {
		cluster.write(shares[cluster])
		err := cluster.outbox.deliver(ctx)
		if cluster.outbox.empty() {
			dropped = errors.Join(dropped, err)
		}
	}
	return dropped
}

func (c *logsToTraces) Shutdown(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, shutdownPatience)
	defer cancel()
	clusters := c.fleet.shutDown()
	errs := make([]error, len(clusters))
	var all sync.WaitGroup
	for i, cluster := range clusters {
		all.Go(func() { errs[i] = cluster.close(ctx) })
	}
	all.Wait()
	return errors.Join(errors.Join(errs...), c.active.Unregister())
}
