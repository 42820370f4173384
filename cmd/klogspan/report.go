package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/klogspan/klogspan/internal/output/jaeger"
	"github.com/klogspan/klogspan/internal/output/outfile"
	"github.com/klogspan/klogspan/internal/output/report"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/internal/term"
)

type reportFlags struct {
	output string
	open   bool
	ui     *jaeger.UI
	logs   *logFlags
}

func newReportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report PATH...",
		Short: "Write the whole incident as one HTML page that works offline",
		Long: `Report writes one HTML file with the diagnoses of explain, a timeline of all
servers and their traffic, the tables of top, and a waterfall for each slow
request. The page makes no network request. It holds the worst ` + term.Number(report.MaxRequests) + `
requests, with their log lines.

` + pathsHelp,
		Example: `  klogspan report apiserver.log audit.log --open
  klogspan report must-gather.tar.gz --output incident-4711.html`,
		Args: needPaths,
		RunE: f.run,
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "report.html", "write the page to this `file`; - is standard output")
	cmd.Flags().BoolVar(&f.open, "open", false, "open the page in the default browser")
	f.ui = addUIFlag(cmd)
	f.logs = addLogFlags(cmd)
	return cmd
}

func (f *reportFlags) run(cmd *cobra.Command, paths []string) error {
	if err := f.check(cmd, paths); err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	builder := report.NewBuilder()
	set, summary, err := f.logs.readFacts(cmd, paths, builder.Add)
	if err != nil {
		return err
	}
	summary.Print(stderr)
	if nothingRead(summary) {
		return summary.Err()
	}

	path := f.output
	if summary.Err() != nil && holdsEarlierOutput(path) {
		fmt.Fprintf(stderr, "Kept the earlier %s, since this run is incomplete.\n", term.Safe(path))
		path = partialName(path)
	}
	input := report.Input{Facts: set, Files: summary.Files, Notes: summary.Notes, UI: *f.ui, Anonymized: f.logs.anonymize.made != nil}
	page, err := builder.Page(cmd.Context(), input)
	if err != nil {
		return err
	}
	if err := savePage(cmd, page, path); err != nil {
		return err
	}
	for _, sentence := range page.LeftOut() {
		fmt.Fprintln(stderr, sentence)
	}
	if path != "-" {
		fmt.Fprintf(stderr, "Wrote %s.\n", term.Safe(path))
	}
	if f.open {
		openInBrowser(stderr, path)
	}
	return summary.Err()
}

// check finds what is wrong with the output before any time goes into reading.
func (f *reportFlags) check(cmd *cobra.Command, paths []string) error {
	stream := f.output == "-" || outfile.IsStream(f.output)
	_, err := os.Stat(f.output)
	existsUnasked := err == nil && !cmd.Flags().Changed("output")
	switch {
	case f.output == "":
		return usageErrorf("--output needs a file name")
	case f.open && stream:
		return usageErrorf("--open needs a file, and --output %s is not one", f.output)
	case existsUnasked && !report.IsPage(f.output):
		return usageErrorf("%s exists and is not a klogspan report: say where to write with --output", f.output)
	}
	job := batch.Job{Paths: paths, Stdin: cmd.InOrStdin()}
	for _, name := range []string{f.output, partialName(f.output)} {
		if !stream && report.IsPage(name) && !slices.Contains(paths, name) {
			continue // an earlier run may have left it in a folder of logs
		}
		if err := job.CheckOutput(cmd.Context(), name, cmd.OutOrStdout()); err != nil {
			return usageError{err}
		}
	}
	if stream {
		return nil
	}
	trial, err := outfile.Create(f.output)
	if err == nil {
		trial.Discard()
	}
	return err
}

func holdsEarlierOutput(path string) bool {
	earlier, err := os.Stat(path)
	return err == nil && earlier.Size() > 0 && !outfile.IsStream(path)
}

// partialName keeps the extension last, where a browser needs it.
func partialName(path string) string {
	ext := filepath.Ext(path)
	return strings.TrimSuffix(path, ext) + outfile.PartialSuffix + ext
}

func savePage(cmd *cobra.Command, page *report.Page, path string) error {
	if path == "-" {
		return page.Write(cmd.Context(), cmd.OutOrStdout())
	}
	file, err := outfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := page.Write(cmd.Context(), file); err != nil {
		return err
	}
	return file.Commit()
}

// openInBrowser only warns if it cannot: the page is written, and a server often has no browser.
func openInBrowser(stderr io.Writer, path string) {
	browser.Stdout, browser.Stderr = stderr, stderr
	if err := browser.OpenFile(path); err != nil {
		fmt.Fprintf(stderr, "Could not start a browser (%s). Open %s in one yourself.\n", term.Safe(err.Error()), term.Safe(path))
	}
}
