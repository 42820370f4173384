package envelope

import (
	"bytes"
	"unicode"
)

// stamped peels the wrappers that begin with a date of n bytes:
//
//	2025-03-14T09:26:54.2125Z stderr F …              CRI
//	2025-03-14T09:26:54.212500000Z …                  kubectl --timestamps
//	2025-03-14T09:26:54+0000 cp1 k3s[812]: …          journalctl -o short-iso
//	2025-03-14T09:26:54Z {pod="etcd-cp1"} …           logcli
func (d *Decoder) stamped(text []byte, n int, c *context) ([]byte, outcome) {
	rest := text[n:]
	if hasPrefix(rest, " stderr ") || hasPrefix(rest, " stdout ") {
		if tag := rest[len(" stderr "):]; len(tag) > 0 && (tag[0] == 'F' || tag[0] == 'P') && (len(tag) == 1 || tag[1] == ' ' || tag[1] == ':') {
			c.stamp = Stamp{text: text[:n], form: localForm}
			return d.criLine(rest[1:len(" stderr")], tag, c)
		}
	}
	if keepsItsTime(text, n) {
		d.ownLine(text, c)
		return nil, finished
	}
	if len(rest) > 0 && rest[0] != ' ' {
		return nil, notMine
	}
	if c.stamp.form == noStamp || text[10] == 'T' && c.severity == 0 {
		c.stamp = Stamp{text: text[:n], form: localForm}
	}
	rest = trimPrefix(rest, " ")
	if isAnchor(rest) {
		return rest, peeled
	}
	if inner, ok := d.lokiLabels(rest, c); ok {
		return inner, peeled
	}
	if tag, inner := cutSyslogTag(rest); tag.hasPID || tag.program != nil && isAnchor(inner) {
		return d.syslogMessage(tag, inner, c)
	}
	return rest, peeled
}

func (d *Decoder) criLine(stream, tagged []byte, c *context) ([]byte, outcome) {
	end := 1
	for end < len(tagged) && tagged[end] != ' ' {
		end++
	}
	text, last := tagged[min(end+1, len(tagged)):], tagged[0] == 'F'
	if last && len(d.split) == 0 || !d.fragment(stream, text, last, c) {
		return text, peeled
	}
	return nil, finished
}

// kubectlPrefix peels "[pod/etcd-cp1/etcd] ".
func (d *Decoder) kubectlPrefix(text []byte, c *context) ([]byte, outcome) {
	path, rest, ok := bytes.Cut(text[len("[pod/"):], []byte("]"))
	if !ok {
		return nil, notMine
	}
	var n names
	n.pod, n.container, _ = bytes.Cut(path, []byte("/"))
	c.writer = d.writer(c.writer, &n)
	return trimPrefix(rest, " "), peeled
}

// lokiLabels peels `{namespace="kube-system", pod="etcd-cp1"}` and its padding.
func (d *Decoder) lokiLabels(text []byte, c *context) ([]byte, bool) {
	if len(text) < 2 || text[0] != '{' || text[1] == '"' {
		return nil, false
	}
	f := fields{names: names{unordered: true}}
	for text = text[1:]; !hasPrefix(text, "}"); {
		key, rest, ok := bytes.Cut(text, []byte("="))
		if !ok || !hasPrefix(rest, `"`) {
			return nil, false
		}
		end := stringLen(rest)
		f.name(roleOf(key), stringBody(rest[:end]))
		text = trimLeft(trimPrefix(rest[end:], ","))
	}
	c.writer = d.writer(c.writer, &f.names)
	return trimLeft(text[1:]), true
}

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

func (d *Decoder) syslogMessage(tag syslogTag, message []byte, c *context) ([]byte, outcome) {
	c.writer = d.writer(c.writer, &names{node: tag.host, program: tag.program})
	if !contains(message, "#0") {
		return message, peeled
	}
	// rsyslog writes control characters in octal.
	for _, code := range [...][2]string{{"#012", "\n"}, {"#011", "\t"}, {"#015", "\r"}, {"#033", "\x1b"}} {
		message = replace(message, code[0], code[1])
	}
	d.record(message, c)
	return nil, finished
}

// logfmt unwraps a record that quotes another logger's line, and hands out any other whole.
//
//	time="2025-03-14 09:26:54" level=info msg="I0314 …" component=kube-apiserver stream=stderr
//	level=info msg="Trace[1997856003]: …" subsys=klog
func (d *Decoder) logfmt(text []byte, c *context) ([]byte, outcome) {
	at := index(text, ` msg="`)
	if at < 0 {
		d.ownLine(text, c)
		return nil, finished
	}
	quoted := text[at+len(" msg="):]
	message, n := appendUnquoted(d.scratch[c.layers][:0], quoted)
	d.scratch[c.layers] = message
	after := quoted[n:]
	relayed := contains(after, " stream=std") || contains(after, " subsys=klog")
	if !relayed && !isAnchor(message) || (c.suspect || c.flattened) && nextAnchor(after, 0) >= 0 {
		d.ownLine(text, c)
		return nil, finished
	}
	if isLogrus(text) && c.stamp.form == noStamp {
		c.stamp = Stamp{text: text[len(`time="`):at], form: localForm}
	}
	if _, component, ok := bytes.Cut(after, []byte(" component=")); ok {
		component, _, _ = bytes.Cut(component, []byte(" "))
		c.writer = d.writer(c.writer, &names{program: bytes.Trim(component, `"`)})
	}
	d.record(message, c)
	return nil, finished
}

// coreDNSLen returns the length of the "[INFO] plugin/kubernetes: " that starts text, or 0.
func coreDNSLen(text []byte) int {
	const plugin = "] plugin/kubernetes: "
	if !hasPrefix(text, "[") {
		return 0
	}
	if at := index(text[:min(len(text), len("[WARNING"+plugin))], plugin); at > 0 {
		return at + len(plugin)
	}
	return 0
}

func (d *Decoder) nameCoreDNS(c *context) {
	if c.writer.Service != "coredns" {
		c.unprefixed, c.writer = c.writer, d.writer(c.writer, &names{program: []byte("coredns")})
	}
}

// isNotice recognises what grep, journalctl, stern, minikube and Markdown add between lines.
func isNotice(text []byte) bool {
	switch text[0] {
	case '-', '+':
		text = trimRight(text)
		return string(text) == "--" || hasPrefix(text, "-- ") && hasSuffix(text, " --") || len(text) > 1 && text[1] == ' ' && contains(text, " › ")
	case '*':
		return len(trimRight(text)) == 1
	case '`':
		fence, ok := bytes.CutPrefix(trimRight(text), []byte("```"))
		return ok && !contains(fence, " ")
	}
	return false
}

// grepPrefix peels "a.log:", "a.log:12:" and "12:", and the same with hyphens,
// as grep writes them before lines of context.
func (d *Decoder) grepPrefix(text []byte, c *context) ([]byte, bool) {
	for i, sep := range text[:min(len(text), 512)] {
		if sep == ' ' || sep == '"' || sep == '\t' {
			break
		}
		if sep != ':' && sep != '-' || i == 0 {
			continue
		}
		file, rest := text[:i], text[i+1:]
		if n := digitsLen(rest); !startsLine(rest) && n > 0 && n < len(rest) && rest[n] == sep {
			rest = rest[n+1:]
		}
		if !startsLine(rest) || !allDigits(file) && !isFileName(file) {
			continue
		}
		if !allDigits(file) {
			c.writer = d.writer(c.writer, &names{file: file})
		}
		return rest, true
	}
	return nil, false
}

// isFileName rules out a time, which would make a new writer of every line.
func isFileName(name []byte) bool {
	const drive = len("C:")
	return bytes.ContainsFunc(name, unicode.IsLetter) && !contains(name[min(len(name), drive):], ":")
}

// podPrefix peels the names that stern, Compose and `aws logs tail` put first:
//
//	[kube-system ]etcd-cp1 etcd [03-14 09:26:54 ]…
//	etcd-1  | …
//	kube-apiserver-0a1b2c3d4e5f60718293a4b5c6d7e8f9 …
func (d *Decoder) podPrefix(text []byte, c *context) ([]byte, bool) {
	var words [3][]byte
	var n names
	for i := range words {
		if words[i], text = cutWord(text); !isDNSName(words[i]) {
			return nil, false
		}
		switch bar := trimLeft(text); {
		case i == 0 && hasPrefix(bar, "| ") && contains(words[0], "-"):
			n.instance, text = words[0], bar[len("| "):]
		case i == 0 && isCloudWatchStream(words[0]):
			n.stream = words[0]
		case i > 0 && isPodAndContainer(words[i-1], words[i], text):
			n.pod, n.container = words[i-1], words[i]
			if i == 2 {
				n.namespace = words[0]
			}
			text = cutShortTime(text)
		default:
			continue
		}
		c.writer = d.writer(c.writer, &n)
		return text, true
	}
	return nil, false
}

func isPodAndContainer(pod, container, rest []byte) bool {
	if !contains(pod, "-") {
		return false
	}
	// Without an anchor after them, two words must be clearly a pod and its container.
	return startsLine(cutShortTime(rest)) || len(pod) > len(container) && bytes.HasPrefix(pod, container) && pod[len(container)] == '-'
}

// cutShortTime drops stern's "03-14 09:26:54 ", which says less than klog's header.
func cutShortTime(text []byte) []byte {
	const n = len("03-14 09:26:54 ")
	if len(text) >= n && text[2] == '-' && text[5] == ' ' && isClock(text[6:]) && text[n-1] == ' ' {
		return text[n:]
	}
	return text
}

func isDNSName(word []byte) bool {
	for _, c := range word {
		if (c < 'a' || c > 'z') && !isDigit(c) && c != '-' && c != '.' {
			return false
		}
	}
	return len(word) > 0 && isLetter(word[0])
}

// longestPrefix is the length past which text before an anchor is only debris.
const longestPrefix = 1024

// learnFromPrefix takes what it can from a prefix of unknown form.
func (d *Decoder) learnFromPrefix(prefix []byte, c *context) {
	if len(prefix) > longestPrefix {
		return
	}
	if c.stamp.form == noStamp {
		c.stamp = Stamp{text: prefix, form: prefixForm}
	}
	if hasSuffix(prefix, "] plugin/kubernetes: ") {
		d.nameCoreDNS(c)
		return
	}
	var previous []byte
	for word := range bytes.FieldsFuncSeq(prefix, isColumnBreak) {
		if program, pid, ok := bytes.Cut(word, []byte("[")); ok && hasSuffix(pid, "]:") && number(pid) > 0 && isDNSName(program) {
			n := names{program: program}
			if isDNSName(previous) {
				n.node = previous
			}
			c.writer = d.writer(c.writer, &n)
			return
		}
		// Prose speaks of etcd too often for the word alone to name a writer.
		if name := bytes.Trim(word, "[]():"); isDNSName(name) && componentOf(name) != "" && string(name) != "etcd" {
			c.writer = d.writer(c.writer, &names{stream: name})
			return
		}
		previous = word
	}
}

func isColumnBreak(r rune) bool {
	return r == ' ' || r == '\t' || r == ',' || r == ';' || r == '|' || r == '"' || r == '='
}
