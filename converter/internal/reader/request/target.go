// Package request makes spans of the requests in audit logs and httplog lines,
// and says what a request's URL and verb mean.
package request

import (
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/redact"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/spans"
)

// A Target is what a request's URL names. Resource is empty for paths outside
// the API, such as /readyz.
type Target struct {
	Path string
	// Query holds only harmless parameters.
	Query                                         string
	Group, Namespace, Resource, Name, Subresource string

	version string // the path up to the API version
	watch   bool   // by the old /watch/ prefix
}

// ParseURI reads an escaped path and its query.
func ParseURI(uri string) Target {
	path, query, _ := strings.Cut(uri, "?")
	t := ParsePath(unescapePath(path))
	t.Query = redact.Query(query)
	return t
}

// ParsePath reads a path as the apiserver's RequestInfoFactory does.
func ParsePath(path string) Target {
	var p pathParts[string]
	p.split(path)
	return Target{
		Path: path, Group: p.group, Namespace: p.namespace, Resource: p.resource, Name: p.name, Subresource: p.subresource,
		version: path[:p.versionLen], watch: p.watch,
	}
}

// pathParts are slices of a path. Counting a request splits its bytes, so that
// it allocates nothing.
type pathParts[T string | []byte] struct {
	first, group, namespace, resource, name, subresource T

	versionLen int
	watch      bool
}

func (p *pathParts[T]) split(path T) {
	rest := path
	if len(rest) > 0 && rest[0] == '/' {
		rest = rest[1:]
	}
	p.first, rest = cutSegment(rest)
	switch string(p.first) {
	case "apis":
		p.group, rest = cutSegment(rest)
	case "api":
	default:
		return
	}
	_, rest = cutSegment(rest)
	p.versionLen = len(path) - len(rest)
	p.resource, rest = cutSegment(rest)
	// Old paths name these two verbs before the resource.
	prefix := p.resource
	isProxy := string(prefix) == "proxy"
	p.watch = string(prefix) == "watch"
	if p.watch || isProxy {
		p.resource, rest = cutSegment(rest)
	}
	p.name, rest = cutSegment(rest)
	p.subresource, rest = cutSegment(rest)
	ofNamespaceItself := len(p.subresource) == 0 || string(p.subresource) == "status" || string(p.subresource) == "finalize"
	if string(p.resource) == "namespaces" && !ofNamespaceItself {
		p.namespace, p.resource = p.name, p.subresource
		p.name, rest = cutSegment(rest)
		p.subresource, _ = cutSegment(rest)
	}
	if isProxy {
		p.subresource = prefix
	}
}

func cutSegment[T string | []byte](path T) (segment, rest T) {
	for i := range len(path) {
		if path[i] == '/' {
			return path[:i], path[i+1:]
		}
	}
	return path, path[len(path):]
}

// wellKnownPaths are few enough to appear in span names.
var wellKnownPaths = map[string]bool{
	"api": true, "apis": true, "debug": true, "healthz": true, "livez": true, "logs": true,
	"metrics": true, "openapi": true, "readyz": true, "version": true,
}

// Title returns the verb, followed by the kind of thing that was asked for.
func (t Target) Title(verb string) string {
	switch {
	case t.Subresource != "":
		return verb + " " + t.Resource + "/" + t.Subresource
	case t.Resource != "":
		return verb + " " + t.Resource
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(t.Path, "/"), "/")
	if wellKnownPaths[first] {
		return verb + " " + first
	}
	return verb
}

func (t Target) route() string {
	if t.Resource == "" {
		return ""
	}
	var namespace, name, slash string
	if t.Namespace != "" {
		namespace = "namespaces/{namespace}/"
	}
	if t.Name != "" {
		name = "/{name}"
	}
	if t.Subresource != "" {
		slash = "/"
	}
	return t.version + namespace + t.Resource + name + slash + t.Subresource
}

// has reports whether a parameter is set to true, as the apiserver reads it.
func (t Target) has(parameter string) bool {
	for pair := range strings.SplitSeq(t.Query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		if key == parameter {
			return value != "0" && !strings.EqualFold(value, "false")
		}
	}
	return false
}

// Verb spells a request's verb as blocks do from 1.26, given the verb of an
// audit event or httplog line.
func (t Target) Verb(printed string) string {
	verb := strings.ToUpper(printed)
	switch verb {
	case "CREATE":
		return "POST"
	case "UPDATE":
		return "PUT"
	case "DELETECOLLECTION":
		return "DELETE"
	case "GET", "LIST":
		if t.watch || t.Resource != "" && t.has("watch") {
			return "WATCH"
		}
		if t.Resource != "" && t.Name == "" {
			return "LIST"
		}
	}
	return verb
}

// Method returns the HTTP method behind a verb, or "" if the verb hides it.
func Method(verb string) string {
	switch verb {
	case "LIST", "WATCH":
		return "GET"
	case "APPLY":
		return "PATCH"
	case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS":
		return verb
	}
	return ""
}

// LongRunning reports whether the client chooses how long the request lasts.
func (t Target) LongRunning(verb string) bool {
	switch t.Subresource {
	case "exec", "attach", "portforward", "proxy":
		return true
	case "log":
		return t.has("follow")
	}
	return verb == "WATCH" || strings.HasPrefix(t.Path, "/debug/pprof/")
}

// Describe gives s the attributes of a request, leaving those that it has.
func (t Target) Describe(s *spans.Span, verb string) {
	record.Add(s, model.KeyVerb, verb)
	record.Add(s, semconv.HTTPRequestMethodKey, Method(verb))
	record.Add(s, semconv.URLPathKey, t.Path)
	record.Add(s, semconv.URLQueryKey, t.Query)
	record.Add(s, semconv.HTTPRouteKey, t.route())
	record.Add(s, model.KeyAPIGroup, t.Group)
	record.Add(s, model.KeyResource, t.Resource)
	record.Add(s, model.KeySubresource, t.Subresource)
	record.Add(s, model.KeyNamespace, t.Namespace)
	record.Add(s, model.KeyObjectName, t.Name)
	// A block has no query, so any read of a pod's log may be a followed one.
	if t.LongRunning(verb) || s.Kind == spans.KindBlock && t.Subresource == "log" {
		record.AddValue(s, model.KeyLongRunning.Bool(true))
	}
}

// URI returns the path with the harmless part of its query.
func (t Target) URI() string {
	if t.Query == "" {
		return t.Path
	}
	return t.Path + "?" + t.Query
}
