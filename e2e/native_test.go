package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// The log and the apiserver's tracing read the clock at nearly the same places,
// but on a busy machine the process can be descheduled between the two. So most
// times must agree closely, and all to within a fraction of the injected delay.
const (
	injectedDelay    = 2 * time.Second
	usualDifference  = 5 * time.Millisecond
	widestDifference = injectedDelay / 5
)

// A slowRequest is one that ran into a fault of the given class.
type slowRequest struct {
	harness.Response
	class string
}

func TestSpansAgreeWithTheAPIServersOwnTracing(t *testing.T) {
	c := harness.StartCluster(t, harness.ClusterOptions{Flags: []string{"-v=2"}, Users: []string{"alice"}, Tracing: true})
	requests := injectFaults(c)
	// Stopping flushes the logs and the apiserver's own spans.
	c.APIServer.Stop()
	converted, native := harness.Convert(t, c.Logs()...), c.Native.Spans()

	clocks := &clockComparison{t: t}
	for _, request := range requests {
		if request.Err != nil {
			t.Fatal(request.Err)
		}
		ours := spansWhere(converted, func(s otlptest.Span) bool { return s.TraceID().String() == request.TraceID() })
		server := oneSpan(t, native, "the native request span", func(s otlptest.Span) bool {
			return s.ParentSpanID().IsEmpty() && s.Attr("audit-id") == request.AuditID
		})
		theirs := spansWhere(native, func(s otlptest.Span) bool { return s.TraceID() == server.TraceID() })

		root := oneSpan(t, ours, "the root of "+request.AuditID, func(s otlptest.Span) bool { return s.ParentSpanID().IsEmpty() })
		for key, want := range map[string]string{
			"klogspan.kind": "request", "user.name": "alice", "http.response.status_code": strconv.Itoa(request.Status),
		} {
			if got := root.Attr(key); got != want {
				t.Errorf("%s: %s = %q, want %q", root.Name(), key, got, want)
			}
		}
		clocks.spans(root, server)
		oneSpan(t, ours, "the block under "+root.Name(), func(s otlptest.Span) bool {
			return s.Attr("klogspan.kind") == "block" && s.ParentSpanID() == root.SpanID()
		})
		clocks.printedSpans(ours, theirs)
		if !slices.ContainsFunc(ours, func(s otlptest.Span) bool {
			return s.Attr("klogspan.class") == request.class && s.Duration() > injectedDelay/2
		}) {
			t.Errorf("no long span of %s has the class %s: %s", root.Name(), request.class, ours)
		}
	}
	clocks.checkUsual()

	for _, kind := range []string{"startup", "shutdown"} {
		s := oneSpan(t, converted, "the "+kind, func(s otlptest.Span) bool { return s.Attr("klogspan.kind") == kind })
		if s.Attr("klogspan.incomplete") != "" {
			t.Errorf("the %s is incomplete: %s", kind, s)
		}
	}
}

// injectFaults makes writes meet a slow webhook, a stalled network to etcd, and a paused etcd.
func injectFaults(c *harness.Cluster) []slowRequest {
	const hook = "slow.example.com"
	c.Grant("alice")
	c.AddWebhook(harness.Webhook{Name: hook, Delay: injectedDelay})
	patch := func(name, value string) harness.Response {
		return c.Do("alice", http.MethodPatch, harness.ConfigMaps+"/"+name, fmt.Sprintf(`{"data": {"key": %q}}`, value))
	}
	requests := []slowRequest{
		{c.Do("alice", http.MethodPost, harness.ConfigMaps, harness.ConfigMap("hooked", hook)), "admission"},
		{patch("hooked", "changed"), "admission"},
	}

	names := []string{"a", "b", "c"}
	for _, name := range names {
		c.Create(harness.ConfigMaps, harness.ConfigMap(name, ""))
	}
	pause := func() (release func()) {
		c.Etcd.Signal(syscall.SIGSTOP)
		return func() { c.Etcd.Signal(syscall.SIGCONT) }
	}
	for round, stall := range []func() func(){c.StallStorage, pause} {
		release := stall()
		caught := make([]slowRequest, len(names))
		var clients sync.WaitGroup
		for i, name := range names {
			clients.Go(func() { caught[i] = slowRequest{patch(name, strconv.Itoa(round)), "storage"} })
		}
		time.Sleep(injectedDelay)
		release()
		clients.Wait()
		requests = append(requests, caught...)
	}
	return requests
}

func spansWhere(all []otlptest.Span, keep func(otlptest.Span) bool) []otlptest.Span {
	return slices.DeleteFunc(slices.Clone(all), func(s otlptest.Span) bool { return !keep(s) })
}

func oneSpan(t *testing.T, all []otlptest.Span, what string, is func(otlptest.Span) bool) otlptest.Span {
	t.Helper()
	found := spansWhere(all, is)
	if len(found) != 1 {
		t.Fatalf("found %s %d times: %s", what, len(found), found)
	}
	return found[0]
}

// A clockComparison gathers how far our times are from the native ones.
type clockComparison struct {
	t           *testing.T
	differences []time.Duration
}

// printedSpans finds each block and nested trace among the native spans, and
// each step among their events, which mark its end.
func (c *clockComparison) printedSpans(ours, theirs []otlptest.Span) {
	for _, s := range ours {
		name := s.Attr("klogspan.name")
		switch s.Attr("klogspan.kind") {
		case "block", "nested":
			c.spans(s, oneSpan(c.t, theirs, "the native "+name, func(n otlptest.Span) bool { return n.Name() == name }))
		case "step":
			var ends []time.Time
			for _, n := range theirs {
				for _, event := range n.Events().All() {
					if event.Name() == name {
						ends = append(ends, event.Timestamp().AsTime())
					}
				}
			}
			c.times("the end of "+s.Name(), s.End(), ends...)
		}
	}
}

func (c *clockComparison) spans(ours, theirs otlptest.Span) {
	c.times("the start of "+ours.Name(), ours.Start(), theirs.Start())
	c.times("the end of "+ours.Name(), ours.End(), theirs.End())
}

// times compares ours with the nearest of theirs.
func (c *clockComparison) times(what string, ours time.Time, theirs ...time.Time) {
	nearest := time.Hour
	for _, at := range theirs {
		nearest = min(nearest, ours.Sub(at).Abs())
	}
	if nearest > widestDifference {
		c.t.Errorf("%s is %s; the apiserver's own tracing has %s", what, ours, theirs)
	}
	c.differences = append(c.differences, nearest)
}

func (c *clockComparison) checkUsual() {
	slices.Sort(c.differences)
	median, widest := c.differences[len(c.differences)/2], slices.Max(c.differences)
	c.t.Logf("%d times compared: the median difference is %s, the widest %s", len(c.differences), median, widest)
	if median > usualDifference {
		c.t.Errorf("the median difference is over %s", usualDifference)
	}
}
