package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// failedStartRule reports each startup that died or hung, and on what.
var failedStartRule = rule{name: "failed-start", find: findFailedStarts, sum: sumFailedStarts}

// hungStart is how long a start must be seen waiting before it counts as hung.
const hungStart = 12 * time.Second

// failed is false of a startup that may only have been cut off by the end of the log.
func (up *startup) failed() bool {
	if up.outcome != outcomeUnfinished {
		return up.outcome == outcomeDied
	}
	return up.next != nil || up.etcdFault != "" || up.length() >= hungStart && (len(up.checks)+len(up.caches) > 0 || up.badCache != "")
}

func findFailedStarts(s *scene) []*episode {
	var out []*episode
	for _, up := range s.startups {
		if up.failed() && !up.inLoop {
			e := ofStartup("Failed start", Failing, up)
			e.topic, e.brief, e.reason = up.server, "a failed start", e.describeFailure("It", up)
			e.Summary = fmt.Sprintf("%s did not start: %s.", up.who(), e.reason)
			if next := up.next; next != nil && next.outcome == outcomeReady {
				e.aftermath = "The next start succeeded."
				e.say("It was ready %s later, after another start.", term.Duration(next.end-up.end))
			}
			out = append(out, e)
		}
	}
	return out
}

// describeFailure adds where and how a startup ended, and returns what it was stuck on.
func (e *episode) describeFailure(subject string, up *startup) (obstacle string) {
	obstacle, e.Basis, e.Next = up.obstacle()
	ended := "died after"
	if up.outcome == outcomeUnfinished {
		ended = "was still not ready after"
	}
	e.say("%s %s %s, in the phase “%s”.", subject, ended, term.Duration(up.length()), cmp.Or(up.stuckIn, up.slowest, model.Configure))
	if up.err != "" && obstacle != quote(up.err) {
		e.say("Its last line: %s.", quote(up.err))
	}
	if up.badCache != "" {
		e.say("Listing %s failed with %s.", up.badCache, quote(up.cacheFault))
	}
	if len(up.checks) > 0 && !strings.Contains(obstacle, up.checks[0]) {
		e.say("Health checks that were still failing: %s.", some(up.checks, 3))
	}
	if up.outcome == outcomeUnfinished && up.next == nil {
		e.say("The log ends there, so it may have recovered since.")
	}
	return obstacle
}

func sumFailedStarts(episodes []*episode) string {
	reasons := distinct(episodes, func(e *episode) string { return e.reason })
	return fmt.Sprintf("%s failed to start %s%s %s.", episodes[0].subject, times(len(episodes)), plural(len(reasons), ":", "; most often,"), reasons[0])
}

func ofStartup(title string, severity Severity, up *startup) *episode {
	e := &episode{Finding: Finding{Cause: CauseStartup, Title: title, Basis: Measured, Severity: severity}, interval: up.interval}
	e.subject = up.who()
	e.citeLine(up.source, "startup, "+term.Duration(up.length()))
	return e
}

var (
	failedHook    = regexp.MustCompile(`PostStartHook "([^"]+)" failed`)
	storageFailed = regexp.MustCompile(`(?i)storage (factory|backend)|etcd|context deadline exceeded`)
)

// obstacle says what a startup was stuck on, and what to check.
func (up *startup) obstacle() (what string, basis Basis, next string) {
	hook := failedHook.FindStringSubmatch(up.err)
	listened := up.phases[len(up.phases)-1].Duration > 0
	switch {
	case up.badCache != "" && (hook != nil || up.err == ""):
		return "its cache of " + up.badCache + " never synced", Measured, checkCache
	case hook != nil:
		return "the post-start hook " + hook[1] + " failed", Measured, checkHook
	case up.etcdFault != "" && !listened && (up.err == "" || storageFailed.MatchString(up.err)):
		return "it could not reach etcd (" + up.etcdFault + ")", Measured, checkEtcdReach
	case storageFailed.MatchString(up.err) && !listened && up.length() >= 10*time.Second:
		return "etcd probably did not answer", Inferred, checkEtcdReach
	case up.err != "":
		return quote(up.err), Measured, "Start from that error: it usually names the flag, file or port at fault."
	case len(up.checks) > 0:
		return "its health " + plural(len(up.checks), "check ", "checks ") + some(up.checks, 2) + " never passed", Measured, checkHook
	case len(up.caches) > 0 && listened:
		return "the " + plural(len(up.caches), "cache of ", "caches of ") + some(up.caches, 2) + " never synced", Measured, checkCache
	case up.etcdFault != "":
		return "calls to etcd failed (" + up.etcdFault + ")", Inferred, checkEtcdReach
	}
	return "its log stops with no reason given", Inferred, checkKilled
}

const (
	checkHook   = "Hooks mostly wait for etcd or for a webhook that is not up yet. `kubectl get --raw '/readyz?verbose'` lists those that are pending."
	checkCache  = "Search the log for `failed to list`. The usual causes are a missing key in `--encryption-provider-config`, an undecodable object and a conversion webhook that is down."
	checkKilled = "Find what stopped it: `kubectl describe pod` or `crictl ps -a` shows OOM kills and failed liveness probes."
)
