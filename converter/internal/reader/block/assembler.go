package block

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
)

const (
	// A process writes a block at once, but a shipper may interleave several.
	mostOpen = 64
	// A block that lacks its END waits this long for it.
	endWait = time.Minute
	// Before 1.19 END is usually left out, so only silence ends a block.
	oldEndWait = 500 * time.Millisecond
	// In rows of no fixed order, a step can come after END.
	unorderedWait = 2 * time.Second

	mostLines   = 2000
	mostWraps   = 64
	longestLine = 256 << 10
)

// An Assembler gathers the lines of one log's blocks.
type Assembler struct {
	// Emit takes each finished block.
	Emit func(*record.Piece)
	// Unreadable hears of each Trace line that was lost.
	Unreadable func(e *record.Entry, cause string)
	// Unordered is true if a block's lines can come in any order.
	Unordered bool

	open []*block
	// spare is a finished block, whose memory the next can use.
	spare *block
	// broken is a line that may go on in the next: a terminal wrapped it, a field
	// holds a newline, or the log was rotated there.
	broken *brokenLine
}

type brokenLine struct {
	entry  record.Entry
	joined string
	wraps  int
}

// block holds the lines that share an ID.
type block struct {
	id string
	// first is the header's entry, or else the first line's. mark is the first line's.
	first record.Entry
	mark  record.Mark

	header, end line // their kinds are 0 until they are seen
	items       []line
	text        []string
	// cutHeader is true if the header has lost its times, and damaged if any line was lost.
	cutHeader, damaged bool
	// doubled is true if every line seems to come twice.
	doubled bool
}

// Add takes a line that starts with Trace[…]:.
func (a *Assembler) Add(e *record.Entry) {
	a.giveUpBroken()
	if l, ok := parseLine(e.Text[klog.BlockTokenLen(e.Text):]); ok {
		a.add(e, l)
	} else {
		a.broken = &brokenLine{entry: *e, joined: e.Text}
	}
}

// Continue takes a line with no header, and reports whether it went on with a block's line.
func (a *Assembler) Continue(text string) bool {
	b := a.broken
	if b == nil {
		return false
	}
	text = strings.TrimPrefix(text, "\t") // Package envelope indents what is surely a block's text.
	// A wrap at a space may have lost it.
	for _, joint := range []string{"", " "} {
		joined := b.joined + joint + text
		if l, ok := parseLine(joined[klog.BlockTokenLen(joined):]); ok {
			a.broken, b.entry.Text = nil, joined
			a.add(&b.entry, l)
			return true
		}
	}
	b.joined += text
	b.wraps++
	if b.wraps == mostWraps || len(b.joined) > longestLine {
		a.giveUpBroken()
	}
	return true
}

// giveUpBroken keeps what it can of a line that never ended, such as one cut by a pager.
func (a *Assembler) giveUpBroken() {
	if a.broken == nil {
		return
	}
	e := &a.broken.entry
	a.broken = nil
	text := strings.TrimSpace(e.Text[klog.BlockTokenLen(e.Text):])
	if name, fields, ok := klog.CutQuoted(text); ok {
		// The last field is cut, or has part of the times stuck to it.
		fields = fields[:max(0, strings.LastIndexByte(fields, ','))]
		a.add(e, line{kind: headerLine, name: name, fields: strings.TrimSpace(fields), length: -1})
		return
	}
	if b := a.find(blockID(e.Text)); b != nil {
		b.damaged = true
	}
	if !e.Mark.Replayed {
		a.Unreadable(e, "a line of a Trace block is cut short or garbled")
	}
}

func blockID(text string) string { return text[len("Trace[") : klog.BlockTokenLen(text)-len("]:")] }

func (a *Assembler) find(id string) *block {
	for _, b := range a.open {
		if b.id == id {
			return b
		}
	}
	return nil
}

func (a *Assembler) add(e *record.Entry, l line) {
	id := blockID(e.Text)
	b := a.find(id)
	if b != nil && l.kind == headerLine && b.header.kind != 0 {
		if b.header.started.text == l.started.text && b.header.name == l.name {
			b.doubled = true
			return
		}
		a.finish(b) // IDs repeat, so a header always opens a block
		b = nil
	}
	if b == nil {
		if e.Mark.Replayed && l.kind != headerLine {
			return
		}
		if len(a.open) == mostOpen {
			a.finish(a.open[0])
		}
		b, a.spare = a.spare, nil
		if b == nil {
			b = new(block)
		}
		*b = block{id: id, first: *e, mark: e.Mark, items: b.items[:0], text: make([]string, 0, 4)}
		a.open = append(a.open, b)
	}
	b.take(e, l)
	if b.header.kind != 0 && b.end.kind != 0 && !a.Unordered {
		a.finish(b)
	}
}

func (b *block) take(e *record.Entry, l line) {
	switch l.kind {
	case headerLine:
		b.first, b.header, b.cutHeader = *e, l, l.length < 0
		// Lines before their header came newest first.
		slices.Reverse(b.items)
		b.text = append(b.text, e.Text)
		slices.Reverse(b.text)
		return
	case endLine:
		if b.end.kind != 0 {
			return
		}
		b.end = l
	default:
		// Two real steps can be alike only if they took no time.
		if (b.doubled || l.length > 0) && slices.Contains(b.items[max(0, len(b.items)-mostOpen):], l) {
			return
		}
		if len(b.items) == mostLines {
			b.damaged = true
			return
		}
		b.items = append(b.items, l)
	}
	b.text = append(b.text, e.Text)
}

func (a *Assembler) finish(b *block) {
	a.open = slices.DeleteFunc(a.open, func(other *block) bool { return other == b })
	a.Emit(b.piece())
	a.spare = b
}

// Advance finishes the blocks that have waited long enough by the time now.
func (a *Assembler) Advance(now time.Time) {
	if a.broken != nil && now.Sub(a.broken.entry.Time) > endWait {
		a.giveUpBroken()
	}
	for i := 0; i < len(a.open); {
		if b := a.open[i]; now.Sub(b.first.Time) > a.wait(b) {
			a.finish(b)
		} else {
			i++
		}
	}
}

func (a *Assembler) wait(b *block) time.Duration {
	switch {
	case a.Unordered && (b.header.old || b.header.kind != 0 && b.end.kind != 0):
		return unorderedWait
	case b.header.old:
		return oldEndWait
	}
	return endWait
}

// Close finishes every block.
func (a *Assembler) Close() {
	a.giveUpBroken()
	for len(a.open) > 0 {
		a.finish(a.open[0])
	}
}

// Oldest returns the time of the oldest block that is not finished, or zero.
func (a *Assembler) Oldest() time.Time {
	switch {
	case len(a.open) > 0:
		return a.open[0].first.Time
	case a.broken != nil:
		return a.broken.entry.Time
	}
	return time.Time{}
}

// Held passes the mark of each unfinished block to visit.
func (a *Assembler) Held(visit func(record.Mark)) {
	if a.broken != nil {
		visit(a.broken.entry.Mark)
	}
	for _, b := range a.open {
		visit(b.mark)
	}
}
