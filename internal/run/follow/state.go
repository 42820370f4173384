package follow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/tail"
	"github.com/klogspan/klogspan/spans"
)

// stateVersion rises only when an earlier release would misread the state.
const stateVersion = 1

// The contents of the state folder.
const (
	stateFile     = "state.json"
	lockFile      = "lock"
	queueFolder   = "queue"
	refusedFolder = "refused"
)

type storedState struct {
	Version int `json:"version"`
	tail.Position
}

// A State is a state folder that this process has locked.
type State struct {
	dir, path string
	lock      *flock.Flock
	// position is what the folder held when it was opened. It is nil in a new one.
	position *tail.Position
	saved    []byte
	queue    *queue
	// queued is what the queue held when the folder was opened.
	queued []queueFile
}

// OpenState locks dir, making it if need be, and reads its checkpoint.
func OpenState(dir string) (*State, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w: --state must be a folder that klogspan may write to", err)
	}
	s := &State{dir: dir, path: filepath.Join(dir, stateFile), lock: flock.New(filepath.Join(dir, lockFile))}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("%w: --state must be a folder that klogspan may write to and lock", err)
	}
	if !locked {
		return nil, fmt.Errorf("%s is locked by another `klogspan follow`: stop that one, or give this one its own --state", dir)
	}
	s.queue = &queue{dir: filepath.Join(dir, queueFolder)}
	if err := s.load(); err != nil {
		s.Close()
		return nil, err
	}
	removeDrafts(dir, stateFile)
	removeDrafts(s.queue.dir, "")
	return s, nil
}

func (s *State) load() (err error) {
	s.queued, err = s.queue.list()
	if err == nil {
		s.saved, err = os.ReadFile(s.path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w: run klogspan as the user who owns its state", err)
	}
	s.position, err = s.parse(s.saved)
	return err
}

func (s *State) parse(data []byte) (*tail.Position, error) {
	// The version comes first, since the rest of a newer state may have any shape.
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, s.damaged(err)
	}
	if header.Version > stateVersion {
		return nil, fmt.Errorf("%s has version %d, from a newer klogspan; this one reads version %d: upgrade, or %s",
			s.path, header.Version, stateVersion, startOver)
	}
	var state storedState
	if err := json.Unmarshal(data, &state); err != nil {
		return nil, s.damaged(err)
	}
	if err := state.check(); err != nil {
		return nil, s.damaged(err)
	}
	return &state.Position, nil
}

const startOver = "move the file away to start over (spans that were sent are then sent again, unless you add --from end)"

func (s *State) damaged(cause error) error {
	return fmt.Errorf("%s is damaged (%w), and was left as it is: restore it, or %s", s.path, cause, startOver)
}

func (s *storedState) check() error {
	if s.Version < 1 || s.Files == nil {
		return errors.New("it lacks a version or a list of files")
	}
	for i, f := range s.Files {
		if f.Name == "" || f.Fingerprint.Size <= 0 || f.Checkpoint.Offset < 0 {
			return fmt.Errorf("file %d has no name or no valid size or offset", i+1)
		}
		// Only the converter can judge its own part, and it must before any of it is replaced.
		trial := converter.New(converter.Options{}, func(*spans.Trace) error { return nil })
		if _, err := trial.Open(converter.Source{Name: f.Name, Resume: &f.Checkpoint}); err != nil {
			return fmt.Errorf("file %d: %w", i+1, err)
		}
	}
	return nil
}

// save replaces the stored position, unless it is the same. Whenever the
// process or the machine stops, the old one or the new one is there, whole.
func (s *State) save(position *tail.Position) error {
	data, err := json.Marshal(storedState{stateVersion, *position})
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if bytes.Equal(data, s.saved) {
		return nil
	}
	// If a power cut undoes the rename, spans are repeated but none is lost, so
	// the folder need not be synced.
	if err := atomicwriter.WriteFile(s.path, data, 0o600); err != nil {
		return err
	}
	s.saved = data
	return nil
}

// removeDrafts removes what atomicwriter leaves in dir when the process is killed.
func removeDrafts(dir, name string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".tmp-"+name) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Close lets another process have the folder.
func (s *State) Close() { _ = s.lock.Unlock() }

// ownPaths lists what follow writes in the folder, which may hold logs too.
func (s *State) ownPaths() []string {
	return []string{s.path, filepath.Join(s.dir, lockFile), s.queue.dir, filepath.Join(s.dir, refusedFolder)}
}
