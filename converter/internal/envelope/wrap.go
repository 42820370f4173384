package envelope

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// The widths that a terminal may have.
const minWrapWidth, maxWrapWidth = 40, 500

// maxWrapped bounds a line that is put together again.
const maxWrapped = 16 << 10

// wrapWidth returns the column at which lines were broken, or 0. The evidence is
// that no line is wider, and that lines with different endings reach it and are
// followed by text that cannot start a line.
func wrapWidth(lines [][]byte) int {
	width := 0
	for _, line := range lines {
		width = max(width, utf8.RuneCount(line))
	}
	if width < minWrapWidth || width > maxWrapWidth {
		return 0
	}
	endings := map[string]bool{}
	anchored := false
	for i, line := range lines[:len(lines)-1] {
		next := lines[i+1]
		if utf8.RuneCount(line) == width && looksLikeRest(line, next) {
			anchored = anchored || nextAnchor(slices.Concat(line, next), 0) >= 0
			endings[string(bytes.Map(withoutDigits, line[len(line)-minWrapWidth/2:]))] = true
		}
	}
	if !anchored || len(endings) < 2 {
		return 0
	}
	return width
}

// looksLikeRest reports whether next could only be the rest of line.
func looksLikeRest(line, next []byte) bool {
	hasOwnStart := startsLine(next) || startAlike(line, next)
	return !hasOwnStart && !isIndented(next) && nextAnchor(next, 0) < 0
}

// startAlike reports whether two lines seem to have one prefix.
func startAlike(a, b []byte) bool {
	const enough = 8
	return len(a) >= enough && len(b) >= enough && bytes.Equal(a[:enough], b[:enough])
}

func isIndented(line []byte) bool { return line[0] == '\t' || hasPrefix(line, "  ") }

func withoutDigits(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}

// A wrappedLine has filled the terminal's width, so the next may continue it.
type wrappedLine struct {
	text []byte
	c    context
}

// unwrap joins a physical line to the one before it, if a terminal parted them.
func (d *Decoder) unwrap(line []byte, c *context) {
	if len(line) == 0 {
		return
	}
	width := utf8.RuneCount(line)
	if d.wrapped != nil {
		isTooLong := width > d.state.WrapWidth || len(d.wrapped.text) > maxWrapped
		if isTooLong || d.isNewLine(line) {
			d.releaseWrapped()
		}
	}
	if d.wrapped == nil {
		d.wrapped = &wrappedLine{c: *c}
	}
	w := d.wrapped
	w.text = append(w.text, line...)
	switch {
	case width == d.state.WrapWidth:
	case width == d.state.WrapWidth-1 && isOpenTraceLine(w.text):
		// Copying drops a space in the last column.
		w.text = append(w.text, ' ')
	default:
		d.releaseWrapped()
	}
}

// isNewLine tells a new line from the rest of one that filled the width.
func (d *Decoder) isNewLine(line []byte) bool {
	held := d.wrapped.text
	isOnlyPrefix := nextAnchor(held, 0) < 0 && startsLine(held)
	if isOnlyPrefix && isAnchor(line) || endsInHeader(held) {
		return false // The break fell right after a prefix.
	}
	if isOpenTraceLine(held) && isoLen(line) > 0 && nextAnchor(line, 0) < 0 {
		return false // It fell after "(started: ".
	}
	if startsLine(line) || hasClock(line) || startAlike(held, line) {
		return true
	}
	at := nextAnchor(line, 0)
	if at <= 0 || nextAnchor(held, 0) < 0 {
		return false
	}
	// A second anchor starts a line, unless it is the token after the first line's header.
	beforeAnchor := slices.Concat(held[max(0, len(held)-maxHeaderLen):], line[:at])
	return !endsInHeader(beforeAnchor)
}

// hasClock reports whether line starts as a klog header does, which is all that
// is left of one in a narrow terminal.
func hasClock(line []byte) bool {
	if len(line) <= len("I0314 09:26:53") {
		return false
	}
	hasDate := bytes.ContainsAny(line[:1], "IWEF") && allDigits(line[1:5]) && line[5] == ' '
	return hasDate && isClock(line[6:])
}

func (d *Decoder) releaseWrapped() {
	if w := d.wrapped; w != nil {
		d.wrapped = nil
		d.wholeLine(w.text, &w.c)
	}
}
