package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

// streamRule clears watches, followed logs, exec sessions and proxies.
var streamRule = rule{name: "stream", find: findStreams}

func findStreams(s *scene) []*episode {
	if len(s.streams) == 0 {
		return nil
	}
	e := harmless("Streams", s.streams)
	n := len(s.streams)
	e.Summary = fmt.Sprintf("%s (%s) stayed open for %s: a stream lasts as long as its client wants.", term.Count(n, "stream"),
		some(distinct(s.streams, (*operation).what), 2), upTo(e.waits))
	return []*episode{e}
}

// warmUpRule clears the short waits of a server that is starting: its own loading
// of its caches, and the health checks that it cannot pass yet.
var warmUpRule = rule{name: "warm-up", find: findWarmUps}

const longWarmUp = 5 * time.Second

func findWarmUps(s *scene) []*episode {
	starting := newIndex(s.startups)
	ops := where(s.slow, func(op *operation) bool {
		return (op.probe || op.role == rolePart && op.isList()) && op.length() < longWarmUp &&
			len(starting.during(op.interval)) > 0 && len(s.stalls.during(op.interval)) == 0
	})
	if len(ops) == 0 {
		return nil
	}
	e := harmless("Warm-up", ops)
	e.Summary = fmt.Sprintf("While a server was starting, %s or health %s took %s.", term.Count(len(ops), "cache load"), plural(len(ops), "check", "checks"), upTo(e.waits))
	return []*episode{e}
}

// blipRule clears a few lone blocks of under a second, which every cluster prints.
var blipRule = rule{name: "blip", find: findBlips}

// There may be fewBlips in any log, and one more for each blipEvery that they span.
const (
	fewBlips  = 5
	blipEvery = 10 * time.Minute
)

func findBlips(s *scene) []*episode {
	var blips []*operation
	for _, run := range runs(slices.Clone(s.slow), 0) {
		op := run[0]
		lone := len(run) == 1 && op.length() < noticeable && op.hasBlock() && !op.failed && !op.benign && len(op.calls) == 0
		if lone && (len(s.stalls.during(op.interval)) == 0 || s.isOwnStall(op)) {
			blips = append(blips, op)
		}
	}
	if len(blips) == 0 || len(blips) > fewBlips+int(hull(blips).length()/blipEvery) {
		return nil
	}
	e := harmless("Brief delays", blips)
	e.Summary = fmt.Sprintf("%s took %s with nothing else waiting, as happens in healthy clusters.", whom(e.waits), upTo(e.waits))
	return []*episode{e}
}

// isOwnStall reports whether the stalls that touch op hold nothing but op.
func (s *scene) isOwnStall(op *operation) bool {
	return op.widen(sameEpisode, sameEpisode).contains(hull(s.stalls.during(op.interval))) &&
		!slices.ContainsFunc(s.etcd.during(op.interval), showsStall)
}
