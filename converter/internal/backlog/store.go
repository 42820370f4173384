// Package backlog holds lines of interest between reading and conversion: in
// memory, or in scratch space when there are many. Waiting there is what lets
// logs be dated by a later line, put in order, and merged by time.
package backlog

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

// Scratch is temporary storage.
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// A Store is shared by the queues of one run. It is safe for concurrent use.
type Store struct {
	// NewScratch is called at the first spill. If it is nil, nothing is spilled.
	NewScratch func() (Scratch, error)

	inMemory atomic.Int64

	mu      sync.Mutex
	scratch Scratch
	size    int64
	buffer  []byte // for reading
	err     error
}

// InMemory returns the bytes that all queues hold in memory.
func (s *Store) InMemory() int64 { return s.inMemory.Load() }

// Err returns the first failure of the scratch space.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close releases the scratch space.
func (s *Store) Close() error {
	if s.scratch == nil {
		return nil
	}
	scratch := s.scratch
	s.scratch = nil
	return scratch.Close()
}

func (s *Store) write(data []byte) (offset int64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.NewScratch == nil || s.err != nil {
		return 0, false
	}
	var err error
	if s.scratch == nil {
		s.scratch, err = s.NewScratch()
	}
	if err == nil {
		_, err = s.scratch.WriteAt(data, s.size)
	}
	if err != nil {
		s.err = fmt.Errorf("setting lines aside until all inputs are read: %w; point TMPDIR at a folder with free space", err)
		return 0, false
	}
	s.size += int64(len(data))
	return s.size - int64(len(data)), true
}

// read returns "" if it fails.
func (s *Store) read(offset int64, size int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	if n, err := s.scratch.ReadAt(s.buffer, offset); n < size {
		s.err = errors.Join(s.err, fmt.Errorf("reading back lines that were set aside: %w", err))
		return ""
	}
	return string(s.buffer)
}
