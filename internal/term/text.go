// Package term prepares text and numbers for people to read, so that every view
// spells them alike.
package term

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Safe returns log text as one line that cannot steer a terminal. Line breaks and
// tabs become spaces; control and bidirectional characters, and invalid UTF-8, become U+FFFD.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return printable(r)
	}, text)
}

// SafeLines is Safe for a message that may have several lines.
func SafeLines(text string) string { return strings.Map(printable, text) }

func printable(r rune) rune {
	switch {
	case r == '\n' || r == '\t':
		return r
	case r == '\r' || r == '\u2028' || r == '\u2029':
		return ' '
	case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}

// Code returns log text as Markdown's inline code, which it cannot break out of.
func Code(text string) string { return "`" + strings.ReplaceAll(Safe(text), "`", "'") + "`" }

// Cells returns the number of columns that text takes.
func Cells(text string) int { return ansi.StringWidth(text) }

// Fit cuts text to at most width columns, ending in "…" if any is lost.
func Fit(text string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(text, width, "…")
}

// Pad fits text to exactly width columns.
func Pad(text string, width int) string {
	text = Fit(text, width)
	return text + strings.Repeat(" ", max(0, width-Cells(text)))
}

// Wrap breaks text at spaces into lines of at most width columns. A longer word,
// such as a URL, stays whole on a line of its own. ansi.Wordwrap will not do: it
// also breaks at every hyphen, and so in flags and names that the reader copies.
func Wrap(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		if last >= 0 && Cells(lines[last])+1+Cells(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// FitMiddle is Fit for a path or URL, whose end says as much as its start.
func FitMiddle(text string, width int) string {
	excess := Cells(text) - width
	if excess <= 0 || width < 3 {
		return Fit(text, width)
	}
	head := Fit(text, width/3)
	tail := ansi.TruncateLeft(text, excess+Cells(head), "")
	if Cells(head)+Cells(tail) > width { // The cut fell inside a wide character, which was kept.
		tail = ansi.TruncateLeft(tail, 2, "")
	}
	return head + strings.TrimLeft(tail, " ")
}

// Chop cuts text, anywhere, into lines of at most width columns.
func Chop(text string, width int) []string {
	if Cells(text) <= width {
		return []string{text}
	}
	return strings.Split(ansi.Hardwrap(text, width, true), "\n")
}
