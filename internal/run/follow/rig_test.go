package follow

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/output/export"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

var t0 = time.Date(2025, 3, 14, 9, 26, 0, 0, time.UTC)

// A rig runs a follower on a folder of logs, round by round, by its own clock.
// Unless cfg.Sender is changed, it is the back end too.
type rig struct {
	t           *testing.T
	logs, state string
	cfg         Config
	follower    *follower
	now         time.Time
	// down keeps the sender from running, as a back end that hangs would.
	down bool

	mu      sync.Mutex
	spans   []otlptest.Span
	reports []string
	// sendErr is returned after the spans were taken, like a lost acknowledgement.
	sendErr error
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, logs: t.TempDir(), state: t.TempDir(), now: time.Now()}
	r.cfg = Config{Globs: []string{filepath.Join(r.logs, "*.log")}, Sender: r, Metrics: NewMetrics()}
	r.cfg.Log = slog.New(slog.NewJSONHandler(r, nil))
	r.cfg.Report = func(message string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.reports = append(r.reports, message)
	}
	t.Cleanup(r.kill)
	return r
}

// Write takes a log line.
func (r *rig) Write(line []byte) (int, error) {
	r.cfg.Report(string(line))
	return len(line), nil
}

func (r *rig) String() string { return "the rig" }

func (r *rig) Send(_ context.Context, traces ptrace.Traces) (export.Result, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spans = append(r.spans, otlptest.Flatten(traces)...)
	return export.Result{Sent: traces.SpanCount()}, r.sendErr
}

// useReceiver sends spans over gRPC instead.
func (r *rig) useReceiver() *otlptest.Receiver {
	receiver := otlptest.Start(r.t, otlptest.Options{})
	exporter, err := export.Open(export.Config{Endpoint: receiver.URL, Protocol: export.GRPC, RetryFor: export.Forever, OnRetry: r.cfg.Metrics.Retrying})
	r.must(err)
	r.t.Cleanup(exporter.Close)
	r.cfg.Sender = exporter
	return receiver
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) openState() {
	r.t.Helper()
	var err error
	r.cfg.State, err = OpenState(r.state)
	r.must(err)
}

// round starts a follower if none is running.
func (r *rig) round() error {
	if r.follower == nil {
		r.openState()
		r.follower = newFollower(r.cfg)
	}
	for {
		next, err := r.follower.round(r.now)
		if err == nil && !r.down {
			err = r.follower.outbox.send(r.t.Context())
		}
		if err != nil {
			return err
		}
		r.follower.outbox.store(r.now)
		if next != moreToRead {
			return nil
		}
	}
}

// pass runs the rounds of a stretch of time.
func (r *rig) pass(d time.Duration) {
	r.t.Helper()
	for end := r.now.Add(d); r.now.Before(end); r.now = r.now.Add(idlePoll) {
		r.must(r.round())
	}
}

// kill keeps nothing but what is on disk.
func (r *rig) kill() {
	if r.follower != nil {
		r.follower.tailer.Close()
		r.follower = nil
	}
	if r.cfg.State != nil {
		r.cfg.State.Close()
	}
}

// run calls Files, by the real clock, until stop is called.
func (r *rig) run() (stop func()) {
	r.openState()
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() { done <- Files(ctx, r.cfg) }()
	return func() {
		r.t.Helper()
		cancel()
		r.must(<-done)
		r.kill()
	}
}

func (r *rig) received() []otlptest.Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.spans)
}

func (r *rig) reported(part string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(strings.Join(r.reports, "\n"), part)
}

func (r *rig) get(route string) (status int, body string) {
	response := httptest.NewRecorder()
	r.cfg.Metrics.handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, route, nil))
	return response.Code, response.Body.String()
}

// metric returns the value of one series as it is served.
func (r *rig) metric(series string) string {
	_, page := r.get("/metrics")
	_, rest, _ := strings.Cut(page, "\nklogspan_"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (r *rig) expectStatus(route string, want int) {
	r.t.Helper()
	if status, body := r.get(route); status != want {
		r.t.Errorf("%s: %d %s, want %d", route, status, body, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) createLog() *logtest.File {
	return logtest.Create(r.t, filepath.Join(r.logs, "apiserver.log"))
}

func block(n int) string { return logtest.Block(n, t0.Add(time.Duration(n)*time.Second)) }
