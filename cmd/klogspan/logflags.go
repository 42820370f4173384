package main

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/run/settings"
)

// logFlags are the flags that every command takes: how to read the logs.
type logFlags struct {
	cmd       *cobra.Command
	year      int
	timezone  string
	slow      time.Duration
	period    settings.Period
	names     settings.Names
	anonymize *anonymizeFlags

	// These are only for logs that are complete.
	fromCluster bool
	cluster     *clusterFlags
}

// addLogFlags is for a command that reads logs that are complete.
func addLogFlags(cmd *cobra.Command) *logFlags {
	f := addLiveLogFlags(cmd)
	cmd.Flags().BoolVar(&f.fromCluster, fromClusterFlag, false, "in place of PATH, read the control plane's logs through your kubeconfig: the last hour, or from --since")
	f.cluster = addClusterFlags(cmd)
	return f
}

const fromClusterFlag = "from-cluster"

// addLiveLogFlags is for a command that reads logs as they are written.
func addLiveLogFlags(cmd *cobra.Command) *logFlags {
	f := &logFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.year, "year", 0, "`year` of each log's first line (default: read from the log)")
	flags.Var(zoneValue{&f.timezone}, "timezone", "`zone` of the logs' clocks, as Europe/Berlin or +05:30 (default: read from the log)")
	flags.Var(timeValue{&f.period.Since}, "since", "keep what ends at or after this `time`: 15m (ago), 10:27 or \"2025-03-14 09:26\" (in the log's zone), or RFC 3339")
	flags.Var(timeValue{&f.period.Until}, "until", "keep what starts at or before this `time`")
	flags.DurationVar(&f.slow, "slow", converter.DefaultSlow, "least length of an audit or httplog request that becomes a span; 0 for all")
	flags.StringVar(&f.names.Service, "service-name", "", "set service.name to this `name` on every trace")
	flags.StringVar(&f.names.Instance, "instance", "", "set service.instance.id to this `name` on every trace")
	flags.StringVar(&f.names.Cluster, "cluster", "", "set k8s.cluster.name to this `name` on every trace")
	f.anonymize = addAnonymizeFlags(cmd)
	return f
}

// options checks the flags, and gives the options for logs that are still being
// written on this machine. Its errors are usage errors.
func (f *logFlags) options(ctx context.Context) (converter.Options, error) {
	opts, err := settings.Settings{Year: f.year, Timezone: f.timezone, Slow: f.slow}.Options(settings.CommandLine)
	if err != nil {
		return opts, usageError{err}
	}
	if err := f.period.Check(); err != nil {
		return opts, usageError{err}
	}
	opts.Since, opts.Until = f.period.Live(time.Now().In(cmp.Or(opts.Zone, time.Local)))

	exports := f.cmd.Flag("endpoint") != nil
	opts.Resource, err = f.names.Resource(ctx, exports)
	if err != nil {
		return opts, usageError{err}
	}
	return opts, nil
}
