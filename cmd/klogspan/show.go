package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show PATH...",
		Short:   "Draw traces as waterfalls in the terminal",
		Example: `  klogspan show apiserver.log`,
		Args:    needPaths,
	}
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		summary, err := logs.read(cmd, paths, func(t *spans.Trace) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), t.ID, term.Duration(t.Root.Duration()), term.Safe(t.Root.Name))
			return err
		})
		if err != nil {
			return err
		}
		summary.Print(cmd.ErrOrStderr())
		return summary.Err()
	}
	return cmd
}
