package grid

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/term"
)

// Rate writes requests a second: 1,204, 82, 2.5 or 0.03.
func Rate(perSecond float64) string {
	switch {
	case perSecond >= 9.95 || perSecond == math.Trunc(perSecond):
		return term.Number(int64(math.Round(perSecond)))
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

// Latency is term.Duration, with a tenth of a millisecond where that is much of it.
func Latency(d time.Duration) string {
	if d < 9950*time.Microsecond {
		return fmt.Sprintf("%.1fms", Milliseconds(d))
	}
	return term.Duration(d)
}

// Milliseconds is how JSON and CSV give a latency.
func Milliseconds(d time.Duration) float64 { return float64(d.Round(time.Microsecond)) / 1e6 }

// Rounded is how they give a rate: to four digits, or three decimals if that is more.
func Rounded(rate float64) float64 {
	if rate == 0 {
		return 0
	}
	scale := math.Pow(10, max(3, 3-math.Floor(math.Log10(rate))))
	return math.Round(rate*scale) / scale
}

// Period writes a stretch of time in UTC, with the date only as often as it takes.
func Period(start, end time.Time) string {
	from, to := start.UTC().Format(time.DateTime), end.UTC().Format(time.DateTime)
	return from + " to " + strings.TrimPrefix(to, from[:len(time.DateOnly)+1]) + " UTC"
}

// Sparkline draws values against the given height. A zero is a dot, so that silence shows.
func Sparkline(values []float64, height float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	line := make([]rune, len(values))
	for i, value := range values {
		line[i] = '·'
		if value > 0 {
			level := int(math.Ceil(value / height * float64(len(bars))))
			line[i] = bars[min(level, len(bars))-1]
		}
	}
	return string(line)
}

// SpreadsheetText keeps a spreadsheet from taking log text for a formula.
func SpreadsheetText(text string) string {
	text = term.Safe(text)
	// Where lists are parted by semicolons, a spreadsheet starts a new cell at each.
	parts := strings.Split(text, ";")
	for i, part := range parts {
		start := strings.TrimLeft(part, ` "`)
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
