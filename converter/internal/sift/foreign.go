package sift

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/record"
)

// addForeign takes a line of a logger other than klog, such as those that k3s
// writes between its components' lines. It reports whether it was one.
func (s *Sifter) addForeign(text []byte) bool {
	printed, isLogfmt := bytes.CutPrefix(text, []byte(`time="`))
	var at time.Time
	if isLogfmt {
		if at = klog.ParseTimestamp(string(klog.UpTo(printed, '"'))); !at.IsZero() {
			p := s.part(Klog)
			p.Timeline.Hint(at, true)
			p.Shared = p.Shared || klog.After(text, "k3s") != nil
		}
	}
	if etcd.IsSlowSQL(text) {
		s.addEtcd(etcd.ParseSlowSQL(string(text)))
		return true
	}
	lease := incident.AboutLease(text)
	if lease == nil {
		return isLogfmt
	}
	if !isLogfmt { // zap's console format
		at = klog.ParseTimestamp(string(klog.UpTo(text, '\t')))
	}
	r := s.recordByStamp(record.Bare)
	switch {
	case !at.IsZero():
		s.dateAsNeighbours(&r, at)
	case r.Stamp == 0 && r.Wall.IsZero() && !s.w.hasHeaders:
		return false // mere text
	}
	s.part(Klog)
	s.Counts.Klog++
	s.keep(&r, klog.UpTo(lease, '"'))
	return true
}

// dateAsNeighbours dates a line that another logger of the same process wrote.
// It goes by its local time, so that it stays in step with the klog lines
// around it whatever year and zone the user gives those.
func (s *Sifter) dateAsNeighbours(r *record.Record, at time.Time) {
	r.Wall = klog.WallOf(at)
	r.Stretch = s.part(Klog).Timeline.Observe(r.Wall, clock.Dated(r.Wall, at, clock.FromNeighbour).InZoneOf(at))
}
