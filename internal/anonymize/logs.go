package anonymize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/model"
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

// seeWhy stands for a message that may quote a log, a path or a server.
const seeWhy = "; run without --anonymize to see why"

var unseenReasons = map[model.UnseenWhy]string{
	model.Skipped:    "was passed over" + seeWhy,
	model.Unreadable: "could not be read in full" + seeWhy,
	model.Unfetched:  "could not be fetched in full" + seeWhy,
}

// Unseen returns an anonymous copy of a log that was not read.
func (a *Anonymizer) Unseen(u model.Unseen) model.Unseen {
	if a == nil {
		return u
	}
	return model.Unseen{Why: u.Why, Name: a.File(u.Name), Service: a.service(u.Service), Node: a.host(u.Node), Audit: u.Audit, Reason: unseenReasons[u.Why]}
}

// harmlessNotes are the messages that are known to quote nothing.
var harmlessNotes = []*regexp.Regexp{
	regexp.MustCompile(`^the log shows no year: took \d{4} from (?:the other inputs|the file's name|the file's date|an earlier guess); --year sets another$`),
	regexp.MustCompile(`^the log shows no time zone: took UTC; --timezone sets another$`),
	regexp.MustCompile(`^(?:no klog, audit or etcd lines found|is empty)$`),
}

// Diagnostic returns an anonymous copy of a guess or a warning.
func (a *Anonymizer) Diagnostic(d converter.Diagnostic) converter.Diagnostic {
	if a == nil {
		return d
	}
	message := d.Message
	if !slices.ContainsFunc(harmlessNotes, func(note *regexp.Regexp) bool { return note.MatchString(message) }) {
		message = "something was guessed or left out" + seeWhy
	}
	return converter.Diagnostic{File: a.File(d.File), Line: d.Line, Message: message}
}
