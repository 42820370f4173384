package envelope

import (
	"slices"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

// A splitLine is a line that a container runtime or the journal cut into
// fragments, of which the last has not come yet.
type splitLine struct {
	gatherer
	stream string
	writer *Writer
	layers int
	latest int64 // the line of the input that held its latest fragment
}

// fragment adds a piece to its stream's split line. It returns false if the
// piece is a whole line, and so the caller's to deal with.
func (d *Decoder) fragment(stream, text []byte, last bool, c *context) bool {
	s := d.findSplit(stream, c)
	if c.flattened {
		return false
	}
	if s == nil {
		if last || len(d.split) > maxSplitLines {
			return false
		}
		s = &splitLine{stream: string(stream), writer: c.writer, layers: c.layers}
		d.split = append(d.split, s)
	}
	inner := *c
	inner.layers++
	s.latest = d.at.Lines
	s.add(d, text, &inner)
	if last {
		d.finishSplit(s)
	}
	return true
}

// recordOrFragment takes a wrapper's message, which may be a piece of a line.
func (d *Decoder) recordOrFragment(stream, text []byte, last bool, c *context) {
	kept := d.fragment(stream, text, last, c)
	if !kept {
		d.record(text, c)
	}
}

func (d *Decoder) findSplit(stream []byte, c *context) *splitLine {
	for _, s := range d.split {
		if s.writer == c.writer && s.layers == c.layers && s.stream == string(stream) {
			return s
		}
	}
	return nil
}

func (d *Decoder) finishSplit(s *splitLine) {
	i := slices.Index(d.split, s)
	d.split = slices.Delete(d.split, i, i+1)
	s.finish(d)
}

// expireSplit hands out, as they are, the lines that have waited too long.
func (d *Decoder) expireSplit() {
	for len(d.split) > 0 {
		oldest := d.split[0]
		if len(d.split) <= maxSplitLines && d.at.Lines-oldest.latest <= maxFragmentGap {
			return
		}
		d.finishSplit(oldest)
	}
}

// dockerMessage takes the log field of a json-file record, which is a fragment
// unless it ends in a newline.
func (d *Decoder) dockerMessage(stream, text []byte, c *context) {
	// Shippers write the same keys and drop the newline. Docker itself cuts only at 16 KiB.
	const dockerCut = 16 << 10
	s := d.findSplit(stream, c)
	if s != nil && !c.flattened && isAnchor(text) {
		// Docker replaces bytes that are not UTF-8, which changes a piece's length.
		wasReplaced := len(s.text) > dockerCut && contains(s.text, "\ufffd")
		cutByDocker := s.overlong || len(s.text)%dockerCut == 0 || wasReplaced
		if !cutByDocker && mayBeWhole(s.text) {
			d.finishSplit(s)
		}
	}
	d.recordOrFragment(stream, text, hasSuffix(text, "\n"), c)
}

// mayBeWhole is false where an anchor would be no surprise: after a header, or inside JSON.
func mayBeWhole(line []byte) bool {
	isOpenJSON := hasPrefix(line, "{") && !hasSuffix(line, "}")
	return !endsInHeader(line) && !isOpenJSON
}

// docker reads a record of Docker's json-file in its usual shape, in one pass.
//
//	{"log":"I0314 …\n","stream":"stderr","time":"2025-03-14T09:26:54.2125Z"}
func (d *Decoder) docker(text []byte, c *context) bool {
	const lead, streamKey, timeKey = `{"log":`, `,"stream":"`, `","time":"`
	if !hasPrefix(text, lead+`"`) {
		return false
	}
	message, n := rawjson.AppendUnquoted(d.scratch[c.layers][:0], text[len(lead):])
	d.scratch[c.layers] = message
	rest, ok := between(text[len(lead)+n:], streamKey, `"}`)
	if !ok || len(rest) < len("stderr") {
		return false
	}
	stream, rest := rest[:len("stderr")], rest[len("stderr"):]
	if !hasPrefix(rest, timeKey) || isoLen(rest[len(timeKey):]) != len(rest)-len(timeKey) {
		return false
	}
	c.stamp = Stamp{text: rest[len(timeKey):], form: localForm}
	d.dockerMessage(stream, message, c)
	return true
}
