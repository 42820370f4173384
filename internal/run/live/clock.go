package live

import "time"

const (
	// Logs keep pace if, over at least paceOver, their time moves as ours does, give or take paceSlack.
	// The slack allows for a line that comes at any moment between two looks.
	paceOver  = 20 * time.Second
	paceSlack = lookEvery + 2*time.Second
)

// A clock says what time it is by the logs, which tells news from history.
//
// That is the time of day, unless the logs have shown otherwise. A bare klog line
// has no zone, so a live log can seem hours old. But only a live log keeps pace:
// history is read much faster than it was written, or has stopped growing.
type clock struct {
	// newest is the time of the latest line that has been read.
	newest time.Time
	// behind is how far the logs' clocks are known to be behind ours.
	behind time.Duration
	// lag is how old the newest line has seemed, each time there was one, from lagSince on.
	lag      time.Duration
	lagSince time.Time
}

// observe takes the time of the latest line, and the time of day.
func (c *clock) observe(newest, now time.Time) {
	if !newest.After(c.newest) {
		return
	}
	c.newest = newest
	lag := now.Sub(newest)
	switch {
	case c.lagSince.IsZero() || (lag-c.lag).Abs() > paceSlack:
		c.lag, c.lagSince = lag, now
	case now.Sub(c.lagSince) >= paceOver:
		c.behind = max(0, c.lag)
	}
}

// logTime returns the time that a line would bear if it were written now.
func (c *clock) logTime(now time.Time) time.Time { return now.Add(-c.behind) }

// readUpTo returns how far the logs have been read. A line from the future does not move it.
func (c *clock) readUpTo(now time.Time) time.Time {
	present := c.logTime(now)
	if c.newest.After(present) {
		return present
	}
	return c.newest
}
