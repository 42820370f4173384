package tail

import (
	"time"

	"github.com/klogspan/klogspan/converter"
)

// A file is one run of text, under whatever names it has had.
type file struct {
	Record
	// at is where the file is on disk. It is nil while that is not known.
	at *snapshot
	// misses counts the looks in a row that did not find the file.
	misses int
	// seen is false until this process has found the file.
	seen bool
	// gone is true once the search for it has been given up.
	gone bool

	offset   int64
	reader   *reader
	sink     Sink
	closed   bool
	lastRead time.Time
}

// wanted reports whether more of the file may have to be read.
func (f *file) wanted() bool { return !f.closed && !f.Checkpoint.Done }

// missing reports whether the file has moved, and may still be found.
func (f *file) missing() bool { return f.at == nil && f.misses < missesUntilGone }

// started reports whether some of the file has been passed on, in any process.
func (f *file) started() bool {
	return f.sink != nil || f.offset > 0 || f.Checkpoint.Done || len(f.Checkpoint.State) > 0
}

func (f *file) finish() {
	f.Checkpoint = converter.Checkpoint{Offset: f.offset, Done: true}
	f.sink, f.closed = nil, false
}

func (f *file) release() {
	if f.reader != nil {
		f.reader.close()
		f.reader = nil
	}
}

func (f *file) end() error {
	f.release()
	f.closed = true
	return f.sink.Close()
}

func (f *file) settleAt(s *snapshot) {
	f.at, f.Path, f.Fingerprint = s, s.path, s.fingerprint
	f.misses, f.seen, f.gone = 0, true, false
}
