// Command klogspan rebuilds Kubernetes control-plane logs as OpenTelemetry traces.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // --timezone must work in an image that has no zone files

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/term"
)

const (
	exitDone   = 0
	exitFailed = 1 // something could not be read or delivered
	exitUsage  = 2
	exitGate   = 3 // the logs were read, and failed --fail-on
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := untilSignalled()
	defer stop()

	root := newRootCommand()
	addCompletion(root)
	addHelp(root)
	if isKubectlPlugin(os.Args[0]) {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl klogspan"}
	}
	ran := false
	for _, cmd := range root.Commands() {
		runE := cmd.RunE
		if runE == nil {
			continue
		}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			ran = true
			return runE(cmd, args)
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "klogspan:", term.SafeLines(err.Error()))
	if errors.As(err, new(gateError)) {
		return exitGate
	}
	if ran && !errors.As(err, new(usageError)) {
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitUsage
}

func isKubectlPlugin(program string) bool {
	return strings.TrimSuffix(filepath.Base(program), ".exe") == "kubectl-klogspan"
}

// untilSignalled returns a context that the first signal ends, which asks the
// command to finish. A later signal ends the process.
func untilSignalled() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		// timeout(1) sends its signal twice at once.
		time.AfterFunc(250*time.Millisecond, stop)
		// A write to a pipe that nobody reads cannot be interrupted.
		time.AfterFunc(9*time.Second, func() { os.Exit(exitFailed) })
	})
	return ctx, stop
}

// addHelp adds cobra's own command, which would answer an unknown topic with success.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, rest, err := root.Find(topic)
		if err == nil && len(rest) > 0 {
			err = fmt.Errorf("there is no help on %q", strings.Join(topic, " "))
		}
		return err
	}
}

// A gateError says why the logs failed --fail-on.
type gateError struct{ error }

func gateErrorf(format string, args ...any) error {
	return gateError{fmt.Errorf(format, args...)}
}

// A usageError is a mistake on the command line that only a command's RunE can see.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
