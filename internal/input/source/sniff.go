package source

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/k8s"
)

// headSize is how much of a file decides what it is.
const headSize = 4096

// A hole is what logrotate's copytruncate leaves at the start of a log: as many
// zeros as it had bytes before. No encoding of text starts so.
const hole = "\x00\x00\x00\x00"

func isZip(head []byte) bool { return bytes.HasPrefix(head, []byte(zipEntryMagic)) }

func isTar(head []byte) bool {
	magic := head[min(len(head), 257):]
	return bytes.HasPrefix(magic, []byte("ustar\x00")) || bytes.HasPrefix(magic, []byte("ustar  \x00"))
}

// IsArchive reports whether the start of some uncompressed data is that of a tar or zip archive.
func IsArchive(head []byte) bool { return isZip(head) || isTar(head) }

// foreign lists what may well hold logs, but needs another program.
var foreign = []struct {
	magic string
	why   error
}{
	{"LPKSHHRH", advice("a binary systemd journal; read it with: journalctl --file FILE -o short-iso-precise | klogspan show -")},
	{"7z\xbc\xaf\x27\x1c", advice("a 7z archive, which klogspan cannot open; unpack it first")},
	{"Rar!\x1a\x07", advice("a RAR archive, which klogspan cannot open; unpack it first")},
	{"\x04\x22\x4d\x18", advice("compressed with lz4, which klogspan cannot read; unpack it with lz4 -d first")},
}

// whyForeign says how to get at the logs in a format that is known but not read.
func whyForeign(head []byte) error {
	for _, format := range foreign {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return format.why
		}
	}
	return nil
}

// documentExtensions are the bulk of a support bundle. Manifests quote the last
// lines of crashed containers, which would pass for the logs of more servers.
var documentExtensions = []string{".yaml", ".yml", ".html", ".js", ".css", ".svg", ".go", ".pem", ".crt", ".key"}

func namedLikeDocument(name string) bool {
	return slices.Contains(documentExtensions, strings.ToLower(path.Ext(k8s.TrimCompression(name))))
}

// mayBeLog reports whether a file that nobody named is worth reading to its end.
// Any text is, since the lines that matter may come late. So is an empty log: it
// shows that its program had nothing to say.
func mayBeLog(name string, head []byte) bool {
	if bytes.HasPrefix(head, []byte(SpansStart)) {
		return false
	}
	return namedLikeLog(name) || len(head) > 0 && !isBinary(head)
}

// namedLikeLog reports whether a file's name alone says that it is a log.
func namedLikeLog(name string) bool {
	live, _ := k8s.Unrotate(path.Base(name))
	return slices.Contains([]string{".log", ".txt"}, path.Ext(live)) || live == "syslog" || live == "messages"
}

// isBinary reports whether one byte in twenty is unlike text in any encoding: a
// control character, or a second zero in a row.
func isBinary(head []byte) bool {
	odd := 0
	for i, c := range head {
		repeatedZero := c == 0 && i > 0 && head[i-1] == 0
		control := c > 0 && c < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", rune(c))
		if repeatedZero || control {
			odd++
		}
	}
	return odd*20 >= len(head)
}

// SpansStart is how OTLP/JSON begins, such as convert writes.
const SpansStart = `{"resourceSpans":`
