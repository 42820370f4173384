package tail

import (
	"errors"
	"os"
	"time"

	"github.com/klogspan/klogspan/internal/input/source"
)

const (
	chunkSize = 64 << 10
	// MaxBacklog is how far a Sink is fed ahead of what it has converted.
	MaxBacklog = 1 << 20
	// logBudget bounds what one Feed reads of one log, and so the time it takes.
	logBudget = 32 << 20
	// logFiles bounds the files that one Feed begins to read in one log. The last
	// of them counts as full, so that the log does not seem to have caught up.
	logFiles = 64
	// linger is how long the last file of a log that has left the disk is kept open after its last line.
	linger = time.Minute
)

// A turn is one log's share of a Feed.
type turn struct {
	bytes, files int
	// behind is true if an earlier file has more to give.
	behind bool
	// drained has the earlier files that were read to their end.
	drained []*file
}

// Feed writes to each Sink what its file has gained. It reports whether there
// is more to write as soon as the Sinks have room.
func (t *Tailer) Feed(now time.Time) (more bool, err error) {
	turns := map[string]*turn{}
	before := t.stats.Read
	for _, f := range t.files {
		if !f.wanted() {
			continue
		}
		log := turns[f.Log]
		if log == nil || f.Log == "" {
			log = &turn{}
			turns[f.Log] = log
		}
		if f.sink == nil {
			if !f.started() && log.behind {
				continue
			}
			if err := t.begin(f, now); err != nil {
				return false, err
			}
			log.files++
		}
		// Only now that the log has another input may its earlier ones end.
		for _, earlier := range log.drained {
			if err := earlier.end(); err != nil {
				return false, err
			}
		}
		log.drained = nil

		outcome, err := t.feedFile(f, log, now)
		if err != nil {
			return false, err
		}
		more = more || outcome == full
		log.behind = log.behind || outcome != drained
		if outcome != full {
			f.sink.CaughtUp()
		}
		if outcome != drained {
			continue
		}
		idle := now.Sub(f.lastRead) >= linger
		logIsOver := f.Log == "" || !t.present[f.Log]
		if idle && logIsOver {
			if err := f.end(); err != nil {
				return false, err
			}
			continue
		}
		if idle && f.at == nil && f.reader != nil {
			f.release() // lets the disk reclaim a deleted file
			t.unsettled = true
		}
		log.drained = append(log.drained, f)
	}
	return more && t.stats.Read > before, nil
}

func (t *Tailer) begin(f *file, now time.Time) error {
	src := source.Describe(f.Name)
	src.Log, src.Part = f.Log, 0 // the order of opening is the order of the log
	if f.at != nil {
		src.Modified = f.at.info.ModTime()
	}
	if f.started() {
		src.Resume = new(f.Checkpoint)
	}
	sink, err := t.cfg.Open(src)
	if err != nil {
		return err
	}
	f.sink, f.lastRead = sink, now
	return nil
}

// An outcome says why feedFile stopped.
type outcome int

const (
	drained   outcome = iota // the file has no more for now
	full                     // the Sink or the turn has no room
	displaced                // the file must be found again
)

func (t *Tailer) feedFile(f *file, log *turn, now time.Time) (outcome, error) {
	for f.sink.Backlog() < MaxBacklog && log.bytes < logBudget {
		text, err := t.read(f)
		switch {
		case err != nil:
			return displaced, nil
		case len(text) == 0 && log.files >= logFiles:
			// A Sink looks at a short file only when it has caught up. Writing nothing
			// then tells it that the log has more to come.
			f.sink.CaughtUp()
			_, err := f.sink.Write(nil)
			return full, err
		case len(text) == 0:
			return drained, nil
		}
		if _, err := f.sink.Write(text); err != nil {
			return full, err
		}
		f.offset += int64(len(text))
		f.lastRead = now
		log.bytes += len(text)
		t.stats.Read += int64(len(text))
	}
	return full, nil
}

// read returns f's next text, from the file that is held open for as long as
// that has any, and then from where the last Scan found it.
func (t *Tailer) read(f *file) (text []byte, err error) {
	if f.reader != nil {
		text, err = f.reader.next(t.buf, f.offset, &f.Fingerprint)
		elsewhere := f.at != nil && !os.SameFile(f.reader.info, f.at.info)
		if len(text) > 0 || err == nil && !elsewhere {
			return text, nil
		}
		f.release()
		if !elsewhere {
			return nil, t.loseTrack(f, err)
		}
	}
	switch {
	case f.gone:
		return nil, nil
	case f.at == nil:
		return nil, errMoved
	}
	f.reader, err = openReader(f.at.path, f.at.info)
	if err == nil {
		text, err = f.reader.next(t.buf, f.offset, &f.Fingerprint)
	}
	if err != nil {
		f.release()
		return nil, t.loseTrack(f, err)
	}
	return text, nil
}

// loseTrack makes the next Scan look for f afresh.
func (t *Tailer) loseTrack(f *file, err error) error {
	if !errors.Is(err, errMoved) {
		t.problems.add("%s: %v: will keep trying", f.Path, err)
	}
	delete(t.snapshots, f.Path)
	f.at, f.misses, t.unsettled = nil, 0, true
	return err
}
