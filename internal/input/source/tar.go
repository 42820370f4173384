package source

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
)

// readTar reads to the end of data, since archives are sometimes joined with
// cat, and since a checksum of the compression comes last.
func (r *reader) readTar(archive *item, data *bufio.Reader) error {
	for {
		if err := r.readOneTar(archive, data); err != nil {
			return err
		}
		err := skipZeros(data)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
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
		if isSparse(header) {
			it.data = expandingReader{files, it.file, it.file}
		}
		r.read(it)
	}
}

// isSparse reports whether a member has holes, which expand as compressed data does.
func isSparse(header *tar.Header) bool {
	hasSparseRecords := header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.size"] != ""
	return header.Typeflag == tar.TypeGNUSparse || hasSparseRecords
}
