package render

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/causes"
	"github.com/klogspan/klogspan/internal/k8s"
)

// The names in these types are a promise to scripts; docs/reference/json-and-metrics.md lists them.
type (
	jsonResult struct {
		Status    explain.Status  `json:"status"`
		Verdict   []string        `json:"verdict"`
		Healthy   bool            `json:"healthy"`
		Diagnoses []jsonDiagnosis `json:"diagnoses"`
		Findings  []jsonFinding   `json:"findings"`
		Timeline  []jsonMoment    `json:"timeline"`
		Outages   []jsonOutage    `json:"outages"`
		Traffic   *jsonTraffic    `json:"traffic,omitempty"`
		SlowTime  jsonTime        `json:"slow_time"`
		Startups  []jsonStartup   `json:"startups"`
		Notes     []string        `json:"notes"`
	}
	jsonDiagnosis struct {
		ID           string          `json:"id"`
		RootCause    k8s.RootCause   `json:"root_cause"`
		Culprit      string          `json:"culprit,omitempty"`
		Alternatives []k8s.RootCause `json:"alternatives"`
		Severity     string          `json:"severity"`
		Basis        explain.Basis   `json:"basis"`
		Start        string          `json:"start"`
		End          string          `json:"end"`
		Cluster      string          `json:"cluster,omitempty"`
		Bystander    bool            `json:"bystander"`
		Summary      string          `json:"summary"`
		Chain        []string        `json:"chain"`
		Reasons      []jsonReason    `json:"reasons"`
		RuledOut     []jsonRuledOut  `json:"ruled_out"`
		Next         string          `json:"next"`
		Command      string          `json:"command,omitempty"`
		Impact       jsonImpact      `json:"impact"`
		Findings     []string        `json:"finding_ids"`
		URL          string          `json:"url,omitempty"`
	}
	jsonReason struct {
		Text string `json:"text"`
		File string `json:"file,omitempty"`
		Line int64  `json:"line,omitempty"`
	}
	jsonRuledOut struct {
		RootCause k8s.RootCause `json:"root_cause"`
		Why       string        `json:"why"`
	}
	jsonImpact struct {
		Requests   int64       `json:"requests,omitempty"`
		Victims    int         `json:"victims"`
		Slow       int         `json:"slow"`
		Failed     int         `json:"failed"`
		Statuses   []jsonCode  `json:"statuses"`
		Users      []jsonCount `json:"users"`
		Namespaces []jsonCount `json:"namespaces"`
	}
	jsonCode struct {
		Status int `json:"status"`
		Count  int `json:"count"`
	}
	jsonCount struct {
		Name  string `json:"name"`
		Count int    `json:"count"`
	}
	jsonFinding struct {
		ID       string          `json:"id"`
		Cause    explain.Cause   `json:"cause"`
		Webhook  string          `json:"webhook,omitempty"`
		Rule     string          `json:"rule"`
		Sign     string          `json:"sign,omitempty"`
		Severity string          `json:"severity"`
		Basis    explain.Basis   `json:"basis"`
		Start    string          `json:"start"`
		End      string          `json:"end"`
		Cluster  string          `json:"cluster,omitempty"`
		Servers  []string        `json:"servers"`
		Summary  string          `json:"summary"`
		Details  []string        `json:"details"`
		Next     string          `json:"next,omitempty"`
		Held     int             `json:"victims"`
		Failed   int             `json:"failed"`
		Lines    int             `json:"lines"`
		Victims  []trace.TraceID `json:"trace_ids"`
		Suspects []trace.TraceID `json:"suspect_trace_ids"`
		Evidence []jsonEvidence  `json:"evidence"`
	}
	jsonEvidence struct {
		File  string        `json:"file"`
		Line  int64         `json:"line"`
		What  string        `json:"what"`
		Trace trace.TraceID `json:"trace_id,omitzero"`
		URL   string        `json:"url,omitempty"`
	}
	jsonMoment struct {
		Time      string             `json:"time"`
		Kind      explain.MomentKind `json:"kind"`
		Server    string             `json:"server,omitempty"`
		What      string             `json:"what"`
		Finding   string             `json:"finding_id,omitempty"`
		Diagnosis string             `json:"diagnosis_id,omitempty"`
	}
	jsonOutage struct {
		Start string `json:"start"`
		End   string `json:"end"`
	}
	jsonTraffic struct {
		Requests  int64 `json:"requests"`
		Slow      int64 `json:"slow"`
		Failed    int64 `json:"failed"`
		Throttled int64 `json:"throttled"`
	}
	jsonTime struct {
		Requests   int              `json:"requests"`
		Total      int64            `json:"total_ms"`
		Inferred   int64            `json:"inferred_ms"`
		ByClass    map[string]int64 `json:"by_class_ms"`
		ByResource map[string]int64 `json:"by_resource_ms"`
		ByClient   map[string]int64 `json:"by_client_ms"`
		ByUser     map[string]int64 `json:"by_user_ms"`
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

// JSON writes every diagnosis and finding, with nothing folded.
func JSON(w io.Writer, r *explain.Result, o Options) error {
	out := jsonResult{
		Status: r.Status, Verdict: list(r.Verdict), Healthy: r.Healthy, Notes: list(r.Notes),
		Diagnoses: each(r.Diagnoses, o.jsonDiagnosis), Findings: each(r.Findings, o.jsonFinding),
		Timeline: each(r.Timeline, func(m explain.Moment) jsonMoment {
			return jsonMoment{instant(m.Time), m.Kind, m.Server, m.What, m.FindingID, m.DiagnosisID}
		}),
		Outages:  each(r.Outages, func(at explain.Outage) jsonOutage { return jsonOutage{instant(at.Start), instant(at.End)} }),
		Startups: each(r.Startups.Rows, func(up explain.Startup) jsonStartup { return startupOf(up, r.Startups.Phases) }),
		SlowTime: jsonTime{
			Requests: r.Time.Requests, Total: millis(r.Time.Total), Inferred: millis(r.Time.Inferred),
			ByClass: byName(r.Time.ByClass), ByResource: byName(r.Time.ByResource), ByClient: byName(r.Time.ByClient), ByUser: byName(r.Time.ByUser),
		},
	}
	if r.Traffic.Requests > 0 {
		out.Traffic = new(jsonTraffic(r.Traffic))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out)
}

func (o Options) jsonDiagnosis(d *explain.Diagnosis) jsonDiagnosis {
	count := func(c causes.Count) jsonCount { return jsonCount(c) }
	return jsonDiagnosis{
		ID: d.ID, RootCause: d.RootCause, Culprit: d.Culprit, Alternatives: list(d.Alternatives), Severity: d.Severity.String(), Basis: d.Basis,
		Start: instant(d.Start), End: instant(d.End), Cluster: d.Cluster, Bystander: d.Bystander,
		Summary: d.Summary, Chain: d.Chain, Next: d.Next, Command: d.Command,
		Reasons:  each(d.Reasons, func(r explain.Reason) jsonReason { return jsonReason{r.Text, r.File, r.Line} }),
		RuledOut: each(d.RuledOut, func(r causes.RuledOut) jsonRuledOut { return jsonRuledOut{r.Cause, r.Why} }),
		Findings: each(d.Findings, func(f *explain.Finding) string { return f.ID }),
		Impact: jsonImpact{
			Requests: d.Impact.Requests, Victims: d.Impact.Victims, Slow: d.Impact.Slow, Failed: d.Impact.Failed,
			Statuses: each(slices.Sorted(maps.Keys(d.Impact.Statuses)), func(status int) jsonCode { return jsonCode{status, d.Impact.Statuses[status]} }),
			Users:    each(d.Impact.Users, count), Namespaces: each(d.Impact.Namespaces, count),
		},
		URL: o.diagnosisLink(d),
	}
}

func (o Options) jsonFinding(f *explain.Finding) jsonFinding {
	return jsonFinding{
		ID: f.ID, Cause: f.Cause, Webhook: f.Webhook, Rule: string(f.Rule), Sign: f.Sign.ID, Severity: f.Severity.String(), Basis: f.Basis,
		Start: instant(f.Start), End: instant(f.End), Cluster: f.Cluster, Servers: list(f.Servers),
		Summary: f.Summary, Details: list(f.Details), Next: f.Next,
		Held: len(f.Victims), Failed: f.Failed, Lines: f.Lines, Victims: list(f.Victims), Suspects: list(f.Suspects),
		Evidence: each(f.Evidence, func(e explain.Evidence) jsonEvidence {
			return jsonEvidence{e.File, e.Line, e.What, e.Trace, o.link(e.Trace)}
		}),
	}
}

func startupOf(up explain.Startup, names []string) jsonStartup {
	phases := map[string]int64{}
	for i, cell := range up.Phases {
		if cell.Duration > 0 {
			phases[names[i]] = millis(cell.Duration)
		}
	}
	return jsonStartup{
		Trace: up.Trace, Server: up.Server, Start: instant(up.Start), Outcome: up.Outcome,
		Total: millis(up.Total.Duration), Outlier: up.Total.Outlier, Phases: phases,
	}
}

// each converts a list. Like list, it never gives null.
func each[T, U any](items []T, convert func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// list keeps an empty list from being written as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func instant(t time.Time) string { return t.Format("2006-01-02T15:04:05.000Z07:00") }

func millis(d time.Duration) int64 { return d.Round(time.Millisecond).Milliseconds() }

func byName(shares []explain.Share) map[string]int64 {
	out := map[string]int64{}
	for _, share := range shares {
		out[share.Name] = millis(share.Duration)
	}
	return out
}
