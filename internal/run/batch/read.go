// Package batch converts logs that are complete, and sums up what was in them.
package batch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/anonymize"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/run/progress"
	"github.com/klogspan/klogspan/internal/run/settings"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// maxFailures is how many unreadable inputs are named; the rest are counted.
const maxFailures = 20

// A Job says what to read.
type Job struct {
	// Paths are files, folders, archives, or "-" for Stdin.
	Paths []string
	// Fetched are files that came from a cluster, and Unfetched counts those that did not come.
	Fetched   []source.File
	Unfetched int
	// Options need no Notify, Spill, ReadAhead, Since or Until: Read sets those.
	Options converter.Options
	Period  settings.Period
	// Anonymizer, if set, is applied to all that leaves Read: traces, tallies, the Summary and messages.
	Anonymizer *anonymize.Anonymizer
	Stdin      io.Reader
	// Stderr takes progress, warnings and the names of unreadable inputs. It may be nil.
	Stderr io.Writer
}

// Read passes each trace in the job's logs to emit, one at a time. It stops with
// an error only if emit fails, ctx ends or there is no scratch space. An input
// that cannot be read is reported on Stderr and makes Summary.Err fail.
func Read(ctx context.Context, job Job, emit func(*spans.Trace) error) (*Summary, error) {
	console := progress.New(cmp.Or(job.Stderr, io.Discard))
	listing := source.Find(ctx, job.Paths, job.Stdin)
	listing.Files = append(listing.Files, job.Fetched...)
	if job.readsTerminal() {
		console.Say("reading from the terminal: paste the log, then press Ctrl-D on an empty line")
	}

	var first, last time.Time
	if job.Period.Undated() {
		closeCopies, err := copyPipes(ctx, &listing, job.Stdin)
		defer closeCopies()
		if err != nil {
			return nil, err
		}
		first, last, err = job.rangeOfLogs(ctx, listing, console)
		if err != nil {
			return nil, err
		}
	}
	job.Options.Since, job.Options.Until = job.Period.Within(first, last)

	r := newRun(job, console, console.Say)
	err := r.read(ctx, listing, emit)
	return r.summary, err
}

func (job Job) readsTerminal() bool {
	return slices.Contains(job.Paths, source.Stdin) && term.IsTerminal(job.Stdin)
}

// A run is the source.Sink that feeds one Converter.
type run struct {
	job       Job
	emit      func(*spans.Trace) error
	converter *converter.Converter // made by the first Open
	console   *progress.Console
	say       func(message string)
	meter     meter
	saidQuiet sync.Once

	mu      sync.Mutex // guards what follows, but not the summary's counts of traces
	summary *Summary
	notes   notes
	unseen  unseen
	empty   []source.Log
	scratch []io.Closer
}

func newRun(job Job, console *progress.Console, say func(string)) *run {
	summary := &Summary{Failed: job.Unfetched, Kinds: map[spans.Kind]int{}, options: job.Options}
	return &run{job: job, console: console, say: say, summary: summary}
}

func (r *run) read(ctx context.Context, listing source.Listing, emit func(*spans.Trace) error) error {
	r.emit = func(t *spans.Trace) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		t = r.job.Anonymizer.Trace(t)
		r.summary.add(t)
		r.meter.traces.Add(1)
		return emit(t)
	}
	r.summary.Skipped = listing.Skipped
	for _, err := range listing.Errors {
		r.Fail(err)
	}
	if err := r.convert(ctx, listing.Files); err != nil {
		return err
	}
	r.summary.Notes, r.summary.Unseen = r.notes.lines(), r.unseen.list(r.job.Anonymizer)
	for _, note := range r.summary.Notes {
		r.say(note)
	}
	r.summary.anonymizer = r.job.Anonymizer
	return r.job.Anonymizer.Err()
}

func (r *run) convert(ctx context.Context, files []source.File) error {
	r.meter.total = totalSize(files)
	if !r.job.readsTerminal() { // A bar would be in the way of typing.
		defer r.console.Show(r.meter.status)()
	}
	defer r.closeScratch()

	err := source.Read(ctx, files, r.job.Stdin, r)
	if r.converter == nil {
		return err
	}
	if err == nil {
		r.meter.merging.Store(true)
		err = r.converter.Close()
	}
	logs := r.converter.Logs()
	r.countEmpty(logs)
	r.summary.Stats, r.summary.Logs = r.converter.Stats(), r.job.Anonymizer.Logs(logs)
	return err
}

// countEmpty counts an empty file as a log if the converter could tell whose it is.
func (r *run) countEmpty(logs []spans.Log) {
	listed := map[string]bool{}
	for _, log := range logs {
		listed[log.File] = true
	}
	for _, file := range r.empty {
		if file.Named { // It may be what a command that failed has left.
			r.note(converter.Diagnostic{File: file.Name, Message: isEmpty})
		}
		if listed[file.Name] {
			r.summary.Files++
			continue
		}
		r.summary.Skipped++
		if file.Named {
			r.unseen.add(unseenFile(model.Skipped, file.Name, isEmpty))
		}
	}
}

func (r *run) closeScratch() {
	for _, scratch := range r.scratch {
		_ = scratch.Close() // the converter has closed it already, unless the run failed
	}
}

func (r *run) Open(log source.Log) (io.WriteCloser, error) {
	if r.converter == nil {
		opts := r.job.Options
		opts.ReadAhead, opts.Spill, opts.Notify = !log.Alone, r.spill, r.notify
		if count := opts.Traffic; count != nil {
			opts.Traffic = func(t *spans.Tally) { count(r.job.Anonymizer.Tally(t)) }
		}
		r.converter = converter.New(opts, r.emit)
	}
	in, err := r.converter.Open(log.Source)
	return &input{Input: in, run: r, log: log, empty: true}, err
}

func (r *run) spill() (converter.Scratch, error) {
	temp, err := source.NewTemp()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scratch = append(r.scratch, temp)
	return temp, nil
}

func (r *run) notify(d converter.Diagnostic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(d)
}

// note must be called with mu held.
func (r *run) note(d converter.Diagnostic) { r.notes.add(r.job.Anonymizer.Diagnostic(d)) }

func (r *run) Skip(name, hint string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.Skipped++
	if hint != "" {
		r.note(converter.Diagnostic{File: name, Message: hint})
		r.unseen.add(unseenFile(model.Skipped, name, hint))
	}
}

func (r *run) Fail(err *source.Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	log := unseenFile(model.Unreadable, err.Name, err.Err.Error())
	r.unseen.add(log)
	r.summary.Failed++
	if r.summary.Failed <= maxFailures {
		r.say(r.job.Anonymizer.Unseen(log).String())
	}
}

func (r *run) Collected(m source.Manifest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.collectedSince = m.Since
	for _, log := range m.Unfetched {
		log.Why = model.Unfetched
		r.unseen.add(log)
		r.say(r.job.Anonymizer.Unseen(log).String())
	}
}

func (r *run) Progress(bytes int64) { r.meter.done.Add(bytes) }

func (r *run) Waiting(name string) {
	if r.job.readsTerminal() {
		return
	}
	r.saidQuiet.Do(func() {
		r.say(fmt.Sprintf("%s has gone quiet but is still open; waiting for its end. For a live log, use: klogspan follow -", r.job.Anonymizer.File(name)))
	})
}

// An input counts itself, once it is known whether it was a log.
type input struct {
	*converter.Input
	run   *run
	log   source.Log
	empty bool
}

func (in *input) Write(p []byte) (int, error) {
	in.empty = in.empty && len(p) == 0
	return in.Input.Write(p)
}

func (in *input) Close() error {
	err := in.Input.Close()
	recognised := in.Recognised()
	in.run.mu.Lock()
	defer in.run.mu.Unlock()
	if in.empty {
		in.run.empty = append(in.run.empty, in.log)
		return err
	}
	in.run.unseen.noteFile(in.log.Source, recognised)
	if recognised {
		in.run.summary.Files++
		return err
	}
	in.run.summary.Skipped++
	if in.log.Named {
		in.run.note(converter.Diagnostic{File: in.log.Name, Message: noKnownLines})
		in.run.unseen.add(unseenFile(model.Skipped, in.log.Name, noKnownLines))
	}
	return err
}
