package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/compare"
	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/traffic"
)

// A logSet is what diff knows about some logs.
type logSet struct {
	store     *traffic.Store
	explained *explain.Result
	summary   *batch.Summary
	filters   []traffic.Filter
}

func readLogSet(cmd *cobra.Command, logs *logFlags, paths []string) (*logSet, error) {
	set, summary, err := logs.readFacts(cmd, paths, nil)
	if err != nil {
		return nil, err
	}
	return &logSet{store: cmp.Or(set.Traffic, new(traffic.Store)), explained: explain.Explain(set), summary: summary}, nil
}

// side returns what happened from start up to end. A zero time sets no limit.
func (s *logSet) side(start, end time.Time) compare.Side {
	q := traffic.Query{Where: s.filters, Start: start, End: end, Servers: traffic.ServerNames(s.store, s.summary.Logs)}
	if len(s.filters) > 0 { // startups and diagnoses are not about the chosen requests
		return compare.Side{Store: s.store, Query: q}
	}
	return compare.NewSide(s.store, q, s.explained)
}
