package rules

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// findFloods sets s.bursts, and s.floods to those that made requests slow.
func (s *Scene) findFloods() {
	if len(s.Ops)+len(s.Failures) < limit.Many {
		return
	}
	s.bursts = s.findBursts()
	lists := s.overlappingLists()
	if len(s.bursts)+len(lists) == 0 {
		return
	}
	harmed := period.NewIndex(list.Where(slices.Concat(s.Ops, s.Failures), mayBeHarmedByLoad))
	s.floods = list.Where(s.bursts, func(b burst) bool { return s.didHarm(b, harmed) })
	for _, b := range lists {
		known := slices.ContainsFunc(s.floods, func(f burst) bool { return f.agent == b.agent && f.Touches(b.Around(limit.SameSpell)) })
		if !known && s.didHarm(b, harmed) {
			s.floods = append(s.floods, b)
		}
	}
}

func mayBeHarmedByLoad(op *Op) bool {
	if !op.IsRequest() || op.Probe || op.Length() < limit.Slow {
		return isRejected(op)
	}
	cause := op.MainCause()
	return cause != CauseWebhook && cause != CauseAggregated
}

// didHarm reports whether a burst is to blame for the slow requests of its time.
// A stall also makes one client's requests pile up, and brings retries.
func (s *Scene) didHarm(b burst, harmed period.Index[*Op]) bool {
	during := harmed.During(b.Period)
	if b.Length() < limit.FloodLength || len(during) < limit.Many {
		return false
	}
	own, others := list.Split(during, b.sent)
	filledQueue := slices.ContainsFunc(own, isRejected)

	// A few requests that only their sender waits for are that client's trouble, as a slow reader's are.
	readsSlowly := 2*list.Count(own, func(op *Op) bool { return op.MainCause() == CauseResponse }) > len(own)
	hurtOthers := len(others) >= limit.Many || len(others) >= limit.Crowd && !readsSlowly
	if b.rate() < limit.FloodRate && !filledQueue && !hurtOthers {
		return false
	}

	// A load that slows a server keeps it busy, or is slow there itself.
	if b.busy < b.othersBusy && len(own) < limit.Many {
		return false
	}

	// A busy cluster always has some slow requests, mostly lists, so it is their rate that must rise.
	before := period.At(b.From-limit.ClockSkew).Widen(limit.SameSpell, 0)
	earlier := list.Count(harmed.During(before), func(op *Op) bool { return !b.sent(op) && !op.IsList() })
	cameFirst := earlier < limit.Few || perSecond(int64(len(others)), b.Length()) >= limit.FloodGrowth*perSecond(int64(earlier), before.Length())

	slowDisk := slices.ContainsFunc(s.Store.During(b.Period), func(op *facts.StoreOp) bool { return op.Name == model.EtcdFdatasync })
	switch {
	case !b.isCounted():
		mostOfTheWait := list.Total(own, (*Op).Length) > list.Total(others, (*Op).Length)
		return cameFirst && mostOfTheWait && !slowDisk
	case b.usual == unknown:
		return filledQueue && !slowDisk // nothing else shows that the load is too much
	}
	return cameFirst && !b.wasBorne(during)
}

// isCounted reports whether the burst was found in the counts of all requests.
func (b burst) isCounted() bool { return len(b.history.Items) > 0 }

// wasBorne reports whether the servers bore the same load without harm, after the harm or long before it.
func (b burst) wasBorne(harmed []*Op) bool {
	spell := period.Hull(list.Greatest(period.Runs(harmed, limit.SameBurst), func(run []*Op) int { return len(run) }))
	rate := b.history.in(spell).rate()
	bore := func(at period.Period) bool {
		calm := len(period.During(harmed, at.Around(-time.Second))) < limit.Few
		return b.Contains(at) && calm && b.history.in(at).rate() >= limit.SameLoad*rate
	}
	return bore(period.At(spell.From).Widen(limit.SuspectLead, 0)) || bore(period.At(spell.To).Widen(0, limit.FloodLength))
}

// sent goes by the user where both have one.
func (b burst) sent(op *Op) bool {
	if op.User != "" && b.user != "" {
		return op.User == b.user
	}
	return op.Agent != "" && op.Agent == b.agent
}

func (b burst) holds(op *Op) bool { return op.Touches(b.Around(limit.SameSpell)) && b.sent(op) }

// isFlooding is true of a flooder's own requests, which are not victims.
func (s *Scene) isFlooding(op *Op) bool {
	for i := range s.floods {
		if s.floods[i].holds(op) {
			return true
		}
	}
	return false
}

// HasBurst reports whether some client's load jumped in a period, with or without harm.
func (s *Scene) HasBurst(at period.Period) bool {
	return len(period.During(slices.Concat(s.bursts, s.floods), at)) > 0
}

// The topics of a flood.
const (
	TopicWrites = "writes"
	TopicReads  = "reads"
)

func reportFloods(s *Scene, own, others []*Op) []*Finding {
	return list.Map(s.floods, func(b burst) *Finding {
		f := newFinding(Flood, CauseClient, "Flood of requests", b.Period)
		f.Topic, f.Culprit = TopicReads, culpritOf(b.user, b.program)
		if b.writes {
			f.Topic = TopicWrites
		}
		if len(period.During(others, b.Period)) > 0 {
			f.Severity = k8s.Degraded
		}
		s.wordFlood(f, b)

		slow := period.LongestFirst(list.Where(own, b.holds))
		rejected := list.Count(s.Failures, func(op *Op) bool { return isRejected(op) && b.holds(op) }) + list.Count(slow, isRejected)
		if len(slow)+rejected > 0 {
			f.say("Its own %s%s are not counted as victims.", term.Count(len(slow), "slow request"), say.If(rejected > 0, ", and the "+term.Number(rejected)+" that got status 429,"))
		}
		f.Suspects = list.Map(slow, func(op *Op) trace.TraceID { return op.Trace })
		for _, op := range list.First(slow, limit.MostEvidence) {
			f.cite(&op.Source, Described(op.Describe(), op.Period))
		}
		if len(slow) == 0 {
			f.cite(&facts.Source{Process: b.log, File: b.log.File}, b.kind)
		}
		return f
	})
}

func (s *Scene) wordFlood(f *Finding, b burst) {
	who, length := cmp.Or(f.Culprit, "A client that calls itself "+say.Quote(b.program)), term.Duration(b.Length().Round(time.Second))
	if !b.isCounted() {
		f.Basis = Inferred
		f.Summary = fmt.Sprintf("%s kept %s large lists running at once for %s (%s).", who, term.Rate(math.Round(b.inFlight())), length, b.kind)
		f.say("An informer would list once, and then watch.%s", say.If(!s.HasAuditLog, " The audit log would show who it is, and its usual load."))
		return
	}
	f.Summary = fmt.Sprintf("%s sent %s requests a second for %s (%s)", who, term.Rate(b.rate()), length, b.kind)
	switch {
	case b.usual == 0:
		f.Summary += ", and none at other times"
	case b.usual > 0:
		f.Summary += ", against " + term.Rate(b.usual) + " usually"
	}
	f.Summary += "."
	share := float64(b.count) / float64(max(b.count, s.Count(b.Period).Requests))
	atOnce := say.If(b.inFlight() >= limit.FloodOverlap, ", about "+term.Rate(math.Round(b.inFlight()))+" at once")
	agent := say.If(b.user != "" && b.agent != "", ", with the user agent "+say.Quote(b.agent))
	f.say("It sent %s (%s of all)%s%s.", term.Count(b.count, "request"), term.Percent(share), atOnce, agent)
	if b.usual != unknown {
		f.say("Its load rose before other requests became slow.")
	}
}
