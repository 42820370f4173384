package top

import (
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
	"github.com/klogspan/klogspan/spans"
)

// overviewOfSurge has a quiet minute, in ten seconds of which one user also posts so many events and pods a second.
func overviewOfSurge(t *testing.T, events, pods int) string {
	t.Helper()
	row := func(user, resource string, count int) spans.TallyRow {
		kind := spans.RequestKind{User: user, Verb: "POST", Resource: resource, Status: 201}
		return spans.TallyRow{RequestKind: kind, Count: count, Latencies: []time.Duration{20 * time.Millisecond}}
	}
	var store traffic.Store
	for second := range int64(60) {
		rows := []spans.TallyRow{row("ada", "leases", 5)}
		if second/10 == 3 {
			rows = append(rows, row("bob", "events", events), row("bob", "pods", pods))
		}
		store.Add(&spans.Tally{Second: time.Unix(second, 0), Rows: rows})
	}
	var out strings.Builder
	view := View{Store: &store, Query: traffic.Query{Limit: DefaultLimit}, Screen: term.Screen{Width: term.DefaultWidth}}
	if err := Formats["text"](&out, view); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestASurgeNamesTwoKindsUnlessOneIsMost(t *testing.T) {
	for events, want := range map[int]string{90: "chiefly POST events.", 55: "chiefly POST events and POST pods."} {
		if got := overviewOfSurge(t, events, 100-events); !strings.Contains(got, "bob sent 95% of it, "+want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestAHealthyP99IsDrawnLow(t *testing.T) {
	if got := overviewOfSurge(t, 1, 1); !strings.Contains(got, strings.Repeat("▁", 60)+"  up to 20ms") {
		t.Errorf("got:\n%s", got)
	}
}
