package anonymize

import (
	"strings"

	"github.com/klogspan/klogspan/spans"
)

// Tally returns an anonymous copy of a tally.
func (a *Anonymizer) Tally(t *spans.Tally) *spans.Tally {
	if a == nil {
		return t
	}
	out := &spans.Tally{Process: t.Process, Resource: a.resourceSet(t.Resource), Kind: t.Kind, Second: t.Second}
	for _, row := range t.Rows {
		out.Rows = append(out.Rows, spans.TallyRow{RequestKind: a.requestKind(row.RequestKind), Count: row.Count, Latencies: row.Latencies})
	}
	return out
}

func (a *Anonymizer) requestKind(k spans.RequestKind) spans.RequestKind {
	resource := a.resource
	if strings.HasPrefix(k.Resource, "/") {
		resource = a.urlPath
	}
	return spans.RequestKind{
		User: a.user(k.User), Agent: a.agent(k.Agent), Address: a.address(k.Address), Verb: a.verb(k.Verb),
		Group: a.group(k.Group), Resource: resource(k.Resource), Subresource: a.subresource(k.Subresource),
		Namespace: a.namespace(k.Namespace), PriorityLevel: a.flow(k.PriorityLevel),
		Status: k.Status, Unpaginated: k.Unpaginated, LongRunning: k.LongRunning,
	}
}

// Logs returns anonymous copies of logs.
func (a *Anonymizer) Logs(logs []spans.Log) []spans.Log {
	if a == nil {
		return logs
	}
	var out []spans.Log
	for _, l := range logs {
		out = append(out, spans.Log{
			Process: l.Process, Resource: a.resourceSet(l.Resource), Kind: l.Kind, Node: a.instance(l.Node), File: a.File(l.File),
			First: l.First, Last: l.Last, Inferred: l.Inferred, Lines: l.Lines, JSON: l.JSON, Platform: l.Platform, Server: l.Server,
		})
	}
	return out
}
