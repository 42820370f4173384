package source

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"path"
	"strings"
	"time"
)

// member returns an item for an entry in an archive, or nil if its name says that
// it is a folder or no log.
func (r *reader) member(archive *item, name string, modified time.Time) *item {
	archive.file.out.Add(memberCost)
	if strings.HasSuffix(name, "/") {
		return nil
	}
	// The name is only ever shown. Nothing is unpacked to it.
	name = archive.name + path.Clean("/"+strings.ReplaceAll(name, `\`, "/"))
	if namedLikeDocument(name) {
		r.sink.Skip(name, "")
		return nil
	}
	if modified.Year() <= 1980 { // the epoch of tar or of zip: no time was recorded
		modified = archive.modified
	}
	return &item{name: name, modified: modified, depth: archive.depth + 1, window: archive.window, file: archive.file}
}

// stopped returns why no more of an archive's members should be read, if so.
func (r *reader) stopped(archive *item) error {
	if archive.file.overspent() {
		return errOverspent
	}
	return r.ctx.Err()
}

// readTar reads to the end of data, since archives are sometimes joined with
// cat, and since a checksum of the compression comes last.
func (r *reader) readTar(archive *item, data *bufio.Reader) error {
	for {
		if err := r.readOneTar(archive, data); err != nil {
			return err
		}
		if err := skipZeros(data); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *reader) readOneTar(archive *item, data io.Reader) error {
	// A whole archive ends in two blocks of zeros, before its file does.
	files := tar.NewReader(readerFunc(func(p []byte) (int, error) {
		n, err := data.Read(p)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return n, err
	}))
	var last struct {
		name string
		err  error
	}
	for {
		header, err := files.Next()
		if err == nil {
			err = r.stopped(archive)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err // which is also what went wrong with the last member, if anything
		}
		r.fail(last.name, last.err)
		last.err = nil
		if errors.Is(err, io.EOF) {
			return nil
		}
		if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		it := r.member(archive, header.Name, header.ModTime)
		if it == nil {
			continue
		}
		it.report = func(err error) { last.name, last.err = it.name, err }
		it.data = files // which holds nothing for a link or a device
		if header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.size"] != "" {
			it.data = expandingReader{files, it.file, it.file}
		}
		r.read(it)
	}
}
