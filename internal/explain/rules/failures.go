package rules

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// findFailedRequests reports requests that got a server's error at once.
// Failed health checks are left to the apiserver's own lines about them.
func findFailedRequests(s *Scene) []*Finding {
	failed := list.Where(s.Failures, func(op *Op) bool { return op.Status >= http.StatusInternalServerError && !op.Probe })
	topic := func(w Wait) string {
		switch {
		case w.Op.Sign != nil:
			return w.Op.Sign.ID + " " + w.Op.Culprit
		case s.IsAggregated(w.Op.Group):
			return w.Op.Group
		}
		return ""
	}
	var out []*Finding
	for _, same := range list.GroupBy(failed, (*Op).Program) {
		out = append(out, perRun(Wholly(same), topic, limit.SameSpell, s.failedRequests)...)
	}
	return out
}

func (s *Scene) failedRequests(waits []Wait) *Finding {
	f := ofWaits(FailedRequests, CauseUnknown, "Failed requests", waits)
	op := waits[0].Op
	f.Failed, f.Next = len(waits), "Read the apiserver's own log for the same time."
	statuses := list.Distinct(waits, func(w Wait) string { return strconv.Itoa(int(w.Op.Status)) })
	f.Summary = fmt.Sprintf("%s%s failed at once with status %s.", CountVictims(waits), say.If(len(waits) > 1, " ("+kindsOf(waits)+")"), say.Some(statuses, 2))
	switch {
	case op.Sign != nil:
		f.Sign, f.Culprit = op.Sign, op.Culprit
		if len(waits) >= limit.Crowd {
			f.atLeast(min(op.Sign.Harm, k8s.Degraded))
		}
	case s.IsAggregated(op.Group):
		f.Cause, f.Culprit = CauseAggregated, cmp.Or(s.Aggregated[op.Group], op.Group)
	}
	if op.refusedBy() != "" {
		f.Rule, f.Cause, f.Webhook = FailingWebhook, CauseWebhook, op.refusedBy()
	}
	if op.Error != "" && op.ErrorType != statuses[0] {
		f.say("The first error was %s.", say.Quote(op.Error))
	}
	if len(waits) > limit.Few {
		f.atLeast(k8s.Degraded)
		all := s.Count(f.Widen(0, limit.Noticeable), op.Program()).Requests
		if f.Webhook != "" || all > 0 && float64(len(waits)) >= limit.MostShare*float64(all) {
			f.Severity = k8s.Failing
		}
	}
	return f
}

func isDenied(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// findRefusals reports runs of 401 and 403, which never become spans. Every
// cluster refuses a few requests, so the share of the traffic sets the severity.
func findRefusals(s *Scene) []*Finding {
	var denied []Cell
	for c := range s.Cells(Always) {
		if isDenied(c.Status) && !c.isProbe() && !s.Unsettled(c.Log.Program, c.Period) {
			denied = append(denied, c)
		}
	}
	var out []*Finding
	for _, same := range list.GroupBy(denied, func(c Cell) facts.Program { return c.Log.Program }) {
		for _, run := range period.Runs(same, limit.SameOutage) {
			if requestsIn(run) >= limit.Many {
				out = append(out, s.refusals(run))
			}
		}
	}
	return out
}

func (s *Scene) refusals(run []Cell) *Finding {
	log, count := run[0].Log, requestsIn(run)
	f := newFinding(Refused, CauseAuth, "Refused requests", period.Hull(run))
	all := s.Count(f.Period, log.Program).Requests
	share := float64(count) / float64(max(all, count))
	switch {
	case share < limit.NotableShare || f.Length() < limit.SameSpell:
		f.Severity = k8s.Harmless
	case share >= limit.MostShare:
		f.Severity = k8s.Failing
	}
	clients := list.Distinct(run, func(c Cell) string { return facts.Plain(model.ClientName(c.User, c.Agent, c.Address)) })
	statuses := list.Distinct(run, func(c Cell) string { return strconv.Itoa(c.Status) })
	f.Topic, f.Lines, f.Failed = statuses[0], int(count), int(count)
	f.Summary = fmt.Sprintf("%s of %s in %s were refused with status %s%s.", term.Number(count), term.Count(all, "request"),
		term.Duration(f.Length()), say.Some(statuses, 2), say.If(len(clients) > 0, ", from "+say.Some(clients, 2)))
	f.Next = "Status 403 means that the user lacks a permission: look for a role or a binding that was changed or deleted just before."
	if run[0].Status == http.StatusUnauthorized {
		f.Next = "Status 401 means that the credentials were not accepted: check the clients' certificates and tokens, and the clocks. The apiserver's own log gives the reason."
	}
	f.cite(&facts.Source{Process: log, File: log.File}, "status "+statuses[0])
	return f
}
