package follow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
