package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A blame describes a diagnosis.
type blame struct {
	cause    k8s.RootCause
	culprit  string
	severity k8s.Harm
	says     []string
}

type diagnosisCase struct {
	logs  logs
	want  []blame // all but the harmless, the worst first
	never []string
}

func checkDiagnoses(t *testing.T, cases map[string]diagnosisCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := explainLogs(t, tc.logs)
			matches := func(d *explain.Diagnosis, want blame) bool {
				said := func(words string) bool { return strings.Contains(story(d), words) }
				missing := slices.ContainsFunc(want.says, func(words string) bool { return !said(words) })
				return d.RootCause == want.cause && d.Culprit == want.culprit && d.Severity == want.severity && d.Next != "" && !missing && !slices.ContainsFunc(tc.never, said)
			}
			if !slices.EqualFunc(r.Problems(), tc.want, matches) || r.Healthy != (len(tc.want) == 0) {
				t.Errorf("want %+v, got %s", tc.want, describe(r))
			}
		})
	}
}

// background is a minute of a healthy server's audit log.
var background = slices.Concat(calm(0, 60000, 400, "PUT", schedulerLease, "scheduler"), calm(7, 60000, 900, "GET", aNode, "kubelet"))

// slowly writes audit events that took 0.9 to 1.6 s.
func slowly(verb, path, client string) func(int) string {
	return func(ms int) string { return request{ms, ms + 900 + ms%700, verb, path, client}.audit(200) }
}

func repeat(level, message string) func(int) string {
	return func(ms int) string { return klog(level, ms, message) }
}

func lateHeartbeat(ms int) string {
	return etcdLine(ms, `"msg":"leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk","to":"b2","exceeded-duration":"400ms"`)
}

func peerDown(ms int) string {
	return etcdLine(ms, `"msg":"prober detected unhealthy status","remote-peer-id":"5b1c9e02aa4777aa","error":"dial tcp 192.0.2.4:2380: connect: connection refused"`)
}

func peerBack(ms int) string {
	return strings.Replace(etcdLine(ms, `"msg":"peer became active","peer-id":"5b1c9e02aa4777aa"`), "warn", "info", 1)
}

func TestDiagnoses(t *testing.T) {
	const (
		portTaken = `"command failed" err="failed to create listener: failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use"`
		webhook   = `Failed calling webhook, failing closed p.example.com: failed calling webhook "p.example.com": failed to call webhook: Post "https://p.svc:443/?timeout=10s": %s`
		apiDown   = `v1beta1.metrics.k8s.io failed with: failing or missing response from https://10.96.7.7:443/apis/metrics.k8s.io/v1beta1: dial tcp 10.96.7.7:443: connect: connection refused`
		widget    = "/apis/shop.example.com/v1/namespaces/shop/widgets/w"
	)
	booted := append(start(0, 2000), ready(3000))
	stall := []string{slowRead(1000, 3000, "a"), slowRead(1500, 3001, "b")}

	checkDiagnoses(t, map[string]diagnosisCase{
		"one server's clean start does not hide another's outage": {
			logs: logs{"cp1/kube-apiserver": append(start(100000, 102000), ready(103000)), "cp2/kube-apiserver": every(0, 500000, 2000, repeat("W", refused))},
			want: []blame{{k8s.EtcdUnreachable, "127.0.0.1:2379", k8s.Failing, says("250 times in 8m18s")}},
		},
		"two programs that die once each are two diagnoses": {
			logs: logs{"kube-scheduler": {klog("F", 0, "first reason")}, "kube-controller-manager": {klog("F", 5000, "second reason")}},
			want: []blame{{k8s.Unknown, "", k8s.Failing, says("kube-scheduler died: “first reason”")}, {k8s.Unknown, "", k8s.Failing, says("kube-controller-manager died: “second reason”")}},
		},
		"both programs that lose their leases in a stall are named": {
			logs: logs{"cp1": {slowRead(0, 12300, "a")}, "kube-scheduler": {klog("F", 11001, "leaderelection lost")}, "kube-controller-manager": {klog("F", 11500, "leaderelection lost")}},
			want: []blame{{k8s.Storage, "", k8s.Failing, says("kube-scheduler and kube-controller-manager lost their leases")}},
		},
		"but a lease that is lost long after is not its doing": {
			logs: logs{"cp1": stall, "kube-scheduler": {klog("F", 600000, "leaderelection lost")}},
			want: []blame{{k8s.Unknown, "", k8s.Failing, says("lost its lease")}, {k8s.Storage, "", k8s.Degraded, nil}},
		},
		"a stall while etcd refuses connections": {
			logs: logs{"cp1": slices.Concat(every(1200, 2900, 300, repeat("W", refused)), stall)},
			want: []blame{{k8s.EtcdUnreachable, "127.0.0.1:2379", k8s.Degraded, says("2 requests")}},
		},
		"an election": {
			logs: logs{"cp1": stall, "etcd": {
				etcdLine(1800, `"msg":"raft.node: 8f15 lost leader 77aa at term 7"`), etcdLine(2900, `"msg":"raft.node: 8f15 elected leader 8f15 at term 8"`),
			}},
			want: []blame{{k8s.EtcdElection, "77aa", k8s.Degraded, says("Add the old leader's log")}},
		},
		"heartbeats that keep being late point to the leader's disk": {
			logs: logs{"cp1": stall, "etcd": every(1000, 3000, 600, lateHeartbeat)},
			want: []blame{{k8s.EtcdDisk, "", k8s.Degraded, says("probably slow", "4 heartbeats")}},
		},
		"a disk that was slow at another time is a suspect, and no more": {
			logs: logs{"cp1": stall, "etcd": every(900000, 906000, 1500, slowSync)},
			want: []blame{{k8s.EtcdDisk, "", k8s.Degraded, nil}, {k8s.Storage, "", k8s.Degraded, says("Suspect: a slow disk", "iostat")}},
		},
		"one late heartbeat does not": {
			logs: logs{"cp1": stall, "etcd": {lateHeartbeat(2000)}},
			want: []blame{{k8s.Storage, "", k8s.Degraded, nil}}, never: says("Add etcd's log"),
		},
		"one operation that outlasts etcd's own timeout is a stall": {
			logs: logs{"etcd": {slowOperation(10000)(20000)}},
			want: []blame{{k8s.Storage, "", k8s.Degraded, says("stalled for 10.0s")}},
		},
		"a crash loop is the consequence of its error": {
			logs: logs{"cp1": every(0, 60001, 30000, func(ms int) string { return version(ms) + "\n" + klog("E", ms+100, portTaken) })},
			want: []blame{{k8s.PortInUse, "0.0.0.0:6443", k8s.Failing, says("failed to start 3 times")}},
		},
		"a loop that ends in a good start says so": {
			logs: logs{"cp1": slices.Concat(
				every(0, 60001, 30000, func(ms int) string { return version(ms) + "\n" + klog("E", ms+100, portTaken) }),
				start(90000, 92000), []string{ready(93000), klog("I", 94000, shutdown)})},
			want: []blame{{k8s.PortInUse, "0.0.0.0:6443", k8s.Failing, says("failed to start 3 times in", "next start succeeded")}},
		},
		"a hook that fails for no known reason is quoted": {
			logs: logs{"cp1": append(start(0, 2000), klog("F", 32000, `PostStartHook "rbac/bootstrap-roles" failed: unable to initialize roles: timed out waiting for the condition`))},
			want: []blame{{k8s.Unknown, "", k8s.Failing, says("failed to start", "rbac/bootstrap-roles", "become ready")}},
		},
		"a webhook's first error is given, and its last": {
			logs: logs{"cp1": slices.Concat(
				every(0, 9000, 1000, repeat("W", fmt.Sprintf(webhook, `service "p" not found`))),
				every(9000, 90000, 1000, repeat("W", fmt.Sprintf(webhook, "dial tcp 10.96.0.7:443: connect: connection refused"))))},
			want: []blame{{k8s.AdmissionWebhook, "p.example.com", k8s.Failing, says(`service "p" not found`, "connection refused")}},
		},
		"a restart with no shutdown": {
			logs: logs{"cp1": slices.Concat(booted, start(900000, 902000), []string{ready(903000)})},
			want: []blame{{k8s.Killed, "kube-apiserver", k8s.Degraded, says("probably killed", "OOM")}},
		},
		"a requested restart that is back within 10 s is harmless": {
			logs: logs{"cp1": slices.Concat(booted, []string{klog("I", 900000, shutdown), klog("E", 900100, "anything at all")}, start(904000, 906000), []string{ready(907000)})},
		},
		"one that takes 40 s is not": {
			logs: logs{"cp1": slices.Concat(booted, []string{klog("I", 900000, shutdown)}, start(937000, 939000), []string{ready(940000)})},
			want: []blame{{k8s.Restart, "", k8s.Minor, says("no apiserver was ready for 40.0s")}},
		},
		"unless another apiserver was ready": {
			logs: logs{
				"cp1/kube-apiserver": slices.Concat(booted, []string{klog("I", 900000, shutdown)}, start(937000, 939000), []string{ready(940000)}),
				"cp2/kube-apiserver": {strings.ReplaceAll(strings.Join(append(start(500, 2500), ready(3500)), "\n"), "192.0.2.9", "192.0.2.10")},
			},
		},
		"an error with no rule is shown with its true count, across its runs": {
			logs: logs{"cp1": slices.Concat(booted, every(600000, 4200000, 5000, repeat("E", "the frobnicator is stuck")))},
			want: []blame{{k8s.Unknown, "", k8s.Degraded, says("720 times", "the frobnicator is stuck")}},
		},
		"a flood comes first, and its own requests are no victims": {
			logs: logs{"audit": slices.Concat(background, every(20000, 40000, 25, slowly("POST", pods, "loader")), every(24003, 40000, 2000, slowly("GET", aPod, "victim")))},
			want: []blame{{k8s.NoisyClient, "loader", k8s.Degraded, says("none at other times", "8 other requests")}},
		},
		"a client that is always busy is not blamed for a stall": {
			logs: logs{"audit": slices.Concat(
				calm(1, 20000, 25, "GET", aPod, "busy"), every(20001, 40000, 25, slowly("GET", aPod, "busy")), calm(40001, 60000, 25, "GET", aPod, "busy"),
				every(20003, 40000, 500, slowly("GET", aNode, "b")), every(20005, 40000, 500, slowly("GET", schedulerLease, "c")))},
			want: []blame{{k8s.Storage, "", k8s.Degraded, says("probably")}},
		},
		"with no timings, one slow custom resource points to its conversion": {
			logs: logs{"audit": slices.Concat(background, calm(11, 9000, 3000, "PUT", widget, "operator"), every(20003, 40000, 1500, slowly("GET", widget, "operator")))},
			want: []blame{{k8s.ConversionWebhook, "widgets.shop.example.com", k8s.Degraded, says("probably")}},
		},
		"or to another server, if nothing ever writes to its group": {
			logs: logs{"audit": slices.Concat(background, every(20003, 40000, 1500, slowly("GET", widget, "operator")))},
			want: []blame{{k8s.AggregatedAPI, "shop.example.com", k8s.Degraded, says("probably", "get apiservices")}},
		},
		"an answer that the apiserver passed on and did not encode is an aggregated API's": {
			logs: logs{"audit": {request{0, 12000, "GET", widget, "operator"}.audit(200, latency("response-write", "3µs"))}},
			want: []blame{{k8s.AggregatedAPI, "v1.shop.example.com", k8s.Degraded, nil}},
		},
		"and so is a wait for the OpenAPI document meanwhile": {
			logs: logs{"audit": {
				request{0, 12000, "GET", widget, "operator"}.audit(200, latency("response-write", "3µs")),
				request{9000, 12001, "GET", "/openapi/v3", "system:apiserver"}.audit(200),
			}},
			want: []blame{{k8s.AggregatedAPI, "v1.shop.example.com", k8s.Degraded, nil}},
		},
		"one that it encoded is not": {
			logs: logs{"audit": {request{0, 12000, "GET", widget, "operator"}.audit(200, latency("response-write", "3µs"), latency("serialize-response-object", "60µs"))}},
			want: []blame{{k8s.Unknown, "", k8s.Degraded, nil}},
		},
		"and slow writes among quick ones to a webhook": {
			logs: logs{"audit": slices.Concat(background, every(20003, 40000, 1500, slowly("POST", pods, "operator")))},
			want: []blame{{k8s.AdmissionWebhook, "", k8s.Degraded, says("probably", "Only writes")}},
		},
		"and one client's slow lists to that client": {
			logs: logs{"audit": slices.Concat(background, every(20003, 40000, 4000, slowly("LIST", pods, "backup")))},
			want: []blame{{k8s.SlowClient, "backup", k8s.Degraded, says("probably", "Only its lists")}},
		},
		"but not of a custom group, which another server may answer for": {
			logs: logs{"audit": slices.Concat(background, calm(11, 9000, 3000, "PUT", widget, "operator"),
				every(20003, 40000, 6000, slowly("LIST", "/apis/shop.example.com/v1/widgets", "backup")))},
			want: []blame{{k8s.Unknown, "", k8s.Minor, says("do not show why")}}, never: says("read its lists"),
		},
		"an empty log of etcd says that it was quiet": {
			logs: logs{"cp1/kube-apiserver": stall, "cp1/etcd": nil},
			want: []blame{{k8s.Storage, "", k8s.Degraded, says("etcd's log shows no such delay")}},
		},
		"an etcd member that comes back after a minute": {
			logs: logs{"etcd": append(every(0, 60000, 2000, peerDown), peerBack(61000))},
			want: []blame{{k8s.EtcdMembership, "", k8s.Minor, says("came back")}},
		},
		"but not when it is another that comes back": {
			logs: logs{"etcd": append(every(0, 60000, 2000, peerDown), strings.Replace(peerBack(61000), "77aa", "88bb", 1))},
			want: []blame{{k8s.EtcdMembership, "", k8s.Degraded, nil}}, never: says("came back"),
		},
		"an aggregated API that is away for half a minute is not nothing": {
			logs: logs{"cp1": slices.Concat(booted, every(600000, 640000, 5000, repeat("E", apiDown)), []string{klog("I", 700000, "all is quiet")})},
			want: []blame{{k8s.AggregatedAPI, "v1beta1.metrics.k8s.io", k8s.Minor, says("8 times")}},
		},
		"unless its pod is still starting, with the cluster": {
			logs: logs{"cp1": slices.Concat(booted, every(5000, 45000, 5000, repeat("E", apiDown)), []string{klog("I", 700000, "all is quiet")})},
		},
		"a hole in a busy log is not health": {
			logs: logs{"audit": slices.Concat(calm(0, 60000, 200, "GET", aPod, "a"), calm(600000, 660000, 200, "GET", aPod, "a"))},
			want: []blame{{k8s.Unknown, "", k8s.Minor, says("no request for 9m00s", "part of its log is missing")}},
		},
		"a managed cluster is not asked for etcd's log": {
			logs: logs{"cp1": {strings.Replace(strings.Join(booted, "\n"), "v1.29.4", "v1.29.4-eks-036c24b", 1), slowRead(60000, 63000, "a")}},
			want: []blame{{k8s.Storage, "", k8s.Degraded, says("provider")}}, never: says("etcd's log", "etcdctl"),
		},
		"a name from the log is never put in a command": {
			logs: logs{"audit": slices.Concat(background,
				every(20000, 40000, 25, slowly("POST", pods, "system:serviceaccount:a;reboot:b")), every(24003, 40000, 2000, slowly("GET", aPod, "victim")))},
			want: []blame{{k8s.NoisyClient, "system:serviceaccount:a;reboot:b", k8s.Degraded, nil}}, never: says("kubectl"),
		},
	})
}

func TestNamesAreNotCut(t *testing.T) {
	shared := strings.Repeat("x", 60)
	r := explainLogs(t, logs{"cp1": {slowRead(0, 2000, shared+"-a"), slowRead(100, 2001, shared+"-b")}})
	if len(r.Time.ByClient) != 2 || r.Time.ByClient[0].Name != shared+"-a" || !strings.Contains(r.Findings[0].Summary, "2 clients") {
		t.Errorf("%+v: %s", r.Time.ByClient, r.Findings[0].Summary)
	}
}

func TestAnExcerptWithLateHeartbeatsIsNotCalledWell(t *testing.T) {
	for apart, want := range map[int]explain.Status{6000: explain.StatusMinor, 15000: explain.StatusUnknown} {
		r := explainLogs(t, logs{"etcd": every(0, 19000, apart, lateHeartbeat)})
		if r.Status != want || strings.Contains(strings.Join(r.Verdict, " "), "Nothing") {
			t.Errorf("%d ms apart: %s: %s", apart, r.Verdict, describe(r))
		}
	}
}
