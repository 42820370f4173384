package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// A Failure is a file that could not be read to its end.
type Failure struct {
	Name string
	// Err gives the cause and the way out.
	Err error
}

func (f *Failure) Error() string { return f.Name + ": " + f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// failure puts an error of the system or a decoder in words that a user can act on.
func failure(name string, err error) *Failure {
	pathErr, fromSystem := errors.AsType[*fs.PathError](err)
	_, explained := errors.AsType[advice](err)
	switch {
	case explained:
	case errors.Is(err, fs.ErrNotExist):
		err = advice("no such file or folder; check the path")
	case errors.Is(err, fs.ErrPermission):
		err = advice("permission denied; run as a user who may read it, or copy it with sudo")
	case fromSystem:
		err = fmt.Errorf("cannot %s it: %w; check the path and its disk", pathErr.Op, pathErr.Err)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, xz.ErrBuf):
		err = advice("cut short, and read up to the cut; copy or download it again")
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, xz.ErrMemlimit):
		err = errTooWide
	case errors.Is(err, zip.ErrAlgorithm):
		err = advice("compressed by a method that klogspan cannot read; unpack the zip first")
	default:
		err = fmt.Errorf("damaged (%w), and read up to the damage; copy or download it again", err)
	}
	return &Failure{name, err}
}

// An advice is an error that already says what to do.
type advice string

func (a advice) Error() string { return string(a) }
