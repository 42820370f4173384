package envelope

import "bytes"

var byteOrderMark = []byte("\ufeff")

// physicalLine takes a line of the input, of at most maxRecord bytes.
func (d *Decoder) physicalLine(line []byte, c *context) {
	if d.entry != nil && d.entryLine(line) {
		return
	}
	for len(line) > 0 && (line[len(line)-1] == '\r' || line[len(line)-1] == '\n') {
		line = line[:len(line)-1]
	}
	if d.state.CarriageReturns && contains(line, "\n") {
		d.record(line, c) // The input has both kinds of line end.
		return
	}
	if d.state.WrapWidth > 0 {
		d.unwrap(line, c)
		return
	}
	d.wholeLine(line, c)
}

// wholeLine gives a line to the form that is open, or opens one, or peels it.
func (d *Decoder) wholeLine(line []byte, c *context) {
	if len(line) > 0 && line[0] == byteOrderMark[0] {
		line = bytes.TrimPrefix(line, byteOrderMark) // Files that were joined have several.
	}
	switch {
	case d.doc != nil && d.documentLine(line, c):
	case d.table != nil && d.tableLine(line, c):
	case len(line) == 0:
	case len(line) > 1 && isDigit(line[1]), hasPrefix(line, `{"log":"`) && hasSuffix(line, `"}`):
		d.peel(line, c) // The usual lines: klog's, and those of CRI and Docker.
	case d.openDocument(line, c), d.openSection(line), d.openEntry(line, c), d.openTable(line):
	case d.section != nil && d.section.starred:
		d.peel(trimPrefix(trimPrefix(line, "*"), " "), c)
	default:
		d.peel(line, c)
	}
}

// A section is the part of a dump that holds one container's log.
type section struct {
	writer *Writer
	// starred is true where minikube puts "* " before every line.
	starred bool
}

// openSection reads the headings of minikube, tail and kubectl cluster-info dump:
//
//	==> kube-apiserver [0d1c2b3a4958] <==
//	==== START logs for container etcd of pod kube-system/etcd-cp1 ====
func (d *Decoder) openSection(line []byte) bool {
	heading := trimPrefix(line, "* ")
	if !hasPrefix(heading, "==") {
		return false
	}
	starred := len(heading) < len(line)
	heading = bytes.TrimSpace(heading)
	var n names
	if title, ok := between(heading, "==> ", " <=="); ok {
		name, id, hasID := bytes.Cut(title, []byte(" ["))
		switch {
		case hasID:
			n.container, n.containerID = name, bytes.Trim(id, `"]`)
		case string(name) == "Last Start":
			n.program = []byte("minikube")
		default:
			n.file = name
		}
	} else if title, ok := between(heading, "==== START logs for container ", " ===="); ok {
		n.container, title, _ = bytes.Cut(title, []byte(" of pod "))
		n.namespace, n.pod, _ = bytes.Cut(title, []byte("/"))
	} else if hasPrefix(heading, "==== END logs for ") {
		d.section, d.block.writer = nil, nil
		return true
	} else {
		return false
	}
	d.section, d.block.writer = &section{d.writer(d.root, &n), starred}, nil
	if d.idle() && d.state.WrapWidth == 0 {
		d.restart = d.at
	}
	return true
}
