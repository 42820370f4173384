// Package model holds the names and keys on spans, and how a span's time is
// divided. The converter writes spans with it, and the views read them with it.
package model

import (
	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// Names of startup and shutdown spans and of their phases. A name that ends in
// ": " is a prefix.
const (
	Startup      = "startup"
	Configure    = "configure"
	InstallAPIs  = "install APIs"
	InstallGroup = "API group: "
	BecomeReady  = "become ready"
	SyncCaches   = "sync caches: "
	SyncCRDs     = "sync CRDs"
	FlowControl  = "start flow control"
	Bootstrap    = "bootstrap: "

	Shutdown        = "shutdown"
	ShutdownDelay   = "shutdown delay"
	ShutdownHooks   = "pre-shutdown hooks"
	DrainRequests   = "drain requests"
	StopControllers = "stop controllers"
	FinishShutdown  = "close connections and exit"
)

// Names of incidents. Bursts fold many lines, which are their events.
const (
	WebhookFailed      = "webhook failed"       // has KeyWebhook and KeyPolicy
	RequestTimedOut    = "request timed out"    // also the name of the event on a request span
	Panic              = "panic"                // of a handler or of the process
	Fatal              = "fatal error"          // the process exits
	LeaseRenewalFailed = "lease renewal failed" // has KeyLease
	LeaderElectionLost = "leader election lost"

	RegisterAPIs      = "register APIs"       // a burst
	AfterStartup      = "after startup"       // the warnings and notes of a restart's first minute; no fault
	ServicesAndQuotas = "Services and quotas" // a burst of IP allocations and new quota evaluators; no fault
	RequestErrors     = "request errors"      // a burst of errors that name no request
	EtcdErrors        = "etcd client errors"  // a burst of failed connections and calls to etcd
	HealthCheckFailed = "health check failed" // a burst; has KeyChecks
)

// ProbeFailed leads the name of a startup's event that folds failed health checks.
const ProbeFailed = "probe failed: "

// Names of spans of kind etcd. Other operations are "etcd " and their name.
const (
	EtcdRange      = "etcd range"
	EtcdTxn        = "etcd txn"
	EtcdReadIndex  = "etcd read index" // waiting for the leader before a read
	EtcdFdatasync  = "etcd fdatasync"
	EtcdHeartbeat  = "etcd late heartbeat"
	EtcdElection   = "etcd election" // has KeyTerm
	EtcdCompact    = "etcd compact"
	EtcdDefragment = "etcd defragment"
	KineSlowSQL    = "kine slow SQL"
)

// Keys on request spans and request blocks. Where a log does not print them,
// they are read from the URL.
const (
	KeyVerb        attribute.Key = spans.FieldPrefix + "verb" // GET, LIST, WATCH, POST, PUT, PATCH, APPLY, DELETE, CONNECT
	KeyResource    attribute.Key = spans.FieldPrefix + "resource"
	KeySubresource attribute.Key = spans.FieldPrefix + "subresource"
	KeyNamespace   attribute.Key = spans.FieldPrefix + "namespace"
	KeyObjectName  attribute.Key = spans.FieldPrefix + "name"
	KeyAPIGroup    attribute.Key = spans.FieldPrefix + "api-group"

	KeyPriorityLevel attribute.Key = spans.FieldPrefix + "apf_pl"
	KeyFlowSchema    attribute.Key = spans.FieldPrefix + "apf_fs"
	// KeyLongRunning is true on watches, exec sessions, proxies and pod logs,
	// whose length is their client's choice.
	KeyLongRunning attribute.Key = "klogspan.long_running"
	// KeyWebhooks lists the webhooks that an audit event says were called, and
	// KeyWebhooksFailedOpen those among them that failed and were ignored.
	KeyWebhooks           attribute.Key = "klogspan.webhooks"
	KeyWebhooksFailedOpen attribute.Key = "klogspan.webhooks_failed_open"
)

// Keys on other spans.
const (
	KeyStorageKey attribute.Key = spans.FieldPrefix + "key"   // on storage calls and etcd spans
	KeyType       attribute.Key = spans.FieldPrefix + "type"  // on storage calls: the Go type
	KeyItems      attribute.Key = spans.FieldPrefix + "count" // objects in a response; an integer
	KeySize       attribute.Key = spans.FieldPrefix + "size"  // bytes in a response; an integer
	KeyWebhook    attribute.Key = spans.FieldPrefix + "webhook"
	KeyPolicy     attribute.Key = spans.FieldPrefix + "policy" // "open" or "closed"
	KeyErr        attribute.Key = spans.FieldPrefix + "err"
	KeyLease      attribute.Key = spans.FieldPrefix + "lease" // namespace/name
	KeyTerm       attribute.Key = spans.FieldPrefix + "term"  // an integer
	KeyChecks     attribute.Key = "klogspan.failed_checks"    // a list
	// KeyVersions lists the versions of an API group that a burst registered.
	KeyVersions attribute.Key = "klogspan.versions"
	// KeyAtStart is true on the election that etcd holds because it has just started.
	KeyAtStart attribute.Key = "klogspan.at_start"
	// KeyCRD names the CustomResourceDefinition of a call to a conversion webhook.
	KeyCRD attribute.Key = spans.FieldPrefix + "custom-resource-definition"
	// KeyCache names whose caches a startup's phase waited for.
	KeyCache attribute.Key = "klogspan.cache"
	// KeyVerbose is true on a startup whose lines show that it logs at -v=2 or more.
	KeyVerbose attribute.Key = "klogspan.verbose"
	// KeyStopped is true on a startup that was told to stop before it was ready.
	KeyStopped attribute.Key = "klogspan.stopped_while_starting"
	// KeyFailedHook names the post-start hook with whose failure a startup died.
	KeyFailedHook attribute.Key = "klogspan.failed_hook"
	// KeyStuckResources lists the resources whose watch cache a startup could not load.
	KeyStuckResources attribute.Key = "klogspan.stuck_resources"
	// KeyStuckIn names the phase in which an incomplete startup stopped.
	KeyStuckIn attribute.Key = "klogspan.stuck_in"
	// KeySeverity is "info", "warning", "error" or "fatal" on events.
	KeySeverity attribute.Key = "klogspan.severity"
	// KeyMessage holds an event's whole text, where its name is a part of it.
	KeyMessage attribute.Key = "klogspan.message"
	// KeyRepeatedFor is the time from the first to the last line of a folded event.
	KeyRepeatedFor attribute.Key = "klogspan.repeated_for_ms"
	// KeyLoggedAfter is how long after its Time an event was really logged. Back ends
	// hide an event outside its span, so it is put at the span's nearer end.
	KeyLoggedAfter attribute.Key = "klogspan.logged_after_ms"
	// KeyPrinted is the length that the log printed, where it is not the span's.
	KeyPrinted attribute.Key = "klogspan.printed_ms"
	// KeyRelation says what a link points at: one of the Relation constants.
	KeyRelation attribute.Key = "klogspan.relation"
)

// What a link points at.
const (
	RelationStartup     = "startup"      // the startup during which this span ran
	RelationRequest     = "request"      // the request that this block was probably part of
	RelationPart        = "part"         // a block that was probably part of this request
	RelationStorageCall = "storage call" // the call that this etcd operation probably served
	RelationCaller      = "caller"       // the request that probably made this failed call to a webhook
)
