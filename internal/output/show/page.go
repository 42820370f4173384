package show

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// minWidth is the narrowest screen that there is a layout for.
const minWidth = 40

// A page is one drawing of a Selection. All log text on it goes through term.Safe.
type page struct {
	term.Screen
	out *bufio.Writer
	// full draws every span, event and attribute.
	full bool
	// nodes has the node of each Trace.Process, where the logs show it.
	nodes map[int]string
	used  map[mark]bool
}

// Draw writes the traces, the worst first. The first sort that there is gets
// waterfalls; so that they do not drown it, the others get a line each. With no
// Limit, or with an ID, all get waterfalls.
func (sel *Selection) Draw(w io.Writer, screen term.Screen, logs []spans.Log) error {
	screen.Width = max(screen.Width, minWidth)
	p := &page{Screen: screen, out: bufio.NewWriter(w), full: sel.ID != "", nodes: nodesOf(logs), used: map[mark]bool{}}
	isFirst, hasMore := true, false
	for sort := range model.Sorts {
		s := &sel.sections[sort]
		if s.seen == 0 {
			continue
		}
		examples := s.examples()
		shown := 0
		for _, e := range examples {
			shown += e.count
		}
		leavesOut := shown < s.seen
		if !p.full || leavesOut {
			p.title(sort, shown, s.seen)
		}
		drawn := isFirst || p.full || sel.Limit == 0
		if drawn {
			for _, e := range examples {
				p.trace(e.trace, e.count)
			}
		} else {
			p.list(examples)
		}
		isFirst, hasMore = false, hasMore || !drawn || len(examples) < s.seen
	}
	p.legend()
	if hasMore {
		p.wrapped("", term.Dim, "Draw one trace in full with --trace ID, or all with --limit 0. For the causes, run klogspan explain.")
	}
	return p.out.Flush()
}

// nodesOf takes an audit log to be on its apiserver's node, as explain does.
func nodesOf(logs []spans.Log) map[int]string {
	nodes := map[int]string{}
	for _, log := range logs {
		nodes[log.Process] = log.Node
	}
	for _, log := range logs {
		if log.Server != 0 {
			nodes[log.Process] = cmp.Or(nodes[log.Server], log.Node)
		}
	}
	return nodes
}

func (p *page) line(parts ...string) {
	// The error is kept for Flush.
	_, _ = p.out.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

// maxBriefLines is how much of a long text is shown outside the full view.
const maxBriefLines = 2

// wrapped writes text after an indent, on as many lines as it needs or may have.
func (p *page) wrapped(indent string, style term.Style, text string) {
	for _, line := range p.wrap(text, p.Width-term.Cells(indent)) {
		p.line(p.Paint(term.Dim, indent), p.Paint(style, line))
	}
}

// wrap cuts even a word that is too long, such as a URL, into lines that fit.
func (p *page) wrap(text string, width int) []string {
	width = max(width, 10)
	var lines []string
	for _, line := range term.Wrap(term.Safe(text), width) {
		lines = append(lines, term.Chop(line, width)...)
	}
	if !p.full && len(lines) > maxBriefLines {
		last := maxBriefLines - 1
		lines = append(lines[:last], term.Fit(strings.Join(lines[last:], " "), width))
	}
	return lines
}

func (p *page) title(sort model.Sort, shown, seen int) {
	text, worst := term.Number(seen), "slowest"
	if sort == model.SortIncidents {
		worst = "gravest"
	}
	switch {
	case seen == 1:
	case shown == 1:
		text = fmt.Sprintf("the %s of %s", worst, text)
	case shown < seen:
		text = fmt.Sprintf("the %s %s of %s", term.Number(shown), worst, text)
	default:
		text += ", " + worst + " first"
	}
	text = term.Fit(sortTitles[sort]+": "+text, p.Width-4)
	p.line(p.Paint(term.Dim, "── "), p.Paint(term.Bold, text), " ", p.Paint(term.Dim, strings.Repeat("─", p.Width-4-term.Cells(text))))
	p.line()
}

// list gives each trace a line: its ID, start, length and gist.
func (p *page) list(examples []example) {
	for _, e := range examples {
		t, alike := e.trace, e.count
		lead := t.ID.String()[:shortID] + "  "
		if p.Width >= 72 {
			lead += t.Root.Start.UTC().Format("Jan 02 15:04:05Z")
		}
		room := p.Width - term.Cells(lead) - lengthCells
		name := term.Safe(t.Root.Name)
		if alike > 1 {
			name += " ×" + term.Number(alike)
		}
		name = term.Fit(name, room)
		rest := term.Fit("  "+term.Safe(p.gist(t, alike)), room-term.Cells(name))
		p.line(p.Paint(term.Dim, lead), p.length(t.Root), name, p.Paint(term.Dim, rest))
	}
	p.line()
}

// A mark is a sign that the legend explains.
type mark string

const (
	markInferred     mark = "~"
	markAdopted      mark = "^"
	markIncomplete   mark = "?"
	markFailed       mark = "!"
	markUnattributed mark = "░"
	markLayer        mark = "="
)

var legend = []struct {
	mark mark
	says string
}{
	{markInferred, "start or end inferred"},
	{markAdopted, "parent inferred"},
	{markIncomplete, "partly missing from the log"},
	{markFailed, "failed"},
	{markUnattributed, "time the log does not explain"},
	{markLayer, "a length with no start"},
}

func (p *page) mark(m mark) string {
	p.used[m] = true
	return string(m)
}

func (p *page) legend() {
	var entries []string
	for _, entry := range legend {
		if p.used[entry.mark] {
			entries = append(entries, string(entry.mark)+" "+entry.says)
		}
	}
	p.flow("   ", entries)
}

// flow fills lines with items, and breaks a line only between two of them.
func (p *page) flow(separator string, items []string) {
	width, line := p.Width, ""
	for _, item := range items {
		item = term.Fit(term.Safe(item), width)
		switch {
		case item == "":
		case line == "":
			line = item
		case term.Cells(line+separator+item) <= width:
			line += separator + item
		default:
			p.line(p.Paint(term.Dim, line))
			line = item
		}
	}
	if line != "" {
		p.line(p.Paint(term.Dim, line))
	}
}
