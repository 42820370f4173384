// Package logtest writes and rotates log files for tests, as real programs do.
package logtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A Rotation is one program's way of rotating a log.
type Rotation string

// The kinds of Rotation.
const (
	Rename       Rotation = "rename"        // logrotate: x.1 becomes x.2, and x becomes x.1
	Compress     Rotation = "compress"      // the same, and then x.1 becomes x.1.gz
	CopyTruncate Rotation = "copy-truncate" // the same, but x is copied and emptied
	Kubelet      Rotation = "kubelet"       // x.DATE becomes x.DATE.gz by way of x.DATE.tmp, and x a new x.DATE
)

// Rotations lists every Rotation.
var Rotations = []Rotation{Rename, Compress, CopyTruncate, Kubelet}

// A File is a log that is being written.
type File struct {
	Path string
	// Keep is the number of rotated files to keep. Zero keeps all.
	Keep int
	// Pause, if set, is called between the steps of a rotation.
	Pause func()

	t         testing.TB
	file      *os.File
	rotated   []string // newest first
	rotations int
}

// Create makes an empty log, and the folders above it.
func Create(t testing.TB, path string) *File {
	t.Helper()
	f := &File{Path: path, t: t}
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.reopen()
	t.Cleanup(func() { f.file.Close() })
	return f
}

// Write appends text.
func (f *File) Write(text string) {
	f.t.Helper()
	_, err := f.file.WriteString(text)
	f.must(err)
}

// Rotate sets the text so far aside, and goes on with an empty file.
func (f *File) Rotate(how Rotation) {
	f.t.Helper()
	f.rotations++
	for f.Keep > 0 && len(f.rotated) >= f.Keep {
		f.must(os.Remove(f.rotated[len(f.rotated)-1]))
		f.rotated = f.rotated[:len(f.rotated)-1]
	}
	to := f.Path + ".1"
	if how == Kubelet {
		if len(f.rotated) > 0 {
			f.rotated[0] = f.compress(f.rotated[0], ".tmp")
		}
		to = f.Path + time.Date(2025, 3, 14, 0, 0, f.rotations, 0, time.UTC).Format(".20060102-150405")
	} else {
		f.renumber()
	}
	f.pause()
	if how == CopyTruncate {
		f.writeInHalves(to, f.read(f.Path))
		f.must(f.file.Truncate(0))
	} else {
		f.must(os.Rename(f.Path, to))
		f.pause()
		f.reopen()
	}
	if how == Compress {
		to = f.compress(to, ".gz")
	}
	f.rotated = slices.Insert(f.rotated, 0, to)
}

func (f *File) renumber() {
	for i, old := range slices.Backward(f.rotated) {
		f.rotated[i] = fmt.Sprintf("%s.%d", f.Path, i+2)
		if strings.HasSuffix(old, ".gz") {
			f.rotated[i] += ".gz"
		}
		f.must(os.Rename(old, f.rotated[i]))
		if i == len(f.rotated)/2 {
			f.pause()
		}
	}
}

// compress replaces path with path.gz, which it first writes with the suffix draft.
func (f *File) compress(path, draft string) string {
	f.writeInHalves(path+draft, Gzip(f.read(path)))
	f.must(os.Rename(path+draft, path+".gz"))
	f.pause()
	f.must(os.Remove(path))
	return path + ".gz"
}

// Gzip returns text compressed.
func Gzip(text []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(text)
	_ = w.Close()
	return packed.Bytes()
}

func (f *File) writeInHalves(path string, data []byte) {
	out, err := os.Create(path)
	f.must(err)
	defer out.Close()
	for _, half := range [][]byte{data[:len(data)/2], data[len(data)/2:]} {
		_, err := out.Write(half)
		f.must(err)
		f.pause()
	}
}

func (f *File) reopen() {
	if f.file != nil {
		f.file.Close()
	}
	var err error
	f.file, err = os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	f.must(err)
}

func (f *File) read(path string) []byte {
	data, err := os.ReadFile(path)
	f.must(err)
	return data
}

func (f *File) pause() {
	if f.Pause != nil {
		f.Pause()
	}
}

func (f *File) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
