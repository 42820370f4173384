package spans

import "go.opentelemetry.io/otel/attribute"

// Keys that are made from a Span's own fields when it is exported.
const (
	KeyKind         attribute.Key = "klogspan.kind"
	KeyClass        attribute.Key = "klogspan.class"
	KeyIncomplete   attribute.Key = "klogspan.incomplete"
	KeyInferred     attribute.Key = "klogspan.inferred"
	KeyUnattributed attribute.Key = "klogspan.unattributed_ms"
)

// Keys found in Span.Attributes, beside those of the semantic conventions.
const (
	// KeyName is the name of a block, nested trace or step, exactly as printed.
	KeyName attribute.Key = "klogspan.name"
	// KeyBlockID holds the digits in Trace[…], as a string.
	KeyBlockID attribute.Key = "klogspan.block.id"
	// KeyAuditID has the name that the apiserver's own tracing gives it.
	KeyAuditID attribute.Key = "audit-id"
	// KeyPeer names what a span called: etcd, or a webhook. Such a span is exported as
	// a client span, and also with the older key peer.service, which Jaeger and Tempo read.
	KeyPeer attribute.Key = "service.peer.name"
	// KeyCount says how many log lines were folded into an event or a span.
	KeyCount attribute.Key = "klogspan.count"
)

// Prefixes of keys whose last part comes from the log.
const (
	// FieldPrefix leads the key of a printed field that has no semantic convention.
	FieldPrefix = "klogspan.field."
	// LatencyPrefix leads the milliseconds that a request spent in one layer,
	// as in klogspan.latency.etcd_ms.
	LatencyPrefix = "klogspan.latency."
)
