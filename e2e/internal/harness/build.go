// Package harness builds and starts the programs that the end-to-end tests use.
// Everything listens on loopback only, and stops when its test ends.
package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

// Path returns the absolute path of a file in the repository.
func Path(elem ...string) string {
	return filepath.Join(root, filepath.Join(elem...))
}

// The tests start in e2e.
var root, _ = filepath.Abs("..")

// Program returns the path of a program on PATH, or fails the test.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; make tools installs what the end-to-end tests need", err)
	}
	return path
}

// Klogspan returns the path of the binary, built once. It has the race detector
// if the test has.
func Klogspan(t testing.TB) string {
	t.Helper()
	path, err := buildKlogspan()
	must(t, err)
	return path
}

var buildKlogspan = sync.OnceValues(func() (string, error) {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	path := Path("bin", "e2e", "klogspan")
	return path, goBuild(Path(), fmt.Sprint("-race=", race), "-buildvcs=false", "-o", path, "./cmd/klogspan")
})

var toolMu sync.Mutex

// Tool builds pkg in the module e2e/tools/name, and returns the binary's path.
// That takes minutes, so it is kept in the user's cache until go.mod or go.sum
// changes: pkg must not depend on code in this repository.
func Tool(t testing.TB, name, pkg string) string {
	t.Helper()
	toolMu.Lock()
	defer toolMu.Unlock()
	dir := Path("e2e", "tools", name)
	pins := ReadFile(t, filepath.Join(dir, "go.mod")) + ReadFile(t, filepath.Join(dir, "go.sum"))
	cache, err := os.UserCacheDir()
	must(t, err)
	path := filepath.Join(cache, "klogspan", fmt.Sprintf("%s-%.8x", name, sha256.Sum256([]byte(pins))))
	if _, err := os.Stat(path); err != nil {
		t.Logf("building %s, once", name)
		unfinished := fmt.Sprint(path, ".", os.Getpid())
		must(t, goBuild(dir, "-buildvcs=false", "-o", unfinished, pkg))
		must(t, os.Rename(unfinished, path))
	}
	return path
}

func goBuild(dir string, args ...string) error {
	cmd := exec.Command("go", append([]string{"build"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// ReadFile returns a file's text, or fails the test.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// WriteFile writes text to dir/name and returns that path, or fails the test.
func WriteFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// MakeDir makes the folder dir/name and returns its path, or fails the test.
func MakeDir(t testing.TB, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(path, 0o700))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
