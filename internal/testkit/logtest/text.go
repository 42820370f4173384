package logtest

import (
	"fmt"
	"strings"
	"time"
)

// BlockSpans is the number of spans in a Block: itself, a nested trace and a step.
const BlockSpans = 3

const (
	headerLayout = "0102 15:04:05.000000"
	clockLayout  = "15:04:05.000"
)

// Block returns the four lines of a request that waited 700 ms for storage and
// ended at end, as kube-apiserver 1.29 prints them. Its trace's ID is TraceID(n).
func Block(n int, end time.Time) string {
	start := end.Add(-700 * time.Millisecond)
	id := TraceID(n)
	audit := strings.Join([]string{id[:8], id[8:12], id[12:16], id[16:20], id[20:]}, "-")
	return fmt.Sprintf(`I%[3]s       1 trace.go:236] Trace[%[1]d]: "Update" accept:application/json, */*,audit-id:%[2]s,`+
		`client:10.0.0.7,api-group:coordination.k8s.io,api-version:v1,name:worker-1,subresource:,namespace:kube-node-lease,`+
		`protocol:HTTP/2.0,resource:leases,scope:resource,url:/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/worker-1,`+
		`user-agent:kubelet/v1.29.4 (linux/amd64) kubernetes/0000000,verb:PUT (%[4]s) (total time: 700ms):
Trace[%[1]d]: ["GuaranteedUpdate etcd3" audit-id:%[2]s,key:/leases/kube-node-lease/worker-1,type:*coordination.Lease,resource:leases.coordination.k8s.io 698ms (%[5]s)
Trace[%[1]d]:  ---"Txn call completed" 697ms (%[6]s)]
Trace[%[1]d]: [700ms] [700ms] END
`, 1_000_000+n, audit, end.Format(headerLayout), start.Format("02-Jan-2006 "+clockLayout),
		start.Add(time.Millisecond).Format(clockLayout), end.Add(-time.Millisecond).Format(clockLayout))
}

// TraceID returns the ID of the trace of Block n.
func TraceID(n int) string { return fmt.Sprintf("5d0c7a521b6e4f0a9c33%012x", n) }

// Noise returns a line that makes no span.
func Noise(at time.Time) string {
	return "I" + at.Format(headerLayout) + `       1 cacher.go:469] cacher (widgets.shop.example.com): a watcher caught up with the cache` + "\n"
}

// CRI returns lines as a container runtime stores them.
func CRI(lines string, at time.Time) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString(at.Format(time.RFC3339Nano) + " stderr F " + line)
	}
	return out.String()
}
