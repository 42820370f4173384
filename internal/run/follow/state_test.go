package follow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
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
