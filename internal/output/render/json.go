package render

import (
	"encoding/json"
	"io"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
)

// The names in these types are a promise to scripts; docs/findings.md lists them.
type (
	jsonResult struct {
		Verdict  []string      `json:"verdict"`
		Healthy  bool          `json:"healthy"`
		Findings []jsonFinding `json:"findings"`
		SlowTime jsonTime      `json:"slow_time"`
		Startups []jsonStartup `json:"startups"`
		Notes    []string      `json:"notes"`
	}
	jsonFinding struct {
		Cause    explain.Cause   `json:"cause"`
		Webhook  string          `json:"webhook,omitempty"`
		Rule     string          `json:"rule"`
		Severity string          `json:"severity"`
		Basis    explain.Basis   `json:"basis"`
		Start    string          `json:"start"`
		End      string          `json:"end"`
		Cluster  string          `json:"cluster,omitempty"`
		Servers  []string        `json:"servers"`
		Summary  string          `json:"summary"`
		Details  []string        `json:"details"`
		Next     string          `json:"next,omitempty"`
		Victims  []trace.TraceID `json:"trace_ids"`
		Suspects []trace.TraceID `json:"suspect_trace_ids"`
		Evidence []jsonEvidence  `json:"evidence"`
	}
	jsonEvidence struct {
		File  string        `json:"file"`
		Line  int64         `json:"line"`
		What  string        `json:"what"`
		Trace trace.TraceID `json:"trace_id"`
		URL   string        `json:"url,omitempty"`
	}
	jsonTime struct {
		Requests   int              `json:"requests"`
		Total      int64            `json:"total_ms"`
		Inferred   int64            `json:"inferred_ms"`
		ByClass    map[string]int64 `json:"by_class_ms"`
		ByResource map[string]int64 `json:"by_resource_ms"`
		ByClient   map[string]int64 `json:"by_client_ms"`
	}
	jsonStartup struct {
		Trace   trace.TraceID    `json:"trace_id"`
		Server  string           `json:"server"`
		Start   string           `json:"start"`
		Outcome string           `json:"outcome"`
		Total   int64            `json:"total_ms"`
		Outlier bool             `json:"outlier"`
		Phases  map[string]int64 `json:"phases_ms"`
	}
)

const rfc3339Milli = "2006-01-02T15:04:05.000Z07:00"

// JSON writes every finding, with nothing folded.
func JSON(w io.Writer, r *explain.Result, o Options) error {
	out := jsonResult{
		Verdict: list(r.Verdict), Healthy: r.Healthy, Notes: list(r.Notes), Findings: []jsonFinding{}, Startups: []jsonStartup{},
		SlowTime: jsonTime{
			Requests: r.Time.Requests, Total: millis(r.Time.Total), Inferred: millis(r.Time.Inferred),
			ByClass: byName(r.Time.ByClass), ByResource: byName(r.Time.ByResource), ByClient: byName(r.Time.ByClient),
		},
	}
	for _, f := range r.Findings {
		evidence := []jsonEvidence{}
		for _, e := range f.Evidence {
			evidence = append(evidence, jsonEvidence{File: e.File, Line: e.Line, What: e.What, Trace: e.Trace, URL: o.UI.Trace(e.Trace)})
		}
		out.Findings = append(out.Findings, jsonFinding{
			Cause: f.Cause, Webhook: f.Webhook, Rule: f.Rule, Severity: f.Severity.String(), Basis: f.Basis,
			Start: f.Start.Format(rfc3339Milli), End: f.End.Format(rfc3339Milli), Cluster: f.Cluster, Servers: list(f.Servers),
			Summary: f.Summary, Details: list(f.Details), Next: f.Next,
			Victims: list(f.Victims), Suspects: list(f.Suspects), Evidence: evidence,
		})
	}
	for _, up := range r.Startups.Rows {
		phases := map[string]int64{}
		for i, cell := range up.Phases {
			if cell.Duration > 0 {
				phases[r.Startups.Phases[i]] = millis(cell.Duration)
			}
		}
		out.Startups = append(out.Startups, jsonStartup{
			Trace: up.Trace, Server: up.Server, Start: up.Start.Format(rfc3339Milli), Outcome: up.Outcome,
			Total: millis(up.Total.Duration), Outlier: up.Total.Outlier, Phases: phases,
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}

// list keeps an empty list from being written as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func millis(d time.Duration) int64 { return d.Round(time.Millisecond).Milliseconds() }

func byName(shares []explain.Share) map[string]int64 {
	out := map[string]int64{}
	for _, share := range shares {
		out[share.Name] = millis(share.Duration)
	}
	return out
}
