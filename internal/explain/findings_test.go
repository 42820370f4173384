package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/rules"
)

// A want describes a finding.
type want struct {
	cause             string
	basis             explain.Basis
	victims, suspects int
	says              []string
}

func says(words ...string) []string { return words }

const (
	measured = rules.Measured
	inferred = rules.Inferred
)

// ownLease writes the block in which an apiserver renews its own endpoint.
func ownLease(from, to int) string {
	length := at(to).Sub(at(from))
	return klog("I", to, fmt.Sprintf(`Trace[9]: "GuaranteedUpdate etcd3" type:*v1.Endpoints (%s) (total time: %dms):`, at(from).Format("02-Jan-2006 15:04:05.000"), to-from)) +
		fmt.Sprintf("\nTrace[9]: ---\"Transaction prepared\" %dms (%s)\nTrace[9]: [%s] [%[3]s] END", to-from, at(to).Format("15:04:05.000"), length)
}

func TestFindings(t *testing.T) {
	stall := []string{slowRead(1000, 3000, "a"), slowRead(1500, 3001, "b")}
	for name, tc := range map[string]struct {
		logs logs
		want []want // the worst first
	}{
		"one stall seen by three servers": {
			logs{"cp1": {slowRead(1000, 3000, "a")}, "cp2": {slowRead(1200, 3010, "b")}, "cp3": {slowRead(2000, 2990, "c")}},
			[]want{{"storage", measured, 3, 0, says("stalled for 2.01s", "3 requests from 3 clients")}},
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
		"a large read in etcd is a suspect": {
			logs{"cp1": stall, "etcd": {etcdLine(2950, `"msg":"apply request took too long","took":"2.1s","prefix":"read-only range ",`+
				`"request":"key:\"/registry/secrets/\" range_end:\"/registry/secrets0\" ","response":"range_response_count:40000 size:912000000"`)}},
			[]want{{"storage", measured, 2, 1, says("Suspect", "/registry/secrets/", "912 MB")}},
		},
		"a huge list just before is a suspect, not a victim": {
			logs{"cp1": append(stall[:2:2], request{100, 3500, "LIST", pods, "backup"}.block(`"Writing http response done" count:50000`))},
			[]want{{"storage", measured, 2, 1, says("Suspect: LIST pods by backup (50,000 objects) began 900ms before")}, {"response", measured, 1, 0, says("backup")}},
		},
		"a lease renewal is its read and its write together": {
			logs{"cp1": {
				request{0, 3000, "GET", schedulerLease, "kube-scheduler"}.block(readStep),
				slowRead(2000, 7000, "a"),
				request{3005, 7001, "PUT", schedulerLease, "kube-scheduler"}.block(writeStep),
			}},
			[]want{{"storage", measured, 3, 0, says("by kube-scheduler waited 7.00s", "after 10s")}},
		},
		"round durations are timeouts": {
			logs{"cp1": {request{0, 34002, "POST", pods, "a"}.block(""), request{100000, 160001, "GET", aPod, "a"}.block("")}},
			[]want{{"storage", inferred, 1, 0, says("60s is a timeout", "--request-timeout")}, {"unknown", measured, 1, 0, says("34s is a timeout")}},
		},
		"but not if the work was done": {
			logs{"cp1": {slowRead(0, 30010, "a")}},
			[]want{{"storage", measured, 1, 0, says("waiting for 30.0s. Add")}},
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
			[]want{{"unknown", measured, 3, 0, says("-v=2")}},
		},
		"nor is a crowd while the server turns requests away": {
			logs{"audit": {
				request{1000, 1001, "GET", aPod, "a"}.audit(429),
				request{0, 2000, "GET", aPod, "a"}.audit(200), request{500, 2010, "PUT", aNode, "b"}.audit(200), request{900, 2020, "POST", pods, "c"}.audit(201),
			}},
			[]want{{"unknown", measured, 3, 0, nil}, {"queue", inferred, 1, 0, says("429")}},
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
		"the apiserver's own lease passes no admission, so all its time is storage": {
			logs{"cp1": {ownLease(0, 2000)}},
			[]want{{"storage", inferred, 1, 0, says("1 operation")}},
		},
		"and it is no part of a user's write that it overlaps": {
			logs{"cp1": {ownLease(10, 1990), request{0, 2000, "PUT", "/api/v1/namespaces/shop/endpoints/cart", "a"}.block("")}},
			[]want{{"storage", inferred, 1, 0, says("PUT endpoints by a")}},
		},
		"a wait that ends with a stall is its victim": {
			logs{"cp1": {slowRead(9000, 10000, "a"), request{1000, 10050, "POST", pods, "c"}.block("")}},
			[]want{{"storage", measured, 2, 0, says("For 1 request")}},
		},
		"unless it is more than ten times as long": {
			logs{"cp1": {slowRead(19000, 20000, "a"), request{1000, 20050, "POST", pods, "c"}.block("")}},
			[]want{{"unknown", measured, 1, 0, nil}, {"storage", measured, 1, 0, nil}},
		},
		"the first object of a new CRD waits on purpose": {
			logs{"audit": {request{0, 2020, "POST", "/apis/shop.example.com/v1/widgets", "a"}.audit(201)}},
			[]want{{"benign", measured, 1, 0, says("CRD that is new")}},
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
				if f.Cause.String() != w.cause || f.Basis != w.basis || len(f.Victims) != w.victims || len(f.Suspects) != w.suspects || missing {
					t.Errorf("finding %d is %s, %s, with %d victims and %d suspects: %s\nwant %+v", i, f.Cause, f.Basis, len(f.Victims), len(f.Suspects), text(f), w)
				}
				if len(f.Evidence) == 0 || f.Evidence[0].Line == 0 || f.Next == "" && f.Cause != rules.CauseBenign {
					t.Errorf("finding %d lacks evidence or a next step: %+v", i, f)
				}
			}
		})
	}
}

func TestAWaitLiesWhereMostOfItWas(t *testing.T) {
	r := explainLogs(t, logs{"cp1": {strings.Join([]string{
		klog("I", 5000, `Trace[7]: "Update" url:/api/v1/nodes/n1,user-agent:a/v1 (14-Mar-2025 09:00:00.000) (total time: 5000ms):`),
		`Trace[7]: ---"Txn call completed" 100ms (09:00:00.100)`, `Trace[7]: ---"Recorded the audit event" 900ms (09:00:01.000)`,
		`Trace[7]: ---"Txn call completed" 4000ms (09:00:05.000)`, `Trace[7]: [5s] [5s] END`,
	}, "\n")}})
	if f := r.Findings[0]; !f.Start.Equal(at(1000)) || !f.End.Equal(at(5000)) {
		t.Errorf("the stall runs from %s to %s", f.Start, f.End)
	}
}
