// Package envelopetest puts a plain log into the wrappers, and saves it in the
// ways, that package envelope has to undo.
package envelopetest

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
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
