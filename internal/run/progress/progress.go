// Package progress writes messages to standard error and, on a terminal, a
// progress bar below them.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/klogspan/klogspan/internal/term"
)

// The bar appears only once work has proved long.
const (
	barDelay    = 700 * time.Millisecond
	barInterval = 200 * time.Millisecond
)

// A Status says how far some work has got.
type Status struct {
	// Text is empty while there is nothing to draw yet.
	Text string
	// Total is 0 if the amount of work is not known.
	Done, Total int64
	// Steady is true if the time that is left can be told from the time so far.
	Steady bool
}

// A Console is safe for use by several goroutines.
type Console struct {
	w io.Writer

	mu    sync.Mutex
	bar   *progressbar.ProgressBar // nil until it is first drawn
	total int64                    // of bar
}

// New returns a Console that writes to w.
func New(w io.Writer) *Console { return &Console{w: w} }

// Say writes one message, in the place of any bar.
func (c *Console) Say(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clear()
	fmt.Fprintln(c.w, Fitted(c.w, "klogspan: "+term.Safe(message)))
}

// Fitted wraps a message on a terminal. Elsewhere it stays one line, for grep.
func Fitted(w io.Writer, message string) string {
	if !term.IsTerminal(w) {
		return message
	}
	return strings.Join(term.Wrap(message, term.ScreenOf(w).Width-2), "\n  ")
}

// Show draws status again and again on a terminal, until stop is called.
func (c *Console) Show(status func() Status) (stop func()) {
	if !term.IsTerminal(c.w) {
		return func() {}
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := barDelay; ; wait = barInterval {
			select {
			case <-stopped:
				return
			case <-time.After(wait):
				c.draw(status())
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.clear()
		c.bar = nil
	}
}

func (c *Console) draw(s Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.Text == "" {
		return
	}
	if c.bar == nil || s.Total != c.total {
		c.clear()
		c.bar, c.total = newBar(c.w, s), s.Total
	}
	// A bar that cannot be drawn is no reason to stop. One that is full would
	// count as finished, and be drawn no more.
	_ = c.bar.Set64(max(0, min(s.Done, s.Total-1)))
	c.bar.Describe(s.Text)
	fmt.Fprint(c.w, "\r") // so that results on standard output replace the bar
}

func (c *Console) clear() {
	if c.bar != nil {
		_ = c.bar.Clear()
	}
}

func newBar(w io.Writer, s Status) *progressbar.ProgressBar {
	const spinner = -1
	return progressbar.NewOptions64(cmp.Or(s.Total, spinner),
		progressbar.OptionSetPredictTime(s.Steady),
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetWidth(20),
		progressbar.OptionSetSpinnerChangeInterval(0), // Without a goroutine of its own.
	)
}
