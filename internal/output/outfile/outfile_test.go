//go:build unix

package outfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string) *File {
	t.Helper()
	f, err := Create(path)
	must(t, err)
	_, err = f.Write([]byte("new"))
	must(t, err)
	return f
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestEarlierFileStaysUntilCommit(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "out"), filepath.Join(dir, "link")
	must(t, os.WriteFile(path, []byte("earlier"), 0o600))
	must(t, os.Symlink("out", link))

	write(t, link).Discard()
	wantText(t, path, "earlier")

	f := write(t, link)
	must(t, f.Commit())
	f.Discard()
	wantText(t, path, "new")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("a private file became %v, %v", info, err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAPrivateFileIsSoFromTheStart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(path, []byte("earlier"), 0o644))
	f, err := CreatePrivate(path)
	must(t, err)
	defer f.Discard()
	if info, err := f.file.Stat(); err != nil || info.Mode() != 0o600 {
		t.Errorf("it is %v, %v", info, err)
	}
}

func TestPipeIsWrittenNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	read := make(chan struct{})
	go func() {
		defer close(read)
		wantText(t, path, "new")
	}()
	must(t, write(t, path).Commit())
	<-read
}

// This is klogspan --output /dev/stdout >>file.
func TestRedirectedDescriptorIsAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(path, []byte("earlier "), 0o600))
	redirected, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer redirected.Close()
	must(t, write(t, fmt.Sprint("/dev/fd/", redirected.Fd())).Commit())
	wantText(t, path, "earlier new")
}

func TestErrorsNameTheUsersPath(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "it is a folder", filepath.Join(dir, "absent", "out"): "no such file"} {
		if _, err := Create(path); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": "+want) {
			t.Errorf("Create(%q) = %v", path, err)
		}
	}
}
