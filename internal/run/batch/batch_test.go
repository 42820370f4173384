package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter"
	st "github.com/klogspan/klogspan/internal/testkit/sourcetest"
	"github.com/klogspan/klogspan/spans"
)

// sample has its newlines, a startup and some blocks.
const sample = "../../../testdata/samples/apiserver-2.log"

// exported returns the traces in paths as sorted OTLP/JSON.
func exported(t rapid.TB, paths ...string) ([]string, *Summary) {
	t.Helper()
	var all []string
	summary, err := Read(context.Background(), Job{Paths: paths}, func(trace *spans.Trace) error {
		text, err := new(ptrace.JSONMarshaler).MarshalTraces(spans.ToPdata(trace))
		all = append(all, string(text))
		return err
	})
	if err = errors.Join(err, summary.Err()); err != nil {
		t.Fatal(err)
	}
	slices.Sort(all)
	return all, summary
}

func TestRotatingAndPackingNeverChangeSpans(t *testing.T) {
	text, err := os.ReadFile(sample)
	if err != nil {
		t.Fatal(err)
	}
	want, summary := exported(t, sample)
	if blocks := bytes.Count(text, []byte("] END")); summary.Kinds[spans.KindBlock] != blocks || summary.Kinds[spans.KindStartup] != 1 {
		t.Fatalf("the plain log gave %v, want %d blocks and a startup", summary.Kinds, blocks)
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	rotators := []func(age int) string{
		func(age int) string { return fmt.Sprintf("x.log.%d", age) },
		func(age int) string { return fmt.Sprintf("x.log.20260924-0311%02d", 50-age) },
		func(age int) string { return fmt.Sprintf("x.log-202609%d", 24-age) },
		func(age int) string { return fmt.Sprintf("x-2026-09-24T03-11-00.%03d.log", 500-age) },
	}

	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		rotated := rapid.SampledFrom(rotators).Draw(t, "rotator")
		cuts := rapid.SliceOfNDistinct(rapid.IntRange(1, len(lines)-2), 0, 4, rapid.ID).Draw(t, "cuts")
		slices.Sort(cuts)
		var files []st.File
		from := 0
		for i, to := range cuts {
			files = append(files, st.File{Name: rotated(len(cuts) - i), Data: slices.Concat(lines[from:to]...)})
			from = to
		}
		files = append(files, st.File{Name: "x.log", Data: slices.Concat(lines[from:]...)})

		dir, _ := os.MkdirTemp(base, "")
		st.Write(dir, st.Pack(t, files)...)
		if got, _ := exported(t, dir); !slices.Equal(got, want) {
			t.Fatalf("got %d traces that differ from the plain log's %d", len(got), len(want))
		}
	})
}

func TestEmitErrorEndsTheRun(t *testing.T) {
	refused, calls := errors.New("refused"), 0
	for _, path := range []string{sample, "../../../testdata/samples"} {
		_, err := Read(t.Context(), Job{Paths: []string{path}}, func(*spans.Trace) error {
			calls++
			return refused
		})
		if !errors.Is(err, refused) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if calls != 2 {
		t.Errorf("emit was called %d times in two runs", calls)
	}
}

func TestNotesAreFolded(t *testing.T) {
	var n notes
	for _, d := range []converter.Diagnostic{
		{File: "c.log", Line: 7, Message: "too long\x1b"}, {File: "b.log", Message: "guessed UTC"},
		{File: "a.log", Message: "guessed UTC"}, {File: "z.log", Message: "guessed UTC"},
	} {
		n.add(d)
	}
	if got, want := n.lines(), []string{"a.log and 2 other files: guessed UTC", "c.log:7: too long�"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for i := range 2 * maxNotes {
		n.add(converter.Diagnostic{Message: fmt.Sprint(i)})
	}
	if got := n.lines(); len(got) != shownNotes+1 || !strings.HasPrefix(got[shownNotes], "and 1,982 more") {
		t.Errorf("got %q", got)
	}
}

func TestSummaryAccountsForEverything(t *testing.T) {
	s := Summary{Files: 1, Skipped: 2, Stats: converter.Stats{Unreadable: 3, Duplicates: 4, OutOfRange: 5, Unjoined: 6, Overflowed: 7, LooseEvents: 8}}
	var out strings.Builder
	s.Print(&out)
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"1 log ", "2 other files", "3 unreadable", "4 repeated", "5 traces outside", "6 blocks", "7 traces", "8 lines"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %s", want, text)
		}
	}
}
