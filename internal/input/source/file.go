package source

import (
	"io"
	"os"
	"sync"
	"time"
)

// patience is how long a pipe may be silent before the Sink hears of it.
const patience = 5 * time.Second

func (r *reader) readFile(file File, alone bool, busy *sync.WaitGroup) {
	it := &item{name: file.Path, named: file.Named, alone: alone, busy: busy, file: new(meter)}
	size, sized := file.Size()
	counted := &fileProgress{sink: r.sink, file: it.file, size: size, sized: sized}
	it.report = func(err error) {
		counted.add(size) // what was passed over is done with too
		r.fail(it.name, err)
		if it.file.refused.Load() {
			r.sink.Fail(failure(it.name, errFileIsBomb))
		}
	}

	from := r.stdin
	if file.Path == Stdin {
		it.name = "stdin"
	}
	switch {
	case file.Copy != nil:
		from = io.NewSectionReader(file.Copy, 0, size)
	case file.Path != Stdin:
		opened, err := os.Open(file.Path)
		if err != nil {
			it.close(err)
			return
		}
		it.onClose(func() { _ = opened.Close() })
		from = opened
	}

	if sized {
		it.modified = file.Info.ModTime()
		it.data = readerFunc(func(p []byte) (int, error) { return counted.pass(from.Read(p)) })
		it.whole = io.NewSectionReader(readerAtFunc(func(p []byte, offset int64) (int, error) {
			return counted.pass(from.(io.ReaderAt).ReadAt(p, offset))
		}), 0, size)
	} else {
		it.modified = time.Now()
		ahead := readAhead(r.ctx, readerFunc(func(p []byte) (int, error) {
			defer time.AfterFunc(patience, func() { r.sink.Waiting(it.name) }).Stop()
			return counted.pass(from.Read(p))
		}))
		it.onClose(ahead.cancel) // not stop: a read from a pipe may never return
		it.data = ahead
	}
	r.read(it)
}

// A fileProgress counts the bytes read from one file. A zip's are read twice here and
// there, so it stops at the file's size.
type fileProgress struct {
	sink  Sink
	file  *meter
	size  int64
	sized bool
	mu    sync.Mutex
}

func (p *fileProgress) add(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sized {
		n = min(n, p.size-p.file.in.Load())
	}
	p.file.in.Add(n)
	p.sink.Progress(n)
}

func (p *fileProgress) pass(n int, err error) (int, error) {
	p.add(int64(n))
	return n, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
