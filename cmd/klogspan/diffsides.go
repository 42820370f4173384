package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/compare"
	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A diffRun reads the two sides of a comparison.
type diffRun struct {
	cmd     *cobra.Command
	logs    *logFlags
	filters []traffic.Filter
	// unread is set if some input could not be read in full.
	unread error
}

func (d *diffRun) compareSets(beforePath, afterPath string) (*compare.Result, error) {
	var sides []compare.Side
	var notes []string
	for i, path := range []string{beforePath, afterPath} {
		set, err := d.read([]string{path})
		if err != nil {
			return nil, err
		}
		sides = append(sides, set.side(time.Time{}, time.Time{}))
		for _, note := range uncounted(d.cmd, set.store, set.summary) {
			notes = append(notes, []string{"Before: ", "After: "}[i]+note)
		}
	}
	if sides[0].Store.Empty() && sides[1].Store.Empty() {
		notes = []string{"Rates and latencies were not compared. " + traffic.NoTraffic}
	}
	result := compare.Compare(sides[0], sides[1])
	result.Notes = append(result.Notes, notes...)
	return result, nil
}

func (d *diffRun) comparePeriods(paths []string, at settings.Time) (*compare.Result, error) {
	set, err := d.read(paths)
	if err != nil {
		return nil, err
	}
	first, last := set.summary.RangeOfLogs()
	if first.IsZero() {
		return nil, errors.New("the logs have no line with a time, so there is nothing to cut in two")
	}
	asked := settings.Instant(at.Within(first, last), last.Location())
	if !asked.After(first) || asked.After(last) {
		const layout = time.DateTime + " -07:00"
		return nil, usageErrorf("--at %s is outside the logs, which run from %s to %s", asked.Format(layout), first.Format(layout), last.Format(layout))
	}
	cut, _ := set.store.BucketAt(asked)
	result := compare.Compare(set.side(time.Time{}, cut), set.side(cut, time.Time{}))
	if asked.Sub(cut) >= time.Second {
		result.Notes = append(result.Notes, fmt.Sprintf("To fit in memory, requests of that age are kept in wider steps, so the cut is at %s UTC. "+
			"--since and --until make it closer.", cut.Format(time.DateTime)))
	}
	result.Notes = append(result.Notes, uncounted(d.cmd, set.store, set.summary)...)
	return result, nil
}

func (d *diffRun) read(paths []string) (*logSet, error) {
	set, summary, err := d.logs.readFacts(d.cmd, paths, nil)
	if err != nil {
		return nil, err
	}
	if nothingRead(summary) {
		return nil, summary.Err()
	}
	d.unread = cmp.Or(d.unread, summary.Err())
	store := cmp.Or(set.Traffic, new(traffic.Store))
	return &logSet{store: store, explained: explain.Explain(set), summary: summary, filters: d.filters}, nil
}

// A logSet is what diff knows about some logs.
type logSet struct {
	store     *traffic.Store
	explained *explain.Result
	summary   *batch.Summary
	filters   []traffic.Filter
}

// side returns what happened from start up to end. A zero time sets no limit.
func (s *logSet) side(start, end time.Time) compare.Side {
	q := traffic.Query{Where: s.filters, Start: start, End: end, Servers: traffic.ServerNames(s.store, s.summary.Logs)}
	if len(s.filters) > 0 { // startups and diagnoses are not about the chosen requests
		return compare.Side{Store: s.store, Query: q}
	}
	return compare.NewSide(s.store, q, s.explained)
}
