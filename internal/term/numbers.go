package term

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Duration rounds d to about three digits: 0ms, 0.4ms, 38ms, 1.27s, 12.5s, 3m20s, 2h05m.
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
	return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
}

// Number groups digits: 12,345.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count returns "1 file" or "1,200 files". The noun must have a regular plural.
func Count[N int | int64](n N, noun string) string {
	return Number(n) + " " + english.PluralWord(int(n), noun, "")
}

// Bytes returns a size to three digits, such as 512 B or 31.9 MB.
func Bytes(n int64) string {
	if n < humanize.KByte {
		return fmt.Sprintf("%d B", n) // There are no tenths of a byte.
	}
	return humanize.BytesN(uint64(n), 3)
}
