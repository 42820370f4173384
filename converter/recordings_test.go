package converter_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/spans"
)

func recordedLogs(t failer, recording string) []string {
	var logs []string
	for _, name := range []string{"apiserver.log", "audit.log", "etcd.log"} {
		logs = append(logs, readTestdata(t, "recordings", recording, name))
	}
	return logs
}

func TestSamples(t *testing.T) {
	header := regexp.MustCompile(`\] Trace\[(\d+)\]: ".*?audit-id:([\w-]+).*?\((\d\d-\w+-\d{4} [\d:.]+)\)`)
	instances := map[string]bool{}
	for _, name := range testdataNames(t, "samples/*.log") {
		log := readTestdata(t, "samples", name)
		r := convertLogs(t, converter.Options{}, log)
		expect(t, name+" blocks", len(r.ofKind(spans.KindBlock)), strings.Count(log, " END"))
		expect(t, name+" steps", len(r.ofKind(spans.KindStep)), strings.Count(log, `---"`))
		expect(t, name+" nested", len(r.ofKind(spans.KindNested)), strings.Count(log, `: ["`))
		expect(t, name+" webhook failures", len(r.named("webhook failed")), strings.Count(log, "failing open"))
		expect(t, name+" syncs", len(r.where(func(s *spans.Span) bool { return strings.HasPrefix(s.Name, "sync caches: ") })), strings.Count(log, "Caches are synced"))

		var date string
		for _, printed := range header.FindAllStringSubmatch(log, -1) {
			start, _ := time.Parse("02-Jan-2006 15:04:05.000", printed[3])
			blocks := r.where(func(s *spans.Span) bool { return s.Value(spans.KeyBlockID).AsString() == printed[1] })
			if len(blocks) != 1 || !blocks[0].Start.Equal(start) || blocks[0].trace.ID.String() != strings.ReplaceAll(printed[2], "-", "") {
				t.Errorf("%s: block %s is missing, or has the wrong start or trace ID", name, printed[1])
			}
			date = start.Format(time.DateOnly)
		}
		at := func(marker string) string {
			return date + "T" + regexp.MustCompile(`\d{4} (\S{15}) +1 \S+ ` + marker).FindStringSubmatch(log)[1] + "Z"
		}
		startup, installing := r.one(t, "startup"), r.one(t, "install APIs")
		expectTime(t, name+" startup's start", startup.Start, at("external host"))
		expectTime(t, name+" startup's end", startup.End, at("Resetting endpoints"))
		expectTime(t, name+" installation's start", installing.Start, at("Using reconciler"))
		expectTime(t, name+" installation's end", installing.End, at("Serving securely"))
		expect(t, name+" inferred", startup.Inferred, spans.InferredEnd|spans.InferredZone)
		expect(t, name+" version", startup.text("service.version"), "v1.28.13")
		if !slices.Contains(startup.Children, r.one(t, "sync caches: node_authorizer").Span) ||
			!slices.Contains(r.one(t, "become ready").Children, r.one(t, "sync CRDs").Span) {
			t.Errorf("%s: an early sync belongs to the startup, and a later one to its last phase", name)
		}
		instances[startup.text("service.instance.id")] = true
	}
	expect(t, "instances", len(instances), 5)
}

func TestPastedCases(t *testing.T) {
	for _, name := range testdataNames(t, "cases/*.log") {
		var answer struct {
			Blocks []struct {
				ID, Name      string
				Start         time.Time
				Duration      float64 `json:"duration_ms"`
				Complete      bool
				Steps, Nested []string
			}
		}
		if err := json.Unmarshal([]byte(readTestdata(t, "cases", strings.TrimSuffix(name, ".log")+".json")), &answer); err != nil {
			t.Fatal(err)
		}
		blocks := convertLogs(t, converter.Options{}, readTestdata(t, "cases", name)).ofKind(spans.KindBlock)
		expect(t, name+" blocks", len(blocks), len(answer.Blocks))
		for _, want := range answer.Blocks {
			if !slices.ContainsFunc(blocks, func(b found) bool {
				below := map[spans.Kind][]string{}
				for s := range b.All() {
					below[s.Kind] = append(below[s.Kind], s.Value(spans.KeyName).AsString())
				}
				return b.text(spans.KeyBlockID) == want.ID && b.text(spans.KeyName) == want.Name && b.Incomplete != want.Complete &&
					(want.Start.IsZero() || b.Start.Sub(want.Start).Abs() <= time.Millisecond) &&
					(want.Duration == 0 || (b.Duration()-time.Duration(want.Duration*1e6)).Abs() <= 11*time.Microsecond) &&
					slices.Equal(below[spans.KindStep], want.Steps) && slices.Equal(below[spans.KindNested], want.Nested)
			}) {
				t.Errorf("%s: no block matches %+v", name, want)
			}
		}
	}
}

func TestTimesAgreeWithTheAPIServersOwnTracing(t *testing.T) {
	near, compared := map[spans.Kind]int{}, map[spans.Kind]int{}
	for _, recording := range testdataNames(t, "recordings/v1.[23][349].[34]-*") {
		native := otlptest.Parse(t, []byte(readTestdata(t, "recordings", recording, "native.jsonl")))
		nativeTrace := map[string]string{}
		for _, s := range native {
			if id := s.Attr("audit-id"); id != "" {
				nativeTrace[strings.ReplaceAll(id, "-", "")] = s.TraceID().String()
			}
		}
		r := convertLogs(t, converter.Options{}, recordedLogs(t, recording)[:2]...)
		for _, s := range append(r.ofKind(spans.KindBlock), r.ofKind(spans.KindNested)...) {
			off := time.Hour
			for _, twin := range native {
				if twin.TraceID().String() == nativeTrace[s.trace.ID.String()] && twin.Name() == s.text(spans.KeyName) {
					off = min(off, max(twin.Start().Sub(s.Start).Abs(), twin.End().Sub(s.End).Abs()))
				}
			}
			if off == time.Hour {
				continue
			}
			if compared[s.Kind]++; off <= 5*time.Millisecond {
				near[s.Kind]++
			} else if off > 150*time.Millisecond {
				t.Errorf("%s: %s in %s is %v off", recording, s.Name, s.trace.ID, off)
			}
		}
	}
	if compared[spans.KindNested] < 200 || near[spans.KindBlock] < compared[spans.KindBlock]*99/100 || near[spans.KindNested] < compared[spans.KindNested]*92/100 {
		t.Errorf("within 5 ms: %v of %v", near, compared)
	}
}

func TestRecordings(t *testing.T) {
	for _, recording := range testdataNames(t, "recordings/*") {
		t.Run(recording, func(t *testing.T) {
			logs := recordedLogs(t, recording)
			// No zone is given: one recording is from Kolkata, and its other logs show that.
			r := convertLogs(t, converter.Options{}, logs...)
			expect(t, "blocks", len(r.ofKind(spans.KindBlock)), strings.Count(logs[0], "(total time: "))
			expect(t, "unreadable", r.stats.Unreadable, 0)
			checkLives(t, r, recording)
			checkRequests(t, r, logs[1])
			for _, s := range r.where(func(s *spans.Span) bool { return s.Origin != nil }) {
				if s.Origin.File == "input2.log" {
					expect(t, s.Name+"'s program", s.text("service.name"), "etcd")
					continue
				}
				expect(t, s.Name+"'s server", s.text("service.name")+" "+s.text("service.instance.id"), "kube-apiserver 198.51.100.10")
			}
			expectList(t, "in another order", convertLogs(t, converter.Options{}, logs[2], logs[1], logs[0]).exported(), r.exported()...)
		})
	}
}

func checkLives(t *testing.T, r result, recording string) {
	var truth struct {
		Processes []struct {
			Exec, Exit time.Time
			Ready      time.Time `json:"readyz_ok"`
			Signalled  time.Time `json:"signal_at"`
		}
	}
	if err := json.Unmarshal([]byte(readTestdata(t, "recordings", recording, "faults.json")), &truth); err != nil {
		t.Fatal(err)
	}
	ups, downs := r.ofKind(spans.KindStartup), r.ofKind(spans.KindShutdown)
	if len(ups) != len(truth.Processes) || len(downs) != len(ups) {
		t.Fatalf("%d startups and %d shutdowns, want %d of each", len(ups), len(downs), len(truth.Processes))
	}
	for i, p := range truth.Processes {
		if up := ups[i]; up.Incomplete || up.Start.Before(p.Exec) || p.Ready.Sub(up.End) > 3*time.Second || up.End.Sub(p.Ready) > time.Second/2 {
			t.Errorf("startup %d is incomplete, or %v to %v is not %v to %v", i, up.Start, up.End, p.Exec, p.Ready)
		}
		if down := downs[i]; down.Incomplete || down.Start.Sub(p.Signalled).Abs() > 50*time.Millisecond || down.End.After(p.Exit) {
			t.Errorf("shutdown %d is incomplete, or %v to %v is not %v to %v", i, down.Start, down.End, p.Signalled, p.Exit)
		}
	}
}

func checkRequests(t *testing.T, r result, auditLog string) {
	byTrace := map[string][]*spans.Trace{}
	for _, trace := range r.traces {
		byTrace[trace.ID.String()] = append(byTrace[trace.ID.String()], trace)
	}
	slow := 0
	for line := range strings.Lines(auditLog) {
		var e struct {
			AuditID, Stage, Verb string
			User                 struct{ Username string }
			Received             time.Time `json:"requestReceivedTimestamp"`
			Ended                time.Time `json:"stageTimestamp"`
		}
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		if e.Stage != "ResponseComplete" || e.Verb == "watch" || e.Ended.Sub(e.Received) < converter.DefaultSlow {
			continue
		}
		slow++
		trees := byTrace[strings.ReplaceAll(e.AuditID, "-", "")]
		if len(trees) != 1 || trees[0].Root.Kind != spans.KindRequest || !trees[0].Root.Start.Equal(e.Received) ||
			trees[0].Root.Value("user.name").AsString() != e.User.Username {
			t.Errorf("request %s is not the one root of its trace, with its time and user", e.AuditID)
		}
	}
	if slow < 8 {
		t.Errorf("only %d slow requests were checked", slow)
	}
}
