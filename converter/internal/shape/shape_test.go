package shape

import "testing"

func TestTraceLines(t *testing.T) {
	for body, want := range map[string]TraceKind{
		` "Get" url:/api (14-Mar-2025 09:26:53.200) (total time: 612ms):`:                                   TraceHeader,
		` "Get" accept:x (total time: 5ms): y,url:/api (14-Mar-2025 09:26:53.200) (total time: 612ms):`:     TraceHeader,
		` “Get” url:/api (started: 2020-03-14 09:26:53.2001 +0000 UTC m=+8114.5) (total time: 1.0122418s):`: TraceHeader,
		`  ---"Txn call completed" 203ms (09:26:54.110)]]`:                                                  TraceStep,
		` ["Create etcd3" key:/pods/shop/cart-0 1010ms (09:26:53.202)`:                                      TraceChild,
		` [612.4ms] [612.4ms] END`: TraceTimed,
	} {
		if got := KindOfTrace(body); got != want {
			t.Errorf("%s is of kind %d, want %d", body, got, want)
		}
		if IsBlockHeader("Trace[73]:"+body) != (want == TraceHeader) || IsBlockHeader(body) {
			t.Errorf("IsBlockHeader is wrong about %s", body)
		}
		withColumn := []byte(body + " | cp-1")
		if !TraceEndsWell([]byte(body)) || TraceEndsWell(withColumn) {
			t.Errorf("TraceEndsWell is wrong about %s", body)
		}
		if got := TraceLen(withColumn); got != len(body) {
			t.Errorf("%s ends at %d, want %d", withColumn, got, len(body))
		}
		if cut := body[:len(body)-6]; TraceLen([]byte(cut)) != 0 {
			t.Errorf("%s is taken to have its end", cut)
		}
	}
}

func TestEachLineHasOneShape(t *testing.T) {
	tests := map[string]func([]byte) bool{"json": StartsOwnJSON, "legacy": IsLegacyAudit, "etcd": IsEtcdText}
	for line, want := range map[string]string{
		`{"ts":1741944413812.533,"msg":"a"}`:                                        "json",
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1"}`:                           "json",
		`{"level":"Metadata","auditID":"1"}`:                                        "json",
		`{"level":"warn","ts":"2025-03-14T09:26:54.109Z"}`:                          "json",
		`2025-03-14T09:26:54.1Z AUDIT: id="1"`:                                      "legacy",
		`2025-03-14 09:26:54.109310 W | etcdserver: slow`:                           "etcd",
		`raft2025/03/14 09:26:54 INFO: 69b38ac7138de88d became leader at term 2`:    "etcd",
		`{"kind":"Event","apiVersion":"v1","message":"Pulled"}`:                     "",
		`{"level":"info","message":"a shipper's record"}`:                           "",
		`2025-03-14 09:26:54.109310 1 | a table's row, with AUDIT: id= in its cell`: "",
		``: "",
	} {
		for name, is := range tests {
			if is([]byte(line)) != (name == want) {
				t.Errorf("the test for %s is wrong about %s", name, line)
			}
		}
	}
}
