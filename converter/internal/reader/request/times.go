package request

import (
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
	// time.ParseDuration would take a copy, and nearly all lengths are like 12.5ms or 431.238µs.
	whole, rest := cutDigits(text)
	if hasPrefix(rest, ".") && len(text) <= len("999.999999ms") {
		fraction, unit := cutDigits(rest[1:])
		places := len(rest) - len(".") - len(unit)
		switch {
		case string(unit) == "ms" && 0 < places && places <= 6:
			return time.Duration(whole)*time.Millisecond + time.Duration(fraction*powersOfTen[6-places])
		case string(unit) == "µs" && 0 < places && places <= 3:
			return time.Duration(whole)*time.Microsecond + time.Duration(fraction*powersOfTen[3-places])
		}
	}
	took, err := time.ParseDuration(string(text))
	if err != nil || took < 0 {
		return Untimed
	}
	return took
}

var powersOfTen = [...]int{1, 10, 100, 1000, 10_000, 100_000}

// cutDigits returns the number that starts text, and what follows it.
func cutDigits(text []byte) (n int, rest []byte) {
	for i, c := range text {
		if c-'0' > 9 {
			return n, text[i:]
		}
		n = n*10 + int(c-'0')
	}
	return n, nil
}

// digits returns the number that text spells, or -1 if it holds anything but digits.
func digits(text []byte) int {
	n, rest := cutDigits(text)
	if len(rest) > 0 {
		return -1
	}
	return n
}
