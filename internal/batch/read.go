// Package batch converts logs that are complete, and sums up what was in them.
package batch

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/source"
	"github.com/klogspan/klogspan/spans"
)

// A Job says what to read.
type Job struct {
	// Paths are files, folders, archives, or "-" for Stdin.
	Paths []string
	// Options need no Notify, Spill or ReadAhead: Read sets those.
	Options converter.Options
	Stdin   io.Reader
	// Stderr takes progress, warnings and the names of unreadable inputs. It may be nil.
	Stderr io.Writer
}

// Read passes each trace in the job's logs to emit, one at a time. It stops with
// an error only if emit fails, ctx ends or there is no scratch space. An input
// that cannot be read is reported on Stderr and makes Summary.Err fail.
func Read(ctx context.Context, job Job, emit func(*spans.Trace) error) (*Summary, error) {
	if job.Stderr == nil {
		job.Stderr = io.Discard
	}
	summary := &Summary{Kinds: map[spans.Kind]int{}}
	job.Options.ReadAhead = true
	job.Options.Spill = func() (converter.Scratch, error) {
		f, err := os.CreateTemp("", "klogspan-")
		if err == nil {
			_ = os.Remove(f.Name())
		}
		return f, err
	}
	conv := converter.New(job.Options, func(t *spans.Trace) error {
		summary.add(t)
		return emit(t)
	})
	copyIn := func(name string, r io.Reader) (err error) {
		if strings.HasSuffix(name, ".gz") {
			if r, err = gzip.NewReader(r); err != nil {
				return err
			}
		}
		in, err := conv.Open(source.Describe(name))
		if err != nil {
			return err
		}
		defer in.Close()
		summary.Files++
		_, err = io.Copy(in, r)
		return err
	}
	for _, root := range job.Paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if root == "-" {
				return copyIn("stdin", job.Stdin)
			}
			if err != nil || entry.IsDir() {
				return err
			}
			f, err := os.Open(path)
			if err != nil {
				return err
			}
			defer f.Close()
			return copyIn(path, f)
		})
		if err != nil {
			summary.Failed++
			fmt.Fprintln(job.Stderr, "klogspan:", err)
		}
	}
	err := conv.Close()
	summary.Stats = conv.Stats()
	if err == nil {
		err = ctx.Err()
	}
	return summary, err
}
