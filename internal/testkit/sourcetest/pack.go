// Package sourcetest compresses and archives files for tests.
package sourcetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"pgregory.net/rapid"
)

// A File has a name with forward slashes.
type File struct {
	Name string
	Data []byte
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func compress(data []byte, open func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := open(&out)
	must(w.Write(data))
	check(w.Close())
	return out.Bytes()
}

// Gzip compresses data.
func Gzip(data []byte) []byte {
	return compress(data, func(w io.Writer) io.WriteCloser { return must(gzip.NewWriterLevel(w, 2)) })
}

// Zstd compresses data.
func Zstd(data []byte) []byte {
	return compress(data, func(w io.Writer) io.WriteCloser {
		return must(zstd.NewWriter(w, zstd.WithWindowSize(1<<17), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)))
	})
}

// XZ compresses data.
func XZ(data []byte) []byte {
	return compress(data, func(w io.Writer) io.WriteCloser { return must(xz.WriterConfig{DictCap: 1 << 16}.NewWriter(w)) })
}

// Tar archives files.
func Tar(files ...File) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		check(w.WriteHeader(&tar.Header{Name: f.Name, Size: int64(len(f.Data)), Mode: 0o644}))
		must(w.Write(f.Data))
	}
	check(w.Close())
	return out.Bytes()
}

// Zip archives and compresses files.
func Zip(files ...File) []byte { return zipWith(zip.Deflate, files) }

// StoredZip archives files as they are.
func StoredZip(files ...File) []byte { return zipWith(zip.Store, files) }

func zipWith(method uint16, files []File) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range files {
		must(must(w.CreateHeader(&zip.FileHeader{Name: f.Name, Method: method})).Write(f.Data))
	}
	check(w.Close())
	return out.Bytes()
}

// Write puts files under dir.
func Write(dir string, files ...File) {
	for _, f := range files {
		name := filepath.Join(dir, filepath.FromSlash(f.Name))
		check(os.MkdirAll(filepath.Dir(name), 0o755))
		check(os.WriteFile(name, f.Data, 0o644))
	}
}

// Pack draws a way to compress files and to archive them, in any order and up to
// three archives deep.
func Pack(t *rapid.T, files []File) []File {
	files = rapid.Permutation(files).Draw(t, "order")
	for depth := 0; ; depth++ {
		for i, f := range files {
			switch rapid.SampledFrom([]string{"", "gz", "zst", "xz"}).Draw(t, "compression") {
			case "gz":
				files[i] = File{f.Name + ".gz", Gzip(f.Data)}
			case "zst":
				files[i] = File{f.Name + ".zst", Zstd(f.Data)}
			case "xz":
				files[i] = File{f.Name + ".xz", XZ(f.Data)}
			}
		}
		archive := rapid.IntRange(0, 3).Draw(t, "archive")
		if archive == 0 || depth == 3 {
			return files
		}
		files = []File{{"bundle", []func(...File) []byte{Tar, Zip, StoredZip}[archive-1](files...)}}
	}
}
