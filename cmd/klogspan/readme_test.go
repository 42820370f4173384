package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestREADME runs the README's commands as they stand. The rest are this test
// run itself, or need Docker, and the e2e module runs the compose file's parts.
func TestREADME(t *testing.T) {
	notRunHere := []string{"go test ./...", "go install ./cmd/klogspan", "docker compose up"}
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("../../testdata")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)

	var printed strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(readme, -1) {
		for line := range strings.Lines(string(block[1])) {
			command, _, _ := strings.Cut(line, "#")
			command = strings.Replace(strings.TrimSpace(command), "go run ./cmd/klogspan", "klogspan", 1)
			// A test must not start the user's browser.
			args := slices.DeleteFunc(strings.Fields(command), func(arg string) bool { return arg == "--open" })
			if args[0] == "klogspan" {
				printed.Write(output(t, args[1:]...))
			} else if !slices.Contains(notRunHere, command) {
				t.Errorf("the README has a command that no test knows: %s", command)
			}
		}
	}
	if page, err := os.ReadFile("report.html"); err != nil || !strings.Contains(string(page), "Content-Security-Policy") {
		t.Errorf("the first command wrote no page: %v", err)
	}
	flatten := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, block := range regexp.MustCompile("(?s)```text\n(.*?)```").FindAllSubmatch(readme, -1) {
		for line := range strings.Lines(string(block[1])) {
			if !strings.Contains(flatten(printed.String()), strings.TrimSuffix(flatten(line), "…")) {
				t.Errorf("no command printed the README's line: %s", line)
			}
		}
	}
}

// TestLinksInDocs checks that each relative link leads to a file, and to a heading in it.
func TestLinksInDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(text), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(target), link[2]) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), link[0])
			}
		}
	}
}

func anchors(page string) []string {
	text, _ := os.ReadFile(page)
	var found []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(string(text), -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, strings.ReplaceAll(plain, " ", "-"))
	}
	return found
}
