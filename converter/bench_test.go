package converter_test

import (
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/spans"
)

// These measure the engine alone. `make bench` measures the program beside its peers.

const quickRequest = `I0314 09:00:00.000000       1 httplog.go:134] "HTTP" verb="GET" URI="/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler?resourceVersion=0" latency="431.238µs" userAgent="kube-scheduler/v1.33.4 (linux/amd64) kubernetes/0000000/leader-election" audit-ID="aa23444a-d5cd-41b5-9b7f-579db9759812" srcIP="127.0.0.1:42712" apf_pl="leader-election" apf_fs="system-leader-election" apf_iseats=1 apf_fseats=0 apf_additionalLatency="0s" apf_execution_time="219.151µs" resp=200` + "\n"

var dullLines = map[string]string{
	"httplog": quickRequest,
	"other":   klogLines("I0314 09:00:00 NODE DENY: nothing of interest\n"),
	"cri":     logtest.CRI(quickRequest, began),
	"audit":   auditEvent(uuid(1), podPath, began, time.Millisecond, 200, ""),
}

func TestDullLinesCostNoAllocation(t *testing.T) {
	for name, line := range dullLines {
		in, _ := converter.New(converter.Options{}, nil).Open(converter.Source{})
		text := []byte(strings.Repeat(line, 1000))
		if n := testing.AllocsPerRun(5, func() { _, _ = in.Write(text) }); n > 10 {
			t.Errorf("%s: %v allocations for 1,000 lines", name, n)
		}
	}
}

func BenchmarkDullLines(b *testing.B) {
	for name, line := range dullLines {
		b.Run(name, func(b *testing.B) { benchmark(b, strings.Repeat(line, 10_000)) })
	}
}

func BenchmarkBlocks(b *testing.B) {
	var log strings.Builder
	for i := range 10_000 {
		log.WriteString(logtest.Block(i+1, began.Add(time.Duration(i)*10*time.Millisecond)))
	}
	benchmark(b, log.String())
}

func benchmark(b *testing.B, log string) {
	text := []byte(log)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		c := converter.New(converter.Options{}, func(*spans.Trace) error { return nil })
		in, _ := c.Open(converter.Source{})
		if _, err := in.Write(text); err != nil || c.Close() != nil {
			b.Fatal("the conversion failed")
		}
	}
}
