package source

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zip"
)

const errEncrypted = advice("is encrypted; unpack the zip with its password first")

// readZip reads a zip by its directory, which is at the end. So one that is not a
// file of its own is copied to a temporary file first.
func (r *reader) readZip(archive *item, data *bufio.Reader) error {
	head, _ := data.Peek(headSize)
	first, _ := parseZipEntry(head)

	whole := archive.whole
	var copyErr error
	if whole == nil {
		temp, err := NewTemp()
		if err != nil {
			return err
		}
		defer temp.Close()
		var size int64
		size, copyErr = data.WriteTo(writerFunc(temp.Write))
		whole = io.NewSectionReader(temp, 0, size)
	}

	files, err := zip.NewReader(whole, whole.Size())
	// A directory that lacks the first entry is that of another zip, stored in this one.
	if err != nil || !slices.ContainsFunc(files.File, func(f *zip.File) bool { return f.Name == first.name }) {
		return cmp.Or(copyErr, r.salvageZip(archive, whole))
	}

	var busy sync.WaitGroup
	defer busy.Wait()
	for _, file := range files.File {
		if err := r.stopped(archive); err != nil {
			return err
		}
		if it := r.member(archive, file.Name, file.Modified); it != nil {
			it.busy = &busy
			r.readZipMember(it, file)
		}
	}
	return copyErr
}

func (r *reader) readZipMember(it *item, file *zip.File) {
	it.report = func(err error) { r.fail(it.name, err) }
	if file.Flags&zipEncrypted != 0 {
		it.close(errEncrypted)
		return
	}
	decoder, err := file.Open()
	if err != nil {
		it.close(err)
		return
	}
	it.onClose(func() { _ = decoder.Close() })
	stream := new(meter)
	stream.in.Store(int64(min(file.CompressedSize64, 1<<50)))
	r.expand(it, decoder, stream)
	r.read(it)
}
