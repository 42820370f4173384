package tail

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/term"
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
	Log         string               `json:"log,omitempty"`
	Fingerprint Fingerprint          `json:"print"`
	Checkpoint  converter.Checkpoint `json:"checkpoint"`
}

// Stats describe a Tailer's work.
type Stats struct {
	// Read counts uncompressed bytes, and Lag those on disk that are still unread.
	Read, Lag int64
	// Files counts the files that are being read or wait for their turn.
	Files int
	// Known counts the files that are remembered, finished or not.
	Known int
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
	// firstRun and globsChanged hold until the first Scan is through. They say that
	// there was no Position, or that it was for other globs.
	firstRun, globsChanged bool
	// unsettled asks for another close look, even if nothing changed.
	unsettled bool

	snapshots map[string]*snapshot
	names     nameCache
	present   map[string]bool // logs that have some path on disk
	problems  problems
	buf       []byte
	stats     Stats
}

// New returns a Tailer that goes on from a Position, which may be nil.
func New(cfg Config, from *Position) *Tailer {
	cfg.Globs, cfg.Ignore = slices.Clone(cfg.Globs), slices.Clone(cfg.Ignore)
	for i, path := range cfg.Ignore {
		cfg.Ignore[i] = absolute(path)
	}
	t := &Tailer{cfg: cfg, firstRun: from == nil, unsettled: true, buf: make([]byte, chunkSize)}
	t.names = nameCache{map[string]*converter.Source{}, map[string]*converter.Source{}}
	t.problems = problems{report: cfg.Report, now: map[string]bool{}}
	if from != nil {
		t.globsChanged = !slices.Equal(from.Globs, t.globs())
		for _, r := range from.Files {
			f := &file{Record: r, offset: r.Checkpoint.Offset, gone: r.Path == ""}
			t.files = append(t.files, f)
			t.reportIfNeededAgain(f)
		}
	}
	return t
}

// reportIfNeededAgain deals with a file that went away while something that
// began in it, such as a long startup, was still open. The last run had that in
// memory, but this one would have to read it again.
func (t *Tailer) reportIfNeededAgain(f *file) {
	needed := f.Fingerprint.Size - f.offset
	if f.gone && f.wanted() && needed > 0 {
		t.lose(needed, "%s was rotated away before klogspan was restarted: a startup or other span was still open in its last %s, and those lines are lost to it",
			f.Name, term.Bytes(needed))
	}
}

// Advance notes the checkpoint that each open Sink has reached, and returns the
// Position. It is nil until a Scan has succeeded.
func (t *Tailer) Advance() *Position {
	if t.firstRun || t.globsChanged {
		return nil
	}
	p := &Position{Globs: t.globs(), Files: make([]Record, 0, len(t.files))}
	for _, f := range t.files {
		if f.sink != nil {
			f.Checkpoint = f.sink.Checkpoint()
			if f.Checkpoint.Done {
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
	stats.Known = len(t.files)
	stats.Unreadable = len(t.problems.last)
	for _, f := range t.files {
		if f.wanted() && !f.gone {
			stats.Files++
			stats.Lag += max(0, f.Fingerprint.Size-f.offset)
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

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
