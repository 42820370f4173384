package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/output/outfile"
	"github.com/klogspan/klogspan/internal/run/progress"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/internal/term"
)

type collectFlags struct {
	output    string
	since     settings.Time
	anonymize bool
	cluster   *clusterFlags
}

func newCollectCommand() *cobra.Command {
	var f collectFlags
	cmd := &cobra.Command{
		Use:   "collect",
		Short: "Save a cluster's control-plane logs as a bundle that every command reads",
		Long: `Collect fetches the logs of every apiserver, etcd member, scheduler and controller
manager through your kubeconfig, with their previous runs, and the audit log where
that is allowed. It only reads from the cluster.

The bundle holds the logs as they are, with every name in them. To share a result,
read the bundle with --anonymize.`,
		Example: `  klogspan collect --output incident.tar.gz --since 30m
  klogspan explain incident.tar.gz`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.output, "output", "o", "", "write the bundle to this `file`; - is standard output (default: klogspan-TIME.tar.gz)")
	flags.Var(timeValue{&f.since}, "since", "fetch from this `time` on: 15m (ago), 10:27 (UTC), 10:27+02:00, or RFC 3339 (default 1h)")
	f.cluster = addClusterFlags(cmd)
	flags.BoolVar(&f.anonymize, "anonymize", false, "")
	cobra.CheckErr(flags.MarkHidden("anonymize")) // It is there to be refused with a reason.
	return cmd
}

func (f *collectFlags) run(cmd *cobra.Command, _ []string) error {
	if f.output == "" {
		f.output = "klogspan-" + time.Now().UTC().Format("20060102-150405") + ".tar.gz"
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	// The output is opened first, so that a bad path costs the cluster nothing.
	out := cmd.OutOrStdout()
	var file *outfile.File
	if f.output != "-" {
		var err error
		file, err = outfile.CreatePrivate(f.output)
		if err != nil {
			return err
		}
		defer file.Discard()
		out = file
	}

	since, _ := clusterPeriod(settings.Period{Since: f.since}, nil)
	bundle, err := f.cluster.fetch(cmd, since)
	if err != nil {
		return err
	}
	defer bundle.Close()
	stderr := cmd.ErrOrStderr()
	for _, log := range bundle.Unfetched() {
		progress.New(stderr).Say(log.String())
	}
	fmt.Fprintln(stderr, fetched(bundle, since))

	if err := bundle.Write(cmd.Context(), out); err != nil {
		return err
	}
	if file != nil {
		if err := file.Commit(); err != nil {
			return err
		}
		fmt.Fprintf(stderr, "Wrote %s.\n", term.Safe(f.output))
	}
	if bundle.Failed > 0 {
		return fmt.Errorf("%s could not be fetched in full", term.Count(bundle.Failed, "log"))
	}
	return nil
}

func (f *collectFlags) check(cmd *cobra.Command) error {
	if f.anonymize {
		return usageErrorf("a bundle holds whole logs, which cannot be anonymized: keep it, and share what `klogspan report BUNDLE --anonymize` makes of it")
	}
	if f.output == "-" && term.IsTerminal(cmd.OutOrStdout()) {
		return usageErrorf("a bundle is not text: redirect standard output, or name a file with --output")
	}
	if f.output == "-" || outfile.IsStream(f.output) {
		return nil
	}
	// The cluster forgets its logs, so an earlier bundle cannot be made again.
	if _, err := os.Lstat(f.output); err == nil {
		return usageErrorf("%s exists: remove it, or name another file with --output", f.output)
	}
	return nil
}
