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

// A followBench is a node's log folder, with klogspan following the apiserver's.
type followBench struct {
	*sidecar
	b   *testing.B
	log *logtest.File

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
	receiver := otlptest.Start(b, otlptest.Options{})
	receiver.Answer(f.count)
	f.sidecar = startSidecar(b, filepath.Join(pods, "kube-system_kube-apiserver-*", "kube-apiserver", "*.log*"), "--endpoint", receiver.URL)
	b.ReportMetric(0, "ns/op")
	return f
}

func (f *followBench) count(_ context.Context, request otlptest.Request) otlptest.Reply {
	f.mu.Lock()
	defer f.mu.Unlock()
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
