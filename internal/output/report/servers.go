package report

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A writer is the process behind a trace: its spans.Log's number, and its resource.
type writer struct {
	number   int
	resource attribute.Set
}

// lanes has the place in index.Servers of each program. Like explain, the page
// takes a program on a node for one thing, through all its restarts and logs.
type lanes map[facts.Program]int

// addServers adds a lane for each program that has a trace, node by node. Each
// apiserver and etcd member has one in any case: that it had nothing to report
// is a part of the story. Past maxLanes, the rest share one.
func (data *index) addServers(set *facts.Set, traces []*keptTrace) lanes {
	hasTrace := map[*facts.Process]bool{}
	for _, t := range traces {
		hasTrace[set.Process(t.writer.number, t.writer.resource)] = true
	}
	isCounted := map[int]bool{}
	for _, log := range set.Traffic.Logs() {
		isCounted[log.Process] = true
	}

	processes := slices.SortedFunc(set.Processes(), inOrderOfLane)
	processes = slices.DeleteFunc(processes, func(p *facts.Process) bool { return !hasTrace[p] && !isCounted[p.Number] && !isCore(p) })
	hasRoom := programsWithRoom(processes)

	places := lanes{}
	data.Servers = []server{}
	for _, p := range processes {
		if _, seen := places[p.Program]; !seen && hasRoom[p.Program] {
			places[p.Program] = len(data.Servers)
			data.Servers = append(data.Servers, server{
				Place:    clip(cmp.Or(p.Program.Place, p.Program.Service), maxCell),
				Instance: clip(p.Instance, maxCell),
				Service:  clip(p.Program.Service, maxCell),
				Cluster:  clip(p.Program.Cluster, maxCell),
			})
		}
	}
	shared := len(data.Servers)
	for _, p := range processes {
		if !hasRoom[p.Program] {
			places[p.Program] = shared
			data.Servers = append(data.Servers[:shared], server{Place: "(others)", Service: "all other programs"})
		}
		if isCounted[p.Number] {
			data.Servers[places[p.Program]].Counted = true
		}
	}
	return places
}

// programsWithRoom picks those that get a lane of their own, apiservers and etcd members first.
func programsWithRoom(processes []*facts.Process) map[facts.Program]bool {
	picked := map[facts.Program]bool{}
	for _, core := range []bool{true, false} {
		for _, p := range processes {
			if isCore(p) == core && len(picked) < maxLanes {
				picked[p.Program] = true
			}
		}
	}
	return picked
}

// coreServices come first under their node, in this order.
var coreServices = []string{k8s.ServiceAPIServer, k8s.ServiceEtcd}

func isCore(p *facts.Process) bool { return slices.Contains(coreServices, p.Program.Service) }

func inOrderOfLane(a, b *facts.Process) int {
	rank := func(p *facts.Process) int {
		if !isCore(p) {
			return len(coreServices)
		}
		return slices.Index(coreServices, p.Program.Service)
	}
	return cmp.Or(
		cmp.Compare(a.Program.Cluster, b.Program.Cluster), cmp.Compare(a.Program.Place, b.Program.Place),
		cmp.Compare(rank(a), rank(b)), a.Program.Compare(b.Program),
		cmp.Compare(b.Instance, a.Instance),
	)
}

// byNumber returns the lane of each spans.Log that has one.
func (l lanes) byNumber(set *facts.Set) map[int]int {
	places := map[int]int{}
	for p := range set.Processes() {
		if place, hasLane := l[p.Program]; hasLane {
			places[p.Number] = place
		}
	}
	return places
}
