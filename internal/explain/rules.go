package explain

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/internal/model"
)

// inferences explain time that no step or annotation accounts for. Each has a
// file named infer_*.go.
var inferences = []func(*scene){inferSilentReads, inferMasterLeases, inferWebhookTimeouts, inferUnready, inferStalls}

// A rule finds the episodes of one kind of problem. Each has a file named rule_*.go.
type rule struct {
	name string
	find func(*scene) []*episode
	// sum says in one sentence what two or more episodes with the same topic came to.
	// It is nil if the rule never finds two.
	sum func([]*episode) string
}

// rules run in order. The last few take what the others left unreported.
var rules = []rule{
	streamRule, warmUpRule, blipRule,
	stallRule, slowWebhookRule, failingWebhookRule, responseRule, queueRule, authRule, encryptionRule, uploadRule,
	crashLoopRule, failedStartRule, slowStartRule, stuckCacheRule, unreadyRule, exitRule,
	etcdUnreachableRule, etcdUneasyRule, otherBlockRule, unknownRule, lostElectionRule, strayErrorRule,
}

// remarks add to the episodes that a rule has just found. Each has a file named remark_*.go.
var remarks = []func(*scene, *episode){remarkFailures, remarkLeases, remarkSuspects}

// A scene holds the facts about one cluster, each list in order of start.
type scene struct {
	cluster                 string
	slow, streams, failures []*operation
	startups                []*startup
	etcd, events            index[*event]
	// etcdLog is true if etcd's own log is among the inputs.
	etcdLog bool
	// stalls are the times when storage was slow for more than one large read.
	stalls index[interval]
	// lists are the large lists among the slow operations.
	lists index[*operation]
	// lifecycle holds the startups and shutdowns, when errors are to be expected.
	lifecycle index[interval]
}

// waits returns the victims of a cause that no rule has set aside as benign.
func (s *scene) waits(cause Cause) []wait {
	var out []wait
	for _, op := range s.slow {
		if w := op.wait(cause); w.hurts() && op.role != roleOther && !op.benign {
			out = append(out, w)
		}
	}
	return out
}

// unreported returns the incidents with these names that no finding has mentioned.
func (s *scene) unreported(names ...string) []*event {
	return where(named(s.events.items, names...), func(e *event) bool { return !e.reported })
}

// inLifecycle reports whether a process was starting or stopping then.
func (s *scene) inLifecycle(at interval) bool { return len(s.lifecycle.during(at)) > 0 }

// scenes sorts the facts by cluster.
func (c *Collector) scenes() []*scene {
	var clusters []string
	for p := range c.processes {
		clusters = append(clusters, p.cluster)
	}
	slices.Sort(clusters)

	var out []*scene
	for _, cluster := range slices.Compact(clusters) {
		s := &scene{
			cluster: cluster, slow: join(inCluster(c.slow.items, cluster)),
			streams: inCluster(c.streams.items, cluster), failures: inCluster(c.failures.items, cluster),
			startups: inCluster(c.startups.items, cluster),
			etcd:     newIndex(inCluster(c.etcd.items, cluster)), events: newIndex(inCluster(c.events.items, cluster)),
		}
		s.etcdLog = len(s.etcd.items) > 0 || c.EtcdLog && len(c.etcd.items) == 0
		for _, op := range s.slow {
			op.placeLatencies()
		}
		s.lists = newIndex(where(s.slow, func(op *operation) bool { return op.isList() && isLarge(op.items, op.size) }))
		s.lifecycle = newIndex(append(intervals(s.startups), intervals(named(s.events.items, model.Shutdown))...))
		out = append(out, s)
	}
	return out
}

// A fact is something that happened, and was read somewhere.
type fact interface {
	timed
	from() source
}

func (s source) from() source { return s }

func inCluster[T fact](facts []T, cluster string) []T {
	facts = where(facts, func(f T) bool { return f.from().cluster == cluster })
	sortFacts(facts)
	return facts
}

// sortFacts sorts by start, in a way that does not depend on the order of input.
func sortFacts[T fact](facts []T) {
	slices.SortFunc(facts, func(a, b T) int {
		x, y := a.from(), b.from()
		return cmp.Or(cmp.Compare(a.when().start, b.when().start), cmp.Compare(a.when().end, b.when().end), slices.Compare(x.root[:], y.root[:]))
	})
}

// explain runs the inferences, the rules and the remarks.
func (s *scene) explain() []*episode {
	for _, infer := range inferences {
		infer(s)
	}
	var all []*episode
	for i := range rules {
		for _, e := range rules[i].find(s) {
			e.rule = &rules[i]
			for _, remark := range remarks {
				if e.Cause != CauseBenign {
					remark(s, e)
				}
			}
			e.finish(s.cluster)
			all = append(all, e)
		}
	}
	return all
}

// Result runs the rules. Call it once, after the last Add.
func (c *Collector) Result() *Result {
	r := &Result{causes: map[spanKey]Cause{}}
	compareStartups(c.startups.items)
	r.Startups = startupTable(c.startups.items)

	var episodes []*episode
	var slow []*operation
	scenes := c.scenes()
	for _, s := range scenes {
		episodes = append(episodes, s.explain()...)
		slow = append(slow, s.slow...)
		for _, op := range slices.Concat(s.slow, s.streams) {
			r.recordCause(op)
		}
	}
	slices.SortStableFunc(episodes, worstFirst)
	for _, e := range episodes {
		r.Findings = append(r.Findings, &e.Finding)
	}
	folds := fold(episodes)
	for _, f := range folds {
		r.Groups = append(r.Groups, f.Group)
	}
	r.Time = timeSpent(slow)
	r.Verdict, r.Healthy = verdict(folds, scenes)
	if r.Healthy && c.Unread > 0 {
		r.Healthy, r.Verdict[0] = false, "Nothing is wrong in the part that could be read."
	}
	r.Notes = c.notes(scenes)

	if len(c.processes) > 0 {
		r.Start, r.End = clock(c.covered.start), clock(c.covered.end)
	}
	for p := range c.processes {
		r.Servers = append(r.Servers, p.server)
	}
	slices.Sort(r.Servers)
	r.Servers = slices.Compact(r.Servers)
	return r
}

func (r *Result) recordCause(op *operation) {
	cause := CauseBenign
	if !op.benign {
		cause = op.mainCause()
	}
	r.causes[op.spanKey] = cause
	for _, key := range op.absorbed {
		r.causes[key] = cause
	}
}
