package lifecycle

import (
	"slices"
	"strings"
	"time"
)

// obstacles gathers the errors that keep /readyz failing. Below -v=2 they are all
// that shows a server which prints the usual last lines of a start and is never ready.
type obstacles struct {
	first, last time.Time
	// resources could not be loaded into the watch cache.
	resources []string
}

const mostResources = 16

// see takes a warning or an error. mayBeReady says that the server has had the
// time to become ready, so that only an obstacle which goes on counts.
func (o *obstacles) see(at time.Time, l Line, mayBeReady bool) {
	resource := unloadedResource(l.Text)
	if resource == "" && !isRetried(l.Text) {
		return
	}
	if mayBeReady && !o.remainAt(at) {
		return
	}
	setOnce(&o.first, at)
	o.last = at
	if resource != "" && len(o.resources) < mostResources && !slices.Contains(o.resources, resource) {
		o.resources = append(o.resources, strings.Clone(resource))
	}
}

// remainAt reports whether the obstacles still stand. Retries back off, so a
// silence shows that they are gone only once it is longer than they have lasted.
func (o *obstacles) remainAt(now time.Time) bool {
	const slowestFirstRetry = 3 * time.Second
	return !o.first.IsZero() && now.Sub(o.last) <= max(slowestFirstRetry, o.last.Sub(o.first))
}

// unloadedResource reads the line below. The check informer-sync waits for the
// built-in resources only, so a custom one is no obstacle.
//
//	cacher (secrets): unexpected ListAndWatch error: failed to list *core.Secret: …
func unloadedResource(text string) string {
	rest, isCacher := strings.CutPrefix(text, "cacher (")
	resource, problem, _ := strings.Cut(rest, "): unexpected ListAndWatch error: ")
	// A built-in resource is named by its Go type, and a custom one by its kind.
	if !isCacher || !strings.HasPrefix(problem, "failed to list *") || strings.Contains(problem, "*unstructured.") {
		return ""
	}
	return resource
}

// retriedErrors begin the errors that keep a check failing until a later try succeeds.
var retriedErrors = []string{
	// Those of the post-start hooks.
	"unable to reconcile clusterrole", "unable to reconcile role", "unable to initialize clusterrole",
	"APF bootstrap ensurer ran into error", "unable to get PriorityClass", "unable to create PriorityClass",
	// That of a KMS plugin's socket, which fails the check kms-providers.
	"failed to create connection to unix socket",
}

func isRetried(text string) bool {
	return slices.ContainsFunc(retriedErrors, func(start string) bool { return strings.HasPrefix(text, start) })
}

// failedHook returns the hook in: PostStartHook "rbac/bootstrap-roles" failed: …
func failedHook(text string) string {
	rest, isHook := strings.CutPrefix(text, `PostStartHook "`)
	hook, _, failed := strings.Cut(rest, `" failed`)
	if !isHook || !failed {
		return ""
	}
	return strings.Clone(hook)
}
