package join

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// guesses links the pieces that have no audit ID, the orphans, to the requests
// that they were part of, the hosts.
//
// An orphan is logged before its host, so the choice is made when either is
// about to be released:
//
//  1. The candidates are the hosts that could hold it, by time, verb and resource.
//  2. The one whose times fit best wins, if it is the only one or fits closely.
//  3. If the winner is still waiting for something, the orphan waits with it.
//
// A request makes its calls one after another, so it never takes two orphans of
// one name that overlap.
type guesses struct {
	// These are in order of arrival. lines holds the timeout lines that found no request.
	hosts, orphans, lines []held
	// hasAudit is true if there is an audit log, whose events are the best hosts.
	hasAudit bool
}

// held is a piece and the group in which it waits.
type held struct {
	*record.Piece
	group *group
}

// A search is the state of an orphan's group.
type search struct {
	// over is true once it has been linked, or given up.
	over bool
	// awaited is the host that fitted best, and tries how often one was sought.
	awaited *group
	tries   int
}

// In a stall of thousands of like requests, these bound the work for each.
const (
	mostCompared = 2000
	mostTries    = 4
)

func (gs *guesses) add(p *record.Piece, g *group) {
	switch p.Role {
	case record.AuditRequest, record.HTTPRequest, record.RequestBlock, record.RequestTrouble:
		gs.hosts = append(gs.hosts, held{p, g})
	}
	if p.Role == record.RequestTrouble && p.AuditID == "" && len(g.pieces) == 1 {
		gs.lines = append(gs.lines, held{p, g})
	}
	if gs.isOrphan(p) {
		gs.orphans = append(gs.orphans, held{p, g})
	}
}

func (gs *guesses) isOrphan(p *record.Piece) bool {
	if p.AuditID != "" {
		return false
	}
	switch p.Role {
	case record.InnerBlock:
		return true
	case record.RequestBlock:
		return gs.hasAudit || p.AwaitsHTTP
	case record.HTTPRequest:
		return gs.hasAudit
	}
	return isWebhookFailure(p)
}

func (gs *guesses) forgetReleased() {
	gs.hosts, gs.orphans, gs.lines = dropReleased(gs.hosts), dropReleased(gs.orphans), dropReleased(gs.lines)
}

func dropReleased(list []held) []held {
	for len(list) > 0 && list[0].group.released() {
		list[0], list = held{}, list[1:]
	}
	// One that waits for long must not keep all those behind it alive.
	if len(list) > 2*mostWaiting {
		list = slices.DeleteFunc(list, func(h held) bool { return h.group.released() })
	}
	return list
}

// waitingBetween returns the unreleased entries of list that were logged between
// two times and pass the test, in order. Logs lag, so the order of arrival is
// that of time only to within PartnerWait.
func waitingBetween(list []held, from, to time.Time, test func(held) bool) []held {
	from, to = from.Add(-PartnerWait), to.Add(PartnerWait)
	end, _ := slices.BinarySearchFunc(list, to, func(h held, to time.Time) int { return h.Logged.Compare(to) })
	var found []held
	for i := end - 1; i >= max(0, end-mostCompared) && !list[i].Logged.Before(from); i-- {
		if !list[i].group.released() && test(list[i]) {
			found = append(found, list[i])
		}
	}
	slices.Reverse(found)
	return found
}

// link settles the guesses that involve g, which is about to be released. It
// returns the groups that have nothing left to wait for.
func (gs *guesses) link(g *group) (settled []*group) {
	if len(gs.orphans) == 0 {
		return nil
	}
	for _, p := range g.pieces {
		if p.Role == record.RequestBlock || p.Root.Kind == spans.KindRequest {
			settled = append(settled, gs.adoptParts(held{p, g})...)
		}
	}
	if host := cmp.Or(g.request(), g.block); host != nil {
		settled = append(settled, gs.adoptFailures(held{host, g})...)
	}
	orphan := held{g.pieces[0], g}
	if gs.isOrphan(orphan.Piece) && !g.search.over {
		settled = append(settled, gs.lastChance(orphan)...)
	}
	return settled
}

// adoptParts settles the orphans that could be parts of a host, the closest first.
func (gs *guesses) adoptParts(host held) (settled []*group) {
	orphans := waitingBetween(gs.orphans, host.Root.Start, host.Logged, func(o held) bool {
		return o.group.mayJoin(host.group) && gs.couldHold(host, o.Piece)
	})
	// A linked conversion shows where the next one began, so go round again.
	for linked := true; linked && len(orphans) > 0; {
		linked = false
		slices.SortStableFunc(orphans, func(a, b held) int { return cmp.Compare(misfit(host, a.Piece), misfit(host, b.Piece)) })
		orphans = slices.DeleteFunc(orphans, func(o held) bool {
			if isConversion(o.Piece) && !fitsClosely(o.Piece, misfit(host, o.Piece)) {
				return false
			}
			if gs.offer(host, o) {
				settled, linked = append(settled, o.group), true
			}
			return true
		})
	}
	return settled
}

// adoptFailures settles the failed webhook calls that a host could have made.
func (gs *guesses) adoptFailures(host held) (settled []*group) {
	if !host.group.mentionsWebhook() {
		return nil
	}
	failures := waitingBetween(gs.orphans, host.Root.Start, host.group.logged, func(o held) bool {
		return isWebhookFailure(o.Piece) && o.group.mayJoin(host.group) && gs.couldHold(host, o.Piece)
	})
	slices.SortStableFunc(failures, func(a, b held) int { return cmp.Compare(misfit(host, a.Piece), misfit(host, b.Piece)) })
	for _, failure := range failures {
		if gs.couldHold(host, failure.Piece) && gs.offer(host, failure) {
			settled = append(settled, failure.group)
		}
	}
	return settled
}

// followsItsBlock reports whether a failed call has just printed a block of its
// own, as before 1.26. Its request is known only once that block has been linked.
func (gs *guesses) followsItsBlock(failure *record.Piece) bool {
	const mostBetween = 16
	return slices.ContainsFunc(gs.orphans[max(0, len(gs.orphans)-mostBetween):], func(o held) bool {
		return o.Role == record.InnerBlock && webhookOf(o.Root) == webhookOf(failure.Root) && failure.Logged.Sub(o.Logged).Abs() <= sameTime
	})
}

// mayJoin reports whether an orphan's group has yet to look at a host.
func (g *group) mayJoin(host *group) bool {
	awaitsAnother := g.search.awaited != nil && g.search.awaited != host && !g.search.awaited.released()
	return g != host && !g.search.over && !awaitsAnother
}

// offer links an orphan to a host that is about to be released, unless another
// fits better. It reports whether the orphan's search is over.
func (gs *guesses) offer(host, orphan held) bool {
	search := &orphan.group.search
	search.tries++
	best, outcome := gs.bestHost(orphan)
	switch {
	case outcome == found && best.group == host.group:
		attach(orphan, best)
	case outcome == ambiguous || search.tries == mostTries:
		search.over = true
	case outcome == found:
		search.awaited = best.group
	}
	return search.over
}

// lastChance links an orphan that can wait no longer. It returns the host's group
// if that must go out with it, so that a restart finds both or neither still to do.
func (gs *guesses) lastChance(orphan held) []*group {
	best, outcome := gs.bestHost(orphan)
	orphan.group.search.over = true
	if outcome != found {
		return nil
	}
	attach(orphan, best)
	if orphan.Role == record.RequestBlock || orphan.Role == record.HTTPRequest {
		return []*group{best.group}
	}
	return nil
}

type outcome uint8

const (
	noHost outcome = iota
	found
	ambiguous
)

func (gs *guesses) bestHost(orphan held) (held, outcome) {
	hosts := waitingBetween(gs.hosts, orphan.Logged, orphan.Logged.Add(requestWait), func(h held) bool {
		return h.group != orphan.group && gs.couldHold(h, orphan.Piece)
	})
	if len(hosts) == 0 {
		return held{}, noHost
	}
	// Only those count that every run would have seen by the time the first goes out.
	latest := hosts[0].Logged.Add(briefWait)
	hosts = slices.DeleteFunc(hosts, func(h held) bool { return h.Logged.After(latest) && !isConversion(orphan.Piece) })

	best, least, rivals := hosts[0], misfit(hosts[0], orphan.Piece), false
	for _, h := range hosts[1:] {
		rivals = rivals || h.group != hosts[0].group
		if d := misfit(h, orphan.Piece); d < least {
			best, least = h, d
		}
	}
	switch {
	case fitsClosely(orphan.Piece, least):
		return best, found
	case isConversion(orphan.Piece): // the watch cache converts too, for no request
		return held{}, noHost
	case rivals:
		return held{}, ambiguous
	}
	return best, found
}

func attach(orphan, host held) {
	orphan.group.search.over = true
	host.group.parts = append(host.group.parts, orphan.Piece)
	if isWebhookFailure(orphan.Piece) {
		addLink(orphan.Piece, cmp.Or(host.group.request(), host.Piece), model.RelationCaller)
		return
	}
	addLink(orphan.Piece, host.Piece, model.RelationRequest)
	addLink(host.Piece, orphan.Piece, model.RelationPart)
	// Whoever looks at the request alone can then see what it waited for.
	link := &host.Root.Links[len(host.Root.Links)-1]
	if name := model.Printed(orphan.Root); name != "" {
		link.Attributes = append(link.Attributes, spans.KeyName.String(name), model.KeyPrinted.Float64(model.Milliseconds(orphan.Root.Duration())))
	}
}

func isConversion(p *record.Piece) bool { return model.RoleOf(p.Root) == k8s.RoleConversion }

func isWebhookFailure(p *record.Piece) bool {
	return p.Root.Kind == spans.KindIncident && p.Root.Name == model.WebhookFailed
}

// troubled returns the one group that a timeout line with no audit ID can be
// about: one with its path that has just ended, or that failed.
func (gs *guesses) troubled(p *record.Piece, own *group) *group {
	if pathOf(p.Root) == "" {
		return nil
	}
	var only *group
	isCandidate := func(h held) bool { return h.group != own && couldBeAbout(p, h) }
	for _, h := range waitingBetween(gs.hosts, p.Logged.Add(-requestWait), p.Logged, isCandidate) {
		if only != nil && only != h.group {
			return nil
		}
		only = h.group
	}
	return only
}

// linesAbout returns the groups of timeout lines that came before their request,
// which has just arrived. In an export, a block is held back for rows that are late.
func (gs *guesses) linesAbout(host held) []*group {
	if len(gs.lines) == 0 || host.Role != record.RequestBlock && host.Root.Kind != spans.KindRequest {
		return nil
	}
	var groups []*group
	for _, line := range waitingBetween(gs.lines, host.Root.End, host.Root.End, func(line held) bool {
		return line.group != host.group && couldBeAbout(line.Piece, host)
	}) {
		if gs.troubled(line.Piece, line.group) == host.group {
			groups = append(groups, line.group)
		}
	}
	return groups
}

func couldBeAbout(line *record.Piece, h held) bool {
	g := h.group
	hasRoom := !line.Logged.After(g.due) && len(g.pieces) < mostPieces
	sameServer := h.Role == record.AuditRequest || h.Lane() == line.Lane()
	isFoldedProbe := g.startup.IsValid()
	if !hasRoom || !sameServer || isFoldedProbe {
		return false
	}
	justEnded := line.Logged.Sub(h.Root.End).Abs() <= sameTime
	stillRunning := g.block == nil && g.auditID != "" && g.timedOut()
	return (justEnded || stillRunning) && sameRequest(h.Root, line.Root)
}
