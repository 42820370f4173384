package main

import (
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/output/outfile"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/spans"
)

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

// nothingRead reports whether every input failed, so that a result would only mislead.
func nothingRead(summary *batch.Summary) bool { return summary.Err() != nil && summary.Files == 0 }

var paceCollector = sync.OnceFunc(batch.CollectLessOften)

// readCluster fetches the bundle that collect would save, and reads that.
func (f *logFlags) readCluster(cmd *cobra.Command, job batch.Job, emit func(*spans.Trace) error) (*batch.Summary, error) {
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
		return errors.New("--from-cluster takes the place of PATH: to read both, save a bundle with klogspan collect, and name it too")
	case !fromCluster && len(args) == 0:
		return errors.New("name a log file, a folder or an archive, or - for standard input; or use --from-cluster")
	}
	return nil
}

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
