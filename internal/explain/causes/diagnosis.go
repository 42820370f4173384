package causes

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

// None is the root cause of the diagnosis that holds what needs no explaining.
const None k8s.RootCause = "none"

// A Diagnosis is one root cause, with all the findings that it explains.
type Diagnosis struct {
	// Key stays the same while a fault goes on and a window of facts moves. ID is
	// hashed from Key and the findings' IDs.
	Key, ID   string
	Cluster   string
	RootCause k8s.RootCause
	// Culprit is one name as the logs spell it. It may be empty.
	Culprit string
	// Alternatives are the root causes that the logs cannot rule out.
	Alternatives []k8s.RootCause
	Severity     k8s.Harm
	Basis        rules.Basis
	Start, End   time.Time
	// Episodes counts the separate times that it happened.
	Episodes int
	// Bystander is true if it is about something outside the control plane.
	Bystander bool

	// Title names it in a few words that can stand in a sentence: "a slow disk on cp-2".
	Title string
	// Chain holds clauses: the cause, and then what it led to. Summary is their sentence.
	Chain   []string
	Summary string
	// Reasons are the evidence for it, the most telling first.
	Reasons  []Reason
	RuledOut []RuledOut
	// Signs are the first signs of the cause, where no finding stands for them.
	Signs []Sign
	// Next says what to do, and Command is a line to copy, or empty.
	Next, Command string

	// Findings is never empty. The worst comes first.
	Findings []*rules.Finding
	Impact   Impact

	// weight and victims rank it.
	weight  time.Duration
	victims int
}

// Headline returns the Title as a heading.
func (d *Diagnosis) Headline() string { return say.Capital(d.Title) }

// AlternativeNames returns the Alternatives as scripts spell them.
func (d *Diagnosis) AlternativeNames() []string {
	return list.Map(d.Alternatives, func(cause k8s.RootCause) string { return string(cause) })
}

// ReasonTexts returns the Reasons without their places.
func (d *Diagnosis) ReasonTexts() []string {
	return list.Map(d.Reasons, func(r Reason) string { return r.Text })
}

// A Reason is a sentence of evidence, and where to see it. File may be empty.
type Reason struct {
	Text string
	rules.Evidence
}

// A Sign is a moment at which a cause showed itself.
type Sign struct {
	Time   time.Time
	Server string
	Reason
}

// RuledOut is a root cause that was considered, and a clause on why it is not the one.
type RuledOut struct {
	Cause k8s.RootCause
	Why   string
}

// A draft is one episode of a diagnosis, in the making.
type draft struct {
	Diagnosis
	scene *rules.Scene
	// kind keeps apart the diagnoses that share a root cause and a culprit.
	kind string
	// cause is the first clause of the chain, and told the findings that it has already covered.
	cause string
	told  []*finding
	// at is when the cause was at work, if that is more than its findings show.
	at period.Period
}

func (d *draft) key() string { return rules.Hash(d.Cluster, string(d.RootCause), d.Culprit, d.kind) }

// open starts a diagnosis from the findings that prove it, and takes them from the pool.
func (q *inquiry) open(cause k8s.RootCause, culprit string, proof ...*finding) *draft {
	d := &draft{scene: q.Scene, Diagnosis: Diagnosis{Cluster: q.Name, RootCause: cause, Culprit: culprit, Basis: rules.Measured}}
	if len(proof) > 0 {
		q.claim(d, among(proof...))
	}
	q.drafts = append(q.drafts, d)
	return d
}

// claim moves the findings that pass a test from the pool into a diagnosis, and returns them.
func (q *inquiry) claim(d *draft, test func(*finding) bool) []*finding {
	taken := q.take(test)
	d.Findings = append(d.Findings, taken...)
	return taken
}

// says sets the title and the first clause.
func (d *draft) says(title, format string, args ...any) {
	d.Title, d.cause = title, fmt.Sprintf(format, args...)
}

// because adds a reason.
func (d *draft) because(where rules.Evidence, format string, args ...any) {
	d.Reasons = append(d.Reasons, Reason{d.scene.Capital(fmt.Sprintf(format, args...)), where})
}

var nowhere rules.Evidence

// quotes adds a finding's own sentences as a reason.
func (d *draft) quotes(f *finding, sentences ...string) {
	for i, sentence := range sentences {
		where := nowhere
		if i == 0 && len(f.Evidence) > 0 {
			where = f.Evidence[0]
		}
		d.because(where, "%s", sentence)
	}
}

func (d *draft) rulesOut(cause k8s.RootCause, format string, args ...any) {
	d.RuledOut = append(d.RuledOut, RuledOut{cause, fmt.Sprintf(format, args...)})
}

// excuse adds findings at no more than a given severity.
func (d *draft) excuse(most k8s.Harm, findings []*finding) {
	for _, f := range findings {
		if f.Severity > most {
			excused := *f
			excused.Severity = most
			f = &excused
		}
		d.Findings = append(d.Findings, f)
	}
}

// lower excuses the findings that it already has.
func (d *draft) lower(most k8s.Harm) {
	all := d.Findings
	d.Findings = nil
	d.excuse(most, all)
}

// When leaves out a stray warning at the head of a run, where something else timed the cause.
func (d *draft) When() period.Period {
	all := d.at.Join(period.Hull(d.Findings))
	timed := list.Where(d.Findings, func(f *finding) bool { return len(f.Events) == 0 || exits(f) || isProof(f) })
	if !d.at.IsZero() || len(d.Findings[0].Events) == 0 {
		all.From = d.at.Join(period.Hull(timed)).From
	}
	return all
}

// finish makes one diagnosis of all the episodes of one cause. The worst gives the words.
func (q *inquiry) finish(episodes []*draft) *Diagnosis {
	for _, d := range episodes {
		q.rank(&d.Diagnosis)
	}
	worded := list.Where(episodes, func(d *draft) bool { return d.cause != "" })
	worst := slices.MinFunc(worded, func(a, b *draft) int { return WorstFirst(&a.Diagnosis, &b.Diagnosis) })
	d := worst.Diagnosis
	d.Findings = list.Gather(episodes, func(d *draft) []*finding { return d.Findings })
	rules.WorstFirst(d.Findings)
	q.rank(&d)

	at := period.Hull(episodes)
	times := append(period.All(d.Findings), list.Map(episodes, func(d *draft) period.Period { return d.at })...)
	times = period.Merge(list.Where(times, func(at period.Period) bool { return !at.IsZero() }), limit.SameSpell)
	d.Start, d.End, d.Episodes = period.Clock(at.From), period.Clock(at.To), len(period.Runs(times, limit.SameOutage))
	d.Signs = list.Gather(episodes, func(d *draft) []Sign { return d.Signs })
	d.Key = worst.key()
	d.ID = rules.Hash(append(list.Map(d.Findings, func(f *finding) string { return f.ID }), d.Key)...)
	d.Impact = q.impactOf(d.Findings)

	told := map[string]bool{}
	for _, f := range list.Gather(episodes, func(d *draft) []*finding { return d.told }) {
		told[f.ID] = true
	}
	effects := q.effectsOf(list.Where(d.Findings, func(f *finding) bool { return !told[f.ID] }), d.RootCause)
	d.Chain = append([]string{worst.cause}, effects...)
	d.Summary = q.sentence(&d)
	d.Reasons = slices.Concat(worst.Reasons, q.furtherReasons(&d))
	if d.Next == "" {
		d.Next, d.Command = firstAdvice(d.Findings)
	}
	if d.Next == "" && d.Severity > k8s.Harmless {
		d.Next = "Read the log around the place given, and add the other logs of the control plane for that time."
	}
	d.Findings = list.Map(d.Findings, d.advise)
	return &d
}

// rank sets what orders the diagnoses.
func (q *inquiry) rank(d *Diagnosis) {
	d.Bystander = !slices.ContainsFunc(d.Findings, func(f *finding) bool { return !isBystander(f) })
	d.Severity, d.weight, d.victims = k8s.Harmless, 0, 0
	for _, f := range d.Findings {
		d.Severity = max(d.Severity, q.severityOf(f))
		d.weight += f.Weight()
		d.victims += len(f.Victims)
	}
	delays := list.Count(d.Findings, func(f *finding) bool { return f.Severity == k8s.Minor && len(f.Waits) > 0 && !isBystander(f) })
	if d.Severity == k8s.Minor && delays > limit.Many && d.RootCause != k8s.Restart {
		d.Severity = k8s.Degraded
	}
	if d.Severity == k8s.Degraded && q.isTooEarly(d) {
		d.Severity = k8s.Minor
	}
}

// isTooEarly is true, in a log that is still being written, of what the next lines often overturn.
// A few slow requests come before the lines that explain them. A flood takes
// some seconds to show, and until then looks like a slow client or slow storage.
func (q *inquiry) isTooEarly(d *Diagnosis) bool {
	if !q.Live {
		return false
	}
	onlySlow := !slices.ContainsFunc(d.Findings, func(f *finding) bool { return f.Rule != rules.Unexplained })
	lately := period.At(q.Covered.To).Widen(2*limit.FloodLength, 0)
	mayBeFlood := d.RootCause == k8s.SlowClient || slices.Contains(vague, d.RootCause) && q.HasBurst(lately)
	return onlySlow && d.victims < limit.Many || mayBeFlood && period.Hull(d.Findings).From >= lately.From
}

// severityOf keeps a bystander from speaking for a control plane whose own logs are there.
func (q *inquiry) severityOf(f *finding) k8s.Harm {
	if q.HasControlPlane && isBystander(f) {
		return min(f.Severity, k8s.Minor)
	}
	return f.Severity
}

// vague are the root causes that say little.
var vague = []k8s.RootCause{k8s.Unknown, k8s.Storage, k8s.SlowStart, None}

// WorstFirst orders diagnoses: by severity, then the control plane before
// bystanders, then a named cause before a vague one with few victims, then by the time lost.
func WorstFirst(a, b *Diagnosis) int {
	standing := func(d *Diagnosis) int {
		switch {
		case d.Bystander:
			return 2
		case slices.Contains(vague, d.RootCause) && d.victims < limit.Many:
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(standing(a), standing(b)), cmp.Compare(b.weight, a.weight), a.Start.Compare(b.Start))
}

func firstAdvice(findings []*finding) (next, command string) {
	for _, f := range findings {
		if f.Next != "" && f.Severity > k8s.Harmless {
			return f.Next, f.Command
		}
	}
	return "", ""
}

// advise gives a finding its diagnosis's next step, since a symptom's own may point the wrong way.
func (d *Diagnosis) advise(f *finding) *finding {
	advised := *f
	if d.Next != "" && f.Cause != rules.CauseBenign {
		advised.Next, advised.Command = d.Next, d.Command
	}
	return &advised
}
