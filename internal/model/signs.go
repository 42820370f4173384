package model

import (
	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/spans"
)

// Keys on the incidents that are made from signs. A sign's other fields are
// under spans.FieldPrefix.
const (
	// KeySign is the ID of a row in k8s.Signs.
	KeySign attribute.Key = "klogspan.sign"
	// KeyCulprit is what the line blames: a file, a flag, an address, a webhook.
	KeyCulprit attribute.Key = "klogspan.culprit"
	// KeySite is the file.go:line that printed an error which has no row.
	KeySite attribute.Key = "klogspan.site"
	// KeyLastError is the last error of a run, where it differs from the first.
	KeyLastError attribute.Key = "klogspan.last_error"
	// KeyExits is true if the process ended with this line.
	KeyExits attribute.Key = "klogspan.exits"
	// KeyOverflow is true on an incident that folds the lines of many culprits or
	// sites, because too many of its sign were open at once.
	KeyOverflow attribute.Key = "klogspan.overflow"
	// KeyWebhookTimeout is the time in milliseconds that a failed webhook was
	// allowed. It is on any span whose error shows it.
	KeyWebhookTimeout attribute.Key = "klogspan.webhook_timeout_ms"
)

// OtherErrors names the incidents of errors that have no row. The incidents of
// a row are named by its ID, with spaces for dashes, unless they have a name above.
const OtherErrors = "other errors"

// KeyRequestSize is the size in bytes of a request to etcd. It is an integer.
const KeyRequestSize attribute.Key = spans.FieldPrefix + "request_size"

// Keys on etcd's spans. Their values are member IDs.
const (
	KeyMember     attribute.Key = spans.FieldPrefix + "member" // the member that logged
	KeyLeader     attribute.Key = spans.FieldPrefix + "leader" // the winner of an election
	KeyLostLeader attribute.Key = spans.FieldPrefix + "lost_leader"
)
