// Package outfile writes a file that takes the place of an earlier one only
// once it is complete.
package outfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A File is an output that is being written. Call Commit or Discard.
type File struct {
	file *os.File
	path string
	// target is what Commit replaces. It is empty for a stream.
	target string
}

// IsStream reports whether path names a device, a pipe or an open descriptor,
// which can be written to but not replaced.
func IsStream(path string) bool {
	// These look like regular files when the shell has redirected them to one.
	for _, prefix := range []string{"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"} {
		if strings.HasPrefix(path, prefix) {
			return true
		}
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// StartsWith reports whether path is a regular file that begins with text, as an
// earlier output of the same kind would.
func StartsWith(path, text string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := bufio.NewReader(file).Peek(len(text))
	return string(head) == text
}

// Create starts an output at path. A stream is written to directly.
func Create(path string) (*File, error) { return create(path, 0o777) }

// CreatePrivate is Create for an output that only its owner may read.
func CreatePrivate(path string) (*File, error) { return create(path, 0o600) }

func create(path string, allowed fs.FileMode) (*File, error) {
	f := &File{path: path}
	if err := f.open(allowed); err != nil {
		return nil, Error(path, err)
	}
	return f, nil
}

func (f *File) open(allowed fs.FileMode) (err error) {
	if IsStream(f.path) {
		f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	f.target = f.path
	if resolved, err := filepath.EvalSymlinks(f.path); err == nil {
		f.target = resolved
	}
	mode := fs.FileMode(0o666)
	if earlier, err := os.Stat(f.target); err == nil {
		if earlier.IsDir() {
			return errors.New("it is a folder; name a file")
		}
		mode = earlier.Mode().Perm()
	}
	// Not os.CreateTemp, whose mode of 0600 would stay on the finished file.
	name := filepath.Join(filepath.Dir(f.target), ".klogspan-"+rand.Text()+".tmp")
	f.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&allowed)
	return err
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, Error(f.path, err)
}

// PartialSuffix ends the name of an output that lacks some of its input.
const PartialSuffix = ".partial"

// SpareEarlier makes Commit leave an earlier file alone, and write beside it
// under PartialSuffix. It returns that name, or "" if there is no earlier file.
func (f *File) SpareEarlier() string {
	if earlier, err := os.Stat(f.target); err != nil || earlier.Size() == 0 {
		return ""
	}
	f.target += PartialSuffix
	return f.target
}

// Commit closes the file and puts it in place.
func (f *File) Commit() error {
	if f.target == "" {
		return Error(f.path, f.file.Close())
	}
	defer f.Discard()
	if err := f.file.Sync(); err != nil {
		return Error(f.path, err)
	}
	if err := f.file.Close(); err != nil {
		return Error(f.path, err)
	}
	return Error(f.path, os.Rename(f.file.Name(), f.target))
}

// Discard leaves an earlier file as it was. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// Error words err, if not nil, as a failure to write path, without the name of
// a temporary file that the user never gave.
func Error(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
