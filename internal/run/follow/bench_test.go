package follow

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// A crash loop leaves a file for each start. The cost of a file must not grow with their number.
func BenchmarkManyFilesOfOneLog(b *testing.B) {
	for _, files := range []int{1500, 15000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			logs := filepath.Join(b.TempDir(), fmt.Sprintf("kube-system_kube-apiserver-cp1_%032x", 1), "kube-apiserver")
			for n := range files {
				at := t0.Add(time.Duration(n) * 5 * time.Minute)
				log := logtest.Create(b, filepath.Join(logs, fmt.Sprint(n, ".log")))
				log.Write(logtest.CRI(logtest.Block(n, at), at))
			}
			for b.Loop() {
				state, err := OpenState(b.TempDir())
				if err != nil {
					b.Fatal(err)
				}
				f := newFollower(Config{Globs: []string{logs}, State: state, Metrics: NewMetrics(), Log: slog.New(slog.DiscardHandler), Report: func(string) {}})
				for next := moreToRead; next == moreToRead && err == nil; {
					next, err = f.round(time.Now())
					f.outbox.store(time.Now())
				}
				if lines := f.converter.Stats().Lines; err != nil || lines != int64(4*files) {
					b.Fatal(lines, err)
				}
				f.tailer.Close()
				state.Close()
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*files), "µs/file")
		})
	}
}
