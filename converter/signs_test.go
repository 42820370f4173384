package converter_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

var nineOClock = time.Date(2026, time.March, 14, 9, 0, 0, 0, time.UTC)

// klogAt returns a line of klog's, so long after nineOClock.
func klogAt(after time.Duration, severity, site, message string) string {
	return fmt.Sprintf("%s%s       1 %s] %s\n", severity, nineOClock.Add(after).Format("0102 15:04:05.000000"), site, message)
}

// convertAs converts a log whose path names its program.
func convertAs(t failer, service, log string) result {
	t.Helper()
	src := converter.Source{Name: "a.log", Modified: fileDate, Resource: []attribute.KeyValue{semconv.ServiceName(service)}}
	return convertSources(t, converter.Options{}, []converter.Source{src}, []string{log})
}

func (r result) withSign(id string) []found {
	return r.where(func(s *spans.Span) bool {
		return s.Kind == spans.KindIncident && s.Value(model.KeySign).AsString() == id
	})
}

func linesIn(incidents []found) int {
	total := 0
	for _, s := range incidents {
		total += int(s.Value(spans.KeyCount).AsInt64())
	}
	return total
}

func TestEverySignsExampleBecomesItsIncident(t *testing.T) {
	for i := range k8s.Signs {
		sign := &k8s.Signs[i]
		t.Run(sign.ID, func(t *testing.T) {
			example := sign.Example + "\n"
			if sign.Program == k8s.Systemd { // which alone is no log
				example += "Mar 14 09:00:01 cp-1 k3s[7]: " + klogAt(time.Second, "I", "a.go:1", "hello")
			}
			service := k8s.ServiceAPIServer
			if sign.Program == k8s.Etcd {
				service = k8s.ServiceEtcd
			}
			r := convertAs(t, service, example)
			incidents := r.withSign(sign.ID)
			if sign.Role == k8s.Routine {
				expect(t, "lines counted or kept under a fixed name", int(r.stats.LooseEvents)+len(incidents), 1)
				expect(t, "incidents", len(r.ofKind(spans.KindIncident)), len(incidents))
				return
			}
			if len(incidents) != 1 {
				t.Fatalf("got %q, want one incident with this sign", r.exported())
			}
			s := incidents[0]
			expect(t, "lines", linesIn(incidents), 1)
			isNote := sign.Role != k8s.Symptom && sign.Role != k8s.Proof
			if quoted := s.Error + s.text(model.KeyMessage); quoted == "" || !isNote && s.Error == "" {
				t.Errorf("it has the error %q and the message %q", s.Error, s.text(model.KeyMessage))
			}
			if s.Origin.File != "a.log" || s.Origin.Line != 1 || len(s.Origin.Text) != 1 {
				t.Errorf("got the origin %+v", s.Origin)
			}
		})
	}
}

func TestErrorsWithNoRowFoldBySite(t *testing.T) {
	var log strings.Builder
	for i := range 30 {
		at := time.Duration(i) * 70 * time.Second
		log.WriteString(klogAt(at, "E", "ledger.go:88", fmt.Sprintf("shard %d is out of balance", i)))
		log.WriteString(klogAt(at+time.Second, "W", "ledger.go:90", "a warning that nobody has listed"))
	}
	log.WriteString(klogAt(time.Hour, "E", "vault.go:7", `"Cannot unseal" err="no key" attempt=3`))
	r := convertLogs(t, converter.Options{}, log.String())

	incidents := r.named(model.OtherErrors)
	expect(t, "lines", linesIn(incidents), 31)
	expect(t, "warnings counted", r.stats.LooseEvents, 30)
	// Nine lines, 70 s apart, fit in ten minutes.
	expect(t, "runs", len(incidents), 4+1)
	first := incidents[0]
	expect(t, "length", first.Duration(), 8*70*time.Second)
	expect(t, "error", first.Error, "shard 0 is out of balance")
	expectAttributes(t, first, map[attribute.Key]string{
		model.KeySign: k8s.SignOther, model.KeySite: "ledger.go:88", model.KeySeverity: "error",
		model.KeyLastError: "shard 8 is out of balance", spans.KeyCount: "9", model.KeyExits: "",
	})
	expect(t, "a structured error", incidents[4].Error, `Cannot unseal attempt="3": no key`)
}

// manySites has errors from more sites than can have a run each. Some sites fall silent early.
func manySites() (log string, errors int) {
	var out strings.Builder
	out.WriteString(requestBlock(1, uuid(1), "/version", nineOClock.Add(-time.Hour), time.Second)) // shows the year
	random := rand.New(rand.NewPCG(1, 1))
	const lines = 3000
	for i := range lines {
		site := random.IntN(100) + i/20
		out.WriteString(klogAt(time.Duration(i)*300*time.Millisecond+time.Microsecond, "E", fmt.Sprintf("a.go:%d", site), "failure "+strconv.Itoa(i)))
	}
	return out.String(), lines
}

func TestTooManySitesShareOneRun(t *testing.T) {
	var log strings.Builder
	for i := range 5000 {
		log.WriteString(klogAt(time.Duration(i)*time.Millisecond, "E", fmt.Sprintf("a.go:%d", i), "failed"))
	}
	incidents := convertLogs(t, converter.Options{}, log.String()).named(model.OtherErrors)
	expect(t, "lines", linesIn(incidents), 5000)
	expect(t, "runs", len(incidents), 64+1)
	expectAttributes(t, incidents[64], map[attribute.Key]string{model.KeyOverflow: "true", model.KeySite: ""})
}

// followWithRestarts writes a log a few lines at a time, and restarts from a fresh checkpoint after each.
func followWithRestarts(t *testing.T, log string, linesAtOnce int) result {
	l := follow(t, named("a.log")...)
	written := 0
	for lines := range slices.Chunk(slices.Collect(strings.Lines(log)), linesAtOnce) {
		read := 0
		if resume := l.sources[0].Resume; resume != nil {
			read = int(resume.Offset)
		}
		written += len(strings.Join(lines, ""))
		l.start()
		l.write(0, log[read:written])
		l.wait(0)
		l.store()
	}
	l.wait(time.Hour)
	l.wait(time.Hour)
	return l.result
}

func TestRestartsGiveEachIncidentOnce(t *testing.T) {
	crowded, errors := manySites()
	const member = "raft2026/03/14 09:%02d:%02d INFO: raft.node: 69b3 %s leader 8e9e at term 4\n"
	var elections strings.Builder
	for minute := range 12 {
		fmt.Fprintf(&elections, member+member, 4*minute, 1, "lost", 4*minute, 3, "elected")
		fmt.Fprintf(&elections, "2026-03-14 09:%02d:05.000000 E | etcdserver: an error with no row\n", 4*minute)
	}
	several := requestBlock(1, uuid(1), "/version", nineOClock.Add(-time.Hour), time.Second) +
		klogAt(0, "E", "a.go:1", "two errors occurred:") + "\t* one\n\t* two\n" + klogAt(time.Second, "I", "a.go:2", "hello")

	for name, c := range map[string]struct {
		log         string
		linesAtOnce int
	}{"many sites": {crowded, 170}, "elections": {elections.String(), 1}, "several lines": {several, 4}} {
		want := convertSources(t, converter.Options{}, named("a.log"), []string{c.log})
		got := followWithRestarts(t, c.log, c.linesAtOnce)
		if !slices.Equal(got.exported(), want.exported()) {
			t.Errorf("%s: got %d traces, and they differ from the %d of one run", name, len(got.traces), len(want.traces))
		}
		if name == "many sites" {
			expect(t, "lines", linesIn(got.named(model.OtherErrors)), errors)
		}
	}
}

func TestErrorsInAStartupAreIncidentsAndEvents(t *testing.T) {
	const refused = `[core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed to connect to {
  "Addr": "127.0.0.1:2379",
  "ServerName": "127.0.0.1",
  "Attributes": null
}. Err: connection error: desc = "transport: Error while dialing dial tcp 127.0.0.1:2379: connect: connection refused"`
	var log string
	for _, start := range []time.Duration{0, 30 * time.Second} {
		log += klogAt(start, "I", "server.go:1", "external host was not specified, using 192.0.2.1") +
			klogAt(start+time.Second, "W", "logging.go:59", refused) + klogAt(start+9*time.Second, "W", "logging.go:59", refused)
	}
	r := convertLogs(t, converter.Options{}, log)

	incidents := r.named(model.EtcdErrors)
	expect(t, "runs, which a restart ends", len(incidents), 2)
	expect(t, "length", incidents[0].Duration(), 8*time.Second)
	expectAttributes(t, incidents[0], map[attribute.Key]string{
		model.KeySign: k8s.SignStoreDial, model.KeyCulprit: "127.0.0.1:2379", spans.KeyCount: "2", semconv.ErrorTypeKey: "unreachable",
	})
	expect(t, "the startup's events", len(r.ofKind(spans.KindStartup)[0].Events), 1)
}

func TestWhatGoesOnWithAnError(t *testing.T) {
	for after, want := range map[string]string{
		"\t* no disk\n\t* no key\n":             "cannot start: * no disk * no key",
		"no disk\ngoroutine 1 [running]:\nmain": "cannot start: no disk",
		"2026/03/14 09:00:00 another logger\n":  "cannot start:",
		"panic: boom\n":                         "cannot start:",
	} {
		r := convertLogs(t, converter.Options{}, klogAt(0, "E", "a.go:1", "cannot start:")+after)
		expect(t, after, r.one(t, model.OtherErrors).Error, want)
	}
}

func TestALongErrorKeepsItsSubjectAndItsReason(t *testing.T) {
	r := convertLogs(t, converter.Options{}, klogAt(0, "F", "a.go:1", "loading plugins: "+strings.Repeat("é, ", 3000)+"the disk is gone"))
	got := r.one(t, model.Fatal).Error
	if !strings.HasPrefix(got, "loading plugins: ") || !strings.HasSuffix(got, "the disk is gone") || len(got) > 2048 {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}

func TestEveryLoggersLastWords(t *testing.T) {
	const journal = "2026-03-14T09:00:00+0000 cp-1 "
	for _, c := range []struct{ log, service, name string }{
		{`{"ts":1773478800000.0,"caller":"app/run.go:74","msg":"command failed","err":"out of ink"}`, "unknown_service", model.Fatal},
		{`{"level":"fatal","ts":"2026-03-14T09:00:00Z","caller":"etcdmain/etcd.go:1","msg":"cannot go on","error":"out of ink"}`, "etcd", model.Fatal},
		{`2026-03-14 09:00:00.000000 C | etcdmain: out of ink`, "etcd", model.Fatal},
		{journal + `k3s[9]: time="2026-03-14T09:00:00Z" level=fatal msg="starting: out of ink"`, "k3s", model.Fatal},
		{journal + `rke2[9]: level=fatal msg=stopping error="out of ink"`, "rke2", model.Fatal},
		{"\x1b[31mFATA\x1b[0m[2026-03-14T09:00:00Z] out of ink   ", "unknown_service", model.Fatal},
		{journal + "kube-scheduler[9]: Error: out of ink", "kube-scheduler", model.Fatal},
		// A panic has the time of the line before it, although that is of no interest.
		{`{"level":"info","ts":"2026-03-14T09:00:00Z","caller":"mvcc/a.go:1","msg":"hello"}` + "\npanic: out of ink", "etcd", model.Panic},
		{"2026-03-14 09:00:00.000000 I | mvcc: hello\npanic: out of ink", "etcd", model.Panic},
		{`{"ts":1773478800000.0,"caller":"a.go:1","msg":"hello","v":0}` + "\npanic: out of ink", "unknown_service", model.Panic},
	} {
		s := convertLogs(t, converter.Options{}, c.log+"\n").one(t, c.name)
		expectTime(t, c.log, s.Start, "2026-03-14T09:00:00Z")
		expectAttributes(t, s, map[attribute.Key]string{"service.name": c.service, model.KeyExits: "true", model.KeySeverity: "fatal"})
		if !strings.HasSuffix(s.Error, "out of ink") {
			t.Errorf("%s: got the error %q", c.log, s.Error)
		}
	}
}

func TestAnErrorLineAloneCanBeALog(t *testing.T) {
	expectList(t, "a known error", convertLogs(t, converter.Options{}, "Error: unknown flag: --insecure-port\n").rootNames(), model.Fatal)
	expectList(t, "from a known program", convertAs(t, k8s.ServiceScheduler, "Error: out of ink\n").rootNames(), model.Fatal)
	for _, line := range []string{"error: You must be logged in to the server\n", "Error: No such container: 0a1b\n"} {
		r := convertAs(t, k8s.ServiceAPIServer, line)
		expect(t, "lines known of "+line, r.stats.Recognised+int64(len(r.traces)), 0)
	}
	expect(t, "lines known in any other file", convertLogs(t, converter.Options{}, "Error: out of ink\n").stats.Recognised, 0)
}

func TestAPastesLastWordsAreRead(t *testing.T) {
	before := klogAt(0, "I", "serving.go:386", "Generated self-signed cert in-memory")
	const last = `Error: cannot start: Get "https://10.96.0.1:443/api/v1/nodes": dial tcp 10.96.0.1:443: i/o timeout` + "\n"
	expectList(t, "with no program's name", convertLogs(t, converter.Options{}, before+last).rootNames(), model.Fatal)
	expectList(t, "of an installer", convertAs(t, "minikube", before+last).rootNames())
	journal := "cp-1 kube-scheduler[812]: Error: out of ink\n"
	expectList(t, "with the journal's time cut off", convertLogs(t, converter.Options{}, journal).rootNames(), model.Fatal)
}

func TestOtherProgramsErrorsAreNotTheControlPlanes(t *testing.T) {
	dial := `[core] grpc: addrConn.createTransport failed to connect to {Addr: "%[1]s", }. Err: connection error: desc = "transport: Error while dialing: dial %[1]s: connect: connection refused"`
	for address, isEtcd := range map[string]bool{
		"127.0.0.1:2379": true, "unix://kine.sock": true, "/run/containerd/containerd.sock": false, "localhost:4317": false,
	} {
		r := convertLogs(t, converter.Options{}, klogAt(0, "W", "logging.go:59", fmt.Sprintf(dial, address)))
		expect(t, address+" is etcd", len(r.named(model.EtcdErrors)) > 0, isEtcd)
		expect(t, address+" is blamed on etcd", !isEtcd && len(r.withSign(k8s.SignStoreDial)) > 0, false)
	}
	runtime := `2026-03-14T09:00:00+0000 cp-1 containerd[9]: time="2026-03-14T09:00:00Z" level=error msg="failed to pull"` + "\n"
	expectList(t, "a runtime's error", convertLogs(t, converter.Options{}, runtime).rootNames())
}

func TestTheSameLineOnTwoMachinesIsTwoIncidents(t *testing.T) {
	const line = `2026-03-14T09:00:00+0000 %s k3s[9]: time="2026-03-14T09:00:00Z" level=error msg="out of ink"` + "\n"
	r := convertLogs(t, converter.Options{}, fmt.Sprintf(line+line+line, "cp-1", "cp-1", "cp-2"))
	expect(t, "incidents", len(r.traces), 2)
	expect(t, "lines", linesIn(r.named(model.OtherErrors)), 3)
}

// Each sign's words are put where a client can put them: in a URL, a user agent, a name and a key.
func TestNoSignMatchesInAClientsText(t *testing.T) {
	var log, etcdLog strings.Builder
	at := time.Duration(0)
	for _, sign := range k8s.Signs {
		for _, words := range slices.Concat(sign.Prefix, sign.Contains, []string{"leader election lost", "Slow SQL: "}) {
			at += time.Millisecond
			log.WriteString(klogAt(at, "E", "a.go:1", fmt.Sprintf(`"Odd request" URI=%q userAgent=%q`, "/api/"+words, "x: "+words)))
			fmt.Fprintf(&log, "time=%q level=error msg=\"Odd request\" name=%q\n", nineOClock.Add(at).Format(time.RFC3339), "x: "+words)
			request := fmt.Sprintf("header:<ID:1 > put:<key:%q >", words)
			fmt.Fprintf(&etcdLog, `{"level":"error","ts":%q,"caller":"etcdserver/a.go:1","msg":"odd request","request":%q}`+"\n", nineOClock.Add(at).Format(time.RFC3339Nano), request)
			fmt.Fprintf(&etcdLog, "%s E | etcdserver: odd request %q\n", nineOClock.Add(at).Format("2006-01-02 15:04:05.000000"), request)
		}
	}
	r := convertLogs(t, converter.Options{}, log.String(), etcdLog.String())
	for _, trace := range r.traces {
		if trace.Root.Name != model.OtherErrors {
			t.Errorf("%s came of %s", trace.Root.Name, trace.Root.Error)
		}
	}
	expect(t, "lines", linesIn(r.named(model.OtherErrors)), 4*int(at/time.Millisecond))
}

func TestAFailedSpanSaysWhatItsErrorMeans(t *testing.T) {
	block := strings.Replace(requestBlock(1, uuid(1), "/api/v1/pods/p", nineOClock, time.Second),
		`"About to write a response"`, `"Txn call failed" err:etcdserver: mvcc: database space exceeded`, 1)
	webhook := klogAt(time.Minute, "W", "dispatcher.go:217", `Failed calling webhook, failing closed a.example.com: `+
		`failed calling webhook "a.example.com": failed to call webhook: Post "https://a.svc:443/v1?timeout=3s": context deadline exceeded`)
	r := convertLogs(t, converter.Options{}, block+webhook)

	sign := k8s.SignByID(r.ofKind(spans.KindStep)[0].text(model.KeySign))
	if sign == nil || sign.Cause != k8s.EtcdNoSpace {
		t.Errorf("the step has the sign %+v", sign)
	}
	expect(t, "the webhook's timeout", r.one(t, model.WebhookFailed).Value(model.KeyWebhookTimeout).AsFloat64(), 3000)
}

func TestIncidentsKeepNoSecret(t *testing.T) {
	r := convertLogs(t, converter.Options{},
		klogAt(0, "E", "a.go:1", "opening mysql://k3s:p@SECRET@tcp(db:3306)/k3s")+
			klogAt(time.Second, "E", "a.go:1", `"Cannot patch" patch="{\"data\":{\"a\":\"SECRET\"}}" err="Get \"https://a/api?continue=SECRET\": EOF"`)+
			`time="2026-03-14T09:00:02Z" level=error msg="error in txn compare:{key:\"/a\"} success:{request_put:{key:\"/a\" value:\"SECRET\"}}: database is locked"`+"\n"+
			`WARN[2026-03-14T09:00:03Z] Slow SQL: INSERT INTO kine VALUES('/registry/a', 'SECRET')  duration=2s started="2026-03-14T09:00:01Z"`+"\n",
		`{"level":"error","ts":"2026-03-14T09:00:00Z","caller":"etcdserver/a.go:1","msg":"odd","request":"put:<key:\"/a\" x:\"SECRET\">","initial-cluster-token":"SECRET"}`+"\n"+
			`2026-03-14 09:00:01.000000 E | etcdserver: failed to apply request "put:<key:\"/a\" x:\"SECRET\">" with response ""`+"\n")
	expect(t, "lines", linesIn(r.ofKind(spans.KindIncident)), 5)
	expect(t, "the query's key", r.one(t, model.KineSlowSQL).text(model.KeyStorageKey), "/registry/a")
	for _, trace := range r.traces {
		if all := exported(trace) + strings.Join(trace.Root.Origin.Text, ""); strings.Contains(all, "SECRET") {
			t.Errorf("a secret is in %s", all)
		}
	}
}

// FuzzSigns takes what may follow an error through the readers of every logger.
// No text may crash them, or give a trace that fails Validate.
func FuzzSigns(f *testing.F) {
	for i := 0; i < len(k8s.Signs); i += 4 {
		f.Add(k8s.Signs[i].Example + "\n" + k8s.Signs[len(k8s.Signs)-1-i].Example)
	}
	f.Fuzz(func(t *testing.T, text string) {
		convertAs(t, k8s.ServiceEtcd, text)
		convertAs(t, k8s.ServiceK3s, klogAt(0, "E", "a.go:1", "cannot start:")+text)
	})
}

func TestAnErrorDoesNotGoOnInTheNextFile(t *testing.T) {
	sources := []converter.Source{{Name: "previous.log", Log: "a", Modified: fileDate}, {Name: "current.log", Log: "a", Part: 1, Modified: fileDate}}
	r := convertSources(t, converter.Options{}, sources, []string{
		klogAt(0, "F", "a.go:1", "out of ink"), "Copying the trust bundle\n" + klogAt(time.Second, "I", "a.go:2", "hello"),
	})
	expect(t, "error", r.one(t, model.Fatal).Error, "out of ink")
}

func TestAnOpenRunCanBeSeenAndIsNotChangedByIt(t *testing.T) {
	log := klogAt(0, "E", "a.go:1", "out of ink") + klogAt(5*time.Second, "E", "a.go:1", "out of ink")
	l := follow(t, named("a.log")...)
	l.write(0, log)
	l.wait(2 * time.Second)
	expect(t, "traces handed out", len(l.traces), 0)
	open := result{traces: l.c.Unfinished()}
	expect(t, "lines so far", linesIn(open.named(model.OtherErrors)), 2)

	l.wait(time.Hour)
	l.wait(time.Hour)
	expectList(t, "the finished run", l.exported(), open.exported()...)
}
