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

func isSlow(w rules.Wait) bool { return w.Op.Length() >= limit.Slow || !w.Failed() }

func (q *inquiry) impactOf(findings []*finding) Impact {
	victims := rules.Victims(findings)
	impact := Impact{Victims: len(victims), Statuses: map[int]int{}, Worst: slices.Clone(list.First(victims, limit.Many))}
	for _, w := range victims {
		if isSlow(w) {
			impact.Slow++
		}
		if w.Failed() {
			impact.Failed++
		}
		if w.Op.Failed && w.Op.Status != 0 {
			impact.Statuses[int(w.Op.Status)]++
		}
	}
	impact.Users = countBy(victims, func(w rules.Wait) string { return cmp.Or(w.Op.User, w.Op.Client) })
	impact.Namespaces = countBy(victims, func(w rules.Wait) string { return w.Op.Namespace })
	// A stray warning can come long before the harm, so only the time with victims counts.
	harmful := list.Where(findings, func(f *finding) bool { return len(f.Victims) > 0 })
	for _, at := range period.Merge(harmful, limit.SameSpell) {
		impact.Requests += q.Count(at.Widen(0, 1)).Requests
	}
	if impact.Requests < int64(impact.Victims) {
		impact.Requests = 0 // the log that counts requests is not the one that shows the victims
	}
	return impact
}

// countBy counts the victims of each name but "", the commonest first.
func countBy(victims []rules.Wait, name func(rules.Wait) string) []Count {
	counts := map[string]int{}
	for _, w := range victims {
		counts[name(w)]++
	}
	delete(counts, "")
	out := make([]Count, 0, len(counts))
	for name, n := range counts {
		out = append(out, Count{name, n})
	}
	slices.SortFunc(out, func(a, b Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name)) })
	return out
}
