package explain

import (
	"cmp"
	"hash/maphash"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// A role says what an operation stands for.
type role uint8

const (
	roleRequest role = iota
	rolePart         // a storage call, a webhook call or a headless block
	roleOther        // a block that serves no request, such as an informer's
)

// An operation is a request, or a block that was not found to be part of one.
type operation struct {
	interval
	source
	// absorbed names the other traces that turned out to describe this operation.
	absorbed []spanKey
	timeline []stretch
	// calls are its webhook calls, which may run side by side.
	calls []call
	// latencies wait here until they are placed on the timeline.
	latencies []model.Latency
	// handler is the time of the request's own block. It is zero if there is none.
	handler interval

	// name is a block's printed name, and kind the Go type that a storage block names.
	name, kind                       string
	verb, resource, subresource      string
	client, user, priorityLevel, err string
	// lease is the namespace/name of the lock that the request reads or renews.
	lease string
	// mutators are the webhooks that an audit event says were called.
	mutators, failedOpen []string
	path                 uint64 // a hash
	items, size          int64
	status               int16
	role                 role

	longRunning, failed bool
	// answered is true if the status, or a last step with no error, shows that the work was done.
	answered bool
	// stepless and incomplete describe the request's own block.
	stepless, incomplete bool
	hasAuditID           bool
	// probe marks a health check, and aggregated what another server answers.
	probe, aggregated bool
	// reported is set once a finding lists the operation, and benign if that clears it.
	reported, benign bool
}

// A call is a wait for one webhook. Its name is empty if the log does not give it.
type call struct {
	interval
	webhook  string
	inferred bool
}

var pathSeed = maphash.MakeSeed()

func (c *Collector) newOperation(from source, root *spans.Span) *operation {
	path := root.Value(semconv.URLPathKey).AsString()
	op := &operation{
		interval: intervalOf(root), source: from, role: roleOf(root),
		name:          c.text(model.Printed(root)),
		kind:          c.field(root, model.KeyType),
		verb:          c.field(root, model.KeyVerb),
		resource:      c.field(root, model.KeyResource),
		subresource:   c.field(root, model.KeySubresource),
		user:          c.field(root, semconv.UserNameKey),
		priorityLevel: c.field(root, model.KeyPriorityLevel),
		mutators:      c.list(root, model.KeyWebhooks),
		failedOpen:    c.list(root, model.KeyWebhooksFailedOpen),
		client:        c.text(clientOf(root)),
		lease:         c.text(leaseOf(root)),
		path:          maphash.String(pathSeed, path),
		status:        int16(root.Value(semconv.HTTPResponseStatusCodeKey).AsInt64()),
		longRunning:   root.Value(model.KeyLongRunning).AsBool(),
		hasAuditID:    root.Value(spans.KeyAuditID).AsString() != "",
		probe:         probePath.MatchString(path),
		aggregated:    strings.HasPrefix(path, "/apis/") && strings.Contains(path, "metrics.k8s.io/"),
	}
	// A webhook's block spells its resource "apps/v1, Resource=deployments".
	if _, resource, found := strings.Cut(op.resource, "Resource="); found {
		op.resource = resource
	}
	for _, l := range model.Latencies(root) {
		if l.Duration >= leastLatency {
			l.Layer = c.text(l.Layer)
			op.latencies = append(op.latencies, l)
		}
	}
	c.readSpans(op, root)
	op.draw(root)
	return op
}

// readSpans takes what the spans of a request's tree say about the whole.
func (c *Collector) readSpans(op *operation, root *spans.Span) {
	for s := range root.All() {
		if s.Kind == spans.KindBlock && model.IsRequest(s) {
			op.handler, op.stepless, op.incomplete = intervalOf(s), len(s.Children) == 0, s.Incomplete
			c.locate(&op.source, s)
		}
		if s.Kind == spans.KindStep && root.End.Sub(s.End) < wholeSecondSlack {
			op.answered = s.Error == ""
		}
		op.items = max(op.items, s.Value(model.KeyItems).AsInt64())
		op.size = max(op.size, s.Value(model.KeySize).AsInt64())
		if name := c.field(s, model.KeyWebhook); name != "" && s.Kind != spans.KindRequest {
			op.calls = append(op.calls, call{interval: intervalOf(s), webhook: name})
		} else if op.err == "" {
			op.err = c.text(s.Error)
		}
	}
	// A block has no status, and its errors include such ordinary ones as conflicts.
	op.failed = op.status >= http.StatusTooManyRequests || op.status == 0 && serverFault.MatchString(op.err)
	op.answered = !op.failed && (op.answered || op.status != 0)
}

var (
	probePath   = regexp.MustCompile(`^/(healthz|livez|readyz)\b`)
	serverFault = regexp.MustCompile(`(?i)deadline exceeded|time(d )?out|context canceled|etcdserver: |failed calling webhook|not yet ready`)
)

func roleOf(root *spans.Span) role {
	switch class := model.Of(nil, root).Class; {
	case model.IsRequest(root):
		return roleRequest
	case model.Printed(root) == "":
		// Only the steps can tell whose block it was.
		if slices.ContainsFunc(root.Children, func(s *spans.Span) bool { return s.Class == spans.ClassCall }) {
			return roleOther
		}
		return rolePart
	case class == "" || class == spans.ClassCall || class == spans.ClassOther:
		return roleOther
	}
	return rolePart
}

// clientOf names the program that sent a request, or failing that its user or address.
func clientOf(s *spans.Span) string {
	agent := s.Value(semconv.UserAgentOriginalKey).AsString()
	program, _, _ := strings.Cut(agent, "/")
	// kube-controller-manager ends its agent with the account of the controller.
	if _, controller, found := strings.Cut(agent, "/system:serviceaccount:kube-system:"); found {
		program = controller
	}
	if program == "unknown" {
		program = ""
	}
	return cmp.Or(term.Fit(program, 40), s.Value(semconv.UserNameKey).AsString(), s.Value(semconv.ClientAddressKey).AsString())
}

func leaseOf(s *spans.Span) string {
	resource, name := s.Value(model.KeyResource).AsString(), s.Value(model.KeyObjectName).AsString()
	// Before leases, a lock was an Endpoints or a ConfigMap.
	isLock := resource == "leases" || strings.HasSuffix(s.Value(semconv.UserAgentOriginalKey).AsString(), "/leader-election")
	if !isLock || name == "" {
		return ""
	}
	return s.Value(model.KeyNamespace).AsString() + "/" + name
}

func (op *operation) isRead() bool { return op.verb == "GET" || op.verb == "LIST" }

func (op *operation) isWrite() bool { return op.verb != "" && !op.isRead() }

func (op *operation) hasBlock() bool { return op.role != roleRequest || op.handler != interval{} }

// isList is also true of the storage call behind a list.
func (op *operation) isList() bool {
	return op.verb == "LIST" || op.role == rolePart && strings.Contains(strings.ToLower(op.name), "list")
}

// The least size of a response that is called large.
const (
	largeItems = 1000
	largeBytes = 10e6
)

func isLarge(items, size int64) bool { return items >= largeItems || size >= largeBytes }

// what names the operation: "PUT leases", or a block's own name.
func (op *operation) what() string {
	switch {
	case op.role == roleRequest && op.probe:
		return "health check"
	case op.role == roleRequest:
		return strings.TrimSpace(op.verb + " " + strings.TrimSuffix(op.resource+"/"+op.subresource, "/"))
	case op.name == "":
		return "block with no header"
	}
	return op.name
}

func (op *operation) describe() string {
	if op.client == "" {
		return op.what()
	}
	return op.what() + " by " + op.client
}

// leastLatency is the least time in a layer that is worth keeping.
const leastLatency = 20 * time.Millisecond
