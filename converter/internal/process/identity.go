package process

import (
	"cmp"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
)

// An Identity is what is known about a log's process from outside its lines.
type Identity struct {
	Writer envelope.Writer
	// Source comes from the input's path, and gives way to Writer. Forced comes
	// from the user, and wins over everything.
	Source, Forced []attribute.KeyValue
	// Instance is the last resort for service.instance.id.
	Instance string
}

func (id *Identity) fromSource(key attribute.Key) string { return valueIn(id.Source, key) }

func valueIn(attrs []attribute.KeyValue, key attribute.Key) string {
	for _, kv := range attrs {
		if kv.Key == key {
			return kv.Value.AsString()
		}
	}
	return ""
}

func (id *Identity) service() string {
	return cmp.Or(id.Writer.Service, id.fromSource(semconv.ServiceNameKey))
}

// shared reports whether several components log as this one process.
func (id *Identity) shared() bool {
	return id.Writer.Shared || k8s.IsShared(id.service())
}

// place returns the pod or the host, or "" if neither is known.
func (id *Identity) place() string {
	w := &id.Writer
	return cmp.Or(w.Pod, w.Instance, id.fromSource(semconv.ServiceInstanceIDKey), id.fromSource(semconv.K8SPodNameKey),
		w.Node, id.fromSource(semconv.K8SNodeNameKey), id.fromSource(semconv.HostNameKey))
}

// resource names the process that logged a piece which shows itself to be from
// the given service, if any.
func (s *Process) resource(shown string) attribute.Set {
	if s.Server != nil && s.id.place() == "" {
		return s.Server.resource(k8s.ServiceAPIServer)
	}
	facts := s.facts(shown)
	if facts != s.cachedFacts || s.cachedResource.Len() == 0 {
		s.cachedFacts, s.cachedResource = facts, s.id.resource(facts)
	}
	return s.cachedResource
}

// facts are the parts of a resource that the lines can change.
type facts struct{ service, version, instance string }

func (s *Process) facts(shown string) facts {
	f := facts{service: s.id.service(), version: s.version}
	member := s.etcd.Member
	switch {
	case shown == k8s.ServiceEtcd || shown == k8s.ServiceKine:
		f.service, f.version = shown, member.Version
	case s.life.Shared:
		f.service = cmp.Or(shown, f.service, s.service)
	case f.service == "" && s.life.APIServer:
		f.service = k8s.ServiceAPIServer
	case f.service == "":
		s.service = cmp.Or(shown, s.service)
		f.service = s.service
	}
	f.instance = cmp.Or(s.id.place(), s.host, s.address, member.Name, s.id.Writer.ContainerID, s.id.Instance)
	return f
}

// resource merges what the path, the wrapper and the lines, and the user say.
// Each wins over the one before it.
func (id *Identity) resource(f facts) attribute.Set {
	w := &id.Writer
	shown := slices.DeleteFunc([]attribute.KeyValue{
		semconv.ServiceName(cmp.Or(f.service, k8s.ServiceUnknown)), semconv.ServiceVersion(f.version), semconv.ServiceInstanceID(f.instance),
		semconv.K8SClusterName(w.Cluster), semconv.K8SNodeName(w.Node), semconv.K8SNamespaceName(w.Namespace),
		semconv.K8SPodName(w.Pod), semconv.K8SContainerName(w.Container), semconv.ContainerID(w.ContainerID),
	}, func(kv attribute.KeyValue) bool { return kv.Value.AsString() == "" })

	merged := resource.Empty()
	for _, attrs := range [][]attribute.KeyValue{slices.Clone(id.Source), shown, slices.Clone(id.Forced)} {
		record.MakeAttributesValid(attrs)
		merged, _ = resource.Merge(merged, resource.NewSchemaless(attrs...)) // only schemas can conflict
	}
	return *merged.Set()
}
