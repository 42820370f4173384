package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
)

// The cases in this file are pairs that look much alike, and have different causes.

// taking writes audit events of one length.
func taking(length int, verb, path, client string, annotations ...string) func(int) string {
	return func(ms int) string { return request{ms, ms + length, verb, path, client}.audit(200, annotations...) }
}

func TestFloodsAndTheirLookalikes(t *testing.T) {
	victim := every(24003, 40000, 1000, slowly("GET", aPod, "victim"))
	stalled := slices.Concat(every(20003, 30000, 700, slowly("GET", aPod, "a")), every(20105, 30000, 700, slowly("GET", aNode, "b")), every(20207, 30000, 700, slowly("GET", schedulerLease, "c")))
	largeList := func(ms int) string {
		return request{ms, ms + 3000, "LIST", pods, "scraper"}.block(`"Listing from storage done" count:5000`)
	}
	checkDiagnoses(t, map[string]diagnosisCase{
		"five writes a second that each take four seconds are twenty at once": {
			logs: logs{"audit": slices.Concat(background, every(20000, 40000, 200, taking(4000, "POST", pods, "loader")), victim)},
			want: []blame{{k8s.NoisyClient, "loader", k8s.Degraded, says("sent 100 requests", "for 24.0s", "about 17 at once")}},
		},
		"two a second are eight at once, which client-go lets any controller send": {
			logs: logs{"audit": slices.Concat(background, every(20000, 40000, 500, taking(4000, "POST", pods, "loader")), victim)},
			want: []blame{{k8s.Unknown, "", k8s.Degraded, says("Suspect: loader")}},
		},
		"lists that pile up and hold nobody else are a slow reader's": {
			logs: logs{"audit": slices.Concat(background, every(20000, 40000, 1000, taking(4000, "LIST", pods, "backup", latency("response-write", "3.9s"))))},
			want: []blame{{k8s.SlowClient, "backup", k8s.Degraded, nil}},
		},
		"a flood is found where some lists are always slow": {
			logs: logs{"audit": slices.Concat(background, victim, every(20000, 40000, 25, slowly("POST", pods, "loader")), every(501, 40000, 1300, taking(600, "LIST", pods, "backup")))},
			want: []blame{{k8s.NoisyClient, "loader", k8s.Degraded, says("loader sent")}, {k8s.SlowClient, "backup", k8s.Degraded, says("backup probably")}},
		},
		"lists that end in a few batches ran for longer than they were counted": {
			logs: logs{"audit": slices.Concat(background, victim,
				every(20000, 20012, 1, taking(8000, "LIST", pods, "scraper")), every(28100, 28112, 1, taking(5000, "LIST", pods, "scraper")))},
			want: []blame{{k8s.NoisyClient, "scraper", k8s.Degraded, says("for 14.0s")}},
		},
		"a flood of two kinds names both": {
			logs: logs{"audit": slices.Concat(background, victim, every(20000, 40000, 50, slowly("POST", pods, "loader")), every(20020, 40000, 50, slowly("PUT", aNode, "loader")))},
			want: []blame{{k8s.NoisyClient, "loader", k8s.Degraded, says("POST pods", "PUT nodes")}}, never: says("mostly"),
		},
		"a burst of quick requests beside a stall is not its cause": {
			logs: logs{"audit": slices.Concat(stalled, calm(1, 60000, 900, "GET", aNode, "kubelet"), calm(18002, 31000, 40, "GET", aPod, "poller"))},
			want: []blame{{k8s.Storage, "", k8s.Degraded, nil}},
		},
		"nor is a load that goes on when the stall has ended": {
			logs: logs{"audit": slices.Concat(stalled, calm(1, 60000, 900, "GET", aNode, "kubelet"),
				calm(18002, 20000, 40, "GET", aPod, "poller"), every(20002, 30000, 40, slowly("GET", aPod, "poller")), calm(30002, 60000, 40, "GET", aPod, "poller"))},
			want: []blame{{k8s.Storage, "", k8s.Degraded, says("Suspect: poller")}},
		},
		"large lists that keep overlapping are a flood, with no audit log too": {
			logs: logs{"cp1": slices.Concat(every(0, 15000, 500, largeList), every(4003, 15000, 2000, func(ms int) string { return slowRead(ms, ms+1200, "victim") }))},
			want: []blame{{k8s.NoisyClient, "scraper", k8s.Degraded, says("probably", "5 large lists running at once")}},
		},
	})
}

// threeNodes returns the logs of a control plane whose first apiserver logged some more.
func threeNodes(audit []string, etcd ...[]string) logs {
	files := logs{}
	for n := range 3 {
		node := fmt.Sprint("cp-", n+1)
		files[node+"/audit"] = calm(n, 60000, 500, "PUT", schedulerLease, "scheduler")
		files[node+"/etcd"] = []string{slowOperation(90)(1000 + n), slowOperation(90)(59000 + n)}
		if n < len(etcd) {
			files[node+"/etcd"] = slices.Insert(files[node+"/etcd"], 1, etcd[n]...)
		}
	}
	files["cp-1/audit"] = slices.Concat(calm(0, 20000, 500, "PUT", schedulerLease, "scheduler"), audit)
	return files
}

func slowOperation(length int) func(int) string {
	return func(ms int) string {
		return etcdLine(ms, fmt.Sprintf(`"msg":"apply request took too long","took":"%dms","expected-duration":"100ms","prefix":"read-only range ",`+
			`"request":"key:\"/registry/pods/shop/cart\" ","response":"range_response_count:1 size:90"`, length))
	}
}

func slowReadIndex(ms int) string {
	return etcdLine(ms, `"msg":"waiting for ReadIndex response took too long, retrying","sent-request-id":7,"retry-timeout":"500ms"`)
}

func slowSync(ms int) string {
	return etcdLine(ms, `"msg":"slow fdatasync","took":"1.1s","expected-duration":"1s"`)
}

func TestOneSlowServerAndItsLookalikes(t *testing.T) {
	// Their lengths are spread evenly, so they show no period. The audit log puts them down to etcd.
	var slow []string
	for i := range 30 {
		length := 1000 + i*37
		path := []string{aPod, aNode, schedulerLease}[i%3]
		slow = append(slow, taking(length, "GET", path, fmt.Sprint("client-", i%4), latency("etcd", fmt.Sprint(length-10, "ms")))(20000+i*600))
	}
	var heldTogether []string
	for i := range 30 {
		path, from := []string{aPod, aNode, schedulerLease}[i%3], 20000+i*200
		heldTogether = append(heldTogether, taking(28000-from, "GET", path, fmt.Sprint("client-", i%4), latency("etcd", fmt.Sprint(27990-from, "ms")))(from))
	}
	delayed := func(spread int) []string {
		return every(0, 24, 1, func(i int) string {
			return taking(100+i%4*100+i*spread%97, "GET", []string{aPod, aNode, schedulerLease}[i%3], "monitor")(18050 + i*500)
		})
	}
	lagging := func(from int) []string {
		return every(from, 39000, 600, func(ms int) string { return slowOperation(520)(ms) + "\n" + slowReadIndex(ms) })
	}
	election := func(ms, term int) []string {
		return []string{
			etcdLine(ms, fmt.Sprintf(`"msg":"raft.node: 8f15 lost leader 77aa at term %d"`, term)),
			etcdLine(ms+1000, fmt.Sprintf(`"msg":"raft.node: 8f15 elected leader 8f15 at term %d"`, term+1)),
		}
	}
	elections := func(late int) []string {
		return slices.Concat(election(21000+late, 7), election(25000+late, 8), election(29000+late, 9))
	}

	checkDiagnoses(t, map[string]diagnosisCase{
		"one server is slow, and the member on its node is quiet": {
			logs: threeNodes(slow),
			want: []blame{{k8s.APIServerStarved, "cp-1", k8s.Degraded, says("not on the other servers")}},
		},
		"a few slow requests are enough, if the quick ones take whole periods of the scheduler": {
			logs: threeNodes(slices.Concat(slow[:4], delayed(0))),
			want: []blame{{k8s.APIServerStarved, "cp-1", k8s.Degraded, says("throttled by a CPU limit")}},
		},
		"but not if they take any time": {
			logs: threeNodes(slices.Concat(slow[:4], delayed(23))),
			want: []blame{{k8s.Storage, "", k8s.Degraded, nil}},
		},
		"one hiccup of etcd does not change that": {
			logs: threeNodes(slow, nil, []string{slowOperation(1400)(30000)}),
			want: []blame{{k8s.APIServerStarved, "cp-1", k8s.Degraded, nil}},
		},
		"nor do heartbeats that are late now and then": {
			logs: threeNodes(slow, nil, every(21000, 39000, 5000, lateHeartbeat)),
			want: []blame{{k8s.APIServerStarved, "cp-1", k8s.Degraded, nil}},
		},
		"many short waits of its member do": {
			logs: threeNodes(slow, lagging(20500)),
			want: []blame{{k8s.EtcdDisk, "cp-1", k8s.Degraded, says("probably", "or else the network")}},
		},
		"and so do requests that are all answered at once, as after a pause of the member": {
			logs: threeNodes(heldTogether),
			want: []blame{{k8s.Storage, "", k8s.Degraded, says("a paused etcd")}},
		},
		"a member that answers all at once has no slow link": {
			logs: threeNodes(heldTogether, slices.Concat(every(21000, 28000, 500, slowReadIndex), every(0, 20, 1, func(i int) string { return slowOperation(8000 - 300*i)(28000) }))),
			want: []blame{{k8s.Storage, "", k8s.Degraded, nil}},
		},
		"a member whose waits are whole periods of the scheduler is at its CPU limit": {
			logs: threeNodes(slow, every(0, 30, 1, func(i int) string { return slowOperation(600 + i%4*100)(20700 + i*600) })),
			want: []blame{{k8s.HostResources, "cp-1", k8s.Degraded, says("probably because of a CPU limit")}},
		},
		"one election after another, with no restart, is no one member's doing": {
			logs: threeNodes(slow, elections(0), elections(5), elections(9)),
			want: []blame{{k8s.EtcdNetwork, "", k8s.Degraded, says("3 elections", "probably")}},
		},
		"five silent seconds in a short, busy log are a pause": {
			logs: threeNodes(calm(25000, 40000, 500, "PUT", schedulerLease, "scheduler")),
			want: []blame{{k8s.APIServerStarved, "cp-1", k8s.Degraded, says("probably paused for 5.00s")}},
		},
		"an election that cures nothing is a symptom": {
			logs: threeNodes(slow, append(election(21000, 7), lagging(22500)...), lagging(20510), lagging(20520)),
			want: []blame{{k8s.EtcdNetwork, "", k8s.Degraded, says("held an election")}},
		},
		"one slow sync does not explain twenty seconds in which all members lag": {
			logs: threeNodes(slow, lagging(20500), lagging(20510), append(lagging(20520), slowSync(39000))),
			want: []blame{{k8s.EtcdNetwork, "", k8s.Degraded, says("slow disks or busy hosts")}}, never: says("no member logged"),
		},
	})
}

func TestAStrayWarningDoesNotMoveTheStart(t *testing.T) {
	r := explainLogs(t, logs{"cp1": {slowRead(19900, 25000, "a")}, "etcd": slices.Concat([]string{slowReadIndex(12000)}, every(21000, 25000, 1200, func(ms int) string {
		return slowReadIndex(ms) + "\n" + slowSync(ms)
	}))})
	if len(r.Diagnoses) != 1 || !r.Diagnoses[0].Start.Equal(at(19900)) {
		t.Errorf("from %v: %s", r.Diagnoses[0].Start, describe(r))
	}
}

func TestALiveLogClaimsLess(t *testing.T) {
	restart := slices.Concat(start(0, 2000), []string{ready(3000), klog("I", 900000, shutdown)}, start(937000, 939000), []string{ready(940000)})
	for name, tc := range map[string]struct {
		logs        logs
		whole, live string
	}{
		"it cannot speak for other apiservers":      {logs{"cp1": restart}, "no apiserver was ready", "this apiserver was not ready"},
		"the next lines may explain a slow request": {logs{"audit": {taking(3000, "GET", aPod, "a")(0)}}, "degraded unknown", "minor unknown"},
		"but many are slow whatever the cause": {
			logs{"audit": every(0, 60000, 5000, taking(3000, "GET", aPod, "a"))}, "degraded unknown", "degraded unknown"},
		"a slow reader may be the start of a flood": {
			logs{"audit": {taking(3000, "LIST", pods, "a", latency("response-write", "2.9s"))(0)}}, "degraded slow-client", "minor slow-client"},
		"until it has gone on for a while": {
			logs{"audit": every(0, 30000, 9000, taking(3000, "LIST", pods, "a", latency("response-write", "2.9s")))}, "degraded slow-client", "degraded slow-client"},
	} {
		set := read(t, inUTC, tc.logs.write(t)).facts()
		whole := describe(explain.Explain(set))
		set.Live = true
		if live := describe(explain.Explain(set)); !strings.Contains(whole, tc.whole) || !strings.Contains(live, tc.live) {
			t.Errorf("%s: %s\nand live: %s", name, whole, live)
		}
	}
}
