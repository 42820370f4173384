package report

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// A keptTrace is what the page needs of a trace, which is then let go.
type keptTrace struct {
	facts.Key
	writer    writer
	row       row
	waterfall packed
}

// inOrderOfStart breaks ties by ID, so that a page does not depend on the order of its input.
func inOrderOfStart(a, b *keptTrace) int {
	return cmp.Or(cmp.Compare(a.row.Start, b.row.Start), bytes.Compare(a.Trace[:], b.Trace[:]), bytes.Compare(a.Span[:], b.Span[:]))
}

// A keeper keeps the worst traces of one sort.
type keeper struct {
	model.Worst[*keptTrace]
	plural string
	packer packer
}

func newKeeper(limit int, plural string) *keeper {
	return &keeper{Worst: model.Worst[*keptTrace]{Limit: limit}, plural: plural}
}

func (k *keeper) add(t *spans.Trace) error {
	rank := model.RankOf(t.Root)
	if !k.Wants(rank) {
		k.Add(rank, nil) // only counts it
		return nil
	}
	waterfall, err := k.packer.pack(newWaterfall(t))
	if err != nil {
		return err
	}
	k.Add(rank, &keptTrace{
		Key: facts.Key{Trace: t.ID, Span: t.Root.ID}, writer: writer{t.Process, t.Resource},
		row: newRow(t.Root), waterfall: waterfall,
	})
	return nil
}

// leftOut says what was dropped, and how to see it.
func (k *keeper) leftOut() string {
	which := "watches, other streams or instants"
	if k.WorstDropped > 0 {
		which = "streams, or took " + term.Duration(k.WorstDropped) + " or less"
	}
	return fmt.Sprintf("This page holds the worst %s of %s %s. The other %s are %s. The findings count them all; use --since and --until to see them.",
		term.Number(k.Len()), term.Number(k.Len()+k.Dropped), k.plural, term.Number(k.Dropped), which)
}
