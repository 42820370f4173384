//go:build linux

package main

import (
	"bytes"
	"testing"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// The benchmark would flatter an engine that dropped the inputs as repeats or damage.
func TestEverySlowRequestInAnInputBecomesAWholeSpan(t *testing.T) {
	for _, tc := range []struct {
		input
		mark string
		kind spans.Kind
	}{
		{busyLog, "(total time: ", spans.KindBlock},
		{criLog, "(total time: ", spans.KindBlock},
		{dockerLog, "(total time: ", spans.KindBlock},
		{blockLog, "(total time: ", spans.KindBlock},
		{auditLog, "latency.k8s.io/total", spans.KindRequest},
	} {
		t.Run(tc.file, func(t *testing.T) {
			var log bytes.Buffer
			if err := tc.write(&log, 0, 2e6); err != nil {
				t.Fatal(err)
			}
			want := bytes.Count(log.Bytes(), []byte(tc.mark))
			traces, stats, err := convertInMemory(&log)
			if err != nil {
				t.Fatal(err)
			}
			got := 0
			for _, trace := range traces {
				for s := range trace.Root.All() {
					if s.Kind == tc.kind && !s.Incomplete && s.Duration() > converter.DefaultSlow {
						got++
					}
				}
			}
			if got != want || want == 0 || stats.Duplicates+stats.Unreadable > 0 {
				t.Errorf("got %d spans of kind %s, want %d; %+v", got, tc.kind, want, stats)
			}
		})
	}
}
