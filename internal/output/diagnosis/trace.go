// Package diagnosis makes a trace of a diagnosis, so that one waterfall shows
// the cause, its episodes, and the requests that waited together.
package diagnosis

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// Service is the service.name of these traces.
const Service = "klogspan"

// The keys of these spans, beside model.KeyCulprit and model.KeySeverity.
const (
	KeyRootCause    attribute.Key = "klogspan.root_cause"
	KeyAlternatives attribute.Key = "klogspan.alternatives"
	KeyBasis        attribute.Key = "klogspan.basis"
	KeySummary      attribute.Key = "klogspan.summary"
	KeyEvidence     attribute.Key = "klogspan.evidence"
	KeyRuledOut     attribute.Key = "klogspan.ruled_out"
	KeyNext         attribute.Key = "klogspan.next"
	KeyCommand      attribute.Key = "klogspan.command"
	KeyCause        attribute.Key = "klogspan.cause"
	KeyServers      attribute.Key = "klogspan.servers"
	KeyClient       attribute.Key = "klogspan.client"
	// These count all that there are, also those that have no span.
	KeyFindings attribute.Key = "klogspan.findings"
	KeyVictims  attribute.Key = "klogspan.victims"
	KeyFailed   attribute.Key = "klogspan.failed"
	// KeyLost is the time in milliseconds that a victim lost to the cause.
	KeyLost attribute.Key = "klogspan.lost_ms"
)

// relationEvidence marks a link to a span that shows a diagnosis or a finding.
const relationEvidence = "evidence"

// A waterfall stays readable to a few hundred rows. The worst of each are kept.
const (
	mostFindings         = 50
	mostVictims          = 200
	mostVictimsOfFinding = 10
)

// Traces returns a trace for each diagnosis that is not harmless, the worst first.
// The attributes of resource are added to theirs.
func Traces(result *explain.Result, resource []attribute.KeyValue) (traces []*spans.Trace) {
	for _, d := range result.Problems() {
		traces = append(traces, Trace(d, resource))
	}
	return traces
}

// TraceID returns the ID under which convert sends d. A harmless diagnosis has none.
func TraceID(d *explain.Diagnosis) (trace.TraceID, bool) {
	if d.Severity == k8s.Harmless {
		return trace.TraceID{}, false
	}
	return Trace(d, nil).ID, true
}

// Trace returns the trace of one diagnosis, with more attributes on its root.
func Trace(d *explain.Diagnosis, resource []attribute.KeyValue, more ...attribute.KeyValue) *spans.Trace {
	root := rootSpan(d)
	root.Attributes = append(root.Attributes, more...)
	room, severalPlaces := mostVictims, len(placesOf(d)) > 1
	for _, f := range d.Findings[:min(len(d.Findings), mostFindings)] {
		episode := findingSpan(f, min(room, mostVictimsOfFinding))
		if episode.Start.Before(d.Start) && episode.End.After(d.Start) && len(episode.Children) == 0 {
			episode.Start, episode.Inferred = d.Start, spans.InferredStart // a stray warning came first
		}
		who := whose(f, severalPlaces)
		if who != "" {
			episode.Name = who + ": " + episode.Name
		}
		room -= len(episode.Children)
		root.Children = append(root.Children, episode)
	}
	enclose(root)

	// The process that the caller named is the one that logged, and not this one.
	resource = slices.DeleteFunc(slices.Clone(resource), func(kv attribute.KeyValue) bool { return kv.Key == semconv.ServiceInstanceIDKey })
	resource = append(resource, nonEmpty(semconv.ServiceName(Service), semconv.K8SClusterName(d.Cluster))...)
	t := &spans.Trace{Resource: attribute.NewSet(resource...), Root: root}
	setIDs(t, d.Cluster)
	return t
}

// whose tells apart the findings of different programs, which would otherwise read alike.
func whose(f *explain.Finding, severalPlaces bool) string {
	if len(f.Programs) != 1 {
		return ""
	}
	var words []string
	program := f.Programs[0]
	if severalPlaces {
		words = append(words, program.Place)
	}
	// The titles of the apiserver's and etcd's findings say whose they are.
	service := program.Service
	if service != k8s.ServiceAPIServer && service != k8s.ServiceEtcd && !strings.HasPrefix(service, k8s.ServiceUnknown) {
		words = append(words, service)
	}
	return strings.Join(words, " ")
}

func placesOf(d *explain.Diagnosis) map[string]bool {
	places := map[string]bool{}
	for _, f := range d.Findings {
		for _, program := range f.Programs {
			places[program.Place] = true
		}
	}
	return places
}

func rootSpan(d *explain.Diagnosis) *spans.Span {
	var ruledOut []string
	for _, other := range d.RuledOut {
		ruledOut = append(ruledOut, fmt.Sprintf("%s: %s", other.Cause, other.Why))
	}
	name := fmt.Sprintf("%s: %s", d.RootCause, d.Title)
	if d.Basis == rules.Inferred {
		name += " (inferred)"
	}
	s := &spans.Span{Kind: spans.KindDiagnosis, Name: name, Start: d.Start, End: d.End}
	s.Attributes = nonEmpty(
		KeyRootCause.String(string(d.RootCause)), model.KeyCulprit.String(d.Culprit), KeyAlternatives.StringSlice(d.AlternativeNames()),
		model.KeySeverity.String(d.Severity.String()), KeyBasis.String(string(d.Basis)),
		KeySummary.String(d.Summary), KeyEvidence.StringSlice(d.ReasonTexts()), KeyRuledOut.StringSlice(ruledOut),
		KeyNext.String(d.Next), KeyCommand.String(d.Command),
		KeyFindings.Int(len(d.Findings)), KeyVictims.Int(d.Impact.Victims), KeyFailed.Int(d.Impact.Failed),
	)
	if d.Severity == k8s.Failing {
		s.Error = d.Summary
	}
	linked := map[facts.Key]bool{{}: true}
	for _, reason := range d.Reasons {
		if !linked[reason.Key] {
			linked[reason.Key] = true
			s.Links = append(s.Links, link(reason.Key, relationEvidence))
		}
	}
	return s
}

func findingSpan(f *explain.Finding, mostVictims int) *spans.Span {
	s := &spans.Span{Kind: spans.KindFinding, Name: f.Title, Start: f.Start, End: f.End}
	if f.Basis == rules.Inferred {
		s.Name += " (inferred)"
	}
	s.Attributes = nonEmpty(
		KeyCause.String(f.Cause.String()), model.KeySeverity.String(f.Severity.String()), KeyBasis.String(string(f.Basis)),
		KeySummary.String(f.Summary), KeyEvidence.StringSlice(f.Details), KeyServers.StringSlice(f.Servers),
		KeyVictims.Int(len(f.Victims)), KeyFailed.Int(f.Failed), spans.KeyCount.Int(f.Lines),
	)
	if f.Severity == k8s.Failing {
		s.Error = f.Summary
	}
	shown := map[facts.Key]bool{{}: true}
	for _, w := range rules.Counted(f.Waits) {
		if len(s.Children) < mostVictims && !shown[w.Op.Key] {
			shown[w.Op.Key] = true
			s.Children = append(s.Children, victimSpan(w))
		}
	}
	n := len(s.Children)
	if n > 0 && n < len(f.Victims) {
		s.Name += fmt.Sprintf(": the worst %d of %s", n, term.Number(len(f.Victims)))
	}
	for _, e := range f.Evidence {
		if !shown[e.Key] {
			shown[e.Key] = true
			s.Links = append(s.Links, link(e.Key, relationEvidence))
		}
	}
	enclose(s)
	return s
}

func victimSpan(w rules.Wait) *spans.Span {
	op := w.Op
	s := &spans.Span{Kind: spans.KindVictim, Name: op.What(), Links: []spans.Link{link(op.Key, model.RelationRequest)}}
	if op.Client != "" {
		// A waterfall's column of names is narrow.
		s.Name += " by " + strings.TrimPrefix(strings.TrimPrefix(op.Client, "system:"), "serviceaccount:")
	}
	s.Start, s.End = op.Times()
	s.Attributes = nonEmpty(
		KeyClient.String(op.Client), KeyServers.StringSlice([]string{op.Process.Instance}),
		semconv.HTTPResponseStatusCode(int(op.Status)), KeyLost.Int64(w.Lost.Milliseconds()),
	)
	if w.Inferred {
		s.Inferred = spans.InferredParent
	}
	if w.Failed() {
		s.Error = cmp.Or(op.Error, http.StatusText(int(op.Status)), "it ended at a time limit, with no answer")
	}
	enclose(s)
	return s
}

func link(to facts.Key, relation string) spans.Link {
	return spans.Link{Trace: to.Trace, Span: to.Span, Attributes: []attribute.KeyValue{model.KeyRelation.String(relation)}}
}

// enclose orders a span's children by time, and widens it to hold them. Back
// ends warn of a child outside its parent, and of a span with no length.
func enclose(s *spans.Span) {
	slices.SortStableFunc(s.Children, func(a, b *spans.Span) int { return a.Start.Compare(b.Start) })
	for _, child := range s.Children {
		if child.Start.Before(s.Start) {
			s.Start = child.Start
		}
		if child.End.After(s.End) {
			s.End = child.End
		}
	}
	if !s.End.After(s.Start) {
		s.End = s.Start.Add(time.Microsecond)
	}
}

// nonEmpty leaves out empty strings and lists, and zeros.
func nonEmpty(attrs ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(attrs, func(kv attribute.KeyValue) bool {
		return kv.Value.AsString() == "" && len(kv.Value.AsStringSlice()) == 0 && kv.Value.AsInt64() == 0
	})
}
