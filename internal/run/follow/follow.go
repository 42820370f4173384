// Package follow converts live logs and delivers their spans at least once.
//
// It works in rounds: read, convert, and put the traces and a checkpoint in the
// outbox. A checkpoint is saved only when every span before it is acknowledged,
// or is in the queue on disk.
package follow

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/anonymize"
	"github.com/klogspan/klogspan/internal/input/tail"
	"github.com/klogspan/klogspan/internal/term"
)

const (
	// Files are polled, which works on every file system. Rounds come faster for
	// a while after new text, when a finished block may be waiting to go out.
	idlePoll = 250 * time.Millisecond
	busyPoll = 100 * time.Millisecond
	busyFor  = time.Second

	scanEvery       = 450 * time.Millisecond
	checkpointEvery = time.Second
	// A scan takes about 15 µs a file. With more than fewFiles, this pause after
	// each keeps scanning to a twentieth of a core.
	pausePerFile = 300 * time.Microsecond
	fewFiles     = 100

	// After a signal, rounds go on for finalRounds, so that finished blocks get
	// through the converter's shortest window. Delivery is given up after stopGrace.
	finalRounds = 400 * time.Millisecond
	stopGrace   = 5 * time.Second
)

const leftForNextRun = "stopped before the back end took every span: the next run will send them"

// Config says what to follow and where its spans go.
type Config struct {
	// Globs are patterns, files or folders. Ignore lists paths that are never logs.
	Globs, Ignore []string
	FromEnd       bool
	// State may be nil only for Pipe, which then cannot keep spans on disk.
	State *State
	// Options need no Notify.
	Options converter.Options
	// Anonymizer may be nil.
	Anonymizer *anonymize.Anonymizer
	// Sender is nil if no spans are to be sent.
	Sender  Sender
	Metrics *Metrics
	// Diagnoses says whether diagnoses are sent as traces. Log takes a line for each in any case.
	Diagnoses bool
	Log       *slog.Logger
	// Report hears of all that the operator should know, perhaps from several goroutines.
	Report func(message string)
}

// Files follows cfg.Globs until ctx ends. It then delivers what is finished, and
// leaves the rest to the next run.
func Files(ctx context.Context, cfg Config) error {
	f := newFollower(cfg)
	defer f.tailer.Close()
	sending, cancel := outlive(ctx, stopGrace)
	defer cancel()

	f.scan(time.Now())
	// Where --from end began must be on disk before anything else happens.
	f.checkpoint(time.Time{})
	f.outbox.saveCheckpoint()
	f.announce()

	err := f.outbox.run(sending, func(working context.Context) error { return f.run(ctx, working) })
	if err != nil {
		return err
	}
	if unsent, _ := f.outbox.left(); unsent > 0 {
		cfg.Report(leftForNextRun)
	} else {
		cfg.Report("stopped: " + f.summary())
	}
	return nil
}

// A follower is the state of Files.
type follower struct {
	*pipeline
	tailer *tail.Tailer
	// files is the tailer's latest Stats.
	files tail.Stats

	lastScan, lastCheckpoint, lastText time.Time
}

func newFollower(cfg Config) *follower {
	f := &follower{pipeline: newPipeline(cfg)}
	f.tailer = tail.New(tail.Config{
		Globs:   cfg.Globs,
		Ignore:  append(cfg.State.ownPaths(), cfg.Ignore...),
		FromEnd: cfg.FromEnd,
		Open:    func(src converter.Source) (tail.Sink, error) { return f.converter.Open(src) },
		Report: func(message string) { // The paths in it name pods and nodes.
			cfg.Report(cfg.Anonymizer.Message("a followed file was lost or could not be read", message))
		},
	}, cfg.State.position)
	return f
}

// run does rounds until a little after ctx ends, or until working does.
func (f *follower) run(ctx, working context.Context) error {
	var stopAt time.Time
	var room wakeUp
	signalled := ctx.Done()
	timer := time.NewTimer(0)
	for {
		select {
		case <-working.Done():
			return nil
		case <-signalled:
			signalled, stopAt = nil, time.Now().Add(finalRounds)
			f.lastScan = time.Time{}
		case <-room:
		case <-timer.C:
		}
		now := time.Now()
		next, err := f.round(now)
		if err != nil {
			return err
		}
		stopping := signalled == nil
		if stopping && now.After(stopAt) {
			f.endDiagnoses(now)
			f.checkpoint(now)
			return nil
		}
		room = nil
		switch {
		case next == outboxFull:
			room = f.outbox.reader
			timer.Reset(idlePoll)
		case next == moreToRead:
			timer.Reset(0)
		case now.Sub(f.lastText) < busyFor || stopping:
			timer.Reset(busyPoll)
		default:
			timer.Reset(idlePoll)
		}
	}
}

// A progress says why a round ended.
type progress int

const (
	caughtUp progress = iota
	moreToRead
	outboxFull
)

func (f *follower) round(now time.Time) (progress, error) {
	// Scanning goes on while reading pauses, to measure the lag and to see what is lost.
	if f.scanIsDue(now) {
		f.scan(now)
	}
	if !f.outbox.hasRoom() {
		f.pause(now)
		return outboxFull, nil
	}
	before := f.files.Read
	more, err := f.tailer.Feed(now)
	if err != nil {
		return caughtUp, err
	}
	f.countFiles()
	if f.files.Read > before {
		f.lastText = now
	}
	if err := f.flush(now); err != nil {
		return caughtUp, err
	}
	if now.Sub(f.lastCheckpoint) >= max(checkpointEvery, f.leastPause()) {
		f.checkpoint(now)
	}
	if more {
		return moreToRead, nil
	}
	return caughtUp, nil
}

func (f *follower) scanIsDue(now time.Time) bool {
	since := now.Sub(f.lastScan)
	if since < f.leastPause() {
		return false
	}
	// The lines that a block is waiting for may be in a file that is new.
	busy := now.Sub(f.lastText) < busyFor
	return since >= scanEvery || busy || f.tailer.Unsettled()
}

// leastPause spaces out scans and checkpoints, whose cost grows with the files.
func (f *follower) leastPause() time.Duration {
	return time.Duration(max(0, f.files.Known-fewFiles)) * pausePerFile
}

func (f *follower) scan(now time.Time) {
	f.lastScan = now
	f.tailer.Scan(now)
	f.countFiles()
}

func (f *follower) countFiles() {
	f.files = f.tailer.Stats()
	f.cfg.Metrics.observeFiles(f.files)
}

// checkpoint must be called only when every trace so far is in the outbox.
func (f *follower) checkpoint(now time.Time) {
	f.lastCheckpoint = now
	if position := f.tailer.Advance(); position != nil {
		f.outbox.addCheckpoint(position)
	}
}

func (f *follower) announce() {
	if n := f.files.Files; n > 0 {
		f.cfg.Report(fmt.Sprintf("following %s; %s", term.Count(n, "file"), f.destination()))
	} else {
		f.cfg.Report(fmt.Sprintf("waiting for text in %s; %s", strings.Join(f.cfg.Globs, " "), f.destination()))
	}
}

// outlive returns a context that ends a while after ctx does.
func outlive(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return longer, func() { stop(); cancel() }
}
