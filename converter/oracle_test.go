package converter_test

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"k8s.io/klog/v2"
	utiltrace "k8s.io/utils/trace"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// planned is a trace or a step for the real library to print, and the true
// times that a fake clock gave it.
type planned struct {
	name   string
	fields []utiltrace.Field
	// before is spent before a trace begins or a step ends; tail after a trace's last item.
	before, tail time.Duration
	isTrace      bool
	items        []*planned
	start, end   time.Time
}

func drawPlan(t *rapid.T, depth int, serial *int) *planned {
	length := rapid.Custom(func(t *rapid.T) time.Duration {
		unit := rapid.SampledFrom([]time.Duration{time.Microsecond, time.Millisecond, 77 * time.Millisecond}).Draw(t, "unit")
		return unit * time.Duration(rapid.IntRange(1, 900).Draw(t, "units"))
	})
	*serial++
	p := &planned{
		name:    fmt.Sprintf("%s %d", rapid.SampledFrom([]string{"work", `say "hi"`, "a (b) [c]", "größe"}).Draw(t, "name"), *serial),
		before:  length.Draw(t, "before"),
		isTrace: depth == 0 || depth < 3 && rapid.IntRange(0, 2).Draw(t, "nests") == 0,
	}
	values := rapid.SampledFrom([]string{"", "plain", "a, b", "http://h:1/p", `{"a":"b","c":1}`, "x (1) 5ms (10:00:00.000)]", "2001:db8::1"})
	for _, key := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"key", "type", "writer"}), rapid.ID).Draw(t, "keys") {
		p.fields = append(p.fields, utiltrace.Field{Key: key, Value: values.Draw(t, "value")})
	}
	if p.isTrace {
		p.tail = length.Draw(t, "tail")
		for range rapid.IntRange(0, 4).Draw(t, "items") {
			p.items = append(p.items, drawPlan(t, depth+1, serial))
		}
	}
	return p
}

func (p *planned) perform(parent *utiltrace.Trace, threshold time.Duration) {
	p.start = time.Now()
	time.Sleep(p.before)
	if !p.isTrace {
		parent.Step(p.name, p.fields...)
		p.end = time.Now()
		return
	}
	p.start = time.Now()
	trace := parent.Nest(p.name, p.fields...)
	for _, item := range p.items {
		item.perform(trace, threshold)
	}
	time.Sleep(p.tail)
	p.end = time.Now()
	trace.LogIfLong(threshold)
}

func (p *planned) index(byName map[string]*planned) {
	byName[p.name] = p
	for _, item := range p.items {
		item.index(byName)
	}
}

func TestSpansAgreeWithTheRealPrinter(t *testing.T) {
	flags := flag.NewFlagSet("klog", flag.PanicOnError)
	klog.InitFlags(flags)
	defer klog.CaptureState().Restore()
	var printed bytes.Buffer
	klog.LogToStderr(false)
	klog.SetOutput(&printed)

	rapid.Check(t, func(rt *rapid.T) {
		plan := drawPlan(rt, 0, new(int))
		plan.tail += converter.DefaultSlow
		// The fake clock starts at New Year. Some blocks run through a midnight, or the next New Year.
		lead := rapid.SampledFrom([]time.Duration{9 * time.Hour, 24*time.Hour - time.Second, 366*24*time.Hour - time.Second}).Draw(rt, "lead")
		verbosity := rapid.SampledFrom([]string{"2", "4"}).Draw(rt, "verbosity")
		if err := flags.Set("v", verbosity); err != nil {
			rt.Fatalf("%v", err)
		}
		printed.Reset()
		synctest.Test(t, func(*testing.T) {
			time.Sleep(lead)
			plan.perform(nil, converter.DefaultSlow)
		})
		log := printed.String()
		if rapid.Bool().Draw(rt, "flattened") {
			log = strings.Join(strings.Fields(log), " ")
		}

		r := convertLogs(rt, converter.Options{Zone: time.Local}, log)
		if len(r.traces) != 1 || r.traces[0].Root.Incomplete || r.traces[0].Root.Duration() != plan.end.Sub(plan.start) {
			rt.Fatalf("got %q, want one whole block of %v, from\n%s", r.rootNames(), plan.end.Sub(plan.start), log)
		}
		byName := map[string]*planned{}
		plan.index(byName)
		all := r.where(func(*spans.Span) bool { return true })
		if want := strings.Count(log, "Trace[") - 1; len(all) != want || verbosity == "4" && len(all) != len(byName) {
			rt.Fatalf("got %d spans, want %d, from\n%s", len(all), want, log)
		}
		for _, s := range all {
			if problem := disagreement(s, byName); problem != "" {
				rt.Fatalf("%s: %s, from\n%s", s.Name, problem, log)
			}
		}
	})
}

func disagreement(s found, byName map[string]*planned) string {
	const slack = 3 * time.Millisecond
	truth := byName[s.text(spans.KeyName)]
	switch {
	case truth == nil || truth.isTrace == (s.Kind == spans.KindStep):
		return "nothing of that name and kind was printed"
	case s.Start.Sub(truth.start).Abs() > slack:
		return fmt.Sprintf("starts at %v, not %v", s.Start, truth.start)
	case s.Kind != spans.KindNested && s.End.Sub(truth.end).Abs() > slack:
		return fmt.Sprintf("ends at %v, not %v", s.End, truth.end)
	case s.Kind == spans.KindNested && (s.Inferred&spans.InferredEnd == 0 || s.End.Before(truth.end.Add(-slack))):
		return fmt.Sprintf("its end, %v, is not marked or is before the true %v", s.End, truth.end)
	}
	for _, field := range truth.fields {
		if got := s.Value(attribute.Key(spans.FieldPrefix + field.Key)); got != attribute.StringValue(field.Value.(string)) {
			return fmt.Sprintf("field %s is %q, not %q", field.Key, got.String(), field.Value)
		}
	}
	// A nested trace's end is exact where a step follows it directly.
	for i, child := range s.Children[:max(0, len(s.Children)-1)] {
		nested, next := byName[child.Value(spans.KeyName).AsString()], byName[s.Children[i+1].Value(spans.KeyName).AsString()]
		if nested.isTrace && !next.isTrace && next.start.Equal(nested.end) && nested.end.Sub(nested.start) >= converter.DefaultSlow &&
			child.End.Sub(nested.end).Abs() > slack {
			return fmt.Sprintf("its child %s ends at %v, not %v", child.Name, child.End, nested.end)
		}
	}
	return ""
}
