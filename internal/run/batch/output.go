package batch

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/output/outfile"
)

// CheckOutput fails if writing to output would change one of the job's inputs, under
// any of its names. The output "-" is stdout, which a shell may have aimed at a file.
func (job Job) CheckOutput(ctx context.Context, output string, stdout io.Writer) error {
	var info fs.FileInfo
	if file, ok := stdout.(*os.File); ok && output == "-" {
		info, _ = file.Stat()
		output = "standard output"
	} else {
		info, _ = os.Stat(output)
	}
	if info == nil || !info.Mode().IsRegular() {
		return nil
	}
	for _, input := range source.Find(ctx, job.Paths, job.Stdin).Files {
		if input.Info == nil || !os.SameFile(input.Info, info) {
			continue
		}
		// Spans that an earlier run left in an input folder are no input, and an
		// empty file there may be this output, which a shell has just made.
		if !input.Named && (info.Size() == 0 || outfile.StartsWith(input.Path, source.SpansStart)) {
			continue
		}
		switch input.Path {
		case output:
			return fmt.Errorf("%s is one of the inputs; write to another file", output)
		case source.Stdin:
			input.Path = "standard input"
		}
		return fmt.Errorf("%s is the same file as %s, one of the inputs; write to another file", output, input.Path)
	}
	return nil
}
