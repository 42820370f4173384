package backlog

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/record"
)

func storeOnDisk(t *testing.T) *Store {
	dir := t.TempDir()
	store := &Store{NewScratch: func() (Scratch, error) { return os.CreateTemp(dir, "") }}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func drain(q *Queue) []record.Record {
	var all []record.Record
	for ; q.Peek() != nil; q.Pop() {
		all = append(all, *q.Peek())
	}
	return all
}

func TestQueueGivesBackWhatWasPushed(t *testing.T) {
	store := storeOnDisk(t)
	rapid.Check(t, func(t *rapid.T) {
		q := NewQueue(store)
		var want []record.Record
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				n := rapid.Int64().Draw(t, "n")
				r := record.Record{
					Kind: record.Message, Severity: 'W', Wall: klog.Wall{Month: 12, Day: 31, Clock: time.Duration(n)}, Stretch: int(n / 3),
					Instant: -n, Stamp: n / 2, Line: n, Place: record.Place{Offset: n / 5, Lines: n / 7, Index: n / 9},
					Text: strings.Repeat(rapid.String().Draw(t, "text"), rapid.IntRange(0, 200).Draw(t, "times")),
				}
				q.Push(&r, []byte(r.Text))
				want = append(want, r)
			},
			"spill": func(*rapid.T) { q.Spill() },
			"pop": func(t *rapid.T) {
				if got := q.Peek(); q.Empty() != (len(want) == 0) || got != nil && *got != want[0] {
					t.Fatalf("got %+v with %d records to come", got, len(want))
				} else if got != nil {
					q.Pop()
					want = want[1:]
				}
			},
		})
		if got := drain(q); !slices.Equal(got, want) || store.InMemory() != 0 {
			t.Fatalf("got %d records, want %d; %d bytes are still counted", len(got), len(want), store.InMemory())
		}
	})
}

func TestArrange(t *testing.T) {
	// Enough for several runs of the sort.
	const n = 3 * runSize / 4096
	padding := strings.Repeat(" ", 4096)
	for name, c := range map[string]struct {
		second    func(i int) int
		unordered bool
		sorts     bool
	}{
		"in order":                    {func(i int) int { return i }, true, false},
		"newest first":                {func(i int) int { return n - 1 - i }, false, true},
		"shuffled":                    {func(i int) int { return i * 1031 % n }, false, true},
		"an export with two halves":   {func(i int) int { return (i + n/2) % n }, true, true},
		"two logs, one after another": {func(i int) int { return (i + n/2) % n }, false, false},
	} {
		q := NewQueue(storeOnDisk(t))
		for i := range n {
			second := c.second(i)
			q.Push(&record.Record{Kind: record.Message, Stamp: int64(second+1) * int64(time.Second)}, []byte(strconv.Itoa(second)+padding))
		}
		q.Spill()
		if arranged := q.Arrange(c.unordered); arranged != c.sorts {
			t.Errorf("%s: Arrange reported %v", name, arranged)
		}
		got := drain(q)
		for i := range n {
			want := c.second(i)
			if c.sorts {
				want = i
			}
			if i >= len(got) || got[i].Text != strconv.Itoa(want)+padding {
				t.Fatalf("%s: record %d of %d is not %d", name, i, len(got), want)
			}
		}
	}
}

func TestNothingIsLostWhenSpillingFails(t *testing.T) {
	full := errors.New("no space left")
	store := &Store{NewScratch: func() (Scratch, error) { return nil, full }}
	q := NewQueue(store)
	q.Push(&record.Record{}, []byte("kept"))
	q.Spill()
	if got := drain(q); len(got) != 1 || got[0].Text != "kept" || !errors.Is(store.Err(), full) {
		t.Errorf("got %v and the error %v", got, store.Err())
	}
}
