package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// record takes the message of a wrapper, which may hold several lines.
func (d *Decoder) record(text []byte, c *context) {
	var inner context
	for first := true; len(text) > 0; first = false {
		var line []byte
		line, text, _ = bytes.Cut(text, newline)
		inner = *c
		inner.layers++
		inner.sameRow = c.sameRow || !first && c.writer.Unordered
		d.peel(trimSuffix(line, "\r"), &inner)
		c.severity = 0 // Only the first line had a header.
	}
}

// peel takes the wrappers off one line, outermost first, and hands out what is inside.
func (d *Decoder) peel(line []byte, c *context) {
	if bytes.IndexByte(line, escape) >= 0 {
		line = withoutColour(line)
	}
	for rest := line; c.layers < maxLayers; c.layers++ {
		text := trimLeft(rest)
		if len(text) == 0 {
			return
		}
		// A paste may indent a line with a tab, but not a line inside its wrapper.
		if hasPrefix(rest, "\t") && (d.inValue || c.layers > 0) {
			d.continuation(trimRight(rest), c) // It is part of a value, whatever it holds.
			return
		}
		prefix := line[:max(0, len(line)-len(text))]
		header := klog.HeaderLen(text)
		if header > 0 || klog.BlockTokenLen(text) > 0 {
			d.anchored(text, header, prefix, c)
			return
		}
		if c.severity != 0 && text[0] != '{' {
			// A wrapper took the header off, so this is the message, whatever it holds.
			d.continuation(trimRight(text), c)
			return
		}
		inner, result := d.knownWrapper(text, c)
		if result == notMine {
			inner, result = d.unknownWrapper(rest, c)
		}
		if result == finished {
			return
		}
		rest = inner
	}
	d.refuse(c.number, causeLayers)
}

// An outcome says what became of an attempt to peel a wrapper.
type outcome uint8

const (
	notMine  outcome = iota // the text is not in that wrapper
	peeled                  // the text that was inside is returned
	finished                // the text was handed out, kept for later, or held nothing
)

func (d *Decoder) knownWrapper(text []byte, c *context) ([]byte, outcome) {
	if n := isoLen(text); n > 0 {
		return d.stamped(text, n, c)
	}
	switch {
	case text[0] == '{':
		return d.object(text, c)
	case hasPrefix(text, "[pod/"):
		return d.kubectlPrefix(text, c)
	case isLogrus(text) || hasPrefix(text, "level="):
		return d.logfmt(text, c)
	case isHealthCheck(text) || isPlainStart(text) || isLogrusConsole(text):
		d.ownLine(text, c)
		return nil, finished
	case isNotice(text):
		return nil, finished
	}
	if n := coreDNSLen(text); n > 0 {
		d.nameCoreDNS(c)
		return text[n:], peeled
	}
	if n := syslogLen(text); n > 0 {
		return d.syslog(text, n, c)
	}
	// A paste may have cut the time off a journal's line. Other such lines have an anchor.
	if tag, message := cutSyslogTag(text); tag.hasPID && isPlainStart(message) {
		return d.syslogMessage(tag, message, c)
	}
	if inner, ok := d.grepPrefix(text, c); ok {
		return inner, peeled
	}
	if inner, ok := d.podPrefix(text, c); ok {
		return inner, peeled
	}
	return nil, notMine
}

// unknownWrapper drops whatever stands before the first anchor.
func (d *Decoder) unknownWrapper(text []byte, c *context) ([]byte, outcome) {
	if unquoted := trimPrefix(text, "> "); len(unquoted) < len(text) {
		return unquoted, peeled
	}
	if mended := withoutMarkup(text); len(mended) < len(text) {
		return mended, peeled
	}
	at := nextAnchor(text, 0)
	if at < 0 || len(trimLeft(text[:at])) == 0 {
		// Spaces stay, since this may be the rest of a line that a terminal broke.
		d.continuation(text, c)
		return nil, finished
	}
	// The anchor may be in a JSON record, which says more than its keys would as a prefix.
	if brace := index(text[:at], `{"`); brace > 0 {
		at = brace
	}
	prefix := text[:at]
	d.learnFromPrefix(prefix, c)
	if hasSuffix(prefix, `"`) {
		d.quotedFields(text, c)
		return nil, finished
	}
	return withoutClosingMark(prefix, text[at:]), peeled
}

// quotedFields hands out each quoted value in text that begins with an anchor.
func (d *Decoder) quotedFields(text []byte, c *context) {
	for at := nextAnchor(text, 0); at >= 0; at = nextAnchor(text, at) {
		if at == 0 || text[at-1] != '"' {
			at++
			continue
		}
		field, n := unquoteField(text[:at-1], text[at-1:])
		d.record(field, c)
		at += n - 1
	}
}

// ownLine hands out a line that a process wrote without klog.
func (d *Decoder) ownLine(text []byte, c *context) {
	if isFlattened(text, 0, c) {
		d.unflatten(text, nil, cutAnywhere, c)
		return
	}
	d.continuation(trimRight(text), c)
}

// continuation hands out a line that is neither klog's nor a block's.
func (d *Decoder) continuation(text []byte, c *context) {
	if c.layers == 0 && d.block.goesOnIn(c) {
		d.block.copyTo(c)
	} else {
		d.block.writer = nil
	}
	d.handOut(text, c)
}
