package rules

import (
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A Scene is what one call of Explain has worked out about a cluster. It points
// at the facts and never changes them.
type Scene struct {
	*facts.Cluster
	// Ops are the slow operations, each with the blocks that were part of it.
	// Streams are the long-running requests, and Failures those that failed quickly.
	Ops, Streams, Failures []*Op
	// Store indexes the datastore's own spans, and Events the incidents.
	Store  period.Index[*facts.StoreOp]
	Events period.Index[*facts.Event]
	// Stalls are the times when storage was slow for more than one large read.
	Stalls period.Index[period.Period]
	// Lives holds each run of each program, by program and then by time.
	Lives []*Life
	// APIServers are the programs that serve the API.
	APIServers []facts.Program
	// Aggregated maps the API groups that other servers answer to their APIService.
	Aggregated map[string]string
	Setting

	// floods are the bursts that did harm.
	bursts, floods []burst
	inLoop         map[*Life]bool
	// unsettled holds the times when each program was starting or stopping.
	unsettled map[facts.Program]period.Index[period.Period]
	byNumber  map[int]*facts.Process
}

// NewScene works out what the rules share. Each step needs those before it.
func NewScene(c *facts.Cluster) *Scene {
	s := &Scene{
		Cluster: c, Ops: followLinks(newOps(c.Slow, 0)),
		Failures: newOps(c.Failures, len(c.Slow)), Streams: newOps(c.Streams, len(c.Slow)+len(c.Failures)),
		Store: period.NewIndex(c.Store), Events: period.NewIndex(c.Events), byNumber: map[int]*facts.Process{},
	}
	for _, p := range c.Processes {
		s.byNumber[p.Number] = p
	}
	s.APIServers = s.findAPIServers()
	s.Setting = s.findSetting()
	s.Aggregated = s.findAggregated()
	s.Lives = s.findLives()
	s.unsettled = unsettledTimes(s.Lives)
	s.inLoop = map[*Life]bool{}
	for _, l := range slices.Concat(s.loops()...) {
		s.inLoop[l] = true
	}

	// What the log measured comes first. Then the inferences, from the most
	// particular to the most general, each of which takes only what is still unexplained.
	for _, op := range s.Ops {
		op.placeLatencies()
		s.inferAggregated(op)
		op.inferUnready()
		op.inferOwnLease()
		s.inferWebhookTimeout(op)
	}
	s.inferConversions()
	for _, op := range s.Ops {
		op.inferSilentRead()
	}
	s.inferStalls()
	s.findFloods()
	return s
}

func (s *Scene) findAPIServers() []facts.Program {
	serves := map[facts.Program]bool{}
	var last *facts.Process
	for _, op := range slices.Concat(s.Ops, s.Failures) {
		if op.Process != last && op.IsRequest() && op.Verb != "" {
			last = op.Process
			serves[op.Program()] = true
		}
	}
	for _, up := range s.Startups {
		serves[up.Program()] = true
	}
	servers := list.Where(s.Processes, func(p *facts.Process) bool {
		named := p.Program.Service == k8s.ServiceAPIServer || p.Kind == spans.LogAudit
		mayServe := k8s.IsShared(p.Program.Service) || p.Program.Who() != p.Program.Service // or it has no name
		return named || serves[p.Program] && mayServe
	})
	return slices.Compact(list.Map(servers, programOfLog))
}

// IsAPIServer reports whether a program serves the API.
func (s *Scene) IsAPIServer(p facts.Program) bool { return slices.Contains(s.APIServers, p) }

// Unsettled reports whether that program was starting or stopping then.
func (s *Scene) Unsettled(p facts.Program, at period.Period) bool { return s.unsettled[p].Any(at) }

// LogsOf returns the processes of one program.
func (s *Scene) LogsOf(program facts.Program) []*facts.Process {
	return list.Where(s.Processes, func(p *facts.Process) bool { return p.Program == program })
}

// NameOf returns "kube-apiserver", or "kube-apiserver on cp-1" where the logs have more than one.
func (s *Scene) NameOf(program facts.Program) string {
	hasTwin := slices.ContainsFunc(s.Processes, func(p *facts.Process) bool {
		return p.Program.Service == program.Service && p.Program.Place != program.Place
	})
	if !hasTwin || program.Place == "" {
		return program.Who()
	}
	return program.Who() + " on " + program.Place
}

// Capital starts a sentence, and leaves a program's name as it is spelt.
func (s *Scene) Capital(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if slices.ContainsFunc(s.Processes, func(p *facts.Process) bool { return p.Program.Service == strings.TrimSuffix(word, ",") }) {
		return text
	}
	return say.Capital(text)
}

// waitsFor returns the victims of a cause.
func waitsFor(ops []*Op, cause Cause) []Wait {
	hasCause := func(op *Op) bool {
		return slices.ContainsFunc(op.Timeline, func(s Stretch) bool { return s.Cause == cause })
	}
	ops = list.Where(ops, hasCause)
	out := make([]Wait, 0, len(ops))
	for _, op := range ops {
		w := op.Wait(cause)
		if w.hurts() && op.servesRequest() {
			out = append(out, w)
		}
	}
	return out
}
