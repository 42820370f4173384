package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// A ControlPlane is three nodes as kubeadm lays them out: each has a member of
// etcd, and a kube-apiserver that talks to that member alone.
type ControlPlane struct {
	Nodes []*Node

	t    testing.TB
	logs string // holds a folder for each node
}

// A Node is one machine of a ControlPlane. Its etcd has a simulated disk.
type Node struct {
	*Cluster
	// Name is that of its etcd member, and of its folder of logs.
	Name string

	peerLag lag
}

// StartControlPlane starts a ControlPlane, and waits until all of it is ready.
// The users have every right.
func StartControlPlane(t testing.TB, opts ClusterOptions) *ControlPlane {
	t.Helper()
	p := &ControlPlane{t: t, logs: t.TempDir()}
	identity := otlptest.NewIdentity(t)
	var peers []string
	for number := 1; number <= 3; number++ {
		n := p.newNode(number, opts, identity)
		p.Nodes, peers = append(p.Nodes, n), append(peers, n.Name+"="+n.etcd.peerURL)
	}
	for _, n := range p.Nodes {
		n.etcd.peers = strings.Join(peers, ",")
		startProxy(t, strings.TrimPrefix(n.etcd.peerURL, "http://"), n.etcd.peerAddress, p.routeTo(n))
	}
	for _, n := range p.Nodes {
		n.StartEtcd()
	}
	// One at a time, since a server that starts on a starved machine may give up.
	for _, n := range p.Nodes {
		n.StartAPIServer()
		n.WaitReady()
	}
	p.Nodes[0].Create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", `{"metadata": {"name": "everyone"},
"roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}, "subjects": [{"kind": "Group", "name": "system:authenticated"}]}`)
	return p
}

func (p *ControlPlane) newNode(number int, opts ClusterOptions, identity *otlptest.Identity) *Node {
	opts.SimulatedDisk = true
	n := &Node{Cluster: newServer(p.t, opts, identity), Name: fmt.Sprint("cp-", number)}
	logs := MakeDir(p.t, p.logs, n.Name)
	n.APIServerLog = filepath.Join(logs, "kube-apiserver.log")
	n.AuditLog = filepath.Join(logs, "audit.log")
	n.EtcdLog = filepath.Join(logs, "etcd.log")

	// Each node has a loopback address of its own, so that the logs tell them apart.
	address := func() string {
		_, port, _ := net.SplitHostPort(FreeAddress(p.t))
		return fmt.Sprintf("127.0.0.1%d:%s", number, port)
	}
	n.etcd = member{name: n.Name, clientAddress: address(), peerAddress: address(), peerURL: "http://" + address()}
	n.flags = append(n.flags, "--etcd-servers=http://"+n.etcd.clientAddress, fmt.Sprint("--advertise-address=198.51.100.1", number))
	n.flags = append(n.flags, opts.Flags...)
	return n
}

// routeTo delays a connection between members by the lag of its slower end. A
// member names its own URL in a header of each request to a peer.
func (p *ControlPlane) routeTo(target *Node) route {
	return func(opening []byte) time.Duration {
		delay := target.peerLag.get()
		for _, n := range p.Nodes {
			if lag := n.peerLag.get(); lag > delay && bytes.Contains(opening, []byte(n.etcd.peerURL)) {
				delay = lag
			}
		}
		return delay
	}
}

// SlowLink delays all that this node's etcd and its peers send each other, in
// each direction. Zero mends the link.
func (n *Node) SlowLink(delay time.Duration) { n.peerLag.set(delay) }

// Leader waits until etcd has a leader, and returns its node.
func (p *ControlPlane) Leader() *Node {
	p.t.Helper()
	leader := -1
	Eventually(p.t, "etcd's leader", func() error {
		leader = slices.IndexFunc(p.Nodes, (*Node).leads)
		if leader < 0 {
			return errors.New("there is none")
		}
		return nil
	})
	return p.Nodes[leader]
}

// Follower returns a node whose etcd is not the leader.
func (p *ControlPlane) Follower() *Node {
	p.t.Helper()
	leader := slices.Index(p.Nodes, p.Leader())
	return p.Nodes[(leader+1)%len(p.Nodes)]
}

func (n *Node) leads() bool {
	client := http.Client{Timeout: 5 * time.Second}
	response, err := client.Post(n.EtcdURL()+"/v3/maintenance/status", "application/json", strings.NewReader("{}"))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var status struct {
		Header struct {
			MemberID string `json:"member_id"`
		}
		Leader string
	}
	err = json.NewDecoder(response.Body).Decode(&status)
	return err == nil && status.Leader != "" && status.Leader == status.Header.MemberID
}

// EtcdURL returns the URL at which the node's etcd serves clients.
func (n *Node) EtcdURL() string { return "http://" + n.etcd.clientAddress }

// LogsDuring calls during, and returns a folder with a folder for each node,
// which holds the lines that were logged meanwhile.
func (p *ControlPlane) LogsDuring(t testing.TB, during func()) string {
	t.Helper()
	before := p.readLogs(t)
	during()
	dir := t.TempDir()
	for name, text := range p.readLogs(t) {
		MakeDir(t, dir, filepath.Dir(name))
		WriteFile(t, dir, name, text[len(before[name]):])
	}
	return dir
}

// readLogs returns the whole lines of each log, by node and name.
func (p *ControlPlane) readLogs(t testing.TB) map[string]string {
	t.Helper()
	logs := map[string]string{}
	for _, n := range p.Nodes {
		files, err := os.ReadDir(filepath.Join(p.logs, n.Name))
		must(t, err)
		for _, file := range files {
			name := filepath.Join(n.Name, file.Name())
			text := ReadFile(t, filepath.Join(p.logs, name))
			logs[name] = text[:strings.LastIndexByte(text, '\n')+1]
		}
	}
	return logs
}
