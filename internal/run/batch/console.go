package batch

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/term"
)

// The bar appears only once work has proved long.
const (
	barDelay    = 700 * time.Millisecond
	barInterval = 200 * time.Millisecond
	barCells    = 20
)

// A console writes messages to standard error and, on a terminal, a progress bar below them.
type console struct {
	w io.Writer
	// total is the size of the inputs, or 0 if one is a pipe.
	total        int64
	done, traces atomic.Int64
	merging      atomic.Bool
	typing       bool // the user types an input, and a bar would be in the way
	closed       chan struct{}
	ticker       sync.WaitGroup

	mu    sync.Mutex
	drawn int // columns
}

func newConsole(w io.Writer, files []source.File) *console {
	c := &console{w: w, closed: make(chan struct{})}
	known := true
	for _, file := range files {
		size, sized := file.Size()
		c.total += size
		known = known && sized
		c.typing = c.typing || file.Info != nil && file.Info.Mode()&os.ModeCharDevice != 0
	}
	if !known {
		c.total = 0
	}
	return c
}

func (c *console) say(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw("")
	fmt.Fprintln(c.w, fitted(c.w, "klogspan: "+term.Safe(message)))
}

// fitted wraps a message on a terminal. Elsewhere it stays one line, for grep.
func fitted(w io.Writer, message string) string {
	if !term.IsTerminal(w) {
		return message
	}
	return strings.Join(term.Wrap(message, term.ScreenOf(w).Width-2), "\n  ")
}

// draw leaves the cursor at the start of the line, so that other output replaces the bar.
func (c *console) draw(line string) {
	if line != "" || c.drawn > 0 {
		cells := term.Cells(line)
		fmt.Fprint(c.w, "\r", term.Pad(line, max(cells, c.drawn)), "\r")
		c.drawn = cells
	}
}

func (c *console) start() {
	if !term.IsTerminal(c.w) || c.typing {
		return
	}
	began := time.Now()
	c.ticker.Go(func() {
		for wait := barDelay; ; wait = barInterval {
			select {
			case <-c.closed:
				return
			case <-time.After(wait):
			}
			c.mu.Lock()
			c.draw(term.Fit(c.status(time.Since(began)), term.ScreenOf(c.w).Width-1))
			c.mu.Unlock()
		}
	})
}

func (c *console) close() {
	close(c.closed)
	c.ticker.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw("")
}

func (c *console) status(elapsed time.Duration) string {
	done := c.done.Load()
	switch {
	case c.merging.Load():
		return fmt.Sprintf("Read %s; converting: %s so far", term.Bytes(done), term.Count(c.traces.Load(), "trace"))
	case c.total == 0 || done == 0:
		return fmt.Sprintf("Reading: %s so far", term.Bytes(done))
	}
	share := float64(done) / float64(c.total)
	full := int(share * barCells)
	left := time.Duration(float64(elapsed) * (1 - share) / share)
	return fmt.Sprintf("%s%s %3.0f%%  %s of %s, %s left", strings.Repeat("█", full), strings.Repeat("░", barCells-full),
		100*share, term.Bytes(done), term.Bytes(c.total), max(left.Round(time.Second), time.Second))
}
