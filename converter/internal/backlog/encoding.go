package backlog

import (
	"encoding/binary"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
)

// appendRecord encodes r with text in place of r.Text. The form is private to
// one run, so it has no version.
func appendRecord[T string | []byte](b []byte, r *record.Record, text T) []byte {
	var sameRow byte
	if r.SameRow {
		sameRow = 1
	}
	b = append(b, byte(r.Kind), r.Severity, byte(r.Wall.Month), byte(r.Wall.Day), byte(r.Program), sameRow)
	for _, n := range [...]int64{
		int64(r.Wall.Clock), int64(r.Stretch), r.Instant, r.Stamp, r.Line,
		r.Place.Offset, r.Place.Lines, r.Place.Index, int64(len(r.Site)), int64(len(text)),
	} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return append(append(b, r.Site...), text...)
}

// cutRecord decodes the record that starts s, and returns the rest.
func cutRecord(s string, r *record.Record) string {
	var n [10]int64
	at := 6
	for i := range n {
		for shift := 0; ; shift += 7 {
			n[i] |= int64(s[at]&0x7f) << shift
			at++
			if s[at-1] < 0x80 {
				break
			}
		}
	}
	text := at + int(n[8])
	end := text + int(n[9])
	*r = record.Record{
		Kind: record.Kind(s[0]), Severity: s[1], Program: k8s.Program(s[4]), SameRow: s[5] == 1,
		Wall:    klog.Wall{Month: time.Month(s[2]), Day: int(s[3]), Clock: time.Duration(n[0])},
		Stretch: int(n[1]), Instant: n[2], Stamp: n[3], Line: n[4],
		Place: record.Place{Offset: n[5], Lines: n[6], Index: n[7]},
		Site:  s[at:text], Text: s[text:end],
	}
	return s[end:]
}
