package envelope

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// The properties draw the same cases on every run, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

// The lines of the tests' tables.
const (
	info   = `I0314 09:26:53.941310       1 server.go:148] Version: v1.28.13`
	header = `I0314 09:26:54.212480       1 trace.go:236] Trace[73]: "Get" url:/api/v1/nodes/n1 (14-Mar-2025 09:26:53.200) (total time: 1012ms):`
	step   = `Trace[73]: ---"About to write a response" 1011ms (09:26:54.211)`
	end    = `Trace[73]: [1.012301774s] [1.012301774s] END`
	etcd   = `{"level":"warn","ts":"2025-03-14T09:26:54.109Z","msg":"slow fdatasync","took":"1.2s"}`
	audit  = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"5d0c","verb":"get"}`
)

// kept is a Line that has outlived its callback.
type kept struct {
	Text     string
	Writer   Writer
	Stamp    string
	Severity byte
	Site     string
	Number   int64
	Restart  Position
}

func keep(into *[]kept) func(*Line) {
	return func(l *Line) {
		*into = append(*into, kept{string(l.Text), *l.Writer, show(l.Stamp.Read()), l.Severity, string(l.Site), l.Number, l.Restart})
	}
}

// show writes an instant in UTC, and a wall clock as "year month-day clock".
func show(r Reading) string {
	switch {
	case !r.Time.IsZero():
		return r.Time.UTC().Format(time.RFC3339Nano)
	case !r.Wall.IsZero():
		return fmt.Sprintf("%d %d-%d %v", r.Year, r.Wall.Month, r.Wall.Day, r.Wall.Clock)
	}
	return ""
}

// decode feeds the input in pieces whose sizes cycle through those given.
func decode(input string, sizes ...int) ([]kept, *Decoder) {
	var lines []kept
	d := NewDecoder(Position{}, State{}, keep(&lines))
	feed(d, input, sizes...)
	d.Close()
	return lines, d
}

func feed(d *Decoder, input string, sizes ...int) {
	if len(sizes) == 0 {
		sizes = []int{len(input)}
	}
	for i := 0; input != ""; i++ {
		piece := []byte(input[:min(len(input), sizes[i%len(sizes)])])
		d.Write(piece)
		clear(piece) // The Decoder must not keep it.
		input = input[len(piece):]
	}
}

func texts(lines []kept) []string {
	var all []string
	for _, l := range lines {
		all = append(all, l.Text)
	}
	return all
}

func join(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

func collapsed(text string) string { return strings.Join(strings.Fields(text), " ") }

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func wantSame[T comparable](t failer, what string, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: line %d is\n%.900s\nwant\n%.900s", what, i+1, fmt.Sprintf("%+v", got[i]), fmt.Sprintf("%+v", want[i]))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: got %d lines, want %d:\n%.2000s", what, len(got), len(want), fmt.Sprintf("%+v", got))
	}
}

// wantResumable checks that a new Decoder, started at a Restart, gives the lines from there on.
func wantResumable(t failer, input string, all []kept, state State, from Position) {
	t.Helper()
	var again []kept
	d := NewDecoder(from, state, keep(&again))
	feed(d, input[from.Offset:])
	d.Close()
	first := slices.IndexFunc(all, func(l kept) bool { return l.Restart.Offset >= from.Offset })
	if first < 0 {
		first = len(all)
	}
	wantSame(t, fmt.Sprintf("resumed at %+v", from), again, all[first:])
}

func recording(tb testing.TB, name, file string) string {
	tb.Helper()
	return logtest.Gunzip(tb, "../../../testdata/recordings/"+name+"/"+file+".gz")
}
