package k8s

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the tables of docs/causes.md anew")

const (
	causesPage = "../../docs/causes.md"
	generated  = "<!-- The rest is written by: go test ./internal/k8s -run Page -update -->\n"
)

func TestPageListsEveryRootCause(t *testing.T) {
	page := read(t, causesPage)
	causes := regexp.MustCompile(`RootCause = "(.*?)"`).FindAllStringSubmatch(read(t, "causes.go"), -1)
	if len(causes) == 0 {
		t.Fatal("found no root cause")
	}
	for _, cause := range causes {
		if !strings.Contains(page, "\n| `"+cause[1]+"` |") {
			t.Errorf("%s is not in the table of root causes", cause[1])
		}
	}
}

func TestPageShowsTheTable(t *testing.T) {
	head, tables, _ := strings.Cut(read(t, causesPage), generated)
	want := signTables()
	if *update {
		if err := os.WriteFile(causesPage, []byte(head+generated+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if tables != want {
		t.Error("docs/causes.md is out of date: run go test ./internal/k8s -run Page -update")
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func signTables() string {
	var page strings.Builder
	row := func(cells ...string) {
		for _, cell := range cells {
			fmt.Fprintf(&page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		page.WriteString("|\n")
	}
	table := func(heading string, columns ...string) {
		fmt.Fprintf(&page, "\n%s\n\n", heading)
		row(columns...)
		page.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
	}

	page.WriteString("\n## Signs that prove a cause\n")
	proofs := withRole(Proof)
	slices.SortStableFunc(proofs, func(a, b Sign) int { return cmp.Compare(a.Cause, b.Cause) })
	for i, s := range proofs {
		if i == 0 || s.Cause != proofs[i-1].Cause {
			table("### "+string(s.Cause), "Sign", "Means", "Harm", "Next step")
		}
		row("`"+s.ID+"`", named(s.Title), harmOf(s), nextOf(s))
	}
	table("## Symptoms", "Sign", "Means", "Harm", "Alone, it points to")
	for _, s := range withRole(Symptom) {
		row("`"+s.ID+"`", named(s.Title), harmOf(s), string(cmp.Or(s.Cause, Unknown)))
	}
	table("## Starts, stops and notes", "Sign", "Means")
	for _, s := range withRole(Started, Stopping, Note) {
		row("`"+s.ID+"`", named(s.Title))
	}
	table("## Routine errors", "Sign", "Means")
	for _, s := range withRole(Routine) {
		row("`"+s.ID+"`", named(s.Title))
	}
	return page.String()
}

func withRole(roles ...Role) []Sign {
	return slices.DeleteFunc(slices.Clone(Signs), func(s Sign) bool { return !slices.Contains(roles, s.Role) })
}

// named writes each field as its name in capitals.
func named(text string) string {
	filled, _ := fill(text, strings.ToUpper)
	return filled
}

func harmOf(s Sign) string {
	if s.Grace == 0 {
		return s.Harm.String()
	}
	return fmt.Sprintf("%s after %.0f s", s.Harm, s.Grace.Seconds())
}

func nextOf(s Sign) string {
	if s.Command == "" {
		return named(s.Next)
	}
	return named(s.Next) + " `" + named(s.Command) + "`"
}
