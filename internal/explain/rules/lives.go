package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
)

// A Life is one run of one program. Its period runs from its start, or from
// the start of its log, to the last line about its start or its end.
type Life struct {
	period.Period
	Program facts.Program
	// Began is nil if it was running when its log began.
	Began *facts.Source
	// Startup is set on an apiserver whose start the log shows.
	Startup *facts.Startup
	// Told is the request to stop it, and Exit the error that it ended with. Either may be nil.
	Told, Exit *facts.Event
	// Previous and Next are the same program's.
	Previous, Next *Life
}

// Died reports whether it ended with an error, and nobody had asked it to stop.
func (l *Life) Died() bool {
	return l.Told == nil && (l.Exit != nil || l.Startup != nil && l.Startup.Outcome == facts.Died)
}

func (l *Life) ended() bool { return l.Told != nil || l.Exit != nil }

// Back returns when the next life could serve, or began if it never could. It
// returns 0 if the logs do not show its start.
func (l *Life) Back() time.Duration {
	if l.Next == nil || l.Next.Began == nil {
		return 0
	}
	return max(l.Next.From, l.Next.ReadyAt())
}

// BeganIn reports whether the log shows its start, within a period.
func (l *Life) BeganIn(at period.Period) bool { return l.Began != nil && at.Has(l.From) }

// Vanished reports whether it was replaced with no word of its end.
func (l *Life) Vanished() bool {
	return l.Told == nil && !l.Died() && l.Next != nil && l.Next.Began != nil
}

// NeverReady reports whether the log shows its start, and that it did not finish.
func (l *Life) NeverReady() bool { return l.Startup != nil && l.Startup.Outcome != facts.Ready }

// ReadyAt returns when it could serve, or 0 if it never could or its start is not in the log.
func (l *Life) ReadyAt() time.Duration {
	switch {
	case l.Began == nil || l.NeverReady():
		return 0
	case l.Startup != nil:
		return l.Startup.To
	case l.Died() && l.Length() < limit.LongStart:
		return 0
	}
	return l.From
}

// A milestone is a start, a request to stop or an exit. One of its facts is set.
type milestone struct {
	period.Period
	program facts.Program
	startup *facts.Startup
	event   *facts.Event
}

func (s *Scene) findLives() []*Life {
	var milestones []milestone
	for _, up := range s.Startups {
		milestones = append(milestones, milestone{Period: up.Period, program: up.Program(), startup: up})
	}
	for _, e := range s.Events.Items {
		if !e.Exits && !isStop(e) && e.Sign.Role != k8s.Started {
			continue
		}
		for _, program := range s.subjectsOf(e) {
			if program.Service == k8s.ServiceEtcd && s.Platform == k8s.K3s {
				continue // it runs inside k3s, and lives and dies with it
			}
			if s.IsStray(program) {
				continue
			}
			milestones = append(milestones, milestone{Period: e.Period, program: program, event: e})
		}
	}
	slices.SortStableFunc(milestones, func(a, b milestone) int { return cmp.Or(a.program.Compare(b.program), cmp.Compare(a.From, b.From)) })

	var lives []*Life
	for _, same := range list.GroupBy(milestones, func(m milestone) facts.Program { return m.program }) {
		logs := list.Where(list.Map(s.LogsOf(same[0].program), coverage), func(at period.Period) bool { return !at.IsZero() })
		lives = append(lives, livesOf(same, logs)...)
	}
	return lives
}

func coverage(p *facts.Process) period.Period { return p.Covered }

func isStop(e *facts.Event) bool { return e.Name == model.Shutdown || e.Sign.Role == k8s.Stopping }

func serviceNamedBy(e *facts.Event) string {
	return k8s.ServiceOfUnit(cmp.Or(e.Fields.Get("unit"), e.Fields.Get("container")))
}

// subjectsOf returns the programs that an event is about. Most are about their
// own, but systemd and the kubelet tell of others on their node.
func (s *Scene) subjectsOf(e *facts.Event) []facts.Program {
	named := serviceNamedBy(e)
	if named == "" && e.Sign.ID != k8s.SignReboot {
		return []facts.Program{e.Program()}
	}
	if e.Sign.Role == k8s.Started {
		return nil // the program's own first line marks its start
	}
	subjects := list.Where(s.Processes, func(p *facts.Process) bool {
		sameNode := p.Program.Place == e.Program().Place || p.File == e.Process.File
		// A reboot names no program, and stops them all.
		return sameNode && k8s.IsControlPlane(p.Program.Service) && (named == "" || p.Program.Service == named)
	})
	return slices.Compact(list.Map(subjects, programOfLog))
}

// livesOf cuts one program's milestones into lives.
func livesOf(milestones []milestone, logs []period.Period) []*Life {
	var lives []*Life
	var now *Life
	begin := func(at time.Duration) {
		next := &Life{Period: period.At(at), Program: milestones[0].program, Previous: now}
		if now != nil {
			now.Next = next
		}
		now, lives = next, append(lives, next)
	}
	// Lines from well before the first start are an earlier process's.
	first := milestones[0]
	logBegan := period.Hull(logs).Join(first.Period).From
	startsLate := first.From-logBegan > limit.Aftermath && !k8s.IsShared(first.program.Service)
	if !first.isStart() || startsLate {
		begin(logBegan)
	}
	// A container's log is often cut to its last lines, so one that begins after an end is a new life's.
	resume := func(before time.Duration) {
		for _, log := range period.Sorted(logs) {
			if now != nil && now.ended() && log.From > now.To && log.From < before {
				begin(log.From)
			}
		}
	}
	for _, m := range milestones {
		resume(m.From - limit.Aftermath)
		if now == nil || now.isOverBy(m) {
			begin(m.From)
		}
		now.add(m)
	}
	lastLine := period.Hull(logs).To
	resume(lastLine + 1)
	// Lines that go on long after an end are a new life's too.
	if now.ended() && lastLine > now.To+limit.UsualRestart {
		begin(lastLine)
	}
	return lives
}

func (m milestone) isStart() bool { return m.startup != nil || m.event.Sign.Role == k8s.Started }

// isOverBy reports whether a milestone belongs to the next life.
func (l *Life) isOverBy(m milestone) bool {
	switch {
	case !m.isStart():
		// One process can print several fatal lines, and be slow to stop.
		hasExited := l.Exit != nil && m.From > l.Exit.To+limit.Noticeable
		hasStopped := l.Told != nil && m.From > l.To+limit.UsualRestart
		return hasExited || hasStopped
	case l.ended() || l.Began == nil:
		return true
	case m.startup != nil:
		return l.Startup != nil
	case k8s.IsShared(l.Program.Service):
		return false // each of its components announces itself
	}
	return m.From > l.To+limit.SameStart
}

func (l *Life) add(m milestone) {
	l.To = max(l.To, m.To)
	switch {
	case m.startup != nil:
		l.Startup, l.Began = m.startup, cmp.Or(l.Began, &m.startup.Source)
	case m.isStart():
		l.Began = cmp.Or(l.Began, &m.event.Source)
	case isStop(m.event) && l.Exit == nil:
		l.Told = cmp.Or(l.Told, m.event)
	case m.event.Exits:
		l.Exit = cmp.Or(l.Exit, m.event)
	}
}

// Stopping returns the time from the request to stop to the last line of the stop.
func (l *Life) Stopping() period.Period { return period.Of(l.Told.From, l.To) }

func unsettledTimes(lives []*Life) map[facts.Program]period.Index[period.Period] {
	times := map[facts.Program]period.Index[period.Period]{}
	for _, same := range byProgram(lives) {
		var periods []period.Period
		for _, l := range same {
			if l.Startup != nil {
				periods = append(periods, l.Startup.Period)
			}
			if l.Told != nil {
				periods = append(periods, l.Stopping())
			}
		}
		times[same[0].Program] = period.NewIndex(periods)
	}
	return times
}

func byProgram(lives []*Life) [][]*Life {
	return list.GroupBy(lives, func(l *Life) facts.Program { return l.Program })
}
