package sift

import (
	"maps"
	"math/bits"
	"time"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/ids"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/request"
)

// The sizes of the two samples. Two logs of any size keep the same IDs, since the
// choice goes by the ID's hash.
const mostSlow, mostOfAll = 2048, 256

// Sightings samples the audit IDs in a log, with the times at which their
// requests ended. An ID seen in two logs shows that one server wrote both, and
// in which zone.
type Sightings struct {
	// slow has the requests that any apiserver's log shows. all is filled when
	// every request is counted. In one sample the quick would crowd out the slow.
	slow, all sample
}

type sample struct {
	byHash map[uint64]sighting
	// rarity is the number of leading zeros that a hash needs to be kept.
	rarity int
}

type sighting struct {
	at      time.Time // in an audit log
	wall    klog.Wall // in a klog
	stretch *clock.Stretch
}

func (s *Sightings) add(auditID []byte, seen sighting) {
	const uuidLen = 36
	auditID = auditID[:min(len(auditID), uuidLen)]
	hash := request.Hash(auditID)
	if !s.slow.wants(hash) {
		return
	}
	if _, isUUID := ids.FromAuditID(string(auditID)); isUUID {
		s.slow.add(hash, seen, mostSlow)
	}
}

func (s *sample) wants(hash uint64) bool { return bits.LeadingZeros64(hash) >= s.rarity }

func (s *sample) add(hash uint64, seen sighting, most int) {
	if s.byHash == nil {
		s.byHash = map[uint64]sighting{}
	}
	s.byHash[hash] = seen
	if len(s.byHash) > most {
		s.rarity++
		maps.DeleteFunc(s.byHash, func(hash uint64, _ sighting) bool { return !s.wants(hash) })
	}
}

// Match dates a klog's lines by the requests that an audit log has too, and
// returns how many those are.
func (s *Sightings) Match(audit *Sightings) int {
	return s.slow.match(&audit.slow) + s.all.match(&audit.all)
}

func (s *sample) match(audit *sample) int {
	if len(s.byHash) == 0 || len(audit.byHash) == 0 {
		return 0
	}
	votes, matched := clock.Votes{}, 0
	for hash, seen := range s.byHash {
		event, ok := audit.byHash[hash]
		if !ok {
			continue
		}
		namesItsZone := seen.stretch == nil
		if namesItsZone || votes.Add(seen.stretch, seen.wall, event.at) {
			matched++
		}
	}
	votes.Count()
	return matched
}

// Empty reports whether no ID has been seen.
func (s *Sightings) Empty() bool { return !s.HasSlow() && len(s.all.byHash) == 0 }

// Forget empties the sample, once its lines are converted.
func (s *Sightings) Forget() { *s = Sightings{} }

// HasSlow reports whether the ID of a slow or failed request has been seen.
func (s *Sightings) HasSlow() bool { return len(s.slow.byHash) > 0 }
