package converter

import (
	"slices"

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
	for _, l := range c.lanes {
		l.arrange()
		hasNewLines, isBusy := l.entry.measure(), l.head() != nil
		if isBusy {
			busy = append(busy, l)
		}
		if isBusy || hasNewLines {
			grown = append(grown, l)
		}
	}
	if len(grown) > 0 && c.joiner.HasAudit {
		c.pairAuditLogs()
	}
	c.date(grown)
	return busy
}

// arrange puts the lane's waiting lines in order, and takes what they show of its process.
func (l *lane) arrange() {
	l.front = 0
	for _, p := range l.parts {
		reordered := p.Queue.Arrange(p.Writer.Unordered)
		if reordered && p.reread == nil {
			p.reread = p.resumePlace()
		}
		l.process.Identify(p.Part)
	}
}

// resumePlace returns a place no later than any of the part's waiting lines.
func (p *part) resumePlace() *record.Place {
	if p.read != nil {
		return new(*p.read)
	}
	return new(p.in.firstPlace())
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
		case l.key.family == sift.Klog && (l.process.IsAPIServer() || l.hasSightings()):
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
	// These IDs have been used. A live log's later lines will bring new ones.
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
	case onlyAuditLog && len(servers) == 1 && !l.contradicts(servers[0]):
		server = servers[0]
	default:
		return
	}
	l.process.Server, l.server, l.entry.server = nil, laneName{}, nil
	l.entry.severalServers = server == nil
	if server != nil {
		l.process.Server, l.server, l.entry.server = server.process, server.name(), server.entry
	}
}

// contradicts reports whether two logs that share no audit ID would have, were they one server's.
func (l *lane) contradicts(server *lane) bool {
	return l.hasSlowSightings() && server.hasSlowSightings()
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
