package request

import (
	"bytes"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

const auditTimeLen = len("2006-01-02T15:04:05.000000Z")

// Nanoseconds from 1970 fit in 64 bits between these years.
const firstYear, lastYear = 1971, 2261

// auditTime reads the time that starts text, in the apiserver's own form, as Unix nanoseconds.
func auditTime(text []byte) (nanos int64, ok bool) {
	if len(text) < auditTimeLen || text[10] != 'T' || text[auditTimeLen-1] != 'Z' {
		return 0, false
	}
	year, month, day := digits(text[0:4]), digits(text[5:7]), digits(text[8:10])
	clock, ok := klog.ParseClock(text[11 : auditTimeLen-1])
	isDate := 1 <= month && month <= 12 && 1 <= day && day <= 31
	if !ok || !isDate || year < firstYear || year > lastYear {
		return 0, false
	}
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).UnixNano() + int64(clock), true
}

// A Clock reads the times of audit events. It remembers the latest second, which
// most of them share.
type Clock struct {
	second [len("2006-01-02T15:04:05.")]byte
	nanos  int64
}

func (c *Clock) read(text []byte) (nanos int64, ok bool) {
	const whole = len(c.second)
	if len(text) < auditTimeLen || text[auditTimeLen-1] != 'Z' {
		return 0, false
	}
	micros := int64(digits(text[whole : auditTimeLen-1]))
	if [whole]byte(text) != c.second || c.nanos == 0 {
		nanos, ok = auditTime(text)
		if !ok {
			return 0, false
		}
		c.second, c.nanos = [whole]byte(text), nanos-micros*1000
	}
	return c.nanos + micros*1000, micros >= 0
}

// duration reads what time.Duration prints, and returns Untimed for anything else.
func duration(text []byte) time.Duration {
	// time.ParseDuration would take a copy, and nearly all lengths are in these two units.
	number, unit := bytes.TrimSuffix(text, []byte("ms")), time.Millisecond
	if len(number) == len(text) {
		number, unit = bytes.TrimSuffix(text, []byte("µs")), time.Microsecond
	}
	if len(number) < len(text) && len(number) <= len("999.999999") {
		wholeText := klog.UpTo(number, '.')
		fractionText := number[min(len(number), len(wholeText)+1):]
		whole, fraction := digits(wholeText), digits(fractionText)
		if whole > 0 && fraction >= 0 {
			scale := unit
			for range fractionText {
				scale /= 10
			}
			return time.Duration(whole)*unit + time.Duration(fraction)*scale
		}
	}
	took, err := time.ParseDuration(string(text))
	if err != nil || took < 0 {
		return Untimed
	}
	return took
}
