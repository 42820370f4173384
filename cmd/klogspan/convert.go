package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/term"
)

func newConvertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert PATH...",
		Short: "Send the traces in logs to Jaeger, Tempo or any OTLP receiver, or to a file",
		Long: `Convert rebuilds logs as OpenTelemetry spans, at their original times, and
exports them.

` + pathsHelp + "\n\n" + destinationHelp,
		Example: `  klogspan convert apiserver.log audit.log --ui http://localhost:16686
  klogspan convert must-gather.tar.gz --endpoint https://tempo.example.com:4317
  kubectl logs -n kube-system kube-apiserver-cp1 | klogspan convert - -o spans.jsonl`,
		Args: needPaths,
	}
	var dest destinationFlags
	dest.registerForBatch(cmd)
	ui := addUIFlag(cmd)
	logs := addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return convert(cmd, paths, logs, &dest, ui) }
	return cmd
}

func convert(cmd *cobra.Command, paths []string, logs *logFlags, dest *destinationFlags, ui *jaeger.UI) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	if _, err := logs.options(ctx); err != nil {
		return err // before the wait for a back end
	}
	if err := checkOutput(cmd, paths, dest.Output); err != nil {
		return err
	}
	exporter, err := dest.open(cmd)
	if err != nil {
		return err
	}
	defer exporter.Close()
	if err := exporter.Check(ctx); err != nil {
		return err
	}

	stream := exporter.Stream(ctx)
	stream.Rewrite = ui.Import.Rename
	summary, readErr := logs.read(cmd, paths, stream.Add)
	result, sendErr := stream.Close()
	if readErr != nil {
		return cmp.Or(sendErr, readErr) // the stream's error says how many spans were lost
	}
	summary.Print(stderr)
	if sendErr != nil {
		return sendErr
	}

	if summary.Err() != nil {
		if summary.Traces == 0 {
			return summary.Err()
		}
		if exporter.SpareEarlier() {
			fmt.Fprintf(stderr, "Kept the earlier %s, since this run is incomplete.\n", term.Safe(dest.Output))
		}
	}
	if err := exporter.Commit(); err != nil {
		return err
	}
	if result.Sent > 0 {
		verb := "Sent"
		if dest.Output != "" {
			verb = "Wrote"
		}
		fmt.Fprintf(stderr, "%s %s to %s.\n", verb, term.Count(result.Sent, "span"), term.Safe(exporter.String()))
	}
	summary.PrintLinks(stderr, ui)
	return summary.Err()
}
