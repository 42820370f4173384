package explain_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/output/render"
	"github.com/klogspan/klogspan/internal/term"
)

func TestVerdictsOnSmallLogs(t *testing.T) {
	answers, err := filepath.Glob(filepath.Join(testdata, "verdicts", "*.json"))
	if err != nil || len(answers) < 30 {
		t.Fatalf("%d answers: %v", len(answers), err)
	}
	for _, path := range answers {
		name := strings.TrimSuffix(path, ".json")
		t.Run(filepath.Base(name), func(t *testing.T) {
			var want struct {
				Why        string
				Args, Says []string
				NeverSays  []string `json:"never_says"`
				Healthy    *bool
			}
			data, err := os.ReadFile(path)
			must(t, err)
			must(t, json.Unmarshal(data, &want))
			var opts converter.Options
			if slices.Contains(want.Args, "--year") {
				opts.Year = 2026
			}
			input := name
			if _, err := os.Stat(input); err != nil {
				input += ".log.gz"
			}
			r := explainFiles(t, opts, input)
			var out strings.Builder
			must(t, render.Text(&out, r, render.Options{Screen: term.Screen{Width: 100}}))
			// The file's name gives the answer away.
			said := strings.ReplaceAll(regexp.MustCompile(`\n +`).ReplaceAllString(out.String(), " "), name, "input")

			matches := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(said) }
			missing := slices.ContainsFunc(want.Says, func(pattern string) bool { return !matches(pattern) })
			if missing || slices.ContainsFunc(want.NeverSays, matches) || want.Healthy != nil && r.Healthy != *want.Healthy {
				t.Errorf("%s\nIt should say %q and never %q, but said:\n%s", want.Why, want.Says, want.NeverSays, out.String())
			}
		})
	}
}
