package jaeger

import (
	"crypto/sha256"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"
)

// keyImport is the resource attribute that holds an Import's name.
const keyImport = "klogspan.import"

// An Import is a name that gives traces IDs of their own, and a flag's value.
// A back end cannot replace a span, so without it, converting again with more
// logs would mix the old and the new spans of a request in one trace.
// The empty Import changes nothing.
type Import string

// Set takes a name that can be typed into Jaeger's search for tags as it is.
func (i *Import) Set(name string) error {
	unfit := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.:-", r)
	}
	if name == "" || utf8.RuneCountInString(name) > 64 || strings.ContainsFunc(name, unfit) {
		return errors.New("use up to 64 letters, digits and _ . : -, as in with-audit")
	}
	*i = Import(name)
	return nil
}

// Type names the value in a command's help.
func (*Import) Type() string { return "NAME" }

func (i *Import) String() string { return string(*i) }

// traceID returns the ID that a trace has in this import.
func (i *Import) traceID(id trace.TraceID) trace.TraceID {
	if *i == "" {
		return id
	}
	sum := sha256.Sum256(append(id[:], *i...))
	return trace.TraceID(sum[:len(id)])
}

// Rename moves traces, and the targets of their links, into the import.
func (i *Import) Rename(traces ptrace.Traces) {
	if *i == "" {
		return
	}
	renamed := func(id pcommon.TraceID) pcommon.TraceID { return pcommon.TraceID(i.traceID(trace.TraceID(id))) }
	for _, resource := range traces.ResourceSpans().All() {
		resource.Resource().Attributes().PutStr(keyImport, string(*i))
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				span.SetTraceID(renamed(span.TraceID()))
				for _, link := range span.Links().All() {
					link.SetTraceID(renamed(link.TraceID()))
				}
			}
		}
	}
}
