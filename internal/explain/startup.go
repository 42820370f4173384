package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/meaning"
	"github.com/klogspan/klogspan/spans"
)

var startupPhases = [...]string{meaning.Configure, meaning.InstallAPIs, meaning.BecomeReady}

// The outcomes of a startup.
const (
	outcomeReady      = "ready"
	outcomeDied       = "died"
	outcomeUnfinished = "unfinished"
)

// A startup holds the facts about one start of a process.
type startup struct {
	interval
	source
	total  Cell
	phases [len(startupPhases)]Cell
	// slowest is the longest phase, or the part of it that took most of it.
	slowest       string
	slowestLength time.Duration

	outcome, stuckIn, err string
	// checks were failing, and caches had not synced, at the end.
	checks, caches []string
	// etcdFault is why calls to etcd failed, and etcdFaults how often.
	etcdFault  string
	etcdFaults int
	// badCache is a resource that could not be listed from etcd, and cacheFault why.
	badCache, cacheFault string
	// next is the same server's next startup.
	next *startup
}

func (c *Collector) newStartup(from source, root *spans.Span) *startup {
	up := &startup{
		interval: intervalOf(root), source: from, outcome: outcomeReady,
		total:   Cell{Duration: root.Duration(), Unfinished: root.Incomplete},
		stuckIn: c.field(root, meaning.KeyStuckIn), err: c.text(root.Error), checks: c.list(root, meaning.KeyChecks),
	}
	switch {
	case root.Incomplete && root.Error != "":
		up.outcome = outcomeDied
	case root.Incomplete:
		up.outcome = outcomeUnfinished
	}
	for s := range root.All() {
		if i := slices.Index(startupPhases[:], s.Name); i >= 0 {
			up.phases[i] = Cell{Duration: s.Duration(), Unfinished: s.Incomplete}
		}
		if cache, ok := strings.CutPrefix(s.Name, meaning.SyncCaches); ok && s.Incomplete {
			up.caches = append(up.caches, c.text(cache))
		}
		for _, e := range s.Events {
			c.readWarning(up, e)
		}
	}
	for s := root; len(s.Children) > 0; {
		part := greatest(s.Children, (*spans.Span).Duration)
		if s != root && part.Duration() < s.Duration()*2/3 {
			break
		}
		up.slowest, up.slowestLength, s = c.text(part.Name), part.Duration(), part
	}
	return up
}

var cacheFailed = regexp.MustCompile(`cacher \((\S+)\): unexpected ListAndWatch error: (?:failed to list \S+ )?([^;]+)`)

func (c *Collector) readWarning(up *startup, e spans.Event) {
	if isEtcdFault(e) {
		up.etcdFaults += repeats(e)
		up.etcdFault = cmp.Or(up.etcdFault, c.text(etcdFault.FindString(message(e))))
	} else if m := cacheFailed.FindStringSubmatch(message(e)); m != nil {
		up.badCache, up.cacheFault = c.text(m[1]), c.text(m[2])
	}
}

func (up *startup) serverKey() [3]string { return [3]string{up.cluster, up.service, up.server} }

// compareStartups links each startup to its server's next, and marks the outliers.
func compareStartups(startups []*startup) {
	sortByStart(startups)
	for _, same := range groupBy(startups, (*startup).serverKey) {
		for i := 1; i < len(same); i++ {
			same[i-1].next = same[i]
		}
	}
	markOutliers(startups, func(up *startup) *Cell { return &up.total })
	for i := range startupPhases {
		markOutliers(startups, func(up *startup) *Cell { return &up.phases[i] })
	}
}

// markOutliers marks the cells that are twice the usual length, and 2 s above it.
func markOutliers(startups []*startup, cell func(*startup) *Cell) {
	var finished []time.Duration
	for _, up := range startups {
		if c := cell(up); c.Duration > 0 && !c.Unfinished {
			finished = append(finished, c.Duration)
		}
	}
	if len(finished) == 0 {
		return
	}
	slices.Sort(finished)
	usual := finished[(len(finished)-1)/2]
	for _, up := range startups {
		c := cell(up)
		c.Outlier = c.Duration >= max(2*usual, usual+2*time.Second)
	}
}

func startupTable(startups []*startup) StartupTable {
	table := StartupTable{Phases: slices.Clone(startupPhases[:])}
	for _, up := range startups {
		table.Rows = append(table.Rows, Startup{
			Trace: up.trace, Server: up.server, Version: up.version, Start: clock(up.start),
			Total: up.total, Phases: up.phases[:], Slowest: up.slowest, Outcome: up.outcome,
		})
	}
	return table
}
