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

// A Chunk is what one read gave.
type Chunk struct {
	Data []byte
	Err  error // follows Data

	buffer *[bufferSize]byte
}

// Release lets the chunk's memory be used again.
func (c *Chunk) Release() {
	if c.buffer != nil {
		chunkPool.Put(c.buffer)
	}
	c.Data, c.buffer = nil, nil
}

// Chunks reads r in a goroutine of its own, so that reading overlaps conversion,
// and a silent pipe can be given up on. The channel is closed after a chunk with
// an error, or once ctx has ended and r is no longer in use.
func Chunks(ctx context.Context, r io.Reader) <-chan Chunk {
	chunks := make(chan Chunk, 1)
	go func() {
		defer close(chunks)
		for ctx.Err() == nil {
			buffer := chunkPool.Get().(*[bufferSize]byte)
			n, err := r.Read(buffer[:])
			select {
			case chunks <- Chunk{buffer[:n], err, buffer}:
			case <-ctx.Done():
			}
			if err != nil {
				return
			}
		}
	}()
	return chunks
}

// An aheadReader is Chunks as an io.Reader.
type aheadReader struct {
	ctx     context.Context
	cancel  context.CancelFunc
	chunks  <-chan Chunk
	current Chunk
}

func readAhead(ctx context.Context, r io.Reader) *aheadReader {
	ctx, cancel := context.WithCancel(ctx)
	return &aheadReader{ctx: ctx, cancel: cancel, chunks: Chunks(ctx, fullReader{r})}
}

// A fullReader fills each buffer, as a decoder gives little at a time. It is not
// io.ReadFull, whose ErrUnexpectedEOF would hide a decoder's own.
type fullReader struct{ r io.Reader }

func (f fullReader) Read(p []byte) (filled int, err error) {
	for filled < len(p) && err == nil {
		var n int
		n, err = f.r.Read(p[filled:])
		filled += n
	}
	return filled, err
}

// next waits until there is data, or returns why there will be none.
func (a *aheadReader) next() error {
	for len(a.current.Data) == 0 {
		a.current.Release()
		if a.current.Err != nil {
			return a.current.Err
		}
		select {
		case a.current = <-a.chunks:
		case <-a.ctx.Done():
		}
		if a.current.buffer == nil { // no chunk came
			a.current.Err = a.ctx.Err()
		}
	}
	return nil
}

func (a *aheadReader) Read(p []byte) (int, error) {
	if err := a.next(); err != nil {
		return 0, err
	}
	n := copy(p, a.current.Data)
	a.current.Data = a.current.Data[n:]
	return n, nil
}

// stop returns once the underlying reader is no longer in use.
func (a *aheadReader) stop() {
	a.cancel()
	for c := range a.chunks {
		c.Release()
	}
}
