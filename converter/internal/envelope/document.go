package envelope

import (
	"bytes"
	"slices"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/converter/internal/shape"
)

// A document is JSON that is read as a stream, because it spans lines or is too
// long to hold. It keeps one record at a time, without its spaces. A record is
// an object at the top, or an element of a list. An object that turns out to
// hold a list, as {"events":[…]} does, is no record but the frame of one.
type document struct {
	c      context
	prefix []byte // what stood before the JSON on its line
	frames []byte // the brackets that are open around the records
	parent []byte // the keys that came before the current list

	record   []byte
	number   int64 // the line on which the record began
	inRecord bool
	depth    int // brackets open within the record
	// body is where the value of requestObject or responseObject began in the
	// record, while that is being read. It is dropped if it grows too long.
	body              int
	dropping, refused bool
	inString, escaped bool
}

const (
	maxFrames = 16
	// maxFrameLen bounds the keys that come before a list of records.
	maxFrameLen = 16 << 10
	// maxBody is the length of record from which an audit event's bodies are dropped.
	maxBody = maxRecord / 4
)

// startsJSON reports whether text begins an object, or a list of records.
func startsJSON(text []byte) bool {
	if !hasPrefix(text, "{") && !hasPrefix(text, "[") {
		return false
	}
	rest := trimLeft(text[1:])
	if len(rest) == 0 || rest[0] == '"' {
		return true
	}
	return text[0] == '[' && (rest[0] == '{' || rest[0] == '[')
}

// continuesJSON tells a line of pretty-printed JSON from a log line after a document that was cut.
func continuesJSON(text []byte) bool {
	scalar := trimSuffix(trimRight(text), ",")
	switch {
	case len(scalar) == 0 || startsJSON(text):
		return true
	case text[0] == '[':
		return hasPrefix(text, "[]") || !contains(scalar, " ")
	}
	isNumberOrWord := len(scalar) < 32 && !contains(scalar, " ")
	return isNumberOrWord || bytes.IndexByte([]byte(`{}]",`), text[0]) >= 0
}

// openDocument starts a document, unless the line is a record that is complete
// in itself, or too broken to be continued.
func (d *Decoder) openDocument(line []byte, c *context) bool {
	text := trimRight(trimLeft(line))
	if !startsJSON(text) || line[0] == '\t' { // klog indents the lines of a value with a tab.
		return false
	}
	if text[0] == '{' && !needsDocument(text) {
		return false
	}
	d.doc = &document{c: *c}
	d.doc.c.stamp = c.stamp.clone()
	return d.documentLine(text, c)
}

// needsDocument reports whether a line that opens an object goes on in the next,
// or holds a list of records. A process's own JSON does neither, even if it is cut.
func needsDocument(object []byte) bool {
	switch object[len(object)-1] {
	case '{', '[', ',':
		return !shape.StartsOwnJSON(object)
	case '}':
		return opensList(object)
	}
	return false
}

// opensList reports whether an object's first key holds a list.
func opensList(object []byte) bool {
	start := object[:min(len(object), 24)]
	at := bytes.IndexByte(start, '[')
	return at > 0 && endsInListKey(trimRight(start[:at]), 1)
}

// documentLine gives a line to the open document, or ends that and returns false.
func (d *Decoder) documentLine(line []byte, c *context) bool {
	followsCutRecord := d.doc.inRecord && len(d.doc.frames) == 0 && hasPrefix(line, `{"`)
	if followsCutRecord || !continuesJSON(trimLeft(line)) {
		d.closeDocument()
		return false
	}
	d.doc.c.number = c.number
	d.doc.write(d, line)
	d.endDocumentLine()
	return true
}

func (d *Decoder) endDocumentLine() {
	isComplete := !d.doc.inRecord && len(d.doc.frames) == 0
	isCut := d.doc.inString // A string cannot span lines.
	if isComplete || isCut {
		d.closeDocument()
	}
}

func (d *Decoder) closeDocument() {
	if doc := d.doc; doc != nil {
		d.doc = nil
		doc.close(d)
	}
}

// close takes what it can from a record that was cut short.
func (doc *document) close(d *Decoder) {
	if !doc.inRecord || doc.refused {
		return
	}
	// Other text can look like the start of JSON, as the diffs in a log of -v=4 do.
	var f fields
	f.read(doc.record, 0)
	isInList := len(doc.frames) > 0 && len(doc.record) > len("{")
	isLogRecord := f.message != nil && f.stamp.form != noStamp
	if isInList || isLogRecord || f.isOwn() {
		d.refuse(doc.number, causeCutJSON)
	}
	doc.endRecord(d)
}

func (doc *document) write(d *Decoder, p []byte) {
	for len(p) > 0 {
		if doc.inString {
			p = doc.stringPart(d, p)
			continue
		}
		if doc.refused || doc.dropping {
			p = doc.skip(p)
			if len(p) == 0 {
				return
			}
		}
		c := p[0]
		p = p[1:]
		switch {
		case isBlank(c):
		case doc.inRecord:
			doc.recordByte(d, c)
		default:
			doc.frameByte(d, c)
		}
	}
}

// skip passes quickly over what is not kept, up to a string or a closing bracket.
func (doc *document) skip(p []byte) []byte {
	for i, c := range p {
		switch c {
		case '{', '[':
			doc.depth++
		case '"', '}', ']':
			return p[i:]
		}
	}
	return nil
}

// stringPart reads on in a string, and returns the bytes after it.
func (doc *document) stringPart(d *Decoder, p []byte) []byte {
	n := 0
	for doc.inString && n < len(p) {
		if doc.escaped {
			doc.escaped, n = false, n+1
			continue
		}
		part := p[n:]
		if quote := bytes.IndexByte(part, '"'); quote >= 0 {
			part, doc.inString = part[:quote], false
		}
		n += len(part)
		backslashes := len(part) - len(bytes.TrimRight(part, `\`))
		if backslashes%2 == 1 {
			doc.inString, doc.escaped = true, true
		} else if !doc.inString {
			n++
		}
	}
	if doc.inRecord {
		doc.keep(d, p[:n]...)
		if !doc.inString && doc.depth == 0 {
			doc.endRecord(d)
		}
	}
	return p[n:]
}

// frameByte reads a byte between records.
func (doc *document) frameByte(d *Decoder, c byte) {
	inList := hasSuffix(doc.frames, "[")
	startsElement := inList && (c == '[' || c == '"')
	switch {
	case c == '{' || startsElement:
		doc.inRecord, doc.number = true, doc.c.number
		doc.recordByte(d, c)
	case c == '"':
		doc.inString = true
	case c == '[':
		doc.frames = append(doc.frames, c)
	case (c == ']' || c == '}') && len(doc.frames) > 0:
		doc.frames = doc.frames[:len(doc.frames)-1]
		if c == '}' {
			doc.parent = doc.parent[:0]
		}
	}
}

func (doc *document) recordByte(d *Decoder, c byte) {
	switch c {
	case '"':
		doc.inString = true
	case '{', '[':
		if c == '[' && doc.isAtListOfRecords() {
			doc.enterList()
			return
		}
		if doc.depth == 1 && doc.body == 0 && endsInBodyKey(doc.record) {
			doc.body = len(doc.record)
		}
		doc.depth++
		if doc.depth > maxNesting {
			doc.refuse(d, causeTooDeep)
		}
	case '}', ']':
		doc.depth--
	}
	doc.keep(d, c)
	if doc.depth == 1 && doc.body > 0 {
		doc.body, doc.dropping = 0, false
	}
	if doc.depth == 0 && !doc.inString {
		doc.endRecord(d)
	}
}

// isAtListOfRecords reports whether a list that opens here would hold records.
func (doc *document) isAtListOfRecords() bool {
	if doc.refused || doc.dropping || len(doc.frames) > maxFrames || len(doc.record) > maxFrameLen {
		return false
	}
	if !endsInListKey(doc.record, doc.depth) || shape.StartsOwnJSON(doc.record) {
		return false
	}
	isInAuditBody := doc.depth == 2 && contains(doc.record, `"auditID":`)
	return !isInAuditBody
}

// enterList turns the record into a frame.
func (doc *document) enterList() {
	doc.frames = append(append(doc.frames, "{{"[:doc.depth]...), '[')
	doc.parent = append(doc.parent[:0], doc.record...)
	doc.record, doc.inRecord, doc.depth, doc.body = doc.record[:0], false, 0, 0
}

// endsInListKey reports whether text ends in a key, at the given depth, that holds records.
func endsInListKey(text []byte, depth int) bool {
	text, ok := bytes.CutSuffix(text, []byte(`":`))
	if !ok || depth > 2 || text[0] != '{' {
		return false
	}
	key := text[bytes.LastIndexByte(text, '"')+1:]
	if depth == 2 { // Loki's data.result, and Elasticsearch's hits.hits.
		return string(key) == "result" || string(key) == "hits"
	}
	return roles[string(key)] == roleList
}

func hasNestedList(object []byte) bool {
	return contains(object, `"result":[`) || contains(object, `"hits":[`)
}

func endsInBodyKey(text []byte) bool {
	return hasSuffix(text, `equestObject":`) || hasSuffix(text, `esponseObject":`)
}

func (doc *document) keep(d *Decoder, text ...byte) {
	n := len(doc.record) + len(text)
	switch {
	case doc.dropping || doc.refused:
	case doc.body > 0 && n > maxBody:
		doc.record, doc.dropping = append(doc.record[:doc.body], "null"...), true
	case n > maxRecord:
		doc.refuse(d, causeTooLong)
	default:
		doc.record = append(doc.record, text...)
	}
}

func (doc *document) refuse(d *Decoder, cause string) {
	if !doc.refused {
		doc.refused = true
		d.refuse(doc.number, cause)
	}
}

func (doc *document) endRecord(d *Decoder) {
	record, c := doc.record, doc.c
	c.number, c.onlyLine, c.flattened = doc.number, false, false
	switch {
	case doc.refused:
	case c.layers >= maxLayers:
		d.refuse(c.number, causeLayers)
	case len(doc.prefix) > 0:
		d.peel(slices.Concat(doc.prefix, record), &c)
	case record[0] == '"':
		d.record(rawjson.Unquote(record), &c)
	case record[0] == '[':
		d.row(record, doc.parent, &c)
	case shape.StartsOwnJSON(record) && !relaysBlock(record):
		d.continuation(record, &c)
	default:
		_, isLogRecord := d.jsonRecord(record, doc.parent, &c)
		if !isLogRecord && !isAPIObject(record) {
			d.quotedFields(record, &c)
		}
	}
	doc.record, doc.depth, doc.body = record[:0], 0, 0
	doc.inRecord, doc.dropping, doc.refused = false, false, false
}
