// Package report writes traces, and what package explain makes of them, as one
// HTML page that needs no network. The page's source is in web/.
package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
	"github.com/klogspan/klogspan/spans"
)

// What one page holds at most. It says what it left out.
const (
	MaxRequests = 50_000
	maxOthers   = 10_000 // of each other sort of trace
	maxFindings = 2_000
	maxLanes    = 150    // browsers limit the height of a canvas
	maxSpans    = 1_000  // in one waterfall
	maxEntries  = 500    // events, links or log lines of one span
	maxText     = 16_384 // bytes of one value or log line
	maxCell     = 512    // bytes of one table cell
)

// A Builder collects the traces of one page. It is not safe for concurrent use.
type Builder struct {
	// Each sort has its own limit, so that a flood of one cannot push out the rest.
	requests, lifecycles, incidents, others *keeper
}

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder {
	return &Builder{
		requests:   newKeeper(MaxRequests, "requests"),
		lifecycles: newKeeper(maxOthers, "startups and shutdowns"),
		incidents:  newKeeper(maxOthers, "incidents"),
		others:     newKeeper(maxOthers, "etcd operations and other blocks"),
	}
}

// Add takes the next trace, and does not keep it. Traces may come in any order.
func (b *Builder) Add(t *spans.Trace) error {
	switch sort := model.SortOf(t.Root); {
	case model.IsRequest(t.Root):
		return b.requests.add(t)
	case sort == model.SortLifecycle:
		return b.lifecycles.add(t)
	case sort == model.SortIncidents:
		return b.incidents.add(t)
	}
	return b.others.add(t)
}

// Input describes what was read.
type Input struct {
	// Facts must have been given every trace that the Builder was.
	Facts *facts.Set
	// Files counts the logs.
	Files int
	// Notes are the guesses and warnings that came up in reading.
	Notes []string
	// Anonymized is true if the names are pseudonyms, which the page then says.
	Anonymized bool
	// UI is where the diagnoses link to, if it has an address.
	UI jaeger.UI
}

// A Page is a report that is ready to be written.
type Page struct {
	data *index
	// chunks holds the waterfalls of data's rows.
	chunks  [][]byte
	leftOut []string
}

// LeftOut returns the sentences in which the page says what did not fit.
func (p *Page) LeftOut() []string { return p.leftOut }

// Page explains the facts and lays them out. Call it once, after the last Add.
func (b *Builder) Page(ctx context.Context, in Input) (*Page, error) {
	page := &Page{}
	var traces []*keptTrace
	for _, k := range []*keeper{b.requests, b.lifecycles, b.incidents, b.others} {
		traces = append(traces, k.Items()...)
		if k.Dropped > 0 {
			page.leftOut = append(page.leftOut, k.leftOut())
		}
	}
	slices.SortFunc(traces, inOrderOfStart)
	// The chunks take half the memory, which is shortest while Explain runs.
	var err error
	page.chunks, err = takeChunks(ctx, traces)
	if err != nil {
		return nil, err
	}

	result := explain.Explain(in.Facts)
	data := &index{Files: in.Files, Anonymized: in.Anonymized, ChunkSize: chunkSize}
	page.data = data
	// Each of these refers to the places that those before it gave out.
	lanes := data.addServers(in.Facts, traces)
	rows := data.addRows(traces, in.Facts, lanes, result)
	findings := data.addFindings(result, rows)
	data.addDiagnoses(result, findings, rows, &in.UI)
	data.addMoments(result, findings, rows)

	data.addVerdict(result)
	data.addTime(result.Time)
	data.addStartups(result.Startups, rows)
	if isBroken(result) {
		data.Broken = newBroken(result, rows)
	}
	if !in.Facts.Traffic.Empty() {
		data.Traffic = newTraffic(in.Facts.Traffic, lanes.byNumber(in.Facts))
	}

	page.noteCut("worst", len(data.Findings), len(result.Findings), "findings")
	page.noteCut("first", len(data.Moments), len(result.Timeline), "entries of the timeline")
	data.addNotes(result, in)
	data.Warnings = append(data.Warnings, page.leftOut...)
	return page, nil
}

// addNotes puts at the top of the page what the verdict cannot be trusted without, and the rest at its end.
func (data *index) addNotes(result *explain.Result, in Input) {
	if result.Status == explain.StatusUnknown {
		data.Warnings, data.Notes = slices.Clone(result.Notes), in.Notes
		return
	}
	data.Notes = slices.Concat(result.Notes, in.Notes)
	if data.Traffic == nil && data.Broken == nil {
		data.Notes = append(data.Notes, traffic.NoTraffic)
	}
	if unseen := len(in.Facts.Unseen); unseen > 0 {
		data.Warnings = []string{term.Count(unseen, "log") + " could not be read in full, so this page may be missing something. The notes at its end say which."}
	}
}

// noteCut says so if the page has only some of one of explain's lists.
func (p *Page) noteCut(which string, kept, all int, plural string) {
	if kept < all {
		p.leftOut = append(p.leftOut, fmt.Sprintf("This page holds the %s %s of %s %s. klogspan explain --format json lists them all.",
			which, term.Number(kept), term.Number(all), plural))
	}
}
