package harness

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// Admin is a user in system:masters, whom authorization and queueing let pass.
const Admin = "admin"

// ClusterOptions configure a Cluster.
type ClusterOptions struct {
	// Flags are added to kube-apiserver's, and override them. It prints Trace
	// blocks only with -v=2 or more.
	Flags []string
	// Users may authenticate, beside Admin. They have no rights until Grant.
	Users []string
	// Tracing sends the apiserver's own spans of every request to Cluster.Native.
	Tracing bool
	// SimulatedDisk lets SlowDisk set how long etcd's syncs take.
	SimulatedDisk bool
}

// A Cluster is a real kube-apiserver with its etcd.
type Cluster struct {
	// URL is the apiserver's, and Dir the folder that holds all files.
	URL, Dir string
	// The logs are in Dir/logs, and are appended to across restarts. They may be
	// changed before the process starts.
	APIServerLog, AuditLog, EtcdLog string
	// APIServer and Etcd are the processes last started.
	APIServer, Etcd *Process
	// Native is nil without ClusterOptions.Tracing.
	Native *otlptest.Receiver

	t          testing.TB
	flags      []string
	etcd       member
	storageLag lag   // between the apiserver and etcd
	disk       *disk // nil for the real one
	identity   *otlptest.Identity
	client     *http.Client
}

// A member says where etcd listens, and how it finds its peers.
type member struct {
	name                       string
	clientAddress, peerAddress string
	// peerURL is where the others reach it, and peers is --initial-cluster.
	peerURL, peers string
}

// StartCluster starts etcd and kube-apiserver, and waits until they are ready.
func StartCluster(t testing.TB, opts ClusterOptions) *Cluster {
	t.Helper()
	c := NewCluster(t, opts)
	c.StartEtcd()
	c.StartAPIServer()
	c.WaitReady()
	return c
}

const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy",
"omitStages": ["RequestReceived"], "rules": [{"level": "Metadata"}]}`

// NewCluster prepares a Cluster and starts nothing.
func NewCluster(t testing.TB, opts ClusterOptions) *Cluster {
	t.Helper()
	c := newServer(t, opts, otlptest.NewIdentity(t))
	c.etcd = member{name: "cp-1", clientAddress: FreeAddress(t), peerAddress: FreeAddress(t)}
	c.etcd.peerURL = "http://" + c.etcd.peerAddress
	c.etcd.peers = c.etcd.name + "=" + c.etcd.peerURL
	proxy := FreeAddress(t)
	startProxy(t, proxy, c.etcd.clientAddress, func([]byte) time.Duration { return c.storageLag.get() })
	c.flags = append(append(c.flags, "--etcd-servers=http://"+proxy), opts.Flags...)
	return c
}

// newServer prepares all that does not depend on where etcd is. It leaves
// opts.Flags to the caller, since they must come last.
func newServer(t testing.TB, opts ClusterOptions, identity *otlptest.Identity) *Cluster {
	t.Helper()
	address, dir := FreeAddress(t), t.TempDir()
	logs := MakeDir(t, dir, "logs")
	c := &Cluster{
		URL: "https://" + address, Dir: dir,
		APIServerLog: filepath.Join(logs, "apiserver.log"),
		AuditLog:     filepath.Join(logs, "audit.log"),
		EtcdLog:      filepath.Join(logs, "etcd.log"),
		t:            t, identity: identity,
	}
	if opts.SimulatedDisk {
		c.disk = &disk{}
	}
	// No connection outlives its request, or it would delay a shutdown.
	c.client = &http.Client{Timeout: patience, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: c.identity.Pool}, DisableKeepAlives: true,
	}}

	var tokens string
	for _, user := range append([]string{Admin}, opts.Users...) {
		tokens += fmt.Sprintf("%s,%s,%[2]s,%s\n", Token(user), user, groupOf(user))
	}
	_, port, _ := net.SplitHostPort(address)
	c.flags = []string{
		"--bind-address=127.0.0.1",
		"--secure-port=" + port,
		// Only published, never dialled: the apiserver refuses to publish loopback.
		"--advertise-address=198.51.100.10",
		"--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file=" + c.identity.CertFile,
		"--tls-private-key-file=" + c.identity.KeyFile,
		"--client-ca-file=" + c.identity.CertFile,
		"--token-auth-file=" + WriteFile(t, dir, "tokens.csv", tokens),
		"--authorization-mode=Node,RBAC",
		"--service-account-key-file=" + c.identity.CertFile,
		"--service-account-signing-key-file=" + c.identity.KeyFile,
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--audit-policy-file=" + WriteFile(t, dir, "audit-policy.json", auditPolicy),
	}
	if opts.Tracing {
		c.Native = otlptest.Start(t, otlptest.Options{})
		config := fmt.Sprintf(`{"apiVersion": "apiserver.config.k8s.io/v1beta1", "kind": "TracingConfiguration",
"endpoint": %q, "samplingRatePerMillion": 1000000}`, strings.TrimPrefix(c.Native.URL, "http://"))
		c.flags = append(c.flags, "--tracing-config-file="+WriteFile(t, dir, "tracing.json", config))
	}
	return c
}

// groupOf returns the group that decides a user's rights and priority level.
func groupOf(user string) string {
	switch {
	case user == Admin:
		return "system:masters"
	case strings.HasPrefix(user, "system:node:"):
		return "system:nodes"
	case strings.HasPrefix(user, "system:serviceaccount:"):
		return "system:serviceaccounts"
	}
	return "users"
}

// Token returns a user's bearer token.
func Token(user string) string { return "token-of-" + user }

// Logs returns the paths of the three logs.
func (c *Cluster) Logs() []string { return []string{c.APIServerLog, c.AuditLog, c.EtcdLog} }

// StartEtcd starts etcd, with its earlier data if it ran before.
func (c *Cluster) StartEtcd() {
	c.t.Helper()
	client := "http://" + c.etcd.clientAddress
	start := (*exec.Cmd).Start
	if c.disk != nil {
		start = c.disk.start
	}
	c.Etcd = startWith(c.t, start, c.EtcdLog, Program(c.t, "etcd"),
		"--name="+c.etcd.name, "--data-dir="+filepath.Join(c.Dir, "etcd"), "--logger=zap", "--log-outputs=stderr",
		"--listen-client-urls="+client, "--advertise-client-urls="+client,
		"--listen-peer-urls=http://"+c.etcd.peerAddress, "--initial-advertise-peer-urls="+c.etcd.peerURL, "--initial-cluster="+c.etcd.peers)
	c.Etcd.WaitUntil("etcd", Listening(c.etcd.clientAddress))
}

// StartAPIServer starts kube-apiserver, with more flags for this run alone, and
// does not wait for it. To restart it, call c.APIServer.Stop or Kill first.
func (c *Cluster) StartAPIServer(flags ...string) {
	c.t.Helper()
	all := append([]string{"--audit-log-path=" + c.AuditLog}, c.flags...)
	c.APIServer = Start(c.t, c.APIServerLog, Program(c.t, "kube-apiserver"), append(all, flags...)...)
}

// WaitReady waits until the apiserver is ready and has its default namespace.
func (c *Cluster) WaitReady() {
	c.t.Helper()
	c.APIServer.WaitUntil("kube-apiserver", func() error {
		if err := c.Do(Admin, http.MethodGet, "/readyz", "").Err; err != nil {
			return err
		}
		return c.Do(Admin, http.MethodGet, "/api/v1/namespaces/default", "").Err
	})
}

// StallStorage holds up all traffic to and from etcd until release is called,
// as a bad network would. For a stall that etcd notices too, send c.Etcd
// SIGSTOP and SIGCONT.
func (c *Cluster) StallStorage() (release func()) {
	c.storageLag.set(forever)
	release = func() { c.storageLag.set(0) }
	c.t.Cleanup(release)
	return release
}
