package collector

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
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

func resourceOf(resource pcommon.Resource) attribute.Set {
	attrs := make([]attribute.KeyValue, 0, resource.Attributes().Len())
	for key, value := range resource.Attributes().All() {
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

var (
	// kubeletFile is /var/log/pods/NAMESPACE_POD_UID/CONTAINER/RESTARTS.log, or a rotation of it.
	kubeletFile = regexp.MustCompile(`/([a-z0-9-]+)_([a-z0-9.-]+)_([0-9a-f-]{32,36})/([a-z0-9-]+)/(\d{1,6})\.log[^/]*$`)
	eksGroup    = regexp.MustCompile(`^/aws/eks/(.+)/cluster$`)
	eksStream   = regexp.MustCompile(`^(.+?)(?:-audit)?-([0-9a-f]{32})$`)
)

func describe(resource attribute.Set, m marks) description {
	known := attributes{resource}
	file := cmp.Or(m.path, m.file, known.first(semconv.LogFilePathKey, semconv.LogFileNameKey))
	group := known.first("cloudwatch.log.group.name", semconv.AWSLogGroupNamesKey)
	logStream := known.first("cloudwatch.log.stream", semconv.AWSLogStreamNamesKey)
	restarts := known.first(semconv.K8SContainerRestartCountKey)

	known.imply(semconv.K8SClusterName(m.cluster), semconv.HostName(m.host))
	if name := kubeletFile.FindStringSubmatch(file); name != nil {
		known.imply(semconv.K8SNamespaceName(name[1]), semconv.K8SPodName(name[2]), semconv.K8SPodUID(name[3]), semconv.K8SContainerName(name[4]))
		restarts = name[5]
	}
	if name := eksGroup.FindStringSubmatch(group); name != nil {
		known.imply(semconv.K8SClusterName(name[1]))
	}
	if name := eksStream.FindStringSubmatch(logStream); name != nil {
		known.imply(semconv.ServiceName(name[1]), semconv.ServiceInstanceID(name[2]))
	}
	pod, container := known.first(semconv.K8SPodNameKey), known.first(semconv.K8SContainerNameKey)
	known.imply(semconv.ServiceName(cmp.Or(container, m.program)))

	d := description{cluster: cmp.Or(known.first(semconv.K8SClusterNameKey, semconv.K8SClusterUIDKey), group)}
	d.Resource, d.Instance = known.ToSlice(), cmp.Or(stem(file), logStream, "unknown")
	d.Name = path.Join(d.cluster, known.first(semconv.K8SNodeNameKey, semconv.HostNameKey), cmp.Or(file, logStream, pod, m.program))
	if pod != "" && container != "" {
		d.container = path.Join(known.first(semconv.K8SNamespaceNameKey), pod, container)
		d.restarts, _ = strconv.Atoi(restarts)
	}
	return d
}

type attributes struct{ attribute.Set }

// first returns the value of the first key that is set, or its first item if it is a list.
func (a *attributes) first(keys ...attribute.Key) string {
	for _, key := range keys {
		value, ok := a.Value(key)
		if list := value.AsStringSlice(); len(list) > 0 {
			return list[0]
		} else if ok {
			return value.String()
		}
	}
	return ""
}

// imply adds the strings that are not empty, where the key is not set yet.
func (a *attributes) imply(implied ...attribute.KeyValue) {
	implied = slices.DeleteFunc(implied, func(kv attribute.KeyValue) bool { return kv.Value.AsString() == "" })
	a.Set = attribute.NewSet(append(implied, a.ToSlice()...)...) // the last value of a key wins
}

// stem returns "apiserver" for /var/log/apiserver.log.1.gz.
func stem(file string) string {
	name, _, _ := strings.Cut(file[strings.LastIndexAny(file, `/\`)+1:], ".log")
	return name
}
