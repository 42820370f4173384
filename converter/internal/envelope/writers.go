package envelope

import (
	"bytes"
	"cmp"
	"strings"
)

// names is what one wrapper says about who wrote a line.
type names struct {
	cluster, node, namespace, pod, container, containerID, instance []byte

	program       []byte // a syslog identifier, or an AKS category
	component     []byte // GKE's name for a part of the control plane
	stream        []byte // a CloudWatch log stream, or a word in an unknown prefix
	azureResource []byte
	file          []byte
	unordered     bool
}

// A writerTable gives equal Writers one pointer.
type writerTable struct {
	distinct map[Writer]*Writer
	// recent saves working a Writer out again for each of its lines.
	recent map[*Writer]map[string]*Writer
	cached int
	key    []byte
	full   bool
}

// writer returns the Writer that is outer with the names of one more wrapper.
func (d *Decoder) writer(outer *Writer, n *names) *Writer {
	t := &d.writers
	key := t.key[:0]
	for i, name := range [...]*[]byte{
		&n.cluster, &n.node, &n.namespace, &n.pod, &n.container, &n.containerID, &n.instance,
		&n.program, &n.component, &n.stream, &n.azureResource, &n.file,
	} {
		const longestName = 512
		if len(*name) > longestName {
			*name = nil
		}
		if len(*name) > 0 {
			key = append(append(key, byte(i), byte(len(*name))), *name...)
		}
	}
	if n.unordered && !outer.Unordered {
		key = append(key, 0xff)
	}
	if t.key = key; len(key) == 0 {
		return outer
	}
	if w := t.recent[outer][string(key)]; w != nil {
		return w
	}
	w := t.intern(n.apply(*outer))
	if w == nil {
		if !t.full {
			t.full = true
			d.refuse(d.at.Lines+1, causeWriters)
		}
		return outer
	}
	t.remember(outer, w)
	return w
}

// intern returns nil if the table is full.
func (t *writerTable) intern(w Writer) *Writer {
	if known := t.distinct[w]; known != nil || len(t.distinct) == maxWriters {
		return known
	}
	if t.distinct == nil {
		t.distinct = map[Writer]*Writer{}
	}
	t.distinct[w] = &w
	return &w
}

func (t *writerTable) remember(outer, w *Writer) {
	if t.cached%maxWriters == 0 {
		t.recent = map[*Writer]map[string]*Writer{}
	}
	if t.recent[outer] == nil {
		t.recent[outer] = map[string]*Writer{}
	}
	t.recent[outer][string(t.key)] = w
	t.cached++
}

// apply adds the names to w. An inner wrapper knows better than an outer one.
func (n *names) apply(w Writer) Writer {
	valid := func(name []byte) string { return strings.ToValidUTF8(string(name), "\ufffd") }
	own := Writer{
		Cluster: cmp.Or(valid(n.cluster), aksCluster(valid(n.azureResource))), Node: valid(n.node), Namespace: valid(n.namespace),
		Pod: valid(n.pod), Container: valid(n.container), ContainerID: valid(n.containerID), Instance: valid(n.instance),
	}
	// dockershim's containers are called k8s_<container>_<pod>_<namespace>_<uid>_<restarts>.
	if parts := strings.Split(own.Container, "_"); len(parts) == 6 && parts[0] == "k8s" {
		own.Container, own.Pod, own.Namespace = parts[1], parts[2], parts[3]
	}
	program, stream, file := valid(n.program), valid(n.stream), valid(n.file)
	if isHex(program) {
		own.ContainerID, program = cmp.Or(own.ContainerID, program), ""
	}
	if own.Pod != "" {
		own.ContainerID = "" // It changes at each restart.
	}
	streamService := componentOf(n.stream)
	if isCloudWatchStream(n.stream) {
		dash := strings.LastIndexByte(stream, '-')
		streamService, own.Instance = serviceOf(stream[:dash]), stream[dash+1:]
	} else if stream != streamService {
		own.Instance = cmp.Or(own.Instance, stream)
	}
	own.Service = cmp.Or(
		controlPlaneName(valid(n.component)), serviceOf(own.Container), serviceOf(program), streamService,
		componentOf(n.pod), componentOf(n.instance), serviceOfFile(n.file),
	)
	// The key has the names as given, which keeps an audit stream apart from its server's.
	for _, part := range []string{file, own.Cluster, own.Node, own.Namespace, own.Pod, own.Container, own.ContainerID, cmp.Or(stream, own.Instance), cmp.Or(program, own.Service)} {
		if part != "" && !strings.HasSuffix("/"+w.Key, "/"+part) {
			w.Key = strings.TrimPrefix(w.Key+"/"+part, "/")
		}
	}
	w.Service = cmp.Or(own.Service, w.Service)
	w.Cluster, w.Node, w.Namespace = cmp.Or(own.Cluster, w.Cluster), cmp.Or(own.Node, w.Node), cmp.Or(own.Namespace, w.Namespace)
	w.Pod, w.Container = cmp.Or(own.Pod, w.Pod), cmp.Or(own.Container, w.Container)
	w.ContainerID, w.Instance = cmp.Or(own.ContainerID, w.ContainerID), cmp.Or(own.Instance, w.Instance)
	w.Shared, w.Unordered = sharedProcesses[w.Service], w.Unordered || n.unordered
	return w
}

// sharedProcesses run several components, which log to one stream.
var sharedProcesses = map[string]bool{"k3s": true, "kubelite": true, "microshift": true, "hyperkube": true, "localkube": true, "kubesolo": true}

// components are the programs that can be told from the name of a pod, stream or file.
var components = [...]string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubelet",
	"cloud-controller-manager", "openshift-apiserver", "etcd", "coredns", "k3s",
}

// componentOf returns the component with whose name another begins, or "".
func componentOf(name []byte) string {
	for _, c := range components {
		if hasPrefix(name, c) && (len(name) == len(c) || name[len(c)] == '-' || name[len(c)] == '.' || name[len(c)] == '_') {
			return c
		}
	}
	return ""
}

// serviceOfFile distrusts "etcd", since etcd-timeouts.log may be an apiserver's.
func serviceOfFile(path []byte) string {
	if service := componentOf(path[bytes.LastIndexAny(path, `/\`)+1:]); service != "etcd" {
		return service
	}
	return ""
}

// serviceOf returns the usual name of a program or container.
func serviceOf(name string) string {
	if _, daemon, ok := strings.Cut(name, "microk8s.daemon-"); ok {
		return controlPlaneName(daemon)
	}
	switch name = strings.TrimSuffix(name, ".service"); {
	case isHex(name):
		return ""
	case name == "kube-audit" || name == "kube-audit-admin" || name == "kube-apiserver-audit":
		return "kube-apiserver"
	case strings.HasPrefix(name, "k3s"):
		return "k3s"
	}
	return name
}

// controlPlaneName restores the "kube-" that GKE and MicroK8s leave off.
func controlPlaneName(name string) string {
	switch name {
	case "apiserver", "scheduler", "controller-manager", "proxy":
		return "kube-" + name
	}
	return name
}

// aksCluster returns the name at the end of a managed cluster's resource ID,
// which Azure writes in capitals in some exports and not in others.
func aksCluster(resourceID string) string {
	_, name, _ := strings.Cut(strings.ToLower(resourceID), "/managedclusters/")
	return name
}

// isCloudWatchStream recognises EKS's streams, whose names end in 32 hex digits.
func isCloudWatchStream(name []byte) bool {
	const idLen = 32
	dash := len(name) - idLen - 1
	return dash > 0 && name[dash] == '-' && isHex(name[dash+1:])
}

// isHex recognises a container's ID, which has twelve digits or more.
func isHex[T string | []byte](name T) bool {
	for i := range len(name) {
		if c := name[i]; !isDigit(c) && (c < 'a' || c > 'f') {
			return false
		}
	}
	return len(name) >= 12
}
