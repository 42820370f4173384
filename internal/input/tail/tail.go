// Package tail reads growing log files through rotation. It knows a file by its
// text, so that a rename, a copy or compression does not make it a new one.
//
// Scan looks at the disk and works out where each known file now is. Feed
// passes new bytes on, one file of a log after another. Records says how far
// that has come.
package tail

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/klogspan/klogspan/converter"
)

// A Sink takes the bytes of one file. *converter.Input is one.
type Sink interface {
	io.WriteCloser
	Backlog() int
	CaughtUp()
	Checkpoint() converter.Checkpoint
}

// Config says what to follow.
type Config struct {
	// Globs are patterns, files or folders.
	Globs []string
	// Ignore lists files and folders that are never logs, such as our own output.
	Ignore []string
	// FromEnd passes over what the files hold when there is no earlier Position.
	FromEnd bool
	Open    func(converter.Source) (Sink, error)
	// Report hears of lost text and unreadable files.
	Report func(message string)
}

// A Position is all that a Tailer needs to go on where another stopped. Its
// JSON form is stored, so fields may be added but never changed.
type Position struct {
	Globs []string `json:"globs"`
	// Files has the files of each log from oldest to newest.
	Files []Record `json:"files"`
}

// A Record is what is remembered of one file.
type Record struct {
	// Name is the path under which the file was found, and Path the one at which
	// it was last seen. Path is empty once the file is known to be gone.
	Name string `json:"name"`
	Path string `json:"path,omitempty"`
	// Log is empty for a file that turned up too late to be read in its turn.
	Log        string               `json:"log,omitempty"`
	Print      Print                `json:"print"`
	Checkpoint converter.Checkpoint `json:"checkpoint"`
}

// Stats describe a Tailer's work.
type Stats struct {
	// Read counts uncompressed bytes, and Lag those on disk that are still unread.
	Read, Lag int64
	// Files counts the files that are being read or wait for their turn.
	Files int
	// Unreadable counts the paths that could not be read at the last Scan.
	Unreadable int
	// Losses counts the files that went away with text that was, or may have
	// been, unread. LostBytes is the part of that text which is known of.
	Losses, LostBytes int64
}

// A Tailer follows the files that some globs match, and their rotations.
type Tailer struct {
	cfg   Config
	files []*file
	// fresh and moved hold until the first Scan is through. They say that there
	// was no Position, or that it was for other globs.
	fresh, moved bool
	// unsettled asks for another close look, even if nothing changed.
	unsettled bool

	spots    map[string]*spot
	names    nameCache
	present  map[string]bool // logs that have some path on disk
	troubles troubles
	buf      []byte
	stats    Stats
}

// New returns a Tailer that goes on from a Position, which may be nil.
func New(cfg Config, from *Position) *Tailer {
	cfg.Globs, cfg.Ignore = slices.Clone(cfg.Globs), slices.Clone(cfg.Ignore)
	for i, path := range cfg.Ignore {
		cfg.Ignore[i] = absolute(path)
	}
	t := &Tailer{cfg: cfg, fresh: from == nil, unsettled: true, buf: make([]byte, chunkSize)}
	t.troubles.report = cfg.Report
	if from != nil {
		t.moved = !slices.Equal(from.Globs, t.globs())
		for _, r := range from.Files {
			t.files = append(t.files, &file{Record: r, offset: r.Checkpoint.Offset, gone: r.Path == ""})
		}
	}
	return t
}

// Advance notes the checkpoint that each open Sink has reached, and returns the
// Position. It is nil until a Scan has succeeded.
func (t *Tailer) Advance() *Position {
	if t.fresh || t.moved {
		return nil
	}
	p := &Position{Globs: t.globs(), Files: make([]Record, 0, len(t.files))}
	for _, f := range t.files {
		if f.sink != nil {
			if f.Checkpoint = f.sink.Checkpoint(); f.Checkpoint.Done {
				f.finish()
				t.unsettled = true
			}
		}
		p.Files = append(p.Files, f.Record)
	}
	return p
}

// Stats returns the figures so far.
func (t *Tailer) Stats() Stats {
	stats := t.stats
	stats.Unreadable = len(t.troubles.last)
	for _, f := range t.files {
		if f.wanted() && !f.gone {
			stats.Files++
			stats.Lag += max(0, f.Print.Size-f.offset)
		}
	}
	return stats
}

// Close releases the open files. It leaves the Sinks open.
func (t *Tailer) Close() {
	for _, f := range t.files {
		f.release()
	}
}

func (t *Tailer) globs() []string {
	globs := make([]string, len(t.cfg.Globs))
	for i, glob := range t.cfg.Globs {
		globs[i] = absolute(glob)
	}
	slices.Sort(globs)
	return globs
}

func (t *Tailer) lose(bytes int64, format string, args ...any) {
	t.stats.Losses++
	t.stats.LostBytes += bytes
	t.cfg.Report(fmt.Sprintf(format, args...))
}

// A file is one run of text, under whatever names it has had.
type file struct {
	Record
	// at is where the file is on disk. It is nil while that is not known.
	at *spot
	// misses counts the looks in a row that did not find the file.
	misses int
	// seen is false until this process has found the file.
	seen bool
	// gone is true once the search for it has been given up.
	gone bool

	offset   int64
	reader   *reader
	sink     Sink
	closed   bool
	lastRead time.Time
}

// wanted reports whether more of the file may have to be read.
func (f *file) wanted() bool { return !f.closed && !f.Checkpoint.Done }

// sought reports whether the file has moved, and may still be found.
func (f *file) sought() bool { return f.at == nil && f.misses < missesUntilGone }

// started reports whether some of the file has been passed on, in any process.
func (f *file) started() bool {
	return f.sink != nil || f.offset > 0 || f.Checkpoint.Done || len(f.Checkpoint.State) > 0
}

func (f *file) finish() {
	f.Checkpoint = converter.Checkpoint{Offset: f.offset, Done: true}
	f.sink, f.closed = nil, false
}

func (f *file) release() {
	if f.reader != nil {
		f.reader.close()
		f.reader = nil
	}
}

// troubles reports each problem once for as long as it lasts.
type troubles struct {
	report    func(string)
	now, last map[string]bool
}

func (t *troubles) add(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !t.now[message] && !t.last[message] {
		t.report(message)
	}
	if t.now == nil {
		t.now = map[string]bool{}
	}
	t.now[message] = true
}

func (t *troubles) turn() { t.last, t.now = t.now, nil }

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
