package sift

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
)

// addHTTPLog takes an httplog message, and reports whether it may become a span.
func (s *Sifter) addHTTPLog(text []byte) bool {
	p := s.w.klog
	p.HTTPLog = true
	if s.Counter == nil {
		return s.Filter.MayKeepHTTP(text)
	}
	var g request.Glance
	var wall klog.Wall
	readable := g.AtHTTPLog(text)
	if s.line.Severity == 0 || klog.HeaderLen(s.line.Text) > 0 {
		wall = klog.ParseWall(s.line.Text)
	} else if at := s.line.Stamp.Read().Time; !at.IsZero() { // its wrapper holds the header's time
		g.Ended = at.UnixNano()
	}
	if !readable || wall.IsZero() && g.Ended == 0 {
		return s.keepUncounted(s.Filter.MayKeepHTTP(text))
	}
	s.count(p, &g, wall)
	return g.Status == 0 || s.Filter.MayKeep(g.Took, g.Status)
}

// addHTTPLogJSON is addHTTPLog for a whole line of JSON logging.
func (s *Sifter) addHTTPLogJSON(line []byte) bool {
	p := s.part(Klog)
	p.HTTPLog = true
	mayKeep := s.Filter.MayKeepHTTPJSON(line)
	if s.Counter == nil {
		return mayKeep
	}
	var g request.Glance
	if !g.AtHTTPLogJSON(line) {
		return s.keepUncounted(mayKeep)
	}
	s.count(p, &g, klog.Wall{})
	return mayKeep
}

// keepUncounted reports a line that could not be counted, unless it is kept. Its
// reader will then report it.
func (s *Sifter) keepUncounted(kept bool) bool {
	if !kept {
		s.Unreadable(s.line.Number, "the line of a request is cut short or garbled")
	}
	return kept
}

func (s *Sifter) addAudit(line []byte) {
	p := s.part(Audit)
	s.Counts.Audit++
	// A request that printed a block shows the block's zone, even if it is not wanted.
	wide := request.Filter{Slow: min(s.Filter.Slow, k8s.BlockThreshold)}

	var g request.Glance
	outcome := g.AtAudit(line, &p.Requests.clock)
	if outcome == request.NotLast {
		return
	}
	isUncounted := s.Counter != nil
	if outcome == request.Complete {
		p.Requests.latest = g.Ended
		isUncounted = isUncounted && !s.count(p, &g, klog.Wall{})
		if !isUncounted && !wide.MayKeep(g.Took, g.Status) {
			return
		}
	}

	e := s.readAudit(p, line)
	if e == nil {
		return
	}
	if isUncounted {
		g.AtEvent(e)
		s.count(p, &g, klog.Wall{})
	}
	if wide.Keeps(e) {
		s.keepAudit(p, e, wide)
	}
}

func (s *Sifter) keepAudit(p *Part, e *request.Event, wide request.Filter) {
	// The apiserver's own log may have nothing on a quick failure.
	if e.Took() >= wide.Slow && !e.Received.IsZero() {
		p.Sightings.add([]byte(e.AuditID), sighting{at: e.Ended})
	}
	if wide != s.Filter && !s.Filter.Keeps(e) {
		return
	}
	r := s.record(record.Audit, s.line.Stamp.Read())
	r.Instant = e.Ended.UnixNano()
	e.Withhold()
	var text [1024]byte
	p.Queue.Push(&r, e.Append(text[:0]))
}

// readAudit returns nil unless the line is a request's last event, and can be dated.
func (s *Sifter) readAudit(p *Part, line []byte) *request.Event {
	e, err := request.ReadAudit(line)
	if err != nil {
		s.Unreadable(s.line.Number, "an audit event is damaged: "+err.Error())
	}
	if e == nil {
		return nil
	}
	if e.Cut {
		s.Unreadable(s.line.Number, whyCut(line))
	}
	// The apiserver writes events as they end, so a neighbour's time is close.
	if e.Ended.IsZero() {
		e.Ended = s.line.Stamp.Read().Time.UTC()
	}
	if e.Ended.IsZero() && p.Requests.latest != 0 {
		e.Ended = time.Unix(0, p.Requests.latest).UTC()
	}
	if e.Ended.IsZero() {
		return nil
	}
	p.Requests.latest = e.Ended.UnixNano()
	return e
}

// whyCut tells a cloud's limit from other damage. EKS marks what it cuts. AKS cuts
// at 16 KiB or at 32,766 bytes, which are a little fewer once they are unescaped.
func whyCut(line []byte) string {
	const shortestCut = 12 << 10
	const kept = "what is left of it is used, and if its times are gone, its length is unknown"
	if len(line) < shortestCut && !bytes.HasSuffix(line, []byte("[Truncated...]")) {
		return "an audit event is cut short: " + kept
	}
	return "an audit event was cut, as EKS and AKS cut large ones: " + kept
}
