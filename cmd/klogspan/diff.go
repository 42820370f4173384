package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/compare"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/output/diff"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/internal/term"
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
	failOn := addChoiceFlag(cmd, "fail-on", "", "exit with 3 with too little to compare, or at this `change`", string(compare.Regression))
	format := addFormatFlag(cmd, diff.Formats)
	all := flags.Bool("all", false, "list every change, not one screen of them")
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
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
		view := diff.View{Result: result, All: *all, Screen: term.ScreenOf(out)}
		if err := diff.Formats[*format](out, view); err != nil {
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
