package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/output/export"
	"github.com/klogspan/klogspan/internal/term"
)

// destinationHelp ends the help of the commands that export.
const destinationHelp = `With neither --endpoint nor --output, spans go to OTEL_EXPORTER_OTLP_ENDPOINT,
or else to localhost. These standard variables apply too, each after the prefix
OTEL_EXPORTER_OTLP_: PROTOCOL, HEADERS, COMPRESSION, TIMEOUT, INSECURE,
CERTIFICATE, CLIENT_CERTIFICATE and CLIENT_KEY.`

// destinationFlags say where convert and follow send spans.
type destinationFlags struct{ export.Config }

func (f *destinationFlags) register(cmd *cobra.Command, outputUsage string) {
	flags := cmd.Flags()
	flags.StringVar(&f.Endpoint, "endpoint", "", "send to the OTLP receiver at `URL`; http:// is plain, https:// is TLS")
	flags.StringVar(&f.Protocol, "protocol", "", "speak `PROTOCOL` to it: grpc (default) or http/protobuf")
	flags.StringVarP(&f.Output, "output", "o", "", outputUsage)
	protocols := cobra.FixedCompletions([]string{export.GRPC, export.HTTP}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("protocol", protocols))
}

// registerForBatch suits a run that ends: it replaces its output, and gives up on an outage.
func (f *destinationFlags) registerForBatch(cmd *cobra.Command) {
	f.register(cmd, "write OTLP/JSON lines to `FILE` instead; - is stdout")
	cmd.Flags().DurationVar(&f.RetryFor, "retry-for", time.Minute, "give up on a back end that is down or busy for this long")
}

// registerForLive suits a run that goes on: it appends, and never gives up.
func (f *destinationFlags) registerForLive(cmd *cobra.Command) {
	f.register(cmd, "append OTLP/JSON lines to `FILE` instead; - is stdout")
	f.Append, f.RetryFor = true, export.Forever
}

// check finds the mistakes that show without opening anything.
func (f *destinationFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"endpoint", "output"} {
		// An unset shell variable must not send spans to some other place.
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usageErrorf("--%s is empty", name)
		}
	}
	if f.RetryFor < 0 {
		return usageErrorf("--retry-for cannot be negative")
	}
	return nil
}

// open returns the destination, which the caller must close. Its notices go to
// stderr, unless Notify has been set.
func (f *destinationFlags) open(cmd *cobra.Command) (*export.Exporter, error) {
	if err := f.check(cmd); err != nil {
		return nil, err
	}
	cfg := f.Config
	cfg.Stdout = cmd.OutOrStdout()
	if cfg.Notify == nil {
		cfg.Notify = func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "klogspan:", term.SafeLines(message)) }
	}
	exporter, err := export.Open(cfg)
	if errors.As(err, new(export.ConfigError)) {
		return nil, usageError{err}
	}
	return exporter, err
}
