package follow

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

func TestReadingGoesOnThroughAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	receiver := r.useReceiver()
	receiver.Stop()
	log := r.createLog()
	log.Write(block(0))
	defer r.run()()
	eventually(t, "a retry", func() bool { return r.metric("send_retries_total") != "0" })
	r.expectStatus("/healthz", http.StatusOK)
	r.expectStatus("/readyz", http.StatusServiceUnavailable)

	log.Write(block(1))
	log.Rotate(logtest.Compress)
	log.Write(block(2))
	eventually(t, "the count", func() bool { return r.metric(`slow_requests_total{class="storage",verb="PUT"}`) == "3" })

	receiver.Restart()
	eventually(t, "every span", func() bool { return r.metric("spans_sent_total") == fmt.Sprint(3*logtest.BlockSpans) })
	otlptest.RequireBlocks(t, receiver.Spans(), 0, 1, 2)
	r.expectStatus("/readyz", http.StatusOK)
	if r.metric("lag_bytes") != "0" || r.metric("last_success_timestamp_seconds") == "0" {
		t.Error(r.get("/metrics"))
	}
}

func (r *rig) queueFiles() []string {
	files, err := filepath.Glob(filepath.Join(r.state, queueFolder, "*"))
	r.must(err)
	return files
}

// queueBlocks takes the back end down, and logs blocks until each has a file in the queue.
func (r *rig) queueBlocks(count int) *logtest.File {
	r.down = true
	log := r.createLog()
	for n := range count {
		log.Write(block(n))
		r.pass(storeAfter + 2*time.Second)
	}
	return log
}

func TestQueuedSpansOutliveTheirLogAndAKill(t *testing.T) {
	r := newRig(t)
	r.must(os.Remove(r.queueBlocks(3).Path))
	r.kill()
	r.pass(time.Second)
	if got := r.metric("queued_spans"); got != fmt.Sprint(3*logtest.BlockSpans) {
		t.Errorf("queued_spans is %s", got)
	}

	r.down = false
	r.pass(time.Second)
	otlptest.RequireBlocks(t, r.received(), 0, 1, 2)
	if len(r.queueFiles()) > 0 || r.metric("queued_spans") != "0" || r.metric("queued_bytes") != "0" {
		t.Errorf("left: %q, %s spans, %s bytes", r.queueFiles(), r.metric("queued_spans"), r.metric("queued_bytes"))
	}
}

func TestAFullQueuePausesTheReadingAndLosesNothing(t *testing.T) {
	r := newRig(t)
	r.down = true
	log := r.createLog()
	r.pass(idlePoll)
	r.follower.outbox.queueLimit = 1
	var all []int
	for range 8 {
		var text strings.Builder
		for range 1000 {
			text.WriteString(block(len(all)))
			all = append(all, len(all))
		}
		log.Write(text.String())
		r.pass(2 * time.Second)
	}
	if len(r.queueFiles()) != 1 || r.metric("lag_bytes") == "0" || r.reported("will pause") != 1 {
		t.Errorf("queue %q, lag %s, reports %q", r.queueFiles(), r.metric("lag_bytes"), r.reports)
	}
	r.kill()
	r.down = false
	r.pass(3 * time.Second)
	otlptest.RequireBlocks(t, otlptest.Distinct(r.received()), all...)
}

func TestADamagedQueueFileIsKeptAndCounted(t *testing.T) {
	r := newRig(t)
	r.queueBlocks(2)
	r.must(os.Truncate(r.queueFiles()[0], 40))
	r.down = false
	r.pass(time.Second)
	r.kill()
	r.pass(time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
	if r.reported("cannot be sent") != 1 || r.metric("spans_failed_total") != "3" || len(r.queueFiles()) != 1 {
		t.Errorf("reports %q, %s failed, queue %q", r.reports, r.metric("spans_failed_total"), r.queueFiles())
	}
}

func TestAStopDuringAnOutageStoresWhatIsInMemory(t *testing.T) {
	r := newRig(t)
	r.useReceiver().Stop()
	r.createLog().Write(block(1))
	r.down = true
	r.pass(time.Second)
	r.follower.outbox.inMemory[0].since = time.Now() // the rig's clock has run ahead
	ctx, stop := context.WithCancel(t.Context())
	r.must(r.follower.outbox.run(ctx, func(context.Context) error {
		stop()
		return nil
	}))
	r.kill()

	r.must(os.Remove(filepath.Join(r.logs, "apiserver.log")))
	r.cfg.Sender, r.down = r, false
	r.pass(time.Second)
	otlptest.RequireBlocks(t, r.received(), 1)
}

func TestNoBackEndAtAll(t *testing.T) {
	r := newRig(t)
	r.cfg.Sender = nil
	log := r.createLog()
	for n := range 2 {
		log.Write(block(n))
		r.pass(3 * time.Second)
		r.expectStatus("/readyz", http.StatusOK)
		r.kill()
	}
	if got := r.metric(`slow_requests_total{class="storage",verb="PUT"}`); got != "2" || len(r.queueFiles()) > 0 {
		t.Errorf("%s slow requests, queue %q", got, r.queueFiles())
	}
}
