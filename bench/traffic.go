//go:build linux

package main

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
)

// The shares of a recording of kube-apiserver 1.33 at -v=3, which served 65,495
// requests in 128 seconds.
const (
	meanGap        = 2 * time.Millisecond
	slowShare      = 137.0 / 65495
	failedShare    = 25.0 / 65495
	shortDenyShare = 6349.0 / 65495
	longDenyShare  = 1601.0 / 65495
	otherShare     = 1500.0 / 65495
)

type call struct {
	// weight is in hundredths of all requests.
	weight                       int
	method, verb, block          string
	group, resource, name, query string
	code                         int
}

var createPod = call{2, "POST", "create", "Create", "", "pods", "", "", 201}

var calls = []call{
	{15, "GET", "get", "Get", "", "configmaps", "missing", "?resourceVersion=0", 404},
	{20, "GET", "get", "Get", "", "configmaps", "settings", "", 200},
	{20, "GET", "get", "Get", "", "pods", "web-0", "?resourceVersion=0", 200},
	{20, "GET", "get", "Get", "coordination.k8s.io", "leases", "widget-operator", "?timeout=5s", 200},
	{15, "GET", "get", "Get", "shop.example.com", "widgets", "main", "?resourceVersion=0", 200},
	{2, "LIST", "list", "List", "", "pods", "", "?labelSelector=app%3Dweb&limit=500", 200},
	createPod,
	{2, "PUT", "update", "Update", "coordination.k8s.io", "leases", "widget-operator", "?timeout=5s", 200},
	{2, "PATCH", "patch", "Patch", "shop.example.com", "widgets", "main", "", 200},
	{2, "DELETE", "delete", "Delete", "", "configmaps", "old", "", 200},
}

func (c *call) path() string {
	path := "/api/v1"
	if c.group != "" {
		path = "/apis/" + c.group + "/v1"
	}
	path += "/namespaces/shop/" + c.resource
	if c.name != "" {
		path += "/" + c.name
	}
	return path
}

type client struct{ user, agent, level, schema string }

const build = "/v1.33.4 (linux/amd64) kubernetes/74cdb42"

var clients = []client{
	{"system:node:worker-1", "kubelet" + build, "system", "system-nodes"},
	{"system:kube-scheduler", "kube-scheduler" + build + "/leader-election", "leader-election", "system-leader-election"},
	{"system:kube-controller-manager", "kube-controller-manager" + build + "/leader-election", "workload-high", "kube-controller-manager"},
	{"system:serviceaccount:kube-system:replicaset-controller", "kube-controller-manager" + build +
		"/system:serviceaccount:kube-system:replicaset-controller", "workload-high", "kube-system-service-accounts"},
	{"system:serviceaccount:shop:widget-operator", "widget-operator/v0.0.0 (linux/amd64) kubernetes/$Format", "workload-low", "service-accounts"},
	{"kubernetes-admin", "kubectl" + build, "exempt", "exempt"},
	{"deployer", "Helm/3.11.2", "global-default", "global-default"},
}

type request struct {
	*call
	*client
	auditID      string
	blockID      uint32
	end          time.Time
	latency      time.Duration
	port, status int
	// message says why it failed.
	message string
}

func (r *request) start() time.Time { return r.end.Add(-r.latency) }

func (r *request) slow() bool { return r.latency > 500*time.Millisecond }

// traffic is one apiserver's requests, in the order in which they end.
type traffic struct {
	random    *rand.Rand
	slowShare float64
	now       time.Time
	count     uint32
}

var firstRequest = time.Date(2025, time.March, 14, 9, 0, 0, 0, time.UTC)

func newTraffic(seed uint64, slowShare float64) *traffic {
	return &traffic{
		random:    rand.New(rand.NewPCG(seed, 0)),
		slowShare: slowShare,
		now:       firstRequest,
	}
}

func (t *traffic) next() *request {
	t.count++
	t.now = t.now.Add(t.between(0, 2*meanGap))
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], t.random.Uint64())
	binary.BigEndian.PutUint64(id[8:], t.random.Uint64())
	r := &request{
		call: t.call(), client: &clients[t.random.IntN(len(clients))],
		auditID: id.String(),
		// An odd factor scatters the IDs and never repeats one.
		blockID: t.count * 2654435761 & (1<<31 - 1),
		end:     t.now, latency: t.between(300*time.Microsecond, 1500*time.Microsecond),
		port: 42690 + 2*t.random.IntN(16),
	}
	r.status = r.code
	switch {
	case t.chance(t.slowShare):
		r.latency = t.between(600*time.Millisecond, 2*time.Second)
	case t.chance(failedShare):
		r.status = 500
	case t.chance(0.2):
		r.latency = t.between(2*time.Millisecond, 50*time.Millisecond)
	}
	return r
}

func (t *traffic) call() *call {
	n := t.random.IntN(100)
	for i := 0; ; i++ {
		n -= calls[i].weight
		if n < 0 {
			return &calls[i]
		}
	}
}

func (t *traffic) chance(share float64) bool { return t.random.Float64() < share }

func (t *traffic) between(least, most time.Duration) time.Duration {
	return least + time.Duration(t.random.Int64N(int64(most-least)))
}
