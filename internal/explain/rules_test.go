package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/explain"
)

// A want describes a finding.
type want struct {
	cause             explain.Cause
	basis             explain.Basis
	victims, suspects int
	says              []string
}

func says(words ...string) []string { return words }

const (
	measured = explain.Measured
	inferred = explain.Inferred
)

func TestRules(t *testing.T) {
	stall := []string{slowRead(1000, 3000, "a"), slowRead(1500, 3001, "b")}
	var writes []string
	for i := range 25 {
		writes = append(writes, request{1000 + i, 3002 + i, "POST", pods, "loader"}.block(writeStep))
	}
	var cacheErrors []string
	for i := range 8 {
		cacheErrors = append(cacheErrors, klog("E", 3000+1000*i,
			`cacher (secrets): unexpected ListAndWatch error: failed to list *core.Secret: unable to transform key "/registry/secrets/a/b": invalid padding on input; reinitializing...`))
	}
	const refused = `[core] grpc: addrConn.createTransport failed to connect to {127.0.0.1:2379}. Err: dial tcp 127.0.0.1:2379: connect: connection refused`
	const webhookError = `Failed calling webhook, failing %s p.example.com: failed calling webhook "p.example.com": Post "https://p.svc:443/?timeout=10s": %s`

	for name, tc := range map[string]struct {
		logs logs
		want []want // the worst first
	}{
		"one stall seen by three servers": {
			logs{"cp1": {slowRead(1000, 3000, "a")}, "cp2": {slowRead(1200, 3010, "b")}, "cp3": {slowRead(2000, 2990, "c")}},
			[]want{{"storage", measured, 3, 0, says("stalled for 2.01s", "3 requests from 3 clients", "cannot tell a slow etcd from a slow network")}},
		},
		"a block with no step joins the stall that it waited through": {
			logs{"cp1": append(stall[:2:2], request{1100, 3020, "POST", pods, "c"}.block(""))},
			[]want{{"storage", measured, 3, 0, says("For 1 request")}},
		},
		"a write that only brushes a stall does not": {
			logs{"cp1": append(stall[:2:2], request{2900, 9100, "POST", pods, "c"}.block(writeStep))},
			[]want{{"unknown", measured, 1, 0, says("both admission and the write")}, {"storage", measured, 2, 0, nil}},
		},
		"a long list does not tie two stalls together": {
			logs{"cp1": append(stall[:2:2], slowRead(20000, 21500, "a"), request{500, 41000, "LIST", pods, "c"}.block(`"Listing from storage done"`))},
			[]want{{"storage", measured, 1, 0, says("Reading lists")}, {"storage", measured, 2, 0, nil}, {"storage", measured, 1, 0, nil}},
		},
		"a short list next to a stall is part of it": {
			logs{"cp1": append(stall[:2:2], request{100, 990, "LIST", pods, "c"}.block(`"Listing from storage done"`))},
			[]want{{"storage", measured, 3, 0, says("2.90s")}},
		},
		"a stall while etcd refuses connections": {
			logs{"cp1": append([]string{klog("W", 1200, refused)}, stall...)},
			[]want{{"storage", measured, 2, 0, says("unavailable for 2.00s", "connection refused", "--etcd-servers")}},
		},
		"a running server dies": {
			logs{"cp1": append(start(0, 2000), ready(3000), klog("F", 900000, "unable to renew the serving certificate"))},
			[]want{{"unknown", measured, 0, 0, says("kube-apiserver died", "serving certificate")}},
		},
		"an election": {
			logs{"cp1": stall, "etcd": {
				etcdLine(1900, `"msg":"8f15 is starting a new election at term 7"`),
				etcdLine(2900, `"msg":"raft.node: 8f15 elected leader 8f15 at term 8"`),
			}},
			[]want{{"storage", measured, 2, 0, says("leader election", "etcd_server_leader_changes_seen_total")}},
		},
		"a large read in etcd is a suspect": {
			logs{"cp1": stall, "etcd": {etcdLine(2950, `"msg":"apply request took too long","took":"2.1s","prefix":"read-only range ",`+
				`"request":"key:\"/registry/secrets/\" range_end:\"/registry/secrets0\" ","response":"range_response_count:40000 size:912000000"`)}},
			[]want{{"storage", measured, 2, 1, says("Suspect", "/registry/secrets/", "912.0 MB")}},
		},
		"a huge list just before is a suspect, not a victim": {
			logs{"cp1": append(stall[:2:2], request{100, 3500, "LIST", pods, "backup"}.block(`"Writing http response done" count:50000`))},
			[]want{{"storage", measured, 2, 1, says("Suspect: LIST pods by backup (50,000 objects) began 900ms before")}, {"response", measured, 1, 0, says("backup")}},
		},
		"a burst of writes": {
			logs{"cp1": append(stall[:2:2], writes...)},
			[]want{{"storage", measured, 27, 0, says("Suspect: loader sent 25 writes")}},
		},
		"a lease renewal is its read and its write together": {
			logs{"cp1": {
				request{0, 3000, "GET", schedulerLease, "kube-scheduler"}.block(readStep),
				slowRead(2000, 7000, "a"),
				request{3005, 7001, "PUT", schedulerLease, "kube-scheduler"}.block(writeStep),
			}},
			[]want{{"storage", measured, 3, 0, says("by kube-scheduler waited 7.00s", "after 10s")}},
		},
		"a lost election is tied to the stall before it": {
			logs{"cp1": {slowRead(0, 12300, "a")}, "scheduler": {
				klog("I", 11000, "failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition"),
				klog("F", 11001, "leaderelection lost"),
			}},
			[]want{{"storage", measured, 1, 0, says("lost leadership 11.0s after")}},
		},
		"but not to one long before": {
			logs{"cp1": stall, "scheduler": {klog("F", 600000, "leaderelection lost")}},
			[]want{{"unknown", measured, 0, 0, says("lost its leader election")}, {"storage", measured, 2, 0, nil}},
		},
		"round durations are timeouts": {
			logs{"cp1": {request{0, 34002, "POST", pods, "a"}.block(""), request{100000, 160001, "GET", aPod, "a"}.block("")}},
			[]want{{"storage", inferred, 1, 0, says("60s is a timeout", "--request-timeout")}, {"unknown", measured, 1, 0, says("34s is a timeout")}},
		},
		"but not if the work was done": {
			logs{"cp1": {slowRead(0, 30010, "a")}},
			[]want{{"storage", measured, 1, 0, says("waiting for 30.0s. The apiserver cannot")}},
		},
		"a renewal ends with its write": {
			logs{"cp1": {
				request{0, 6000, "PUT", schedulerLease, "kube-scheduler"}.block(writeStep),
				slowRead(1, 12200, "a"),
				request{6010, 12201, "PUT", schedulerLease, "kube-scheduler"}.block(writeStep),
			}},
			[]want{{"storage", measured, 3, 0, says("waited up to 6.19s")}},
		},
		"requests released together are a stall, even with no timings": {
			logs{"audit": {
				request{0, 2000, "GET", aPod, "a"}.audit(200), request{500, 2010, "PUT", aNode, "b"}.audit(200), request{900, 2020, "POST", pods, "c"}.audit(201),
			}},
			[]want{{"storage", inferred, 3, 0, says("probably", "can look the same")}},
		},
		"writes alone are not, since a webhook could hold them": {
			logs{"audit": {
				request{0, 2000, "PUT", aPod, "a"}.audit(200), request{500, 2010, "PUT", aNode, "b"}.audit(200), request{900, 2020, "POST", pods, "c"}.audit(201),
			}},
			[]want{{"unknown", measured, 3, 0, says("--vmodule=trace=2")}},
		},
		"nor is a crowd while the server turns requests away": {
			logs{"audit": {
				request{1000, 1001, "GET", aPod, "a"}.audit(429),
				request{0, 2000, "GET", aPod, "a"}.audit(200), request{500, 2010, "PUT", aNode, "b"}.audit(200), request{900, 2020, "POST", pods, "c"}.audit(201),
			}},
			[]want{{"queue", inferred, 1, 0, says("429")}, {"unknown", measured, 3, 0, nil}},
		},
		"a refused eviction is not queueing": {
			logs{"audit": {request{0, 5, "POST", aPod + "/eviction", "drainer"}.audit(429)}}, nil,
		},
		"one request can be the victim of two causes": {
			logs{"audit": {request{0, 3100, "GET", aPod, "a"}.audit(200, latency("apf-queue-wait", "2s"), latency("authentication", "1.09s"))}},
			[]want{{"queue", measured, 1, 0, says("queued 1 request", "2.00s")}, {"auth", measured, 1, 0, says("Authentication", "1.09s")}},
		},
		"an annotation names a webhook only if one was called": {
			logs{"audit": {
				request{0, 3100, "POST", pods, "a"}.audit(201, latency("mutating-webhook", "3.09s"),
					`"mutation.webhook.admission.k8s.io/round_0_index_0":"{\"webhook\":\"m.example.com\"}"`),
				request{9000, 11100, "POST", pods, "a"}.audit(201, latency("validating-webhook", "2.09s"),
					`"mutation.webhook.admission.k8s.io/round_0_index_0":"{\"webhook\":\"m.example.com\"}"`),
			}},
			[]want{{"webhook", measured, 1, 0, says("Webhook m.example.com")}, {"webhook", measured, 1, 0, says("An admission webhook")}},
		},
		"time before the block began is not storage": {
			logs{"audit": {strings.Replace(request{5000, 5600, "POST", pods, "a"}.audit(201), "09:00:05.000000", "09:00:00.000000", 1)},
				"cp1": {request{5000, 5600, "POST", pods, "a"}.block("")}},
			[]want{{"unknown", measured, 1, 0, says("authentication, queueing and authorization")}},
		},
		"before 1.26, a webhook inside a storage call is not storage": {
			logs{"cp1": {
				klog("I", 2000, `Trace[1]: "Call validating webhook" configuration:p,webhook:p.example.com,resource:/v1, Resource=pods,subresource:,operation:UPDATE,UID:1 (14-Mar-2025 09:00:00.010) (total time: 1990ms):`),
				`Trace[1]: [1.99s] [1.99s] END`,
				klog("I", 2020, `Trace[2]: "GuaranteedUpdate etcd3" type:*core.Pod (14-Mar-2025 09:00:00.002) (total time: 2018ms):`),
				`Trace[2]: ---"Transaction prepared" 2000ms (09:00:02.005)`, `Trace[2]: [2.018s] [2.018s] END`,
				request{0, 2021, "PUT", aPod, "a"}.block(`"Object stored in database"`),
			}},
			[]want{{"webhook", measured, 1, 0, says("p.example.com delayed 1 request (PUT pods by a) by 1.99s")}},
		},
		"a slow KMS plugin": {
			logs{"cp1": {request{0, 2100, "POST", pods, "a"}.block(`"TransformToStorage succeeded"`)}},
			[]want{{"encryption", measured, 1, 0, says("KMS")}},
		},
		"a slow upload": {
			logs{"cp1": {request{0, 2100, "POST", pods, "a"}.block(`"limitedReadBody succeeded" len:9`)}},
			[]want{{"upload", measured, 1, 0, says("request bodies")}},
		},
		"a cache that keeps failing to load": {
			logs{"cp1": slices.Concat(start(0, 2000), cacheErrors, []string{ready(12000)})},
			[]want{{"startup", measured, 0, 0, says("cache of secrets", "8 times", "invalid padding")}},
		},
		"etcd goes away under a running server": {
			logs{"cp1": {
				klog("W", 0, refused),
				klog("W", 1000, refused),
			}},
			[]want{{"storage", measured, 0, 0, says("failed twice", "connection refused")}},
		},
		"but a cancelled connection is routine": {
			logs{"cp1": {klog("W", 0, `[core] grpc: addrConn.createTransport failed to connect to {127.0.0.1:2379}. Err: dial tcp 127.0.0.1:2379: operation was canceled`)}}, nil,
		},
		"a webhook that fails closed": {
			logs{"cp1": {klog("W", 0, fmt.Sprintf(webhookError, "closed", `no endpoints available for service "p"`))}},
			[]want{{"webhook", measured, 0, 0, says("p.example.com missed 1 call: it could not be reached and failed closed", "no endpoints available")}},
		},
		"a post-start hook that fails": {
			logs{"cp1": append(start(0, 2000), klog("F", 32000, `PostStartHook "rbac/bootstrap-roles" failed: unable to initialize roles: timed out waiting for the condition`))},
			[]want{{"startup", measured, 0, 0, says("post-start hook rbac/bootstrap-roles failed", "died after 32.0s", "become ready")}},
		},
		"a crash loop": {
			logs{"cp1": {
				version(0), klog("F", 100, "failed to listen on 0.0.0.0:6443: address already in use"),
				version(20000), klog("F", 20100, "failed to listen on 0.0.0.0:6443: address already in use"),
				version(60000), klog("F", 60100, "failed to listen on 0.0.0.0:6443: address already in use"),
			}},
			[]want{
				{"startup", measured, 0, 0, says("crash loop", "address already in use", "3 times in 60.1s")},
			},
		},
		"a restart with no shutdown": {
			logs{"cp1": slices.Concat(start(0, 2000), []string{ready(3000)}, start(900000, 902000), []string{ready(903000)})},
			[]want{{"startup", inferred, 0, 0, says("no shutdown", "OOM")}},
		},
		"timeouts on a server that prints no blocks": {
			logs{"cp1": {klog("E", 0, `"Timeout or abort while handling" method="GET" URI="/api/v1/pods" auditID="5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901"`)}},
			[]want{{"unknown", measured, 0, 0, says("1 request that timed out")}},
		},
		"a few lone half-second blocks": {
			logs{"cp1": {slowRead(0, 600, "a"), slowRead(30000, 30510, "b")}},
			[]want{{"benign", measured, 2, 0, nil}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := explainLogs(t, tc.logs)
			if len(r.Findings) != len(tc.want) {
				for _, f := range r.Findings {
					t.Log(f.Cause, text(f))
				}
				t.Fatalf("%d findings, want %d", len(r.Findings), len(tc.want))
			}
			for i, w := range tc.want {
				f := r.Findings[i]
				missing := slices.ContainsFunc(w.says, func(words string) bool { return !strings.Contains(text(f), words) })
				if f.Cause != w.cause || f.Basis != w.basis || len(f.Victims) != w.victims || len(f.Suspects) != w.suspects || missing {
					t.Errorf("finding %d is %s, %s, with %d victims and %d suspects: %s\nwant %+v", i, f.Cause, f.Basis, len(f.Victims), len(f.Suspects), text(f), w)
				}
				if len(f.Evidence) == 0 || f.Evidence[0].Line == 0 || f.Next == "" && f.Cause != explain.CauseBenign {
					t.Errorf("finding %d lacks evidence or a next step: %+v", i, f)
				}
			}
		})
	}
}
