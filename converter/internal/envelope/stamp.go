package envelope

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// A Stamp is the time that a wrapper put on a line. It is read only on demand,
// since most lines are of no interest.
type Stamp struct {
	text  []byte
	nanos int64
	form  stampForm
}

type stampForm uint8

const (
	noStamp     stampForm = iota
	instantForm           // nanos since the epoch
	localForm             // a date that is local unless it has a zone, or a count since the epoch
	utcForm               // the same, from a source that always writes UTC
	syslogForm            // Mar 14 09:26:54
	prefixForm            // an unknown prefix, which may have a date anywhere
)

// A Reading is what a Stamp says. It may say nothing.
type Reading struct {
	// Time is set if the stamp names an instant.
	Time time.Time
	// Wall is set instead if the stamp has no zone, as in syslog.
	Wall klog.Wall
	// Year goes with Wall, if the stamp has one.
	Year int
}

// Read parses the stamp. Like Line.Text, it is valid only during the callback.
func (s Stamp) Read() Reading {
	switch s.form {
	case instantForm:
		return Reading{Time: time.Unix(0, s.nanos).UTC()}
	case localForm, utcForm:
		return readDate(s.text, s.form == utcForm)
	case syslogForm:
		return readSyslog(s.text)
	case prefixForm:
		return readPrefix(s.text)
	default:
		return Reading{}
	}
}

func instantStamp(at time.Time) Stamp {
	if at.IsZero() {
		return Stamp{}
	}
	return Stamp{nanos: at.UnixNano(), form: instantForm}
}

// clone returns a Stamp that outlives the text it was found in.
func (s Stamp) clone() Stamp {
	s.text = bytes.Clone(s.text)
	return s
}

const (
	clockLen    = len("09:26:54")
	dateTimeLen = len("2025-03-14T09:26:54")
)

func isClock(t []byte) bool {
	hasColons := len(t) >= clockLen && t[2] == ':' && t[5] == ':'
	return hasColons && isDigit(t[0]) && isDigit(t[3]) && isDigit(t[7])
}

// fractionLen returns the length of the ".212" that starts text, or 0.
func fractionLen(text []byte) int {
	hasPoint := hasPrefix(text, ".") || hasPrefix(text, ",")
	if !hasPoint || len(text) < 2 || !isDigit(text[1]) {
		return 0
	}
	return 1 + digitsLen(text[1:])
}

// isoLen returns the length of the date and time that start text, or 0. They are
// as in RFC 3339, or looser: 2025/03/14 09:26:54,212+0100.
func isoLen(t []byte) int {
	if len(t) < dateTimeLen || !isDigit(t[0]) {
		return 0
	}
	hasDate := (t[4] == '-' || t[4] == '/') && t[7] == t[4]
	hasTime := (t[10] == 'T' || t[10] == ' ') && isClock(t[11:])
	if !hasDate || !hasTime {
		return 0
	}
	n := dateTimeLen + fractionLen(t[dateTimeLen:])
	return n + zoneLen(t[n:])
}

func zoneLen(t []byte) int {
	switch {
	case len(t) == 0:
		return 0
	case t[0] == 'Z':
		return len("Z")
	case hasPrefix(t, " UTC"):
		return len(" UTC")
	}
	sign := 0
	if t[0] == ' ' {
		sign++
	}
	hasSign := hasPrefix(t[sign:], "+") || hasPrefix(t[sign:], "-")
	if !hasSign || len(t) < sign+len("+0100") {
		return 0
	}
	offset := t[sign+1:]
	switch {
	case digitsLen(offset) == 4:
		return sign + len("+0100")
	case digitsLen(offset) == 2 && offset[2] == ':' && digitsLen(offset[3:]) == 2:
		return sign + len("+01:00")
	}
	return 0
}

// syslogLen returns the length of the "Mar 14 09:26:54" that starts text, or 0.
// The month may be in any language.
func syslogLen(text []byte) int {
	const longestMonth = 12
	month := bytes.IndexByte(text[:min(len(text), longestMonth)], ' ')
	if month < 3 || !mayBeMonth(text[:month]) {
		return 0
	}
	rest := trimPrefix(text[month+1:], " ")
	day := digitsLen(rest)
	hasDay := (day == 1 || day == 2) && hasPrefix(rest[day:], " ")
	if !hasDay || !isClock(rest[day+1:]) {
		return 0
	}
	n := len(text) - len(rest) + day + 1 + clockLen
	return n + fractionLen(text[n:])
}

// mayBeMonth accepts "Mar", "févr." and "3月", but no word with grep's or Markdown's marks.
func mayBeMonth(word []byte) bool {
	for _, c := range word {
		if c == ':' || c == '-' || c == '*' || c == '`' {
			return false
		}
	}
	last := word[len(word)-1]
	return isLetter(last) || last == '.' || last >= utf8.RuneSelf
}

// readClock reads hh:mm:ss and a fraction, and returns the text after them.
func readClock(text []byte) (clock time.Duration, rest []byte, ok bool) {
	h, m, s := number(text[:2]), number(text[3:5]), number(text[6:8])
	clock, rest = time.Duration(h*3600+m*60+s)*time.Second, text[clockLen:]
	n := fractionLen(rest)
	for i, unit := 1, time.Second/10; i < n; i, unit = i+1, unit/10 {
		clock += time.Duration(rest[i]-'0') * unit
	}
	return clock, rest[n:], h < 24 && m < 60 && s <= 60
}

func readDate(text []byte, utc bool) Reading {
	n := isoLen(text)
	if n == 0 {
		return readOtherDate(text, utc)
	}
	year, month, day := number(text[:4]), time.Month(number(text[5:7])), number(text[8:10])
	clock, zone, ok := readClock(text[11:n])
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if !ok || year < 1970 || midnight.Month() != month {
		return Reading{}
	}
	if len(zone) == 0 && !utc {
		return Reading{Wall: klog.Wall{Month: month, Day: day, Clock: clock}, Year: year}
	}
	zone = trimLeft(zone)
	if len(zone) >= len("+0100") {
		offset := time.Duration(number(zone[1:3])*60+number(zone[len(zone)-2:])) * time.Minute
		if zone[0] == '-' {
			offset = -offset
		}
		clock -= offset
	}
	return Reading{Time: midnight.Add(clock)}
}

// readOtherDate reads a count since the epoch, whose unit follows from its
// length, or a date as the Azure portal writes it.
func readOtherDate(text []byte, utc bool) Reading {
	const secondsLen, nanosLen = 10, 19
	n := digitsLen(text)
	isEpochCount := secondsLen <= n && n <= nanosLen && (n-secondsLen)%3 == 0
	if isEpochCount {
		digits := strings.Replace(string(text[:n+fractionLen(text[n:])]), ".", "", 1) + "000000000"
		if nanos, err := strconv.ParseInt(digits[:nanosLen], 10, 64); err == nil {
			return Reading{Time: time.Unix(0, nanos).UTC()}
		}
	}
	at, err := time.Parse("1/2/2006, 3:04:05 PM", string(text))
	switch {
	case err != nil:
		return Reading{}
	case utc:
		return Reading{Time: at}
	}
	return Reading{Wall: klog.WallOf(at), Year: at.Year()}
}

// monthNames holds how the months begin in English and in the commoner locales.
var monthNames = [12][]string{
	{"jan", "ene", "gen", "янв", "1月"},
	{"feb", "fév", "fev", "фев", "2月"},
	{"mar", "mär", "mrz", "mrt", "мар", "3月"},
	{"apr", "avr", "abr", "апр", "4月"},
	{"may", "mai", "mei", "mag", "maj", "ма", "5月"},
	{"jun", "juin", "giu", "июн", "6月"},
	{"jul", "juil", "lug", "июл", "7月"},
	{"aug", "aoû", "ago", "авг", "8月"},
	{"sep", "set", "сен", "9月"},
	{"oct", "okt", "ott", "out", "окт", "10月"},
	{"nov", "ноя", "11月"},
	{"dec", "dez", "déc", "dic", "des", "дек", "12月"},
}

func readSyslog(text []byte) Reading {
	name, rest := cutWord(text)
	rest = trimLeft(rest)
	day := number(rest)
	clock, _, ok := readClock(rest[digitsLen(rest)+1:])
	if !ok || day < 1 || day > 31 {
		return Reading{}
	}
	name = bytes.ToLower(name)
	for i, spellings := range monthNames {
		for _, spelling := range spellings {
			if hasPrefix(name, spelling) {
				return Reading{Wall: klog.Wall{Month: time.Month(i + 1), Day: day, Clock: clock}}
			}
		}
	}
	return Reading{}
}

// readPrefix reads the first date in a prefix. It passes over such dates as
// 8-2-2022, which can be read in two ways.
func readPrefix(prefix []byte) Reading {
	if n := digitsLen(prefix); n == len("1741944414") && fractionLen(prefix[n:]) > 0 {
		return readOtherDate(prefix, true) // journalctl -o short-unix
	}
	for i := range prefix {
		if i > 0 && (isDigit(prefix[i-1]) || isLetter(prefix[i-1])) {
			continue
		}
		if isoLen(prefix[i:]) > 0 {
			return readDate(prefix[i:], false)
		}
		if syslogLen(prefix[i:]) > 0 {
			return readSyslog(prefix[i:])
		}
	}
	return Reading{}
}
