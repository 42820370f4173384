package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// stallRule reports each time that storage was slow, with all who waited for it.
var stallRule = rule{name: stallName, find: findStalls, sum: sumStalls}

const (
	stallName  = "storage-stall"
	topicLists = "lists"
)

func findStalls(s *scene) []*episode {
	held := map[interval][]wait{}
	var apart []wait
	for _, w := range s.waits(CauseStorage) {
		if stall, ok := s.stallOf(w); ok {
			held[stall] = append(held[stall], w)
		} else {
			apart = append(apart, w)
		}
	}
	var out []*episode
	store := s.datastore()
	for _, at := range s.stalls.items {
		if waits := held[at]; len(waits) > 0 || slices.ContainsFunc(s.etcd.during(at), showsStall) {
			out = append(out, s.stall(store, at, waits))
		}
	}
	return append(out, perRun(apart, func(wait) string { return topicLists }, sameEpisode, s.slowLists)...)
}

func (s *scene) datastore() string {
	if len(named(s.etcd.items, model.KineSlowSQL)) > 0 {
		return "The datastore"
	}
	return "etcd"
}

func (s *scene) stall(store string, at interval, waits []wait) *episode {
	e := ofWaits(CauseStorage, "Storage stall", waits)
	e.interval, e.topic, e.brief = at, store, "a storage stall"
	own := where(s.etcd.during(at), showsStall)
	if len(own) > 0 {
		e.Basis, e.lines = Measured, len(own)
		if longest(own).length() >= noticeable {
			e.atLeast(Degraded)
		}
	}
	s.diagnose(e)
	switch {
	case len(waits) == 0:
		e.Summary = fmt.Sprintf("%s stalled for %s; its own log shows %s.", store, term.Duration(at.length()), term.Count(len(own), "slow operation"))
	case e.reason == reasonRestart || e.reason == reasonErrors:
		e.Summary = fmt.Sprintf("%s was unavailable for %s, which held %s.", store, term.Duration(at.length()), whom(waits))
	case len(waits) == 1 && len(own) == 0:
		e.Title, e.Summary = "Slow storage call", fmt.Sprintf("%s %skept %s waiting for %s.", store, hedge(e), whom(waits), upTo(waits))
	case e.worst().lost < at.length()*2/3:
		// No request waited from start to end, so storage answered throughout, but late.
		e.Summary = fmt.Sprintf("%s was %sslow for %s, and held %s for %s.", store, hedge(e), term.Duration(at.length()), whom(waits), upTo(waits))
	default:
		e.Summary = fmt.Sprintf("%s %sstalled for %s and held %s.", store, hedge(e), term.Duration(at.length()), whom(waits))
	}

	switch guessed := len(where(waits, func(w wait) bool { return w.inferred })); {
	case guessed == 0:
	case e.Basis == Measured:
		e.say("For %s, the log does not time storage alone, so the cause is inferred.", term.Count(guessed, "request"))
	case e.worst().op.hasBlock():
		e.say("No step times storage alone here, so it is blamed by elimination.")
	default:
		e.say("The log has no timings inside these requests. They are unrelated and waited together, which points to storage, but queueing or slow auth can look the same.")
	}
	return e
}

// slowLists reports lists that were slow in storage while nothing else was.
func (s *scene) slowLists(waits []wait) *episode {
	e := ofWaits(CauseStorage, "Slow list from storage", waits)
	e.brief = "slow lists from storage"
	e.Summary = sumStalls([]*episode{{Finding: e.Finding, topic: topicLists, waits: waits}})
	op := e.worst().op
	if size := bulk(op.items, op.size); size != "" {
		e.say("The slowest, %s, returned %s.", op.describe(), size)
	}
	if len(s.stalls.during(e.interval)) == 0 {
		e.say("No other kind of request is seen waiting then, so it may be the size of the list rather than a stall.")
	}
	e.Next = "Count the objects with `apiserver_storage_objects`. If they are many, have the client page (`limit=500`) or use an informer; if not, check etcd's health."
	return e
}

func sumStalls(episodes []*episode) string {
	if episodes[0].topic == topicLists {
		return delayed("Reading lists from storage")(episodes)
	}
	all := total(episodes, func(e *episode) time.Duration { return e.length() })
	text := fmt.Sprintf("%s %sstalled %s, for %s in all", episodes[0].topic, hedge(episodes...), times(len(episodes)), term.Duration(all))
	if e := longest(episodes); len(e.waits) > 0 {
		text += fmt.Sprintf("; the longest (%s) held %s", term.Duration(e.length()), whom(e.waits))
	}
	return text + "."
}
