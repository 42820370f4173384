// Package grid writes tables and sentences that hold log text, for a terminal or
// for a ticket. The text stays text in both.
package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/term"
)

// A Column is one of a table's. Only a column of names is ever cut to fit.
type Column struct {
	Heading string
	Kind    Kind
}

// A Kind says what a column holds.
type Kind uint8

// The kinds of column.
const (
	Figure Kind = iota // aligned right
	Name               // text from a log
	Words              // our own text, or a sparkline
)

// A Cell is a text, and its colour on a terminal.
type Cell struct {
	Text  string
	Style term.Style
}

// A Table has a Cell for each column in each row.
type Table struct {
	Columns []Column
	Rows    [][]Cell
	// Whole lets it be wider than the screen.
	Whole bool
}

// A Page collects output as plain text or as Markdown.
type Page struct {
	Screen   term.Screen
	Markdown bool

	text strings.Builder
}

// String returns what has been written so far.
func (p *Page) String() string { return p.text.String() }

// Gap leaves a line empty, unless the page is empty or ends with one.
func (p *Page) Gap() {
	if p.text.Len() > 0 && !strings.HasSuffix(p.text.String(), "\n\n") {
		p.text.WriteByte('\n')
	}
}

// Name prepares text from a log for use in a sentence.
func (p *Page) Name(text string) string {
	if p.Markdown && text != "" {
		return term.Code(text)
	}
	return term.Safe(text)
}

// Say writes a paragraph, whose log text has been through Name.
func (p *Page) Say(style term.Style, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if p.Markdown {
		p.Gap()
		p.text.WriteString(text + "\n")
		return
	}
	for _, line := range term.Wrap(text, p.Screen.Width) {
		p.text.WriteString(p.Screen.Paint(style, line) + "\n")
	}
}

// Table writes a table, unless it has no rows.
func (p *Page) Table(t Table) {
	if len(t.Rows) == 0 {
		return
	}
	p.Gap()
	if p.Markdown {
		p.markdownTable(t)
		return
	}
	headings := make([]Cell, len(t.Columns))
	for i, column := range t.Columns {
		headings[i] = Cell{column.Heading, term.Bold}
	}
	rows := append([][]Cell{headings}, t.Rows...)
	widths := p.widths(t, rows)
	for _, row := range rows {
		p.textRow(t.Columns, widths, row)
	}
}

const gap = "  "

// widths gives each column what it needs, and then narrows the widest names until all fit.
func (p *Page) widths(t Table, rows [][]Cell) []int {
	const narrowestName = 12
	widths := make([]int, len(t.Columns))
	names := make([]int, len(t.Columns)) // the widths of those that may be narrowed, else 0
	total := len(gap) * (len(t.Columns) - 1)
	for i, column := range t.Columns {
		for _, row := range rows {
			widths[i] = max(widths[i], term.Cells(term.Safe(row[i].Text)))
		}
		if column.Kind == Name && !t.Whole {
			names[i] = widths[i]
		}
		total += widths[i]
	}
	for ; total > p.Screen.Width && slices.Max(names) > narrowestName; total-- {
		widest := slices.Index(names, slices.Max(names))
		names[widest]--
		widths[widest]--
	}
	return widths
}

func (p *Page) textRow(columns []Column, widths []int, row []Cell) {
	var line strings.Builder
	for i, cell := range row {
		text := fitName(term.Safe(cell.Text), widths[i])
		padding := strings.Repeat(" ", widths[i]-term.Cells(text))
		text = p.Screen.Paint(cell.Style, text)
		if columns[i].Kind == Figure {
			line.WriteString(padding + text + gap)
		} else {
			line.WriteString(text + padding + gap)
		}
	}
	p.text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}

// fitName cuts first the prefix that all service accounts share, and then the
// middle: names often differ only at their ends.
func fitName(name string, width int) string {
	account, isAccount := strings.CutPrefix(name, "system:serviceaccount")
	if isAccount && term.Cells(name) > width {
		name = "…" + account
	}
	return term.FitMiddle(name, width)
}

func (p *Page) markdownTable(t Table) {
	var rule strings.Builder
	for _, column := range t.Columns {
		p.text.WriteString("| " + column.Heading + " ")
		rule.WriteString("|---")
		if column.Kind == Figure {
			rule.WriteString(":")
		}
	}
	p.text.WriteString("|\n" + rule.String() + "|\n")
	for _, row := range t.Rows {
		for i, cell := range row {
			text := cell.Text
			if t.Columns[i].Kind == Name {
				// A bar ends a cell even inside code, unless a backslash is before it.
				text = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(p.Name(text))
			}
			p.text.WriteString("| " + text + " ")
		}
		p.text.WriteString("|\n")
	}
}
