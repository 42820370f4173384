package k8s

import (
	"regexp"
	"strconv"
	"strings"
)

// A PodLog is what the path of a file under /var/log/pods says.
type PodLog struct {
	// Dir is the container's folder, which holds all its runs.
	Dir                            string
	Namespace, Pod, UID, Container string
	Restarts                       int
}

// podLogPath is /var/log/pods/NAMESPACE_POD_UID/CONTAINER/RESTARTS.log, or a rotation of it.
var podLogPath = regexp.MustCompile(`^(.*/([a-z0-9-]+)_([a-z0-9.-]+)_([0-9a-f-]{32,36})/([a-z0-9-]+))/(\d{1,6})\.log[^/]*$`)

// ParsePodLog reads the path, with slashes, of a log that the kubelet keeps.
func ParsePodLog(path string) (PodLog, bool) {
	m := podLogPath.FindStringSubmatch(path)
	if m == nil {
		return PodLog{}, false
	}
	restarts, _ := strconv.Atoi(m[6]) // six digits at most
	return PodLog{Dir: m[1], Namespace: m[2], Pod: m[3], UID: m[4], Container: m[5], Restarts: restarts}, true
}

// ComponentOfFile returns the component that leads a file's name, unless the name
// also speaks of another. It never returns etcd: its lines are known by their
// content, and etcd-timeouts.log may be an apiserver's.
func ComponentOfFile(path string) string {
	file := strings.ToLower(baseName(path))
	for i := range Components {
		component := Components[i].Name
		rest, leads := strings.CutPrefix(file, component)
		if !leads || isDatastore(component) {
			continue
		}
		// People also write kubelet2.log and "kube-apiserver (1).log".
		numbered := rest != "" && rest[0] < 'a' && rest[0] != '-'
		if (numbered || continuesName(component, rest)) && !mentionsComponent(rest) {
			return component
		}
	}
	return ""
}

func isDatastore(component string) bool { return component == ServiceEtcd || component == ServiceKine }

// mentionsComponent passes over datastores and distributions, which are a log's
// subject or its cluster rather than a second writer.
func mentionsComponent(text string) bool {
	for i := range Components {
		c := &Components[i]
		if !c.Shared && !isDatastore(c.Name) && strings.Contains(text, strings.TrimPrefix(c.Name, "kube-")) {
			return true
		}
	}
	return false
}

// EKSCluster returns the cluster in a CloudWatch log group's name or ARN,
// /aws/eks/NAME/cluster, or "".
func EKSCluster(logGroup string) string {
	_, rest, _ := strings.Cut(logGroup, "/aws/eks/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// EKSStream reads the name of a CloudWatch log stream, which is a program's name
// and 32 hex digits for the instance. An audit stream gives its apiserver.
func EKSStream(stream string) (service, instance string, ok bool) {
	const idLen = 32
	dash := len(stream) - idLen - 1
	if dash <= 0 || stream[dash] != '-' || strings.Trim(stream[dash+1:], "0123456789abcdef") != "" {
		return "", "", false
	}
	return ServiceOfProgram(stream[:dash]), stream[dash+1:], true
}

// AKSCluster returns the name at the end of a managed cluster's resource ID,
// which Azure writes in capitals in some exports and not in others.
func AKSCluster(resourceID string) string {
	_, name, _ := strings.Cut(strings.ToLower(resourceID), "/managedclusters/")
	return name
}
