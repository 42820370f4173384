package envelope

import (
	"slices"
	"testing"

	"github.com/klogspan/klogspan/internal/testkit/envelopetest"
)

// BenchmarkDecoder reads a log of -v=3 in each wrapper, and an audit log:
//
//	go test ./converter/internal/envelope -run '^$' -bench Decoder
func BenchmarkDecoder(b *testing.B) {
	log := envelopetest.Records(recording(b, "v1.34.3-v3", "apiserver.log"), 2026)
	for _, wrapper := range envelopetest.Wrappers {
		b.Run(wrapper.Name, func(b *testing.B) { benchmark(b, []byte(wrapper.Wrap(log))) })
	}
	b.Run("audit", func(b *testing.B) { benchmark(b, []byte(recording(b, "v1.34.3-v3", "audit.log"))) })
}

func benchmark(b *testing.B, input []byte) {
	b.SetBytes(int64(len(input)))
	b.ReportAllocs()
	lines := 0
	d := NewDecoder(Position{}, State{}, func(*Line) { lines++ })
	for b.Loop() {
		for piece := range slices.Chunk(input, 256<<10) {
			d.Write(piece)
		}
	}
	d.Close()
	b.ReportMetric(float64(b.Elapsed())/float64(lines), "ns/line")
}
