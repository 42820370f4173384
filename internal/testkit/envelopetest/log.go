// Package envelopetest puts a plain log into the wrappers, and saves it in the
// ways, that package envelope has to undo.
package envelopetest

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"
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
		if line = strings.TrimRight(line, " \t\r\n"); line == "" {
			continue
		}
		const layout = "0102 15:04:05.000000"
		if at, err := time.Parse(layout, line[1:min(len(line), 1+len(layout))]); err == nil {
			records = append(records, Record{Time: at.AddDate(year, 0, 0)})
		}
		if len(records) > 0 {
			last := &records[len(records)-1]
			last.Lines = append(last.Lines, line)
		}
	}
	return records
}

// JSONRecords cuts a log of klog's, etcd's or the audit log's JSON into records.
func JSONRecords(log string) []Record {
	var records []Record
	var at time.Time
	for line := range strings.Lines(log) {
		var times struct {
			TS             any
			StageTimestamp time.Time
		}
		if json.Unmarshal([]byte(line), &times) == nil {
			switch ts := times.TS.(type) {
			case float64:
				at = time.UnixMicro(int64(ts * 1000)).UTC()
			case string:
				at, _ = time.Parse(time.RFC3339, ts)
			default:
				at = times.StageTimestamp
			}
		}
		records = append(records, Record{at, []string{strings.TrimSuffix(line, "\n")}})
	}
	return records
}

// Gunzip returns the text of a compressed file.
func Gunzip(tb testing.TB, path string) string {
	tb.Helper()
	file, err := os.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		tb.Fatal(err)
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// A Saving is a way in which an editor, a shell or a paste changes a whole file.
type Saving struct {
	Name string
	Save func(text string) string
}

// Savings lists them, starting with the one that changes nothing.
var Savings = []Saving{
	{"as it is", func(text string) string { return text }},
	{"no final newline", func(text string) string { return strings.TrimSuffix(text, "\n") }},
	{"CRLF", lineEnds("\r\n")},
	{"CR CR LF", lineEnds("\r\r\n")},
	{"CR", lineEnds("\r")},
	{"blank lines", func(text string) string { return "\n\n" + lineEnds("\n\n")(text) }},
	{"UTF-8 with a BOM", func(text string) string { return "\ufeff" + text }},
	{"UTF-16LE and CRLF", func(text string) string { return toUTF16("\ufeff"+lineEnds("\r\n")(text), 0, 8) }},
	{"UTF-16BE", func(text string) string { return toUTF16("\ufeff"+text, 8, 0) }},
	{"UTF-16LE without a BOM", func(text string) string { return toUTF16(text, 0, 8) }},
}

// Draw returns the log in some wrapper, saved in some way.
func Draw(t *rapid.T, log []Record) (string, Wrapper) {
	wrapper := Wrappers[rapid.IntRange(0, len(Wrappers)-1).Draw(t, "wrapper")]
	saving := Savings[rapid.IntRange(0, len(Savings)-1).Draw(t, "saving")]
	if wrapper.Name == "journal export" && saving.Name == "blank lines" {
		saving = Savings[0] // A blank line is what ends an entry.
	}
	t.Logf("%s, %s", wrapper.Name, saving.Name)
	return saving.Save(wrapper.Wrap(log)), wrapper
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
