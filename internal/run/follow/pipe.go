package follow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/input/tail"
)

// Pipe follows r until it ends or ctx does. A pipe cannot be read again, so
// there is no checkpoint, and spans that are still open go out as incomplete.
func Pipe(ctx context.Context, r io.Reader, cfg Config) error {
	p := newPipeline(cfg)
	sending, cancel := outlive(ctx, stopGrace)
	defer cancel()

	var readErr error
	err := p.outbox.run(sending, func(working context.Context) (err error) {
		readErr, err = p.convertChunks(ctx, working, source.Chunks(working, r))
		if err != nil {
			return err
		}
		err = p.converter.Close()
		p.endDiagnoses(time.Now())
		return err
	})
	if err != nil {
		return err
	}
	unsent, safe := p.outbox.left()
	switch {
	case !safe:
		return errors.New("stopped before the back end took every span: the rest are lost, as a pipe cannot be read again")
	case unsent > 0:
		cfg.Report(leftForNextRun)
	default:
		cfg.Report(p.summary())
	}
	if readErr != nil {
		return fmt.Errorf("standard input: %w", readErr)
	}
	if p.outbox.refused > 0 {
		return errors.New("the back end refused some spans")
	}
	return nil
}

// convertChunks converts chunks until they end, until a little after ctx ends, or until working does.
func (p *pipeline) convertChunks(ctx, working context.Context, chunks <-chan source.Chunk) (readErr, err error) {
	in, err := p.converter.Open(converter.Source{Name: "stdin", Instance: "stdin", Modified: time.Now()})
	if err != nil {
		return nil, err
	}
	ticker := time.NewTicker(busyPoll)
	defer ticker.Stop()
	var stats tail.Stats
	var stop <-chan time.Time
	for signalled := ctx.Done(); ; {
		// Either text is waited for, or room for its spans.
		text, room := chunks, wakeUp(nil)
		if !p.outbox.hasRoom() {
			text, room = nil, p.outbox.reader
		}
		select {
		case <-signalled:
			// What is already in the pipe would be lost with it.
			signalled, stop = nil, time.After(finalRounds)
			continue
		case <-stop:
			return nil, nil
		case <-working.Done():
			return nil, nil
		case <-room:
			continue
		case c, open := <-text:
			if !open {
				return nil, nil
			}
			if _, err := in.Write(c.Data); err != nil {
				return nil, err
			}
			stats.Read += int64(len(c.Data))
			p.cfg.Metrics.observeFiles(stats)
			c.Release()
			if errors.Is(c.Err, io.EOF) {
				return nil, nil
			}
			if c.Err != nil {
				return c.Err, nil
			}
			if in.Backlog() < tail.MaxBacklog {
				continue
			}
		case <-ticker.C:
			if room != nil {
				p.pause(time.Now())
				continue
			}
			if len(chunks) == 0 {
				in.CaughtUp()
			}
		}
		if err := p.flush(time.Now()); err != nil {
			return nil, err
		}
	}
}
