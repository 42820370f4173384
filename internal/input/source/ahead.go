package source

import (
	"bufio"
	"context"
	"io"
	"sync"
)

const bufferSize = 256 << 10

var (
	chunkPool  = sync.Pool{New: func() any { return new([bufferSize]byte) }}
	readerPool = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferSize) }}
)

// An aheadReader reads another reader in a goroutine of its own, so that
// decompression overlaps conversion, and a silent pipe can be given up on.
type aheadReader struct {
	ctx    context.Context
	cancel context.CancelFunc
	chunks chan chunk // closed when the goroutine ends
	chunk             // the one being read
}

type chunk struct {
	buffer *[bufferSize]byte
	data   []byte
	err    error // follows data
}

func readAhead(ctx context.Context, r io.Reader) *aheadReader {
	ctx, cancel := context.WithCancel(ctx)
	chunks := make(chan chunk, 1)
	go func() {
		defer close(chunks)
		for more := true; more; {
			c := fill(r)
			select {
			case chunks <- c:
				more = c.err == nil && ctx.Err() == nil
			case <-ctx.Done():
				return
			}
		}
	}()
	return &aheadReader{ctx: ctx, cancel: cancel, chunks: chunks}
}

// fill is not io.ReadFull, whose ErrUnexpectedEOF would hide a decoder's own.
func fill(r io.Reader) chunk {
	c := chunk{buffer: chunkPool.Get().(*[bufferSize]byte)}
	filled := 0
	for filled < bufferSize && c.err == nil {
		var n int
		n, c.err = r.Read(c.buffer[filled:])
		filled += n
	}
	c.data = c.buffer[:filled]
	return c
}

// next waits until there is data, or returns why there will be none.
func (a *aheadReader) next() error {
	for len(a.data) == 0 {
		if a.buffer != nil {
			chunkPool.Put(a.buffer)
			a.buffer = nil
		}
		if a.err != nil {
			return a.err
		}
		select {
		case a.chunk = <-a.chunks:
		case <-a.ctx.Done():
		}
		if a.buffer == nil {
			a.err = a.ctx.Err()
		}
	}
	return nil
}

func (a *aheadReader) Read(p []byte) (int, error) {
	if err := a.next(); err != nil {
		return 0, err
	}
	n := copy(p, a.data)
	a.data = a.data[n:]
	return n, nil
}

// stop returns once the underlying reader is no longer in use.
func (a *aheadReader) stop() {
	a.cancel()
	for c := range a.chunks {
		chunkPool.Put(c.buffer)
	}
}
