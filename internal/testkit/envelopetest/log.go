// Package envelopetest puts a plain log into the wrappers, and saves it in the
// ways, that package envelope has to undo.
package envelopetest

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// A Record is one write of a process: a line with a header, and those that follow it.
type Record struct {
	Time  time.Time
	Lines []string
}

// Records cuts a klog text log, written in UTC in the given year, into records.
// Blank lines are dropped.
func Records(log string, year int) []Record {
	var records []Record
	for line := range strings.Lines(log) {
		line = strings.TrimRight(line, " \t\r\n")
		if line == "" {
			continue
		}
		const layout = "0102 15:04:05.000000"
		at, err := time.Parse(layout, line[1:min(len(line), 1+len(layout))])
		switch {
		case err == nil:
			records = append(records, Record{Time: at.AddDate(year, 0, 0)})
		case isWrittenWithoutKlog(line) && len(records) > 0:
			previous := records[len(records)-1].Time
			records = append(records, Record{Time: cmp.Or(timeOfJSON(line), previous)})
		}
		if len(records) > 0 {
			last := &records[len(records)-1]
			last.Lines = append(last.Lines, line)
		}
	}
	return records
}

// isWrittenWithoutKlog recognises a warning about a flag, and a line of etcd's client.
func isWrittenWithoutKlog(line string) bool {
	return strings.HasPrefix(line, "Flag --") || strings.HasPrefix(line, `{"level":`)
}

// JSONRecords cuts a log of klog's, etcd's or the audit log's JSON into records.
func JSONRecords(log string) []Record {
	var records []Record
	var at time.Time
	for line := range strings.Lines(log) {
		at = cmp.Or(timeOfJSON(line), at)
		records = append(records, Record{at, []string{strings.TrimSuffix(line, "\n")}})
	}
	return records
}

// timeOfJSON returns the zero time for any other line.
func timeOfJSON(line string) time.Time {
	var times struct {
		TS             any
		StageTimestamp time.Time
	}
	_ = json.Unmarshal([]byte(line), &times)
	switch ts := times.TS.(type) {
	case float64:
		return time.UnixMicro(int64(ts * 1000)).UTC()
	case string:
		at, _ := time.Parse(time.RFC3339, ts)
		return at
	}
	return times.StageTimestamp
}

// A saving is a way in which an editor, a shell or a paste changes a whole file.
type saving struct {
	name string
	save func(text string) string
}

// savings lists them, starting with the one that changes nothing.
var savings = []saving{
	{"as it is", func(text string) string { return text }},
	{"no final newline", func(text string) string { return strings.TrimSuffix(text, "\n") }},
	{"CRLF", lineEnds("\r\n")},
	{"CR CR LF", lineEnds("\r\r\n")},
	{"CR", lineEnds("\r")},
	{"blank lines", func(text string) string { return "\n\n" + lineEnds("\n\n")(text) }},
	{"UTF-8 with a BOM", func(text string) string { return "\ufeff" + text }},
	{"UTF-16LE and CRLF", func(text string) string { return toUTF16("\ufeff"+lineEnds("\r\n")(text), 0, 8) }},
	{"UTF-16BE", func(text string) string { return toUTF16("\ufeff"+text, 8, 0) }},
}

// Draw returns the log in some wrapper, saved in some way.
func Draw(t *rapid.T, log []Record) (string, Wrapper) {
	wrapper := Wrappers[rapid.IntRange(0, len(Wrappers)-1).Draw(t, "wrapper")]
	how := savings[rapid.IntRange(0, len(savings)-1).Draw(t, "saving")]
	if wrapper.Name == "journal export" && how.name == "blank lines" {
		how = savings[0] // A blank line is what ends an entry.
	}
	t.Logf("%s, %s", wrapper.Name, how.name)
	return how.save(wrapper.Wrap(log)), wrapper
}

func lineEnds(end string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, "\n", end) }
}

func toUTF16(text string, firstShift, secondShift int) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit>>firstShift), byte(unit>>secondShift))
	}
	return string(out)
}
