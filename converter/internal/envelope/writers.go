package envelope

import (
	"cmp"
	"strings"

	"github.com/klogspan/klogspan/internal/k8s"
)

// names is what one wrapper says about who wrote a line.
type names struct {
	cluster, node, namespace, pod, container, containerID, instance []byte

	program       []byte // a syslog identifier, or an AKS category
	component     []byte // GKE's name for a part of the control plane
	stream        []byte // a CloudWatch log stream, or a word in an unknown prefix
	azureResource []byte
	file          []byte
	platform      k8s.Platform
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
	key = append(key, n.platform...)
	t.key = key
	if len(key) == 0 {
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
	own, keyParts := n.own()
	for _, part := range keyParts {
		if part != "" && !strings.HasSuffix("/"+w.Key, "/"+part) {
			w.Key = strings.TrimPrefix(w.Key+"/"+part, "/")
		}
	}
	w.Service = cmp.Or(own.Service, w.Service)
	w.Cluster = cmp.Or(own.Cluster, w.Cluster)
	w.Node = cmp.Or(own.Node, w.Node)
	w.Namespace = cmp.Or(own.Namespace, w.Namespace)
	w.Pod = cmp.Or(own.Pod, w.Pod)
	w.Container = cmp.Or(own.Container, w.Container)
	w.ContainerID = cmp.Or(own.ContainerID, w.ContainerID)
	w.Instance = cmp.Or(own.Instance, w.Instance)
	w.Platform = cmp.Or(own.Platform, w.Platform)
	w.Shared = k8s.IsShared(w.Service)
	w.Unordered = w.Unordered || n.unordered
	return w
}

// own returns what the names say by themselves, and what they add to a Key.
func (n *names) own() (own Writer, keyParts []string) {
	own = Writer{
		Cluster: cmp.Or(valid(n.cluster), k8s.AKSCluster(valid(n.azureResource))), Node: valid(n.node), Namespace: valid(n.namespace),
		Pod: valid(n.pod), Container: valid(n.container), ContainerID: valid(n.containerID), Instance: valid(n.instance),
		Platform: n.platform,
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
	streamService := k8s.ComponentOf(stream)
	if service, instance, ok := k8s.EKSStream(stream); ok {
		streamService, own.Instance, own.Platform = service, instance, k8s.EKS
	} else if stream != streamService {
		own.Instance = cmp.Or(own.Instance, stream)
	}
	own.Service = cmp.Or(
		k8s.WithKubePrefix(valid(n.component)), serviceOf(own.Container), serviceOf(program), streamService,
		k8s.ComponentOf(n.pod), k8s.ComponentOf(n.instance), k8s.ComponentOfFile(file),
	)
	// The key has the names as given, which keeps an audit stream apart from its server's.
	return own, []string{
		file, own.Cluster, own.Node, own.Namespace, own.Pod, own.Container, own.ContainerID,
		cmp.Or(stream, own.Instance), cmp.Or(program, own.Service),
	}
}

func valid(name []byte) string { return strings.ToValidUTF8(string(name), "\ufffd") }

// serviceOf returns the usual name of a program or container, or "" for an ID.
func serviceOf(name string) string {
	if isHex(name) {
		return ""
	}
	return k8s.ServiceOfProgram(name)
}

func isCloudWatchStream(name []byte) bool {
	_, _, ok := k8s.EKSStream(string(name))
	return ok
}

// isHex recognises a container's ID, which has twelve digits or more.
func isHex(name string) bool { return len(name) >= 12 && strings.Trim(name, "0123456789abcdef") == "" }
