package converter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// What a broken control plane logs hundreds of times a second. %[1]s is the time,
// and %[2]d counts the lines.
var floods = map[string]string{
	"webhook": `W%[1]s       1 dispatcher.go:217] Failed calling webhook, failing closed h.example.com: failed calling webhook "h.example.com": ` +
		`failed to call webhook: Post "https://h.svc:443/x?timeout=10s": dial tcp 10.0.0.7:443: connect: connection refused%.0[3]s`,
	"no leader": `E%[1]s       1 watcher.go:342] watch chan error: etcdserver: no leader%.0[3]s`,
	"expired": `E%[1]s       1 authentication.go:73] "Unable to authenticate the request" err="[x509: certificate has expired or is not yet valid: ` +
		`current time 2026-03-14T09:00:00Z is after 2026-03-13T15:43:48Z, verifying certificate SN=%[2]d failed]"`,
	"no row": `E%[1]s       1 ledger.go:88] "Unhandled Error" err="shard %[2]d is out of balance" logger="UnhandledError"`,
}

const floodLines = 10_000

func BenchmarkFloodsOfErrors(b *testing.B) {
	for name, format := range floods {
		var log strings.Builder
		for i := range floodLines {
			at := nineOClock.Add(time.Duration(i) * 5 * time.Millisecond)
			fmt.Fprintf(&log, format+"\n", at.Format("0102 15:04:05.000000"), i, "")
		}
		b.Run(name, func(b *testing.B) { benchmark(b, log.String()) })
	}
}

// The three lines of a slow read. %[1]s is its start, %[2]s its end, and %[3]d counts the reads.
const slowRead = `{"level":"info","ts":"%[2]s","caller":"traceutil/trace.go:171","msg":"trace[5%[3]d] range","detail":"{range_begin:/registry/pods/shop/p%[3]d; range_end:; response_count:1; response_revision:267; }","duration":"2s","start":"%[1]s","end":"%[2]s","steps":["trace[5%[3]d] 'agreement among raft nodes before linearized reading'  (duration: 1.99s)"],"step_count":1}
{"level":"warn","ts":"%[2]s","caller":"etcdserver/util.go:170","msg":"apply request took too long","took":"2s","expected-duration":"100ms","prefix":"read-only range ","request":"key:\"/registry/pods/shop/p%[3]d\" ","response":"range_response_count:1 size:2210"}
{"level":"warn","ts":"%[2]s","caller":"v3rpc/interceptor.go:197","msg":"request stats","start time":"%[1]s","time spent":"2s","remote":"127.0.0.1:43160","response type":"/etcdserverpb.KV/Range","request count":0,"request size":31,"response count":1,"response size":2233,"request content":"key:\"/registry/pods/shop/p%[3]d\" "}
`

func BenchmarkEtcdInAStorm(b *testing.B) {
	var log strings.Builder
	for i := range floodLines {
		end := nineOClock.Add(time.Duration(i) * 5 * time.Millisecond)
		fmt.Fprintf(&log, slowRead, end.Add(-2*time.Second).Format(time.RFC3339Nano), end.Format(time.RFC3339Nano), i)
	}
	benchmark(b, log.String())
}
