package explain

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
)

// notes says what the input cannot show, and what was left out.
func (c *Collector) notes(scenes []*scene) []string {
	var out []string
	if c.WhyEmpty != "" {
		out = append(out, c.WhyEmpty)
	}
	if c.Unread > 0 {
		out = append(out, term.Count(c.Unread, "input")+" could not be read in full; this covers only the rest.")
	}
	if hidesBlocks(scenes) {
		out = append(out, "From 1.31 the apiserver's log times slow requests only at `-v=2` or with `--vmodule=trace=2`, and this one times none.")
	}
	var failed []*operation
	for _, s := range scenes {
		failed = append(failed, where(s.failures, func(op *operation) bool {
			return !op.reported && !op.probe && op.status > http.StatusTooManyRequests && op.refusedBy() == "" && !s.inLifecycle(op.interval)
		})...)
	}
	if len(failed) > 0 {
		out = append(out, fmt.Sprintf("%s (%s) failed without being slow, and %s not explained here.", term.Count(len(failed), "request"),
			some(distinct(failed, (*operation).what), 2), plural(len(failed), "is", "are")))
	}
	dropped := c.slow.dropped + c.streams.dropped + c.failures.dropped + c.etcd.dropped + c.events.dropped + c.startups.dropped
	if dropped > 0 {
		out = append(out, fmt.Sprintf("The %s were left out to bound memory, so counts are too low. Narrow the time with `--since` and `--until`.", term.Count(dropped, "shortest trace")))
	}
	return out
}

// hidesBlocks reports whether a cluster's apiserver is of a version that prints no blocks by default, and printed none.
func hidesBlocks(scenes []*scene) bool {
	return slices.ContainsFunc(scenes, func(s *scene) bool {
		recent := slices.ContainsFunc(s.startups, func(up *startup) bool {
			return up.service == k8s.ServiceAPIServer && k8s.HidesBlocks(up.version) && up.outcome == outcomeReady && !up.verbose
		})
		return recent && !slices.ContainsFunc(slices.Concat(s.slow, s.streams), (*operation).hasBlock)
	})
}
