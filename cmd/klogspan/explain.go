package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/output/render"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

var explainFormats = map[string]func(io.Writer, *explain.Result, render.Options) error{
	"text": render.Text, "markdown": render.Markdown, "json": render.JSON,
}

// gates are the values of --fail-on, the worst first.
var gates = []explain.Status{explain.StatusFailing, explain.StatusDegraded, explain.StatusMinor}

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
	format := cmd.Flags().String("format", "text", "`form` of the output: text, markdown or json")
	all := cmd.Flags().Bool("all", false, "list every finding and the timeline, not one screen")
	failOn := cmd.Flags().String("fail-on", "", "exit with 3 at this `status` or worse, or with nothing to judge: failing, degraded or minor")
	ui := addUIFlag(cmd)
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		write, known := explainFormats[*format]
		if !known {
			return usageErrorf("--format %q is unknown: use text, markdown or json", *format)
		}
		if cmd.Flag("fail-on").Changed && !slices.Contains(gates, explain.Status(*failOn)) {
			return usageErrorf("--fail-on %q is unknown: use failing, degraded or minor", *failOn)
		}
		set, summary, err := logs.readFacts(cmd, paths, nil)
		if err != nil {
			return err
		}
		result := explain.Explain(set)
		if summary.Err() == nil || summary.Files > 0 {
			out := cmd.OutOrStdout()
			if err := write(out, result, render.Options{All: *all, UI: *ui, Screen: term.ScreenOf(out)}); err != nil {
				return err
			}
		}
		summary.Print(cmd.ErrOrStderr())
		if err := summary.Err(); err != nil {
			return err
		}
		return checkGate(explain.Status(*failOn), result.Status)
	}
	return cmd
}

func checkGate(gate, status explain.Status) error {
	switch {
	case gate == "":
		return nil
	case status == explain.StatusUnknown:
		return gateErrorf("the status is unknown: these logs are not enough to pass --fail-on %s", gate)
	case slices.Contains(gates[:slices.Index(gates, gate)+1], status):
		return gateErrorf("the status is %s, and --fail-on is %s", status, gate)
	}
	return nil
}

// readFacts is how every command gets what explain.Explain needs. Each trace
// also goes to emit, unless that is nil.
func (f *logFlags) readFacts(cmd *cobra.Command, paths []string, emit func(*spans.Trace) error) (*facts.Set, *batch.Summary, error) {
	set := &facts.Set{Slow: f.slow}
	summary, err := f.readWithTraffic(cmd, paths, func(t *spans.Trace) error {
		set.Add(t)
		if emit == nil {
			return nil
		}
		return emit(t)
	}, set.AddTally)
	if summary != nil {
		set.SetLogs(summary.Logs)
		set.Unseen, set.WhyEmpty = summary.Unseen, summary.WhyEmpty()
	}
	return set, summary, err
}
