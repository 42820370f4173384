package explain

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/spans"
)

// TimeSpent adds up the slow requests, which are only the tail of all traffic.
// Long-running requests are left out. Each list has its largest share first.
type TimeSpent struct {
	Requests int
	Total    time.Duration
	// Inferred is the part of Total whose class was worked out rather than measured.
	Inferred time.Duration
	// ByClass is named by spans.Class, or by Unattributed. ByUser names clients
	// by who they are, and ByClient by their program.
	ByClass, ByResource, ByUser, ByClient []Share
}

// Unattributed names the share of time that the log does not account for.
const Unattributed spans.Class = "unattributed"

// A Share is a part of TimeSpent.Total.
type Share struct {
	Name     string
	Duration time.Duration
}

type durations map[string]time.Duration

func timeSpent(scenes []*rules.Scene) TimeSpent {
	var spent TimeSpent
	classes, resources, users, clients := durations{}, durations{}, durations{}, durations{}
	for _, s := range scenes {
		for _, op := range s.Ops {
			if !op.IsRequest() {
				continue
			}
			spent.Requests++
			spent.Total += op.Length()
			resources[cmp.Or(op.Resource, "(none)")] += op.Length()
			users[cmp.Or(op.Client, "(unknown)")] += op.Length()
			clients[cmp.Or(op.Agent, op.Client, "(unknown)")] += op.Length()
			for _, stretch := range op.Timeline {
				classes[string(cmp.Or(stretch.Class.Name(), Unattributed))] += stretch.Length()
				if stretch.Inferred {
					spent.Inferred += stretch.Length()
				}
			}
		}
	}
	spent.ByClass, spent.ByResource, spent.ByUser, spent.ByClient = classes.shares(), resources.shares(), users.shares(), clients.shares()
	return spent
}

func (byName durations) shares() []Share {
	var out []Share
	for name, d := range byName {
		out = append(out, Share{name, d})
	}
	slices.SortFunc(out, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.Name, b.Name)) })
	return out
}

// opIndex finds the operation that a trace stands for. Only the report asks, so it is built on demand.
type opIndex struct {
	once  sync.Once
	byKey map[facts.Key]*rules.Op
}

// Operation returns what was worked out about the trace with this ID and root
// span, or about the request that it is part of. It returns nil if that was
// neither a slow request, nor a stream, nor a block.
func (r *Result) Operation(id trace.TraceID, root trace.SpanID) *rules.Op {
	r.ops.once.Do(func() {
		r.ops.byKey = map[facts.Key]*rules.Op{}
		for _, s := range r.scenes {
			for _, op := range slices.Concat(s.Ops, s.Streams) {
				r.ops.byKey[op.Key] = op
				for _, part := range op.Parts {
					r.ops.byKey[part] = op
				}
			}
		}
	})
	return r.ops.byKey[facts.Key{Trace: id, Span: root}]
}
