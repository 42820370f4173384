package join

import (
	"slices"
	"strings"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// guesses links pieces that have no audit ID to the request that they were part
// of, where exactly one request fits.
type guesses struct {
	// hosts can have parts, and orphans may be one. Both are in order of arrival.
	hosts, orphans []held
}

type held struct {
	*record.Piece
	group *group
}

// mostCompared bounds a search, which goes back from the latest arrival.
const mostCompared = 2000

func (gs *guesses) add(p *record.Piece, g *group, hasAudit bool) {
	switch p.Role {
	case record.AuditRequest, record.HTTPRequest, record.RequestBlock, record.RequestTrouble:
		gs.hosts = append(gs.hosts, held{p, g})
	}
	mayHaveHost := p.Role == record.InnerBlock ||
		p.Role == record.RequestBlock && (hasAudit || p.AwaitsHTTP) || p.Role == record.HTTPRequest && hasAudit
	if p.AuditID == "" && mayHaveHost {
		gs.orphans = append(gs.orphans, held{p, g})
	}
}

func (gs *guesses) forgetReleased() {
	gs.hosts, gs.orphans = dropReleased(gs.hosts), dropReleased(gs.orphans)
}

func dropReleased(list []held) []held {
	for len(list) > 0 && list[0].group.index < 0 {
		list[0], list = held{}, list[1:]
	}
	// One that waits for long must not keep all those behind it alive.
	if len(list) > 2*mostWaiting {
		list = slices.DeleteFunc(list, func(h held) bool { return h.group.index < 0 })
	}
	return list
}

// waitingSince returns the unreleased entries of list that pass the test.
func waitingSince(list []held, since time.Time, test func(held) bool) []held {
	var found []held
	for i := len(list) - 1; i >= max(0, len(list)-mostCompared); i-- {
		if h := list[i]; h.Logged.Before(since.Add(-PartnerWait)) {
			break
		} else if h.group.index >= 0 && test(h) {
			found = append(found, h)
		}
	}
	return found
}

// link settles the guesses that involve g, which is about to be released. It
// returns the groups that have nothing left to wait for.
func (gs *guesses) link(g *group, hasAudit bool) (settled []*group) {
	if len(gs.orphans) == 0 {
		return nil
	}
	for _, p := range g.pieces {
		if p.Role == record.Alone || p.Role == record.EtcdOperation || p.Role == record.RequestTrouble {
			continue
		}
		for _, orphan := range waitingSince(gs.orphans, p.Root.Start, func(o held) bool {
			return !o.group.guessed && (o.Piece == p || couldHold(p, o.Piece, hasAudit))
		}) {
			orphan.group.guessed = true
			if host, ok := gs.onlyHost(orphan, hasAudit); ok {
				addLink(orphan.Piece, host.Piece, model.RelationRequest)
				addLink(host.Piece, orphan.Piece, model.RelationPart)
				if orphan.Piece == p && p.Role != record.InnerBlock {
					settled = append(settled, host.group)
				}
			}
			settled = append(settled, orphan.group)
		}
	}
	return settled
}

func (gs *guesses) onlyHost(orphan held, hasAudit bool) (held, bool) {
	hosts := waitingSince(gs.hosts, orphan.Logged, func(h held) bool { return couldHold(h.Piece, orphan.Piece, hasAudit) })
	if n := len(hosts); n > 1 {
		// Only those count that every run would have seen by the time the first goes out.
		latest := hosts[n-1].Logged.Add(briefWait)
		hosts = slices.DeleteFunc(hosts, func(h held) bool { return h.Logged.After(latest) })
	}
	if len(hosts) != 1 {
		return held{}, false
	}
	return hosts[0], true
}

func couldHold(host, part *record.Piece, hasAudit bool) bool {
	h, p := host.Root, part.Root
	if part.Role == record.InnerBlock {
		return host.Role == record.RequestBlock && host.Stream() == part.Stream() &&
			!p.Start.Before(h.Start.Add(-record.Slack)) && !p.End.After(h.End.Add(record.Slack)) && couldCall(h, p)
	}
	// Before 1.22, blocks and httplog lines have no audit ID.
	isRequest := host.Role == record.AuditRequest ||
		host.Role == record.HTTPRequest && part.Role == record.RequestBlock && !hasAudit && host.Stream() == part.Stream()
	return isRequest && p.End.Sub(h.End).Abs() <= sameTime && p.Start.After(h.Start.Add(-sameTime)) && sameRequest(h, p)
}

func sameRequest(a, b *spans.Span) bool {
	return pathOf(a) == pathOf(b) &&
		a.Value(semconv.HTTPRequestMethodKey).AsString() == b.Value(semconv.HTTPRequestMethodKey).AsString()
}

// couldCall reports whether a request of this verb and resource makes such a call.
func couldCall(request, call *spans.Span) bool {
	verb, resource := request.Value(model.KeyVerb).AsString(), request.Value(model.KeyResource).AsString()
	reads := verb == "GET" || verb == "LIST"
	switch name := model.Printed(call); {
	case call.Class == spans.ClassAdmission:
		_, called, _ := strings.Cut(call.Value(model.KeyResource).AsString(), "Resource=")
		return !reads && (called == "" || called == resource)
	case call.Class != spans.ClassStorage:
		return pathOf(call) == "" || pathOf(call) == pathOf(request)
	case strings.HasPrefix(name, "GuaranteedUpdate"):
		if reads || verb == "POST" && request.Value(model.KeySubresource).AsString() == "" {
			return false
		}
	case strings.Contains(name, "List") || strings.Contains(name, "list"):
		if verb != "LIST" && verb != "DELETE" {
			return false
		}
	}
	if key := call.Value(model.KeyStorageKey).AsString(); key != "" {
		return slices.Contains(storageKeys(request), strings.TrimSuffix(key, "/"))
	}
	return couldBeOfType(request, call.Value(model.KeyType).AsString())
}

// couldBeOfType compares a Go type, such as *core.Pod, with a request's resource.
func couldBeOfType(request *spans.Span, goType string) bool {
	kind := strings.ToLower(goType[strings.LastIndexByte(goType, '.')+1:])
	if kind == "unstructured" {
		group := request.Value(model.KeyAPIGroup).AsString()
		return strings.Contains(group, ".") && group != "coordination.k8s.io"
	}
	// "*v1.Endpoints" is the apiserver's own lease; the API's are "*core.Endpoints".
	return goType != "*v1.Endpoints" && strings.HasPrefix(request.Value(model.KeyResource).AsString(), strings.TrimSuffix(kind, "y"))
}

// troubled returns the one group that a timeout line with no audit ID can be
// about: one with its path that has just ended, or that failed.
func (gs *guesses) troubled(p *record.Piece) *group {
	var only *group
	for _, h := range waitingSince(gs.hosts, p.Logged.Add(-requestWait), func(h held) bool {
		ended := p.Logged.Sub(h.Root.End).Abs() <= sameTime || h.group.block == nil && h.group.auditID != "" && h.group.timedOut()
		return ended && pathOf(p.Root) != "" && sameRequest(h.Root, p.Root) && !p.Logged.After(h.group.due) &&
			len(h.group.pieces) < mostPieces && (h.Role == record.AuditRequest || h.Stream() == p.Stream())
	}) {
		if only != nil && only != h.group {
			return nil
		}
		only = h.group
	}
	return only
}
