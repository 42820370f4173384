// Package causes turns one cluster's findings into diagnoses: root causes, each
// with all the findings that it explains.
//
// The findings start in one pool. Each step looks there for the proof of one
// kind of cause, and takes out that proof and whatever it led to. So the order
// of the steps is their precedence, and every finding ends in one diagnosis.
package causes

import (
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

var steps = []func(*inquiry){
	// What somebody asked for is no fault, and nor is what follows from it.
	requestedStops,

	// These make everything else look slow, etcd included.
	floods,
	pausedServers,
	starvedHosts,

	// What a line states outright.
	provenErrors,
	defragmentations,
	slowDisks,
	otherFloods,

	// Errors that every start brings. The steps below would take them for faults.
	nodeRestarts,
	lateStores,
	settlingErrors,

	// A slow disk causes elections, and a dead member makes dials fail.
	repeatedElections,
	lostQuorum,
	elections,
	deadStores,

	// A starved server makes its webhooks and its storage calls look slow.
	starvedServers,
	slowExtensions,
	confinedSlowness,

	// What is left of storage's trouble, from the most that can be said to the least.
	slowMembers,
	diskHitches,
	storeErrors,
	stalls,
	suspectDisks,
	callsInStalls,

	// Deaths and errors that nothing above accounts for, and all the rest.
	deaths,
	bystanders,
	otherSlowness,
	otherErrors,
	harmlessRest,
}

// An inquiry is the state of one call of Diagnose.
type inquiry struct {
	*rules.Scene
	// left holds the findings that no diagnosis has taken, the worst first.
	left    []*finding
	drafts  []*draft
	members members
	lives   period.Index[*rules.Life]
	// nodes are those that the control plane is known to run on.
	nodes []string
	// hitches are the slow syncs that slowDisks leaves to diskHitches.
	hitches []diskSpell
}

type finding = rules.Finding

// Diagnose returns the diagnoses in no special order. It does not change the
// findings: a diagnosis that excuses one holds a harmless copy of it.
func Diagnose(s *rules.Scene, findings []*rules.Finding) []*Diagnosis {
	q := &inquiry{Scene: s, left: slices.Clone(findings), members: findMembers(s), lives: period.NewIndex(s.Lives)}
	q.nodes = list.Distinct(s.Processes, func(p *facts.Process) string { return say.If(k8s.IsControlPlane(p.Program.Service), p.Node) })
	rules.WorstFirst(q.left)
	for _, step := range steps {
		step(q)
	}
	drafts := list.Where(q.drafts, func(d *draft) bool { return len(d.Findings) > 0 })
	return list.Map(list.GroupBy(drafts, (*draft).key), q.finish)
}

// find returns the findings in the pool that pass a test, and leaves them there.
func (q *inquiry) find(test func(*finding) bool) []*finding { return list.Where(q.left, test) }

// take removes the findings that pass a test from the pool, and returns them.
func (q *inquiry) take(test func(*finding) bool) []*finding {
	var taken []*finding
	q.left = slices.DeleteFunc(q.left, func(f *finding) bool {
		passes := test(f)
		if passes {
			taken = append(taken, f)
		}
		return passes
	})
	return taken
}

// among returns a test for being one of some findings.
func among(findings ...*finding) func(*finding) bool {
	set := make(map[*finding]bool, len(findings))
	for _, f := range findings {
		set[f] = true
	}
	return func(f *finding) bool { return set[f] }
}

func ofRule(names ...rules.Rule) func(*finding) bool {
	return func(f *finding) bool { return slices.Contains(names, f.Rule) }
}

// programOf returns the first program of a finding. Most have only one.
func programOf(f *finding) facts.Program {
	if len(f.Programs) == 0 {
		return facts.Program{}
	}
	return f.Programs[0]
}

// isBystander reports whether a finding is about something outside the control
// plane, such as CoreDNS or an operator.
func isBystander(f *finding) bool {
	return !slices.ContainsFunc(f.Programs, func(p facts.Program) bool { return !k8s.IsBystander(p.Service) })
}

func exits(f *finding) bool { return len(f.Events) > 0 && f.Events[0].Exits }

func waitsOf(f *finding) []rules.Wait { return f.Waits }

func eventsOf(f *finding) []*facts.Event { return f.Events }
