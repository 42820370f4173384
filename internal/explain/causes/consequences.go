package causes

import (
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

// troubles is a set of kinds of trouble.
type troubles uint16

func setOf(kinds ...k8s.Trouble) troubles {
	var set troubles
	for _, kind := range kinds {
		set |= 1 << kind
	}
	return set
}

func (t troubles) has(kind k8s.Trouble) bool { return t&setOf(kind) != 0 }

// What each kind of fault does to the rest of a control plane.
var (
	slowAPI        = setOf(k8s.APISlow, k8s.ExtensionError)
	missingAPI     = slowAPI | setOf(k8s.APIDown, k8s.APIRefused) // a server refuses requests until its roles have loaded
	slowStore      = slowAPI | setOf(k8s.StoreSlow, k8s.StartFailed)
	troubledMember = slowStore | setOf(k8s.PeerTrouble)
	lostMember     = troubledMember | setOf(k8s.StoreDown)
)

// leadsTo says what each kind of trouble brings with it.
var leadsTo = map[k8s.Trouble]troubles{
	k8s.StoreDown:      lostMember,
	k8s.PeerTrouble:    lostMember,
	k8s.StoreSlow:      slowStore,
	k8s.StartFailed:    slowAPI | setOf(k8s.StartFailed),
	k8s.APIDown:        missingAPI,
	k8s.APISlow:        slowAPI,
	k8s.APIRefused:     setOf(k8s.APIRefused, k8s.APISlow),
	k8s.ExtensionError: setOf(k8s.ExtensionError),
}

// troubleOf says what kind of trouble a finding shows.
func (q *inquiry) troubleOf(f *finding) k8s.Trouble {
	switch f.Rule {
	case rules.Stall:
		return k8s.StoreSlow
	case rules.Unexplained, rules.Queueing, rules.SlowAuth, rules.LostElection:
		return k8s.APISlow
	case rules.Refused:
		return k8s.APIRefused
	case rules.FailedStart, rules.SlowStart, rules.NotReady:
		return k8s.StartFailed
	case rules.CrashLoop:
		if q.IsAPIServer(programOf(f)) {
			return k8s.StartFailed
		}
	}
	switch {
	case f.Sign.ID != "":
		return f.Sign.Shows
	case f.Rule == rules.FailedRequests && f.Cause == rules.CauseUnknown, f.Rule == rules.OtherBlock && f.Topic == string(k8s.RoleInformerLoad):
		return k8s.APISlow
	case f.Rule == rules.EtcdWarnings && f.Topic == rules.TopicElections:
		return k8s.PeerTrouble
	case f.Rule == rules.EtcdWarnings && f.Topic == "" && f.Cause == rules.CauseStorage:
		return k8s.StoreSlow
	}
	return k8s.OtherTrouble
}

// A reach is where a fault's consequences can be: some kinds of trouble
// anywhere, and anything at all in one program that it brought down.
type reach struct {
	period.Period
	troubles troubles
	program  facts.Program
	// lead is how long before it a consequence may begin, since a fault is often logged late.
	lead time.Duration
}

// skew is how far apart two logs' times of one moment may be.
func (q *inquiry) skew() time.Duration {
	if len(q.nodes) > 1 || len(q.APIServers) > 1 {
		return limit.ClockSkew
	}
	return limit.SameStall
}

// spread takes into a diagnosis what a fault led to, then what that led to, and so on.
func (q *inquiry) spread(d *draft, from ...reach) {
	from = append(from, list.Gather(d.Findings, q.downfall)...)
	skew := q.skew()
	for len(from) > 0 {
		reaches := period.NewIndex(from)
		lead := list.Greatest(from, func(r reach) time.Duration { return r.lead }).lead
		taken := q.claim(d, func(f *finding) bool {
			near := reaches.Near(f.Widen(limit.Aftermath, skew+lead))
			return slices.ContainsFunc(near, func(r reach) bool { return q.follows(r, f, skew) })
		})
		from = list.Gather(taken, q.downfall)
	}
}

// downfall returns the reach of a finding in which a program died or failed to start.
// An outsider's death leads to nothing that matters here.
func (q *inquiry) downfall(f *finding) []reach {
	isDown := exits(f) || ofRule(rules.CrashLoop, rules.FailedStart, rules.Downtime)(f) || f.Topic == rules.TopicKilled
	if !isDown || q.isAside(f) {
		return nil
	}
	r := reach{Period: f.Period, program: programOf(f)}
	switch {
	case q.IsAPIServer(r.program):
		r.troubles = missingAPI
	case rules.IsStore(r.program):
		r.troubles = lostMember
	}
	if f.Topic == rules.TopicKilled {
		r.lead = limit.UsualRestart // only its next start is known
	}
	// It stays down until its next start.
	for _, l := range q.lives.During(f.Period) {
		if l.Program == r.program && r.troubles != 0 {
			r.To = max(r.To, q.comeback(l))
		}
	}
	return []reach{r}
}

// comeback returns when a program was back after a life, as far as the logs show.
func (q *inquiry) comeback(l *rules.Life) time.Duration {
	switch {
	case l.Back() > 0:
		return l.Back()
	case l.Next != nil:
		return min(l.Next.From, l.To+limit.LoopGap)
	case l.Told != nil || l.Exit != nil || l.NeverReady():
		return q.Covered.To
	}
	return 0
}

// follows reports whether a finding can be a consequence of a fault.
func (q *inquiry) follows(r reach, f *finding, skew time.Duration) bool {
	if !f.Touches(r.Widen(skew+r.lead, limit.Aftermath)) || f.Cause == rules.CauseBenign || isProof(f) {
		return false
	}
	aboutLives := len(f.Lives) > 0
	// A dying process says many things, and one life's death belongs with its loop.
	ofDyingProgram := r.program != (facts.Program{}) && r.program == programOf(f) && len(f.Waits) == 0
	atItsDeath := aboutLives && f.Touches(r.Period) || r.Around(limit.Noticeable).Contains(f.Period)
	if ofDyingProgram && atItsDeath {
		return true
	}
	// Whatever fails an apiserver's start also keeps its supervisor waiting.
	awaitsIt := f.Sign.ID == k8s.SignAwaitsAPI && r.troubles.has(k8s.StartFailed)
	if !r.troubles.has(q.troubleOf(f)) && !awaitsIt {
		return false
	}
	if aboutLives {
		return f.Touches(r.Around(skew))
	}
	// A run of errors can have a stray one at its head.
	beganWithIt := f.From >= r.From-r.lead-limit.SameSpell || f.Shared(r.Period) > f.Length()/2
	endedWithIt := f.To <= r.To+max(limit.SameOutage, r.Length())
	if len(f.Waits) > 0 || f.Rule == rules.Stall {
		// A wait is timed to the millisecond, so it must overlap. Errors come later.
		return f.Touches(r.Widen(skew+r.lead, skew)) && endedWithIt
	}
	return beganWithIt && endedWithIt && f.From <= r.To+limit.RenewDeadline+skew
}

// isProof reports whether a finding names a root cause of its own.
func isProof(f *finding) bool {
	return f.Sign.Role == k8s.Proof && !f.Sign.Vague && f.Severity > k8s.Harmless
}
