package collector

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

var errFull = errors.New("sending queue is full")

func TestTracesGoOutWithoutMoreLogs(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.send(lines(nil, nil, block(1)+"no log line\n"))
		pass(5 * time.Second)
		otlptest.RequireBlocks(t, r.spans(), 1)
		for name, want := range map[string]int64{"read_lines": 5, "sent_spans": 3, "streams": 1, "clusters": 1, "waiting_traces": 0} {
			require.Equal(t, want, r.metric(name), name)
		}
	})
}

func TestAnOutageHoldsLogsBackAndCutsNoBlock(t *testing.T) {
	withRig(t, func(c *Config) { c.IdleTimeout = 10 * time.Second }, func(t *testing.T, r *rig) {
		r.failWith(errFull)
		r.send(lines(nil, file("other.log"), block(1)))
		pass(gatherFor)
		top, bottom := halves(2)
		r.send(lines(nil, file("apiserver.log"), top))
		pass(2 * time.Second)

		rest := lines(nil, file("apiserver.log"), bottom+block(3))
		for range 20 {
			err := r.ConsumeLogs(t.Context(), rest)
			require.ErrorIs(t, err, errFull)
			require.False(t, consumererror.IsPermanent(err))
			require.EqualValues(t, 1, r.metric("waiting_traces"))
			pass(10 * time.Second)
		}
		r.failWith(nil)
		pass(30 * time.Second) // the sender is still backing off
		otlptest.RequireBlocks(t, r.spans(), 1)
		r.send(rest)
		pass(time.Minute)
		otlptest.RequireBlocks(t, r.spans(), 1, 2, 3)
		require.Zero(t, r.metric("streams"))
	})
}

// dueAtOnce returns block n, and a later one that ends its wait.
func dueAtOnce(n int) string { return block(n) + logtest.Block(n+1, logged.Add(time.Minute)) }

func TestABatchThatWasReadIsNotAskedForAgain(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.send(lines(nil, nil, logtest.Noise(logged)))
		pass(gatherFor)
		r.failWith(errFull)
		r.send(lines(nil, nil, dueAtOnce(1)))
		require.EqualValues(t, 1, r.metric("waiting_traces"))
		r.failWith(nil)
		otlptest.RequireBlocks(t, r.finish(), 1, 2)
	})
}

func TestAPermanentErrorGoesUpstreamAndCostsOnlyItsSpans(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.send(lines(nil, nil, logtest.Noise(logged)))
		pass(gatherFor)
		r.failWith(consumererror.NewPermanent(errors.New("too old")))
		require.True(t, consumererror.IsPermanent(r.ConsumeLogs(t.Context(), lines(nil, nil, dueAtOnce(1)))))
		require.EqualValues(t, logtest.BlockSpans, r.metric("dropped_spans"))
		r.failWith(nil)
		otlptest.RequireBlocks(t, r.finish(), 2)
	})
}

func TestABatchThatComesTwiceIsReadOnce(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		top, bottom := halves(2)
		first := lines(nil, nil, block(1)+top)
		r.send(first)
		r.send(first)
		r.send(lines(nil, nil, bottom))
		otlptest.RequireBlocks(t, r.finish(), 1, 2)
		require.EqualValues(t, 6, r.metric("repeated_records"))
		require.EqualValues(t, 8, r.metric("read_lines"))
	})
}

func TestAHungPipelineHoldsSendersUntilTheyGiveUp(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.answer.Store(new(func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}))
		r.send(lines(nil, nil, block(1)))
		pass(5 * time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, r.ConsumeLogs(ctx, lines(nil, nil, block(2))), context.DeadlineExceeded)
		r.failWith(nil)
		otlptest.RequireBlocks(t, r.finish(), 1)
	})
}

func TestShutdownWaitsOutAShortOutage(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.failWith(errFull)
		time.AfterFunc(10*time.Second, func() { r.failWith(nil) })
		r.send(lines(nil, nil, block(1)))
		otlptest.RequireBlocks(t, r.finish(), 1)
	})
}

func TestShutdownSaysWhatALongOutageLost(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.failWith(errFull)
		r.send(lines(nil, nil, block(1)+block(2)))
		require.EqualError(t, r.Shutdown(t.Context()), "lost 6 spans at shutdown: the traces pipeline is not taking spans: "+errFull.Error())
		require.EqualValues(t, 6, r.metric("dropped_spans"))
	})
}

func TestBatchesStaySmall(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		var all []int
		for n := range 300 {
			all = append(all, n)
			r.send(lines(attrs{"large": fmt.Sprint(n, strings.Repeat("x", 20<<10))}, nil, block(n)))
		}
		otlptest.RequireBlocks(t, r.finish(), all...)
		for _, batch := range r.sink.AllTraces() {
			require.LessOrEqual(t, new(ptrace.ProtoMarshaler).TracesSize(batch), mostBytes)
		}
	})
}

func TestSendersMayBeConcurrent(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		var senders sync.WaitGroup
		var all []int
		for n := range 16 {
			all = append(all, n)
			senders.Go(func() {
				for line := range strings.Lines(block(n)) {
					assert.NoError(t, r.ConsumeLogs(t.Context(), lines(attrs{"host.name": fmt.Sprint("cp", n)}, nil, line)))
					time.Sleep(tickEvery)
				}
			})
		}
		senders.Wait()
		otlptest.RequireBlocks(t, r.finish(), all...)
	})
}

func TestOneClustersWaitHoldsUpNoOther(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		release := make(chan struct{})
		r.answer.Store(new(func(ctx context.Context) error {
			r.failWith(nil)
			<-release
			return ctx.Err()
		}))
		r.send(lines(attrs{"k8s.cluster.name": "stuck"}, nil, block(1)))
		pass(5 * time.Second)
		r.send(lines(attrs{"k8s.cluster.name": "other"}, nil, block(2)))
		pass(5 * time.Second)
		otlptest.RequireBlocks(t, r.spans(), 2)
		close(release)
		otlptest.RequireBlocks(t, r.finish(), 1, 2)
	})
}

func TestBatchesMayHoldSeveralClustersInAnyOrder(t *testing.T) {
	withRig(t, func(c *Config) { c.MaxStreams = 5 }, func(t *testing.T, r *rig) {
		var senders sync.WaitGroup
		var all []int
		for sender := range 8 {
			logs := plog.NewLogs()
			for i := range 3 {
				resource := attrs{"k8s.cluster.name": fmt.Sprint((sender + i) % 3), "host.name": fmt.Sprint(sender)}
				lines(resource, nil, block(len(all))).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
				all = append(all, len(all))
			}
			senders.Go(func() { assert.NoError(t, r.ConsumeLogs(t.Context(), logs)) })
		}
		senders.Wait()
		pass(tickEvery)
		require.EqualValues(t, 5, r.metric("streams"))
		otlptest.RequireBlocks(t, r.finish(), all...)
	})
}
