package term

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Duration rounds d to about three digits: 0ms, 0.4ms, 38ms, 1.27s, 12.5s, 3m20s, 2h05m, 12 days.
func Duration(d time.Duration) string {
	ms := float64(d) / float64(time.Millisecond)
	switch {
	case ms < 0:
		return "-" + Duration(d.Abs())
	case ms < 0.05:
		return "0ms"
	case ms < 0.95:
		return fmt.Sprintf("%.1fms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0fms", ms)
	case ms < 9995:
		return fmt.Sprintf("%.2fs", d.Seconds())
	case ms < 99950:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	seconds := d.Round(time.Second) / time.Second
	if seconds < 3600 {
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	minutes := d.Round(time.Minute) / time.Minute
	if minutes < 100*60 {
		return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

// Latency is Duration, with a tenth of a millisecond where that is much of it.
func Latency(d time.Duration) string {
	if d < 9950*time.Microsecond {
		return fmt.Sprintf("%.1fms", d.Seconds()*1000)
	}
	return Duration(d)
}

// Period writes a stretch of time in UTC, with the date only as often as it takes.
func Period(start, end time.Time) string {
	from, to := start.UTC().Format(time.DateTime), end.UTC().Format(time.DateTime)
	return from + " to " + strings.TrimPrefix(to, from[:len(time.DateOnly)+1]) + " UTC"
}

// Number groups digits: 12,345.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count returns "1 file" or "1,200 files". The noun must have a regular plural.
func Count[N int | int64](n N, noun string) string {
	return Number(n) + " " + english.PluralWord(int(n), noun, "")
}

// Rate writes requests a second: 1,204, 82, 2.5 or 0.03.
func Rate(perSecond float64) string {
	switch {
	case perSecond >= 9.95 || perSecond == math.Trunc(perSecond):
		return Number(int64(math.Round(perSecond)))
	case perSecond >= 0.095:
		return fmt.Sprintf("%.1f", perSecond)
	case perSecond >= 0.005:
		return fmt.Sprintf("%.2f", perSecond)
	}
	return "<0.01"
}

// Percent writes a share, and never rounds it to none or to all.
func Percent(share float64) string {
	switch {
	case 0 < share && share < 0.001:
		return "<0.1%"
	case 0 < share && share < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*share)
	case 0.995 <= share && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Bytes returns a size to three digits, such as 512 B or 31.9 MB.
func Bytes(n int64) string {
	if n < humanize.KByte {
		return fmt.Sprintf("%d B", n) // There are no tenths of a byte.
	}
	return humanize.BytesN(uint64(n), 3)
}
