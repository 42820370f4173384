package process

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/k8s"
)

// A Description says who a process is, as far as its log has been read.
type Description struct {
	Resource attribute.Set
	// Service is the program, whatever name the user has put on its resource.
	Service string
	// Node is set only if the user, a wrapper, a path or a pod's name gives it.
	Node, Pod string
	// ContainerID is set if the log is that of one run of a container.
	ContainerID string
	// Address is its own, and Member its name in etcd's cluster.
	Address, Member string
	Platform        k8s.Platform
}

// Describe returns the description of a process whose lines show it to be the
// given service, if any.
func (s *Process) Describe(shown string) Description {
	id, f := &s.id, s.facts(shown)
	d := Description{
		Resource: s.resource(shown), Service: f.service,
		Pod:         cmp.Or(id.Writer.Pod, id.fromSource(semconv.K8SPodNameKey)),
		ContainerID: cmp.Or(id.Writer.ContainerID, id.fromSource(semconv.ContainerIDKey)),
		Address:     cmp.Or(s.address, s.etcd.Member.Address), Member: s.etcd.Member.Name,
	}
	d.Node = cmp.Or(
		id.Writer.Node, id.fromSource(semconv.K8SNodeNameKey), k8s.NodeOfPod(d.Pod), id.fromSource(semconv.HostNameKey),
		valueIn(id.Forced, semconv.K8SNodeNameKey), s.host,
	)
	d.Platform = cmp.Or(id.Writer.Platform, k8s.PlatformOfVersion(s.version), k8s.ComponentNamed(id.service()).Platform)
	namespace := cmp.Or(id.Writer.Namespace, id.fromSource(semconv.K8SNamespaceNameKey))
	if strings.HasPrefix(namespace, "openshift-") {
		d.Platform = k8s.OpenShift
	}
	return d
}

// Resource returns the resource of the requests that the log records.
func (s *Process) Resource() attribute.Set { return s.resource(k8s.ServiceAPIServer) }
