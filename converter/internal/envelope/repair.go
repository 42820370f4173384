package envelope

import (
	"bytes"
	"html"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/converter/internal/shape"
)

const escape = 0x1b

// repair hands out one line, whose klog header has the given length.
func (d *Decoder) repair(line []byte, header int, c *context) {
	message := line[header:]
	if hasPrefix(message, "**Trace") || hasPrefix(message, "`Trace") || hasPrefix(message, `Trace\[`) {
		line = append(line[:header:header], withoutMarkup(replace(message, "`", ""))...)
	}
	token := klog.BlockTokenLen(line[header:])
	if token == 0 {
		d.block.writer = nil
		line = trimRight(line)
		if len(line) > 0 {
			d.handOut(line, c)
		}
		return
	}
	start := header + token
	body := withoutTrailingText(withPlainMarks(line[start:]))
	isCopy := len(body) > 0 && &body[0] != &line[start]
	if isCopy {
		line = append(line[:start:start], body...)
	} else {
		line = line[:start+len(body)]
	}
	if isCopy && contains(body, "\n") { // It was escaped, as the quote marks were.
		d.record(line, c)
		return
	}
	d.traceLine(line, line[header:start], trimLeft(line[start:]), c)
}

// withPlainMarks undoes escapes and typesetting. The first quote mark shows how
// all of them were written, since it always opens a name.
func withPlainMarks(body []byte) []byte {
	if rest, ok := bytes.CutPrefix(trimLeft(body), []byte("—")); ok {
		body = append([]byte(" ---"), rest...) // Forums set three hyphens as a dash.
	}
	name := bytes.TrimLeft(body, " -[")
	switch {
	case hasPrefix(name, `\"`):
		body = rawjson.Unescape(body)
	case hasPrefix(name, `""`) && len(name) > 2 && name[2] != ' ':
		body = replace(body, `""`, `"`)
	case hasPrefix(name, "&quot;") || hasPrefix(name, "&#34;"):
		body = []byte(html.UnescapeString(string(body)))
	case hasPrefix(name, "“") || hasPrefix(name, "”"):
		body = replace(replace(body, "“", `"`), "”", `"`)
	case hasPrefix(name, "\u00a0"):
		body = replace(body, "\u00a0", " ")
	}
	if contains(body, "**") && bytes.Count(body, []byte("**"))%2 == 0 {
		body = replace(body, "**", "")
	}
	return body
}

// withoutTrailingText drops the columns and marks that follow a Trace line's end.
func withoutTrailingText(body []byte) []byte {
	whole := trimRight(body)
	if shape.TraceEndsWell(whole) && !hasSuffix(whole, "]") {
		return whole
	}
	if n := shape.TraceLen(body); n > 0 {
		return body[:n]
	}
	unmarked := replace(body, "`", "")
	if n := shape.TraceLen(unmarked); n > 0 {
		return unmarked[:n]
	}
	if shape.KindOfTrace(body) == shape.TraceTimed {
		return trimLineEnd(whole)
	}
	if hasSuffix(body, ">") && !hasSuffix(body, "<nil>") {
		return body[:len(body)-1] // A pager's mark for a line that it cut.
	}
	return body // A space at its end may be where a terminal broke it.
}

// isOpenTraceLine reports whether text holds a Trace line that lacks its end.
func isOpenTraceLine(text []byte) bool {
	at := index(text, "Trace[")
	if at < 0 {
		return false
	}
	n := klog.BlockTokenLen(text[at:])
	return n > 0 && shape.TraceLen(text[at+n:]) == 0
}

// withoutColour drops a terminal's control sequences. They are mostly in the
// prefix, so the text well past the last one is only copied.
func withoutColour(line []byte) []byte {
	const longestSequence = 48
	end := 0
	for {
		at := bytes.IndexByte(line[end:], escape)
		if at < 0 {
			break
		}
		end += at + 1
	}
	end = min(len(line), end+longestSequence)
	plain := append(make([]byte, 0, len(line)), ansi.Strip(string(line[:end]))...)
	return append(plain, line[end:]...)
}

var markdownEscapes = strings.NewReplacer(`\[`, "[", `\]`, "]", `\*`, "*", `\_`, "_", `\-`, "-", `\<`, "<", `\>`, ">")

// withoutMarkup undoes what a web page or Markdown did to the anchor itself.
func withoutMarkup(text []byte) []byte {
	mended := replace(replace(text, "\u00a0", " "), "**", "")
	if contains(mended, `Trace\[`) {
		mended = []byte(markdownEscapes.Replace(string(mended)))
	}
	if len(mended) == len(text) || nextAnchor(mended, 0) < 0 {
		return text
	}
	return mended
}

// withoutClosingMark drops the end of a line that its prefix shows to be in a
// table's cell, or between quote marks.
func withoutClosingMark(prefix, text []byte) []byte {
	mark := trimRight(prefix)
	switch {
	case hasSuffix(prefix, "\t") && len(mark) > 0:
		text, _, _ = bytes.Cut(text, []byte("\t"))
	case hasSuffix(mark, "`"):
		text = bytes.TrimRight(text, "` ")
	case hasSuffix(mark, "“"):
		text = trimSuffix(trimRight(text), "”")
	case hasSuffix(mark, "'") || hasSuffix(mark, "|"):
		text = bytes.TrimSuffix(trimRight(text), mark[len(mark)-1:])
	}
	return text
}

// unquoteField returns the text of the field that starts quoted, and the bytes
// that it takes up. What stands before it may be JSON, logfmt, CSV or prose.
func unquoteField(before, quoted []byte) ([]byte, int) {
	key, text := trimRight(before), quoted[1:]
	quote := bytes.IndexByte(text, '"')
	followsKey := hasSuffix(key, "=") || hasSuffix(key, `":`)
	hasEscapedQuote := quote > 0 && text[quote-1] == '\\'
	switch {
	case followsKey || hasEscapedQuote:
		n := rawjson.StringLen(quoted)
		return rawjson.Unquote(quoted[:n]), n
	case quote < 0:
		return text, len(quoted)
	case quote+1 < len(text) && !isColumnBreak(rune(text[quote+1])) && text[quote+1] != ']':
		return trimSuffix(trimRight(text), `"`), len(quoted) // The marks inside are not escaped.
	}
	var field []byte
	for {
		part, rest, _ := bytes.Cut(text, []byte(`"`))
		field = append(field, part...)
		if !hasPrefix(rest, `"`) {
			return field, len(quoted) - len(rest)
		}
		field, text = append(field, '"'), rest[1:]
	}
}
