package converter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

func TestYearAndZone(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	// A fatal line makes an incident that starts at the line's own time.
	line := func(at string) string { return klogLines("F" + at + " stop " + at + "\n") }
	block := func(at string) string { return requestBlock(1, uuid(1), "/", instant(t, at), time.Second) }
	const both = spans.InferredYear | spans.InferredZone

	for name, c := range map[string]struct {
		log, file string
		opts      converter.Options
		want      []string
		guessed   spans.Inferred
	}{
		"a block months later": {
			log: line("0110 08:00:00") + block("2021-10-03T10:00:00Z"), want: []string{"2021-01-10T08:00:00Z"}, guessed: spans.InferredZone,
		},
		"a block after New Year": {
			log:  line("1231 23:59:58") + line("0101 00:00:01") + block("2022-01-01T00:10:00Z"),
			want: []string{"2021-12-31T23:59:58Z", "2022-01-01T00:00:01Z"}, guessed: spans.InferredZone,
		},
		"a block that ran through New Year": {
			log: block("2021-12-31T23:59:59.5Z") + line("0101 00:00:01"), want: []string{"2022-01-01T00:00:01Z"}, guessed: spans.InferredZone,
		},
		"lines out of order at New Year": {
			log:  block("2021-12-31T23:00:00Z") + line("0101 00:00:00.1") + line("1231 23:59:59.9") + line("0101 00:00:01"),
			want: []string{"2021-12-31T23:59:59.9Z", "2022-01-01T00:00:00.1Z", "2022-01-01T00:00:01Z"}, guessed: spans.InferredZone,
		},
		"logs of two years in one file": {
			log:  line("0922 08:00:00") + block("2023-09-22T08:01:00Z") + line("0402 08:00:00") + block("2021-04-02T08:01:00Z"),
			want: []string{"2021-04-02T08:00:00Z", "2023-09-22T08:00:00Z"}, guessed: spans.InferredZone,
		},
		"a stamp in another zone and year": {
			log: "2020-12-31T18:45:03.1Z stderr F " + line("0101 00:15:00"), want: []string{"2020-12-31T18:45:00Z"},
		},
		"stamps through the end of summer time": {
			log:  "2024-10-27T00:50:00Z stderr F " + line("1027 02:50:00") + "2024-10-27T01:10:00Z stderr F " + line("1027 02:10:00"),
			want: []string{"2024-10-27T00:50:00Z", "2024-10-27T01:10:00Z"},
		},
		"a stamp from a later import shows no zone": {
			log:  "2024-03-14T13:07:00Z stderr F " + line("0314 09:00:00"),
			want: []string{"2024-03-14T09:00:00Z"}, guessed: spans.InferredZone,
		},
		"a named zone through the end of summer time": {
			log:  line("1027 02:10:00") + klogLines("I1027 02:59:00 quiet\nI1027 02:01:00 quiet\n") + line("1027 02:20:00") + line("1027 03:00:00"),
			opts: converter.Options{Year: 2024, Zone: berlin},
			want: []string{"2024-10-27T00:10:00Z", "2024-10-27T01:20:00Z", "2024-10-27T02:00:00Z"},
		},
		"a named zone through the start of summer time": {
			log: line("0331 01:59:00") + line("0331 03:01:00"), opts: converter.Options{Year: 2024, Zone: berlin},
			want: []string{"2024-03-31T00:59:00Z", "2024-03-31T01:01:00Z"},
		},
		"an old block's offset": {
			log:  line("0314 09:00:00") + klogLines(`I0314 09:26:54 Trace[1]: "Get" url:/ (started: 2020-03-14 09:26:53 -0400 EDT m=+1.0) (total time: 1s):`+"\n"),
			want: []string{"2020-03-14T13:00:00Z"},
		},
		"the etcd client's JSON": {
			log:  line("0314 09:00:00") + `{"level":"warn","ts":"2022-03-14T09:01:00.000+0530","caller":"v3/retry.go:1","msg":"retrying of unary invoker failed"}` + "\n",
			want: []string{"2022-03-14T03:30:00Z"},
		},
		"a file header": {
			log: "Log file created at: 2019/03/14 08:59:59\n" + line("0314 09:00:00"), want: []string{"2019-03-14T09:00:00Z"}, guessed: spans.InferredZone,
		},
		"the file's name": {
			log: line("1230 09:00:00"), file: "0.log.20230102-101500", want: []string{"2022-12-30T09:00:00Z"}, guessed: both,
		},
		"the file's date":             {log: line("0314 09:00:00"), want: []string{"2026-03-14T09:00:00Z"}, guessed: both},
		"no day after the file's":     {log: line("1230 09:00:00"), want: []string{"2025-12-30T09:00:00Z"}, guessed: both},
		"a leap day needs leap years": {log: line("0229 09:00:00"), want: []string{"2024-02-29T09:00:00Z"}, guessed: both},
		"the given year is the first line's": {
			log: line("1231 23:00:00") + block("2021-12-31T23:30:00Z") + line("0101 01:00:00"), opts: converter.Options{Year: 2015, Zone: time.UTC},
			want: []string{"2015-12-31T23:00:00Z", "2016-01-01T01:00:00Z"},
		},
		"the given zone wins over stamps": {
			log: "2024-01-14T09:00:00Z stderr F " + line("0114 09:00:00"), opts: converter.Options{Zone: berlin}, want: []string{"2024-01-14T08:00:00Z"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := convertSources(t, c.opts, []converter.Source{{Name: c.file, Modified: fileDate}}, []string{c.log})
			var got []string
			for _, s := range r.named("fatal error") {
				got = append(got, s.Start.Format(time.RFC3339Nano))
				expect(t, "guessed", s.Inferred, c.guessed)
			}
			expectList(t, "times", got, c.want...)
			said := strings.Join(r.said, "\n")
			expect(t, "times that the year's guess was said", strings.Count(said, "--year"), len((c.guessed & spans.InferredYear).Names()))
			expect(t, "times that the zone's guess was said", strings.Count(said, "--timezone"), len((c.guessed & spans.InferredZone).Names()))
		})
	}
}

func TestGivenYearMovesBlocksToo(t *testing.T) {
	r := convertLogs(t, converter.Options{Year: 2015}, requestBlock(1, uuid(1), "/", instant(t, "2021-03-14T09:00:00Z"), time.Second))
	expectTime(t, "start", r.one(t, "Get").Start, "2015-03-14T09:00:00Z")
}

func TestLaterPartDatesAnEarlierOne(t *testing.T) {
	r := convertSources(t, converter.Options{},
		[]converter.Source{{Name: "a", Log: "a", Part: 2}, {Name: "a.1", Log: "a", Part: 1}},
		[]string{requestBlock(1, uuid(1), "/", instant(t, "2021-01-02T10:00:00Z"), time.Second), klogLines("F1230 09:00:00 stop\n")})
	expectTime(t, "start", r.one(t, "fatal error").Start, "2020-12-30T09:00:00Z")
}

func TestAuditIDsShowTheZone(t *testing.T) {
	for _, hours := range []float64{-8, 5.75, 13} {
		start := instant(t, "2024-12-31T22:00:00Z").In(time.FixedZone("", int(hours*3600)))
		r := convertLogs(t, converter.Options{},
			requestBlock(1, uuid(1), "/api/v1/pods/p", start, time.Second), auditEvent(uuid(1), "/api/v1/pods/p", start, time.Second, 200, ""))
		expectList(t, "roots", r.rootNames(), "GET pods")
		expectTime(t, "the block's start", r.one(t, "Get pods").Start, "2024-12-31T22:00:00Z")
		expectList(t, "guesses", r.said)
		r = convertLogs(t, converter.Options{Slow: time.Minute},
			requestBlock(1, uuid(1), "/api/v1/pods/p", start, time.Second), auditEvent(uuid(1), "/api/v1/pods/p", start, time.Second, 200, ""))
		expectList(t, "roots with a higher threshold", r.rootNames(), "Get pods")
		expectTime(t, "the block's start then", r.one(t, "Get pods").Start, "2024-12-31T22:00:00Z")
	}
}

func TestRangeKeepsWholeTracesThatOverlapIt(t *testing.T) {
	start := instant(t, "2025-03-14T09:00:00+02:00")
	var log string
	for i, path := range []string{"/api/v1/nodes/a", "/api/v1/pods/b", "/api/v1/secrets/c"} {
		at := start.Add(time.Duration(i) * time.Minute)
		for line := range strings.Lines(requestBlock(i, uuid(i), path, at, 10*time.Second)) {
			log += at.Add(10*time.Second).UTC().Format(time.RFC3339) + " " + line
		}
	}
	for _, local := range []bool{false, true} {
		since := instant(t, "2025-03-14T07:01:05Z")
		if local {
			since = since.Add(2 * time.Hour)
		}
		r := convertLogs(t, converter.Options{
			Since: converter.Bound{Time: since, Local: local}, Until: converter.Bound{Time: since.Add(time.Second), Local: local},
		}, log)
		expectList(t, "roots", r.rootNames(), "Get pods")
		expect(t, "out of range", r.stats.OutOfRange, 2)
	}
}

func TestALogWithNoZoneTakesItsNeighbours(t *testing.T) {
	start := instant(t, "2025-03-14T09:00:00Z")
	berlin := start.In(time.FixedZone("", 3600))
	audit := auditEvent(uuid(1), podPath, start, time.Second, 200, "") + auditEvent(uuid(2), podPath, start.Add(5*time.Minute), time.Millisecond, 200, "")
	server := requestBlock(1, uuid(1), podPath, berlin, time.Second)
	lost := func(at string) string { return klogLines("E0314 " + at + " \"leaderelection lost\"\n") }
	for name, c := range map[string]struct{ server, scheduler, want string }{
		"its node's apiserver shows it":     {server, lost("10:02:00"), "09:02:00"},
		"it ends with the audit log":        {"", lost("10:05:10"), "09:05:10"},
		"it fits in UTC":                    {"", lost("09:02:00"), "09:02:00"},
		"it is from some other time":        {"", lost("10:02:00"), "10:02:00"},
		"no zone is 1:15 from UTC":          {"", lost("10:20:00"), "10:20:00"},
		"it fits in UTC and not in its own": {server, lost("09:02:00"), "09:02:00"},
	} {
		r := convertSources(t, converter.Options{}, filesNamed("n/a", "n/b", "n/c"), []string{audit, c.server, c.scheduler})
		s := r.one(t, "leader election lost")
		expectTime(t, name, s.Start, "2025-03-14T"+c.want+"Z")
		expect(t, name+": inferred", s.Inferred, spans.InferredYear|spans.InferredZone)
	}
}

func TestALogWithNoYearTakesThatOfItsFile(t *testing.T) {
	r := convertLogs(t, converter.Options{}, "2019-03-14 08:59:00.100000 I | etcdmain: etcd Version: 3.3.10\n"+klogLines(untilPriorityClasses))
	expectTime(t, "start", r.one(t, "startup").Start, "2019-03-14T09:00:00Z")
}

func TestALogWithNoTimeIsAtTheEndOfItsFile(t *testing.T) {
	const section = "==== START logs for container %[1]s of pod kube-system/%[1]s-cp1 ====\n%[2]s==== END logs for container %[1]s of pod kube-system/%[1]s-cp1 ====\n"
	r := convertLogs(t, converter.Options{}, fmt.Sprintf(section, "kube-scheduler", "panic: x\n")+fmt.Sprintf(section, "etcd", etcdInfo("2019-03-14T09:00:01Z")))
	expectTime(t, "the panic", r.one(t, "panic").Start, "2019-03-14T09:00:01Z")
}

func TestAuditEventsShowAChangeOfClocksInAQuietLog(t *testing.T) {
	change := instant(t, "2026-10-25T01:00:00Z")
	summer, winter := change.Add(-50*time.Minute).In(time.FixedZone("", 7200)), change.Add(25*time.Minute).In(time.FixedZone("", 3600))
	log := requestBlock(1, uuid(1), podPath, summer, time.Second) + requestBlock(2, uuid(2), podPath, winter, time.Second)
	audit := auditEvent(uuid(1), podPath, summer, time.Second, 200, "") + auditEvent(uuid(2), podPath, winter, time.Second, 200, "")
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, opts := range []converter.Options{{}, {Zone: berlin}} {
		r := convertLogs(t, opts, log, audit)
		expect(t, "before the change", r.block(t, 1).Start, summer.UTC())
		expect(t, "after it", r.block(t, 2).Start, winter.UTC())
		expect(t, "traces", len(r.traces), 2)
	}
}
