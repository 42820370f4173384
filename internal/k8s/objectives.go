package k8s

import "time"

// LatencyObjective returns the p99 that Kubernetes' scalability objectives allow
// for a verb (kubernetes/community, sig-scalability/slos/api_call_latency.md),
// or 0 for a verb that has none.
func LatencyObjective(verb string) time.Duration {
	switch verb {
	case "GET", "POST", "PUT", "PATCH", "DELETE":
		return time.Second
	case "LIST":
		return 30 * time.Second
	}
	return 0
}
