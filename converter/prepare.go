package converter

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
)

// prepare puts the waiting lines in order and dates them. It returns the lanes that have any.
func (c *Converter) prepare() []*lane {
	// Inputs that are logs go first, so that the others find their lanes.
	for _, recognised := range []bool{true, false} {
		for _, in := range c.inputs {
			if in.recognised() == recognised {
				c.attach(in)
			}
		}
	}
	c.directory.tidy()
	var busy, grown []*lane
	var nearby time.Time
	for _, l := range c.lanes {
		for _, p := range l.parts {
			if p.Queue.Arrange(p.Writer.Unordered) && p.reread == nil {
				p.reread = p.resumePlace()
			}
			l.stream.Foresee(p.Part)
		}
		hasNewLines := l.entry.measure()
		if hasNewLines || l.head() != nil {
			grown = append(grown, l)
		}
		if p := l.head(); p != nil {
			busy = append(busy, l)
			if r := p.Queue.Peek(); r != nil && r.Instant != 0 && nearby.IsZero() {
				nearby = time.Unix(0, r.Instant).UTC()
			}
		}
	}
	if len(grown) > 0 && c.joiner.HasAudit {
		c.pairAuditLogs()
	}
	for _, l := range grown {
		timelines := make([]*clock.Timeline, len(l.parts))
		for i, p := range l.parts {
			timelines[i] = &p.Timeline
		}
		newest := l.parts[len(l.parts)-1].in.src
		l.stream.Clock.Settle(timelines, clock.Outside{Nearby: nearby, FileName: newest.Name, Modified: newest.Modified})
		if l.key.family == sift.Etcd { // its lines of no interest leave no ticks
			l.entry.seeEnds(timelines)
		}
	}
	return busy
}

// resumePlace returns a place no later than any of the part's waiting lines.
func (p *part) resumePlace() *record.Place {
	if p.read != nil {
		return new(*p.read)
	}
	return &record.Place{Offset: p.in.from.Offset, Lines: p.in.from.Lines}
}

// pairAuditLogs finds the apiserver that wrote each audit log. The audit IDs that
// they share also show that server's year and zone.
func (c *Converter) pairAuditLogs() {
	var audits, servers []*lane
	for _, l := range c.lanes {
		switch {
		case l.timesOnly:
		case l.key.family == sift.Audit:
			audits = append(audits, l)
		case l.key.family == sift.Klog && (l.stream.IsAPIServer() || l.hasSightings()):
			servers = append(servers, l)
		}
	}
	var matched []*lane
	for _, audit := range audits {
		for _, server := range servers {
			if sharedIDs(server, audit) > 0 {
				matched = append(matched, audit, server)
				if !slices.Contains(audit.servers, server) {
					audit.servers = append(audit.servers, server)
				}
			}
		}
		audit.chooseServer(servers, len(audits) == 1)
	}
	// What they had to show is learnt. A live log's later lines may show more.
	for _, l := range matched {
		for _, p := range l.parts {
			p.Sightings.Forget()
		}
	}
}

func (l *lane) chooseServer(servers []*lane, onlyAuditLog bool) {
	var server *lane
	stored := slices.IndexFunc(servers, func(s *lane) bool { return s.name() == l.server })
	switch {
	case len(l.servers) > 1: // several servers' events in one log
	case len(l.servers) == 1:
		server = l.servers[0]
	case stored >= 0:
		server = servers[stored]
	case onlyAuditLog && len(servers) == 1 && (!servers[0].hasSlowSightings() || !l.hasSlowSightings()):
		server = servers[0] // there are no IDs to say otherwise
	default:
		return
	}
	l.stream.Server, l.server, l.entry.server = nil, laneName{}, nil
	l.entry.severalServers = server == nil
	if server != nil {
		l.stream.Server, l.server, l.entry.server = server.stream, server.name(), server.entry
	}
}

func (l *lane) hasSightings() bool {
	return slices.ContainsFunc(l.parts, func(p *part) bool { return !p.Sightings.Empty() })
}

func (l *lane) hasSlowSightings() bool {
	return slices.ContainsFunc(l.parts, func(p *part) bool { return p.Sightings.HasSlow() })
}

func sharedIDs(server, audit *lane) int {
	n := 0
	for _, p := range server.parts {
		for _, q := range audit.parts {
			n += p.Sightings.Match(&q.Sightings)
		}
	}
	return n
}
