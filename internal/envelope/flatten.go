package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/internal/klog"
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
	if c.flattened || header > 0 && lostPadding(text) || isFlattenedBlock(text[header:]) ||
		(c.suspect || len(text) > suspectLen) && hasUnquotedCut(text) {
		d.unflatten(text, prefix, c)
		return
	}
	d.repair(text, header, c)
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

// hasUnquotedCut reports whether a line's next anchor is outside any quoted value.
func hasUnquotedCut(text []byte) bool {
	at := nextCut(text)
	return at < len(text) && (bytes.Count(text[:at], []byte(`"`))-bytes.Count(text[:at], []byte(`\"`)))%2 == 0 ||
		at < len(text) && (hasSuffix(text[:at], `\n`) || nextCut(text[at:]) < len(text)-at)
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
	from := max(1, klog.HeaderLen(text))
	if isOwnJSON(text) {
		from = valueLen(text)
	}
	start := klog.HeaderLen(text)
	if n := klog.BlockTokenLen(text[start:]); n > 0 {
		from = start + n
		// A block's header runs to its total time, whatever its fields hold.
		if body := text[from:min(len(text), from+suspectLen)]; isBlockHeader(trimLeft(body)) {
			if total := index(body, totalTime); total >= 0 && !contains(body[:total], "Trace[") {
				from += total
			}
		}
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
