package explain

import (
	"cmp"
	"slices"
	"time"
)

func timeSpent(ops []*operation) TimeSpent {
	var spent TimeSpent
	classes, resources, clients := map[string]time.Duration{}, map[string]time.Duration{}, map[string]time.Duration{}
	for _, op := range ops {
		if op.role != roleRequest {
			continue
		}
		spent.Requests++
		spent.Total += op.length()
		resources[cmp.Or(op.resource, "(none)")] += op.length()
		clients[cmp.Or(op.client, "(unknown)")] += op.length()
		for _, s := range op.timeline {
			classes[string(cmp.Or(s.class, Unattributed))] += s.length()
			if s.inferred {
				spent.Inferred += s.length()
			}
		}
	}
	spent.ByClass, spent.ByResource, spent.ByClient = shares(classes), shares(resources), shares(clients)
	return spent
}

func shares(byName map[string]time.Duration) []Share {
	var out []Share
	for name, d := range byName {
		out = append(out, Share{name, d})
	}
	slices.SortFunc(out, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.Name, b.Name)) })
	return out
}
