package facts

import (
	"cmp"
	"iter"
	"maps"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A Process is the writer of one log.
type Process struct {
	// Number is the converter's: see spans.Log.
	Number  int
	Program Program
	// Instance is its service.instance.id. Node is empty if no log shows it.
	Instance, Node, Version string
	Kind                    spans.LogKind
	File                    string
	// Covered runs from the log's first line to its last.
	Covered  period.Period
	Platform k8s.Platform
}

// A Program is one service in one place, through all its restarts and logs. An
// apiserver and its audit log are one Program.
type Program struct {
	Cluster, Service string
	// Place is the node if that is known, and else the best name that there is.
	Place string
}

// Who names the service, as the subject of a sentence.
func (p Program) Who() string {
	if p.Service == "" || strings.HasPrefix(p.Service, k8s.ServiceUnknown) {
		return "the process"
	}
	return p.Service
}

// Compare orders programs by name.
func (p Program) Compare(q Program) int {
	return cmp.Or(strings.Compare(p.Cluster, q.Cluster), strings.Compare(p.Service, q.Service), strings.Compare(p.Place, q.Place))
}

// A Key identifies a span.
type Key struct {
	Trace trace.TraceID
	Span  trace.SpanID
}

// A Source says where a fact was read.
type Source struct {
	Process *Process
	Key
	File string
	Line int64
}

func (s *Source) source() *Source { return s }

// Program returns the program that logged the fact.
func (s *Source) Program() Program { return s.Process.Program }

func (s *Set) locate(from *Source, span *spans.Span) {
	if span.Origin != nil {
		from.File, from.Line = s.text(span.Origin.File), span.Origin.Line
	}
}

// processKey tells processes apart: by number, or by resource if a trace has none.
type processKey struct {
	number   int
	resource attribute.Distinct
}

func keyOf(number int, resource attribute.Set) processKey {
	if number == 0 {
		return processKey{resource: resource.Equivalent()}
	}
	return processKey{number: number}
}

// Processes yields the writer of every log, in no order.
func (s *Set) Processes() iter.Seq[*Process] { return maps.Values(s.processes) }

// Process returns the writer of a trace or a tally, or nil if the Set has not met it.
func (s *Set) Process(number int, resource attribute.Set) *Process {
	return s.processes[keyOf(number, resource)]
}

func (s *Set) process(key processKey) (p *Process, isNew bool) {
	p = s.processes[key]
	if p != nil {
		return p, false
	}
	if s.processes == nil {
		s.processes = map[processKey]*Process{}
	}
	p = &Process{Number: key.number, Kind: spans.LogKlog}
	s.processes[key] = p
	return p, true
}

func (s *Set) processOf(t *spans.Trace) *Process {
	p, isNew := s.process(keyOf(t.Process, t.Resource))
	if isNew {
		s.describe(p, t.Resource)
	}
	p.Covered = p.Covered.Join(period.Between(t.Root.Start, t.Root.End))
	return p
}

// SetLogs says which logs there are, the quiet ones too, and whose they are.
// Call it after the last Add, or before each Explain.
func (s *Set) SetLogs(logs []spans.Log) {
	for _, log := range logs {
		p, _ := s.process(processKey{number: log.Process})
		p.Kind, p.Platform = log.Kind, k8s.Platform(log.Platform)
		p.Node, p.File = s.text(log.Node), s.text(log.File)
		p.Covered = p.Covered.Join(period.Between(log.First, log.Last))
		s.describe(p, log.Resource)
	}
	for _, log := range logs {
		server := s.processes[processKey{number: log.Server}]
		if server != nil {
			s.processes[processKey{number: log.Process}].Program = server.Program
		}
	}
}

func (s *Set) describe(p *Process, resource attribute.Set) {
	p.Instance = s.resource(resource, semconv.ServiceInstanceIDKey)
	p.Version = s.resource(resource, semconv.ServiceVersionKey)
	p.Program = Program{
		Cluster: s.resource(resource, semconv.K8SClusterNameKey),
		Service: s.resource(resource, semconv.ServiceNameKey),
		Place:   cmp.Or(p.Node, p.Instance),
	}
	// A container has a new ID after each restart. One dump holds those of one node.
	onlyContainer := resource.HasValue(semconv.ContainerIDKey) && !resource.HasValue(semconv.K8SPodNameKey)
	if p.Node == "" && onlyContainer {
		p.Program.Place = p.File
	}
}
