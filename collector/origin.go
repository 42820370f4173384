package collector

import (
	"cmp"
	"path"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/run/settings"
)

// An origin tells a stream from all others.
type origin struct {
	resource attribute.Distinct
	marks
}

// marks are what receivers put on each record, rather than on its resource, to
// say where it is from: the file for file_log, the host and program for syslog.
type marks struct{ path, file, host, program, cluster string }

func marksOf(record pcommon.Map) (m marks) {
	for key, value := range record.All() {
		switch key {
		case string(semconv.LogFilePathKey):
			m.path = value.Str()
		case string(semconv.LogFileNameKey):
			m.file = value.Str()
		case "hostname":
			m.host = value.Str()
		case "appname":
			m.program = value.Str()
		case string(semconv.K8SClusterNameKey):
			m.cluster = value.Str()
		}
	}
	return m
}

func resourceOf(r pcommon.Resource) attribute.Set {
	attrs := make([]attribute.KeyValue, 0, r.Attributes().Len())
	for key, value := range r.Attributes().All() {
		attrs = append(attrs, attribute.KeyValue{Key: attribute.Key(key), Value: valueOf(value)})
	}
	return attribute.NewSet(attrs...)
}

func valueOf(v pcommon.Value) attribute.Value {
	switch v.Type() {
	case pcommon.ValueTypeInt:
		return attribute.Int64Value(v.Int())
	case pcommon.ValueTypeDouble:
		return attribute.Float64Value(v.Double())
	case pcommon.ValueTypeBool:
		return attribute.BoolValue(v.Bool())
	case pcommon.ValueTypeSlice:
		var items []string
		for _, item := range v.Slice().All() {
			items = append(items, item.AsString())
		}
		return attribute.StringSliceValue(items)
	default:
		return attribute.StringValue(v.AsString())
	}
}

// A description is what a stream's attributes say about it.
type description struct {
	converter.Source
	cluster string
	// container stays the same when the container restarts. It is empty if not known.
	container string
	restarts  int
}

func describe(given attribute.Set, m marks) description {
	known := attributes{resource.NewSchemaless(given.ToSlice()...)}
	file := cmp.Or(m.path, m.file, known.first(semconv.LogFilePathKey, semconv.LogFileNameKey))
	group := known.first("cloudwatch.log.group.name", semconv.AWSLogGroupNamesKey)
	logStream := known.first("cloudwatch.log.stream", semconv.AWSLogStreamNamesKey)
	restarts := known.first(semconv.K8SContainerRestartCountKey)

	known.imply(semconv.K8SClusterName(m.cluster), semconv.HostName(m.host))
	if log, ok := k8s.ParsePodLog(file); ok {
		known.imply(semconv.K8SNamespaceName(log.Namespace), semconv.K8SPodName(log.Pod), semconv.K8SPodUID(log.UID), semconv.K8SContainerName(log.Container))
		restarts = strconv.Itoa(log.Restarts)
	}
	known.imply(semconv.K8SClusterName(k8s.EKSCluster(group)))
	if service, instance, ok := k8s.EKSStream(logStream); ok {
		known.imply(semconv.ServiceName(service), semconv.ServiceInstanceID(instance))
	}
	pod, container := known.first(semconv.K8SPodNameKey), known.first(semconv.K8SContainerNameKey)
	known.imply(semconv.ServiceName(cmp.Or(container, m.program)))

	d := description{cluster: cmp.Or(known.first(semconv.K8SClusterNameKey, semconv.K8SClusterUIDKey), group)}
	d.Resource, d.Instance = known.Attributes(), cmp.Or(k8s.FileStem(file), logStream, "unknown")
	d.Name = path.Join(d.cluster, known.first(semconv.K8SNodeNameKey, semconv.HostNameKey), cmp.Or(file, logStream, pod, m.program))
	if pod != "" && container != "" {
		d.container = path.Join(known.first(semconv.K8SNamespaceNameKey), pod, container)
		d.restarts, _ = strconv.Atoi(restarts)
	}
	return d
}

type attributes struct{ *resource.Resource }

// first returns the value of the first key that is set, or its first item if it is a list.
func (a *attributes) first(keys ...attribute.Key) string {
	for _, key := range keys {
		value, ok := a.Set().Value(key)
		if !ok {
			continue
		}
		if list := value.AsStringSlice(); len(list) > 0 {
			return list[0]
		}
		return value.String()
	}
	return ""
}

// imply adds the strings that are not empty, where the key is not set yet.
func (a *attributes) imply(implied ...attribute.KeyValue) {
	// Merge fails only if schemas differ, and these have none.
	a.Resource, _ = resource.Merge(settings.NonEmpty(implied...), a.Resource)
}
