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
)

// Keys on etcd's spans. Their values are member IDs.
const (
	KeyMember     attribute.Key = spans.FieldPrefix + "member" // the member that logged
	KeyLeader     attribute.Key = spans.FieldPrefix + "leader" // the winner of an election
	KeyLostLeader attribute.Key = spans.FieldPrefix + "lost_leader"
)
