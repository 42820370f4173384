package sift

import (
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
)

// addHTTPLog takes an httplog message, and reports whether it may become a span.
func (s *Sifter) addHTTPLog(text []byte) bool {
	s.w.klog.HTTPLog = true
	return s.Filter.MayKeepHTTP(text)
}

// addHTTPLogJSON is addHTTPLog for a whole line of JSON logging.
func (s *Sifter) addHTTPLogJSON(line []byte) bool {
	s.part(Klog).HTTPLog = true
	return s.Filter.MayKeepHTTPJSON(line)
}

func (s *Sifter) addAudit(line []byte) {
	p := s.part(Audit)
	s.Counts.Audit++
	// A request that printed a block shows the block's zone, even if it is not wanted.
	wide := request.Filter{Slow: min(s.Filter.Slow, k8s.BlockThreshold)}
	if !wide.MayKeepAudit(line) {
		return
	}
	e, err := wide.ReadAudit(line)
	if err != nil {
		s.Unreadable(s.line.Number, "an audit event is damaged: "+err.Error())
	}
	if e == nil {
		return
	}
	r := s.record(record.Audit, s.line.Stamp.Read())
	r.Instant = e.Ended.UnixNano()
	// The apiserver's own log may have nothing on a quick failure.
	if e.Ended.Sub(e.Received.Time) >= wide.Slow {
		p.Sightings.add([]byte(e.AuditID), sighting{at: e.Ended.Time})
	}
	if s.Filter.Keeps(e) {
		p.Queue.Push(&r, e.Marshal())
	}
}
