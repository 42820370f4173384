package follow

import (
	"fmt"
	"os"
	"time"

	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

const (
	// A batch goes to disk when it has waited for storeAfter, or for
	// storeAfterIfFull while it holds up the reading.
	storeAfter       = 10 * time.Second
	storeAfterIfFull = time.Second
)

// store does the storer's work, as of the time now.
func (o *outbox) store(now time.Time) {
	for {
		b, traces := o.overdue(now)
		if b == nil {
			break
		}
		err := o.storeBatch(b, traces)
		o.cannotStore.set(err, o.cfg.Report,
			"cannot keep more spans for the back end (%v): reading and diagnosis will pause until it takes some", "")
		if err != nil {
			break
		}
	}
	o.saveCheckpoint()
}

// overdue returns the oldest batch in memory, if it has waited long enough to be stored.
func (o *outbox) overdue(now time.Time) (*batch, []*spans.Trace) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.queue == nil || len(o.inMemory) == 0 {
		return nil, nil
	}
	b, patience := o.inMemory[0], storeAfter
	if o.memoryIsFull() {
		patience = storeAfterIfFull
	}
	if now.Sub(b.since) < patience {
		return nil, nil
	}
	b.closed = true
	return b, b.Traces
}

func (o *outbox) storeBatch(b *batch, traces []*spans.Trace) error {
	o.mu.Lock()
	full := o.diskBytes >= o.queueLimit
	o.mu.Unlock()
	if full {
		return fmt.Errorf("%s holds its limit of %s", o.queue.dir, term.Bytes(o.queueLimit))
	}
	file, err := o.queue.write(spans.ToPdata(traces...))
	if err != nil {
		return err
	}

	o.mu.Lock()
	sent := b.sent
	if !sent {
		b.file = file
		o.leaveMemory()
		o.onDisk = append(o.onDisk, b)
		o.diskBytes += file.bytes
		o.cfg.Metrics.observeQueue(o.unsent, o.diskBytes)
	}
	o.mu.Unlock()
	if sent {
		_ = os.Remove(file.path)
	}
	return nil
}

func (o *outbox) saveCheckpoint() {
	o.mu.Lock()
	position := o.savable
	o.savable = nil
	o.mu.Unlock()
	if position == nil {
		return
	}
	err := o.cfg.State.save(position)
	o.cfg.Metrics.observeCheckpoint(err)
	o.cannotSave.set(err, o.cfg.Report,
		"cannot save the checkpoint: %v: spans are still delivered, but a restart would repeat them", "the checkpoint is being saved again")
}

// A condition is a fault that is reported when it begins, and not for as long as it lasts.
type condition struct{ failing bool }

func (c *condition) set(err error, report func(string), began, ended string) {
	switch {
	case err != nil && !c.failing:
		report(fmt.Sprintf(began, err))
	case err == nil && c.failing && ended != "":
		report(ended)
	}
	c.failing = err != nil
}
