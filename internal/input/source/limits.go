package source

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
)

const (
	// maxDepth counts each layer of compression and each archive: a .tar.gz is two.
	maxDepth = 10
	// A compressed stream may expand to maxRatio times its size, plus freeBytes.
	maxRatio = 400
	// memberCost is what an archive's member counts for, so that a zip of zips
	// of empty files also comes to an end.
	memberCost = 16 << 10
)

// These are variables so that tests need no gigabytes.
var (
	freeBytes int64 = 256 << 20
	// maxLogs bounds the memory that goes to knowing of each log.
	maxLogs = 100_000
)

var (
	errTooWide      = advice("needs too much memory to decompress; unpack it first")
	errTooMany      = advice(fmt.Sprintf("not read, nor any after it: one run takes at most %d logs; name only the control plane's folders", maxLogs))
	errTooDeep      = advice(fmt.Sprintf("has more than %d layers of archives and compression; unpack the outer ones first", maxDepth))
	errStreamIsBomb = advice(fmt.Sprintf("expands to over %d times its size, like a decompression bomb, so the rest was not read; "+
		"if it is a real log, unpack it first", maxRatio))
	errFileIsBomb = "with all that is nested in it, " + errStreamIsBomb
)

// A meter compares what went into decompression with what came out.
type meter struct {
	in, out atomic.Int64
	refused atomic.Bool
}

func (m *meter) exceeds(free int64) bool { return m.out.Load() > free+maxRatio*m.in.Load() }

// isBomb is the test for a whole file. It allows more than one stream may
// have, so that the members beside a single bomb are still read.
func (m *meter) isBomb() bool {
	if m.exceeds(3 * freeBytes) {
		m.refused.Store(true)
	}
	return m.refused.Load()
}

// A countingReader adds up the bytes read, and fails once ctx has ended.
type countingReader struct {
	ctx context.Context
	r   io.Reader
	n   *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.r.Read(p)
	c.n.Add(int64(n))
	return n, err
}

// An expandingReader reads a decoder's output until its stream, or the file that
// the stream is in, has expanded too far.
type expandingReader struct {
	r            io.Reader
	stream, file *meter
}

func (e expandingReader) Read(p []byte) (int, error) {
	if e.stream.exceeds(freeBytes) {
		return 0, errStreamIsBomb
	}
	if e.file.isBomb() {
		return 0, errFileIsBomb
	}
	n, err := e.r.Read(p)
	e.stream.out.Add(int64(n))
	e.file.out.Add(int64(n))
	return n, err
}
