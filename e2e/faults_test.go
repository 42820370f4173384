package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// A fault is something that has been done to a control plane, with the root cause
// and the culprit that explain should name for it.
type fault struct {
	rootCause, culprit string
	mend               func()
}

func slowDisk(n *harness.Node, perSync time.Duration) fault {
	n.SlowDisk(perSync)
	return fault{"etcd-disk", n.Name, func() { n.SlowDisk(0) }}
}

func slowLinks(delay time.Duration, nodes ...*harness.Node) fault {
	set := func(delay time.Duration) {
		for _, n := range nodes {
			n.SlowLink(delay)
		}
	}
	set(delay)
	return fault{"etcd-network", "", func() { set(0) }}
}

func killedLeader(p *harness.ControlPlane) fault {
	n := p.Leader()
	n.Etcd.Kill()
	return fault{"etcd-election", n.Name, n.StartEtcd}
}

func pausedAPIServer(n *harness.Node) fault {
	n.APIServer.Signal(syscall.SIGSTOP)
	return fault{"apiserver-starved", n.Name, func() { n.APIServer.Signal(syscall.SIGCONT) }}
}

// floodOfWrites makes a user create ConfigMaps without a pause: a few at a time
// at first, as a job that scales up does, and then atOnce more.
func floodOfWrites(n *harness.Node, user string, atOnce, size int) fault {
	object := fmt.Sprintf(`{"metadata": {"generateName": "result-"}, "data": {"output": %q}}`, strings.Repeat("x", size))
	client := harness.Client{User: user, Request: func(int) (string, string, string) {
		return http.MethodPost, "/api/v1/namespaces/kube-public/configmaps", object
	}}
	stopFew := n.Run(client, 3, nil)
	time.Sleep(4 * time.Second)
	stopMany := n.Run(client, atOnce, nil)
	return fault{"noisy-client", user, func() {
		stopFew()
		stopMany()
	}}
}

// hungAggregatedAPI also runs a client of the API on each node.
func hungAggregatedAPI(p *harness.ControlPlane, api *harness.AggregatedAPI, user string) fault {
	api.Hang(true)
	// The apiservers check an API every 30 s, and at once when its APIService changes.
	p.Nodes[0].Do(harness.Admin, http.MethodPatch, "/apis/apiregistration.k8s.io/v1/apiservices/"+api.Name, `{"metadata": {"labels": {"check": "now"}}}`)
	var stops []func()
	for _, n := range p.Nodes {
		stops = append(stops, n.Run(harness.Client{User: user, Pause: 2 * time.Second, Request: harness.Gets(api.Path)}, 1, nil))
	}
	return fault{"aggregated-api", api.Name, func() {
		api.Hang(false)
		for _, stop := range stops {
			stop()
		}
	}}
}
