package traffic

import (
	"fmt"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// NoTraffic says what to turn on when logs have no requests to count.
const NoTraffic = "These logs do not record every request: a Trace block shows only a slow one. " +
	"Add the audit log (kube-apiserver's --audit-log-path and --audit-policy-file; on a managed cluster, its audit logging), " +
	"or run kube-apiserver with -v=3."

// Coverage says, in a few sentences, which requests a Store's figures cover.
func (s *Store) Coverage() []string {
	if s.Empty() {
		return []string{NoTraffic}
	}
	var audited, logged, untimed int64
	var widest time.Duration
	for c := range s.Cells(time.Time{}, time.Time{}) {
		if s.logs[c.Process].Kind == spans.LogAudit {
			audited += c.Count
		} else {
			logged += c.Count
		}
		if !c.LongRunning {
			untimed += c.Count - c.Timed
		}
		widest = max(widest, c.Width)
	}

	var notes []string
	switch {
	case logged == 0:
		notes = append(notes, "Counted from audit events, so without the requests that the audit policy leaves out.")
	case audited == 0:
		notes = append(notes, "Counted from httplog lines, which show every request but no user: the audit log has those.")
	default:
		notes = append(notes, fmt.Sprintf("Counted from audit events, and %s more from httplog lines, which show no user.", term.Number(logged)))
	}
	if untimed > 0 {
		notes = append(notes, fmt.Sprintf("The log does not give the length of %s, so the latencies are of the rest.", term.Count(untimed, "request")))
	}
	if s.folded {
		notes = append(notes, fmt.Sprintf("Past %s kinds of request the rarest names were folded into %s, so a rare name may have had more than it shows.",
			term.Number(MostKinds), Others))
	}
	if widest > time.Second {
		notes = append(notes, fmt.Sprintf("To fit in memory, older requests are kept in steps of up to %s, which flattens their peaks; --since and --until give a closer look.", widest))
	}
	return notes
}

// UncountedServers returns how many apiservers have a log among logs, and no
// requests in the Store.
func UncountedServers(s *Store, logs []spans.Log) int {
	isCounted := map[int]bool{}
	for _, log := range logs {
		if _, has := s.logs[log.Process]; !has {
			continue
		}
		isCounted[log.Process], isCounted[log.Server] = true, true
		if log.Kind == spans.LogAudit && log.Server == 0 {
			return 0 // it may be any server's
		}
	}
	n := 0
	for _, log := range logs {
		service, _ := log.Resource.Value(semconv.ServiceNameKey)
		if log.Kind == spans.LogKlog && service.AsString() == k8s.ServiceAPIServer && !isCounted[log.Process] {
			n++
		}
	}
	return n
}
