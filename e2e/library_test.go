package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/e2e/internal/harness"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// TestLibraryPage builds the page's program with the page's commands, in a module
// of its own, and runs it on logs of a slow disk.
func TestLibraryPage(t *testing.T) {
	page := harness.ReadFile(t, harness.Path("docs", "reference", "library.md"))
	block := func(language string) string {
		found := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(page)
		if found == nil {
			t.Fatalf("the page has no block of %s", language)
		}
		return found[1]
	}
	parent := t.TempDir()
	if err := os.Symlink(harness.Path(), filepath.Join(parent, "klogspan")); err != nil {
		t.Fatal(err)
	}
	dir := harness.MakeDir(t, parent, "slowlog")
	harness.WriteFile(t, dir, "main.go", block("go"))
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return string(out)
	}
	run("sh", "-ec", block("sh"))

	var logs []string
	for _, node := range []string{"cp-1", "cp-2", "cp-3"} {
		harness.MakeDir(t, dir, node)
		for _, name := range []string{"kube-apiserver.log", "etcd.log"} {
			text := logtest.Gunzip(t, harness.Path("testdata", "incidents", "ha-01", node, name+".gz"))
			logs = append(logs, harness.WriteFile(t, dir, filepath.Join(node, name), text))
		}
	}
	if out := run("./slowlog", logs...); !strings.Contains(out, "etcd-disk cp-1") {
		t.Errorf("the program does not name the injected fault:\n%s", out)
	}
}
