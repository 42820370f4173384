package term

import (
	"fmt"
	"strconv"
	"strings"
	"time"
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
	if seconds := d.Round(time.Second) / time.Second; seconds < 3600 {
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	minutes := d.Round(time.Minute) / time.Minute
	return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
}

// Number groups digits: 12,345.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count returns "1 file" or "1,200 files". The noun must form its plural with s or es.
func Count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Bytes returns a size such as 512 B or 31.9 MB.
func Bytes(n int64) string {
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/1000, 0
	for ; size >= 999.95; unit++ {
		size /= 1000
	}
	return fmt.Sprintf("%.1f %cB", size, "kMGTPE"[unit])
}
