package converter

import (
	"cmp"
	"errors"
	"slices"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/sift"
)

// An Input is one file or stream of log text, in any wrapper, not compressed.
// It is not safe for concurrent use.
type Input struct {
	c   *Converter
	src Source
	log *log

	decoder *envelope.Decoder // nil once closed
	sifter  sift.Sifter
	parts   []*part
	// from is where this run began to read. resumed is what the run before it stored.
	from    envelope.Position
	resumed []storedLane
	// restart and learnt keep the decoder's position and state once it is closed.
	restart envelope.Position
	learnt  envelope.State

	// head is its first few bytes, and packed is set if they are not text.
	head   []byte
	packed error

	caughtUp, halfLine bool
	counted            Stats
	said               map[string]bool
}

var errInputClosed = errors.New("converter: the input is closed")

// Open adds an input. It fails only if src.Resume cannot be understood.
func (c *Converter) Open(src Source) (*Input, error) {
	stored, err := readCheckpoint(src)
	if err != nil {
		return nil, err
	}
	if src.Modified.IsZero() {
		src.Modified = time.Now()
	}
	in := &Input{c: c, src: src, from: stored.position, resumed: stored.Lanes}
	in.sifter = sift.Sifter{Filter: c.filter, Store: &c.store, Counter: in.newCounter(), Unreadable: in.unreadable}
	for _, kv := range src.Resource {
		if kv.Key == semconv.ServiceNameKey {
			in.sifter.Service = kv.Value.AsString()
		}
	}
	in.decoder = envelope.NewDecoder(in.from, stored.Envelope, in.sifter.Add)
	in.counted.Lines = in.decoder.Stats().Lines

	c.mu.Lock()
	defer c.mu.Unlock()
	in.log = c.logOf(src)
	in.log.inputs = append(in.log.inputs, in)
	c.inputs = append(c.inputs, in)
	c.recall(in)
	return in, nil
}

// Write takes the next bytes, cut anywhere. It fails if the input begins as a
// compressed file or a zip archive does.
func (in *Input) Write(p []byte) (int, error) {
	if err := in.refusePacked(p); err != nil {
		return 0, err
	}
	if len(p) == 0 {
		return 0, in.take(0, func() {}) // it still undoes CaughtUp
	}
	// Small pieces keep the lines that wait near their budget.
	for piece := range slices.Chunk(p, 1<<20) {
		if err := in.take(len(piece), func() { in.decoder.Write(piece) }); err != nil {
			return 0, err
		}
		in.halfLine = piece[len(piece)-1] != '\n'
	}
	return len(p), nil
}

// WriteRecord takes one whole record: a line, or a block of several. If not
// zero, at is the time that the record's wrapper gave it.
func (in *Input) WriteRecord(text []byte, at time.Time) error {
	return in.take(len(text), func() { in.decoder.WriteRecord(text, at) })
}

// take runs decode, which sifts size bytes, and then makes room if too many lines wait.
func (in *Input) take(size int, decode func()) error {
	c := in.c
	c.mu.RLock()
	err := c.err
	if in.closed() {
		err = cmp.Or(err, errInputClosed)
	}
	if err != nil {
		c.mu.RUnlock()
		return err
	}
	in.caughtUp = false
	decode()
	in.account(size)
	full := c.store.InMemory() > c.budget()
	if full && in.mustWait() {
		if c.store.InMemory() > memoryBudget {
			in.spill()
		}
		full, err = false, c.store.Err()
	}
	c.mu.RUnlock()
	if !full {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.convert(untilStarved)
	if c.store.InMemory() > memoryBudget {
		c.convert(evenIfStarved)
	}
	return c.err
}

// budget returns how many bytes of lines may wait. Once a lone log has been dated,
// its lines wait for nothing, and are best converted while the CPU has them cached.
func (c *Converter) budget() int64 {
	isLone := !c.opts.ReadAhead && len(c.inputs) == 1 && len(c.lanes) == 1
	if isLone && c.lanes[0].current != nil && c.lanes[0].saidGuesses == 0 {
		return memoryBudget / 16
	}
	return memoryBudget
}

// mustWait reports whether the lines so far cannot be converted before more are read.
func (in *Input) mustWait() bool {
	if in.c.opts.Spill == nil {
		return false
	}
	outOfOrder := func(p *sift.Part) bool {
		requests := p.Requests.Queue
		return p.Queue.OutOfOrder(p.Writer.Unordered) || requests != nil && p.Writer.Unordered && requests.GoesBack()
	}
	return in.c.opts.ReadAhead || slices.ContainsFunc(in.sifter.Parts, outOfOrder)
}

func (in *Input) spill() {
	for _, p := range in.sifter.Parts {
		p.Queue.Spill()
		if p.Requests.Queue != nil {
			p.Requests.Queue.Spill()
		}
	}
}

// CaughtUp says that the input has no more to give for now, so that Flush need
// not wait for it. The next Write undoes it.
func (in *Input) CaughtUp() {
	in.c.mu.RLock()
	defer in.c.mu.RUnlock()
	if !in.closed() && !in.caughtUp {
		in.decoder.Pause()
		in.sifter.Pause()
		in.account(0)
	}
	in.caughtUp = true
}

// Backlog returns the bytes of memory taken by lines that wait for Flush.
func (in *Input) Backlog() int {
	in.c.mu.RLock()
	defer in.c.mu.RUnlock()
	size := 0
	for _, p := range in.sifter.Parts {
		size += p.Queue.InMemory()
		if p.Requests.Queue != nil {
			size += p.Requests.Queue.InMemory()
		}
	}
	return size
}

// Recognised reports whether any line so far was a klog, audit or etcd line.
// The first few kilobytes are looked at only after CaughtUp or Close.
func (in *Input) Recognised() bool {
	in.c.mu.RLock()
	defer in.c.mu.RUnlock()
	return in.recognised()
}

func (in *Input) recognised() bool { return in.counted.Recognised > 0 || len(in.resumed) > 0 }

// Close ends the input.
func (in *Input) Close() error {
	in.c.mu.RLock()
	defer in.c.mu.RUnlock()
	in.close()
	// Otherwise the inputs that are done would leave no room for the others.
	if in.c.store.InMemory() > memoryBudget/2 && in.mustWait() {
		in.spill()
	}
	return in.c.store.Err()
}

func (in *Input) close() {
	if in.closed() {
		return
	}
	in.decoder.Close()
	in.sifter.Close()
	in.sifter.Counter.Close(in.sifter.Parts)
	in.account(0)
	in.restart, in.learnt, in.decoder = in.decoder.Restart(), in.decoder.State(), nil
}

// firstPlace returns where this run began to read.
func (in *Input) firstPlace() record.Place {
	return record.Place{Offset: in.from.Offset, Lines: in.from.Lines}
}

func (in *Input) closed() bool { return in.decoder == nil }

// waiting reports whether the input has lines to convert, or requests to count.
func (in *Input) waiting() bool { return slices.ContainsFunc(in.parts, (*part).waiting) }

func (p *part) waiting() bool { return !p.Queue.Empty() || !p.Requests.Queue.Empty() }

// starved reports whether the input's next line, which is not known yet, could be
// older than those that wait in other inputs.
func (in *Input) starved() bool { return !in.closed() && !in.caughtUp && !in.waiting() }

// account adds what the input has read since the last call to the Converter's counts.
func (in *Input) account(size int) {
	in.sifter.Counter.Flush()
	lines, read := in.sifter.Counts, in.decoder.Stats()
	before := in.counted
	in.counted = Stats{
		Lines: read.Lines, Unreadable: read.Unreadable,
		Recognised: lines.Klog + lines.Audit + lines.Etcd, AuditLines: lines.Audit, EtcdLines: lines.Etcd,
	}
	in.c.count(func(s *Stats) {
		s.Bytes += int64(size)
		s.Lines += in.counted.Lines - before.Lines
		s.Unreadable += in.counted.Unreadable - before.Unreadable
		s.Recognised += in.counted.Recognised - before.Recognised
		s.AuditLines += in.counted.AuditLines - before.AuditLines
		s.EtcdLines += in.counted.EtcdLines - before.EtcdLines
	})
	if before.Unreadable == 0 && read.Unreadable > 0 {
		in.say(read.FirstUnreadable, read.Cause)
	}
}

func (in *Input) unreadable(line int64, cause string) {
	in.c.count(func(s *Stats) { s.Unreadable++ })
	in.say(line, cause)
}

// say passes a message to the user, unless this input has said it already.
func (in *Input) say(line int64, message string) {
	const mostMessages = 16
	c := in.c
	c.notes.Lock()
	defer c.notes.Unlock()
	if c.opts.Notify == nil || in.said[message] || len(in.said) == mostMessages {
		return
	}
	if in.said == nil {
		in.said = map[string]bool{}
	}
	in.said[message] = true
	c.opts.Notify(Diagnostic{File: in.src.Name, Line: line, Message: message})
}
