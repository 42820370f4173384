package live

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/spans"
)

// A rig feeds a Converter and a Watcher as follow does, by a clock of its own.
type rig struct {
	t         testing.TB
	now       time.Time
	converter *converter.Converter
	watcher   *Watcher
	inputs    map[string]*converter.Input

	notices []timedNotice
	traces  []*spans.Trace
}

type timedNotice struct {
	Notice
	at time.Time
}

var t0 = time.Date(2025, 3, 14, 9, 26, 0, 0, time.UTC)

func newRig(t testing.TB, now time.Time) *rig {
	r := &rig{t: t, now: now, inputs: map[string]*converter.Input{}}
	r.watcher = NewWatcher(Config{
		Notify: func(n Notice) { r.notices = append(r.notices, timedNotice{n, r.now}) },
		Emit: func(trace *spans.Trace) {
			r.must(trace.Validate())
			r.traces = append(r.traces, trace)
		},
	})
	r.converter = converter.New(converter.Options{Traffic: r.watcher.AddTally}, func(trace *spans.Trace) error {
		r.watcher.Add(trace)
		return nil
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(path, text string) {
	r.t.Helper()
	if r.inputs[path] == nil {
		src := source.Describe(path)
		src.Modified = r.now
		in, err := r.converter.Open(src)
		r.must(err)
		r.inputs[path] = in
	}
	_, err := r.inputs[path].Write([]byte(text))
	r.must(err)
}

func (r *rig) pass(d time.Duration) { r.passUntil(r.now.Add(d)) }

func (r *rig) passUntil(end time.Time) {
	const round = 500 * time.Millisecond
	for !r.now.Add(round).After(end) {
		r.now = r.now.Add(round)
		for _, in := range r.inputs {
			in.CaughtUp()
		}
		r.must(r.converter.Flush(r.now))
		r.watcher.Update(r, r.now)
	}
}

func (r *rig) Logs() []spans.Log          { return r.converter.Logs() }
func (r *rig) Unfinished() []*spans.Trace { return r.converter.Unfinished() }

// story sums up the notices, as in "began storage, ended storage".
func (r *rig) story() string {
	var parts []string
	for _, n := range r.notices {
		parts = append(parts, fmt.Sprint(n.State, " ", n.RootCause))
	}
	return strings.Join(parts, ", ")
}

func (r *rig) expect(story string, active, traces int) {
	r.t.Helper()
	if r.story() != story || len(r.watcher.Active()) != active || len(r.traces) != traces {
		r.t.Fatalf("%q, with %v active and %d traces; want %q, %d and %d", r.story(), r.watcher.Active(), len(r.traces), story, active, traces)
	}
}

type timedLine struct {
	at         time.Time
	path, text string
}

var (
	klogTime = regexp.MustCompile(`^[IWEF](\d{4} [\d:.]{15})`)
	jsonTime = regexp.MustCompile(`"(?:ts|stageTimestamp)":"([^"]+)"`)
)

// inOrderOfWriting merges the lines of logs. Only klog's times are local.
func inOrderOfWriting(t testing.TB, year int, zone *time.Location, paths ...string) (lines []timedLine) {
	for _, path := range paths {
		var text string
		if filepath.Ext(path) == ".gz" {
			text = logtest.Gunzip(t, path)
		} else if data, err := os.ReadFile(path); err == nil {
			text = string(data)
		}
		var at time.Time
		for line := range strings.Lines(text) {
			var stamp time.Time
			if m := klogTime.FindStringSubmatch(line); m != nil {
				stamp, _ = time.ParseInLocation("2006 0102 15:04:05.000000", fmt.Sprint(year, " ", m[1]), zone)
			} else if m := jsonTime.FindStringSubmatch(line); m != nil {
				stamp, _ = time.Parse(time.RFC3339Nano, m[1])
			}
			if stamp.After(at) {
				at = stamp
			}
			lines = append(lines, timedLine{at, path, line})
		}
	}
	slices.SortStableFunc(lines, func(a, b timedLine) int { return a.at.Compare(b.at) })
	return lines
}

// replay writes each line at its own time.
func replay(t testing.TB, lines []timedLine) *rig {
	first := slices.IndexFunc(lines, func(l timedLine) bool { return !l.at.IsZero() })
	r := newRig(t, lines[first].at)
	for _, line := range lines {
		r.passUntil(line.at)
		r.write(line.path, line.text)
	}
	return r
}
