package follow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/tail"
)

// Pipe follows r until it ends or ctx does. A pipe cannot be read again, so
// there is no checkpoint, and spans that are still open go out as incomplete.
func Pipe(ctx context.Context, r io.Reader, cfg Config) error {
	p := newPipeline(cfg)
	sending, cancel := outlive(ctx, stopGrace)
	defer cancel()

	readErr, err := p.pump(ctx, sending, readChunks(sending, r))
	if err == nil {
		err = p.converter.Close()
	}
	if err == nil {
		err = p.deliver(sending)
	}
	if sending.Err() != nil && errors.Is(err, sending.Err()) {
		return errors.New("stopped before the back end took every span: the rest are lost, as a pipe cannot be read again")
	} else if err != nil {
		return err
	}
	cfg.Report(p.summary())
	if readErr != nil {
		return fmt.Errorf("standard input: %w", readErr)
	}
	if p.refused > 0 {
		return errors.New("the back end refused some spans")
	}
	return nil
}

// pump converts and delivers chunks until they end or ctx does.
func (p *pipeline) pump(ctx, sending context.Context, chunks <-chan chunk) (readErr, err error) {
	in, err := p.converter.Open(converter.Source{Name: "stdin", Instance: "stdin", Modified: time.Now()})
	if err != nil {
		return nil, err
	}
	ticker := time.NewTicker(busyPoll)
	defer ticker.Stop()
	var stats tail.Stats
	var stop <-chan time.Time
	for signalled := ctx.Done(); ; {
		select {
		case <-signalled:
			// What is already in the pipe would be lost with it.
			signalled, stop = nil, time.After(lastCall)
			continue
		case <-stop:
			return nil, nil
		case c := <-chunks:
			if _, err := in.Write(c.text); err != nil {
				return nil, err
			}
			stats.Read += int64(len(c.text))
			p.cfg.Metrics.observeFiles(stats)
			if errors.Is(c.err, io.EOF) {
				return nil, nil
			} else if c.err != nil {
				return c.err, nil
			}
			if in.Backlog() < tail.MaxBacklog {
				continue
			}
		case <-ticker.C:
			if len(chunks) == 0 {
				in.CaughtUp()
			}
		}
		if err := p.flush(sending, time.Now()); err != nil {
			return nil, err
		}
	}
}

type chunk struct {
	text []byte
	err  error
}

// readChunks reads r in a goroutine, since a read cannot be given a deadline.
func readChunks(ctx context.Context, r io.Reader) <-chan chunk {
	chunks := make(chan chunk, 4)
	go func() {
		buf := make([]byte, 64<<10)
		for {
			n, err := r.Read(buf)
			select {
			case chunks <- chunk{append([]byte(nil), buf[:n]...), err}:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	return chunks
}
