package facts

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// An Operation is a request, or a block that the engine did not nest in one.
type Operation struct {
	period.Period
	Source
	*Labels
	*Rare
	// Measured says where its spans show that its time went.
	Measured Timeline
	// Latencies are the layers that an audit event or httplog line timed.
	Latencies []model.Latency
	// Handler is the time of the request's own block, and Block its ID. Both are zero if there is none.
	Handler     period.Period
	Block       trace.SpanID
	Items, Size int64
	// CPU is the longest step that waited for nothing, in a request for one object.
	CPU    time.Duration
	Status int16

	Failed bool
	// Answered is true if the status, or a last step with no error, shows that the work was done.
	Answered bool
	// Stepless and Incomplete describe the request's own block.
	Stepless, Incomplete bool
	HasAuditID           bool
	// Annotated is true if its audit event times its layers, so that one which is missing took no time.
	Annotated bool
}

func (op *Operation) worth() time.Duration { return op.Length() }

// Labels say what an operation was, and whose. Many operations share them.
// A new field of log text must be listed in shareLabels.
type Labels struct {
	// Name is a block's printed name, and Role what such blocks stand for.
	Name string
	Role k8s.TraceRole
	// Access is set on a storage call.
	Access k8s.Access

	Verb, Group, Resource, Subresource, Namespace string
	// Client is who asked: the user, or failing that the Agent. Agent is the program.
	Client, User, Agent string
	PriorityLevel       string
	// Lease is the namespace/name of the lock that the request reads or renews.
	Lease string
	// CRD is the custom resource whose conversion webhook a block called.
	CRD string
	// APIService is set if the audit event shows that another server answered.
	APIService string
	// Probe marks a health check, and OwnLease the apiserver's write of its own endpoint.
	Probe, OwnLease, LongRunning bool
	// OpenAPI marks a request for the description of all APIs.
	OpenAPI bool
}

// Rare holds what few operations have. The others share an empty one.
type Rare struct {
	// Calls are its webhook calls, which may run side by side.
	Calls []Call
	// Conversions holds the length of each call to a conversion webhook that was part of it.
	Conversions []time.Duration
	// Mutators are the webhooks that an audit event says were called.
	Mutators, FailedOpen []string
	Error, ErrorType     string
	// Sign is what the error means, if that is known, and Culprit what it blames.
	Sign    *k8s.Sign
	Culprit string
	Fields  Fields
	// PartOf is the request to which the engine linked this block, or zero.
	PartOf Key
}

var nothingRare = &Rare{}

// A Call is a wait for one admission webhook, whose name may be unknown.
type Call struct {
	period.Period
	Webhook  string
	Inferred bool
}

func (s *Set) newOperation(from Source, root *spans.Span) *Operation {
	op := &Operation{
		Period: period.Between(root.Start, root.End), Source: from,
		Status:     int16(root.Value(semconv.HTTPResponseStatusCodeKey).AsInt64()),
		HasAuditID: root.Value(spans.KeyAuditID).AsString() != "",
	}
	layers := model.AppendLatencies(make([]model.Latency, 0, 12), root)
	op.Labels = s.labelsOf(root, op.Status, layers)
	for _, l := range layers {
		op.Annotated = op.Annotated || l.Layer == model.LayerWrite
		if l.Layer == model.LayerSerialize && op.handlesOneObject() {
			op.CPU = l.Duration
		}
	}
	rare := Rare{Mutators: s.list(root, model.KeyWebhooks), FailedOpen: s.list(root, model.KeyWebhooksFailedOpen), PartOf: requestOf(root)}
	for span := range root.All() {
		s.readSpan(op, &rare, span)
	}
	op.Rare = nothingRare
	if len(rare.Calls)+len(rare.Mutators) > 0 || rare.Error != "" || rare.PartOf != (Key{}) {
		op.Rare = s.shareRare(rare)
	}

	op.Measured = op.measure(root)
	for _, l := range layers {
		// A layer is kept for the time that the spans do not show already.
		unshown := l.Duration
		if l.Class == spans.ClassStorage {
			unshown -= op.Measured.timeOf(CauseStorage)
		}
		if unshown >= limit.LeastLatency {
			l.Layer = s.text(l.Layer)
			op.Latencies = append(op.Latencies, l)
		}
	}

	// A block has no status, and its errors include such ordinary ones as conflicts.
	serverFault := rare.Sign != nil || rare.ErrorType == k8s.ErrorTimeout || rare.ErrorType == k8s.ErrorCanceled
	op.Failed = op.Status >= http.StatusTooManyRequests || op.Status == 0 && serverFault
	op.Answered = !op.Failed && (op.Answered || op.Status != 0)
	return op
}

// readSpan takes what one span of a request's tree says about the whole.
func (s *Set) readSpan(op *Operation, rare *Rare, span *spans.Span) {
	at := period.Between(span.Start, span.End)
	if span.Kind == spans.KindBlock && model.IsRequest(span) {
		op.Handler, op.Stepless, op.Incomplete = at, len(span.Children) == 0, span.Incomplete
		op.Block = span.ID
		s.locate(&op.Source, span)
	}
	if span.Kind == spans.KindStep && op.To-at.To < limit.PastDeadline {
		op.Answered = span.Error == ""
	}
	if span.Kind == spans.KindStep && op.handlesOneObject() && k8s.OnlyComputes(model.Printed(span)) {
		op.CPU = max(op.CPU, at.Length())
	}
	op.Items = max(op.Items, span.Value(model.KeyItems).AsInt64())
	op.Size = max(op.Size, span.Value(model.KeySize).AsInt64())

	webhook := s.field(span, model.KeyWebhook)
	switch {
	case webhook != "" && span.Kind != spans.KindRequest:
		rare.Calls = append(rare.Calls, Call{Period: at, Webhook: webhook})
	case span.Error != "" && rare.Sign == nil:
		sign := signOf(span)
		if sign != nil && sign.Role != k8s.Proof && sign.ID != k8s.SignNotReady {
			sign = nil
		}
		if sign != nil || rare.Error == "" {
			rare.Error, rare.ErrorType = s.text(span.Error), s.field(span, semconv.ErrorTypeKey)
		}
		if sign != nil {
			rare.Sign, rare.Culprit, rare.Fields = sign, s.field(span, model.KeyCulprit), s.fieldsOf(span)
		}
	}
}

// handlesOneObject is false of lists, which are long by right, and of custom
// resources, whose encoding and decoding include their conversion webhook.
func (l *Labels) handlesOneObject() bool {
	return l.Verb != "LIST" && l.Resource != "" && !k8s.IsCustomGroup(l.Group)
}

// wasRelayed reports whether a request went to another server. The apiserver's own
// handlers time the encoding of each answer, and once it has started they give no 503.
func wasRelayed(group string, status int16, layers []model.Latency) bool {
	has := func(layer string) bool {
		return slices.ContainsFunc(layers, func(l model.Latency) bool { return l.Layer == layer })
	}
	gaveUp := status == http.StatusServiceUnavailable && k8s.IsCustomGroup(group)
	return gaveUp || status == http.StatusOK && has(model.LayerWrite) && !has(model.LayerSerialize)
}

func (s *Set) labelsOf(root *spans.Span, status int16, layers []model.Latency) *Labels {
	client := model.ClientOf(root)
	field := func(key attribute.Key) string { return root.Value(key).AsString() }
	labels := Labels{
		Name: model.Printed(root), Role: model.RoleOf(root), Access: model.TraceOf(root).Access,
		Verb: field(model.KeyVerb), Group: field(model.KeyAPIGroup), Namespace: field(model.KeyNamespace),
		Resource: model.ResourceOf(root), Subresource: field(model.KeySubresource),
		Client: client.Name(), User: client.User, Agent: client.Program(),
		PriorityLevel: field(model.KeyPriorityLevel), CRD: field(model.KeyCRD),
		Probe:       model.IsProbe(root),
		OpenAPI:     strings.HasPrefix(field(semconv.URLPathKey), "/openapi/"),
		OwnLease:    field(model.KeyType) == k8s.OwnLeaseType,
		LongRunning: root.Value(model.KeyLongRunning).AsBool(),
	}
	// Before leases, a lock was an Endpoints or a ConfigMap.
	isLock := labels.Resource == "leases" || strings.HasSuffix(client.Agent, "/leader-election")
	if isLock && field(model.KeyObjectName) != "" {
		labels.Lease = labels.Namespace + "/" + field(model.KeyObjectName)
	}
	if strings.Contains(labels.Group, ".") && !labels.LongRunning && wasRelayed(labels.Group, status, layers) {
		labels.APIService = model.APIServiceOf(root)
	}
	return s.shareLabels(labels)
}

// requestOf follows the engine's link from a block to the request that it was part of.
func requestOf(root *spans.Span) Key {
	for _, link := range root.Links {
		if link.Value(model.KeyRelation).AsString() == model.RelationRequest {
			return Key{link.Trace, link.Span}
		}
	}
	return Key{}
}

// IsRequest reports whether the operation is a whole API request.
func (l *Labels) IsRequest() bool { return l.Role == k8s.RoleRequest }

// IsRead reports whether the request is a GET or a LIST.
func (l *Labels) IsRead() bool { return l.Verb == "GET" || l.Verb == "LIST" }

// IsWrite reports whether the request changes something.
func (l *Labels) IsWrite() bool { return l.Verb != "" && !l.IsRead() && l.Verb != "WATCH" }

// IsList is also true of the storage call behind a list.
func (l *Labels) IsList() bool { return l.Verb == "LIST" || l.Access == k8s.AccessList }

// What names the operation: "PUT leases", or a block's own name.
func (l *Labels) What() string {
	switch {
	case l.IsRequest() && l.Probe:
		return "health check"
	case l.IsRequest() && l.Verb == "":
		return "request whose first line is lost"
	case l.IsRequest():
		return strings.TrimSpace(l.Verb + " " + strings.TrimSuffix(cmp.Or(l.Resource, l.Group)+"/"+l.Subresource, "/"))
	}
	return cmp.Or(l.Name, "unnamed block")
}

// Describe adds the client to What.
func (l *Labels) Describe() string {
	if l.Client == "" {
		return l.What()
	}
	return l.What() + " by " + l.Client
}
