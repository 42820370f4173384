package envelope

import (
	"bytes"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

// A syslogTag is the "cp1 k3s[812]: " after a syslog stamp.
type syslogTag struct {
	host, program []byte
	hasPID        bool
}

func cutSyslogTag(text []byte) (syslogTag, []byte) {
	host, rest := cutWord(text)
	tag, message := cutWord(rest)
	if tag == nil && len(rest) < maxHeaderLen {
		tag, message = rest, nil
	}
	if host == nil || hasSuffix(host, ":") || !hasSuffix(tag, ":") || isAnchor(rest) {
		return syslogTag{}, text
	}
	program, pid, _ := bytes.Cut(tag[:len(tag)-1], []byte("["))
	return syslogTag{host, program, number(pid) > 0}, message
}

// isCertain tells a tag from two words of a message, where the stamp before them
// is not syslog's own. The kernel has no PID.
func (t syslogTag) isCertain(message []byte) bool {
	return t.hasPID || string(t.program) == "kernel" || t.program != nil && isAnchor(message)
}

// syslog peels "Mar 14 09:26:54 cp1 k3s[812]: ", whose date has n bytes.
func (d *Decoder) syslog(text []byte, n int, c *context) ([]byte, outcome) {
	tag, message := cutSyslogTag(trimPrefix(text[n:], " "))
	if tag.program == nil {
		return nil, notMine
	}
	if c.stamp.form == noStamp {
		c.stamp = Stamp{text: text[:n], form: syslogForm}
	}
	return d.syslogMessage(tag, message, c)
}

// journalCut is the default of journald's LineMax. The rest of a longer line is
// the next message, and nothing marks it in journalctl's text.
const journalCut = 48 << 10

func (d *Decoder) syslogMessage(tag syslogTag, message []byte, c *context) ([]byte, outcome) {
	c.writer = d.writer(c.writer, &names{node: tag.host, program: tag.program})
	if d.fragment(nil, message, len(message) != journalCut, c) {
		return nil, finished
	}
	if !contains(message, "#0") {
		return message, peeled
	}
	d.escapedMessage(message, c)
	return nil, finished
}

// rsyslog writes control characters in octal, and leaves "#" as it is. So a
// client can send these codes too.
const (
	octalNewline = "#012"
	octalReturn  = "#015"
	octalTab     = "#011"
	octalColour  = "#033["
)

// escapedMessage takes a message that may be one write of several lines. It has
// only one header, so a later line is never taken for a record of its own.
func (d *Decoder) escapedMessage(message []byte, c *context) {
	message = trimSuffix(trimSuffix(replace(message, octalColour, "\x1b["), octalNewline), octalReturn)
	if klog.BlockTokenLen(message[klog.HeaderLen(message):]) > 0 {
		d.record(message, c) // It is cut at its ID, as any flattened block is.
		return
	}
	first, rest := cutEscapedLine(message)
	d.record(first, c)
	for len(rest) > 0 {
		var line []byte
		line, rest = cutEscapedLine(rest)
		line = trimRight(replace(line, octalTab, "\t"))
		if len(line) > 0 {
			inner := *c
			inner.layers++
			d.continuation(line, &inner)
		}
	}
}

// cutEscapedLine cuts text at the first newline code that is outside quotes, and
// is followed by a line that goes on with a record.
func cutEscapedLine(text []byte) (line, rest []byte) {
	for at := 0; at < len(text); at++ {
		switch {
		case text[at] == '"':
			at += rawjson.StringLen(text[at:]) - 1
		case hasPrefix(text[at:], octalNewline) && isLaterLine(text[at+len(octalNewline):]):
			return text[:at], text[at+len(octalNewline):]
		}
	}
	return text, nil
}

// isLaterLine recognises the lines of a multi-line value, of indented JSON, and of
// a list of health checks.
func isLaterLine(text []byte) bool {
	return hasPrefix(text, octalTab) || hasPrefix(text, " ") || hasPrefix(text, "}") || isHealthCheck(text)
}
