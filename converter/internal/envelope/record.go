package envelope

import (
	"bytes"
	"encoding/json"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/converter/internal/shape"
	"github.com/klogspan/klogspan/internal/k8s"
)

// object peels text that begins with a brace.
func (d *Decoder) object(text []byte, c *context) ([]byte, outcome) {
	// Most lines of an audit log are of no interest, so they are not parsed here.
	mayBeSeveral := c.onlyLine || c.flattened
	if shape.StartsOwnJSON(text) && !mayBeSeveral && !relaysBlock(text) {
		c.severity = 0
		d.continuation(trimRight(text), c)
		return nil, finished
	}
	if d.docker(text, c) {
		return nil, finished
	}
	result := notMine
	var inner context
	for hasPrefix(text, "{") {
		inner = *c
		rest, ok := d.jsonRecord(text, nil, &inner)
		if !ok {
			break
		}
		text, result = trimLeft(trimPrefix(rest, ",")), finished
	}
	if result == notMine {
		if isAPIObject(text) {
			return nil, finished
		}
		return nil, notMine
	}
	if at := nextAnchor(text, 0); at >= 0 {
		d.unflatten(text[at:], text[:at], cutAnywhere, c)
	}
	return nil, finished
}

// isAPIObject recognises a Pod or its like. It may quote a crashed container's
// last lines, but is no log.
func isAPIObject(object []byte) bool {
	for key, value := range rawjson.Members(object) {
		if string(key) == "metadata" && hasPrefix(value, "{") {
			return true
		}
	}
	return false
}

// jsonRecord hands out the lines in the object that starts text, and returns what
// follows it. It returns false if the object is not a log record. If it is in a
// list, parent holds the keys that came before the list.
func (d *Decoder) jsonRecord(text, parent []byte, c *context) ([]byte, bool) {
	var f fields
	rest := trimPrefix(f.read(text, 0), "}")
	object := trimRight(text[:len(text)-len(rest)])
	// A wrapper's record may have a process's keys deeper down.
	isOwn := f.isOwn() && (f.message == nil || isOwnObject(object))
	hasNoLine := f.message == nil && f.guess == nil
	switch {
	case isOwn && !relaysBlock(object):
		c.severity = 0
		d.continuation(compact(object), c)
		return rest, true
	case f.has(roleRenamedAuditID):
		d.cloudAuditEvent(restoreAuditEvent(object), k8s.AKS, &f, c)
		return rest, true
	case f.has(roleCloudAudit):
		// Its labels name the object of the request, and not the writer.
		f.names = names{cluster: f.cluster}
		d.cloudAuditEvent(compact(object), k8s.GKE, &f, c)
		return rest, true
	case hasNoLine && (f.has(roleList) || hasNestedList(object)):
		doc := document{c: *c}
		doc.c.layers++
		doc.write(d, object)
		doc.close(d)
		return rest, true
	case hasNoLine, f.has(roleAPIEvent):
		return nil, false
	case f.message == nil:
		f.message = f.guess
	}
	if hasPrefix(rest, `, "`) || hasPrefix(rest, `,"`) {
		// The front of the row was cut off, and these are its outer keys.
		rest = trimPrefix(f.read(rest, 0), "}")
	}
	f.read(parent, 1)
	f.unordered = f.isExport()
	d.adopt(&f, c)
	d.message(&f, c)
	return rest, true
}

// relaysBlock recognises a block that a controller sent through zap, whose
// records otherwise look like etcd's.
//
//	{"level":"info","ts":"2025-03-14T09:26:54Z","logger":"klog","msg":"Trace[73]: …"}
func relaysBlock(object []byte) bool {
	const reach = 256
	start := object[:min(len(object), reach)]
	return hasPrefix(start, `{"level":`) && contains(start, `:"Trace[`) && !contains(start, `"auditID"`)
}

// cloudAuditEvent hands out an event that a cloud keeps in a form of its own.
func (d *Decoder) cloudAuditEvent(event []byte, cloud k8s.Platform, f *fields, c *context) {
	f.program, f.platform, f.unordered = []byte("kube-audit"), cloud, true
	d.adopt(f, c)
	d.continuation(event, c)
}

// adopt adds what a record says to the context of its message.
func (d *Decoder) adopt(f *fields, c *context) {
	c.writer = d.writer(c.writer, &f.names)
	if f.stamp.form != noStamp {
		c.stamp = f.stamp
	}
}

func (d *Decoder) message(f *fields, c *context) {
	text := d.scratch[c.layers][:0]
	switch f.message[0] {
	case '"':
		text, _ = rawjson.AppendUnquoted(text, f.message)
	case '{':
		text = append(text, f.message...)
	case '[': // The journal's form for bytes that are not UTF-8.
		for b := range rawjson.Elements(f.message) {
			text = append(text, byte(number(b)))
		}
	default:
		if f.ordered && string(f.message) == "null" {
			d.refuse(c.number, causeWithheld)
		}
		return
	}
	d.scratch[c.layers] = text
	// GKE turns the klog header into fields.
	headerInFields := f.has(roleSourceLocation) || f.has(roleSourceFile) || f.component != nil
	if headerInFields && !continuesRecord(text) {
		c.severity, c.site = f.severity, f.site()
	}
	if f.isDocker() {
		d.dockerMessage(f.stdStream, text, c)
		return
	}
	d.recordOrFragment(f.stdStream, text, !f.partial, c)
}

// continuesRecord reports whether klog would have written text with no header.
func continuesRecord(text []byte) bool {
	if klog.BlockTokenLen(text) > 0 {
		return !shape.IsBlockHeader(text)
	}
	return len(text) == 0 || isBlank(text[0]) || isHealthCheck(text)
}

// row reads a record that is an array: a row of CloudWatch Insights, or bare
// values, as Loki and Azure give them.
//
//	[{"field":"@timestamp","value":"2025-03-14 09:26:54.212"},{"field":"@message","value":"…"}]
//	["1741944414212480000","I0314 …"]
func (d *Decoder) row(array, parent []byte, c *context) {
	var object, last []byte
	for cell := range rawjson.Elements(array) {
		body := rawjson.StringBody(cell)
		isDate := len(body) > 0 && isoLen(body) == len(body)
		switch {
		case cell[0] == '{':
			for key, value := range rawjson.Members(cell) {
				if string(key) == "field" {
					last = rawjson.StringBody(value)
				} else if string(key) == "value" && last != nil {
					object, last = append(rawjson.AppendKey(object, string(last)), value...), nil
				}
			}
		case cell[0] != '"':
		case allDigits(body) || isDate:
			object = append(rawjson.AppendKey(object, "@timestamp"), cell...)
		case contains(body, " ") || hasPrefix(body, "{"):
			object = append(rawjson.AppendKey(object, "@message"), cell...)
		}
	}
	if object != nil {
		d.jsonRecord(append(object, '}'), parent, c)
	}
}

// compact drops the spaces that some writers put between keys and values.
func compact(object []byte) []byte {
	if !contains(object[:min(len(object), 64)], `": `) {
		return object
	}
	return compactAll(object)
}

func compactAll(object []byte) []byte {
	var tight bytes.Buffer
	if err := json.Compact(&tight, object); err != nil {
		return object
	}
	return tight.Bytes()
}
