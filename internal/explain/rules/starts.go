package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// ofLives starts a finding about one program's runs.
func ofLives(rule Rule, title string, severity k8s.Harm, lives ...*Life) *Finding {
	f := newFinding(rule, CauseStartup, title, period.Hull(lives))
	f.Severity, f.Lives, f.Topic = severity, lives, lives[0].Program.Service+" "+lives[0].Program.Place
	for _, l := range slices.Backward(lives) {
		switch {
		case l.Startup != nil && rule != Stop:
			f.cite(&l.Startup.Source, Described(model.Startup, l.Startup.Period))
		case l.Told != nil:
			f.cite(&l.Told.Source, l.Told.Name)
		case l.Exit != nil:
			f.cite(&l.Exit.Source, l.Exit.Name)
		case l.Began != nil:
			f.cite(l.Began, "start")
		case l.Vanished():
			f.cite(l.Next.Began, "start")
		}
	}
	f.Programs = []facts.Program{lives[0].Program} // and not systemd, which may have logged it
	return f
}

// failedToStart is false of a start that may only have been cut off by the end of the log.
func (s *Scene) failedToStart(l *Life) bool {
	if !l.NeverReady() {
		return false
	}
	up := l.Startup
	if up.Outcome == facts.Died || l.Next != nil || l.Told != nil || l.Exit != nil {
		return true
	}
	troubled := slices.ContainsFunc(s.Events.During(up.Period), func(e *facts.Event) bool {
		return e.Program() == l.Program && IsError(e) && e.Sign.Harm >= k8s.Degraded
	})
	return up.Length() >= limit.HungStart && (troubled || len(up.Checks)+len(up.Caches) > 0)
}

// loops returns each run of short lives that ended badly, or that something kept stopping.
func (s *Scene) loops() [][]*Life {
	isShort := func(l *Life) bool {
		switch {
		case l.Told != nil:
			return l.Began != nil && l.Told.From-l.From <= limit.ProbeLife
		case l.Vanished():
			return l.Began != nil && l.Next.From-l.From <= limit.LoopGap
		}
		return l.Died() || s.failedToStart(l)
	}
	var out [][]*Life
	for _, same := range byProgram(s.Lives) {
		for _, run := range period.Runs(list.Where(same, isShort), limit.LoopGap) {
			run = withoutOuterStops(run)
			// Someone may well restart a server twice. Nobody wants it to die twice.
			startsThirdTime := list.Count(run, endedBadly) == limit.Loop-1 && run[len(run)-1].Next != nil
			if len(run) >= limit.Loop || startsThirdTime {
				out = append(out, run)
			}
		}
	}
	return out
}

func endedBadly(l *Life) bool { return l.Told == nil || l.NeverReady() }

// withoutOuterStops leaves out the stops before the first fault, which are the
// restart that brought it on, such as an upgrade, and one stop after the last.
func withoutOuterStops(run []*Life) []*Life {
	first := slices.IndexFunc(run, endedBadly)
	if first > 0 && first < limit.Loop {
		run = run[first:]
	}
	last := len(run) - 1
	if last > 0 && !endedBadly(run[last]) && endedBadly(run[last-1]) {
		return run[:last]
	}
	return run
}

// findLoops reports a program that starts over and over.
func findLoops(s *Scene) []*Finding {
	return list.Map(s.loops(), func(run []*Life) *Finding {
		last := run[len(run)-1]
		f := ofLives(CrashLoop, "Crash loop", k8s.Failing, run...)
		f.Summary = fmt.Sprintf("%s %s.", s.Capital(s.NameOf(last.Program)), Endings(run))
		if !slices.ContainsFunc(run, func(l *Life) bool { return l.Died() || l.NeverReady() }) {
			f.Title, f.Severity = "Repeated restarts", k8s.Degraded
		}
		if last.NeverReady() {
			f.describeFailure("At its latest start, "+s.NameOf(last.Program), last)
		}
		if last.Next != nil && last.Next.ReadyAt() > 0 {
			f.say("The next start succeeded.")
		}
		return f
	})
}

// Endings says how some lives of one program ended: "failed to start 3 times in 75s".
func Endings(lives []*Life) string {
	ending := func(l *Life) string {
		switch {
		case l.Told != nil && l.NeverReady():
			return "was told to stop before it was ready"
		case l.Told != nil:
			return "was told to stop"
		case l.NeverReady() && !l.Died() && l.Next == nil:
			return "did not become ready"
		case l.NeverReady() || l.Died() && l.Exit != nil && l.Exit.Sign.Cause == k8s.Configuration:
			return "failed to start"
		case l.Died():
			return "died"
		}
		return "ended with no shutdown in its log"
	}
	var parts []string
	for _, same := range list.GroupBy(lives, ending) {
		parts = append(parts, ending(same[0])+say.If(len(lives) > 1, " "+say.Times(len(same))))
	}
	length := period.Hull(lives).Length()
	return say.Some(parts, 3) + say.If(len(lives) > 1 && length >= time.Second, " in "+term.Duration(length))
}

// findFailedStarts reports each other start that died, hung or was stopped.
func findFailedStarts(s *Scene) []*Finding {
	var out []*Finding
	for _, l := range s.Lives {
		if !s.failedToStart(l) || s.inLoop[l] {
			continue
		}
		f := ofLives(FailedStart, "Failed start", k8s.Failing, l)
		f.Summary = fmt.Sprintf("%s %s.", s.Capital(s.NameOf(l.Program)), Endings(f.Lives))
		f.describeFailure(s.Capital(s.NameOf(l.Program)), l)
		if l.Next != nil && l.Next.ReadyAt() > 0 {
			f.say("It was ready %s later, after another start.", term.Duration(l.Next.ReadyAt()-l.To))
			if !l.Died() {
				f.Severity = k8s.Minor // as when an installer rewrites its manifest
			}
		}
		out = append(out, f)
	}
	return out
}

// describeFailure says where and how a startup ended.
func (f *Finding) describeFailure(subject string, l *Life) {
	up := l.Startup
	ended := "was still not ready after"
	switch {
	case l.Told != nil:
		ended = "was stopped after"
	case l.Died():
		ended = "died after"
	}
	f.say("%s %s %s, in the phase “%s”.", subject, ended, term.Duration(up.Length()), cmp.Or(up.StuckIn, up.Slowest, model.Configure))
	switch {
	case l.Told != nil:
	case len(up.Checks) > 0:
		f.say("Health checks that were still failing: %s.", say.Some(up.Checks, 3))
	case len(up.Caches) > 0 && up.Listened():
		f.say("The %s of %s never synced.", say.Plural(len(up.Caches), "cache", "caches"), say.Some(up.Caches, 2))
	}
	if l.Next == nil && l.Told == nil && !l.Died() {
		f.say("The log ends there, so it may have recovered since.")
	}
	if up.Listened() {
		f.Next, f.Command = checkReadiness, showReadiness
	}
}

// findSlowStarts reports a start that was long, or far longer than the same program's others.
func findSlowStarts(s *Scene) []*Finding {
	var out []*Finding
	for _, same := range byProgram(s.Lives) {
		ready := list.Where(same, func(l *Life) bool { return l.Startup != nil && !l.NeverReady() })
		usual := UsualLength(list.Map(ready, func(l *Life) time.Duration { return l.Startup.Length() }))
		for _, l := range ready {
			up := l.Startup
			if up.Length() < limit.LongStart && !IsOutlier(up.Length(), usual) {
				continue
			}
			f := ofLives(SlowStart, "Slow start", k8s.Minor, l)
			f.Period = up.Period
			if up.Length() >= limit.LongStart {
				f.Severity = k8s.Degraded
			}
			f.Summary = fmt.Sprintf("%s took %s to start, %s of it in “%s”.", s.Capital(s.NameOf(l.Program)),
				term.Duration(up.Length()), term.Duration(up.SlowestLength), up.Slowest)
			f.Next = "Check the host's CPU and the latency of " + s.StoreName() + " at that time; `klogspan show` draws every phase."
			out = append(out, f)
		}
	}
	return out
}

// UsualLength returns the median, or 0 if there are no lengths.
func UsualLength(lengths []time.Duration) time.Duration {
	if len(lengths) == 0 {
		return 0
	}
	return list.Quantile(lengths, 0.5, func(d time.Duration) time.Duration { return d })
}

// IsOutlier reports whether a start, or a phase of one, was far longer than usual.
func IsOutlier(length, usual time.Duration) bool {
	return usual > 0 && length >= max(limit.OutlierRatio*usual, usual+limit.OutlierMargin)
}
