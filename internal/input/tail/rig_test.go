package tail

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
)

// A rig drives a Tailer by a clock of its own, into sinks that keep their text.
type rig struct {
	t       testing.TB
	dir     string
	cfg     Config
	tailer  *Tailer
	now     time.Time
	sinks   []*sink
	reports []string
	stored  []byte
}

type sink struct {
	source   converter.Source
	text     []byte
	backlog  int
	closed   bool
	caughtUp bool
	// open says that a span which began at the first byte is unfinished.
	open bool
}

func (s *sink) Write(p []byte) (int, error) {
	if s.closed {
		return 0, os.ErrClosed
	}
	s.caughtUp = false
	s.text, s.backlog = append(s.text, p...), s.backlog+len(p)
	return len(p), nil
}
func (s *sink) Close() error { s.closed = true; return nil }
func (s *sink) Backlog() int { return s.backlog }
func (s *sink) CaughtUp()    { s.caughtUp = true }

func (s *sink) Checkpoint() converter.Checkpoint {
	if s.open {
		return converter.Checkpoint{State: []byte("{}")}
	}
	reached := converter.Checkpoint{Offset: int64(len(s.text)), Done: s.closed}
	if s.source.Resume != nil {
		reached.Offset += s.source.Resume.Offset
	}
	return reached
}

// newRig follows globs, which are relative to the rig's folder.
func newRig(t testing.TB, globs ...string) *rig {
	r := &rig{t: t, dir: t.TempDir(), now: time.Now()}
	r.follow(globs...)
	r.cfg.Report = func(message string) { r.reports = append(r.reports, message) }
	r.cfg.Open = func(src converter.Source) (Sink, error) {
		r.sinks = append(r.sinks, &sink{source: src})
		return r.sinks[len(r.sinks)-1], nil
	}
	t.Cleanup(r.stop)
	return r
}

func (r *rig) follow(globs ...string) {
	r.cfg.Globs = nil
	for _, glob := range globs {
		r.cfg.Globs = append(r.cfg.Globs, r.path(glob))
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	r.must(err)
	defer f.Close()
	_, err = f.WriteString(text)
	r.must(err)
}

func (r *rig) rename(from, to string) { r.must(os.Rename(r.path(from), r.path(to))) }
func (r *rig) remove(name string)     { r.must(os.Remove(r.path(name))) }

// scan starts a Tailer from the stored Position if none is running.
func (r *rig) scan() {
	if r.tailer == nil {
		var from *Position
		if r.stored != nil {
			r.must(json.Unmarshal(r.stored, &from))
		}
		r.tailer = New(r.cfg, from)
	}
	r.tailer.Scan(r.now)
}

// feed also stores a Position that has passed all that was read.
func (r *rig) feed() (more bool) {
	if r.tailer == nil {
		r.scan()
	}
	more, err := r.tailer.Feed(r.now)
	r.must(err)
	for _, s := range r.sinks {
		s.backlog = 0
	}
	r.stored, err = json.Marshal(r.tailer.Advance())
	r.must(err)
	return more
}

func (r *rig) settle() {
	for range 3 {
		r.scan()
		for more := true; more; {
			more = r.feed()
		}
	}
}

func (r *rig) stop() {
	if r.tailer != nil {
		r.tailer.Close()
		r.tailer = nil
	}
}

// text returns all that was read, sink by sink.
func (r *rig) text() string {
	var all strings.Builder
	for _, s := range r.sinks {
		all.Write(s.text)
	}
	return all.String()
}

// expect settles, and checks the text so far and a part of each report.
func (r *rig) expect(text string, reports ...string) {
	r.t.Helper()
	r.settle()
	if got := r.text(); got != text {
		i := 0
		for i < min(len(got), len(text)) && got[i] == text[i] {
			i++
		}
		r.t.Fatalf("read %d bytes, want %d; from byte %d: %.60q, want %.60q\nreports: %q", len(got), len(text), i, got[i:], text[i:], r.reports)
	}
	if len(r.reports) != len(reports) {
		r.t.Fatalf("reports: %q, want %q", r.reports, reports)
	}
	for i, part := range reports {
		if !strings.Contains(r.reports[i], part) {
			r.t.Fatalf("report %q lacks %q", r.reports[i], part)
		}
	}
}

// lines returns n different lines. A hundred are longer than a Fingerprint's windows.
func lines(label string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%s: line %d of this part of the log\n", label, i)
	}
	return text.String()
}
