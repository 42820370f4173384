package follow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

func TestSecondProcessIsTurnedAway(t *testing.T) {
	r := newRig(t)
	r.openState()
	if _, err := OpenState(r.state); err == nil || !strings.Contains(err.Error(), "locked by another") {
		t.Fatalf("got %v", err)
	}
	r.kill()
	r.openState()
}

func TestUnusableStateIsLeftAlone(t *testing.T) {
	const file = `{"version":1,"files":[{"name":"LOG","path":"LOG","log":"LOG","print":{"size":9},"checkpoint":`
	for stored, want := range map[string]string{
		``:                               "is damaged",
		"\x00\x00\x00":                   "is damaged",
		`null`:                           "is damaged",
		`{"version":1}`:                  "is damaged",
		`{"files":[]}`:                   "is damaged",
		`{"version":1,"files":[{}]}`:     "is damaged",
		`{"version":1,"files":[]} more`:  "is damaged",
		file + `{"offset":-1}}]}`:        "is damaged",
		file + `{"offset":"1"}}]}`:       "is damaged",
		file + `{"state":"nonsense"}}]}`: "is damaged",
		`{"version":2,"files":"a,b"}`:    "from a newer klogspan",
	} {
		r := newRig(t)
		path := filepath.Join(r.state, stateFile)
		r.must(os.WriteFile(path, []byte(stored), 0o600))
		_, err := OpenState(r.state)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want %q", stored, err, want)
		}
		if left, _ := os.ReadFile(path); string(left) != stored {
			t.Errorf("%q became %q", stored, left)
		}
	}
}

// testdata/version1 was left by the first release, in the middle of block 5.
// Every later release must go on from it: never write it anew.
func TestGoesOnFromVersion1(t *testing.T) {
	r := newRig(t)
	r.must(os.CopyFS(r.logs, os.DirFS("testdata/version1")))
	stored, err := os.ReadFile(filepath.Join(r.logs, stateFile))
	r.must(err)
	r.must(os.Remove(filepath.Join(r.logs, stateFile)))
	r.must(os.WriteFile(filepath.Join(r.state, stateFile), []byte(strings.ReplaceAll(string(stored), "LOGS", filepath.ToSlash(r.logs))), 0o600))
	r.cfg.Globs = []string{filepath.Join(r.logs, "*")}

	r.createLog().Write("Trace[5]: [1s] [1s] END\n")
	r.pass(2 * time.Second)
	got := r.received()
	if len(got) != 1 {
		t.Fatalf("got %v, want block 5 alone", got)
	}
	for key, want := range map[string]string{
		"klogspan.block.id": "5", "klogspan.incomplete": "", "service.version": "v1.29.4", "service.instance.id": "198.51.100.10",
	} {
		if got[0].Attr(key) != want {
			t.Errorf("%s is %q, want %q", key, got[0].Attr(key), want)
		}
	}
}

const busyExample = "testdata/version1-busy"

// busyRig has the logs of busyExample, and a state in which LOGS stands for their folder.
func busyRig(t *testing.T, state []byte) *rig {
	r := newRig(t)
	r.cfg.Options.Zone = time.UTC
	r.must(os.CopyFS(r.logs, os.DirFS(busyExample+"/logs")))
	text := strings.ReplaceAll(string(state), "LOGS", filepath.ToSlash(r.logs))
	r.must(os.WriteFile(filepath.Join(r.state, stateFile), []byte(text), 0o600))
	return r
}

// goOn writes the rest of busyExample's logs, and follows them to their end.
func (r *rig) goOn() {
	for _, name := range []string{"apiserver.log", "audit.log"} {
		logtest.Create(r.t, filepath.Join(r.logs, name)).Write(string(readFile(r.t, busyExample+"/later/"+name)))
	}
	r.pass(3 * time.Minute)
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The first release left busyExample too, after it had sent sent.jsonl. A startup
// was open in the rotated file, a block waited for its audit event, and an audit
// event for the rest of its block. Never write it anew.
func TestGoesOnFromABusyVersion1(t *testing.T) {
	unbroken := busyRig(t, []byte(`{"version":1,"globs":["LOGS/*.log"],"files":[]}`))
	unbroken.goOn()
	sent := otlptest.ReadFile(t, busyExample+"/sent.jsonl")
	rest := slices.DeleteFunc(unbroken.received(), func(s otlptest.Span) bool {
		return slices.ContainsFunc(sent, func(old otlptest.Span) bool { return old.Key() == s.Key() })
	})
	kinds := map[string]int{}
	for _, s := range rest {
		kinds[s.Attr("klogspan.kind")]++
	}
	if kinds["startup"] != 1 || kinds["request"] != 3 || kinds["block"] != 3 {
		t.Fatalf("an unbroken run adds %v to what was sent", kinds)
	}

	r := busyRig(t, readFile(t, busyExample+"/state.json"))
	r.goOn()
	otlptest.Equal(t, r.received(), rest)
}

// FuzzState checks that a state is either refused by name, or can be gone on from.
func FuzzState(f *testing.F) {
	f.Add(readFile(f, busyExample+"/state.json"))
	f.Add(readFile(f, "testdata/version1/state.json"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		r := busyRig(t, stored)
		state, err := OpenState(r.state)
		if err != nil {
			if !strings.Contains(err.Error(), stateFile) {
				t.Fatalf("%v does not name the file", err)
			}
			return
		}
		state.Close()
		for _, file := range state.position.Files {
			isOurs := func(path string) bool { return filepath.Dir(path) == r.logs }
			if !isOurs(file.Name) || file.Path != "" && !isOurs(file.Path) {
				t.Skip("it leads out of the test's folder")
			}
		}
		r.pass(time.Second)
		r.kill()
		r.openState()
	})
}
