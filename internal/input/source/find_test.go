//go:build unix

package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	st "github.com/klogspan/klogspan/internal/testkit/sourcetest"
)

func TestFindTakesEachFileOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	line := logText(1, 1)
	st.Write(".", st.File{Name: "log/pods/0.log", Data: line}, st.File{Name: "log/containers/empty"},
		st.File{Name: "disk2/far.log", Data: line}, st.File{Name: "unrelated.log", Data: line})
	for _, err := range []error{
		os.Symlink("../pods/0.log", "log/containers/link.log"),
		os.Link("log/pods/0.log", "log/pods/hard.log"),
		os.Symlink("../disk2", "log/moved"),
		os.Symlink("../log", "disk2/back"),
		os.Symlink("..", "log/up"),
		os.Symlink("self", "log/self"),
		os.Symlink("gone", "log/dead"),
		syscall.Mkfifo("log/fifo", 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}

	listing := Find(t.Context(), []string{"log", "missing.log", "./log/pods/0.log", "log/pods", "log/p*/0.l?g"}, nil)
	var got []string
	for _, file := range listing.Files {
		got = append(got, filepath.ToSlash(file.Path))
	}
	if !slices.Equal(got, []string{"log/pods/0.log", "log/moved/far.log"}) || !listing.Files[0].Named || listing.Files[1].Named {
		t.Errorf("found %+v", listing.Files)
	}
	if listing.Skipped != 5 { // empty, up, self, dead and fifo
		t.Errorf("skipped %d", listing.Skipped)
	}
	if len(listing.Errors) != 1 || !strings.HasPrefix(listing.Errors[0].Error(), "missing.log: no such file") {
		t.Errorf("errors %v", listing.Errors)
	}
}

func TestTempHasNoName(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	temp, err := NewTemp()
	if err != nil {
		t.Fatal(err)
	}
	defer temp.Close()
	info, _ := temp.Stat()
	if left, _ := os.ReadDir(dir); len(left) > 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v; in the folder: %v", info.Mode(), left)
	}
}
