package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/output/render"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

var explainFormats = map[string]func(io.Writer, *explain.Result, render.Options) error{
	"text": render.Text, "markdown": render.Markdown, "json": render.JSON,
}

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain PATH...",
		Short: "Say what was slow, why, and what to check next",
		Long: `Explain gives a verdict, and then findings with their evidence, the worst first.
It needs no back end. The apiserver's log is enough; the audit log and etcd's log
make the answer more exact.

` + pathsHelp,
		Example: `  klogspan explain apiserver.log audit.log etcd.log
  kubectl logs -n kube-system kube-apiserver-cp1 | klogspan explain -
  klogspan explain must-gather.tar.gz --format markdown > ticket.md`,
		Args: needPaths,
	}
	format := cmd.Flags().String("format", "text", "`form` of the output: text, markdown or json")
	all := cmd.Flags().Bool("all", false, "list every episode and startup, not one screen of them")
	ui := addUIFlag(cmd)
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		write, known := explainFormats[*format]
		if !known {
			return usageErrorf("--format %q is unknown: use text, markdown or json", *format)
		}
		collector := explain.Collector{Slow: logs.slow}
		summary, err := logs.read(cmd, paths, func(t *spans.Trace) error {
			collector.Add(t)
			return nil
		})
		if err != nil {
			return err
		}
		if summary.Err() == nil || summary.Traces > 0 {
			collector.EtcdLog, collector.Unread = summary.Stats.EtcdLines > 0, summary.Failed
			collector.WhyEmpty = summary.WhyEmpty()
			out := cmd.OutOrStdout()
			if err := write(out, collector.Result(), render.Options{All: *all, UI: *ui, Screen: term.ScreenOf(out)}); err != nil {
				return err
			}
		}
		summary.Print(cmd.ErrOrStderr())
		return summary.Err()
	}
	return cmd
}
