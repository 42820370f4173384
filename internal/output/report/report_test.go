package report

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

func TestPolicyAllowsOnlyThePagesOwnScriptAndStyle(t *testing.T) {
	html := write(t, NewBuilder()).html
	hashOf := func(pattern string) string {
		sum := sha256.Sum256([]byte(regexp.MustCompile(pattern).FindStringSubmatch(html)[1]))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	want := `content="default-src 'none'; script-src ` + hashOf(`(?s)<script type="module">(.*?)</script>`) +
		"; style-src " + hashOf(`(?s)<style>(.*?)</style>`) + ";"
	if at := strings.Index(html, want); at < 0 || at > strings.Index(html, "<style>") {
		t.Errorf("no policy %s before the style in:\n%.700s", want, html)
	}
}

func TestLogTextIsNeverMarkup(t *testing.T) {
	const agent = `</script><img src=x onerror=alert(1)>`
	r := request(0, 0, time.Second)
	r.Root.Attributes = append(r.Root.Attributes, semconv.UserAgentOriginal(agent))
	r.Root.Origin = &spans.Origin{File: agent, Line: 7, Text: []string{agent}}
	page := write(t, NewBuilder(), r)
	if strings.Contains(page.html, "alert(1)") {
		t.Error("the user agent is in the page as text")
	}
	if page.Rows[0].Agent != agent || page.waterfalls[0].Spans[0].Origin.Text[0] != agent {
		t.Errorf("the user agent was changed: %+v", page.Rows[0])
	}
}

func TestKeepsTheWorstInAnyOrder(t *testing.T) {
	failed, watch, incident := request(0, 0, 3*ms), request(1, ms, time.Hour), request(2, 2*ms, 0)
	failed.Root.Error = "500"
	watch.Root.Attributes = append(watch.Root.Attributes, model.KeyLongRunning.Bool(true))
	incident.Root.Kind = spans.KindIncident
	traces := []*spans.Trace{failed, watch, incident, request(3, 3*ms, 600*ms), request(4, 4*ms, 5000*ms), request(5, 5*ms, 700*ms)}

	var pages []string
	for range 2 {
		b := NewBuilder()
		b.requests.Limit = 3
		page := write(t, b, traces...)
		var lengths []float64
		for _, r := range page.Rows {
			lengths = append(lengths, r.Length)
		}
		if want := []float64{3, 0, 5000, 700}; !slices.Equal(lengths, want) {
			t.Errorf("kept the lengths %v, want %v", lengths, want)
		}
		if said := strings.Join(page.Warnings, "\n"); !strings.Contains(said, "3 of 5 requests") || !strings.Contains(said, "600ms or less") {
			t.Errorf("the page says %q", said)
		}
		pages = append(pages, page.html)
		slices.Reverse(traces)
	}
	if pages[0] != pages[1] {
		t.Error("the page depends on the order of the traces")
	}
}

func TestEachRowHasItsOwnIDAndWaterfall(t *testing.T) {
	var traces []*spans.Trace
	for n := range 2*chunkSize + 1 {
		r := request(n, -time.Duration(n)*time.Second, time.Duration(n+1)*ms)
		r.ID[7] |= 1 // pairs share an audit ID
		traces = append(traces, r)
	}
	page := write(t, NewBuilder(), traces...)
	if len(page.Rows) != len(traces) || len(page.waterfalls) != len(traces) {
		t.Fatalf("%d rows and %d waterfalls for %d traces", len(page.Rows), len(page.waterfalls), len(traces))
	}
	seen := map[string]bool{}
	for i, r := range page.Rows {
		if want := float64(len(traces) - i); r.Length != want || page.waterfalls[i].Spans[0].Length != want || seen[r.ID] {
			t.Fatalf("row %d is %+v, with the waterfall %+v; want a new ID and the length %v", i, r, page.waterfalls[i], want)
		}
		seen[r.ID] = true
	}
}

func TestBar(t *testing.T) {
	stepped := request(0, 0, 1000*ms,
		step("Writing http response done", spans.ClassResponse, 100*ms, 200*ms),
		step("Txn call completed", spans.ClassStorage, 300*ms, 700*ms))
	annotated := request(0, 0, 1000*ms)
	annotated.Root.Kind = spans.KindRequest
	annotated.Root.Attributes = append(annotated.Root.Attributes, model.LatencyAttribute("etcd", 400*ms), model.LatencyAttribute(model.LayerQueue, 600*ms))
	for name, c := range map[string]struct {
		trace *spans.Trace
		want  []part
	}{
		"steps stay where they were":                        {stepped, []part{{"", 100, false}, {"response", 200, false}, {"storage", 700, false}}},
		"a silent read is inferred":                         {request(0, 0, 600*ms), []part{{"storage", 600, true}}},
		"annotations lie in the order that a request meets": {annotated, []part{{"queue", 600, false}, {"storage", 400, false}}},
	} {
		if got := write(t, NewBuilder(), c.trace).Rows[0].Bar; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWaterfallSaysWhatItKnowsAndHow(t *testing.T) {
	r := request(0, 0, 1000*ms, step("About to write a response", spans.ClassStorage, 250*ms, 700*ms))
	r.Root.Inferred = spans.InferredYear
	got := newWaterfall(r).Spans
	if root := got[0]; root.Unattributed != 300 || !slices.Equal(root.Inferred, []string{"year"}) {
		t.Errorf("the root is %+v", root)
	}
	if s := got[1]; s.Name != "About to write a response" || s.Depth != 1 || s.Offset != 250 || !strings.Contains(s.Spent, "reading the object") {
		t.Errorf("the step is %+v", s)
	}
}

func TestWaterfallCountsWhatDoesNotFit(t *testing.T) {
	r := request(0, 0, time.Second)
	for range maxSpans + 9 {
		r.Root.Children = append(r.Root.Children, step("x", "", 0, 0))
	}
	r.Root.Events = make([]spans.Event, maxEntries+5)
	r.Root.Error = "x" + strings.Repeat("é", maxText)
	w := newWaterfall(r)
	if len(w.Spans) != maxSpans || w.LeftOut != 10+5 {
		t.Errorf("%d spans, and %d things left out", len(w.Spans), w.LeftOut)
	}
	if text := w.Spans[0].Error; !utf8.ValidString(text) || !strings.HasSuffix(text, "é… (16386 more bytes)") {
		t.Errorf("the error ends in %q", text[len(text)-40:])
	}
}

func TestFindingsCountVictimsThatWereLeftOut(t *testing.T) {
	var stalled []*spans.Trace
	for n := range 9 {
		start := time.Duration(n) * 10 * ms
		stalled = append(stalled, request(n, start, 3*time.Second-start, step("About to write a response", spans.ClassStorage, start, 3*time.Second-start)))
	}
	b := NewBuilder()
	b.requests.Limit = 7
	page := write(t, b, stalled...)
	if f := page.Findings[0]; f.Held != 9 || len(f.Rows) != 7 || f.LeftOut != 2 {
		t.Errorf("the finding is %+v", f)
	}
}

func TestProgramsPastTheLimitShareALane(t *testing.T) {
	var traces []*spans.Trace
	for n := range maxLanes + 20 {
		r := request(n, time.Duration(n)*time.Second, time.Second)
		r.Resource = attribute.NewSet(semconv.ServiceName("operator"), semconv.ServiceInstanceID(fmt.Sprint("a-", n)))
		traces = append(traces, r)
	}
	page := write(t, NewBuilder(), append(traces, request(999, time.Hour, time.Second))...)
	sharing := 0
	for _, r := range page.Rows {
		if r.Server == maxLanes {
			sharing++
		}
	}
	apiserver := page.Servers[page.Rows[len(traces)].Server]
	if len(page.Servers) != maxLanes+1 || sharing != 21 || apiserver.Place != "cp1" {
		t.Errorf("%d lanes, of which the last has %d rows; the apiserver's is %+v", len(page.Servers), sharing, apiserver)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestWriteFails(t *testing.T) {
	b := NewBuilder()
	page := layOut(t, b, add(t, b, request(0, 0, time.Second)))
	if err := page.Write(t.Context(), fullDisk{}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("on a full disk: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := page.Write(ctx, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("when interrupted: %v", err)
	}
}
