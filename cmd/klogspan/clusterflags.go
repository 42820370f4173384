package main

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/klogspan/klogspan/internal/input/cluster"
	"github.com/klogspan/klogspan/internal/run/progress"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/internal/term"
)

// clusterFlags say how to reach a cluster.
type clusterFlags struct {
	set     *pflag.FlagSet
	request cluster.Request
	maxSize string
}

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	f := &clusterFlags{set: pflag.NewFlagSet("cluster", pflag.ContinueOnError)}
	f.set.SortFlags = false
	f.set.StringVar(&f.request.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default: as kubectl)")
	f.set.StringVar(&f.request.Context, "context", "", "`name` of the kubeconfig's context (default: its current one)")
	f.set.DurationVar(&f.request.Timeout, "request-timeout", cluster.DefaultTimeout, "give up on a request to the cluster after this much silence")
	f.set.StringVar(&f.maxSize, "max-log-size", humanize.Bytes(cluster.DefaultMaxSize), "fetch at most this `size` of each log")
	cmd.Flags().AddFlagSet(f.set)
	return f
}

// given returns the name of one of these flags that is on the command line, or "".
func (f *clusterFlags) given() (name string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

// check completes the request. Its errors are usage errors.
func (f *clusterFlags) check(since time.Time) error {
	size, err := humanize.ParseBytes(f.maxSize)
	switch {
	case err != nil || size == 0 || size >= math.MaxInt64/2:
		return usageErrorf("--max-log-size %q is no size: give one such as 500MB", f.maxSize)
	case f.request.Timeout <= 0:
		return usageErrorf("--request-timeout %s leaves no time: give one such as 30s", f.request.Timeout)
	case since.After(time.Now()):
		return usageErrorf("--since is %s UTC, which is still to come: add your offset, as in 10:27+02:00", since.UTC().Format(time.DateTime))
	}
	f.request.Since, f.request.MaxSize, f.request.UserAgent = since, int64(size), "klogspan/"+buildVersion()
	return nil
}

// fetch gets the logs from since on. The caller must close the Bundle.
func (f *clusterFlags) fetch(cmd *cobra.Command, since time.Time) (*cluster.Bundle, error) {
	if err := f.check(since); err != nil {
		return nil, err
	}
	var done cluster.Progress
	defer progress.New(cmd.ErrOrStderr()).Show(func() progress.Status {
		if done.Logs.Load() == 0 {
			return progress.Status{} // A credential plugin may be asking for a login.
		}
		text := fmt.Sprintf("Fetching %s: %s", term.Count(done.Logs.Load(), "log"), term.Bytes(done.Bytes.Load()))
		return progress.Status{Text: text, Done: done.Done.Load(), Total: done.Logs.Load()}
	})()
	return cluster.Fetch(cmd.Context(), f.request, &done)
}

// clusterPeriod fixes the period before any log has shown its zone. A time with
// no offset is then in the given zone or else in UTC, as all output is.
func clusterPeriod(p settings.Period, zone *time.Location) (since, until time.Time) {
	zone = cmp.Or(zone, time.UTC)
	now := time.Now().In(zone)
	from, to := p.Live(now)
	since = now.Add(-cluster.DefaultPeriod)
	if p.Until.IsSet() {
		until = settings.Instant(to, zone)
		if until.Before(now) {
			since = until.Add(-cluster.DefaultPeriod)
		}
	}
	if p.Since.IsSet() {
		since = settings.Instant(from, zone)
	}
	return since, until
}

// fetched is the line that says what came from the cluster.
func fetched(what *cluster.Bundle, since time.Time) string {
	return fmt.Sprintf("Fetched %s, since %s UTC.", term.Safe(what.String()), since.UTC().Format(time.DateTime))
}
