package converter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

func filesNamed(names ...string) []converter.Source {
	sources := make([]converter.Source, len(names))
	for i, name := range names {
		sources[i] = converter.Source{Name: name, Log: "/" + name, Modified: fileDate}
	}
	return sources
}

func etcdInfo(at string) string {
	return fmt.Sprintf(`{"level":"info","ts":%q,"caller":"mvcc/hash.go:151","msg":"storing new hash","revision":7}`+"\n", at)
}

func TestQuietLogsAreListed(t *testing.T) {
	start := instant(t, "2025-03-14T09:00:00Z")
	r := convertSources(t, converter.Options{Year: 2025, Zone: time.UTC}, filesNamed("a", "b", "c", "d", "e", "f"), []string{
		klogLines("I0314 09:00:01 one\nI0314 09:00:02 two\nI0314 09:00:03 three\n"),
		etcdInfo("2025-03-14T09:00:01Z") + etcdInfo("2025-03-14T09:00:02Z") + etcdInfo("2025-03-14T09:00:03Z"),
		"2025-03-14 09:00:01.000000 I | mvcc: one\n2025-03-14 09:00:02.000000 I | mvcc: two\n2025-03-14 09:00:03.000000 I | mvcc: three\n",
		auditEvent(uuid(1), "/api", start.Add(999*time.Millisecond), time.Millisecond, 200, "") +
			auditEvent(uuid(2), "/api", start.Add(2*time.Second), time.Millisecond, 200, "") +
			auditEvent(uuid(3), "/api", start.Add(2999*time.Millisecond), time.Millisecond, 200, ""),
		`{"ts":1741942801000,"msg":"one","v":0}` + "\n" + `{"ts":1741942802000,"msg":"two","v":0}` + "\n" + `{"ts":1741942803000,"msg":"three","v":0}` + "\n",
		"not a log\n",
	})
	var got []string
	for _, l := range r.logs {
		got = append(got, fmt.Sprint(l.File, " ", l.Kind, " ", l.JSON))
		expect(t, l.File+"'s lines", l.Lines, 3)
		expectTime(t, l.File+"'s first line", l.First, "2025-03-14T09:00:01Z")
		expectTime(t, l.File+"'s last line", l.Last, "2025-03-14T09:00:03Z")
	}
	expectList(t, "logs", got, "a klog false", "b etcd true", "c etcd false", "d audit true", "e klog true")
	expect(t, "traces", len(r.traces), 0)
}

func TestLogsAreTiedToTheirNodes(t *testing.T) {
	start := instant(t, "2025-03-14T09:00:00Z")
	r := convertSources(t, converter.Options{}, filesNamed("x/1", "x/2", "x/3", "y/1", "y/2", "y/3"), []string{
		requestBlock(1, uuid(1), "/api", start, time.Second), auditEvent(uuid(1), "/api", start, time.Second, 200, ""), etcdInfo("2025-03-14T09:00:01Z"),
		// These share no audit ID, but a folder.
		requestBlock(2, uuid(2), "/api", start, time.Second), auditEvent(uuid(3), "/api", start, time.Millisecond, 200, ""), etcdInfo("2025-03-14T09:00:01Z"),
	})
	byProcess := map[int]spans.Log{}
	for _, l := range r.logs {
		byProcess[l.Process] = l
	}
	for _, l := range r.logs {
		folder, _, _ := strings.Cut(l.File, "/")
		expect(t, l.File+"'s node", l.Node, folder)
		if l.Kind == spans.LogAudit {
			expect(t, l.File+"'s server", byProcess[l.Server].File, folder+"/1")
		}
	}
	var files []string
	for _, trace := range r.traces {
		files = append(files, byProcess[trace.Process].File)
	}
	expectList(t, "the logs of the traces", files, "x/1", "y/1")
}

func TestEmptyFilesAreListedByTheirNames(t *testing.T) {
	r := convertSources(t, converter.Options{}, filesNamed("x/etcd.log", "x/audit.log", "x/notes.txt", "y/etcd.log"), make([]string, 4))
	var got []string
	for _, l := range r.logs {
		service, _ := l.Resource.Value("service.name")
		got = append(got, fmt.Sprint(l.Kind, " ", service.AsString(), " ", l.Node, " ", l.Lines, " ", l.First.IsZero()))
	}
	expectList(t, "logs", got, "etcd etcd x 0 true", "audit kube-apiserver x 0 true", "etcd etcd y 0 true")
}

func TestALiveLogKeepsItsProcess(t *testing.T) {
	c := converter.New(converter.Options{Year: 2025}, func(*spans.Trace) error { return nil })
	for i, line := range []string{"I0314 09:00:01 one\n", "I0314 09:00:02 two\n"} {
		in, err := c.Open(converter.Source{Name: fmt.Sprint(i, ".log"), Log: "container"})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := in.Write([]byte(klogLines(line))); err != nil || in.Close() != nil || c.Flush(fileDate) != nil {
			t.Fatal(err)
		}
		logs := c.Logs()
		if len(logs) != 1 || logs[0].Process != 1 || logs[0].Lines != int64(i+1) || logs[0].Last.Second() != i+1 {
			t.Fatalf("after file %d the logs are %+v", i, logs)
		}
	}
}

func TestAHostsLinesAloneAreALogOnlyIfTheyShowAFault(t *testing.T) {
	const journal = "Mar 14 09:00:00 cp1 systemd[1]: "
	died := convertLogs(t, converter.Options{}, journal+"k3s.service: Main process exited, code=exited, status=1/FAILURE\n")
	expect(t, "incidents", len(died.ofKind(spans.KindIncident)), 1)
	started := convertLogs(t, converter.Options{}, journal+"Starting k3s.service - Lightweight Kubernetes...\n")
	expect(t, "recognised lines", started.stats.Recognised, 0)
}

func TestAGuessedYearAndZoneAreOneMessage(t *testing.T) {
	r := convertLogs(t, converter.Options{}, klogLines("F0314 09:00:00 cannot reach the ledger\n"))
	expectList(t, "messages", r.said,
		"input0.log:0: the log shows no time zone and no year: took UTC, and 2026 from the file's date; --timezone and --year set others")
}
