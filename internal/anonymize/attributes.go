package anonymize

import (
	"regexp"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A rule makes an attribute's text anonymous. It is applied to each item of a
// list, and to a whole number as it is written: an account's name may be one.
type rule func(s subject, text string) string

// rules has a row for every attribute that may be shown. Any other is withheld.
var rules = map[attribute.Key]rule{}

func allow(r rule, keys ...attribute.Key) {
	for _, key := range keys {
		rules[key] = r
	}
}

func fields(names string) (keys []attribute.Key) {
	for name := range strings.FieldsSeq(names) {
		keys = append(keys, attribute.Key(spans.FieldPrefix+name))
	}
	return keys
}

// The table is filled here, since some of its rules look others up.
func init() {
	// Who logged.
	allow(subject.service, semconv.ServiceNameKey, semconv.K8SContainerNameKey)
	allow(subject.service, fields("container unit")...)
	allow(subject.instance, semconv.ServiceInstanceIDKey)
	allow(subject.host, semconv.K8SPodNameKey, semconv.K8SNodeNameKey, semconv.HostNameKey)
	allow(always(kindCluster), semconv.K8SClusterNameKey)
	allow(subject.version, semconv.ServiceVersionKey)
	allow(subject.version, fields("version")...)

	// Who asked.
	allow(subject.user, semconv.UserNameKey)
	allow(subject.user, fields("user")...)
	allow(subject.agent, semconv.UserAgentOriginalKey)
	allow(subject.address, semconv.ClientAddressKey, semconv.NetworkPeerAddressKey)
	allow(subject.address, fields("address")...)
	allow(subject.flow, model.KeyPriorityLevel, model.KeyFlowSchema)

	// For what.
	allow(subject.verb, model.KeyVerb, semconv.HTTPRequestMethodKey)
	allow(subject.urlPath, semconv.URLPathKey, semconv.HTTPRouteKey)
	allow(subject.query, semconv.URLQueryKey)
	allow(subject.group, model.KeyAPIGroup)
	allow(subject.groupVersion, fields("group desired-api-version api-version")...)
	allow(subject.groupVersion, model.KeyVersions)
	allow(subject.resource, model.KeyResource, model.KeyCRD, model.KeyStuckResources)
	allow(subject.subresource, model.KeySubresource)
	allow(subject.goType, model.KeyType)
	allow(subject.goType, fields("kind")...)
	allow(subject.namespace, model.KeyNamespace, semconv.K8SNamespaceNameKey)
	allow(subject.nameField, model.KeyObjectName)
	allow(subject.lease, model.KeyLease)
	allow(subject.storageKey, model.KeyStorageKey)
	allow(subject.rangeEnd, fields("range_end")...)
	allow(always(kindObject), fields("ID configuration")...)

	// What went wrong.
	allow(subject.signID, model.KeySign)
	allow(subject.culprit, model.KeyCulprit)
	allow(subject.site, model.KeySite)
	allow(subject.errorText, model.KeyErr, model.KeyLastError)
	allow(subject.errorText, fields("error")...)
	allow(subject.message, model.KeyMessage)
	allow(subject.errorType, semconv.ErrorTypeKey)
	allow(always(kindWebhook), model.KeyWebhook, model.KeyWebhooks, model.KeyWebhooksFailedOpen)
	allow(subject.peer, spans.KeyPeer)
	allow(always(kindService), fields("service")...)
	allow(subject.path, fields("path")...)
	allow(always(kindMember), model.KeyMember, model.KeyLeader, model.KeyLostLeader)
	allow(always(kindMember), fields("peer to")...)

	// IDs.
	allow(subject.auditID, spans.KeyAuditID)
	allow(subject.id, spans.KeyBlockID, semconv.K8SPodUIDKey, semconv.ContainerIDKey)
	allow(subject.id, fields("UID continue")...)

	// What programs call their own parts.
	allow(subject.printedName, spans.KeyName)
	allow(subject.name, model.KeyStuckIn)
	allow(subject.words, model.KeyCache, model.KeyChecks, model.KeyFailedHook, model.KeyPolicy,
		semconv.DBSystemNameKey, semconv.DBOperationNameKey)
	allow(subject.words, fields("checks hook operation probe scope Reason")...)
	allow(matching(`[a-z ]+`), spans.KeyInferred, model.KeySeverity, model.KeyRelation) // No log supplies these.
	allow(matching(`Exact|NotOlderThan`), fields("resourceVersionMatch")...)
	allow(matching(mediaTypes), fields("accept mediaType")...)
	allow(subject.text, fields("encoder writer")...)

	// Amounts, times and flags.
	amount := matching(amounts)
	allow(amount, spans.KeyCount, model.KeyLongRunning, model.KeyItems, model.KeySize, model.KeyRequestSize, model.KeyTerm,
		model.KeyAtStart, model.KeyVerbose, model.KeyStopped, model.KeyExits, model.KeyOverflow,
		model.KeyRepeatedFor, model.KeyLoggedAfter, model.KeyPrinted, model.KeyWebhookTimeout,
		semconv.HTTPResponseStatusCodeKey, semconv.NetworkPeerPortKey, semconv.NetworkProtocolVersionKey)
	allow(amount, fields(`Depth apf_additionalLatency apf_execution_time apf_fseats apf_init_latency apf_iseats drift event-count firstWrite
		len limit object-count port resource-version resourceVersion status timeout took`)...)
	allow(matching(`\d{4}-\d\d-\d\dT[\d:]{8}Z`), fields("expired")...)
}

const (
	amounts    = `true|false|-?\d+(?:\.\d+)?|(?:\d+(?:\.\d+)?(?:ns|µs|ms|s|m|h))+`
	mediaType  = `(?:\*/\*|application/(?:json|yaml|cbor|vnd\.kubernetes\.protobuf))(?:;(?:stream=watch|as=(?:Table|PartialObjectMetadata(?:List)?)|g=meta\.k8s\.io|v=v1(?:beta1)?))*`
	mediaTypes = mediaType + `(?:, ?` + mediaType + `)*`
)

// always is the rule for names that are never Kubernetes' own.
func always(k kind) rule {
	return func(s subject, text string) string { return s.pseudonym(k, text) }
}

// matching is the rule for values that are harmless as long as they have their usual form.
func matching(pattern string) rule {
	form := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(s subject, text string) string {
		if form.MatchString(text) {
			return text
		}
		return s.text(text)
	}
}

// ruleFor returns nil if the attribute must be withheld.
func (a *Anonymizer) ruleFor(key attribute.Key) rule {
	layer, isLatency := strings.CutPrefix(string(key), spans.LatencyPrefix)
	if isLatency && a.inOwnWords(layer) {
		return rules[model.KeyPrinted]
	}
	return rules[key]
}

func (s subject) attributes(attrs []attribute.KeyValue) []attribute.KeyValue {
	out := make([]attribute.KeyValue, 0, len(attrs))
	for _, kv := range attrs {
		value := s.apply(s.ruleFor(kv.Key), kv.Value)
		if value.Type() == attribute.EMPTY {
			s.withheld.Add(1)
			continue
		}
		out = append(out, attribute.KeyValue{Key: kv.Key, Value: value})
	}
	return out
}

// apply returns the zero Value for one that must be withheld.
func (s subject) apply(r rule, value attribute.Value) attribute.Value {
	if r == nil {
		return attribute.Value{}
	}
	switch value.Type() {
	case attribute.BOOL, attribute.FLOAT64:
		return value
	case attribute.INT64:
		digits := value.String()
		if anonymous := r(s, digits); anonymous != digits {
			return attribute.StringValue(anonymous)
		}
		return value
	case attribute.STRING:
		if value.AsString() == "" {
			return value
		}
		return attribute.StringValue(r(s, value.AsString()))
	case attribute.STRINGSLICE:
		items := value.AsStringSlice()
		for i, item := range items {
			items[i] = r(s, item)
		}
		return attribute.StringSliceValue(items)
	}
	return attribute.Value{}
}

func (s subject) signID(text string) string {
	if k8s.SignByID(text) != nil {
		return text
	}
	return s.text(text)
}

func (s subject) message(text string) string { return s.freeText(text, "message") }

var errorTypes = regexp.MustCompile(`^(?:\d{3}|_OTHER|` + k8s.ErrorTimeout + `|` + k8s.ErrorCanceled + `|` + k8s.ErrorUnreachable + `|` + k8s.ErrorPanic + `)$`)

func (s subject) errorType(text string) string {
	if errorTypes.MatchString(text) {
		return text
	}
	return k8s.ErrorOther
}

// nameField is an object's name on a request, and a member's on an etcd line.
func (s subject) nameField(text string) string {
	if s.sign != nil && s.value(model.KeyResource) == "" {
		return s.host(text)
	}
	return s.object(s.value(model.KeyResource), s.value(model.KeyNamespace), text)
}

// peer is the datastore, a CRD whose webhook was called, or an admission webhook.
func (s subject) peer(text string) string {
	switch {
	case isComponent(text):
		return text
	case text == s.value(model.KeyCRD):
		return s.resource(text)
	}
	return s.pseudonym(kindWebhook, text)
}

// culprit gives what a line blames the pseudonym that it has in other attributes.
func (s subject) culprit(text string) string {
	var cause k8s.RootCause
	if s.sign != nil {
		cause = s.sign.Cause
	}
	switch {
	case cause == k8s.AdmissionWebhook:
		return s.pseudonym(kindWebhook, text)
	case cause == k8s.AggregatedAPI:
		return s.apiService(text)
	case cause == k8s.EncryptionKey:
		return s.resource(text)
	case cause == k8s.Killed:
		return s.service(text)
	case strings.Contains(text, "/"):
		return s.path(text)
	case cause == k8s.Configuration && !strings.ContainsAny(text, ".:"): // a flag, a gate or a plugin
		return s.words(text)
	}
	return s.address(text)
}

var sitePattern = regexp.MustCompile(`^(.*)(\.go:\d{1,6})$`)

// site keeps the line of a file.go:line, whose file may be a private program's.
func (s subject) site(text string) string {
	m := sitePattern.FindStringSubmatch(text)
	if m == nil {
		return s.text(text)
	}
	return s.words(m[1]) + m[2]
}
