// Package block reads the Trace blocks that k8s.io/utils/trace prints, and
// makes spans of them. An Assembler gathers a block's lines; then their times
// are worked out, and their fields become attributes.
package block

import (
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/shape"
)

type lineKind uint8

const (
	headerLine lineKind = iota + 1
	stepLine
	childLine
	endLine
)

// A line is what follows "Trace[ID]: ". Fields are not quoted or escaped, so a
// line is read from both ends: its name from the left, its times from the right.
type line struct {
	kind   lineKind
	name   string
	fields string
	// old is true of the forms before 1.19.
	old bool
	// length is the total on a header and on END.
	length time.Duration
	// clock is a step's end or a child's start, since local midnight. On an old
	// step it is the step's end since the start of the block.
	clock time.Duration
	// closes counts the children that end with this line.
	closes int

	started Started // on a header
}

// Started is the start of a block, as its header prints it.
type Started struct {
	// Time is in the printed zone if Zoned, and otherwise is local time as if in UTC.
	Time  time.Time
	Zoned bool
	Total time.Duration

	text string
}

// parseLine reads what logTrace and the two writeItem methods print.
func parseLine(text string) (line, bool) {
	text = strings.TrimSpace(text)
	switch shape.KindOfTrace(text) {
	case shape.TraceHeader:
		return parseHeader(text)
	case shape.TraceStep:
		return parseItem(stepLine, strings.TrimPrefix(text, "---"))
	case shape.TraceChild:
		return parseItem(childLine, text[len("["):])
	}
	return parseOldStep(text)
}

// parseHeader reads:
//
//	"Get" url:/api/v1/nodes/n1 (14-Mar-2025 09:26:53.200) (total time: 612ms):
//	"Get" url:/api/v1/nodes/n1 (started: 2020-03-14 09:26:53.2001 +0000 UTC m=+8114.5) (total time: 741.1ms):
func parseHeader(text string) (line, bool) {
	name, rest, ok := klog.CutQuoted(text)
	if !ok {
		return line{}, false
	}
	fields, started, ok := cutStarted(rest)
	return line{kind: headerLine, name: name, fields: fields, old: started.Zoned, length: started.Total, started: started}, ok
}

// ParseStarted reads the times that end a header, or the last piece of a wrapped one.
func ParseStarted(text string) (Started, bool) {
	_, started, ok := cutStarted(text)
	return started, ok
}

func cutStarted(text string) (before string, s Started, ok bool) {
	before, total, ok := cutLastBrackets(strings.TrimRight(text, ": "))
	total, isTotal := strings.CutPrefix(total, "total time: ")
	if !ok || !isTotal {
		return "", s, false
	}
	s.Total, ok = parseDuration(total)
	if !ok || s.Total < 0 {
		return "", s, false
	}
	before, s.text, ok = cutLastBrackets(before)
	if !ok {
		return "", s, false
	}
	if date, old := strings.CutPrefix(s.text, "started: "); old {
		s.Time, ok = ParseGoTime(date)
		s.Zoned = true
	} else {
		s.Time, ok = parseDate(s.text)
	}
	return strings.TrimSpace(before), s, ok
}

// ParseGoTime reads what time.Time's String method prints. It takes the offset,
// and ignores the zone's name and the monotonic reading.
func ParseGoTime(text string) (time.Time, bool) {
	words := strings.Fields(text)
	if len(words) < 3 {
		return time.Time{}, false
	}
	t, err := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(words[:3], " "))
	return t, err == nil
}

// parseDate reads "14-Mar-2025 09:26:53.200".
func parseDate(text string) (time.Time, bool) {
	date, timeOfDay, _ := strings.Cut(text, " ")
	clock, ok := klog.ParseClock(timeOfDay)
	known := latestDay.Load()
	if known == nil || known.text != date {
		midnight, err := time.Parse("02-Jan-2006", date)
		if err != nil {
			return time.Time{}, false
		}
		known = &printedDay{strings.Clone(date), midnight}
		latestDay.Store(known)
	}
	return known.midnight.Add(clock), ok
}

// latestDay spares most blocks the parsing of their date.
var latestDay atomic.Pointer[printedDay]

type printedDay struct {
	text     string
	midnight time.Time
}

// parseItem reads a step or a child, after its "---" or "[":
//
//	"Txn call completed" len:12 203ms (09:26:54.110)]
func parseItem(kind lineKind, text string) (line, bool) {
	name, rest, ok := klog.CutQuoted(text)
	if !ok {
		return line{}, false
	}
	open := strings.TrimRight(rest, "]")
	before, timeOfDay, _ := cutLastBrackets(open)
	space := strings.LastIndexByte(before, ' ')
	clock, isClock := klog.ParseClock(timeOfDay)
	length, isLength := parseDuration(before[space+1:])
	return line{
		kind: kind, name: name, fields: strings.TrimSpace(before[:space+1]),
		length: length, clock: clock, closes: len(rest) - len(open),
	}, isClock && isLength
}

// parseOldStep reads a step from before 1.19, and the END of every generation:
//
//	[741.09ms] [230.69ms] Writing http response done count:912
//	[1.012301774s] [1.012301774s] END
func parseOldStep(text string) (line, bool) {
	text, bracket := strings.CutPrefix(text, "[")
	first, text, _ := strings.Cut(text, "] [")
	second, text, _ := strings.Cut(text, "] ")
	elapsed, isElapsed := parseDuration(first)
	length, isLength := parseDuration(second)
	hasTimes := bracket && isElapsed && isLength && elapsed >= 0
	if !hasTimes || text == "" {
		return line{}, false
	}
	if text == "END" || strings.HasPrefix(text, "END ") {
		return line{kind: endLine, length: elapsed}, true
	}
	name, fields := text, ""
	for i := range len(text) {
		if text[i] == ' ' && keyLen(text[i+1:]) > 0 {
			name, fields = text[:i], text[i+1:]
			break
		}
	}
	return line{kind: stepLine, old: true, name: name, fields: fields, clock: elapsed, length: length}, true
}

// cutLastBrackets splits "before (inside)".
func cutLastBrackets(text string) (before, inside string, ok bool) {
	open := strings.LastIndexByte(text, '(')
	if open < 0 || !strings.HasSuffix(text, ")") {
		return "", "", false
	}
	return strings.TrimRight(text[:open], " "), text[open+1 : len(text)-1], true
}

// longestLength keeps sums of printed lengths from overflowing.
const longestLength = 5 * 365 * 24 * time.Hour

func parseDuration(text string) (time.Duration, bool) {
	digits, ok := strings.CutSuffix(text, "ms")
	if ok && len(digits) < 12 && strings.IndexByte(digits, '.') < 0 {
		n, err := strconv.Atoi(digits)
		return time.Duration(n) * time.Millisecond, err == nil
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		// A log saved in another encoding has something else for the µ in µs.
		unit := strings.TrimLeft(text, "0123456789.")
		if len(unit) < 2 || unit[len(unit)-1] != 's' || unit[0] < 0x80 && unit[0] != '?' {
			return 0, false
		}
		d, err = time.ParseDuration(text[:len(text)-len(unit)] + "us")
	}
	return d, err == nil && d.Abs() <= longestLength
}
