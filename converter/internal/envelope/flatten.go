package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/converter/internal/shape"
)

// Flattened text is several lines that have lost their ends. A client can put what
// looks like a log line in its user agent, so what stands in the middle of a line
// is no proof of that. Three things are, since no client can bring them about:
//
//  1. The whole input is one line, or the line is longer than any request.
//  2. The padding of the line's first klog header has been collapsed.
//  3. A block's ID comes again on its line. It is drawn at random when the block
//     is printed, so no client knows it. This proves only that the block was
//     flattened, and the line is cut at that ID alone.
//
// With the first two, the line must also go on outside its quoted values.

// anchored takes text that begins with a klog header of the given length, or
// else with a block's token.
func (d *Decoder) anchored(text []byte, header int, prefix []byte, c *context) {
	if header > 0 {
		c.severity = 0
	}
	switch {
	case isFlattened(text, header, c):
		d.unflatten(text, prefix, cutAnywhere, c)
	case isFlattenedBlock(text[header:]):
		d.unflatten(text, prefix, cutInBlock, c)
	default:
		d.reportUncut(text, header, c)
		d.repair(text, header, c)
	}
}

// isFlattened weighs the first two proofs.
func isFlattened(text []byte, header int, c *context) bool {
	collapsed := header > 0 && lostPadding(text)
	switch {
	case c.flattened, c.onlyLine && collapsed:
		return true
	case !c.onlyLine && !collapsed:
		return false
	}
	message := text[header:]
	token := klog.BlockTokenLen(message)
	if token == 0 {
		return goesOnUnquoted(text)
	}
	// A block's fields have no quotes around them, so only its ending can tell.
	isWholeHeader := shape.IsBlockHeader(message) && shape.TraceEndsWell(trimRight(message[token:]))
	return c.onlyLine && !isWholeHeader && !isFlattenedBlock(message)
}

// lostPadding reports whether the spaces before a header's PID were collapsed.
func lostPadding(line []byte) bool {
	const pid, width = klog.ClockLen + 1, 7
	return line[pid] != ' ' && digitsLen(line[pid:]) < width
}

// isFlattenedBlock weighs the third proof. END holds nothing that a client
// chose, nor do the steps before 1.19, so any text after those counts too.
func isFlattenedBlock(message []byte) bool {
	token := klog.BlockTokenLen(message)
	if token == 0 {
		return false
	}
	body := message[token:]
	if shape.KindOfTrace(body) == shape.TraceTimed {
		return shape.TraceLen(body) != len(body)
	}
	return bytes.Contains(body, message[:token])
}

// reportUncut tells the user of a long line that may be a flattened log, pasted
// among other lines, for which there is no proof.
func (d *Decoder) reportUncut(text []byte, header int, c *context) {
	const longestUsual = 16 << 10
	if len(text) > longestUsual && klog.BlockTokenLen(text[header:]) == 0 && goesOnUnquoted(text) {
		d.refuse(c.number, causeUncut)
	}
}

// goesOnUnquoted reports whether a line has another anchor outside its quoted values.
func goesOnUnquoted(text []byte) bool {
	from := cutAnywhere.searchFrom(text)
	anchor := nextAnchor(text, from)
	if shape.StartsOwnJSON(text) {
		return anchor >= 0
	}
	for at := 0; anchor >= 0; {
		quote := bytes.IndexByte(text[at:anchor], '"')
		if quote < 0 {
			return true
		}
		at += quote + rawjson.StringLen(text[at+quote:])
		if at > anchor {
			anchor = nextAnchor(text, at)
		}
	}
	return false
}

// A cutRule says where flattened text may be cut.
type cutRule uint8

const (
	cutAnywhere cutRule = iota // before each anchor
	cutInBlock                 // before the first line's own token, up to the block's end
)

// unflatten cuts text into lines. If the text had a prefix, so had each of its
// lines, and there it now stands at the end of the line before.
func (d *Decoder) unflatten(text, prefix []byte, rule cutRule, c *context) {
	prefix = trimRight(trimLeft(prefix))
	for first := true; len(text) > 0; first = false {
		header := klog.HeaderLen(text)
		if rule == cutInBlock && isPastClientsText(text[header:], c) {
			rule = cutAnywhere
		}
		end := rule.lineLen(text)
		line := text[:end]
		text = text[end:]
		if len(text) > 0 || !first {
			line = trimLineEnd(trimLikePrefix(trimRight(line), prefix))
		}
		if !first {
			c.severity = 0
			if klog.BlockTokenLen(line) == 0 {
				c.stamp = Stamp{} // It was the time of another record.
			}
		}
		inner := *c
		d.repair(line, klog.HeaderLen(line), &inner)
	}
}

// isPastClientsText reports whether a flattened block has come to its END. In an
// input of one line, other lines may also follow a block whose END is missing.
func isPastClientsText(message []byte, c *context) bool {
	body := message[klog.BlockTokenLen(message):]
	return shape.KindOfTrace(body) == shape.TraceTimed || c.onlyLine && !isFlattenedBlock(message)
}

// lineLen returns the length of the line that starts text.
func (r cutRule) lineLen(text []byte) int {
	from := r.searchFrom(text)
	if r == cutInBlock {
		token := text[klog.HeaderLen(text):from]
		before, _, _ := bytes.Cut(text[from:], token)
		return from + len(before)
	}
	if at := nextAnchor(text, from); at >= 0 {
		return at
	}
	return len(text)
}

// searchFrom returns the first place at which a second line could start.
func (r cutRule) searchFrom(text []byte) int {
	if shape.StartsOwnJSON(text) {
		return rawjson.ValueLen(text)
	}
	header := klog.HeaderLen(text)
	from := max(1, header+klog.BlockTokenLen(text[header:]))
	if r == cutAnywhere && shape.IsBlockHeader(text[header:]) {
		// A block's header runs at least to its total time, whatever its fields hold.
		fields, _, _ := bytes.Cut(text[from:], []byte("Trace["))
		from += max(0, index(fields, shape.TotalTime))
	}
	return from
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
