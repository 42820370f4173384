// Package follow converts live logs and delivers their spans at least once.
//
// It works in rounds: read, convert, deliver, checkpoint. No step begins until
// the one before has finished, so a back end that is down stops the reading, and
// a checkpoint covers only spans that were acknowledged.
package follow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter"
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

	// After a signal, rounds go on for lastCall, so that finished blocks get
	// through the converter's shortest window. Delivery is given up after stopGrace.
	lastCall  = 400 * time.Millisecond
	stopGrace = 5 * time.Second
)

// Config says what to follow and where its spans go.
type Config struct {
	// Globs are patterns, files or folders. Ignore lists paths that are never logs.
	Globs, Ignore []string
	FromEnd       bool
	// State may be nil only for Pipe, which then cannot set spans aside.
	State *State
	// Options need no Notify.
	Options converter.Options
	Sender  Sender
	Metrics *Metrics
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

	err := f.run(ctx, sending)
	if sending.Err() != nil && errors.Is(err, sending.Err()) {
		cfg.Report("stopped before the back end took every span: the next run will send them")
		return nil
	}
	if err == nil {
		cfg.Report("stopped: " + f.summary())
	}
	return err
}

// A follower is the state of Files.
type follower struct {
	*pipeline
	tailer *tail.Tailer

	lastScan, lastCheckpoint, lastText time.Time
	cannotSave                         bool
}

func newFollower(cfg Config) *follower {
	f := &follower{pipeline: newPipeline(cfg)}
	f.tailer = tail.New(tail.Config{
		Globs:   cfg.Globs,
		Ignore:  append(cfg.State.ownPaths(), cfg.Ignore...),
		FromEnd: cfg.FromEnd,
		Open:    func(src converter.Source) (tail.Sink, error) { return f.converter.Open(src) },
		Report:  cfg.Report,
	}, cfg.State.position)
	// Scanning goes on through an outage, to measure the lag and to see what is lost.
	f.whileWaiting = f.scan
	return f
}

func (f *follower) run(ctx, sending context.Context) error {
	f.scan(time.Now())
	// Where --from end began must be on disk before anything else happens.
	f.checkpoint(time.Time{})
	f.announce()

	var stopAt time.Time
	signalled := ctx.Done()
	timer := time.NewTimer(0)
	for {
		select {
		case <-signalled:
			signalled, stopAt = nil, time.Now().Add(lastCall)
			f.lastScan = time.Time{}
		case <-timer.C:
		}
		now := time.Now()
		more, err := f.round(sending, now)
		switch {
		case err != nil:
			return err
		case signalled == nil && now.After(stopAt):
			f.checkpoint(now)
			return nil
		case more:
			timer.Reset(0)
		case now.Sub(f.lastText) < busyFor || signalled == nil:
			timer.Reset(busyPoll)
		default:
			timer.Reset(idlePoll)
		}
	}
}

// round reports whether there is more to read at once.
func (f *follower) round(ctx context.Context, now time.Time) (more bool, err error) {
	// The lines that a block is waiting for may be in a file that is new.
	if now.Sub(f.lastScan) >= scanEvery || now.Sub(f.lastText) < busyFor || f.tailer.Unsettled() {
		f.scan(now)
	}
	before := f.tailer.Stats().Read
	if more, err = f.tailer.Feed(now); err != nil {
		return false, err
	}
	stats := f.tailer.Stats()
	if f.cfg.Metrics.observeFiles(stats); stats.Read > before {
		f.lastText = now
	}
	if err := f.flush(ctx, now); err != nil {
		return false, err
	}
	if now.Sub(f.lastCheckpoint) >= checkpointEvery {
		f.checkpoint(now)
	}
	return more, nil
}

func (f *follower) scan(now time.Time) {
	f.lastScan = now
	f.tailer.Scan(now)
	f.cfg.Metrics.observeFiles(f.tailer.Stats())
}

// checkpoint must be called only when every trace so far has been delivered.
func (f *follower) checkpoint(now time.Time) {
	f.lastCheckpoint = now
	position := f.tailer.Advance()
	if position == nil {
		return
	}
	err := f.cfg.State.save(position)
	f.cfg.Metrics.observeCheckpoint(err)
	switch {
	case err != nil && !f.cannotSave:
		f.cfg.Report(fmt.Sprintf("cannot save the checkpoint: %v: spans are still delivered, but a restart would repeat them", err))
	case err == nil && f.cannotSave:
		f.cfg.Report("the checkpoint is being saved again")
	}
	f.cannotSave = err != nil
}

func (f *follower) announce() {
	if n := f.tailer.Stats().Files; n > 0 {
		f.cfg.Report(fmt.Sprintf("following %s; spans go to %s", term.Count(n, "file"), f.cfg.Sender))
	} else {
		f.cfg.Report(fmt.Sprintf("waiting for text in %s; spans go to %s", strings.Join(f.cfg.Globs, " "), f.cfg.Sender))
	}
}

// outlive returns a context that ends a while after ctx does.
func outlive(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return longer, func() { stop(); cancel() }
}
