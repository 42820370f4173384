package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/output/top"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

func newTopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top PATH...",
		Short: "Count all requests: who sends most, what is slow, what fails",
		Long: `Top counts every request in audit logs, and in the httplog lines that the apiserver
writes at -v=3. With no flags it sums them up on one screen; --by makes any table.

Keys: ` + traffic.List(traffic.Keys[:9]) + `,
` + traffic.List(traffic.Keys[9:]) + `

` + pathsHelp,
		Example: `  klogspan top audit.log
  klogspan top logs/ --by user,request --sort p99
  klogspan top logs/ --by client --where status=429,5xx --where 'user!=system:node:*'
  klogspan top logs/ --by namespace --format csv > namespaces.csv`,
		Args: needPaths,
	}
	flags := cmd.Flags()
	by := flags.StringSlice("by", nil, "make one table, with a row for each value of these `keys`")
	where := addWhereFlag(cmd)
	sort := flags.String("sort", "", "sort that table by a key or a `figure`: "+traffic.List(traffic.Sorts))
	limit := flags.IntP("limit", "n", 0, "show this `number` of rows, or 0 for all (default: a screen of them; all in JSON and CSV)")
	format := addFormatFlag(cmd, top.Formats)
	logs := addLogFlags(cmd)
	cmd.Flag("slow").Hidden = true
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		query, err := topQuery(*by, *where, strings.ToLower(*sort))
		if err != nil {
			return usageError{err}
		}
		if *limit < 0 {
			return usageErrorf("--limit %d is negative: use 0 for all", *limit)
		}
		query.Limit = *limit
		if !flags.Changed("limit") {
			query.Limit = top.DefaultLimit
		}

		if flags.Changed("slow") {
			return usageErrorf("--slow has no effect on top, which counts every request")
		}
		logs.slow = 1000 * time.Hour // top shows no span, so it need not make those of slow requests

		var store traffic.Store
		summary, err := logs.readWithTraffic(cmd, paths, nil, store.Add)
		if err != nil {
			return err
		}
		if nothingRead(summary) {
			return summary.Err()
		}
		query.Servers = traffic.ServerNames(&store, summary.Logs)
		out := cmd.OutOrStdout()
		view := top.View{Store: &store, Query: query, Notes: uncounted(cmd, &store, summary), Screen: term.ScreenOf(out), Piped: !term.IsTerminal(out)}
		if err := top.Formats[*format](out, view); err != nil {
			return err
		}
		return summary.Err()
	}
	return cmd
}

func addWhereFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("where", nil, "count only the requests with `KEY=VALUE` or KEY!=VALUE; * is any text, and a comma means or")
}

func parseWhere(texts []string) ([]traffic.Filter, error) {
	var filters []traffic.Filter
	for _, text := range texts {
		filter, err := traffic.ParseFilter(text)
		if err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
		filters = append(filters, filter)
	}
	return filters, nil
}

func topQuery(by, where []string, sort string) (traffic.Query, error) {
	q := traffic.Query{Sort: sort}
	for _, name := range by {
		key, err := traffic.ParseKey(name)
		if err != nil {
			return q, fmt.Errorf("--by: %w", err)
		}
		if !slices.Contains(q.By, key) {
			q.By = append(q.By, key)
		}
	}
	if sort != "" && len(q.By) == 0 {
		q.By = []traffic.Key{traffic.User}
	}
	var err error
	q.Where, err = parseWhere(where)
	if err != nil {
		return q, err
	}
	return q, q.Check()
}

// uncounted says which requests the logs may have had that are not in the store.
func uncounted(cmd *cobra.Command, store *traffic.Store, summary *batch.Summary) []string {
	var notes []string
	if store.Empty() {
		notes = append(notes, whyNoTraffic(cmd, summary))
	}
	if n := traffic.UncountedServers(store, summary.Logs); n > 0 && !store.Empty() {
		notes = append(notes, fmt.Sprintf("Not counted: the requests to %s with neither an audit log nor httplog lines.", term.Count(n, "apiserver")))
	}
	if n := len(summary.Unseen); n > 0 {
		notes = append(notes, fmt.Sprintf("%s could not be read in full.", term.Count(n, "log")))
	}
	if n := summary.Stats.Unreadable; n > 0 {
		notes = append(notes, fmt.Sprintf("%s could not be read in full.", term.Count(n, "line")))
	}
	return notes
}

func whyNoTraffic(cmd *cobra.Command, summary *batch.Summary) string {
	const outside = "If the logs do have requests, all of them lie outside --since and --until."
	hasPeriod := cmd.Flags().Changed("since") || cmd.Flags().Changed("until")
	switch {
	case summary.Stats.Recognised == 0:
		return "No input has klog, audit or etcd lines."
	case summary.Stats.AuditLines > 0 && hasPeriod:
		return "No request in the audit log ended within --since and --until."
	case summary.Stats.AuditLines > 0:
		return "No audit event ends a request: the audit log must be JSON, and its policy must keep the ResponseComplete stage."
	case hasPeriod:
		return traffic.NoTraffic + " " + outside
	}
	return traffic.NoTraffic
}
