package source

import (
	"fmt"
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
