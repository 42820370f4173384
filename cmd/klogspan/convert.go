package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/diagnosis"
	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

func newConvertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert PATH...",
		Short: "Send the traces in logs to Jaeger, Tempo or any OTLP receiver, or to a file",
		Long: `Convert rebuilds logs as OpenTelemetry spans, at their original times, and
exports them. Each diagnosis that explain would give is a trace too, which
shows the cause and the requests that it held up.

` + pathsHelp + "\n\n" + destinationHelp,
		Example: `  klogspan convert apiserver.log audit.log --ui http://localhost:16686
  klogspan convert must-gather.tar.gz --endpoint https://tempo.example.com:4317
  kubectl logs -n kube-system kube-apiserver-cp1 | klogspan convert - -o spans.jsonl`,
		Args: needPaths,
	}
	f := &convertFlags{}
	f.destination.registerForBatch(cmd)
	addDiagnosesFlag(cmd, &f.diagnoses)
	f.ui = addUIFlag(cmd)
	f.logs = addLogFlags(cmd)
	cmd.RunE = f.run
	return cmd
}

type convertFlags struct {
	destination destinationFlags
	diagnoses   bool
	ui          *jaeger.UI
	logs        *logFlags
}

func addDiagnosesFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "diagnoses", true, "send each diagnosis as a trace too; --diagnoses=false leaves those out")
}

func (f *convertFlags) run(cmd *cobra.Command, paths []string) error {
	ctx, stderr, output := cmd.Context(), cmd.ErrOrStderr(), f.destination.Output
	opts, err := f.logs.options(ctx)
	if err != nil {
		return err // before the wait for a back end
	}
	if err := checkOutput(cmd, paths, output); err != nil {
		return err
	}
	exporter, err := f.destination.open(cmd)
	if err != nil {
		return err
	}
	defer exporter.Close()
	if err := exporter.Check(ctx); err != nil {
		return err
	}

	stream := exporter.Stream(ctx)
	stream.Rewrite = f.ui.Import.Rename
	summary, diagnoses, readErr := f.read(cmd, paths, opts.Resource, stream.Add)
	result, sendErr := stream.Close()
	if readErr != nil {
		return cmp.Or(sendErr, readErr) // the stream's error says how many spans were lost
	}
	summary.Print(stderr)
	if sendErr != nil {
		return sendErr
	}

	if summary.Err() != nil {
		if summary.Traces+len(diagnoses) == 0 {
			return summary.Err()
		}
		if exporter.SpareEarlier() {
			fmt.Fprintf(stderr, "Kept the earlier %s, since this run is incomplete.\n", term.Safe(output))
		}
	}
	if err := exporter.Commit(); err != nil {
		return err
	}
	if result.Sent > 0 {
		f.printSent(stderr, exporter.String(), result.Sent, len(diagnoses))
	}
	printDiagnoses(stderr, diagnoses, f.ui)
	summary.PrintLinks(stderr, f.ui)
	if result.Sent > 0 && output == "" && f.ui.Import == "" {
		fmt.Fprintln(stderr, "To send these logs again with others, or with other flags, add --import NAME: a back end cannot replace spans.")
	}
	return summary.Err()
}

// read passes the logs' traces to emit, and then those of their diagnoses, which it returns too.
func (f *convertFlags) read(cmd *cobra.Command, paths []string, resource []attribute.KeyValue, emit func(*spans.Trace) error) (*batch.Summary, []*spans.Trace, error) {
	if !f.diagnoses {
		summary, err := f.logs.read(cmd, paths, emit)
		return summary, nil, err
	}
	set, summary, err := f.logs.readFacts(cmd, paths, emit)
	if err != nil {
		return nil, nil, err
	}
	anonymizer, err := f.logs.anonymize.anonymizer()
	if err != nil {
		return nil, nil, err
	}
	diagnoses := diagnosis.Traces(explain.Explain(set), anonymizer.Resource(resource))
	for _, t := range diagnoses {
		if err := emit(t); err != nil {
			return nil, nil, err
		}
	}
	return summary, diagnoses, nil
}

func (f *convertFlags) printSent(w io.Writer, destination string, spans, diagnoses int) {
	verb, among := "Sent", ""
	if f.destination.Output != "" {
		verb = "Wrote"
	}
	switch {
	case diagnoses == 1:
		among = ", with 1 diagnosis"
	case diagnoses > 1:
		among = fmt.Sprintf(", with %s diagnoses", term.Number(diagnoses))
	}
	fmt.Fprintf(w, "%s %s to %s%s.\n", verb, term.Count(spans, "span"), term.Safe(destination), among)
}

// printDiagnoses names the worst diagnosis, and links to it and to the others.
func printDiagnoses(w io.Writer, diagnoses []*spans.Trace, ui *jaeger.UI) {
	if len(diagnoses) == 0 {
		return
	}
	worst := diagnoses[0]
	severity := worst.Root.Value(model.KeySeverity).AsString()
	fmt.Fprintf(w, "Worst (%s): %s\n", severity, term.Safe(worst.Root.Name))
	if ui.String() == "" {
		return
	}
	fmt.Fprintf(w, "Diagnosis: %s\n", ui.Trace(worst.ID))
	if len(diagnoses) > 1 {
		first := slices.MinFunc(diagnoses, func(a, b *spans.Trace) int { return a.Root.Start.Compare(b.Root.Start) })
		last := slices.MaxFunc(diagnoses, func(a, b *spans.Trace) int { return a.Root.End.Compare(b.Root.End) })
		fmt.Fprintf(w, "All diagnoses: %s\n", ui.Search(diagnosis.Service, first.Root.Start, last.Root.End))
	}
}
