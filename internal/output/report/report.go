// Package report writes traces, and what package explain makes of them, as one
// HTML page that needs no network. The page's source is in web/.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// What one page holds at most. It says what it left out.
const (
	MaxRequests = 50_000
	maxOthers   = 10_000 // of each other sort of trace
	maxFindings = 2_000
	maxSpans    = 1_000  // in one waterfall
	maxEntries  = 500    // events, links or log lines of one span
	maxText     = 16_384 // bytes of one value or log line
	maxCell     = 512    // bytes of one table cell
)

// A Builder collects the traces of one page. It is not safe for concurrent use.
type Builder struct {
	explainer explain.Collector
	// Each sort has its own limit, so that a flood of one cannot push out the rest.
	requests, lifecycles, incidents, others worst
}

// NewBuilder returns an empty Builder. Slow is as in explain.Collector.
func NewBuilder(slow time.Duration) *Builder {
	return &Builder{
		explainer:  explain.Collector{Slow: slow},
		requests:   worst{limit: MaxRequests, plural: "requests"},
		lifecycles: worst{limit: maxOthers, plural: "startups and shutdowns"},
		incidents:  worst{limit: maxOthers, plural: "incidents"},
		others:     worst{limit: maxOthers, plural: "etcd operations and other blocks"},
	}
}

// Add takes the next trace, and may keep it. Traces may come in any order.
func (b *Builder) Add(t *spans.Trace) {
	b.explainer.Add(t)
	switch kind := t.Root.Kind; {
	case model.IsRequest(t.Root):
		b.requests.add(t)
	case kind == spans.KindStartup || kind == spans.KindShutdown:
		b.lifecycles.add(t)
	case kind == spans.KindIncident:
		b.incidents.add(t)
	default:
		b.others.add(t)
	}
}

// Input describes what was read.
type Input struct {
	// Files counts the logs, and Failed the inputs that could not be read in full.
	Files, Failed int
	// EtcdLog says that etcd's own log was among them.
	EtcdLog bool
	// Notes are the guesses and warnings that came up in reading.
	Notes []string
	// WhyEmpty explains an input with no traces.
	WhyEmpty string
}

// A Page is a report that is ready to be written.
type Page struct {
	data *index
	// traces holds the trace behind each of data's rows.
	traces []*spans.Trace
}

// LeftOut returns the sentences in which the page says what did not fit.
func (p *Page) LeftOut() []string { return p.data.LeftOut }

// Page explains the traces and lays them out. Call it once, after the last Add.
func (b *Builder) Page(in Input) *Page {
	b.explainer.EtcdLog, b.explainer.Unread = in.EtcdLog, in.Failed
	result := b.explainer.Result()
	data := &index{
		Verdict: result.Verdict,

		Notes:     slices.Concat(result.Notes, in.Notes),
		Files:     in.Files,
		Failed:    in.Failed,
		WhyEmpty:  in.WhyEmpty,
		ChunkSize: chunkSize,
	}
	var traces []*spans.Trace
	for _, sort := range []*worst{&b.requests, &b.lifecycles, &b.incidents, &b.others} {
		traces = append(traces, sort.traces()...)
		if sort.dropped > 0 {
			data.LeftOut = append(data.LeftOut, sort.apology())
		}
	}
	slices.SortFunc(traces, func(a, b *spans.Trace) int {
		return cmp.Or(a.Root.Start.Compare(b.Root.Start), compareIDs(a, b))
	})
	rows := data.addRows(traces, result)
	data.addFindings(result, rows)
	data.addStartups(result.Startups, rows)
	if all := len(result.Findings); all > len(data.Findings) {
		data.LeftOut = append(data.LeftOut, fmt.Sprintf("This page holds the worst %s of %s findings. klogspan explain --format json lists them all.",
			term.Number(len(data.Findings)), term.Number(all)))
	}
	return &Page{data, traces}
}
