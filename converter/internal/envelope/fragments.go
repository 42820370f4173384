package envelope

import "slices"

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
	if c.flattened || s == nil && (last || len(d.split) > maxSplitLines) {
		return false
	}
	if s == nil {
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
	for len(d.split) > maxSplitLines || len(d.split) > 0 && d.at.Lines-d.split[0].latest > maxFragmentGap {
		d.finishSplit(d.split[0])
	}
}

// dockerMessage takes the log field of a json-file record, which is a fragment
// unless it ends in a newline.
func (d *Decoder) dockerMessage(stream, text []byte, c *context) {
	// Shippers write the same keys and drop the newline. Docker itself cuts only at 16 KiB.
	const dockerCut = 16 << 10
	if s := d.findSplit(stream, c); s != nil && !c.flattened && isAnchor(text) {
		if !s.overlong && len(s.text)%dockerCut != 0 && mayBeWhole(s.text) {
			d.finishSplit(s)
		}
	}
	if !d.fragment(stream, text, hasSuffix(text, "\n"), c) {
		d.record(text, c)
	}
}

// mayBeWhole is false where an anchor would be no surprise: after a header, or inside JSON.
func mayBeWhole(line []byte) bool {
	return !endsInHeader(line) && (!hasPrefix(line, "{") || hasSuffix(line, "}"))
}

// docker reads a record of Docker's json-file in its usual shape, in one pass.
//
//	{"log":"I0314 …\n","stream":"stderr","time":"2025-03-14T09:26:54.2125Z"}
func (d *Decoder) docker(text []byte, c *context) bool {
	const lead, streamKey, timeKey = `{"log":`, `,"stream":"`, `","time":"`
	if !hasPrefix(text, lead+`"`) {
		return false
	}
	message, n := appendUnquoted(d.scratch[c.layers][:0], text[len(lead):])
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
