package harness

import (
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// A Client makes requests to one node, each after the last has been answered.
type Client struct {
	User string
	// Pause is the usual time between two requests.
	Pause time.Duration
	// Request returns the client's request with this number.
	Request func(number int) (method, path, body string)
}

// Run runs so many copies of the client against a node, over one connection,
// until stop is called. Each response is passed to seen, unless that is nil.
func (n *Node) Run(client Client, copies int, seen func(Response)) (stop func()) {
	connection := &http.Client{Timeout: patience, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: n.identity.Pool}, ForceAttemptHTTP2: true, MaxConnsPerHost: 1,
	}}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for first := range copies {
		running.Go(func() {
			for number := first; pause(ctx, client.Pause); number += copies {
				method, path, body := client.Request(number)
				response := n.send(connection, client.User, method, path, body)
				if seen != nil {
					seen(response)
				}
			}
		})
	}
	stop = func() {
		cancel()
		running.Wait()
		connection.CloseIdleConnections()
	}
	n.t.Cleanup(cancel)
	return stop
}

// pause waits for about d, unevenly so that clients do not fall into step. It
// returns false once ctx has ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d/2 + rand.N(d+1)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// The users of the background traffic.
const (
	operator  = "system:serviceaccount:shop:shop-operator"
	dashboard = "system:serviceaccount:monitoring:dashboard"
	developer = "dana@example.com"
)

// TrafficUsers are the users that ClusterOptions must list for StartTraffic.
var TrafficUsers = []string{operator, dashboard, developer, kubelet(0), kubelet(1), kubelet(2)}

func kubelet(number int) string { return fmt.Sprint("system:node:worker-", number) }

// Traffic is what a small, healthy cluster asks of its control plane: about five
// requests a second on each node, from four users.
type Traffic struct {
	plane *ControlPlane

	mu        sync.Mutex
	responses []Response
}

// StartTraffic starts the background traffic, which lasts until the test ends.
func (p *ControlPlane) StartTraffic() *Traffic {
	p.t.Helper()
	const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
	traffic := &Traffic{plane: p}
	for i, n := range p.Nodes {
		worker, settings := fmt.Sprint("worker-", i), fmt.Sprint("settings-", i)
		n.Create(leases, fmt.Sprintf(`{"metadata": {"name": %q}}`, worker))
		n.Create(ConfigMaps, ConfigMap(settings, ""))
		for _, client := range []Client{
			{kubelet(i), 700 * time.Millisecond, func(int) (string, string, string) {
				now := time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
				return http.MethodPatch, leases + "/" + worker, fmt.Sprintf(`{"spec": {"renewTime": %q}}`, now)
			}},
			{operator, 600 * time.Millisecond, func(number int) (string, string, string) {
				return http.MethodPatch, ConfigMaps + "/" + settings, fmt.Sprintf(`{"data": {"round": "%d"}}`, number)
			}},
			{dashboard, time.Second, Gets("/api/v1/namespaces", "/api/v1/services", "/apis/apps/v1/deployments")},
			{developer, time.Second, Gets(ConfigMaps+"/"+settings, "/api/v1/namespaces/default/pods")},
		} {
			n.Run(client, 1, traffic.add)
		}
	}
	return traffic
}

// Gets returns a Client.Request that gets each path in turn.
func Gets(paths ...string) func(int) (method, path, body string) {
	return func(number int) (string, string, string) { return http.MethodGet, paths[number%len(paths)], "" }
}

func (t *Traffic) add(r Response) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r.Body = ""
	t.responses = append(t.responses, r)
}

// Since returns the responses that came after a time.
func (t *Traffic) Since(start time.Time) []Response {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.responses), func(r Response) bool { return r.End.Before(start) })
}

// Suffered reports whether the request failed, or took the half second from which
// the apiserver calls it slow.
func (r Response) Suffered() bool { return r.Err != nil || r.End.Sub(r.Start) > 500*time.Millisecond }

// WaitCalm waits until every server is ready, and no request has suffered for two seconds.
func (t *Traffic) WaitCalm() {
	t.plane.t.Helper()
	const calm = 2 * time.Second
	for _, n := range t.plane.Nodes {
		n.WaitReady()
	}
	time.Sleep(calm)
	Eventually(t.plane.t, "calm", func() error {
		recent := t.Since(time.Now().Add(-calm))
		if len(recent) == 0 || slices.ContainsFunc(recent, Response.Suffered) {
			return fmt.Errorf("of %d recent requests, some are slow or fail", len(recent))
		}
		return nil
	})
}
