package logtest

import (
	"compress/gzip"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A Replay writes the three logs of a recording again, in the order of their
// times, as badly as it can: lines come in pieces, and files are rotated between
// any two lines, each log in a way of its own.
type Replay struct {
	// Rotations counts those so far.
	Rotations int
	// Bare leaves out the container runtime's wrapper, and with it the year and zone.
	Bare bool

	random *rand.Rand
	lines  []line
}

type line struct {
	at   time.Time
	text string
	file *File
	how  Rotation
}

var (
	klogTime = regexp.MustCompile(`^[IWEF](\d{4} [\d:.]{15})`)
	jsonTime = regexp.MustCompile(`"(?:ts|stageTimestamp)":"([^"]+)"`)
)

// NewReplay creates empty logs in dir. The recording must be in UTC, with the
// apiserver's log in text format.
func NewReplay(t testing.TB, recording, dir string, random *rand.Rand) *Replay {
	r := &Replay{random: random}
	first := random.IntN(len(Rotations))
	var at time.Time
	for i, name := range []string{"audit.log", "etcd.log", "apiserver.log"} {
		file := Create(t, filepath.Join(dir, name))
		start := len(r.lines)
		for text := range strings.Lines(Gunzip(t, filepath.Join(recording, name+".gz"))) {
			var stamp time.Time
			if m := klogTime.FindStringSubmatch(text); m != nil {
				stamp, _ = time.Parse("2006"+headerLayout, at.Format("2006")+m[1])
			} else if m := jsonTime.FindStringSubmatch(text); m != nil {
				stamp, _ = time.Parse(time.RFC3339Nano, m[1])
			}
			if !stamp.IsZero() && (len(r.lines) == start || stamp.After(at)) {
				at = stamp
			}
			r.lines = append(r.lines, line{at, text, file, Rotations[(first+i)%len(Rotations)]})
		}
	}
	slices.SortStableFunc(r.lines, func(a, b line) int { return a.at.Compare(b.at) })
	return r
}

// Lines returns the number of lines that Play writes.
func (r *Replay) Lines() int { return len(r.lines) }

// Play writes the logs. It calls reach with each line's time before writing it,
// and midway inside lines and rotations.
func (r *Replay) Play(reach func(time.Time), midway func()) {
	for _, l := range r.lines {
		reach(l.at)
		odds := 200
		if strings.HasPrefix(l.text, "Trace[") {
			odds = 20
		}
		if r.random.IntN(odds) == 0 {
			l.file.Pause = midway
			l.file.Rotate(l.how)
			r.Rotations++
		}
		if !r.Bare && filepath.Base(l.file.Path) != "audit.log" {
			l.text = CRI(l.text, l.at)
		}
		if r.random.IntN(odds/5) == 0 {
			cut := r.random.IntN(len(l.text))
			l.file.Write(l.text[:cut])
			midway()
			l.text = l.text[cut:]
		}
		l.file.Write(l.text)
	}
}

// Gunzip returns the text in a gzip file.
func Gunzip(t testing.TB, path string) string {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
