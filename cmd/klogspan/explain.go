package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/output/render"
	"github.com/klogspan/klogspan/internal/term"
)

var explainFormats = map[string]func(io.Writer, *explain.Result, render.Options) error{
	"text": render.Text, "markdown": render.Markdown, "json": render.JSON,
}

// gates are the values of --fail-on, the worst first.
var gates = []string{string(explain.StatusFailing), string(explain.StatusDegraded), string(explain.StatusMinor)}

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain PATH...",
		Short: "Say what was slow or broken, why, and what to do next",
		Long: `Explain names the root cause and its culprit, with the evidence and the next step.
It needs no back end. One apiserver's log is a start; the logs of every node, with
the audit log and etcd's, let it say more.

` + pathsHelp,
		Example: `  klogspan explain apiserver.log audit.log etcd.log
  kubectl logs -n kube-system kube-apiserver-cp1 | klogspan explain -
  klogspan explain must-gather.tar.gz --format markdown > post-mortem.md
  klogspan explain logs/ --fail-on degraded`,
		Args: needPaths,
	}
	format := addFormatFlag(cmd, explainFormats)
	all := cmd.Flags().Bool("all", false, "list every finding and the timeline, not one screen")
	failOn := addChoiceFlag(cmd, "fail-on", "", "exit with 3 with nothing to judge, or at this `status` or worse", gates...)
	ui := addUIFlag(cmd)
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		set, summary, err := logs.readFacts(cmd, paths, nil)
		if err != nil {
			return err
		}
		result := explain.Explain(set)
		if !nothingRead(summary) {
			out := cmd.OutOrStdout()
			options := render.Options{All: *all, UI: *ui, Screen: term.ScreenOf(out)}
			if err := explainFormats[*format](out, result, options); err != nil {
				return err
			}
		}
		summary.Print(cmd.ErrOrStderr())
		if err := summary.Err(); err != nil {
			return err
		}
		return checkGate(*failOn, result.Status)
	}
	return cmd
}

func checkGate(gate string, status explain.Status) error {
	switch {
	case gate == "":
		return nil
	case status == explain.StatusUnknown:
		return gateErrorf("the status is unknown: these logs are not enough to pass --fail-on %s", gate)
	case slices.Contains(gates[:slices.Index(gates, gate)+1], string(status)):
		return gateErrorf("the status is %s, and --fail-on is %s", status, gate)
	}
	return nil
}
