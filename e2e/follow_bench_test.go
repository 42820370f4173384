package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/e2e/internal/harness"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// These benchmarks measure the real process, which reports on itself at /metrics.
// Each is one run of a fixed length: use -benchtime 1x, as `make bench-follow` does.

// A followBench is a node's log folder, with klogspan following the apiserver's
// and its audit log. Diagnosis is on, as it always is.
type followBench struct {
	*sidecar
	b          *testing.B
	log, audit *logtest.File
	receiver   *otlptest.Receiver

	mu      sync.Mutex
	spans   int
	arrived map[string]time.Time // by trace ID, unless nil
}

func startFollowBench(b *testing.B) *followBench {
	pods := b.TempDir()
	for i := range 30 {
		harness.MakeDir(b, pods, fmt.Sprintf("kube-system_other-%d_%032x", i, i))
	}
	f := &followBench{b: b}
	f.log = logtest.Create(b, filepath.Join(pods, fmt.Sprintf("kube-system_kube-apiserver-cp1_%032x", 1), "kube-apiserver", "0.log"))
	f.log.Keep = 4 // the kubelet's default
	f.audit = logtest.Create(b, filepath.Join(b.TempDir(), "audit.log"))
	f.audit.Keep = 4
	f.receiver = otlptest.Start(b, otlptest.Options{})
	f.receiver.Answer(f.count)
	f.sidecar = startSidecar(b, filepath.Join(pods, "kube-system_kube-apiserver-*", "kube-apiserver", "*.log*"), f.audit.Path,
		"--endpoint", f.receiver.URL)
	b.ReportMetric(0, "ns/op")
	return f
}

func (f *followBench) count(_ context.Context, request otlptest.Request) otlptest.Reply {
	f.mu.Lock()
	defer f.mu.Unlock()
	request.Traces.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		service, _ := resource.Resource().Attributes().Get("service.name")
		return service.Str() == "klogspan" // a diagnosis
	})
	f.spans += request.Traces.SpanCount()
	if f.arrived != nil {
		for _, span := range otlptest.Flatten(request.Traces) {
			f.arrived[span.TraceID().String()] = time.Now()
		}
	}
	// The receiver keeps what it accepts, and a soak's spans would take gigabytes.
	request.Traces.ResourceSpans().RemoveIf(func(ptrace.ResourceSpans) bool { return true })
	return otlptest.Reply{}
}

func (f *followBench) received() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.spans
}

func (f *followBench) awaitBlocks(n int) {
	f.WaitUntil("every block", func() error {
		if got := f.received(); got != n*logtest.BlockSpans {
			return fmt.Errorf("%d spans of %d", got, n*logtest.BlockSpans)
		}
		return nil
	})
}

func (f *followBench) write(lines string) { f.log.Write(logtest.CRI(lines, time.Now())) }

func (f *followBench) resident() float64 {
	return f.metric("process_resident_memory_bytes") / (1 << 20)
}

// measure calls second 30 times, and reports the process's CPU and its highest memory.
func (f *followBench) measure(second func()) {
	start, cpu, peak := time.Now(), f.metric("process_cpu_seconds_total"), 0.0
	for i := range 30 {
		if second(); i%5 == 4 {
			peak = max(peak, f.resident())
		}
	}
	f.b.ReportMetric(100*(f.metric("process_cpu_seconds_total")-cpu)/time.Since(start).Seconds(), "%core")
	f.b.ReportMetric(peak, "MiB")
}

func BenchmarkFollowIdle(b *testing.B) {
	f := startFollowBench(b)
	for n := range 5 {
		f.log.Rotate(logtest.Kubelet)
		f.write(logtest.Block(n, time.Now()))
		f.awaitBlocks(n + 1)
	}
	time.Sleep(2 * time.Second)
	f.measure(func() { time.Sleep(2 * time.Second) })
}

// The log is rotated as the kubelet does it, every ten seconds.
func BenchmarkFollow10000LinesASecond(b *testing.B) {
	const linesATick, ticksASecond, linesABlock = 200, 50, 4
	for _, blocksATick := range []int{2, 50} {
		b.Run(fmt.Sprint("blocks=", blocksATick*ticksASecond), func(b *testing.B) {
			f := startFollowBench(b)
			blocks, ticks, start := 0, 0, time.Now()
			f.measure(func() {
				for range ticksASecond {
					ticks++
					time.Sleep(time.Until(start.Add(time.Duration(ticks) * time.Second / ticksASecond)))
					text := strings.Repeat(logtest.Noise(time.Now()), linesATick-blocksATick*linesABlock)
					for range blocksATick {
						text += logtest.Block(blocks, time.Now())
						blocks++
					}
					if f.write(text); ticks%(10*ticksASecond) == 0 {
						f.log.Rotate(logtest.Kubelet)
					}
				}
			})
			b.ReportMetric(float64(ticks*linesATick)/time.Since(start).Seconds(), "lines/s")
			f.awaitBlocks(blocks)
		})
	}
}

// auditEvent is that of request n, by one of 200 users in one of 50 namespaces.
// It belongs to logtest.Block(n, end) if it took 700 ms.
func auditEvent(n int, end time.Time, took time.Duration) string {
	const layout = "2006-01-02T15:04:05.000000Z"
	id := logtest.TraceID(n)
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%s-%s-%s-%s-%s","stage":"ResponseComplete",`+
		`"requestURI":"/apis/coordination.k8s.io/v1/namespaces/team-%[6]d/leases/worker-1","verb":"update",`+
		`"user":{"username":"system:serviceaccount:team-%[6]d:app-%[7]d","groups":["system:serviceaccounts","system:authenticated"]},`+
		`"sourceIPs":["10.0.0.7"],"userAgent":"app/v1.0.0 (linux/amd64) kubernetes/0000000",`+
		`"objectRef":{"resource":"leases","namespace":"team-%[6]d","name":"worker-1","apiGroup":"coordination.k8s.io","apiVersion":"v1"},`+
		`"responseStatus":{"metadata":{},"code":200},"requestReceivedTimestamp":"%[8]s","stageTimestamp":"%[9]s"}`+"\n",
		id[:8], id[8:12], id[12:16], id[16:20], id[20:], n%50, n%200, end.Add(-took).UTC().Format(layout), end.UTC().Format(layout))
}

// Every event is counted, and one in a hundred is slow. The window is filled first,
// with a quarter of an hour in which each of the users calls each second.
func BenchmarkFollow10000AuditEventsASecond(b *testing.B) {
	const eventsATick, ticksASecond, earlierSeconds = 200, 50, 15 * 60
	f := startFollowBench(b)
	events := 0
	write := func(at time.Time, slow int) {
		var text strings.Builder
		for i := range eventsATick {
			took := time.Duration(1+(events*7919)%40) * time.Millisecond
			if i < slow {
				took = 700 * time.Millisecond
			}
			text.WriteString(auditEvent(events, at, took))
			events++
		}
		f.audit.Write(text.String())
	}
	for ago := earlierSeconds; ago > 0; ago-- {
		write(time.Now().Add(-time.Duration(ago)*time.Second), 2)
	}
	f.awaitLines(events)

	ticks, start := 0, time.Now()
	f.measure(func() {
		for range ticksASecond {
			ticks++
			time.Sleep(time.Until(start.Add(time.Duration(ticks) * time.Second / ticksASecond)))
			write(time.Now(), 2)
		}
	})
	b.ReportMetric(float64(ticks*eventsATick)/time.Since(start).Seconds(), "lines/s")
}

func (f *followBench) awaitLines(n int) {
	for deadline := time.Now().Add(time.Minute); int(f.metric("klogspan_read_lines_total")) < n; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.b.Fatalf("stalled before line %d", n)
		}
	}
}

// An hour in which 200 requests a second are slow, in both logs, written as fast
// as it is read. It reports the highest memory of each quarter.
func BenchmarkFollowStorm(b *testing.B) {
	const seconds, requestsASecond, secondsAWrite, linesARequest = 3600, 200, 5, 5
	for _, backEnd := range []string{"up", "down"} {
		b.Run("backend="+backEnd, func(b *testing.B) {
			f := startFollowBench(b)
			if backEnd == "down" {
				f.receiver.Stop()
			}
			at, requests := time.Now().Add(-2*time.Hour), 0
			var memory [4]float64
			for second := 0; second < seconds; second += secondsAWrite {
				var blocks, events strings.Builder
				for range secondsAWrite * requestsASecond {
					at = at.Add(time.Second / requestsASecond)
					blocks.WriteString(logtest.CRI(logtest.Block(requests, at), at))
					events.WriteString(auditEvent(requests, at, 700*time.Millisecond))
					requests++
				}
				f.audit.Write(events.String())
				f.log.Write(blocks.String())
				f.awaitLines((requests - 4*secondsAWrite*requestsASecond) * linesARequest)
				if second%60 == 0 {
					f.audit.Rotate(logtest.Rename)
					f.log.Rotate(logtest.Rename)
				}
				quarter := 4 * second / seconds
				memory[quarter] = max(memory[quarter], f.resident())
			}
			f.awaitLines(requests * linesARequest)
			for quarter, mib := range memory {
				b.ReportMetric(mib, fmt.Sprint("MiB-q", quarter+1))
			}
			b.ReportMetric(f.metric("process_cpu_seconds_total"), "CPU-s")
			b.ReportMetric(f.metric("klogspan_queued_bytes")/(1<<20), "MiB-queued")
		})
	}
}

// Blocks come in bursts with silence between, and one in fifty is the first of a new file.
func BenchmarkFollowLatency(b *testing.B) {
	const blocks = 500
	f := startFollowBench(b)
	f.arrived = map[string]time.Time{}
	random := rand.New(rand.NewPCG(1, 1))
	written := make([]time.Time, blocks)
	for n := range blocks {
		if n%25 == 0 {
			time.Sleep(time.Duration(1500+random.IntN(500)) * time.Millisecond)
		}
		if n%50 == 0 {
			f.log.Rotate(logtest.Kubelet)
		}
		written[n] = time.Now()
		f.write(logtest.Block(n, written[n]))
		time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
	}
	f.awaitBlocks(blocks)
	delays := make([]float64, blocks)
	for n, at := range written {
		delays[n] = f.arrived[logtest.TraceID(n)].Sub(at).Seconds() * 1000
	}
	slices.Sort(delays)
	b.ReportMetric(delays[blocks/2], "p50-ms")
	b.ReportMetric(delays[blocks*99/100], "p99-ms")
}

// A million blocks and a thousand rotations, as fast as they are taken. It
// reports the highest figures of the second quarter and of the last.
func BenchmarkFollowSoak(b *testing.B) {
	const rotations, blocksAFile, quarter = 1000, 1000, 250
	f := startFollowBench(b)
	f.log.Keep = 10
	at := time.Now()
	var memory, files, state [4]float64
	for i := range rotations {
		var text strings.Builder
		for n := range blocksAFile {
			at = at.Add(time.Second)
			text.WriteString(logtest.CRI(logtest.Block(i*blocksAFile+n, at), at))
		}
		f.log.Write(text.String())
		f.log.Rotate(logtest.Kubelet)
		for deadline := time.Now().Add(time.Minute); f.received() < (i-5)*blocksAFile*logtest.BlockSpans; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				b.Fatalf("stalled at rotation %d", i)
			}
		}
		if q := i / quarter; i%10 == 0 {
			memory[q], files[q] = max(memory[q], f.resident()), max(files[q], f.metric("process_open_fds"))
			if info, err := os.Stat(filepath.Join(f.dir, "state", "state.json")); err == nil {
				state[q] = max(state[q], float64(info.Size())/1024)
			}
		}
	}
	f.awaitBlocks(rotations * blocksAFile)
	for label, q := range map[string]int{"early": 1, "late": 3} {
		b.ReportMetric(memory[q], "MiB-"+label)
		b.ReportMetric(files[q], "fds-"+label)
		b.ReportMetric(state[q], "state-KiB-"+label)
	}
}
