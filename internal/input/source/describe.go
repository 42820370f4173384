package source

import (
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
)

// Describe returns what a file's path says about the log in it: Name, Log, Part,
// Resource and Instance. Log is never empty. It does not touch the file.
func Describe(name string) converter.Source {
	full, err := filepath.Abs(name)
	if err != nil {
		full = name
	}
	dir, file := path.Split(filepath.ToSlash(full))
	live, part := k8s.Unrotate(file)
	src := converter.Source{Name: name, Log: dir + live, Part: part, Instance: k8s.FileStem(file)}
	for _, layout := range []func(*converter.Source) bool{collected, kubeletPod, kubeletLink, docker, mustGatherPod, mustGatherAudit, bundledPod} {
		if layout(&src) {
			return src
		}
	}
	if service := k8s.ComponentOfFile(live); service != "" {
		src.Resource = []attribute.KeyValue{semconv.ServiceName(service)}
	}
	return src
}

var collectedPath = regexp.MustCompile(`^(.*/nodes/([a-z0-9.-]+)/pods/[^/]+/[^/]+)/(\d+\.log|audit/[^/]+)$`)

// collected knows a bundle from klogspan collect, which has the kubelet's folders
// below nodes/NODE, and an apiserver's audit log in a folder beside its own log.
func collected(src *converter.Source) bool {
	m := collectedPath.FindStringSubmatch(src.Log)
	if m == nil {
		return false
	}
	container, node, file := m[1], m[2], m[3]
	log, ok := k8s.ParsePodLog(container + "/0.log")
	if !ok {
		return false
	}
	if strings.HasPrefix(file, "audit/") {
		inContainer(src, log.Namespace, log.Pod, log.Container, semconv.K8SPodUID(log.UID))
	} else {
		kubeletPod(src)
	}
	src.Resource = append(src.Resource, semconv.K8SNodeName(node))
	return true
}

// kubeletPod knows /var/log/pods/NAMESPACE_POD_UID/CONTAINER/RESTART.log.
func kubeletPod(src *converter.Source) bool {
	log, ok := k8s.ParsePodLog(src.Log)
	if !ok {
		return false
	}
	src.Log, src.Part = log.Dir, src.Part+log.Restarts*k8s.PartsPerRun
	inContainer(src, log.Namespace, log.Pod, log.Container, semconv.K8SPodUID(log.UID))
	return true
}

var kubeletLinkPath = regexp.MustCompile(`/([a-z0-9.-]+)_([a-z0-9-]+)_([a-z0-9-]+)-([0-9a-f]{64})\.log$`)

// kubeletLink knows /var/log/containers/POD_NAMESPACE_CONTAINER-ID.log.
func kubeletLink(src *converter.Source) bool {
	m := kubeletLinkPath.FindStringSubmatch(src.Log)
	if m != nil {
		inContainer(src, m[2], m[1], m[3], semconv.ContainerID(m[4]))
	}
	return m != nil
}

var dockerPath = regexp.MustCompile(`/([0-9a-f]{64})-json\.log$`)

// docker knows /var/lib/docker/containers/ID/ID-json.log.
func docker(src *converter.Source) bool {
	m := dockerPath.FindStringSubmatch(src.Log)
	if m != nil {
		src.Instance, src.Resource = m[1][:12], []attribute.KeyValue{semconv.ContainerID(m[1])}
	}
	return m != nil
}

var mustGatherPodPath = regexp.MustCompile(
	`^(.*/namespaces/([a-z0-9-]+)/pods/([a-z0-9.-]+)/([a-z0-9-]+)/[a-z0-9-]+/logs)/(?:(current|previous)(?:\.insecure)?|rotated/(\d{1,6}))\.log$`)

// mustGatherPod knows namespaces/NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs/.
func mustGatherPod(src *converter.Source) bool {
	m := mustGatherPodPath.FindStringSubmatch(src.Log)
	if m == nil {
		return false
	}
	// Only rotated files say which run they belong to. The first run's must precede
	// previous.log; those of later runs are most often the current run's.
	restart, _ := strconv.Atoi(m[6])
	if m[5] == "current" {
		restart = 1_000_000
	}
	src.Log, src.Part = m[1], src.Part+restart*k8s.PartsPerRun
	inContainer(src, m[2], m[3], m[4])
	return true
}

var mustGatherAuditPath = regexp.MustCompile(`/(?:audit_logs|static-pods)/([a-z-]+)/([a-z0-9.-]+)-(?:audit|termination)\.log$`)

// mustGatherAudit knows audit_logs/SERVICE/NODE-audit.log and static-pods/SERVICE/NODE-termination.log.
func mustGatherAudit(src *converter.Source) bool {
	m := mustGatherAuditPath.FindStringSubmatch(src.Log)
	if m != nil {
		src.Instance, src.Resource = m[2], []attribute.KeyValue{semconv.ServiceName(m[1]), semconv.K8SNodeName(m[2])}
	}
	return m != nil
}

// bundledPodPaths each give a folder, a namespace, a pod, a container and its run.
var bundledPodPaths = []*regexp.Regexp{
	// OpenShift's Insights: config/pod/NAMESPACE/logs/POD/CONTAINER_current.log
	regexp.MustCompile(`^(.*/config/pod/([a-z0-9-]+)/logs/([a-z0-9.-]+)/)([a-z0-9-]+)_(current|previous)\.log$`),
	// Rancher's and Replicated's bundles: logs/NAMESPACE/POD/CONTAINER.log. People lay
	// folders out so too, so the pod must end in the letters that Kubernetes draws.
	regexp.MustCompile(`^(.*/logs/([a-z0-9-]+)/([a-z0-9.-]+-[bcdfghj-np-tv-xz24-9]{5})/)([a-z0-9-]+?)(?:-(previous))?\.log$`),
}

// bundledPod knows the pods' logs in other support bundles.
func bundledPod(src *converter.Source) bool {
	for _, pattern := range bundledPodPaths {
		m := pattern.FindStringSubmatch(src.Log)
		if m == nil {
			continue
		}
		folder, namespace, pod, container, run := m[1], m[2], m[3], m[4], m[5]
		src.Log = folder + container
		if run != "previous" {
			src.Part += k8s.PartsPerRun
		}
		inContainer(src, namespace, pod, container)
		return true
	}
	return false
}

func inContainer(src *converter.Source, namespace, pod, container string, more ...attribute.KeyValue) {
	src.Instance = pod
	src.Resource = append([]attribute.KeyValue{
		semconv.ServiceName(container),
		semconv.K8SNamespaceName(namespace),
		semconv.K8SPodName(pod),
		semconv.K8SContainerName(container),
	}, more...)
}
