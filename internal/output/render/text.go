package render

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/term"
)

const (
	// screenLines is the height that the text keeps to, at 100 columns or more.
	screenLines = 45
	maxWidth    = 120
	minWidth    = 40
	// Past maxInFull, an entry gets one sentence; past maxListed, it is only counted.
	maxInFull = 4
	maxListed = 9
	// glue stands for a space at which a line must not break.
	glue = "\ue000"
)

// Text writes one screen for a terminal.
func Text(w io.Writer, r *explain.Result, o Options) error {
	entries := o.entries(r)
	inFull, listed := len(entries), len(entries)
	if !o.All {
		inFull, listed = min(inFull, maxInFull), min(listed, maxListed)
	}
	lines := layOut(r, o, entries, inFull, listed)
	for !o.All && len(lines) > screenLines && listed > 1 {
		if inFull > 2 || inFull == 2 && listed <= maxInFull {
			inFull--
		} else {
			listed--
		}
		lines = layOut(r, o, entries, inFull, listed)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

type page struct {
	Options
	result      *explain.Result
	width       int
	withServers bool
	lines       []string
	// lastWasBrief keeps one-sentence entries together, with no gap.
	lastWasBrief bool
}

func layOut(r *explain.Result, o Options, entries []explain.Group, inFull, listed int) []string {
	p := page{Options: o, result: r, withServers: severalServers(r), width: min(max(o.Screen.Width, minWidth), maxWidth)}
	style := term.Bold
	if r.Healthy {
		style = term.Green
	}
	for _, sentence := range r.Verdict {
		p.wrap("", "", style, sentence)
	}

	folded := len(entries) > listed
	for i, g := range entries[:listed] {
		benign := g.Findings[0].Cause == explain.CauseBenign
		brief := i >= inFull || benign && !o.All
		folded = folded || len(g.Findings) > 1 || brief && !benign
		if r.Healthy && i == 0 && !o.All {
			continue // the verdict has said it
		}
		if !brief || !p.lastWasBrief {
			p.gap()
		}
		if p.lastWasBrief = brief; brief {
			p.brief(i+1, g)
		} else {
			p.full(i+1, g)
		}
	}
	p.timeSpent()
	p.startups()
	if len(r.Notes) > 0 || folded {
		p.gap()
	}
	for _, note := range r.Notes {
		p.wrap("Note: ", "      ", "", note)
	}
	if folded {
		more := ""
		if n := len(entries) - listed; n > 0 {
			more = term.Number(n) + " more not shown. "
		}
		p.wrap("", "", term.Dim, fmt.Sprintf("%s--all lists each of the %s, with its evidence.", more, term.Count(len(r.Findings), "episode")))
	}
	return p.lines
}

func (p *page) gap() { p.lines = append(p.lines, "") }

// wrap adds text as lines that start with first, and then with rest.
func (p *page) wrap(first, rest string, style term.Style, text string) {
	// A command stays on one line where it can, so that it can be copied.
	width, parts := p.width-len(rest), strings.Split(term.Safe(text), "`")
	for i := 1; i < len(parts); i += 2 {
		if term.Cells(parts[i]+"``.") <= width {
			parts[i] = strings.ReplaceAll(parts[i], " ", glue)
		}
	}
	for _, line := range term.Wrap(strings.Join(parts, "`"), width) {
		p.lines = append(p.lines, first+p.Screen.Paint(style, strings.ReplaceAll(line, glue, " ")))
		first = rest
	}
}

var severityStyles = map[explain.Severity]term.Style{
	explain.Harmless: term.Green, explain.Minor: term.Bold, explain.Degraded: term.Yellow, explain.Failing: term.Red,
}

// brief writes an entry as one sentence, with the time of its worst episode.
func (p *page) brief(n int, g explain.Group) {
	f, number := g.Findings[0], fmt.Sprintf("%d. ", n)
	text := g.Summary + " [" + f.Start.Format(time.DateOnly) + glue + f.Start.Format(time.TimeOnly) + "]"
	switch {
	case f.Cause == explain.CauseBenign:
		text = "Harmless: " + g.Summary
	case p.result.Start.Format(time.DateOnly) == p.result.End.Format(time.DateOnly):
		text = g.Summary + " [" + f.Start.Format(time.TimeOnly) + "]"
	}
	p.wrap(p.Screen.Paint(severityStyles[f.Severity], number), strings.Repeat(" ", len(number)), "", text)
}

func (p *page) full(n int, g explain.Group) {
	f := g.Findings[0]
	number := fmt.Sprintf("%d. ", n)
	indent := strings.Repeat(" ", len(number))
	heading, when := number+title(g), "("+circumstances(f, p.withServers)+")"
	if term.Cells(heading+" "+when) <= p.width {
		p.lines = append(p.lines, p.Screen.Paint(severityStyles[f.Severity], heading)+" "+p.Screen.Paint(term.Dim, when))
	} else {
		p.wrap("", indent, severityStyles[f.Severity], heading)
		p.wrap(indent, indent, term.Dim, when)
	}
	for _, sentence := range story(p.result, g) {
		p.wrap(indent+"- ", indent+"  ", "", sentence)
	}

	evidence := f.Evidence
	if !p.All {
		evidence = evidence[:min(len(evidence), 1)]
	}
	label, hanging := indent+"See:  ", indent+"      "
	for _, e := range evidence {
		where := "trace " + e.Trace.String()
		if link := p.UI.Trace(e.Trace); link != "" {
			where = link
		}
		at := fmt.Sprintf("%s (%s)", place(e), e.What)
		if term.Cells(hanging+at+" "+where) <= p.width {
			p.wrap(label, hanging, term.Dim, at+" "+where)
		} else {
			p.wrap(label, hanging, term.Dim, at)
			p.wrap(hanging, hanging, term.Dim, where)
		}
		label = hanging
	}
	p.wrap(indent+"Next: ", hanging, "", f.Next)
}

func (p *page) timeSpent() {
	t := p.result.Time
	if t.Requests == 0 {
		return
	}
	p.gap()
	p.heading("Where the slow time went", timeHeading(t))
	limit, _ := p.limits(p.result)
	for _, row := range shareRows(t, limit) {
		p.wrap("   "+term.Pad(row.label, 10), strings.Repeat(" ", 13), "", row.shares)
	}
}

func (p *page) heading(name, remark string) {
	if remark != "" {
		remark = " (" + remark + ")"
	}
	at := len(p.lines)
	p.wrap("", "", "", name+remark)
	p.lines[at] = strings.Replace(p.lines[at], name, p.Screen.Paint(term.Bold, name), 1)
}

func (p *page) startups() {
	table := p.result.Startups
	if len(table.Rows) == 0 {
		return
	}
	p.gap()
	if len(table.Rows) == 1 {
		p.wrap(p.Screen.Paint(term.Bold, "Startup")+": ", "         ", "", startupSentence(table.Rows[0]))
		return
	}
	_, limit := p.limits(p.result)
	rows, legend := startupRows(table, limit)
	p.heading("Startups", legend)
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], term.Cells(cell))
		}
	}
	for _, row := range rows {
		line := " "
		for i, cell := range row {
			line += "  " + term.Pad(cell, widths[i])
		}
		p.lines = append(p.lines, term.Fit(strings.TrimRight(line, " "), p.width))
	}
}
