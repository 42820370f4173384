// Package render writes what package explain found as text, Markdown or JSON.
package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/causes"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/output/diagnosis"
	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/term"
)

// Options shape the text and Markdown forms. JSON reads only UI.
type Options struct {
	// All lists every finding, startup and moment, in place of one screen.
	All bool
	// UI makes the links to traces.
	UI     jaeger.UI
	Screen term.Screen
}

// limits returns how many shares and startups to show.
func (o Options) limits(r *explain.Result) (shares, startups int) {
	if o.All {
		return 10, len(r.Startups.Rows)
	}
	return 4, 5
}

// deserveFull counts the first diagnosis and the serious ones after it, up to a limit.
func deserveFull(r *explain.Result, limit int) int {
	problems := r.Problems()
	n := min(1, len(problems))
	for n < min(limit, len(problems)) && problems[n].Severity >= min(k8s.Degraded, problems[0].Severity) {
		n++
	}
	return n
}

// link returns the address of a trace in the UI, or "".
func (o Options) link(id trace.TraceID) string {
	if !id.IsValid() {
		return ""
	}
	return o.UI.Trace(id)
}

// diagnosisLink returns the address of a diagnosis's own trace, or "".
func (o Options) diagnosisLink(d *explain.Diagnosis) string {
	if o.UI.String() == "" {
		return ""
	}
	id, _ := diagnosis.TraceID(d)
	return o.link(id)
}

// blame returns "etcd-disk: cp-2", in the spelling of JSON and of the metrics.
func blame(d *explain.Diagnosis) string {
	if d.Culprit == "" {
		return string(d.RootCause)
	}
	return string(d.RootCause) + ": " + d.Culprit
}

func sameDay(a, b time.Time) bool { return a.Format(time.DateOnly) == b.Format(time.DateOnly) }

// when says when something began, and for how long it went on.
func when(start, end time.Time) string {
	text := start.Format(time.DateTime) + " UTC"
	length := end.Sub(start)
	if length >= time.Millisecond {
		text += " for " + term.Duration(length)
	}
	return text
}

// circumstances says how bad a diagnosis is, how it is known, and when it was.
func circumstances(d *explain.Diagnosis) string {
	parts := []string{d.Severity.String()}
	if d.RootCause != k8s.Unknown && d.RootCause != causes.None {
		parts = append(parts, string(d.Basis))
	}
	if d.Episodes > 1 {
		parts = append(parts, fmt.Sprintf("on and off from %s UTC over %s", d.Start.Format(time.DateTime), term.Duration(d.End.Sub(d.Start))))
	} else {
		parts = append(parts, when(d.Start, d.End))
	}
	if d.Cluster != "" {
		parts = append(parts, "cluster "+d.Cluster)
	}
	return strings.Join(parts, ", ")
}

func place(e explain.Evidence) string {
	if e.Line == 0 {
		return e.File
	}
	return fmt.Sprintf("%s:%d", e.File, e.Line)
}

// ruledOut returns a sentence on the causes that it is not, or "".
func ruledOut(d *explain.Diagnosis) string {
	parts := each(d.RuledOut, func(out causes.RuledOut) string { return fmt.Sprintf("%s (%s)", out.Cause, out.Why) })
	return sentenceOf(parts, "; ")
}

func alternatives(d *explain.Diagnosis) string { return sentenceOf(d.AlternativeNames(), ", ") }

func sentenceOf(parts []string, separator string) string {
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, separator) + "."
}

// hit says how many requests a diagnosis hit, out of how many, or "" if none.
func hit(impact causes.Impact) string {
	if impact.Victims == 0 {
		return ""
	}
	text := term.Count(impact.Victims, "request")
	if impact.Requests > 0 {
		text = fmt.Sprintf("%s of the %s of that time", term.Number(impact.Victims), term.Count(impact.Requests, "request"))
	}
	statuses := each(slices.Sorted(maps.Keys(impact.Statuses)), func(status int) string {
		return fmt.Sprintf("%s with status %d", term.Number(impact.Statuses[status]), status)
	})
	if len(statuses) > 0 {
		text += " (" + strings.Join(statuses, ", ") + ")"
	}
	return text
}

// trafficSentence gives the denominator, or "" if no log counts requests.
func trafficSentence(r *explain.Result) string {
	n := r.Traffic
	if n.Requests == 0 {
		return ""
	}
	text := fmt.Sprintf("%s of %s were slow, %s failed", term.Number(n.Slow), term.Count(n.Requests, "request"), term.Number(n.Failed))
	if r.FailedProbes > 0 {
		text += " (" + term.Number(r.FailedProbes) + " of them health checks)"
	}
	if n.Throttled > 0 {
		text += fmt.Sprintf(", %s got status 429", term.Number(n.Throttled))
	}
	return text + "."
}

// saidInVerdict reports whether the reader has just seen a diagnosis's summary.
func saidInVerdict(r *explain.Result, d *explain.Diagnosis) bool {
	return slices.ContainsFunc(r.Verdict, func(sentence string) bool { return strings.HasSuffix(sentence, d.Summary) })
}
