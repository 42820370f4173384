package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// suspectLen is the length from which a line may be several that lost their ends.
const suspectLen = 16 << 10

// anchored takes text that begins with a klog header of the given length, or
// else with a block's token. It searches for more anchors only on a sign of
// flattening: that is faster, and a client can put a header in its user agent.
func (d *Decoder) anchored(text []byte, header int, prefix []byte, c *context) {
	if header > 0 {
		c.severity = 0
	}
	if header > 0 && lostPadding(text) || isFlattenedBlock(text[header:]) || mayBeFlattened(text, c) {
		d.unflatten(text, prefix, c)
		return
	}
	d.repair(text, header, c)
}

// mayBeFlattened weighs the signs that any kind of line can give.
func mayBeFlattened(text []byte, c *context) bool {
	return c.flattened || (c.suspect || len(text) > suspectLen) && hasUnquotedCut(text)
}

// lostPadding reports whether the spaces before a header's PID were collapsed.
func lostPadding(line []byte) bool {
	const pid, width = klog.ClockLen + 1, 7
	return line[pid] != ' ' && digitsLen(line[pid:]) < width
}

func isFlattenedBlock(message []byte) bool {
	n := klog.BlockTokenLen(message)
	if n == 0 {
		return false
	}
	body := trimLeft(message[n:])
	return !endsWell(trimRight(body)) || !isBlockHeader(body) && bytes.Contains(body, message[:n])
}

// hasUnquotedCut reports whether a line has another anchor outside its quoted values.
func hasUnquotedCut(text []byte) bool {
	for quotes := 0; ; {
		at := nextCut(text)
		if at == len(text) {
			return false
		}
		quotes += bytes.Count(text[:at], []byte(`"`)) - bytes.Count(text[:at], []byte(`\"`))
		if quotes%2 == 0 {
			return true
		}
		text = text[at:]
	}
}

// unflatten cuts text before each anchor. If the text had a prefix, so had each
// of its lines, and there it now stands at the end of the line before.
func (d *Decoder) unflatten(text, prefix []byte, c *context) {
	prefix = trimRight(trimLeft(prefix))
	for first := true; len(text) > 0; first = false {
		end := nextCut(text)
		line := text[:end]
		if text = text[end:]; len(text) > 0 || !first {
			line = trimLineEnd(trimLikePrefix(trimRight(line), prefix))
		}
		header := klog.HeaderLen(line)
		if !first {
			c.severity = 0
			if klog.BlockTokenLen(line) == 0 {
				c.stamp = Stamp{} // It was the time of another record.
			}
		}
		inner := *c
		d.repair(line, header, &inner)
	}
}

// nextCut returns the end of the line that starts text, where line ends are lost.
func nextCut(text []byte) int {
	header := klog.HeaderLen(text)
	token := klog.BlockTokenLen(text[header:])
	from := max(1, header+token)
	switch {
	case isOwnJSON(text):
		from = valueLen(text)
	case token > 0 && isBlockHeader(trimLeft(text[from:])):
		// A block's header runs to its total time, whatever its fields hold.
		fields, _, _ := bytes.Cut(text[from:], []byte("Trace["))
		from += max(0, index(fields, totalTime))
	}
	if at := nextAnchor(text, from); at >= 0 {
		return at
	}
	return len(text)
}

// lastCut returns a place near the end of text at which a line starts, or 0.
func lastCut(text []byte) int {
	const near = 64 << 10
	for _, from := range [...]int{max(1, len(text)-near), 1} {
		last := 0
		for at := nextAnchor(text, from); at >= 0; at = nextAnchor(text, at+1) {
			if !endsInHeader(text[:at]) {
				last = at
			}
		}
		if last > 0 {
			return last
		}
	}
	return 0
}

// trimLineEnd drops what stands in for the end of a line.
func trimLineEnd(line []byte) []byte {
	for _, end := range [...]string{`\n`, `\r`, "#012", "#015", "<br>", "<br/>"} {
		line = trimRight(trimSuffix(line, end))
	}
	return line
}

// trimLikePrefix drops the end of line if it differs from prefix in numbers only.
func trimLikePrefix(line, prefix []byte) []byte {
	i, j := len(line), len(prefix)
	for j > 0 {
		switch {
		case i == 0:
			return line
		case isDigit(line[i-1]) && isDigit(prefix[j-1]):
			for i > 0 && isDigit(line[i-1]) {
				i--
			}
			for j > 0 && isDigit(prefix[j-1]) {
				j--
			}
		case line[i-1] == prefix[j-1]:
			i, j = i-1, j-1
		default:
			return line
		}
	}
	if i == 0 || line[i-1] != ' ' {
		return line
	}
	return trimRight(line[:i])
}
