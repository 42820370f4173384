package envelope

import (
	"bytes"
	"html"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

const (
	escape    = 0x1b
	totalTime = "(total time: "
)

// repair hands out one line, whose klog header has the given length.
func (d *Decoder) repair(line []byte, header int, c *context) {
	if message := line[header:]; hasPrefix(message, "**Trace") || hasPrefix(message, "`Trace") || hasPrefix(message, `Trace\[`) {
		line = append(line[:header:header], withoutMarkup(replace(message, "`", ""))...)
	}
	token := klog.BlockTokenLen(line[header:])
	if token == 0 {
		d.block.writer = nil
		if line = trimRight(line); len(line) > 0 {
			d.handOut(line, c)
		}
		return
	}
	start := header + token
	if body := repairTrace(line[start:]); len(body) > 0 && &body[0] != &line[start] {
		line = append(line[:start:start], body...)
		if contains(body, "\n") { // It was escaped, as the quote marks were.
			d.record(line, c)
			return
		}
	} else {
		line = line[:start+len(body)]
	}
	d.followBlock(line[header:start], trimLeft(line[start:]), c)
	d.handOut(line, c)
}

// repairTrace mends what follows a block's token. The first quote mark shows
// how all of them were escaped, since it always opens a name.
func repairTrace(body []byte) []byte {
	if rest, ok := bytes.CutPrefix(trimLeft(body), []byte("—")); ok {
		body = append([]byte(" ---"), rest...) // Forums set three hyphens as a dash.
	}
	switch name := bytes.TrimLeft(body, " -["); {
	case hasPrefix(name, `\"`):
		body = unescape(body)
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
	if whole := trimRight(body); endsWell(trimLeft(whole)) && !hasSuffix(whole, "]") {
		return whole
	}
	if end := properEnd(body); end > 0 {
		return body[:end]
	}
	if unmarked := replace(body, "`", ""); properEnd(unmarked) > 0 {
		return unmarked[:properEnd(unmarked)]
	}
	if isOldStep(trimLeft(body)) {
		return trimLineEnd(trimRight(body))
	}
	if hasSuffix(body, ">") && !hasSuffix(body, "<nil>") {
		return body[:len(body)-1] // A pager's mark for a line that it cut.
	}
	return body // A space at its end may be where a terminal broke it.
}

// isBlockHeader reports whether what follows a token is the block's quoted name.
func isBlockHeader(body []byte) bool {
	return len(body) > 0 && body[0] != '-' && body[0] != '['
}

// isOldStep recognises END, and the steps of 1.18 and before: "[510.4ms] [510.3ms] …".
func isOldStep(body []byte) bool { return len(body) > 1 && body[0] == '[' && isDigit(body[1]) }

// endsWell reports whether what follows a token ends as its kind of line should.
func endsWell(body []byte) bool {
	switch {
	case isBlockHeader(body):
		return hasSuffix(body, "s):")
	case isOldStep(body):
		return hasSuffix(body, "] END")
	}
	return hasSuffix(bytes.TrimRight(body, "]"), ")")
}

// properEnd returns where a Trace line ends, if other columns follow it, or 0.
func properEnd(body []byte) int {
	switch start := trimLeft(body); {
	case isBlockHeader(start):
		if total := bytes.LastIndex(body, []byte(totalTime)); total >= 0 {
			if n := index(body[total:], "s):"); n >= 0 {
				return total + n + len("s):")
			}
		}
	case isOldStep(start):
		if at := index(body, "s] END"); at >= 0 {
			return at + len("s] END")
		}
	default:
		const lead, clock = "ms (", len("09:26:53.906)")
		if at := bytes.LastIndex(body, []byte(lead)) + len(lead); at >= len(lead) && len(body) >= at+clock && isClock(body[at:]) && body[at+clock-1] == ')' {
			return len(body) - len(bytes.TrimLeft(body[at+clock:], "]"))
		}
	}
	return 0
}

// isOpenTraceLine reports whether text holds a Trace line that lacks its end.
func isOpenTraceLine(text []byte) bool {
	at := index(text, "Trace[")
	if at < 0 {
		return false
	}
	n := klog.BlockTokenLen(text[at:])
	return n > 0 && properEnd(text[at+n:]) == 0
}

// withoutColour drops a terminal's control sequences. One that is cut short stays.
func withoutColour(line []byte) []byte {
	plain := make([]byte, 0, len(line))
	for {
		at := bytes.IndexByte(line, escape)
		if at < 0 {
			return append(plain, line...)
		}
		plain, line = append(plain, line[:at]...), line[at:]
		if n := controlLen(line); n > 0 {
			line = line[n:]
		} else {
			plain, line = append(plain, escape), line[1:]
		}
	}
}

// controlLen returns the length of the sequence at an escape character, or 0.
func controlLen(text []byte) int {
	if hasPrefix(text, "\x1b(B") {
		return len("\x1b(B")
	}
	if !hasPrefix(text, "\x1b[") {
		return 0
	}
	i := len("\x1b[")
	for i < len(text) && ' ' <= text[i] && text[i] < '@' {
		i++
	}
	if i == len(text) || text[i] < '@' || text[i] > '~' {
		return 0
	}
	return i + 1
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
	switch mark := trimRight(prefix); {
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
	switch {
	case hasSuffix(key, "=") || hasSuffix(key, `":`) || quote > 0 && text[quote-1] == '\\':
		n := stringLen(quoted)
		return unquote(quoted[:n]), n
	case quote < 0:
		return text, len(quoted)
	case quote+1 < len(text) && !isColumnBreak(rune(text[quote+1])) && text[quote+1] != ']':
		return trimSuffix(trimRight(text), `"`), len(quoted) // The marks inside are not escaped.
	}
	var field []byte
	for {
		part, rest, _ := bytes.Cut(text, []byte(`"`))
		if field = append(field, part...); !hasPrefix(rest, `"`) {
			return field, len(quoted) - len(rest)
		}
		field, text = append(field, '"'), rest[1:]
	}
}
