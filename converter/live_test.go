package converter_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// live drives a Converter as a follower does, with a clock of its own.
type live struct {
	t       failer
	c       *converter.Converter
	sources []converter.Source
	inputs  []*converter.Input
	now     time.Time
	result
}

func follow(t failer, sources ...converter.Source) *live {
	l := &live{t: t, sources: sources, now: fileDate}
	l.start()
	return l
}

func (l *live) start() {
	l.c = converter.New(converter.Options{}, func(trace *spans.Trace) error {
		l.traces = append(l.traces, trace)
		return trace.Validate()
	})
	l.inputs = nil
	for _, src := range l.sources {
		in, err := l.c.Open(src)
		l.check(err)
		l.inputs = append(l.inputs, in)
	}
}

func (l *live) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("%v", err)
	}
}

func (l *live) write(input int, text string) {
	_, err := io.WriteString(l.inputs[input], text)
	l.check(err)
}

// wait lets time pass with every input at its end.
func (l *live) wait(d time.Duration) {
	for _, in := range l.inputs {
		in.CaughtUp()
	}
	l.check(l.c.Flush(l.now))
	l.now = l.now.Add(d)
	l.check(l.c.Flush(l.now))
}

// store keeps the checkpoints for the next start, by way of JSON.
func (l *live) store() {
	for i, in := range l.inputs {
		text, err := json.Marshal(in.Checkpoint())
		l.check(err)
		l.sources[i].Resume = &converter.Checkpoint{}
		l.check(json.Unmarshal(text, l.sources[i].Resume))
	}
}

func named(names ...string) []converter.Source {
	var sources []converter.Source
	for _, name := range names {
		sources = append(sources, converter.Source{Name: name, Log: name, Modified: fileDate})
	}
	return sources
}

var clockInLine = regexp.MustCompile(`^\w\d{4} (\d\d:\d\d:\d\d\.\d{3})|(?:stageTimestamp|"ts)":"[\d-]+T(\d\d:\d\d:\d\d\.\d{3})`)

// appended is a line of one of several logs, and when it was written.
type appended struct {
	input, end int
	clock      string
}

func interleave(logs []string) []appended {
	var all []appended
	for i, log := range logs {
		line := appended{input: i}
		for text := range strings.Lines(log) {
			if found := clockInLine.FindStringSubmatch(text); found != nil {
				line.clock = max(line.clock, found[1]+found[2])
			}
			line.end += len(text)
			all = append(all, line)
		}
	}
	slices.SortStableFunc(all, func(a, b appended) int { return strings.Compare(a.clock, b.clock) })
	return all
}

func TestResumingLosesNothingAndRepeatsExactly(t *testing.T) {
	for _, recording := range []string{"v1.17.2-default", "v1.25.3-default", "v1.29.4-default"} {
		logs := recordedLogs(t, recording)
		// What comes first tells the year and the zone, as a container runtime's stamps would.
		logs[0] = `I1225 10:00:01.000000       1 t.go:1] Trace[1]: "Get" url:/ (started: 2026-12-25 10:00:00 +0000 UTC) (total time: 1s):
Trace[1]: [1s] [1s] END
I1225 10:00:02.000000       1 t.go:1] external host was not specified, using 198.51.100.10
` + logs[0]
		sources := named("apiserver.log", "audit.log", "etcd.log")
		want, lines := convertSources(t, converter.Options{}, sources, logs).exported(), interleave(logs)

		for seed := range uint64(6) {
			random := rand.New(rand.NewPCG(seed, 0))
			l := follow(t, slices.Clone(sources)...)
			read, written := make([]int, len(logs)), make([]int, len(logs))
			for next := 3; next <= len(lines); {
				for _, line := range lines[:next] {
					written[line.input] = line.end
				}
				for i, log := range logs {
					l.write(i, log[read[i]:written[i]])
					read[i] = written[i]
				}
				l.wait(0)
				if random.IntN(2) == 0 {
					l.store()
				}
				if random.IntN(3) == 0 && l.sources[0].Resume != nil {
					l.start()
					for i := range read {
						read[i] = int(l.sources[i].Resume.Offset)
					}
				} else if next == len(lines) {
					break
				}
				next = min(len(lines), next+1+random.IntN(120))
			}
			l.wait(5 * time.Minute)
			l.wait(5 * time.Minute)
			got := slices.Compact(l.exported())
			for _, trace := range got {
				if i, ok := slices.BinarySearch(want, trace); !ok {
					t.Fatalf("%s, seed %d: got\n%s\nwhere convert makes\n%s", recording, seed, trace, strings.Join(want[max(0, i-1):min(i+1, len(want))], "\n"))
				}
			}
			if len(got) != len(want) {
				t.Fatalf("%s, seed %d: got %d traces, want %d", recording, seed, len(got), len(want))
			}
		}
	}
}

func TestLiveTracesGoOutPromptly(t *testing.T) {
	start := instant(t, "2025-03-14T09:26:53.2Z")
	block := requestBlock(1, uuid(1), "/api/v1/nodes/n1", start, time.Second)

	l := follow(t, named("apiserver.log")...)
	l.write(0, block[:len(block)-9])
	l.wait(30 * time.Second)
	expectList(t, "after half a line", l.rootNames())
	expect(t, "checkpoint in an open block", l.inputs[0].Checkpoint().Offset, 0)
	l.write(0, block[len(block)-9:])
	l.wait(300 * time.Millisecond)
	expectList(t, "after the whole block", l.rootNames(), "Get nodes")
	expect(t, "checkpoint after it", l.inputs[0].Checkpoint().Offset, int64(len(block)))

	l.write(0, klogLines("I0314 09:27:00 Adding GroupVersion example.com v1 to ResourceManager\n"))
	l.wait(59 * time.Second)
	expectList(t, "during a burst", l.rootNames(), "Get nodes")
	l.wait(2 * time.Second)
	expectList(t, "after it has gone quiet", l.rootNames(), "Get nodes", "register APIs")
}

func TestLiveBlockAwaitsItsRequest(t *testing.T) {
	start := instant(t, "2025-03-14T09:26:53.2Z")
	l := follow(t, named("apiserver.log", "audit.log")...)
	l.write(1, auditEvent(uuid(9), "/version", start, time.Millisecond, 200, ""))
	l.write(0, requestBlock(1, uuid(1), "/api/v1/nodes/n1", start, time.Second)+requestBlock(2, uuid(2), "/api/v1/pods/p", start, time.Second))
	l.wait(4 * time.Second)
	l.write(1, auditEvent(uuid(1), "/api/v1/nodes/n1", start, time.Second, 200, ""))
	l.wait(300 * time.Millisecond)
	expectList(t, "once the event has come", l.rootNames(), "GET nodes")
	l.wait(time.Second)
	expectList(t, "once the other has waited 5 s", l.rootNames(), "GET nodes", "Get pods")
	expect(t, "unjoined", l.c.Stats().Unjoined, 1)
}

func TestBlockCutByRotationHoldsBothCheckpoints(t *testing.T) {
	block := requestBlock(1, uuid(1), "/api/v1/nodes/n1", instant(t, "2025-03-14T09:26:53.2Z"), time.Second)
	lines := slices.Collect(strings.Lines(block))
	l := follow(t, converter.Source{Name: "a.1", Log: "a"}, converter.Source{Name: "a", Log: "a"})
	l.write(0, lines[0])
	l.check(l.inputs[0].Close())
	l.write(1, lines[1])
	l.wait(time.Second)
	l.store()
	for _, src := range l.sources {
		if src.Resume.Offset != 0 || src.Resume.Done {
			t.Fatalf("%s: the checkpoint %+v has passed the open block", src.Name, src.Resume)
		}
	}
	l.start()
	l.write(0, lines[0])
	l.check(l.inputs[0].Close())
	l.write(1, lines[1]+lines[2])
	l.wait(time.Second)
	if s := l.one(t, "Get nodes"); s.Incomplete || len(s.Children) != 1 || !l.inputs[0].Checkpoint().Done {
		t.Errorf("the block is not whole, or the older file is not done: %+v", s.Span)
	}
}

func TestCheckpointsThatCannotBeRead(t *testing.T) {
	for state, want := range map[string]string{`{"version":99}`: "has version 99", `{"version":`: "is damaged"} {
		c := converter.New(converter.Options{}, nil)
		_, err := c.Open(converter.Source{Name: "a.log", Resume: &converter.Checkpoint{State: []byte(state)}})
		if err == nil || !strings.Contains(err.Error(), "a.log "+want) {
			t.Errorf("state %s: got %v, want an error that %s", state, err, want)
		}
	}
}

func TestAnErrorFromEmitEndsTheRun(t *testing.T) {
	refused, calls := errors.New("refused"), 0
	c := converter.New(converter.Options{}, func(*spans.Trace) error {
		calls++
		return refused
	})
	in, _ := c.Open(converter.Source{})
	if _, err := io.WriteString(in, readTestdata(t, "samples", "apiserver-2.log")); err != nil {
		t.Fatal(err)
	}
	closeErr := c.Close()
	_, writeErr := io.WriteString(in, "more\n")
	if !errors.Is(closeErr, refused) || !errors.Is(writeErr, refused) || calls != 1 {
		t.Errorf("after %d calls to emit, Write gave %v", calls, writeErr)
	}
}

func TestALogWrittenSlowlyGivesTheSameSpans(t *testing.T) {
	for _, recording := range []string{"v1.20.3-default", "v1.33.4-v2"} {
		log := readTestdata(t, "recordings", recording, "apiserver.log")
		sources := named("apiserver.log")
		l := follow(t, sources...)
		for lines := range slices.Chunk(slices.Collect(strings.Lines(log)), 100) {
			for _, line := range lines {
				l.check(l.inputs[0].WriteRecord([]byte(line), time.Time{}))
			}
			l.wait(time.Second / 2)
		}
		l.check(l.c.Close())
		expectList(t, recording, l.identities(), convertSources(t, converter.Options{}, sources, []string{log}).identities()...)
	}
}

// identities lists the spans' IDs and times.
func (r result) identities() []string {
	var all []string
	for _, s := range r.where(func(*spans.Span) bool { return true }) {
		all = append(all, fmt.Sprint(s.trace.ID, s.ID, s.Name, s.Start, s.End))
	}
	slices.Sort(all)
	return all
}

func TestEvidenceDuringALiveStartupCorrectsIt(t *testing.T) {
	before, after := klogLines(untilServing), klogLines(strings.TrimPrefix(untilPriorityClasses, untilServing))
	evidence := `{"level":"warn","ts":"2021-03-14T09:00:03.500+0530","caller":"v3/retry.go:1","msg":"retrying of unary invoker failed"}` + "\n"
	sources := named("apiserver.log")
	l := follow(t, sources...)
	for _, text := range []string{before, evidence + after} {
		l.write(0, text)
		l.wait(time.Second)
	}
	l.wait(2 * time.Minute)
	expectTime(t, "start", l.one(t, "startup").Start, "2021-03-14T03:30:00Z")
	expectList(t, "spans", l.exported(), convertSources(t, converter.Options{}, sources, []string{before + evidence + after}).exported()...)
}
