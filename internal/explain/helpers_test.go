package explain_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/spans"
)

const testdata = "../../testdata"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A reading is what the engine made of some logs.
type reading struct {
	traces  []*spans.Trace
	tallies []*spans.Tally
	logs    []spans.Log
}

func read(t *testing.T, opts converter.Options, paths ...string) reading {
	t.Helper()
	var r reading
	opts.Traffic = func(tally *spans.Tally) { r.tallies = append(r.tallies, tally) }
	summary, err := batch.Read(t.Context(), batch.Job{Paths: paths, Options: opts}, func(trace *spans.Trace) error {
		r.traces = append(r.traces, trace)
		return nil
	})
	must(t, err)
	must(t, summary.Err())
	r.logs = summary.Logs
	return r
}

func (r reading) facts() *facts.Set {
	set := &facts.Set{}
	for _, trace := range r.traces {
		set.Add(trace)
	}
	for _, tally := range r.tallies {
		set.AddTally(tally)
	}
	set.SetLogs(r.logs)
	return set
}

func explainFiles(t *testing.T, opts converter.Options, paths ...string) *explain.Result {
	t.Helper()
	return explain.Explain(read(t, opts, paths...).facts())
}

// logs holds the lines of each log, by its file's path without ".log".
type logs map[string][]string

func (files logs) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for stem, lines := range files {
		path := filepath.Join(dir, stem+".log")
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(strings.Join(append(lines[:len(lines):len(lines)], ""), "\n")), 0o600))
	}
	return dir
}

var inUTC = converter.Options{Year: epoch.Year(), Zone: time.UTC}

func explainLogs(t *testing.T, files logs) *explain.Result {
	t.Helper()
	return explainFiles(t, inUTC, files.write(t))
}

func ofRule(r *explain.Result, rule rules.Rule) []*explain.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f *explain.Finding) bool { return f.Rule != rule })
}

// story returns all that a diagnosis says.
func story(d *explain.Diagnosis) string {
	parts := []string{d.Summary, d.Next, d.Command}
	for _, reason := range d.Reasons {
		parts = append(parts, reason.Text)
	}
	return strings.Join(parts, " ")
}

// describe lists the diagnoses, for a test's failure.
func describe(r *explain.Result) string {
	text := string(r.Status)
	for _, d := range r.Diagnoses {
		text += fmt.Sprintf("\n  %s %s %q: %s", d.Severity, d.RootCause, d.Culprit, story(d))
	}
	return text
}

func victims(f *explain.Finding) []string {
	var ids []string
	for _, id := range f.Victims {
		ids = append(ids, id.String())
	}
	return ids
}

func text(f *explain.Finding) string {
	return strings.Join(slices.Concat([]string{f.Summary}, f.Details, []string{f.Next}), " ")
}

// The functions below write log lines. Their times are milliseconds after epoch.
var epoch = time.Date(2025, 3, 14, 9, 0, 0, 0, time.UTC)

func at(ms int) time.Time { return epoch.Add(time.Duration(ms) * time.Millisecond) }

func klog(level string, ms int, message string) string {
	return fmt.Sprintf("%s%s       1 x.go:1] %s", level, at(ms).Format("0102 15:04:05.000000"), message)
}

// A request's ID is made from its times, which must differ from every other's.
type request struct {
	from, to           int
	verb, path, client string
}

func (r request) auditID() string { return fmt.Sprintf("%08x-0000-4000-8000-%012x", r.from+1, r.to) }

// block writes the request's block, with one step, if named, that takes all its time.
func (r request) block(step string) string {
	name := map[string]string{"GET": "Get", "LIST": "List", "POST": "Create", "PUT": "Update"}[r.verb]
	id, length := fmt.Sprintf("Trace[%d]: ", r.from*7+r.to), at(r.to).Sub(at(r.from))
	lines := []string{klog("I", r.to, fmt.Sprintf(`%s%q accept:*/*,audit-id:%s,client:192.0.2.1,protocol:HTTP/2.0,url:%s,user-agent:%s/v1,verb:%s (%s) (total time: %dms):`,
		id, name, r.auditID(), r.path, r.client, r.verb, at(r.from).Format("02-Jan-2006 15:04:05.000"), length.Milliseconds()))}
	if step != "" {
		lines = append(lines, fmt.Sprintf("%s---%s %dms (%s)", id, step, length.Milliseconds(), at(r.to).Format("15:04:05.000")))
	}
	return strings.Join(append(lines, fmt.Sprintf("%s[%s] [%[2]s] END", id, length)), "\n")
}

// audit writes the request's audit event. Each annotation is a JSON member.
func (r request) audit(status int, annotations ...string) string {
	verb := map[string]string{"GET": "get", "LIST": "list", "POST": "create", "PUT": "update"}[r.verb]
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":"ResponseComplete","requestURI":%q,"verb":%q,`+
		`"user":{"username":%q},"userAgent":"%[4]s/v1","responseStatus":{"code":%d},"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`,
		r.auditID(), r.path, verb, r.client, status, at(r.from).Format(microseconds), at(r.to).Format(microseconds), strings.Join(annotations, ","))
}

const microseconds = "2006-01-02T15:04:05.000000Z"

func latency(layer, length string) string {
	return fmt.Sprintf(`"apiserver.latency.k8s.io/%s":%q`, layer, length)
}

const (
	aPod           = "/api/v1/namespaces/shop/pods/cart"
	pods           = "/api/v1/namespaces/shop/pods"
	aNode          = "/api/v1/nodes/n1"
	schedulerLease = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler"

	readStep  = `"About to write a response"`
	writeStep = `"Write to database call succeeded" len:100`
)

// slowRead writes the block of a read that waited for storage.
func slowRead(from, to int, client string) string {
	return request{from, to, "GET", aPod, client}.block(readStep)
}

func etcdLine(ms int, members string) string {
	return fmt.Sprintf(`{"level":"warn","ts":%q,"caller":"etcdserver/util.go:170",%s}`, at(ms).Format(microseconds), members)
}

func version(ms int) string {
	return klog("I", ms, "external host was not specified, using 192.0.2.9") + "\n" + klog("I", ms, "Version: v1.29.4")
}

// start writes a startup's lines up to the one that says that it listens.
func start(ms, listens int) []string {
	return []string{
		version(ms),
		klog("I", ms+300, "Using reconciler: lease"),
		klog("I", listens, "Serving securely on [::]:6443"),
	}
}

func ready(ms int) string {
	return klog("W", ms, `Resetting endpoints for master service "kubernetes" to [192.0.2.9]`)
}

const (
	refused  = `[core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", }. Err: dial tcp 127.0.0.1:2379: connect: connection refused`
	shutdown = "Shutting down kubernetes service endpoint reconciler"
)

// every writes a line each step, from one time up to another.
func every(from, to, step int, line func(ms int) string) []string {
	var lines []string
	for ms := from; ms < to; ms += step {
		lines = append(lines, line(ms))
	}
	return lines
}

// calm writes a client's quick requests.
func calm(from, to, step int, verb, path, client string) []string {
	return every(from, to, step, func(ms int) string { return request{ms, ms + 3, verb, path, client}.audit(200) })
}
