package source

import (
	"bufio"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/klogspan/klogspan/converter"
)

// A Log is a file, or a member of an archive, that may hold log text.
type Log struct {
	converter.Source
	// Named is true if the user named this very file.
	Named bool
	// Alone is true if no other Log has come or will come.
	Alone bool
}

// A Sink takes what Read finds. Open is called from one goroutine, in an order that
// depends only on the files. Other calls, and writes to different logs, may overlap.
type Sink interface {
	// Open returns the place for a log's text. An error from it, or from its
	// result, ends Read.
	Open(Log) (io.WriteCloser, error)
	// Skip hears of a file that is no log. A hint, if any, says how to get at its logs.
	Skip(name, hint string)
	// Fail hears of a file that could not be read to its end.
	Fail(*Failure)
	// Collected hears of the manifest of a bundle that klogspan collected.
	Collected(Manifest)
	// Progress hears of bytes read, which add up to the sizes of the Files.
	Progress(bytes int64)
	// Waiting hears of a pipe that is open but has been silent for some seconds.
	Waiting(name string)
}

// windowBudget bounds the history that decoders keep at one time, and with
// maxWorkers the number of logs that are open.
const (
	windowBudget = 32 << 20
	maxWorkers   = 16
)

// Read unpacks files and writes their logs to sink, several at a time.
func Read(ctx context.Context, files []File, stdin io.Reader, sink Sink) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	r := &reader{
		ctx: ctx, abort: abort, sink: sink, stdin: stdin,
		namer:  newNamer(paths),
		parts:  map[logPart]bool{},
		budget: semaphore.NewWeighted(windowBudget),
		share:  windowBudget / int64(min(runtime.GOMAXPROCS(0), maxWorkers)),
	}
	var busy sync.WaitGroup
	for _, file := range files {
		if ctx.Err() == nil {
			r.readFile(file, len(files) == 1, &busy)
		}
	}
	busy.Wait()
	return context.Cause(ctx)
}

// A reader opens everything from one goroutine, which keeps the order fixed, and
// leaves the bulk of each log to another.
type reader struct {
	ctx      context.Context
	abort    context.CancelCauseFunc
	sink     Sink
	stdin    io.Reader
	namer    *namer
	parts    map[logPart]bool
	budget   *semaphore.Weighted
	share    int64             // the least of budget that a log takes
	versions map[string]string // from the latest manifest
	logs     int
	full     sync.Once
}

type logPart struct {
	log  string
	part int
}

// An item is a file or a member, while its layers come off.
type item struct {
	name         string
	modified     time.Time
	named, alone bool

	data io.Reader
	// whole is set while data is a file on disk, which a zip can be read from in place.
	whole *io.SectionReader
	// busy counts the items of one archive that are still being read. It is nil
	// where the next item cannot be reached until this one has been read.
	busy *sync.WaitGroup

	depth    int
	window   int64  // kept by the decoders that data comes through
	file     *meter // of the outermost file
	cleanups []func()
	report   func(error) // is called once, last
}

func (it *item) onClose(f func()) { it.cleanups = append(it.cleanups, f) }

func (it *item) close(err error) {
	for i := len(it.cleanups) - 1; i >= 0; i-- {
		it.cleanups[i]()
	}
	it.report(err)
}

// fail reports err, unless it only echoes the end of the run, or of the outermost file.
func (r *reader) fail(name string, err error) {
	if err != nil && r.ctx.Err() == nil && !errors.Is(err, errFileIsBomb) {
		r.sink.Fail(failure(name, err))
	}
}

// read takes off an item's layers and passes on the logs inside. It closes the item.
func (r *reader) read(it *item) {
	if it.depth > maxDepth {
		it.close(errTooDeep)
		return
	}
	stream := new(meter)
	data := readerPool.Get().(*bufio.Reader)
	data.Reset(countingReader{r.ctx, it.data, &stream.in})
	it.onClose(func() {
		data.Reset(nil)
		readerPool.Put(data)
	})
	// After an error there may still be a head. Reading on meets the error again.
	head, err := data.Peek(headSize)
	format, compressed := codecOf(head)
	switch {
	case len(head) == 0 && !errors.Is(err, io.EOF):
		it.close(err)
	case isTar(head):
		it.close(r.readTar(it, data))
	case isZip(head):
		it.close(r.readZip(it, data))
	case manifestStart.Match(head):
		it.close(r.readManifest(data))
	case compressed:
		r.readCompressed(it, format, data, stream)
	default:
		r.readLog(it, data, head)
	}
}

func (r *reader) readCompressed(it *item, format codec, data *bufio.Reader, stream *meter) {
	it.window += format.window
	if it.window > maxZstdWindow+windowBudget {
		it.close(errTooWide)
		return
	}
	decoder, err := format.open(data)
	if err != nil {
		it.close(err)
		return
	}
	if z, ok := decoder.(gzipReader); ok && z.member.ModTime.Unix() > 0 {
		it.modified = z.member.ModTime // older than the file's own, after a download
	}
	it.onClose(func() { _ = decoder.Close() })
	r.expand(it, decoder, stream)
	it.depth++
	r.read(it)
}

// expand makes a decoder's output the item's data.
func (r *reader) expand(it *item, decoder io.Reader, stream *meter) {
	ahead := readAhead(r.ctx, expandingReader{decoder, stream, it.file})
	it.onClose(ahead.stop)
	it.data, it.whole = ahead, nil
}

func (r *reader) readLog(it *item, data *bufio.Reader, head []byte) {
	switch why := whyForeign(head); {
	case why != nil && it.named:
		it.close(why)
	case why != nil:
		r.sink.Skip(it.name, why.Error())
		it.close(nil)
	case !it.named && !mayBeLog(it.name, head):
		r.sink.Skip(it.name, "")
		it.close(nil)
	case r.logs >= maxLogs:
		r.full.Do(func() { r.fail(it.name, errTooMany) })
		it.close(nil)
	case it.busy == nil:
		it.close(r.copyLog(r.open(it), data))
	default:
		weight := min(max(it.window, r.share), windowBudget)
		if err := r.budget.Acquire(r.ctx, weight); err != nil {
			it.close(err)
			return
		}
		to := r.open(it)
		it.busy.Go(func() {
			defer r.budget.Release(weight)
			it.close(r.copyLog(to, data))
		})
	}
}

// open returns nil if the run has ended.
func (r *reader) open(it *item) io.WriteCloser {
	r.logs++
	src := r.namer.describe(it.name)
	src.Modified = it.modified
	r.addVersion(&src)
	// x.log beside x.log.gz is a copy, not a sequel. Side by side, their repeats meet and are dropped.
	part := logPart{src.Log, src.Part}
	if r.parts[part] {
		src.Log = ""
	}
	r.parts[part] = true
	to, err := r.sink.Open(Log{Source: src, Named: it.named, Alone: it.alone})
	if err != nil {
		r.abort(err)
		return nil
	}
	return to
}

// copyLog returns the error of reading. One of writing ends the whole run.
func (r *reader) copyLog(to io.WriteCloser, data *bufio.Reader) error {
	if to == nil {
		return nil
	}
	if head, _ := data.Peek(len(hole)); string(head) == hole {
		_ = skipZeros(data) // reading on meets any error again
	}
	_, err := data.WriteTo(writerFunc(func(p []byte) (int, error) {
		n, err := to.Write(p)
		if err != nil {
			r.abort(err)
		}
		return n, err
	}))
	if err := to.Close(); err != nil {
		r.abort(err)
	}
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
