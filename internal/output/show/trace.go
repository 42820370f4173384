package show

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

const (
	indent = "  "
	// briefEvents is how many events, and how many links, are shown outside the full view.
	briefEvents = 3
)

// trace draws t, which stands for a number of alike incidents if that is over 1.
func (p *page) trace(t *spans.Trace, alike int) {
	p.heading(t)
	if alike > 1 {
		p.wrapped("", "", "one of "+term.Number(alike)+" like it")
	}
	p.tree(t.Root)
	p.layers(t.Root)
	p.events(t.Root)
	p.links(t.Root)
	if p.full {
		p.attributes(t)
	}
	p.line()
}

func (p *page) heading(t *spans.Trace) {
	root := t.Root
	id := " trace " + t.ID.String()[:shortID]
	took := labelled(" took ", lengthOf(root))
	title := term.Fit(term.Safe(root.Name), p.Width-len(took)-len(id)) + took
	class, verdict := verdictOf(root)
	if term.Cells(title+verdict+id) > p.Width {
		verdict = ""
	}
	gap := strings.Repeat(" ", p.Width-term.Cells(title+verdict+id))
	p.line(p.Paint(term.Bold, title), p.Paint(colours[class], verdict), gap, p.Paint(term.Dim, id))

	if path := text(root, semconv.URLPathKey); path != "" {
		status := ""
		if code := root.Value(semconv.HTTPResponseStatusCodeKey).AsInt64(); code != 0 {
			status = fmt.Sprint(" → ", code)
		}
		request := cmp.Or(text(root, model.KeyVerb), text(root, semconv.HTTPRequestMethodKey)) + " " + path
		p.line(term.FitMiddle(term.Safe(strings.TrimSpace(request)), p.Width-term.Cells(status)), status)
	} else if root.Kind == spans.KindBlock {
		p.wrapped("", "", fields(root))
	} else {
		p.wrapped("", "", cmp.Or(text(root, model.KeyStorageKey), text(root, model.KeyLease)))
	}
	p.wrapped("", term.Red, whyNotReady(root))
	p.flow(" ", sender(model.ClientOf(root)))
	p.flow(" · ", []string{root.Start.UTC().Format("2006-01-02 15:04:05.000 UTC"), p.server(t), p.origin(root)})
}

// whyNotReady is empty for all but a startup that did not finish.
func whyNotReady(root *spans.Span) string {
	phase := text(root, model.KeyStuckIn)
	if phase == "" {
		return ""
	}
	list := func(key attribute.Key) string { return strings.Join(root.Value(key).AsStringSlice(), ", ") }
	// The trace does not say whether the process hung there or died.
	why := "not ready: got no further than " + phase
	if root.Value(model.KeyStopped).AsBool() {
		why = "not ready: told to stop in " + phase
	}
	return why + labelled("; could not load ", list(model.KeyStuckResources)) + labelled("; failing: ", list(model.KeyChecks))
}

// sender names a client by its user, then its agent, then its address.
func sender(c model.Client) []string {
	agent, _, _ := strings.Cut(c.Agent, " ")
	switch {
	case c.User != "":
		return []string{"from " + c.User, labelled("with ", agent), labelled("at ", c.Address)}
	case agent != "":
		return []string{"from " + agent, labelled("at ", c.Address)}
	}
	return []string{labelled("from ", c.Address)}
}

// verdictOf names the class that took most of a request or block.
func verdictOf(root *spans.Span) (spans.Class, string) {
	if model.SortOf(root) != model.SortRequests || root.Duration() <= 0 {
		return "", ""
	}
	shareOf := func(part time.Duration) string { return term.Percent(min(part.Seconds()/root.Duration().Seconds(), 1)) }
	converting := model.ConversionTime(root)
	if 2*converting >= root.Duration() {
		return spans.ClassCall, ", probably " + shareOf(converting) + " in a conversion webhook"
	}
	class := model.MainClass(root)
	if class == "" || class == spans.ClassOther {
		return "", ""
	}
	return class, ", " + shareOf(model.TimeByClass(root)[class]) + " in " + model.WordsFor(class)
}

func (p *page) origin(s *spans.Span) string {
	if s.Origin == nil {
		return ""
	}
	file := s.Origin.File
	if !p.full {
		file = filepath.Base(file)
	}
	return term.FitMiddle(term.Safe(fmt.Sprintf("%s:%d", file, s.Origin.Line)), p.Width)
}

// server names the process that logged, without what goes without saying.
func (p *page) server(t *spans.Trace) string {
	service, _ := t.Resource.Value(semconv.ServiceNameKey)
	instance, _ := t.Resource.Value(semconv.ServiceInstanceIDKey)
	name, id := service.AsString(), cmp.Or(p.nodes[t.Process], instance.AsString())
	nameIsPlain := name == k8s.ServiceAPIServer || strings.Contains(id, name) || strings.HasPrefix(t.Root.Name, name)
	if id != "" && nameIsPlain {
		return "on " + id
	}
	return strings.TrimSpace(name + labelled(" on ", id))
}

// gist is what a list says about a trace after its name.
func (p *page) gist(t *spans.Trace, alike int) string {
	said := cmp.Or(subject(t.Root), text(t.Root, semconv.URLPathKey), t.Root.Error, text(t.Root, model.KeyMessage))
	if said == "" && alike <= 1 {
		return p.server(t)
	}
	return said
}

func subject(root *spans.Span) string {
	return cmp.Or(labelled("no further than ", text(root, model.KeyStuckIn)),
		text(root, model.KeyWebhook), text(root, model.KeyStorageKey), text(root, model.KeyLease), text(root, model.KeyCulprit))
}

// layersOf returns the layers that are worth a row, of those that an audit event or httplog line times.
func (p *page) layersOf(request *spans.Span) []model.Latency {
	return slices.DeleteFunc(model.Latencies(request), func(l model.Latency) bool {
		return !p.full && l.Duration < request.Duration()/100
	})
}

func (p *page) layers(root *spans.Span) {
	latencies := p.layersOf(root)
	if len(latencies) == 0 {
		return
	}
	slices.SortStableFunc(latencies, func(a, b model.Latency) int { return cmp.Compare(b.Duration, a.Duration) })
	p.wrapped(indent, term.Dim, "time by layer (layers may overlap)")
	for _, l := range latencies {
		bar := p.axis(root).bar(p.mark(markLayer), &spans.Span{Start: root.Start, End: root.Start.Add(l.Duration)})
		p.row(indent, "", p.label(indent, string(l.Class)+": "+l.Layer, l.Layer), lengthCell(term.Duration(l.Duration), ""), p.Paint(colours[l.Class], bar))
	}
}

var severities = []string{"warning", "error", "fatal"}

func severity(e spans.Event) int {
	return slices.Index(severities, e.Value(model.KeySeverity).AsString())
}

// events lists log lines in order of time. The brief view keeps the gravest.
func (p *page) events(root *spans.Span) {
	var events []spans.Event
	for s := range root.All() {
		events = append(events, s.Events...)
	}
	all := len(events)
	if !p.full {
		slices.SortStableFunc(events, func(a, b spans.Event) int { return cmp.Compare(severity(b), severity(a)) })
		events = events[:min(all, briefEvents)]
	}
	slices.SortStableFunc(events, func(a, b spans.Event) int { return a.Time.Compare(b.Time) })
	for _, e := range events {
		offset := term.Duration(e.Time.Sub(root.Start))
		if !e.Time.Before(root.Start) {
			offset = "+" + offset
		}
		lead := fmt.Sprintf("%s• %-7s ", indent, offset)
		message := cmp.Or(e.Value(model.KeyMessage).AsString(), e.Name)
		if count := e.Value(spans.KeyCount).AsInt64(); count > 1 {
			message = "(×" + term.Number(count) + ") " + message
		}
		var style term.Style
		if rank := severity(e); rank >= 0 {
			message, style = severities[rank]+": "+message, []term.Style{term.Yellow, term.Red, term.Red}[rank]
		}
		if !p.full {
			message = term.Fit(term.Safe(message), p.Width-term.Cells(lead))
		}
		p.hanging(lead, style, message)
	}
	if more := all - len(events); more > 0 {
		p.wrapped(indent, term.Dim, "• and "+term.Count(more, "more event"))
	}
}

// hanging writes text after lead, and under itself if it needs more lines.
func (p *page) hanging(lead string, style term.Style, text string) {
	for _, line := range p.wrap(text, p.Width-term.Cells(lead)) {
		p.line(p.Paint(term.Dim, lead), p.Paint(style, line))
		lead = strings.Repeat(" ", term.Cells(lead))
	}
}

var relations = map[string]string{
	model.RelationStartup:     "ran during the startup in trace ",
	model.RelationRequest:     "probably part of the request in trace ",
	model.RelationPart:        "probably includes the block in trace ",
	model.RelationCaller:      "probably called for the request in trace ",
	model.RelationStorageCall: "probably served a storage call in trace ",
}

func (p *page) links(root *spans.Span) {
	var lines []string
	for s := range root.All() {
		for _, link := range s.Links {
			line := cmp.Or(relations[link.Value(model.KeyRelation).AsString()], "see trace ") + link.Trace.String()[:shortID]
			if name := link.Value(spans.KeyName).AsString(); name != "" {
				line = strings.Replace(line, "the block", strconv.Quote(name), 1)
			}
			if link.Value(spans.KeyInferred).Type() == attribute.EMPTY {
				line = strings.TrimPrefix(line, "probably ")
			}
			if !slices.Contains(lines, line) && (p.full || len(lines) < briefEvents) {
				lines = append(lines, line)
			}
		}
	}
	for _, line := range lines {
		p.hanging(indent+"→ ", term.Dim, line)
	}
}

// attributes lists those of the root and of its process. The tree shows the rest.
func (p *page) attributes(t *spans.Trace) {
	all := slices.Concat([]attribute.KeyValue{attribute.String("trace ID", t.ID.String())}, t.Root.Attributes, t.Resource.ToSlice())
	if inferred := t.Root.Inferred.Names(); len(inferred) > 0 {
		all = append(all, spans.KeyInferred.String(strings.Join(inferred, ", ")))
	}
	all = slices.DeleteFunc(all, func(kv attribute.KeyValue) bool {
		return kv.Value.String() == "" || strings.HasPrefix(string(kv.Key), spans.LatencyPrefix)
	})
	width := 0
	for _, kv := range all {
		width = max(width, min(len(kv.Key), p.Width/2-len(indent)))
	}
	p.line()
	for _, kv := range all {
		p.hanging(indent+term.Pad(term.Safe(string(kv.Key)), width)+"  ", "", kv.Value.String())
	}
}

func text(s *spans.Span, key attribute.Key) string { return s.Value(key).AsString() }

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}
