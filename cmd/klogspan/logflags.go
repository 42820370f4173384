package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/output/outfile"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/spans"
)

// logFlags are the flags that every command takes: how to read the logs.
type logFlags struct {
	cmd      *cobra.Command
	year     int
	timezone string
	slow     time.Duration
	period   settings.Period
	names    settings.Names

	// These are only for logs that are complete.
	anonymize   *anonymizeFlags
	fromCluster bool
	cluster     *clusterFlags
}

// addLogFlags is for a command that reads logs that are complete.
func addLogFlags(cmd *cobra.Command) *logFlags {
	f := addLiveLogFlags(cmd)
	f.anonymize = addAnonymizeFlags(cmd)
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

// read passes each trace in paths to emit. Inputs that cannot be read do not
// stop it: finish the command's work, and then return the summary's Err.
func (f *logFlags) read(cmd *cobra.Command, paths []string, emit func(*spans.Trace) error) (*batch.Summary, error) {
	return f.readWithTraffic(cmd, paths, emit, nil)
}

// readWithTraffic is read, and also passes the counts of all requests to count.
// Either function may be nil.
func (f *logFlags) readWithTraffic(cmd *cobra.Command, paths []string, emit func(*spans.Trace) error, count func(*spans.Tally)) (*batch.Summary, error) {
	opts, err := f.options(cmd.Context())
	if err != nil {
		return nil, err
	}
	paceCollector()
	opts.Traffic = count
	if emit == nil {
		emit = func(*spans.Trace) error { return nil }
	}
	if name := f.cluster.given(); name != "" && !f.fromCluster {
		return nil, usageErrorf("--%s has no effect without --from-cluster", name)
	}
	job := batch.Job{Paths: paths, Options: opts, Period: f.period, Stdin: cmd.InOrStdin(), Stderr: cmd.ErrOrStderr()}
	job.Anonymizer, err = f.anonymize.anonymizer()
	if err != nil {
		return nil, err
	}
	if f.fromCluster {
		return f.readCluster(cmd, job, emit)
	}
	return batch.Read(cmd.Context(), job, emit)
}

var paceCollector = sync.OnceFunc(batch.CollectLessOften)

// readCluster fetches the bundle that collect would save, and reads that.
func (f *logFlags) readCluster(cmd *cobra.Command, job batch.Job, emit func(*spans.Trace) error) (*batch.Summary, error) {
	if len(job.Paths) > 0 {
		return nil, usageError{errPathsAndCluster}
	}
	since, until := clusterPeriod(f.period, job.Options.Zone)
	bundle, err := f.cluster.fetch(cmd, since)
	if err != nil {
		return nil, err
	}
	defer bundle.Close()
	if job.Anonymizer != nil {
		bundle.Context = ""
	}
	fmt.Fprintln(cmd.ErrOrStderr(), fetched(bundle, since))
	job.Fetched, job.Unfetched = bundle.Files(), bundle.Failed
	job.Period = settings.Period{Since: settings.At(since), Until: settings.At(until)}
	return batch.Read(cmd.Context(), job, emit)
}

// needPaths is the Args of a command that reads PATHs.
func needPaths(cmd *cobra.Command, args []string) error {
	fromCluster, _ := cmd.Flags().GetBool(fromClusterFlag)
	switch {
	case fromCluster && len(args) > 0:
		return errPathsAndCluster
	case !fromCluster && len(args) == 0:
		return errors.New("name a log file, a folder or an archive, or - for standard input; or use --from-cluster")
	}
	return nil
}

var errPathsAndCluster = errors.New("--from-cluster takes the place of PATH: to read both, save a bundle with klogspan collect, and name it too")

// pathsHelp is part of the help of each command that reads PATHs.
const pathsHelp = `A PATH is a file, a folder, an archive, or - for standard input. Apiserver, audit
and etcd logs are known by their content, and may come in any order. With
--from-cluster there is no PATH: the logs are fetched through your kubeconfig.`

// checkOutput refuses an output that would overwrite one of the inputs.
func checkOutput(cmd *cobra.Command, paths []string, output string) error {
	job := batch.Job{Paths: paths, Stdin: cmd.InOrStdin()}
	for _, name := range []string{output, output + outfile.PartialSuffix} {
		if err := job.CheckOutput(cmd.Context(), name, cmd.OutOrStdout()); err != nil {
			return usageError{err}
		}
	}
	return nil
}
