package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/output/show"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show PATH...",
		Short: "Draw the slowest traces as waterfalls in the terminal",
		Long: `Show draws the slowest requests as waterfalls, and lists startups, incidents and
slow etcd operations. It needs no server.

` + pathsHelp,
		Example: `  klogspan show apiserver.log audit.log
  klogspan show /var/log/pods --since "2025-03-14 09:00" --limit 20
  klogspan show apiserver.log --trace 5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d901`,
		Args: needPaths,
	}
	var selection show.Selection
	cmd.Flags().StringVar(&selection.ID, "trace", "", "draw one trace in full, by its audit `ID`, block ID, or 8 or more digits of its trace ID")
	cmd.Flags().IntVarP(&selection.Limit, "limit", "n", show.DefaultLimit, "show the `N` slowest traces of each sort; 0 draws them all")
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if selection.Limit < 0 {
			return usageErrorf("--limit %d is negative: use 0 for all", selection.Limit)
		}
		if selection.ID == "" && cmd.Flag("trace").Changed {
			return usageErrorf("--trace is empty")
		}
		summary, err := logs.read(cmd, paths, func(t *spans.Trace) error {
			selection.Add(t)
			return nil
		})
		if err != nil {
			return err
		}
		if err := selection.Draw(cmd.OutOrStdout(), term.ScreenOf(cmd.OutOrStdout()), summary.Logs); err != nil {
			return err
		}
		summary.Print(cmd.ErrOrStderr())
		if selection.ID != "" && selection.Empty() {
			return fmt.Errorf("no trace has the ID %q; if it is that of a fast request in an audit log, add --slow 0", selection.ID)
		}
		return summary.Err()
	}
	return cmd
}
