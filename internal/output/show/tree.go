package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

const (
	// briefChildren is how many children of one span are drawn outside the full view.
	briefChildren = 6
	// A span is worth explaining if it took 1/notable of its trace.
	notable = 10
	// lengthCells is the width of the column of lengths, with its marks.
	lengthCells = 11
)

var colours = map[spans.Class]term.Style{
	spans.ClassStorage:       term.Blue,
	spans.ClassCache:         term.Blue,
	spans.ClassAdmission:     term.Magenta,
	spans.ClassCall:          term.Magenta,
	spans.ClassSerialization: term.Green,
	spans.ClassEncryption:    term.Green,
	spans.ClassResponse:      term.Green,
	spans.ClassUpload:        term.Green,
	spans.ClassQueue:         term.Yellow,
	spans.ClassAuth:          term.Yellow,
	spans.ClassMixed:         term.Cyan,
}

func (p *page) nameCells() int { return min(p.Width*58/100, 62) }

// row writes one line of the three columns. Only name is yet to be painted.
func (p *page) row(branch string, style term.Style, name, length, bar string) {
	branch = term.Fit(branch, p.nameCells()/2)
	name = term.Pad(term.Safe(name), p.nameCells()-len(indent)-term.Cells(branch))
	p.line(indent, p.Paint(term.Dim, branch), p.Paint(style, name), length, bar)
}

// label returns a row's name, or if that does not fit its short form, if any.
func (p *page) label(branch, name, short string) string {
	if short != "" && term.Cells(indent+branch+name) > p.nameCells() {
		return short
	}
	return name
}

// lengthOf is empty for an incident that is one line in the log.
func lengthOf(s *spans.Span) string {
	if s.Kind == spans.KindIncident && s.Duration() < time.Millisecond {
		return ""
	}
	return term.Duration(s.Duration())
}

func lengthCell(length, marks string) string { return fmt.Sprintf(" %7s%-3s", length, marks) }

func (p *page) length(s *spans.Span) string {
	length, marks := lengthOf(s), ""
	if length != "" && s.Inferred&(spans.InferredStart|spans.InferredEnd) != 0 {
		length = p.mark(markInferred) + length
	}
	if s.Incomplete {
		marks += p.mark(markIncomplete)
	}
	if s.Inferred&spans.InferredParent != 0 {
		marks += p.mark(markAdopted)
	}
	if s.Error != "" {
		return p.Paint(term.Red, lengthCell(length, p.mark(markFailed)+marks))
	}
	return lengthCell(length, marks)
}

// A tree draws the spans of one trace.
type tree struct {
	*page
	root *spans.Span
	axis axis
}

func (p *page) tree(root *spans.Span) { tree{p, root, p.axis(root)}.span(nil, root, "", "") }

// span draws s after branch, and all that is under it after stem.
func (t tree) span(parent, s *spans.Span, branch, stem string) {
	children, folded := t.fold(s.Children)
	gaps := t.gaps(s)
	rows := len(children) + min(len(folded), 1) + min(len(gaps), 1)

	glyph, style := "▇", colours[s.Class]
	if rows > 0 || model.IsRequest(s) {
		glyph = "─"
	}
	name, bar := s.Name, t.axis.bar(glyph, s)
	if s.Kind == spans.KindStep {
		name = t.label(branch, name, model.Printed(s))
	}
	if parent == nil && lengthOf(s) == "" {
		bar = ""
	}
	t.row(branch, "", name, t.length(s), t.Paint(style, bar))
	if rows > 0 {
		t.notes(parent, s, stem+"│ ")
	} else {
		t.notes(parent, s, stem+"  ")
	}
	next := func() (branch, under string) {
		rows--
		if rows == 0 {
			return stem + "└ ", stem + "  "
		}
		return stem + "├ ", stem + "│ "
	}
	for _, child := range children {
		branch, under := next()
		t.span(s, child, branch, under)
	}
	if len(folded) > 0 {
		branch, _ := next()
		covered := s.Duration() - (&spans.Span{Start: s.Start, End: s.End, Children: folded}).Unattributed()
		t.row(branch, term.Dim, term.Number(len(folded))+" shorter ones", lengthCell(term.Duration(covered), ""), t.Paint(term.Dim, t.axis.bar("▇", folded...)))
	}
	if len(gaps) > 0 {
		branch, _ := next()
		bar := t.axis.bar(t.mark(markUnattributed), gaps...)
		t.row(branch, term.Dim, "unexplained", lengthCell(term.Duration(s.Unattributed()), ""), t.Paint(term.Dim, bar))
	}
}

// notes says under a span what its time went to, and what failed.
func (t tree) notes(parent, s *spans.Span, stem string) {
	stem = indent + term.Fit(stem, t.nameCells()/2)
	if webhook := text(s, model.KeyWebhook); webhook != "" && !strings.Contains(s.Name, webhook) {
		t.wrapped(stem, "", webhook)
	}
	spent, isNotable := model.Of(parent, s).Spent, t.full || s.Duration() >= t.root.Duration()/notable
	if spent != "" && len(s.Children) == 0 && isNotable {
		t.note(stem, term.Dim, "↳", spent)
	}
	if t.full && parent != nil {
		t.wrapped(stem, term.Dim, fields(s))
	}
	saidBelow := slices.ContainsFunc(s.Children, func(child *spans.Span) bool { return child.Error == s.Error })
	if s.Error != "" && !saidBelow {
		t.note(stem, term.Red, t.mark(markFailed), s.Error)
	}
}

// note writes text after a sign, and under itself if it needs more lines.
func (t tree) note(stem string, style term.Style, sign, text string) {
	for _, line := range t.wrap(text, t.Width-term.Cells(stem)-2) {
		t.line(t.Paint(term.Dim, stem), t.Paint(style, sign+" "+line))
		sign = " "
	}
}

// fields returns what the log printed beside a span's name. A request's
// block repeats the request's fields, so its ID is enough.
func fields(s *spans.Span) string {
	if model.IsRequest(s) {
		return labelled("block ", text(s, spans.KeyBlockID))
	}
	var pairs []string
	for _, kv := range s.Attributes {
		key, printed := strings.CutPrefix(string(kv.Key), spans.FieldPrefix)
		if value := kv.Value.String(); printed && value != "" && value != s.Error && kv.Key != model.KeyWebhook {
			pairs = append(pairs, key+"="+value)
		}
	}
	return strings.Join(pairs, " ")
}

// fold keeps the longest children, and any that went wrong, in order of time.
func (t tree) fold(children []*spans.Span) (kept, folded []*spans.Span) {
	kept = slices.Clone(children)
	if !t.full && len(kept) > briefChildren+1 {
		weight := func(s *spans.Span) time.Duration {
			if s.Error != "" || s.Incomplete {
				return t.root.Duration() + s.Duration()
			}
			return s.Duration()
		}
		slices.SortStableFunc(kept, func(a, b *spans.Span) int { return cmp.Compare(weight(b), weight(a)) })
		keep := briefChildren
		for keep > 1 && weight(kept[keep-1]) < t.root.Duration()/100 {
			keep--
		}
		kept, folded = kept[:keep], kept[keep:]
	}
	slices.SortStableFunc(kept, byStart)
	return kept, folded
}

func byStart(a, b *spans.Span) int { return a.Start.Compare(b.Start) }

// gaps returns the stretches of s that no child covers, if together they are notable.
func (t tree) gaps(s *spans.Span) []*spans.Span {
	least := t.root.Duration() / notable
	if t.full {
		least = max(t.root.Duration()/100, 2*time.Millisecond) // clocks are printed in milliseconds
	}
	// Under a request that nothing explains, the gap is the finding.
	bare := len(s.Children) == 0 && (!model.IsRequest(s) || len(t.layersOf(s)) > 0)
	if bare || s.Unattributed() < least {
		return nil
	}
	var gaps []*spans.Span
	covered := s.Start
	for _, child := range append(slices.SortedFunc(slices.Values(s.Children), byStart), &spans.Span{Start: s.End, End: s.End}) {
		if child.Start.After(covered) {
			gaps = append(gaps, &spans.Span{Start: covered, End: child.Start})
		}
		if child.End.After(covered) {
			covered = child.End
		}
	}
	return gaps
}
