package follow

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/klogspan/klogspan/internal/input/tail"
	"github.com/klogspan/klogspan/internal/output/sized"
	"github.com/klogspan/klogspan/spans"
)

const (
	// batchBytes bounds the second copy of the spans that sending makes.
	batchBytes = 1 << 20
	// memoryBytes bounds the spans that wait in memory. Past it, reading pauses.
	memoryBytes = 4 << 20
)

// An outbox stands between the reader and the back end, so that neither a back
// end that is down nor a slow disk holds up the reading. Three goroutines share it:
//
//   - The reader adds traces and checkpoints, in order.
//   - The sender delivers the oldest batch, from the disk or from memory (send.go).
//   - The storer moves batches that have waited too long from memory to disk,
//     and saves each checkpoint once all batches before it have left memory (store.go).
type outbox struct {
	cfg Config
	// queue is nil without a state folder. Only the storer uses it.
	queue      *queue
	queueLimit int64

	// Each of these wakes the goroutine that it is named after.
	reader, sender, storer wakeUp

	mu sync.Mutex
	// All batches on disk are older than those in memory.
	onDisk, inMemory []*batch
	diskBytes        int64
	unsent           int
	// savable is the latest checkpoint whose spans are all sent or on disk.
	savable *tail.Position

	// Only the sender touches these.
	sent, refused     int
	lastRefusalReport time.Time

	cannotStore, cannotSave condition
}

// A batch is one request.
type batch struct {
	sized.Batch
	since time.Time
	// closed is true once the sender or the storer has taken it.
	closed, sent bool
	// file has a path once the batch is on disk. Traces is then nil.
	file queueFile
	// checkpoint, if set, passes this batch and no later one.
	checkpoint *tail.Position
}

func newOutbox(cfg Config) *outbox {
	o := &outbox{cfg: cfg, queueLimit: queueBytes, reader: newWakeUp(), sender: newWakeUp(), storer: newWakeUp()}
	if cfg.State == nil || cfg.Sender == nil {
		return o
	}
	o.queue = cfg.State.queue
	for _, file := range cfg.State.queued {
		o.onDisk = append(o.onDisk, &batch{Batch: sized.Batch{Spans: file.spans}, file: file})
		o.diskBytes += file.bytes
		o.unsent += file.spans
	}
	cfg.Metrics.observeQueue(o.unsent, o.diskBytes)
	return o
}

// add takes the traces of one round.
func (o *outbox) add(traces []*spans.Trace, now time.Time) {
	if len(traces) == 0 || o.cfg.Sender == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, t := range traces {
		last := o.newest()
		if last == nil || last.closed || !last.Add(t, batchBytes) {
			last = &batch{since: now}
			last.Add(t, batchBytes)
			o.inMemory = append(o.inMemory, last)
		}
		for range t.Root.All() {
			o.unsent++
		}
	}
	o.cfg.Metrics.observeQueue(o.unsent, o.diskBytes)
	o.sender.wake()
}

// addCheckpoint takes a position that passes every trace added so far.
func (o *outbox) addCheckpoint(position *tail.Position) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if last := o.newest(); last != nil {
		last.checkpoint = position
		return
	}
	o.savable = position
	o.storer.wake()
}

func (o *outbox) newest() *batch {
	if len(o.inMemory) == 0 {
		return nil
	}
	return o.inMemory[len(o.inMemory)-1]
}

// hasRoom reports whether the reader may go on. As the reader asks in every
// round, this is also where the storer is told to look at the time.
func (o *outbox) hasRoom() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.inMemory) > 0 {
		o.storer.wake()
	}
	return !o.memoryIsFull()
}

func (o *outbox) memoryIsFull() bool {
	size := 0
	for _, b := range o.inMemory {
		size += b.Bytes
	}
	return size >= memoryBytes
}

// leaveMemory drops the oldest batch in memory, which is sent or on disk.
func (o *outbox) leaveMemory() {
	b := o.inMemory[0]
	o.inMemory[0], o.inMemory = nil, o.inMemory[1:]
	if b.checkpoint != nil {
		o.savable = b.checkpoint
		o.storer.wake()
	}
	b.Batch, b.checkpoint = sized.Batch{Spans: b.Spans}, nil
	o.reader.wake()
}

// oldest returns the next batch to send, if any, and a copy that may be read without the lock.
func (o *outbox) oldest() (b *batch, contents batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case len(o.onDisk) > 0:
		b = o.onDisk[0]
	case len(o.inMemory) > 0:
		b = o.inMemory[0]
	default:
		return nil, contents
	}
	b.closed = true
	return b, *b
}

// markSent removes the oldest batch, which may have gone to disk while it was being sent.
func (o *outbox) markSent(b *batch) {
	o.mu.Lock()
	b.sent = true
	file := b.file
	if file.path == "" {
		o.leaveMemory()
	} else {
		o.onDisk[0], o.onDisk = nil, o.onDisk[1:]
		o.diskBytes -= file.bytes
	}
	o.unsent -= b.Spans
	o.cfg.Metrics.observeQueue(o.unsent, o.diskBytes)
	o.mu.Unlock()

	o.reader.wake()
	if file.path != "" {
		_ = os.Remove(file.path) // at worst, the next run repeats it
	}
}

// left returns the number of spans that are not sent, and whether they are all on disk.
func (o *outbox) left() (count int, safe bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.unsent, len(o.inMemory) == 0
}

// run starts the sender and the storer, and calls read. It then waits until all
// is sent or ctx ends, and stores what is left. The context that read gets ends
// early if the destination fails for good.
func (o *outbox) run(ctx context.Context, read func(context.Context) error) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	var workers sync.WaitGroup
	var sendErr error
	workers.Go(func() {
		defer stop()
		sendErr = o.keepSending(working)
	})
	workers.Go(func() {
		for o.storer.wait(working) {
			o.store(time.Now())
		}
	})

	readErr := read(working)
	if readErr == nil {
		o.awaitEmpty(working)
	}
	stop()
	workers.Wait()
	o.store(time.Now().Add(storeAfter)) // By then every batch is overdue.
	return cmp.Or(readErr, sendErr)
}

func (o *outbox) awaitEmpty(ctx context.Context) {
	for ctx.Err() == nil {
		if count, _ := o.left(); count == 0 {
			return
		}
		o.cfg.Metrics.beat()
		o.storer.wake()
		select {
		case <-o.reader:
		case <-time.After(idlePoll):
		case <-ctx.Done():
		}
	}
}

// A wakeUp tells a goroutine that there may be work for it.
type wakeUp chan struct{}

func newWakeUp() wakeUp { return make(wakeUp, 1) }

func (w wakeUp) wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// wait returns false if ctx ends first.
func (w wakeUp) wait(ctx context.Context) bool {
	select {
	case <-w:
		return true
	case <-ctx.Done():
		return false
	}
}
