package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/output/outfile"
	"github.com/klogspan/klogspan/internal/run/follow"
	"github.com/klogspan/klogspan/internal/term"
)

const (
	fromBeginning = "beginning"
	fromEnd       = "end"
)

type followFlags struct {
	state, listen     string
	from              *string
	traces, diagnoses bool
	logs              *logFlags
	destination       destinationFlags
}

func newFollowCommand() *cobra.Command {
	var f followFlags
	cmd := &cobra.Command{
		Use:   "follow GLOB... --state DIR",
		Short: "Diagnose live logs, and stream their traces to a back end",
		Long: `Follow log files through rotation and restarts, and send their spans as they
finish. Every span is delivered at least once, however klogspan is stopped.

It also runs explain's rules on the last 15 minutes. Each diagnosis is a line of
JSON on stderr, a series at --listen's /metrics, and a trace once it has ended.

A GLOB is a file, a folder or a pattern, and need not match anything yet. Quote
patterns, so that later files match too. A lone - reads standard input, which
needs no --state. Never pipe the apiserver's own stderr into klogspan: a long
outage of the back end would then block the apiserver.

` + destinationHelp,
		Example: `  klogspan follow '/var/log/pods/kube-system_kube-apiserver-*/*/*.log*' \
    --state /var/lib/klogspan --endpoint http://localhost:4317
  klogspan follow audit.log etcd.log --state state --traces=false --listen :9464
  kubectl logs -f -n kube-system kube-apiserver-cp1 | klogspan follow -`,
		Args: f.check,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.state, "state", "", "keep the checkpoint in the folder `DIR`")
	f.from = addChoiceFlag(cmd, "from", fromBeginning, "`where` to start when there is no checkpoint yet", fromBeginning, fromEnd)
	flags.StringVar(&f.listen, "listen", "", "serve /metrics, /healthz and /readyz at `ADDR`, such as 127.0.0.1:9464")
	f.destination.registerForLive(cmd)
	flags.BoolVar(&f.traces, "traces", true, "send spans; with --traces=false there are only metrics and log lines")
	addDiagnosesFlag(cmd, &f.diagnoses)
	f.logs = addLiveLogFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagDirname("state"))
	return cmd
}

func (f *followFlags) check(cmd *cobra.Command, globs []string) error {
	pipe := slices.Contains(globs, "-")
	switch {
	case len(globs) == 0:
		return errors.New("name a log file, a folder or a quoted pattern, or - for standard input")
	case pipe && len(globs) > 1:
		return errors.New("- cannot be followed together with files: run one klogspan for each")
	case !pipe && f.state == "":
		return errors.New("--state is needed: name a folder in which to keep the checkpoint")
	case pipe && *f.from == fromEnd:
		return errors.New("--from end does not apply to standard input: use kubectl's --tail=0 or journalctl's -n 0")
	}
	for _, name := range []string{"endpoint", "protocol", "output"} {
		if !f.traces && cmd.Flag(name).Changed {
			return fmt.Errorf("--traces=false sends no spans, so it cannot be used with --%s", name)
		}
	}
	if f.listen != "" {
		_, port, _ := net.SplitHostPort(f.listen)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return fmt.Errorf("--listen %q is not HOST:PORT or :PORT", f.listen)
		}
	}
	if err := f.destination.check(cmd); err != nil {
		return err
	}
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
			return fmt.Errorf("%q is not a valid pattern: close each [ and {, or put \\ before it", glob)
		}
	}
	return nil
}

// checkOutput refuses to append spans to a log. Spans of an earlier run are no log.
func (f *followFlags) checkOutput(cmd *cobra.Command, globs []string) error {
	output := f.destination.Output
	info, err := os.Stat(output)
	hasText := err == nil && info.Size() > 0 && info.Mode().IsRegular()
	mayBeLog := hasText && !outfile.StartsWith(output, source.SpansStart)
	if output != "-" && !mayBeLog {
		return nil
	}
	paths := slices.Clone(globs)
	for _, glob := range globs {
		matches, _ := doublestar.FilepathGlob(glob)
		paths = append(paths, matches...)
	}
	return checkOutput(cmd, paths, output)
}

func (f *followFlags) run(cmd *cobra.Command, globs []string) error {
	opts, err := f.logs.options(cmd.Context())
	if err != nil {
		return err
	}
	if err := f.checkOutput(cmd, globs); err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		// Beside a control plane, memory is dearer than the little CPU that this costs.
		debug.SetGCPercent(50)
	}
	cfg := follow.Config{
		Globs:     globs,
		FromEnd:   *f.from == fromEnd,
		Options:   opts,
		Diagnoses: f.diagnoses,
		Metrics:   follow.NewMetrics(),
		Log:       slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)),
		Report:    func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "klogspan:", term.Safe(message)) },
	}
	cfg.Anonymizer, err = f.logs.anonymize.anonymizer()
	if err != nil {
		return err
	}
	if f.destination.Output != "" {
		cfg.Ignore = []string{f.destination.Output}
	}
	// The lock comes before all else, so that a second process disturbs nothing.
	if f.state != "" {
		cfg.State, err = follow.OpenState(f.state)
		if err != nil {
			return err
		}
		defer cfg.State.Close()
	}
	if f.traces {
		f.destination.OnRetry = cfg.Metrics.Retrying
		exporter, err := f.destination.open(cmd)
		if err != nil {
			return err
		}
		defer exporter.Close()
		cfg.Sender = exporter
	}

	if f.listen != "" {
		listener, err := net.Listen("tcp", f.listen)
		if err != nil {
			return fmt.Errorf("%w: choose another address for --listen", err)
		}
		defer cfg.Metrics.Serve(listener)()
		cfg.Report(fmt.Sprintf("metrics are at http://%s/metrics", listener.Addr()))
	}
	if globs[0] == "-" {
		return follow.Pipe(cmd.Context(), cmd.InOrStdin(), cfg)
	}
	return follow.Files(cmd.Context(), cfg)
}
