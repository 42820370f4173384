package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/term"
)

// Of the different messages, maxNotes are kept and shownNotes shown.
const (
	maxNotes   = 1000
	shownNotes = 20
)

// notes folds the same message about many files into one.
type notes struct {
	byMessage map[string]*note
	dropped   int
}

type note struct {
	converter.Diagnostic // of the first file by name, whichever was read first
	others               int
}

func (n *notes) add(d converter.Diagnostic) {
	if n.byMessage == nil {
		n.byMessage = map[string]*note{}
	}
	old := n.byMessage[d.Message]
	switch {
	case old == nil && len(n.byMessage) == maxNotes:
		n.dropped++
	case old == nil:
		n.byMessage[d.Message] = &note{Diagnostic: d}
	case d.File != old.File:
		old.others++
		if d.File < old.File {
			old.Diagnostic = d
		}
	}
}

func (n *notes) lines() []string {
	sorted := slices.SortedFunc(maps.Values(n.byMessage), func(a, b *note) int {
		return cmp.Or(cmp.Compare(b.others, a.others), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	var lines []string
	for _, note := range sorted[:min(len(sorted), shownNotes)] {
		lines = append(lines, term.Safe(note.String()))
	}
	if more := len(sorted) - len(lines) + n.dropped; more > 0 {
		lines = append(lines, fmt.Sprintf("and %s; name fewer files to see them", term.Count(more, "more warning")))
	}
	return lines
}

func (n *note) String() string {
	place := n.File
	if n.Line > 0 {
		place = fmt.Sprintf("%s:%d", place, n.Line)
	}
	if n.others > 0 {
		place += " and " + term.Count(n.others, "other file")
	}
	if place == "" {
		return n.Message
	}
	return place + ": " + n.Message
}
