package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestManualCommands runs the manual's commands that read testdata, and requires
// each line of a text block among their output. Those that read the user's own
// logs must at least have flags that exist.
func TestManualCommands(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	pages := manual(t, root)
	t.Chdir(t.TempDir())

	for page, text := range pages {
		var printed strings.Builder
		for _, line := range linesOfBlocks(text, "sh") {
			args, isOurs := argumentsOf(line)
			switch {
			case isOurs && strings.Contains(line, " testdata/"):
				printed.Write(output(t, onTestdata(root, args)...))
			case isOurs:
				// Flags are parsed before --help takes effect.
				output(t, append(args, "--help")...)
			}
		}
		for _, line := range linesOfBlocks(text, "text") {
			if !strings.Contains(flatten(printed.String()), strings.TrimSuffix(flatten(line), "…")) {
				t.Errorf("%s: no command printed the line: %s", page, line)
			}
		}
	}
	if page, err := os.ReadFile("report.html"); err != nil || !strings.Contains(string(page), "Content-Security-Policy") {
		t.Errorf("the README's command wrote no report: %v", err)
	}
}

// TestManualLinks checks that each relative link leads to a file, and to a heading in it.
func TestManualLinks(t *testing.T) {
	pages := manual(t, "../..")
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target, heading := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading != "" && !slices.Contains(anchors(pages[target]), heading) {
				t.Errorf("%s: %s has no heading %q", page, target, heading)
			}
		}
	}
}

// manual returns the text of the README and of every page under docs, by path.
func manual(t *testing.T, root string) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = string(text)
		}
	}
	return pages
}

// linesOfBlocks returns the lines of a page's code blocks in one language, with continued lines joined.
func linesOfBlocks(text, language string) []string {
	var lines []string
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		lines = slices.AppendSeq(lines, strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")))
	}
	return lines
}

// argumentsOf returns what a line of shell passes to klogspan, if it runs that.
func argumentsOf(line string) (args []string, isOurs bool) {
	line, _, _ = strings.Cut(line, " #")
	line, _, _ = strings.Cut(line, " > ")
	line, isOurs = strings.CutPrefix(strings.Replace(line, "go run ./cmd/klogspan", "klogspan", 1), "klogspan ")
	// A test must not start the user's browser.
	return slices.DeleteFunc(strings.Fields(line), func(arg string) bool { return arg == "--open" }), isOurs
}

// onTestdata lets a command that was written for the checkout's root run elsewhere.
func onTestdata(root string, args []string) []string {
	for i, arg := range args {
		if strings.HasPrefix(arg, "testdata/") {
			args[i] = filepath.Join(root, arg)
		}
	}
	return args
}

func flatten(text string) string { return strings.Join(strings.Fields(text), " ") }

func anchors(text string) []string {
	var found []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, strings.ReplaceAll(plain, " ", "-"))
	}
	return found
}
