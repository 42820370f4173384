package source

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"
)

// A zip that was cut short has lost its directory, and archive readers refuse it.
// But a header also stands before each member (APPNOTE 4.3.7).
const (
	zipEntryMagic      = "PK\x03\x04"
	zipDescriptorMagic = "PK\x07\x08"
	zipEntrySize       = 30

	zipEncrypted = 1 << 0
	zipSizeAfter = 1 << 3 // a descriptor after the member gives its size
)

type zipEntry struct {
	name          string
	flags, method uint16
	size          int64 // as stored
	headerSize    int
}

func parseZipEntry(b []byte) (zipEntry, bool) {
	if len(b) < zipEntrySize || !isZip(b) {
		return zipEntry{}, false
	}
	le := binary.LittleEndian
	nameEnd := zipEntrySize + int(le.Uint16(b[26:]))
	if nameEnd > len(b) {
		return zipEntry{}, false
	}
	return zipEntry{
		name:       string(b[zipEntrySize:nameEnd]),
		flags:      le.Uint16(b[6:]),
		method:     le.Uint16(b[8:]),
		size:       int64(le.Uint32(b[18:])),
		headerSize: nameEnd + int(le.Uint16(b[28:])),
	}, true
}

// salvageZip reads members from the front, as far as they go. It always fails.
func (r *reader) salvageZip(archive *item, whole *io.SectionReader) error {
	data := bufio.NewReaderSize(io.NewSectionReader(whole, 0, whole.Size()), 64<<10)
	for {
		if err := r.stopped(archive); err != nil {
			return err
		}
		head, _ := data.Peek(headSize)
		entry, ok := parseZipEntry(head)
		if !ok || entry.flags&zipEncrypted != 0 {
			return io.ErrUnexpectedEOF
		}
		_, _ = data.Discard(entry.headerSize)

		var content io.Reader
		switch {
		case entry.method == zip.Deflate:
			content = flate.NewReader(data) // which takes no byte too many
		case entry.method != zip.Store:
			return zip.ErrAlgorithm
		case entry.flags&zipSizeAfter != 0:
			content = &untilDescriptor{data: data}
		default:
			content = io.LimitReader(data, entry.size)
		}
		content = expandingReader{content, archive.file, archive.file}
		var memberErr error
		if it := r.member(archive, entry.name, time.Time{}); it != nil {
			it.data, it.report = content, func(err error) { memberErr = err }
			r.read(it)
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
		// A descriptor takes 12 to 24 bytes.
		after, _ := data.Peek(24 + len(zipEntryMagic))
		gap := bytes.Index(after, []byte(zipEntryMagic))
		if gap < 0 {
			return io.ErrUnexpectedEOF
		}
		r.fail(archive.name+"/"+entry.name, memberErr)
		_, _ = data.Discard(gap)
	}
}

// untilDescriptor reads a stored member of unknown size: up to the first
// descriptor that gives the number of bytes before it.
type untilDescriptor struct {
	data *bufio.Reader
	read uint32
}

func (u *untilDescriptor) Read(p []byte) (int, error) {
	const sizeAt, needed = 8, 12
	ahead, err := u.data.Peek(headSize)
	atDescriptor := len(ahead) >= needed && bytes.HasPrefix(ahead, []byte(zipDescriptorMagic))
	if atDescriptor && binary.LittleEndian.Uint32(ahead[sizeAt:]) == u.read {
		return 0, io.EOF
	}
	if len(ahead) == 0 {
		return 0, err
	}
	// Stop before whatever could begin a descriptor.
	if next := bytes.IndexByte(ahead[1:], zipDescriptorMagic[0]); next >= 0 {
		ahead = ahead[:1+next]
	}
	n := copy(p, ahead)
	u.read += uint32(n)
	return u.data.Discard(n)
}
