package causes

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/rules"
)

// Impact is a diagnosis's blast radius.
type Impact struct {
	// Victims counts the requests that were hit. Slow and Failed overlap.
	Victims, Slow, Failed int
	// Requests counts all the requests of that time. It is 0 if no log counts them.
	Requests int64
	// Statuses counts the failed victims by HTTP status, where the log has one.
	Statuses map[int]int
	// Users and Namespaces are the victims', the most hit first.
	Users, Namespaces []Count
	// Worst holds the worst-hit victims, the worst first.
	Worst []rules.Wait
}

// A Count is a name, and how many victims have it.
type Count struct {
	Name  string
	Count int
}

// victimsOf lists each operation once, with its longest wait.
func victimsOf(findings []*finding) []rules.Wait {
	var waits []rules.Wait
	for _, f := range findings {
		if f.Cause != rules.CauseBenign && f.Rule != rules.OtherBlock {
			waits = append(waits, f.Waits...)
		}
	}
	slices.SortStableFunc(waits, func(a, b rules.Wait) int { return cmp.Compare(b.Lost, a.Lost) })
	seen := make(map[*rules.Op]bool, len(waits))
	return rules.Counted(slices.DeleteFunc(waits, func(w rules.Wait) bool {
		repeated := seen[w.Op]
		seen[w.Op] = true
		return repeated
	}))
}

func isSlow(w rules.Wait) bool { return w.Op.Length() >= limit.Slow || !w.Failed() }

func (q *inquiry) impactOf(findings []*finding, episodes []period.Period) Impact {
	victims := victimsOf(findings)
	impact := Impact{
		Victims: len(victims), Slow: list.Count(victims, isSlow), Failed: list.Count(victims, rules.Wait.Failed), Statuses: map[int]int{},
		Users:      countBy(victims, func(w rules.Wait) string { return cmp.Or(w.Op.User, w.Op.Client) }),
		Namespaces: countBy(victims, func(w rules.Wait) string { return w.Op.Namespace }),
		Worst:      slices.Clone(list.First(victims, limit.Many)),
	}
	for _, w := range victims {
		if w.Op.Failed && w.Op.Status != 0 {
			impact.Statuses[int(w.Op.Status)]++
		}
	}
	for _, at := range episodes {
		impact.Requests += q.Count(at.Widen(0, 1)).Requests
	}
	if impact.Requests < int64(impact.Victims) {
		impact.Requests = 0 // the log that counts requests is not the one that shows the victims
	}
	return impact
}

func countBy(victims []rules.Wait, name func(rules.Wait) string) []Count {
	counts := map[string]int{}
	for _, w := range victims {
		counts[name(w)]++
	}
	return list.Map(list.Distinct(victims, name), func(n string) Count { return Count{n, counts[n]} })
}
