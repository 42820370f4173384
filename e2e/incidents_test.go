package e2e

import (
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// The logs of an incident begin a little before it and end a little after, as
// those that someone fetches would.
const (
	calmBefore = 6 * time.Second
	calmAfter  = 3 * time.Second
)

// TestExplainNamesTheRootCause does one thing after another to a control plane of
// three nodes. Each fault is far stronger than the stalls of a busy machine.
func TestExplainNamesTheRootCause(t *testing.T) {
	const flooder, autoscaler = "system:serviceaccount:etl:importer", "system:serviceaccount:kube-system:autoscaler"
	harness.Klogspan(t) // A build in the middle of the test would be a fault of its own.
	p := harness.StartControlPlane(t, harness.ClusterOptions{
		Users: append([]string{flooder, autoscaler}, harness.TrafficUsers...),
		Flags: []string{"--vmodule=trace=2"},
	})
	api := p.AddAggregatedAPI("gauges.example.com")
	traffic := p.StartTraffic()

	for _, tt := range []struct {
		name   string
		lasts  time.Duration
		inject func() fault
	}{
		{"a slow disk under the leader", 10 * time.Second, func() fault { return slowDisk(p.Leader(), 2*time.Second) }},
		{"a paused apiserver", 10 * time.Second, func() fault { return pausedAPIServer(p.Follower()) }},
		{"slow links between the members", 10 * time.Second, func() fault { return slowLinks(300*time.Millisecond, p.Nodes...) }},
		{"a killed leader", 9 * time.Second, func() fault { return killedLeader(p) }},
		{"a hung aggregated API", 12 * time.Second, func() fault { return hungAggregatedAPI(p, api, autoscaler) }},
		// This comes last, since it leaves etcd large.
		{"a flood of writes", 8 * time.Second, func() fault { return floodOfWrites(p.Follower(), flooder, 200, 80_000) }},
	} {
		// The harness may end the test, so it is not called from a subtest.
		traffic.WaitCalm()
		var injected fault
		logs := p.LogsDuring(t, func() {
			time.Sleep(calmBefore)
			injected = tt.inject()
			time.Sleep(tt.lasts)
			injected.mend()
			time.Sleep(calmAfter)
		})
		t.Run(tt.name, func(t *testing.T) { explainLogs(t, logs).mustDiagnose(t, injected.rootCause, injected.culprit) })
	}
}
