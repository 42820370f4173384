package causes

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

func isStall(f *finding) bool { return f.Rule == rules.Stall && f.Topic != rules.TopicLists }

// isGenerallySlow is true of the findings that slow storage gives, with or without timings.
func isGenerallySlow(f *finding) bool { return isStall(f) || f.Rule == rules.Unexplained }

// storeErrors goes by the errors that name the datastore and no cause. That it
// cannot be reached says more than that calls to it fail.
func storeErrors(q *inquiry) {
	held := period.NewIndex(q.find(func(f *finding) bool { return isStall(f) && len(f.Waits) > 0 && !q.Unsettled(programOf(f), f.Period) }))
	for _, kind := range []k8s.Trouble{k8s.StoreDown, k8s.PeerTrouble, k8s.StoreSlow} {
		errors := q.find(func(f *finding) bool {
			// Timeouts beside a stall say no more than the stall.
			inStall := kind == k8s.StoreSlow && q.Stalls.Any(f.Around(limit.StoreTimeout)) && !f.Sign.Vague
			// A few failed dials are nothing, unless requests were waiting.
			counts := f.Severity > k8s.Harmless || f.Sign.ID == k8s.SignStoreDial && held.Any(f.Period)
			return len(f.Events) > 0 && f.Sign.Shows == kind && counts && !isBystander(f) && !inStall
		})
		for _, same := range list.GroupBy(errors, func(f *finding) [2]string { return [2]string{string(q.storeCause(f)), f.Culprit} }) {
			q.storeError(same, leadsTo[kind])
		}
	}
}

// storeCause claims a lost quorum only where the member's own process gave up
// over it. A client of one member cannot tell, and a moment without a leader is an election.
func (q *inquiry) storeCause(f *finding) k8s.RootCause {
	program := programOf(f)
	isMember := rules.IsStore(program) || k8s.IsShared(program.Service)
	switch {
	case f.Sign.Cause == "" && f.Sign.Shows == k8s.PeerTrouble && isMember:
		return k8s.EtcdMembership
	case f.Sign.Cause != k8s.EtcdNoQuorum:
		return cmp.Or(f.Sign.Cause, k8s.Storage)
	case isMember && (exits(f) || f.Length() > limit.StoreTimeout):
		return k8s.EtcdNoQuorum
	}
	return k8s.Storage
}

func (q *inquiry) storeError(findings []*finding, brings troubles) {
	d := q.fromSigns(q.storeCause(findings[0]), findings)
	if d == nil {
		return
	}
	lead := d.Findings[0]
	if lead.Sign.Cause == k8s.EtcdNoQuorum && d.RootCause == k8s.Storage {
		d.Alternatives = []k8s.RootCause{k8s.EtcdNoQuorum, k8s.EtcdNetwork, k8s.EtcdElection}
	}
	if d.RootCause == k8s.Storage && lead.Sign.Role == k8s.Symptom && len(d.Alternatives) == 0 {
		d.kind = "" // it says no more than a stall, and is one diagnosis with them
	}
	if q.SQL && lead.Sign.Program&k8s.Kine == 0 || q.Platform.Managed() {
		q.adviseOnStorage(d, false)
	}
	for _, l := range q.Lives {
		if rules.IsStore(l.Program) && l.Told != nil && period.Of(l.Told.From, min(q.comeback(l), l.To+limit.UsualRestart)).Around(limit.ClockSkew).Has(lead.From) {
			d.because(rules.EvidenceOf(&l.Told.Source, l.Told.Name), "%s had been told to stop.", q.NameOf(l.Program))
		}
	}
	q.spreadFromSigns(d, brings)
	q.excuseReturnedMember(d)
	if lead.Severity == k8s.Harmless {
		q.spread(d, list.Map(findings, func(f *finding) reach { return reach{Period: f.Period, troubles: slowStore} })...)
	}
}

// stalls is what can be said when storage was slow and no log says why.
func stalls(q *inquiry) {
	q.blameSameDisk()
	episodes := q.find(isStall)
	if len(episodes) == 0 {
		return
	}
	worst := episodes[0]
	d := q.open(k8s.Storage, "", episodes...)
	d.Basis = worst.Basis
	own := list.Where(worst.Store, rules.ShowsStall)
	subject, were, probably := "calls to "+q.StoreName(), "were", d.Basis.Probably()
	if len(own) > 0 {
		subject, were = q.StoreName(), "was"
	}
	did := probably + "stalled"
	if len(worst.Waits) > 0 && !worst.HeldThroughout() {
		did = were + " " + probably + "slow"
	}
	length := term.Duration(list.Total(episodes, (*finding).Length))
	if len(episodes) == 1 {
		d.says(probably+"a storage stall", "%s %s for %s", subject, did, length)
	} else {
		d.says(probably+"storage stalls", "%s %s %s, for %s in all", subject, did, say.Times(len(episodes)), length)
		d.quotes(worst, "The worst was at "+q.clock(worst.Start)+", and lasted "+term.Duration(worst.Length())+".")
	}
	q.explainStall(d, worst, own)
	d.quotes(&finding{}, worst.Details...)
	q.suspectSender(d, rules.Victims([]*finding{worst}))
	q.adviseOnStorage(d, slices.Contains(d.Alternatives, k8s.HostResources))
	q.spread(d, list.Map(period.Merge(episodes, limit.SameStall), func(at period.Period) reach { return reach{Period: at, troubles: troubledMember} })...)
}

// blameSameDisk gives a lone member's short stalls to its disk, if that was
// proven slow at other times. A few syncs of just under a second add up to as much.
func (q *inquiry) blameSameDisk() {
	disks := q.provenDisks()
	if len(disks) == 0 || len(q.members.logged) > 1 {
		return
	}
	short := q.take(func(f *finding) bool {
		own := list.Where(f.Store, rules.ShowsStall)
		return isStall(f) && len(own) > 0 && period.Longest(own).Length() < limit.FewSyncs
	})
	if len(short) == 0 {
		return
	}
	for _, f := range short {
		episode := q.open(k8s.EtcdDisk, disks[0].Culprit)
		episode.Findings = []*finding{f}
		q.spread(episode, reach{Period: f.Period, troubles: slowStore})
	}
	for _, d := range disks {
		d.because(short[0].Evidence[0], "%s inside etcd came with no sync of over 1s. Shorter syncs of the same disk are the likely cause.", term.Count(len(short), "more stall"))
	}
}

// suspectDisks points the diagnoses that say only "storage" at a disk that was proven slow at other times.
func suspectDisks(q *inquiry) {
	disks := q.provenDisks()
	for _, d := range q.drafts {
		if len(disks) > 0 && d.RootCause == k8s.Storage {
			d.because(nowhere, "Suspect: %s, which these logs show at another time.", disks[0].Title)
			d.Next, d.Command = disks[0].Next, disks[0].Command
		}
	}
}

func (q *inquiry) provenDisks() []*draft {
	return list.Where(q.drafts, func(d *draft) bool {
		return d.RootCause == k8s.EtcdDisk && d.Basis == rules.Measured && d.Title != "" && len(d.Findings) > 0
	})
}

// explainStall says what the datastore's own log adds, and what that leaves open.
func (q *inquiry) explainStall(d *draft, stall *finding, own []*facts.StoreOp) {
	queries := q.storeOps(model.KineSlowSQL, stall.Period)
	switch {
	case len(queries) > 0:
		worst := period.Longest(queries)
		d.because(evidenceOf(worst), "It was the SQL database behind kine: a statement took %s.", term.Duration(worst.Length()))
	case q.SQL:
		d.quotes(stall, "The store is SQL, and no line says why it was slow. A wait for SQLite's lock is not logged.")
	case len(own) > 0:
		worst := period.Longest(own)
		d.Alternatives = []k8s.RootCause{k8s.EtcdDisk, k8s.HostResources}
		if len(q.members.logged) > 1 || len(q.members.hosts) > 1 {
			d.Alternatives = append(d.Alternatives, k8s.EtcdNetwork)
		}
		d.because(evidenceOf(worst), "The delay was inside etcd: its own log shows operations of up to %s, but not why.", term.Duration(worst.Length()))
	case len(stall.Waits) > 0 && q.storeShows(list.Map(list.First(stall.Waits, limit.Sample), func(w rules.Wait) *rules.Op { return w.Op })):
		d.Alternatives = []k8s.RootCause{k8s.EtcdDisk, k8s.HostResources, k8s.NoisyClient}
		d.quotes(stall, "etcd's log shows shorter delays or large reads at that time, but not why.")
	case q.HasStoreLog:
		d.Alternatives = []k8s.RootCause{k8s.EtcdNetwork, k8s.APIServerStarved}
		d.quotes(stall, "etcd's log shows no such delay, which fits a paused etcd, a slow network to it, or a log of another member or time.")
	default:
		d.Alternatives = []k8s.RootCause{k8s.EtcdDisk, k8s.EtcdNetwork, k8s.APIServerStarved}
		d.quotes(stall, "The apiserver's side cannot tell a slow etcd from a slow way to it.")
	}
}

// suspectSender names the client behind most of the slow requests. Only counts
// of the quick ones could show that its load came first.
func (q *inquiry) suspectSender(d *draft, victims []rules.Wait) {
	top, dominates := mainSender(list.First(victims, limit.Sample))
	if !dominates {
		return
	}
	d.because(nowhere, "Suspect: %s sent %s of the %s. %s", top.Name, term.Number(top.Count), term.Count(min(len(victims), limit.Sample), "slowest request"),
		cmp.Or(say.If(!q.HasAuditLog, "The audit log would show who it is, and whether its load came first."), "`klogspan top` shows its load over time."))
	if !slices.Contains(d.Alternatives, k8s.NoisyClient) {
		d.Alternatives = slices.Insert(d.Alternatives, 0, k8s.NoisyClient)
	}
}

// mayBeOverloaded reports whether one client sent most of some slow requests, and the traffic does not clear it.
func (q *inquiry) mayBeOverloaded(victims []rules.Wait, at period.Period) bool {
	_, dominates := mainSender(list.First(victims, limit.Sample))
	return dominates && (q.HasBurst(at) || q.Count(at).Requests == 0)
}

func mainSender(victims []rules.Wait) (top Count, dominates bool) {
	clients := countBy(victims, rules.Client)
	if len(clients) == 0 {
		return top, false
	}
	top = clients[0]
	return top, top.Count >= limit.MainSenderLeast && float64(top.Count) > limit.MainSender*float64(len(victims))
}
