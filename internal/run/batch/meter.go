package batch

import (
	"fmt"
	"sync/atomic"

	"github.com/klogspan/klogspan/internal/input/source"
	"github.com/klogspan/klogspan/internal/run/progress"
	"github.com/klogspan/klogspan/internal/term"
)

// A meter says how far a run has got.
type meter struct {
	// total is the size of the inputs, or 0 if one is a pipe.
	total        int64
	done, traces atomic.Int64
	merging      atomic.Bool
}

func totalSize(files []source.File) (total int64) {
	for _, file := range files {
		size, sized := file.Size()
		if !sized {
			return 0
		}
		total += size
	}
	return total
}

func (m *meter) status() progress.Status {
	done := m.done.Load()
	switch {
	case m.merging.Load():
		return progress.Status{Text: fmt.Sprintf("Read %s; converting: %s so far", term.Bytes(done), term.Count(m.traces.Load(), "trace"))}
	case m.total == 0:
		return progress.Status{Text: fmt.Sprintf("Reading: %s so far", term.Bytes(done))}
	}
	return progress.Status{Text: "Reading " + term.Bytes(m.total), Done: done, Total: m.total, Steady: true}
}
