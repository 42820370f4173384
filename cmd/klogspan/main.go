// Command klogspan rebuilds Kubernetes control-plane logs as OpenTelemetry traces.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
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
	// The first signal asks the command to finish, and a later one ends the process.
	// timeout(1) sends its signal twice at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(250*time.Millisecond, stop) })

	root := newRootCommand()
	addCompletion(root)
	ran := false
	for _, cmd := range root.Commands() {
		runE := cmd.RunE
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
