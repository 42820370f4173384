package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// The most history that a compressed stream may ask a reader to keep: enough for
// zstd --long and --ultra, and for xz -9.
const (
	maxZstdWindow = 128 << 20
	maxXZWindow   = 64 << 20
)

// A codec is a compression format.
type codec struct {
	open func(*bufio.Reader) (io.ReadCloser, error)
	// window is the memory that this stream needs for its history.
	window int64
}

// codecOf returns the format of the stream that begins with head, if it is compressed.
func codecOf(head []byte) (codec, bool) {
	has := func(offset int, magic string) bool {
		return bytes.HasPrefix(head[min(offset, len(head)):], []byte(magic))
	}
	switch {
	case has(0, "\x1f\x8b\x08"):
		return codec{open: openGzip}, true
	case has(0, "\x28\xb5\x2f\xfd"), has(0, "\x50\x2a\x4d\x18"): // pzstd leads with a skippable frame
		return zstdCodec(head), true
	case has(0, "\xfd7zXZ\x00"):
		return codec{openXZ, xzWindow(head)}, true
	case has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17rE8P\x90")): // a block, or the end
		return codec{openBzip2, 4 << 20}, true
	}
	return codec{}, false
}

// Decompress returns the text in r, and whether r was compressed with gzip, zstd,
// xz or bzip2. It starts no goroutine. Closing the text does not close r.
func Decompress(r io.Reader) (text io.ReadCloser, compressed bool, err error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(zstd.HeaderMaxSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	format, compressed := codecOf(head)
	if !compressed {
		return io.NopCloser(buffered), false, nil
	}
	text, err = format.open(buffered)
	return text, true, err
}

func zstdCodec(head []byte) codec {
	var frame zstd.Header
	_ = frame.Decode(head) // the decoder reports what is wrong with it
	if frame.SingleSegment {
		frame.WindowSize = frame.FrameContentSize
	}
	// With room for twice its window, the decoder seldom has to move its history.
	window := int64(min(frame.WindowSize, maxZstdWindow))
	frugal := 2*window > windowBudget
	if !frugal {
		window *= 2
	}
	return codec{window: window, open: func(r *bufio.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(frugal),
			zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderMaxMemory(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}}
}

func openXZ(r *bufio.Reader) (io.ReadCloser, error) {
	decoder, err := xz.NewReader(r, maxXZWindow)
	return io.NopCloser(decoder), err
}

// xzWindow reads the dictionary size that follows the LZMA2 filter's ID in the first block.
func xzWindow(head []byte) int64 {
	_, size, found := bytes.Cut(head[min(len(head), 14):], []byte{0x21, 1})
	if !found || len(size) == 0 || size[0] > 28 {
		return maxXZWindow
	}
	return int64(2|size[0]&1) << (size[0]/2 + 11)
}

func openBzip2(r *bufio.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }

// gzipReader reads every member of a gzip file. Like gzip itself it allows zeros
// after the last, which bsdtar writes when its output is a pipe.
type gzipReader struct {
	member *gzip.Reader
	from   *bufio.Reader
}

func openGzip(r *bufio.Reader) (io.ReadCloser, error) {
	decoder, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	decoder.Multistream(false)
	return gzipReader{decoder, r}, nil
}

func (z gzipReader) Read(p []byte) (int, error) {
	n, err := z.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	err = skipZeros(z.from)
	if err == nil {
		err = z.member.Reset(z.from)
		z.member.Multistream(false)
	}
	return n, err
}

func (z gzipReader) Close() error { return nil }

// skipZeros moves r to its next byte that is not zero, or returns io.EOF.
func skipZeros(r *bufio.Reader) error {
	for {
		if _, err := r.Peek(1); err != nil {
			return err
		}
		buffered, _ := r.Peek(r.Buffered())
		rest := bytes.TrimLeft(buffered, "\x00")
		_, _ = r.Discard(len(buffered) - len(rest))
		if len(rest) > 0 {
			return nil
		}
	}
}
