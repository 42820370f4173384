package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// findKills reports a server that was replaced with no word of its end. Other
// programs often print nothing when they are asked to stop.
func findKills(s *Scene) []*Finding {
	var out []*Finding
	for _, l := range s.Lives {
		if !s.IsServer(l.Program) || !l.Vanished() || l.NeverReady() || s.inLoop[l] {
			continue
		}
		f := ofLives(Crash, "Sudden restart", k8s.Degraded, l.Next)
		f.Lives, f.Topic, f.Basis, f.Period = []*Life{l}, TopicKilled, Inferred, period.At(l.Next.From)
		f.Summary = s.Capital(s.NameOf(l.Program)) + " restarted with no shutdown in its log: it was killed, or part of the log is missing."
		out = append(out, f)
	}
	return out
}

// findStops reports each other request to stop a part of the control plane. It
// lasts until that part is back, or for as long as a restart may take.
func findStops(s *Scene) []*Finding {
	var out []*Finding
	for _, l := range s.Lives {
		if l.Told == nil || s.inLoop[l] || k8s.IsBystander(l.Program.Service) {
			continue
		}
		f := ofLives(Stop, "Requested stop", k8s.Harmless, l)
		f.Cause, f.Period = CauseBenign, period.Of(l.Told.From, min(s.Covered.To, l.To+limit.UsualRestart))
		then := "its log ends there"
		switch {
		case l.Back() > 0:
			f.To, then = l.Back(), "started again "+term.Duration(l.Next.From-f.From)+" later"
		case l.Next != nil:
			then = "was running again by " + period.Clock(l.Next.From).Format(time.TimeOnly)
		}
		f.Summary = fmt.Sprintf("%s was told to stop, and %s.", s.Capital(s.NameOf(l.Program)), then)
		out = append(out, f)
	}
	return out
}

// A downtime is a time in which one apiserver was not ready.
type downtime struct {
	period.Period
	// lives ended in it. If open, it lasted to the end of the logs.
	lives []*Life
	open  bool
}

// downtimes leaves out a log's first start, since nothing shows that the server was wanted before.
func (s *Scene) downtimes(lives []*Life) []downtime {
	var out []downtime
	var now downtime
	for _, l := range lives {
		if len(now.lives) > 0 && l.ReadyAt() > 0 {
			now.To = l.ReadyAt()
			out, now = append(out, now), downtime{}
		}
		// If the log does not show when a life began, the downtime is what is certain of it.
		if len(now.lives) > 0 && l.Began == nil && !diedAtOnce(l) {
			now.To = period.Hull(now.lives).To
			out, now = append(out, now), downtime{}
		}
		end, ended := s.endOfService(l)
		if !ended {
			continue
		}
		if len(now.lives) == 0 {
			now.From = end
		}
		now.lives = append(now.lives, l)
	}
	if len(now.lives) > 0 {
		now.To, now.open = max(now.From, s.Covered.To), true
		out = append(out, now)
	}
	return out
}

// diedAtOnce is true of a life that died within a back-off of the one before it, and soon after its first line.
func diedAtOnce(l *Life) bool {
	return l.Died() && l.Length() <= limit.LongStart && l.From <= l.Previous.To+limit.LoopGap
}

// endOfService returns when a life stopped serving, or failed to begin.
func (s *Scene) endOfService(l *Life) (at time.Duration, ended bool) {
	switch {
	case s.failedToStart(l):
		return l.From, true
	case l.Told != nil:
		return l.Told.From, true
	case l.Exit != nil:
		return l.Exit.From, true
	case l.Vanished():
		return l.Next.From, true // the least that is known
	}
	return 0, false
}

// findDowntime reports each time that an apiserver was not ready, and whether any other was.
func findDowntime(s *Scene) []*Finding {
	down := map[facts.Program][]downtime{}
	for _, same := range byProgram(s.Lives) {
		if s.IsAPIServer(same[0].Program) {
			down[same[0].Program] = s.downtimes(same)
		}
	}
	var out []*Finding
	for _, server := range s.APIServers {
		for _, d := range down[server] {
			requested := !slices.ContainsFunc(d.lives, func(l *Life) bool { return l.Told == nil || s.inLoop[l] })
			if d.Length() < limit.Noticeable || requested && d.open {
				continue
			}
			out = append(out, s.downtime(d, s.outageIn(d.Period, down), requested))
		}
	}
	return out
}

// outageIn returns the part of a period in which no apiserver was ready.
func (s *Scene) outageIn(at period.Period, down map[facts.Program][]downtime) period.Period {
	for _, server := range s.APIServers {
		unready := period.All(down[server])
		// A server is not there before its first start, if the log shows that.
		i := slices.IndexFunc(s.Lives, func(l *Life) bool { return l.Program == server })
		if i >= 0 && s.Lives[i].Began != nil {
			unready = append(unready, period.Of(s.Covered.From, max(s.Lives[i].From, s.Lives[i].ReadyAt())))
		}
		unready = period.During(period.Merge(unready, 0), at)
		if len(unready) == 0 {
			return period.Period{}
		}
		shared := list.Greatest(unready, at.Shared)
		at = period.Of(max(at.From, shared.From), min(at.To, shared.To))
	}
	return at
}

func (s *Scene) downtime(d downtime, outage period.Period, requested bool) *Finding {
	f := ofLives(Downtime, "No ready apiserver", k8s.Harmless, d.lives...)
	f.Period, f.Outage = d.Period, outage
	length := outage.Length()
	switch {
	case length == 0:
		f.Title = "Apiserver not ready"
		f.Summary = fmt.Sprintf("%s was not ready for %s, while another was.", s.NameOf(d.lives[0].Program), term.Duration(d.Length()))
		return f
	case requested && length <= limit.QuickRestart:
	case requested && length <= limit.UsualRestart:
		f.Severity = k8s.Minor
	case requested || length <= limit.QuickRestart:
		f.Severity = k8s.Degraded
	default:
		f.Severity = k8s.Failing
	}
	f.Summary = fmt.Sprintf("No apiserver in these logs was ready for %s%s.", term.Duration(length), say.If(d.open, ", up to their end"))
	return f
}
