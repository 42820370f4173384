package follow

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	convert "github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/spans"
)

var seeds = flag.Int("seeds", 1, "the number of runs of the fault test on each recording")

// Here kills are simulated and the clock is the recording's, so a seed repeats a
// run exactly. TestFollowSurvivesKills in e2e does the same to a real process.
func TestFaultsLeaveExactlyConvertsSpans(t *testing.T) {
	for i, recording := range []string{"v1.20.3-default", "v1.29.4-default"} {
		for seed := range *seeds {
			t.Run(fmt.Sprint(recording, "/", seed), func(t *testing.T) {
				t.Parallel()
				replayWithFaults(t, recording, (i+seed)%2 == 1, rand.New(rand.NewPCG(uint64(seed), uint64(i))))
			})
		}
	}
}

func replayWithFaults(t *testing.T, recording string, bare bool, random *rand.Rand) {
	r := newRig(t)
	replay := logtest.NewReplay(t, "../../../testdata/recordings/"+recording, r.logs, random)
	replay.Bare, r.now = bare, time.Time{}
	kills := 0
	errKilled := errors.New("killed before the acknowledgement")
	var downUntil time.Time
	round := func() {
		if r.now.Before(downUntil) {
			return
		}
		dice := random.IntN(20)
		// Outages last for some ten seconds, so that kills find spans in the queue too.
		if random.IntN(40) == 0 {
			r.down = !r.down
		}
		r.sendErr = nil
		if dice < 2 {
			r.sendErr = errKilled
		}
		if r.follower != nil && random.IntN(3) == 0 {
			r.follower.lastScan, r.follower.lastCheckpoint = time.Time{}, time.Time{}
		}
		if err := r.round(); err != nil && !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		if dice < 3 && (!r.down || random.IntN(10) == 0) {
			r.kill()
			kills++
			if random.IntN(20) == 0 {
				downUntil = r.now.Add(time.Duration(random.IntN(10_000)) * time.Millisecond)
			}
		}
	}
	replay.Play(func(at time.Time) {
		if r.now.IsZero() {
			r.now = at.Add(-time.Second)
			r.pass(time.Second)
		}
		for r.now.Add(idlePoll).Before(at) {
			r.now = r.now.Add(idlePoll)
			round()
		}
	}, round)
	r.sendErr, r.down = nil, false
	r.pass(5 * time.Minute)

	var want []*spans.Trace
	_, err := convert.Read(t.Context(), convert.Job{Paths: []string{r.logs}}, func(trace *spans.Trace) error {
		want = append(want, trace)
		return nil
	})
	r.must(err)
	converted := otlptest.Flatten(spans.ToPdata(want...))
	if bare {
		unmarkGuesses(r.received())
		unmarkGuesses(converted)
	}
	got := otlptest.Distinct(r.received())
	t.Logf("%d kills, %d rotations, %d spans, %d repeats", kills, replay.Rotations, len(got), len(r.received())-len(got))
	if len(want) < 20 {
		t.Fatalf("convert made only %d traces", len(want))
	}
	otlptest.Equal(t, got, converted)
	if r.reported("lost") > 0 {
		t.Errorf("nothing was lost, but: %q", r.reports)
	}
}

// unmarkGuesses drops the marks of a guessed year and zone. A bare log may show
// those only in lines that had not been written when a span went out.
func unmarkGuesses(all []otlptest.Span) {
	for _, span := range all {
		span.Attributes().RemoveIf(func(key string, value pcommon.Value) bool {
			if key != string(spans.KeyInferred) {
				return false
			}
			value.Slice().RemoveIf(func(fact pcommon.Value) bool { return fact.Str() == "year" || fact.Str() == "zone" })
			return value.Slice().Len() == 0
		})
	}
}
