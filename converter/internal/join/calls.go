package join

import (
	"cmp"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/ids"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

const (
	// etcd can finish an operation long after the apiserver gave up on it.
	callMemory = 40 * time.Second
	mostCalls  = 20_000
	// clockSkew allows for etcd running on another machine.
	clockSkew = 100 * time.Millisecond
)

// calls remembers recent storage calls, for linking etcd's operations to them.
// etcd never sees an audit ID, so keys and times are all there is.
type calls struct {
	byKey map[string][]*call
	queue []*call
}

type call struct {
	key, cluster string
	start, end   time.Time
	reads        bool
	// printed is true if the log gave the key, and false if it comes from the URL.
	printed bool
	link    spans.Link
	mark    record.Mark
	arrived time.Time
}

func (c *calls) remember(p *record.Piece) {
	// A malformed audit ID leaves the trace's ID open until the piece is joined.
	_, isValid := ids.FromAuditID(p.AuditID)
	isMalformed := p.AuditID != "" && !isValid
	if isMalformed || model.SortOf(p.Root) != model.SortRequests {
		return
	}
	verb := p.Root.Value(model.KeyVerb).AsString()
	add := func(s *spans.Span, key string, printed bool) {
		if len(c.queue) == mostCalls {
			c.forgetOldest()
		}
		if c.byKey == nil {
			c.byKey = map[string][]*call{}
		}
		made := &call{
			key: strings.Clone(key), cluster: clusterOf(p), start: s.Start, end: s.End, printed: printed,
			reads: verb == "GET" || verb == "LIST" || model.TraceOf(s).Access == k8s.AccessList,
			link:  spans.Link{Trace: p.ID, Span: s.ID}, mark: p.Marks[0],
		}
		c.queue, c.byKey[made.key] = append(c.queue, made), append(c.byKey[made.key], made)
	}
	for s := range p.Root.All() {
		if key := s.Value(model.KeyStorageKey).AsString(); key != "" {
			add(s, strings.TrimSuffix(key, "/"), true)
		}
	}
	for _, key := range storageKeys(p.Root) {
		add(p.Root, key, false)
	}
}

func clusterOf(p *record.Piece) string {
	cluster, _ := p.Resource.Value(semconv.K8SClusterNameKey)
	return cluster.AsString()
}

// storageNames holds the resources that etcd keeps under another name.
var storageNames = map[string]string{
	"nodes": "minions", "services": "services/specs", "endpoints": "services/endpoints",
	"ingresses": "ingress", "replicationcontrollers": "controllers",
}

// storageKeys returns the keys that a request's object may have. Custom
// resources are kept under their group, and a URL does not tell them from others.
func storageKeys(request *spans.Span) []string {
	value := func(key attribute.Key) string { return request.Value(key).AsString() }
	if !model.IsRequest(request) || value(model.KeyResource) == "" {
		return nil
	}
	var object string
	for _, part := range []string{value(model.KeyNamespace), value(model.KeyObjectName)} {
		if part != "" {
			object += "/" + part
		}
	}
	resource, group := value(model.KeyResource), value(model.KeyAPIGroup)
	if resource == "namespaces" {
		object = strings.TrimSuffix("/"+value(model.KeyObjectName), "/")
	}
	keys := []string{"/" + cmp.Or(storageNames[resource], resource) + object}
	if strings.Contains(group, ".") {
		keys = append(keys, "/"+group+"/"+resource+object)
	}
	return keys
}

// link points an etcd operation at the call that began nearest before it.
func (c *calls) link(p *record.Piece) {
	op := p.Root
	// The key starts with the storage prefix: /registry, or another of one part.
	_, key, _ := strings.Cut(strings.Trim(op.Value(model.KeyStorageKey).AsString(), "/"), "/")
	cluster := clusterOf(p)
	var best *call
	var least time.Duration
	candidates := c.byKey["/"+key]
	for _, other := range candidates[max(0, len(candidates)-mostCompared):] {
		if !other.couldBeServedBy(p, cluster) {
			continue
		}
		d := op.Start.Sub(other.start).Abs() + op.End.Sub(other.end).Abs()
		if !other.printed {
			d += record.Slack // a storage call says more than the request around it
		}
		if best == nil || d < least {
			best, least = other, d
		}
	}
	if best != nil {
		op.Links = append(op.Links, guessedLink(best.link, model.RelationStorageCall))
	}
}

func (c *call) couldBeServedBy(p *record.Piece, cluster string) bool {
	op := p.Root
	beganDuringIt := !op.Start.Before(c.start.Add(-clockSkew)) && !op.Start.After(c.end)
	// A call that ended later may not have been read yet, in a live log.
	seenInEveryRun := !c.end.After(p.Logged.Add(PartnerWait))
	otherCluster := c.cluster != "" && cluster != "" && c.cluster != cluster
	writeForRead := op.Name == model.EtcdTxn && c.reads
	return beganDuringIt && seenInEveryRun && !otherCluster && !writeForRead
}

func (c *calls) forgetOldest() {
	key := c.queue[0].key
	c.queue[0], c.queue = nil, c.queue[1:]
	if rest := c.byKey[key][1:]; len(rest) > 0 {
		c.byKey[key] = rest
	} else {
		delete(c.byKey, key)
	}
}

func (c *calls) forgetBefore(now time.Time) {
	for len(c.queue) > 0 && now.Sub(c.queue[0].end) > callMemory {
		c.forgetOldest()
	}
}

func (c *calls) idle(now time.Time) {
	for i := len(c.queue) - 1; i >= 0 && c.queue[i].arrived.IsZero(); i-- {
		c.queue[i].arrived = now
	}
	for len(c.queue) > 0 && now.Sub(c.queue[0].arrived) > callMemory {
		c.forgetOldest()
	}
}

// held asks for the calls to be read again after a restart, but not handed out again.
func (c *calls) held(visit func(record.Mark)) {
	for _, remembered := range c.queue {
		mark := remembered.mark
		mark.Replayed = true
		visit(mark)
	}
}
