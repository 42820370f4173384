package k8s

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the generated part of "+causesPage+" anew")

const (
	causesPage = "../../docs/reference/causes.md"
	generated  = "<!-- The rest is written by: go test ./internal/k8s -run Page -update -->\n"
)

func TestPageShowsTheTables(t *testing.T) {
	head, got, _ := strings.Cut(read(t, causesPage), generated)
	want := causeTable(t) + otherSigns()
	if *update {
		if err := os.WriteFile(causesPage, []byte(head+generated+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got != want {
		t.Errorf("%s is out of date: run go test ./internal/k8s -run Page -update", causesPage)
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

// causeTable takes each root cause's meaning from the comment beside its constant.
func causeTable(t *testing.T) string {
	t.Helper()
	constants := regexp.MustCompile(`RootCause = "(.*?)"(?: *// (.*))?`).FindAllStringSubmatch(read(t, "causes.go"), -1)
	if len(constants) != len(RootCauses) {
		t.Fatalf("causes.go has %d root causes, and RootCauses lists %d", len(constants), len(RootCauses))
	}
	var table strings.Builder
	table.WriteString("\n## The causes\n\nThose with no sign are worked out from times and counts.\n\n")
	table.WriteString("| Root cause | Means that | Signs that prove it |\n|---|---|---|\n")
	for _, constant := range constants {
		cause, meaning := RootCause(constant[1]), constant[2]
		if meaning == "" {
			t.Errorf("%s needs a comment that says what it means", cause)
		}
		proofs := signIDs(func(s Sign) bool { return s.Role == Proof && s.Cause == cause })
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", cause, meaning, proofs)
	}
	return table.String()
}

func otherSigns() string {
	withRole := func(roles ...Role) string {
		return signIDs(func(s Sign) bool { return slices.Contains(roles, s.Role) })
	}
	return "\n## Other signs\n" +
		"\n**Symptoms** show trouble, but not why: " + withRole(Symptom) + ".\n" +
		"\n**Notes** say what happened: " + withRole(Started, Stopping, Note) + ".\n" +
		"\n**Routine errors** are only counted, unless a process exits with one: " + withRole(Routine) + ".\n"
}

func signIDs(wanted func(Sign) bool) string {
	var ids []string
	for _, s := range Signs {
		if wanted(s) {
			ids = append(ids, "`"+s.ID+"`")
		}
	}
	slices.Sort(ids)
	return strings.Join(ids, ", ")
}
