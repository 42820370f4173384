package incident

import (
	"slices"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
)

// A Tracker finds the incidents in one log.
type Tracker struct {
	// Emit takes each finished incident.
	Emit func(*record.Piece)
	// WarnsOfWebhooks is true once the log has shown a webhook's warning. The
	// errors that repeat those are then no failures of their own.
	WarnsOfWebhooks bool

	bursts []*burst
}

// Single makes an incident of a message, if it is one by itself, and reports
// whether it was, and whether the process died with it.
func (t *Tracker) Single(e *record.Entry, m klog.Message) (taken, died bool) {
	s, rest := signOf(m)
	var p *record.Piece
	switch {
	case s == webhookWarning || s == webhookError && !t.WarnsOfWebhooks:
		t.WarnsOfWebhooks = t.WarnsOfWebhooks || s == webhookWarning
		p = failedWebhook(e, m, s, rest)
	case s == webhookError:
		return true, false
	case s == timeout || s == postTimeout || s == handlerPanic:
		p = troubledRequest(e, m, s, rest)
	case s == recoveredPanic:
		p = panicked(e, m.String())
	case s == leaseFailed:
		p = failedLease(e, m, rest)
	case s == leaseLost:
		p, died = single(model.LeaderElectionLost, e, m.String()), true
	case s == commandFailed || e.Severity == 'F':
		p, died = single(model.Fatal, e, m.String()), true
	default:
		return false, false
	}
	t.emit(p)
	return true, died
}

// Bare makes an incident of a line with no klog header, if it is one, and
// reports whether the process died with it. Many lines start with "Error: ", so
// that counts only while the process is starting.
func (t *Tracker) Bare(e *record.Entry, starting bool) (died bool) {
	switch s, rest := BareSigns.Find(e.Text); {
	case s == processPanic:
		t.emit(panicked(e, e.Text))
	case s == exitError && starting:
		t.emit(single(model.Fatal, e, e.Text))
	case s == leaseLost:
		t.emit(single(model.LeaderElectionLost, e, e.Text))
	case s == leaseFailed:
		t.emit(failedLease(e, klog.Message{Text: e.Text}, rest))
		return false
	default:
		return false
	}
	return true
}

func (t *Tracker) emit(p *record.Piece) {
	if !p.Replayed() {
		t.Emit(p)
	}
}

// Burst adds a line from outside any startup or shutdown to the burst of its
// kind, and reports whether there is such a kind.
func (t *Tracker) Burst(e *record.Entry, l lifecycle.Line) bool {
	if group, version, ok := l.GroupVersion(); ok {
		if b := t.join(model.RegisterAPIs, e); b != nil {
			b.addGroup(group, version, e.Time)
		}
		return true
	}
	s, _ := signOf(l.Message)
	var name string
	switch checks := l.FailedChecks(); {
	case checks != nil:
		name = model.HealthCheckFailed
	case s == requestError:
		name = model.RequestErrors
	case s == etcdError && isRealEtcdError(l.Message):
		name = model.EtcdErrors
	case l.IsNote():
		// A chart's Services and quotas come with its CRDs.
		b := t.find(model.RegisterAPIs)
		if b != nil {
			b.events.Add(e, l.String())
		}
		return b != nil
	default:
		return false
	}
	if b := t.join(name, e); b != nil {
		if b.count == 1 {
			b.cause = l.String()
		}
		b.events.Add(e, l.String())
		b.addChecks(l.FailedChecks())
	}
	return true
}

// isRealEtcdError leaves out the connections and calls that a healthy
// apiserver gives up by itself.
func isRealEtcdError(m klog.Message) bool {
	text := m.String()
	return k8s.ErrorType(text) != k8s.ErrorCanceled && !strings.Contains(text, "use of closed network connection")
}

// Explain adds a line that says why a health check failed, such as
// "[-]etcd failed: reason withheld", to its burst.
func (t *Tracker) Explain(e *record.Entry) {
	if b := t.find(model.HealthCheckFailed); b != nil {
		b.events.Add(e, e.Text)
	}
}

func (t *Tracker) find(name string) *burst {
	for _, b := range t.bursts {
		if b.name == name {
			return b
		}
	}
	return nil
}

// join counts e in the open burst of that name, or in a new one. It returns nil
// if an earlier run handed out the burst that e was in.
func (t *Tracker) join(name string, e *record.Entry) *burst {
	b := t.find(name)
	if b == nil {
		if e.Mark.Replayed {
			return nil
		}
		b = &burst{name: name, first: *e}
		t.bursts = append(t.bursts, b)
	}
	b.count++
	b.last = record.Later(b.last, e.Time)
	return b
}

// Correct moves the open bursts.
func (t *Tracker) Correct(c record.Correction) {
	for _, b := range t.bursts {
		c.Gathered(&b.first, &b.events, b.groups...)
		c.Times(&b.last)
	}
}

// Advance finishes the bursts that are over by the time now.
func (t *Tracker) Advance(now time.Time) {
	t.finish(func(b *burst) bool { return b.overBy(now) })
}

// Close finishes every burst.
func (t *Tracker) Close(time.Time) { t.finish(func(*burst) bool { return true }) }

func (t *Tracker) finish(over func(*burst) bool) {
	t.bursts = slices.DeleteFunc(t.bursts, func(b *burst) bool {
		if !over(b) {
			return false
		}
		t.Emit(b.piece())
		return true
	})
}

// Held passes the mark of each open burst to visit.
func (t *Tracker) Held(visit func(record.Mark)) {
	for _, b := range t.bursts {
		visit(b.first.Mark)
	}
}
