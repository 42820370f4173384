package envelope

import (
	"bytes"
	"unicode"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/internal/k8s"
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
		if tagged := rest[len(" stderr "):]; startsWithCRITag(tagged) {
			c.stamp = Stamp{text: text[:n], form: localForm}
			return d.criLine(rest[1:len(" stderr")], tagged, c)
		}
	}
	if hasOwnTime(text) {
		d.ownLine(text, c)
		return nil, finished
	}
	if len(rest) > 0 && rest[0] != ' ' {
		return nil, notMine
	}
	// A stamp in RFC 3339 is the runtime's, which is nearer the truth than a shipper's.
	isRFC3339 := text[len("2025-03-14")] == 'T'
	if c.stamp.form == noStamp || isRFC3339 {
		c.stamp = Stamp{text: text[:n], form: localForm}
	}
	rest = trimPrefix(rest, " ")
	if isAnchor(rest) {
		return rest, peeled
	}
	if inner, ok := d.lokiLabels(rest, c); ok {
		return inner, peeled
	}
	if tag, inner := cutSyslogTag(rest); tag.isCertain(inner) {
		return d.syslogMessage(tag, inner, c)
	}
	return rest, peeled
}

// startsWithCRITag looks for F, a full line, or P, a part. More tags may follow a colon.
func startsWithCRITag(text []byte) bool {
	if !hasPrefix(text, "F") && !hasPrefix(text, "P") {
		return false
	}
	return len(text) == 1 || text[1] == ' ' || text[1] == ':'
}

func (d *Decoder) criLine(stream, tagged []byte, c *context) ([]byte, outcome) {
	end := 1
	for end < len(tagged) && tagged[end] != ' ' {
		end++
	}
	text, last := tagged[min(end+1, len(tagged)):], tagged[0] == 'F'
	if last && len(d.split) == 0 { // the usual case, which is worth saving a call
		return text, peeled
	}
	if d.fragment(stream, text, last, c) {
		return nil, finished
	}
	return text, peeled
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
		end := rawjson.StringLen(rest)
		f.name(roleOf(key), rawjson.StringBody(rest[:end]))
		text = trimLeft(trimPrefix(rest[end:], ","))
	}
	c.writer = d.writer(c.writer, &f.names)
	return bytes.TrimLeft(text[1:], " "), true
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
	message, n := rawjson.AppendUnquoted(d.scratch[c.layers][:0], quoted)
	d.scratch[c.layers] = message
	after := quoted[n:]
	isRelayed := isAnchor(message) || indexUnquoted(after, " stream=std") >= 0 || indexUnquoted(after, " subsys=klog") >= 0
	if !isRelayed || isFlattened(text, 0, c) {
		d.ownLine(text, c)
		return nil, finished
	}
	if isLogrus(text) && c.stamp.form == noStamp {
		c.stamp = Stamp{text: text[len(`time="`):at], form: localForm}
	}
	if at := indexUnquoted(after, " component="); at >= 0 {
		component, _, _ := bytes.Cut(after[at+len(" component="):], []byte(" "))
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
		fromGrep := string(text) == "--"
		fromJournal := hasPrefix(text, "-- ") && hasSuffix(text, " --")
		fromStern := hasPrefix(text[1:], " ") && contains(text, " › ")
		return fromGrep || fromJournal || fromStern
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
		isSeparator := sep == ':' || sep == '-'
		if !isSeparator || i == 0 {
			continue
		}
		file, rest := text[:i], text[i+1:]
		n := digitsLen(rest)
		hasLineNumber := n > 0 && n < len(rest) && rest[n] == sep
		if hasLineNumber && !startsLine(rest) {
			rest = rest[n+1:]
		}
		switch {
		case !startsLine(rest):
		case allDigits(file):
			return rest, true
		case isFileName(file):
			c.writer = d.writer(c.writer, &names{file: file})
			return rest, true
		}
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
		words[i], text = cutWord(text)
		if !isDNSName(words[i]) {
			return nil, false
		}
		bar := trimLeft(text)
		switch {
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
	suffix, isNamedAfter := bytes.CutPrefix(pod, container)
	return isNamedAfter && hasPrefix(suffix, "-") || startsLine(cutShortTime(rest))
}

// cutShortTime drops stern's "03-14 09:26:54 ", which says less than klog's header.
func cutShortTime(text []byte) []byte {
	const n = len("03-14 09:26:54 ")
	if len(text) < n {
		return text
	}
	hasDate := text[2] == '-' && text[5] == ' '
	if hasDate && isClock(text[6:]) && text[n-1] == ' ' {
		return text[n:]
	}
	return text
}

func isDNSName(word []byte) bool {
	for _, c := range word {
		isLower := 'a' <= c && c <= 'z'
		if !isLower && !isDigit(c) && c != '-' && c != '.' {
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
		program, pid, _ := bytes.Cut(word, []byte("["))
		if hasSuffix(pid, "]:") && number(pid) > 0 && isDNSName(program) {
			n := names{program: program}
			if isDNSName(previous) {
				n.node = previous
			}
			c.writer = d.writer(c.writer, &n)
			return
		}
		// Prose speaks of the datastore too often for the word alone to name a writer.
		name := bytes.Trim(word, "[]():")
		isDatastore := string(name) == k8s.ServiceEtcd || string(name) == k8s.ServiceKine
		if isDNSName(name) && k8s.ComponentOf(name) != "" && !isDatastore {
			c.writer = d.writer(c.writer, &names{stream: name})
			return
		}
		previous = word
	}
}

func isColumnBreak(r rune) bool {
	switch r {
	case ' ', '\t', ',', ';', '|', '"', '=':
		return true
	}
	return false
}
