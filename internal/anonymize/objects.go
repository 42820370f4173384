package anonymize

import (
	"regexp"
	"strings"

	"github.com/klogspan/klogspan/internal/k8s"
)

func (a *Anonymizer) namespace(text string) string {
	return a.unlessOwn(k8s.OwnNamespaces, kindNamespace, text)
}

// group keeps the dot and the endings by which a custom API is told from a built-in one.
func (a *Anonymizer) group(text string) string {
	if k8s.OwnGroups[text] {
		return text
	}
	for _, ending := range []string{".metrics.k8s.io", ".k8s.io"} {
		if name, ok := strings.CutSuffix(text, ending); ok {
			return a.pseudonym(kindGroup, name) + ending
		}
	}
	name, domain, hasDomain := strings.Cut(text, ".")
	if !hasDomain {
		return a.pseudonym(kindGroup, name)
	}
	return a.pseudonym(kindGroup, name) + "." + a.pseudonym(kindDomain, domain)
}

func (a *Anonymizer) subresource(text string) string {
	return a.unlessOwn(k8s.OwnSubresources, kindResource, text)
}

var apiVersion = regexp.MustCompile(`^v\d{1,2}(?:(?:alpha|beta)\d{1,2})?$`)

// groupVersion takes "apps/v1", or either half alone.
func (a *Anonymizer) groupVersion(text string) string {
	parts := strings.Split(text, "/")
	for i, part := range parts {
		if !apiVersion.MatchString(part) {
			parts[i] = a.group(part)
		}
	}
	return strings.Join(parts, "/")
}

// apiService takes VERSION.GROUP.
func (a *Anonymizer) apiService(text string) string {
	version, group, found := strings.Cut(text, ".")
	if !found || !apiVersion.MatchString(version) {
		return a.group(text)
	}
	return version + "." + a.group(group)
}

// resource takes "widgets", "widgets.example.com" or "example.com/v1, Resource=widgets".
func (a *Anonymizer) resource(text string) string {
	const separator = ", Resource="
	if groupVersion, resource, ok := strings.Cut(text, separator); ok {
		return a.groupVersion(groupVersion) + separator + a.unlessOwn(k8s.OwnResources, kindResource, resource)
	}
	resource, group, hasGroup := strings.Cut(text, ".")
	resource = a.unlessOwn(k8s.OwnResources, kindResource, resource)
	if !hasGroup {
		return resource
	}
	return resource + "." + a.group(group)
}

// goType takes a kind such as Pod, or a type such as *core.Pod.
func (a *Anonymizer) goType(text string) string {
	pkg, kind, inPackage := strings.Cut(strings.TrimPrefix(text, "*"), ".")
	if !inPackage {
		pkg, kind = "core", pkg
	}
	if isOwnPackage(pkg) && isOwnKind(kind) || text == "*unstructured.Unstructured" {
		return text
	}
	return a.pseudonym(kindResource, text)
}

// isOwnPackage knows a version, and the first label of an API group.
func isOwnPackage(pkg string) bool {
	for group := range k8s.OwnGroups {
		if label, _, _ := strings.Cut(group, "."); label == pkg {
			return true
		}
	}
	return apiVersion.MatchString(pkg)
}

func isOwnKind(kind string) bool {
	kind = strings.ToLower(strings.TrimSuffix(kind, "List"))
	for _, plural := range []string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"} {
		if k8s.OwnResources[plural] {
			return true
		}
	}
	return kind == "rangeallocation"
}

// object gives a name the pseudonym that it has where it is not an object's.
func (a *Anonymizer) object(resource, namespace, name string) string {
	resource, _, _ = strings.Cut(resource, ".")
	identity, isIdentity := strings.CutPrefix(strings.TrimPrefix(name, "kube-"), "apiserver-")
	switch {
	case resource == "namespaces":
		return a.namespace(name)
	case resource == "nodes", resource == "minions", resource == "csinodes", resource == "masterleases", namespace == "kube-node-lease":
		return a.host(name)
	case resource == "pods" && k8s.OwnNamespaces[namespace] && k8s.NodeOfPod(name) != "":
		return a.host(name)
	case resource == "customresourcedefinitions":
		return a.resource(name)
	case resource == "apiservices":
		return a.apiService(name)
	case resource == "leases" && isIdentity: // the lease that each apiserver holds
		return strings.TrimSuffix(name, identity) + a.id(identity)
	}
	return a.unlessOwn(k8s.OwnObjects, kindObject, name)
}

// lease takes NAMESPACE/NAME.
func (a *Anonymizer) lease(text string) string {
	namespace, name, found := strings.Cut(text, "/")
	if !found {
		return a.object("leases", "", text)
	}
	return a.namespace(namespace) + "/" + a.object("leases", namespace, name)
}

// A pathWalk rewrites the segments of a path, from its start to its end.
type pathWalk struct{ done, rest []string }

func walkPath(path string) *pathWalk {
	w := &pathWalk{rest: strings.Split(path, "/")}
	w.keep("")
	return w
}

func (w *pathWalk) peek() string {
	if len(w.rest) == 0 {
		return ""
	}
	return w.rest[0]
}

// keep passes over the next segment if it is the given one.
func (w *pathWalk) keep(segment string) bool {
	if len(w.rest) == 0 || w.rest[0] != segment {
		return false
	}
	w.done, w.rest = append(w.done, segment), w.rest[1:]
	return true
}

// replace rewrites the next segment, if there is one, and returns what it was.
func (w *pathWalk) replace(rewrite func(string) string) string {
	segment := w.peek()
	isPlaceholder := segment == "{namespace}" || segment == "{name}" // in a route
	if segment == "" || isPlaceholder {
		w.keep(segment)
		return segment
	}
	w.done, w.rest = append(w.done, rewrite(segment)), w.rest[1:]
	return segment
}

// finish rewrites all that is left as one.
func (w *pathWalk) finish(rewrite func(string) string) string {
	if len(w.rest) > 0 {
		w.done = append(w.done, rewrite(strings.Join(w.rest, "/")))
	}
	return strings.Join(w.done, "/")
}

// urlPath takes a request's path, or its route.
func (a *Anonymizer) urlPath(text string) string {
	w := walkPath(text)
	switch first := w.peek(); {
	case w.keep("apis"):
		w.replace(a.group)
	case w.keep("api"):
	case w.keep("healthz"), w.keep("livez"), w.keep("readyz"):
		return w.finish(a.words)
	case k8s.OwnPaths[first]:
		w.keep(first)
		return w.finish(a.text)
	default:
		return w.finish(a.text)
	}
	w.replace(a.groupVersion)
	w.keep("watch")

	resource := w.replace(a.resource)
	name := w.replace(func(name string) string { return a.object(resource, "", name) })
	ofNamespaceItself := w.peek() == "status" || w.peek() == "finalize"
	if resource == "namespaces" && !ofNamespaceItself {
		namespace := name
		resource = w.replace(a.resource)
		w.replace(func(name string) string { return a.object(resource, namespace, name) })
	}
	w.replace(a.subresource)
	return w.finish(a.text)
}

// storageKey takes [/registry][/GROUP]/RESOURCE[/NAMESPACE][/NAME]. A last segment
// could be either of those two, and its digits are the same for both.
func (a *Anonymizer) storageKey(text string) string {
	w := walkPath(text)
	w.keep("registry")
	if strings.Contains(w.peek(), ".") {
		w.replace(a.group)
	}
	resource := w.replace(a.resource)
	if resource == "services" && !w.keep("specs") {
		w.keep("endpoints")
	}
	var namespace string
	if len(w.rest) > 1 || k8s.OwnNamespaces[w.peek()] {
		namespace = w.replace(a.namespace)
	}
	return w.finish(func(name string) string { return a.object(resource, namespace, name) })
}

// rangeEnd takes the key after all that start with "PREFIX/", which is "PREFIX0".
func (a *Anonymizer) rangeEnd(text string) string {
	if prefix, ok := strings.CutSuffix(text, "0"); ok {
		return a.storageKey(prefix) + "0"
	}
	return a.storageKey(text)
}

// harmlessParameter is one of those that say how much work a request is.
var harmlessParameter = regexp.MustCompile(`^(?:(?:limit|resourceVersion|timeout|timeoutSeconds|watch|follow|allowWatchBookmarks|sendInitialEvents)=(?:` +
	amounts + `)?|resourceVersionMatch=(?:Exact|NotOlderThan)|dryRun=All)$`)

func (a *Anonymizer) query(text string) string {
	parameters := strings.Split(text, "&")
	for i, parameter := range parameters {
		if !harmlessParameter.MatchString(parameter) {
			parameters[i] = a.text(parameter)
		}
	}
	return strings.Join(parameters, "&")
}
