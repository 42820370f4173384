package converter_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fileDate is the date of every test input, so that no guess depends on today's.
var fileDate = time.Date(2026, time.December, 26, 0, 0, 0, 0, time.UTC)

type result struct {
	traces []*spans.Trace
	said   []string
	stats  converter.Stats
	logs   []spans.Log
}

// convertLogs converts each text as an input of its own, and validates every trace.
func convertLogs(t failer, opts converter.Options, texts ...string) result {
	t.Helper()
	sources := make([]converter.Source, len(texts))
	for i := range sources {
		sources[i] = converter.Source{Name: fmt.Sprintf("input%d.log", i), Modified: fileDate}
	}
	return convertSources(t, opts, sources, texts)
}

func convertSources(t failer, opts converter.Options, sources []converter.Source, texts []string) result {
	t.Helper()
	var r result
	opts.Notify = func(d converter.Diagnostic) {
		r.said = append(r.said, fmt.Sprintf("%s:%d: %s", d.File, d.Line, d.Message))
	}
	c := converter.New(opts, func(trace *spans.Trace) error {
		r.traces = append(r.traces, trace)
		return trace.Validate()
	})
	for i, text := range texts {
		in, err := c.Open(sources[i])
		if err == nil {
			_, err = io.WriteString(in, text)
		}
		if err != nil || in.Close() != nil {
			t.Fatalf("writing %s: %v", sources[i].Name, err)
		}
	}
	if err := c.Close(); err != nil {
		t.Fatalf("converting: %v", err)
	}
	r.stats, r.logs = c.Stats(), c.Logs()
	return r
}

// found is a span and the trace that it is in.
type found struct {
	*spans.Span
	trace *spans.Trace
}

func (f found) text(key attribute.Key) string {
	if value, ok := f.trace.Resource.Value(key); ok {
		return value.String()
	}
	if value := f.Value(key); value != (attribute.Value{}) {
		return value.String()
	}
	return ""
}

// ofKind returns the spans of a kind, in order of their starts.
func (r result) ofKind(kind spans.Kind) []found {
	return r.where(func(s *spans.Span) bool { return s.Kind == kind })
}

func (r result) named(name string) []found {
	return r.where(func(s *spans.Span) bool { return s.Name == name })
}

func (r result) where(test func(*spans.Span) bool) []found {
	var list []found
	for _, trace := range r.traces {
		for s := range trace.Root.All() {
			if test(s) {
				list = append(list, found{s, trace})
			}
		}
	}
	slices.SortStableFunc(list, func(a, b found) int { return a.Start.Compare(b.Start) })
	return list
}

// one returns the only span of that name.
func (r result) one(t failer, name string) found {
	t.Helper()
	list := r.named(name)
	if len(list) != 1 {
		t.Fatalf("%d spans are named %q, want 1; the roots are %q", len(list), name, r.rootNames())
	}
	return list[0]
}

func (r result) rootNames() []string {
	var names []string
	for _, trace := range r.traces {
		names = append(names, trace.Root.Name)
	}
	slices.Sort(names)
	return names
}

// exported returns all that would leave the machine of a trace.
func exported(trace *spans.Trace) string {
	text, err := (&ptrace.JSONMarshaler{}).MarshalTraces(spans.ToPdata(trace))
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (r result) exported() []string {
	var all []string
	for _, trace := range r.traces {
		all = append(all, exported(trace))
	}
	slices.Sort(all)
	return all
}

// readTestdata returns a file under testdata, or its gzipped twin's contents.
func readTestdata(t failer, name ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{"..", "testdata"}, name...)...)
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		if data, err = os.ReadFile(path + ".gz"); err == nil {
			var unzipped io.Reader
			if unzipped, err = gzip.NewReader(bytes.NewReader(data)); err == nil {
				data, err = io.ReadAll(unzipped)
			}
		}
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

func testdataNames(t testing.TB, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", "testdata", pattern))
	if len(paths) == 0 {
		t.Fatalf("testdata has no %s", pattern)
	}
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}

func instant(t failer, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return at
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectTime(t testing.TB, what string, got time.Time, want string) {
	t.Helper()
	if !got.Equal(instant(t, want)) {
		t.Errorf("%s: got %s, want %s", what, got.Format(time.RFC3339Nano), want)
	}
}

func expectList(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// klogLines gives a header to each line that starts with a severity and a
// time, as in "I0314 09:26:53.2 message".
func klogLines(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimLeft(text, "\n")) {
		words := strings.SplitN(line, " ", 3)
		if len(words) == 3 && len(words[0]) == 5 && strings.Count(words[1], ":") == 2 {
			clock, fraction, _ := strings.Cut(words[1], ".")
			line = fmt.Sprintf("%s %s.%s       1 file.go:1] %s", words[0], clock, (fraction + "000000")[:6], words[2])
		}
		out.WriteString(line)
	}
	return out.String()
}

// requestBlock returns the block of a Get that began at start, as 1.28 prints it in start's zone.
func requestBlock(id int, auditID, path string, start time.Time, took time.Duration) string {
	end := start.Add(took)
	return fmt.Sprintf(`I%s       1 trace.go:236] Trace[%d]: "Get" accept:*/*,audit-id:%s,client:192.0.2.1,protocol:HTTP/2.0,url:%s,user-agent:kubectl,verb:GET (%s) (total time: %dms):
Trace[%[2]d]: ---"About to write a response" %[6]dms (%s)
Trace[%[2]d]: [%[8]v] [%[8]v] END
`, end.Format("0102 15:04:05.000000"), id, auditID, path, start.Format("02-Jan-2006 15:04:05.000"), took.Milliseconds(), end.Format("15:04:05.000"), took)
}

// auditEvent returns the last event of a GET. more is put among its keys.
func auditEvent(auditID, uri string, start time.Time, took time.Duration, status int, more string) string {
	const layout = "2006-01-02T15:04:05.000000Z"
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":"ResponseComplete","requestURI":%q,"verb":"get","user":{"username":"ada"},"sourceIPs":["192.0.2.1"],"userAgent":"kubectl","responseStatus":{"metadata":{},"code":%d},%s"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
		auditID, uri, status, more, start.UTC().Format(layout), start.Add(took).UTC().Format(layout))
}

func uuid(n int) string { return fmt.Sprintf("5d0c7a52-1b6e-4f0a-9c33-%012d", n) }
