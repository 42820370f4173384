package render

import (
	"strings"

	"github.com/klogspan/klogspan/internal/term"
)

func (p *page) heading(name, remark string) {
	if remark != "" {
		remark = " (" + remark + ")"
	}
	at := len(p.lines)
	p.wrap("", "", "", name+remark)
	p.lines[at] = strings.Replace(p.lines[at], name, p.Screen.Paint(term.Bold, name), 1)
}

func (p *page) timeline() {
	if !p.All || len(p.result.Timeline) == 0 {
		return
	}
	p.gap()
	p.heading("Timeline", "UTC")
	for _, m := range p.result.Timeline {
		at := "   " + strings.ReplaceAll(p.clock(m.Time), glue, " ") + "  "
		p.wrap(at, strings.Repeat(" ", len(at)), "", m.What+bracketed(m.Server))
	}
}

func (p *page) requests() {
	t, traffic := p.result.Time, trafficSentence(p.result)
	if t.Requests > 0 || traffic != "" {
		p.gap()
	}
	if traffic != "" {
		p.wrap(p.Screen.Paint(term.Bold, "Traffic")+": ", "         ", "", traffic)
	}
	if t.Requests == 0 {
		return
	}
	p.heading("Where the slow time went", timeHeading(t))
	limit, _ := p.limits(p.result)
	for _, row := range shareRows(t, limit) {
		p.wrap("   "+term.Pad(row.label, 11), strings.Repeat(" ", 14), "", row.shares)
	}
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
