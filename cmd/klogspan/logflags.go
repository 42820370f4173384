package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/output/outfile"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/spans"
)

// logFlags are the flags that every command takes: how to read the logs.
type logFlags struct {
	year                       int
	zone                       zoneValue
	since, until               boundValue
	service, instance, cluster string
	slow                       time.Duration
}

func addLogFlags(cmd *cobra.Command) *logFlags {
	f := &logFlags{}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&f.year, "year", 0, "`year` of each log's first line (default: read from the log)")
	flags.Var(&f.zone, "timezone", "`zone` of the logs' clocks, as Europe/Berlin or +05:30 (default: read from the log)")
	flags.Var(&f.since, "since", "keep traces that end at or after this `time`: RFC 3339, or \"2025-03-14 09:26\" in the log's zone")
	flags.Var(&f.until, "until", "keep traces that start at or before this `time`")
	flags.DurationVar(&f.slow, "slow", converter.DefaultSlow, "least length of an audit or httplog request that becomes a span; 0 for all")
	flags.StringVar(&f.service, "service-name", "", "set service.name to this `name` on every trace")
	flags.StringVar(&f.instance, "instance", "", "set service.instance.id to this `name` on every trace")
	flags.StringVar(&f.cluster, "cluster", "", "set k8s.cluster.name to this `name` on every trace")
	return f
}

// options checks the flags. Its errors are usage errors.
func (f *logFlags) options(ctx context.Context) (converter.Options, error) {
	opts := converter.Options{Year: f.year, Zone: f.zone.zone, Since: f.since.Bound, Until: f.until.Bound, Slow: f.slow}
	switch {
	case f.year != 0 && (f.year < 1970 || f.year > 2200):
		return opts, usageErrorf("--year %d is out of range: give all four digits, as in 2025", f.year)
	case f.slow < 0:
		return opts, usageErrorf("--slow %s is negative: use 0 to keep every request", f.slow)
	case f.since.Local == f.until.Local && !f.until.Time.IsZero() && f.until.Time.Before(f.since.Time):
		return opts, usageErrorf("--until %s is before --since %s", &f.until, &f.since)
	case f.slow == 0:
		opts.Slow = -1
	}

	var named []attribute.KeyValue
	for _, kv := range []attribute.KeyValue{
		semconv.ServiceName(f.service), semconv.ServiceInstanceID(f.instance), semconv.K8SClusterName(f.cluster),
	} {
		if kv.Value.AsString() != "" {
			named = append(named, kv)
		}
	}
	// No host or process detectors: the resource is the process that logged, not this one.
	res, err := resource.New(ctx, resource.WithFromEnv(), resource.WithAttributes(named...))
	if err != nil {
		return opts, usageErrorf("OTEL_RESOURCE_ATTRIBUTES must look like key=value,key=value: %w", err)
	}
	opts.Resource = res.Attributes()
	return opts, nil
}

// read passes each trace in paths to emit. Inputs that cannot be read do not
// stop it: finish the command's work, and then return the summary's Err.
func (f *logFlags) read(cmd *cobra.Command, paths []string, emit func(*spans.Trace) error) (*batch.Summary, error) {
	opts, err := f.options(cmd.Context())
	if err != nil {
		return nil, err
	}
	job := batch.Job{Paths: paths, Options: opts, Stdin: cmd.InOrStdin(), Stderr: cmd.ErrOrStderr()}
	return batch.Read(cmd.Context(), job, emit)
}

// needPaths is the Args of a command that reads PATHs.
func needPaths(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("name a log file, a folder or an archive, or - for standard input")
	}
	return nil
}

// pathsHelp is part of the help of each command that reads PATHs.
const pathsHelp = `A PATH is a file, a folder, an archive, or - for standard input. Apiserver, audit
and etcd logs are known by their content, and may come in any order.`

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
