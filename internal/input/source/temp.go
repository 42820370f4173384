package source

import (
	"context"
	"fmt"
	"io"
	"os"
)

// A Temp is a file that only its owner can read, and that has no name where the
// system allows it, so that no log text outlives the process.
type Temp struct {
	*os.File
	linked bool
}

// NewTemp makes a Temp in the system's temporary folder.
func NewTemp() (*Temp, error) {
	file, err := os.CreateTemp("", "klogspan-")
	if err != nil {
		return nil, noScratch(err)
	}
	return &Temp{file, os.Remove(file.Name()) != nil}, nil
}

func (t *Temp) Write(p []byte) (int, error) {
	n, err := t.File.Write(p)
	return n, noScratch(err)
}

// WriteAt is the file's own, with an error that says what to do about a full disk.
func (t *Temp) WriteAt(p []byte, offset int64) (int, error) {
	n, err := t.File.WriteAt(p, offset)
	return n, noScratch(err)
}

// Close frees the file's space.
func (t *Temp) Close() error {
	err := t.File.Close()
	if t.linked {
		_ = os.Remove(t.Name())
	}
	return err
}

func noScratch(err error) error {
	if err == nil {
		return nil
	}
	return advice(fmt.Sprintf("cannot use a temporary file (%v); set TMPDIR to a writable folder with room", err))
}

// AsFile returns the finished Temp as a File of the given name.
func (t *Temp) AsFile(name string) (File, error) {
	info, err := t.Stat()
	return File{Path: name, Info: info, Copy: t}, noScratch(err)
}

// CopyPipe reads a File that has no size to its end, and returns one that can be
// read again and again. The caller must close its Copy.
func CopyPipe(ctx context.Context, pipe File, stdin io.Reader) (copied File, err error) {
	from := stdin
	if pipe.Path != Stdin {
		opened, err := os.Open(pipe.Path)
		if err != nil {
			return File{}, failure(pipe.Path, err)
		}
		defer opened.Close()
		from = opened
	}
	temp, err := NewTemp()
	if err != nil {
		return File{}, err
	}
	ahead := readAhead(ctx, from)
	defer ahead.cancel()
	_, err = io.Copy(writerFunc(temp.Write), ahead)
	if err == nil {
		copied, err = temp.AsFile(pipe.Path)
	}
	if err != nil {
		_ = temp.Close()
	}
	copied.Named = pipe.Named
	return copied, err
}
