package live

import (
	"net/http"
	"slices"

	"github.com/klogspan/klogspan/spans"
)

// OtherVerb stands for every verb that is not in Verbs.
const OtherVerb = "OTHER"

// Verbs and Statuses hold the values of the labels of request totals. Log text never becomes one.
var (
	Verbs    = []string{"GET", "LIST", "WATCH", "POST", "PUT", "PATCH", "DELETE", OtherVerb}
	Statuses = []string{"ok", "4xx", "429", "5xx", "unknown"}
)

// A Total counts the requests of one verb and status.
type Total struct {
	Verb, Status string
	Requests     int
	// Seconds adds up their lengths, but for those of watches and other long-running requests.
	Seconds float64
}

// Totals sums a tally by the labels of the metrics.
func Totals(t *spans.Tally) (totals []Total) {
	for i := range t.Rows {
		row := &t.Rows[i]
		verb, status := row.Verb, statusLabel(row.Status)
		if !slices.Contains(Verbs, verb) {
			verb = OtherVerb
		}
		at := slices.IndexFunc(totals, func(t Total) bool { return t.Verb == verb && t.Status == status })
		if at < 0 {
			at, totals = len(totals), append(totals, Total{Verb: verb, Status: status})
		}
		totals[at].Requests += row.Count
		for _, latency := range row.Latencies {
			totals[at].Seconds += max(0, latency).Seconds()
		}
	}
	return totals
}

func statusLabel(code int) string {
	switch {
	case code == 0:
		return "unknown"
	case code == http.StatusTooManyRequests:
		return "429"
	case code >= http.StatusInternalServerError:
		return "5xx"
	case code >= http.StatusBadRequest:
		return "4xx"
	}
	return "ok"
}
