package period

import "time"

// Times returns the period's ends as times, in UTC.
func (a Period) Times() (start, end time.Time) { return Clock(a.From), Clock(a.To) }
