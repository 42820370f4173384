package envelope

import (
	"bytes"
	"unicode"

	"github.com/klogspan/klogspan/internal/k8s"
)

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
	if hasPrefix(heading, "==== END logs for ") {
		d.section, d.block.writer = nil, nil
		return true
	}
	n, ok := namesInHeading(heading)
	if !ok {
		return false
	}
	d.section, d.block.writer = &section{d.writer(d.root, &n), starred}, nil
	if d.remembersNothing() && d.state.WrapWidth == 0 {
		d.restart = d.at
	}
	return true
}

func namesInHeading(heading []byte) (n names, ok bool) {
	if title, ok := between(heading, "==== START logs for container ", " ===="); ok {
		n.container, title, _ = bytes.Cut(title, []byte(" of pod "))
		n.namespace, n.pod, _ = bytes.Cut(title, []byte("/"))
		return n, true
	}
	title, ok := between(heading, "==> ", " <==")
	if !ok {
		return n, false
	}
	name, id, hasID := bytes.Cut(title, []byte(" ["))
	switch {
	case hasID:
		// The ID keeps a container that has ended apart from its successor.
		n.container, n.containerID = name, bytes.Trim(id, `"]`)
	case k8s.ComponentOf(name) == string(name):
		n.program = name
	case isMinikubeTitle(name):
		n.program = []byte("minikube")
	default:
		n.file = name
	}
	return n, true
}

// isMinikubeTitle tells "Last Start" and "describe nodes", which hold the klog lines
// of minikube and kubectl, from the names of files. minikube translates its titles.
func isMinikubeTitle(title []byte) bool {
	isPhrase := bytes.ContainsFunc(title, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII })
	isOnlyWords := !bytes.ContainsFunc(title, func(r rune) bool { return r != ' ' && !unicode.IsLetter(r) })
	return isPhrase && isOnlyWords && string(title) != "standard input"
}
