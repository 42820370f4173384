package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/compare"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/output/diff"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/internal/traffic"
)

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two sets of logs, or before and after a time",
		Long: `Diff compares rates, latency and failures by kind of request and by client, and
also startups and diagnoses. It leaves out what chance or a handful of requests
could explain.

BEFORE and AFTER are each one PATH. With --at, any PATHs are one set of logs, which
is cut in two at that time. With --where, only those requests are compared.

` + pathsHelp,
		Example: `  klogspan diff before/ after/
  klogspan diff logs/ --at 10:27
  klogspan diff baseline.tar.gz run/ --fail-on regression`,
		Args: diffArgs,
	}
	flags := cmd.Flags()
	var at settings.Time
	flags.Var(timeValue{&at}, "at", "compare before and after this `time`, written as for --since")
	where := addWhereFlag(cmd)
	failOn := flags.String("fail-on", "", "with `regression`, exit with 3 if there is one, or if there is too little to compare")
	format := flags.String("format", "text", "`form` of the output: text, markdown or json")
	all := flags.Bool("all", false, "list every change, not one screen of them")
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		write, known := diff.Formats[*format]
		if !known {
			return usageErrorf("--format %q is unknown: use text, markdown or json", *format)
		}
		if flags.Changed("fail-on") && *failOn != string(compare.Regression) {
			return usageErrorf("--fail-on %q is unknown: use regression", *failOn)
		}
		filters, err := parseWhere(*where)
		if err != nil {
			return usageError{err}
		}
		run := diffRun{cmd: cmd, logs: logs, filters: filters}
		var result *compare.Result
		if flags.Changed("at") {
			result, err = run.comparePeriods(paths, at)
		} else {
			result, err = run.compareSets(paths[0], paths[1])
		}
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		if err := write(out, diff.View{Result: result, All: *all, Screen: term.ScreenOf(out)}); err != nil {
			return err
		}
		if run.unread != nil || *failOn == "" {
			return run.unread
		}
		return diffGate(result)
	}
	return cmd
}

func diffArgs(cmd *cobra.Command, paths []string) error {
	switch {
	case cmd.Flags().Changed("at"):
		return needPaths(cmd, paths)
	case cmd.Flags().Changed(fromClusterFlag):
		return errors.New("--from-cluster gives one set of logs: say with --at where to cut it in two")
	case len(paths) != 2:
		return errors.New("name two PATHs, BEFORE and AFTER, with a folder for several files; or cut one set of logs in two with --at")
	case paths[0] == source.Stdin && paths[1] == source.Stdin:
		return errors.New("standard input can be only one of BEFORE and AFTER")
	}
	return nil
}

func diffGate(r *compare.Result) error {
	if n := r.Count(compare.Regression); n > 0 {
		return gateErrorf("--fail-on regression: found %s", term.Count(n, "regression"))
	}
	if !r.Comparable {
		return gateErrorf("--fail-on regression: there was too little to compare")
	}
	return nil
}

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
	set, err := readLogSet(d.cmd, d.logs, paths)
	if err != nil {
		return nil, err
	}
	if set.summary.Files == 0 && set.summary.Err() != nil {
		return nil, set.summary.Err()
	}
	d.unread = cmp.Or(d.unread, set.summary.Err())
	set.filters = d.filters
	return set, nil
}
