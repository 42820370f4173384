package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

var startupPhases = [...]string{model.Configure, model.InstallAPIs, model.BecomeReady}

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
	// slowest is the longest phase, with the part of it that took most of it.
	slowest       string
	slowestLength time.Duration

	outcome, stuckIn, err string
	// checks were failing, and caches had not synced, at the end.
	checks, caches []string
	// etcdFault is why calls to etcd failed, and etcdDown from when to when.
	etcdFault string
	etcdDown  interval
	// badCache is a resource that could not be listed from etcd, cacheFault why, and cacheFaults how often.
	badCache, cacheFault string
	cacheFaults          int
	// verbose is true if the log has lines that need -v=2, and inLoop once a crash loop has reported the startup.
	verbose, inLoop bool
	// next is the same server's next startup.
	next *startup
}

func (c *Collector) newStartup(from source, root *spans.Span) *startup {
	up := &startup{
		interval: intervalOf(root), source: from, outcome: outcomeReady,
		total:   Cell{Duration: root.Duration(), Unfinished: root.Incomplete},
		stuckIn: c.field(root, model.KeyStuckIn), err: c.text(plainError(root.Error)), checks: c.list(root, model.KeyChecks),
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
		if cache, ok := strings.CutPrefix(s.Name, model.SyncCaches); ok && s.Incomplete {
			up.caches = append(up.caches, c.text(cache))
		}
		for _, e := range s.Events {
			c.readWarning(up, e)
		}
	}
	c.findSlowest(up, root)
	return up
}

var cacheFailed = regexp.MustCompile(`cacher \((\S+)\): unexpected ListAndWatch error: (?:failed to list \S+ )?([^;]+)`)

func (c *Collector) readWarning(up *startup, e spans.Event) {
	text := message(e)
	up.verbose = up.verbose || strings.Contains(text, " check failed: ")
	// A restart that prints no last marker also collects the errors of the next minute.
	if isEtcdFault(e) && (up.outcome != outcomeReady || offset(e.Time) <= up.end) {
		up.etcdDown = up.etcdDown.join(interval{offset(e.Time), offset(e.Time) + repeatedFor(e)})
		up.etcdFault = cmp.Or(up.etcdFault, c.text(etcdFault.FindString(text)))
	} else if m := cacheFailed.FindStringSubmatch(text); m != nil && repeats(e) > up.cacheFaults {
		up.badCache, up.cacheFault, up.cacheFaults = c.text(m[1]), c.text(m[2]), repeats(e)
	}
}

// findSlowest looks only at the phases that follow one another. The waits for
// caches that span several of them are long because those are.
func (c *Collector) findSlowest(up *startup, root *spans.Span) {
	phases := where(root.Children, func(s *spans.Span) bool { return slices.Contains(startupPhases[:], s.Name) })
	if len(phases) == 0 {
		return
	}
	phase := greatest(phases, (*spans.Span).Duration)
	up.slowest, up.slowestLength = c.text(phase.Name), phase.Duration()
	if len(phase.Children) > 0 {
		if part := greatest(phase.Children, (*spans.Span).Duration); part.Duration() > max(phase.Duration()*2/3, longPart) {
			up.slowest = c.text(phase.Name + " (" + part.Name + ")")
		}
	}
}

// longPart is the least length of a part of a phase that is worth naming.
const longPart = 5 * time.Second

func (up *startup) serverKey() [3]string { return [3]string{up.cluster, up.service, up.server} }

// compareStartups links each startup to its server's next, and marks the outliers.
func compareStartups(startups []*startup) {
	sortFacts(startups)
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
