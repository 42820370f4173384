// Package join puts together what several lines and several logs say about one
// request. Pieces wait a short while for their partners. An audit ID, with
// overlapping times, makes one span the parent of another; any other match
// makes only a link.
package join

import (
	"container/heap"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// How long a piece waits, in the logs' time or on the clock, whichever passes first.
const (
	// briefWait is for lines that are written together with it.
	briefWait = 250 * time.Millisecond
	// PartnerWait is for what another log has to say.
	PartnerWait = 5 * time.Second
	// requestWait is for a request that is still running, and has a minute in all.
	requestWait = 65 * time.Second
	// guessWait is the same for a block with no audit ID, which may have no request.
	guessWait = 35 * time.Second
	// wholeCopyWait is for another file's copy of a startup, shutdown or burst in
	// which a log ended. It counts in the logs' time only.
	wholeCopyWait = 20 * time.Minute

	mostWaiting = 10_000
)

// A Joiner holds pieces until their partners have had time to arrive.
type Joiner struct {
	// Emit takes each finished trace.
	Emit func(*spans.Trace)
	// HasAudit and HasEtcd say which logs there are to wait for.
	HasAudit, HasEtcd bool
	// Slow is the least length of a request that is a trace of its own in any case.
	Slow   time.Duration
	Counts Counts

	waiting groupHeap
	// byID has the latest group of each audit ID, which leads to the earlier ones.
	byID     map[string]*group
	serial   int64
	guesses  guesses
	calls    calls
	repeats  repeats
	probes   probes
	timeouts timeouts
}

// Counts says what was dropped, or went out without its partner.
type Counts struct{ Duplicates, Unjoined, Overflowed int64 }

// Add takes a piece from any lane.
func (j *Joiner) Add(p *record.Piece) {
	if !p.Replayed() && j.repeats.drop(p) {
		j.Counts.Duplicates++
		return
	}
	if j.HasEtcd && (p.Role != record.HTTPRequest || !j.HasAudit) {
		j.calls.remember(p)
	}
	switch {
	case p.Replayed():
		return
	case needsNoPartner(p):
		j.emit(p)
		return
	}
	g := j.groupFor(p)
	g.add(p)
	if len(g.pieces) == 1 {
		j.probes.hold(g, j.Slow)
	}
	if p.Root.Kind == spans.KindBlock && p.AuditID != "" && j.timeouts.link(p) {
		g.outlasted = true
	}
	j.guesses.hasAudit = j.HasAudit
	j.guesses.add(p, g)
	j.schedule(g)
	for _, early := range j.guesses.linesAbout(held{p, g}) {
		j.remove(early)
		for _, line := range early.pieces {
			g.add(line)
		}
		j.schedule(g)
	}
	if len(j.waiting) > mostWaiting {
		if j.waiting[0].due.After(p.Logged) {
			j.Counts.Overflowed++
		}
		j.release(j.waiting[0])
	}
}

// needsNoPartner reports whether a piece is whole, and is a trace of its own.
func needsNoPartner(p *record.Piece) bool {
	isCut := p.CutBottom || p.CutTop
	return p.Role == record.Alone && p.Root.Kind != spans.KindBlock && !isCut && !isWebhookFailure(p)
}

// emit hands out a piece that has all that it will get.
func (j *Joiner) emit(p *record.Piece) {
	switch {
	case p.Root.Kind == spans.KindStartup:
		j.addProbes(p.Root)
	case isWebhookFailure(p):
		model.AddPeer(p.Root, webhookOf(p.Root))
	}
	keepEventsInside(p.Root)
	j.Emit(&p.Trace)
}

func (j *Joiner) addProbes(startup *spans.Span) {
	groups := j.probes.take(startup.ID)
	for _, g := range groups {
		j.remove(g)
	}
	startup.Events = append(startup.Events, probeEvents(groups)...)
	slices.SortStableFunc(startup.Events, func(a, b spans.Event) int { return a.Time.Compare(b.Time) })
}

// groupFor returns the group of the request that p belongs to, or a new one.
func (j *Joiner) groupFor(p *record.Piece) *group {
	if p.Role == record.RequestTrouble && p.AuditID == "" {
		if g := j.guesses.troubled(p, nil); g != nil {
			return g
		}
	}
	if p.AuditID == "" || p.Role == record.Alone {
		return j.newGroup()
	}
	latest := j.byID[p.AuditID]
	if g := nearestGroup(latest, p); g != nil {
		return g
	}
	g := j.newGroup()
	g.auditID, g.earlier = p.AuditID, latest
	if latest != nil {
		latest.later = g
	}
	if j.byID == nil {
		j.byID = map[string]*group{}
	}
	j.byID[p.AuditID] = g
	return g
}

func (j *Joiner) newGroup() *group {
	j.serial++
	g := &group{serial: j.serial, index: -1}
	g.pieces = g.room[:0]
	return g
}

// nearestGroup returns the group of an audit ID that p fits best, or nil.
func nearestGroup(latest *group, p *record.Piece) *group {
	// A client that reuses one ID for everything must not make this quadratic.
	const mostTried = 256
	var nearest *group
	var least time.Duration
	for g, tried := latest, 0; g != nil && tried < mostTried; g, tried = g.earlier, tried+1 {
		d, fits := g.distance(p)
		if fits && (nearest == nil || d <= least) {
			nearest, least = g, d
		}
	}
	return nearest
}

func (j *Joiner) schedule(g *group) {
	g.wait, g.arrived = j.waitOf(g), time.Time{}
	g.due = g.logged.Add(g.wait)
	first := g.pieces[0]
	if first.CutBottom && first.Root.Kind != spans.KindBlock {
		g.due = g.logged.Add(wholeCopyWait)
	}
	if g.index < 0 {
		heap.Push(&j.waiting, g)
	} else {
		heap.Fix(&j.waiting, g.index)
	}
}

// waitOf says how long g should wait for what it lacks.
func (j *Joiner) waitOf(g *group) time.Duration {
	first := g.pieces[0]
	switch {
	case g.startup.IsValid():
		return startupWait
	case isWebhookFailure(first) && j.guesses.followsItsBlock(first):
		return guessWait
	case isWebhookFailure(first):
		return PartnerWait
	case g.expectsNoRequest():
		return briefWait
	case first.Role == record.Alone:
		return briefWait
	case first.Role == record.EtcdOperation:
		return PartnerWait
	case first.Role == record.InnerBlock && g.auditID == "":
		return guessWait
	case g.block == nil && g.auditID != "" && (g.has(record.InnerBlock) || g.timedOut()):
		return requestWait
	}
	lacksAudit, lacksHTTP := j.HasAudit && g.audit == nil, first.AwaitsHTTP && g.http == nil
	lacksBlock := g.block == nil && first.Root.Duration() >= k8s.BlockThreshold
	// A failure brings more lines, which may be held back or rotated into another file.
	if lacksAudit || lacksHTTP || lacksBlock || g.failed() {
		return PartnerWait
	}
	return briefWait
}

// Due returns the logs' time at which the next piece has waited enough, or zero.
func (j *Joiner) Due() time.Time {
	if len(j.waiting) == 0 {
		return time.Time{}
	}
	return j.waiting[0].due
}

// Advance hands out what has waited enough, given that every log has been read
// up to the time now.
func (j *Joiner) Advance(now time.Time) {
	for len(j.waiting) > 0 && j.waiting[0].due.Before(now) {
		j.release(j.waiting[0])
	}
	j.calls.forgetBefore(now)
}

// Idle hands out what has waited enough by the clock now, given that no log has
// more to say for the moment.
func (j *Joiner) Idle(now time.Time) {
	var over groupHeap
	needsCalls := false
	for _, g := range j.waiting {
		needsCalls = needsCalls || g.pieces[0].Role == record.EtcdOperation
		if g.arrived.IsZero() {
			g.arrived = now
		}
		if now.Sub(g.arrived) >= g.wait {
			over = append(over, g)
		}
	}
	for _, g := range over.sorted() {
		j.release(g)
	}
	if !needsCalls {
		j.calls.idle(now)
	}
}

// Close hands out everything.
func (j *Joiner) Close() {
	for len(j.waiting) > 0 {
		j.release(j.waiting[0])
	}
	j.calls = calls{}
}

func (j *Joiner) release(g *group) {
	if g.released() {
		return
	}
	linked := j.guesses.link(g)
	j.remove(g)
	if g.startup.IsValid() {
		j.probes.forget(g)
	}
	for _, p := range g.pieces {
		if p.Role == record.EtcdOperation {
			j.calls.link(p)
		}
	}
	if j.lacksRequest(g) {
		j.Counts.Unjoined++
	}
	if len(g.pieces) == 1 && j.repeats.isEndOfAnother(g.pieces[0]) {
		j.Counts.Duplicates++
	} else {
		j.emitGroup(g)
	}
	// They go out together, so that a restart finds both or neither still to do.
	for _, other := range linked {
		j.release(other)
	}
}

// remove ends a group's wait.
func (j *Joiner) remove(g *group) {
	heap.Remove(&j.waiting, g.index)
	j.guesses.forgetReleased()
	j.forgetID(g)
	for _, p := range g.pieces {
		j.repeats.released(p)
	}
}

// lacksRequest reports whether a group's blocks have waited in vain.
func (j *Joiner) lacksRequest(g *group) bool {
	if g.auditID == "" || g.request() != nil || g.expectsNoRequest() {
		return false
	}
	if g.block != nil {
		return j.HasAudit
	}
	return g.has(record.InnerBlock)
}

func (j *Joiner) emitGroup(g *group) {
	handlerRunsOn := g.auditID != "" && g.block == nil && g.timedOut()
	for _, p := range g.build() {
		if handlerRunsOn && p.Root.Kind != spans.KindBlock && p.AuditID != "" {
			j.timeouts.remember(p)
		}
		j.emit(p)
	}
}

func (j *Joiner) forgetID(g *group) {
	switch {
	case g.auditID == "":
	case g.later != nil:
		g.later.earlier = g.earlier
	case g.earlier != nil:
		j.byID[g.auditID] = g.earlier
	default:
		delete(j.byID, g.auditID)
	}
	if g.earlier != nil {
		g.earlier.later = g.later
	}
	g.earlier, g.later = nil, nil
}

// Held passes the mark of every piece that a restart would need again to visit.
func (j *Joiner) Held(visit func(record.Mark)) {
	for _, g := range j.waiting {
		for _, p := range g.pieces {
			for _, mark := range p.Marks {
				visit(mark)
			}
		}
	}
	j.calls.held(visit)
}
