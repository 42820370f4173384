package converter_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/testkit/envelopetest"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/sourcetest"
	"github.com/klogspan/klogspan/spans"
)

// The properties draw the same cases on every run, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

// The recordings were made in this year, in UTC.
const wrappedYear = 2026

func logsToWrap(t *testing.T) map[string][]envelopetest.Record {
	logs := map[string][]envelopetest.Record{}
	for _, name := range []string{"v1.17.2-default", "v1.20.3-default", "v1.25.3-default", "v1.29.4-default"} {
		logs[name] = envelopetest.Records(logtest.Gunzip(t, "../testdata/recordings/"+name+"/apiserver.log.gz"), wrappedYear)
	}
	logs["timeouts"] = envelopetest.Records(timeoutsLog(), wrappedYear)
	return logs
}

// timeoutsLog has requests that time out. The line about the end of each handler
// has no audit ID, and finds its request only if the block before it has been read.
func timeoutsLog() string {
	const request = `E0302 10:MM:05.000100       1 wrap.go:54] timeout or abort while handling: method=GET URI="/api/v1/nodes/nMM?timeout=5s" audit-ID="5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d9MM"
E0302 10:MM:05.000200       1 writers.go:122] apiserver was unable to write a JSON response: http: Handler timeout
I0302 10:MM:05.002000       1 trace.go:236] Trace[7MM]: "Get" accept:*/*,audit-id:5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d9MM,client:192.0.2.7,protocol:HTTP/2.0,resource:nodes,scope:resource,url:/api/v1/nodes/nMM,user-agent:kubelet/v1.29.4,verb:GET (02-Mar-2026 10:MM:00.000) (total time: 5001ms):
Trace[7MM]: [5.001800s] [5.001800s] END
E0302 10:MM:05.002300       1 timeout.go:142] post-timeout activity - time-elapsed: 2.2ms, GET "/api/v1/nodes/nMM" result: <nil>
I0302 10:MM:09.002000       1 trace.go:236] Trace[8MM]: "Get" accept:*/*,audit-id:6d0c7a52-1b6e-4f0a-9c33-7e21a4b8d9MM,client:192.0.2.7,protocol:HTTP/2.0,resource:pods,scope:resource,url:/api/v1/namespaces/a/pods/pMM,user-agent:kubelet/v1.29.4,verb:GET (02-Mar-2026 10:MM:06.000) (total time: 3001ms):
Trace[8MM]: ---"About to write a response" 3000ms (10:MM:09.000)
Trace[8MM]: [3.001800s] [3.001800s] END
E0302 10:MM:09.002300       1 timeout.go:142] post-timeout activity - time-elapsed: 1.2ms, GET "/api/v1/namespaces/a/pods/pMM" result: <nil>
`
	var log strings.Builder
	for minute := 10; minute < 18; minute++ {
		log.WriteString(strings.ReplaceAll(request, "MM", fmt.Sprint(minute)))
	}
	return log.String()
}

// spanTimes converts an input in pieces of the given size, and lists each span's IDs, times and events.
func spanTimes(t rapid.TB, input string, size int) []string {
	t.Helper()
	var all []string
	c := converter.New(converter.Options{}, func(trace *spans.Trace) error {
		for s := range trace.Root.All() {
			all = append(all, fmt.Sprintf("%s %s %s %s %s %s", s.Start.UTC().Format(time.RFC3339Nano), s.Duration(), trace.ID, s.ID, s.Kind, s.Name))
			for _, event := range s.Events {
				all = append(all, fmt.Sprintf("%s event of %s", event.Time.UTC().Format(time.RFC3339Nano), s.ID))
			}
		}
		return nil
	})
	in, err := c.Open(converter.Source{
		Name: "log", Modified: time.Date(wrappedYear, 12, 31, 0, 0, 0, 0, time.UTC),
		// An excerpt may not show whose log it is, which most wrappers do.
		Resource: []attribute.KeyValue{semconv.ServiceName("kube-apiserver")},
	})
	if err != nil {
		t.Fatal(err)
	}
	for piece := range slices.Chunk([]byte(input), size) {
		if _, err := in.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	slices.Sort(all)
	return all
}

func wantSameSpans(t rapid.TB, got, want []string) {
	t.Helper()
	only := func(these, those []string) string {
		these = slices.DeleteFunc(slices.Clone(these), func(s string) bool { return slices.Contains(those, s) })
		return strings.Join(these[:min(len(these), 5)], "\n")
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %d spans, and %d from the plain log\nextra:\n%s\nmissing:\n%s", len(got), len(want), only(got, want), only(want, got))
	}
}

func TestEveryWrapperGivesThePlainLogsSpans(t *testing.T) {
	for name, log := range logsToWrap(t) {
		plain := envelopetest.Wrappers[0].Wrap(log)
		want := spanTimes(t, plain, len(plain))
		if blocks := strings.Count(plain, "(total time: "); len(want) < blocks || blocks == 0 {
			t.Fatalf("%s has %d blocks, but gave %d spans", name, blocks, len(want))
		}
		for _, wrapper := range envelopetest.Wrappers[1:] {
			t.Run(name+"/"+wrapper.Name, func(t *testing.T) {
				wantSameSpans(t, spanTimes(t, wrapper.Wrap(log), 64<<10), want)
			})
		}
	}
}

func TestJSONLogsGiveTheSameSpansInEveryWrapper(t *testing.T) {
	for _, file := range []string{"v1.34.3-json-v2/apiserver", "v1.29.4-default/audit", "v1.29.4-default/etcd"} {
		plain := logtest.Gunzip(t, "../testdata/recordings/"+file+".log.gz")
		want, log := spanTimes(t, plain, len(plain)), envelopetest.JSONRecords(plain)
		if len(want) == 0 {
			t.Fatalf("%s gave no spans", file)
		}
		for _, wrapper := range envelopetest.Wrappers[1:] {
			if wrapper.Name == "GKE" { // Its records are made from klog's text header.
				continue
			}
			t.Run(file+"/"+wrapper.Name, func(t *testing.T) {
				wantSameSpans(t, spanTimes(t, wrapper.Wrap(log), 64<<10), want)
			})
		}
	}
}

func TestANewlineInAPathAddsNoSpan(t *testing.T) {
	start := instant(t, "2025-03-14T09:00:00Z")
	for _, forged := range []string{
		"F0314 09:00:00.500000       1 server.go:1] data is corrupt", "panic: oh", "leaderelection lost",
		`{"level":"fatal","ts":"2025-03-14T09:00:00.5Z","msg":"failed to open WAL"}`,
		"Slow SQL (started: 2025-03-14 09:00:00 +0000 UTC m=+1) (total time: 2s): INSERT",
	} {
		for _, ownEnd := range []string{"", " (14-Mar-2025 09:00:00.000) (total time: 1000ms):"} {
			r := convertLogs(t, converter.Options{}, requestBlock(1, uuid(1), podPath+ownEnd+"\n"+forged+"\nx", start, time.Second))
			expectList(t, forged, r.rootNames(), "Get pods")
		}
	}
}

func drawExcerpt(t *rapid.T, logs map[string][]envelopetest.Record) []envelopetest.Record {
	log := logs[rapid.SampledFrom(slices.Sorted(maps.Keys(logs))).Draw(t, "log")]
	log = log[rapid.IntRange(0, len(log)-20).Draw(t, "start"):]
	return log[:rapid.IntRange(20, min(len(log), 150)).Draw(t, "records")]
}

func TestAnExportInAnyOrderGivesThePlainLogsSpans(t *testing.T) {
	logs := logsToWrap(t)
	rapid.Check(t, func(t *rapid.T) {
		log := drawExcerpt(t, logs)
		plain, export := envelopetest.Wrappers[0].Wrap(log), envelopetest.DrawExport(t, log)
		wantSameSpans(t, spanTimes(t, export, len(export)), spanTimes(t, plain, len(plain)))
	})
}

func TestWrappingSavingPackingAndSplittingNeverChangeSpans(t *testing.T) {
	logs := logsToWrap(t)
	rapid.Check(t, func(t *rapid.T) {
		log := drawExcerpt(t, logs)
		plain := envelopetest.Wrappers[0].Wrap(log)
		input, _ := envelopetest.Draw(t, log)
		packed := sourcetest.Pack(t, []sourcetest.File{{Name: "a.log", Data: []byte(input)}})[0]
		unpacked := unpackedLog{t: t}
		if err := source.Read(t.Context(), []source.File{{Path: source.Stdin, Named: true}}, bytes.NewReader(packed.Data), &unpacked); err != nil {
			t.Fatal(err)
		}
		wantSameSpans(t, spanTimes(t, unpacked.String(), rapid.IntRange(1, 5000).Draw(t, "size")), spanTimes(t, plain, len(plain)))
	})
}

// unpackedLog is a source.Sink for one log. It has the methods that reading
// standard input calls.
type unpackedLog struct {
	source.Sink
	strings.Builder
	t *rapid.T
}

func (u *unpackedLog) Open(source.Log) (io.WriteCloser, error) { return u, nil }
func (u *unpackedLog) Close() error                            { return nil }
func (u *unpackedLog) Skip(name, _ string)                     { u.t.Errorf("%s was passed over", name) }
func (u *unpackedLog) Fail(err *source.Failure)                { u.t.Error(err) }
func (u *unpackedLog) Progress(int64)                          {}
func (u *unpackedLog) Waiting(string)                          {}

func TestGoesOnFromTheFirstReleaseInALogWithAByteOrderMark(t *testing.T) {
	// The first release gave this state after the first two lines.
	const state = `{"version":1,"streams":[{"family":"klog","learnt":{"clock":{"latest":"2026-03-14T09:00:01Z"},` +
		`"service":"kube-apiserver"},"through":{"offset":119,"lines":1},"open":[{"offset":0,"lines":0}]}]}`
	const log = "\ufeff" + `I0314 09:00:01.000000       1 trace.go:236] Trace[1]: "Get" url:/a (14-Mar-2025 09:00:00.000) (total time: 1000ms):
Trace[1]: ---"About to write a response" 999ms (09:00:00.999)
Trace[1]: [1s] [1s] END
F0314 09:00:02.000000       1 server.go:1] stop
`
	src := converter.Source{Name: "log", Resume: &converter.Checkpoint{State: []byte(state)}}
	r := convertSources(t, converter.Options{Year: 2026, Zone: time.UTC}, []converter.Source{src}, []string{log})
	expect(t, "the block is incomplete", r.block(t, 1).Incomplete, false)
	expect(t, "traces", len(r.traces), 2)
}
