package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// recordedLogs returns the logs of each recording and incident.
func recordedLogs(t *testing.T) map[string][]string {
	t.Helper()
	sets := map[string][]string{}
	for _, pattern := range []string{"recordings/*", "incidents/*"} {
		folders, _ := filepath.Glob("../../testdata/" + pattern)
		for _, folder := range folders {
			err := filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
				if err == nil && strings.Contains(entry.Name(), ".log") {
					sets[folder] = append(sets[folder], path)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return sets
}

// diagnosesOf gives what explain concludes, with real names put back from a table.
func diagnosesOf(t *testing.T, table string, args ...string) string {
	t.Helper()
	var result struct {
		Status    string
		Diagnoses []struct {
			RootCause                       string `json:"root_cause"`
			Culprit, Severity, Basis, Start string
			Alternatives                    []string
			FindingIDs                      []string `json:"finding_ids"`
		}
	}
	if err := json.Unmarshal(output(t, append([]string{"explain", "--format=json"}, args...)...), &result); err != nil {
		t.Fatal(err)
	}
	var pairs []string
	rows, _ := os.ReadFile(table)
	for line := range bytes.Lines(rows) {
		var row struct{ Pseudonym, Name string }
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		pairs = append(pairs, row.Pseudonym, row.Name)
	}
	decode := strings.NewReplacer(pairs...)
	var lines []string
	for _, d := range result.Diagnoses {
		lines = append(lines, fmt.Sprintln(d.Start, d.RootCause, decode.Replace(d.Culprit), d.Severity, d.Basis, d.Alternatives, len(d.FindingIDs)))
	}
	slices.Sort(lines)
	return result.Status + "\n" + strings.Join(lines, "")
}

func TestAnonymizingKeepsTheDiagnosis(t *testing.T) {
	for folder, logs := range recordedLogs(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			table := filepath.Join(t.TempDir(), "table")
			want := diagnosesOf(t, table, logs...)
			if got := diagnosesOf(t, table, append(logs, "--anonymize-table", table)...); got != want {
				t.Errorf("anonymized:\n%s\nplain:\n%s", got, want)
			}
		})
	}
}

var packedData = regexp.MustCompile(`H4sI[\w+/=]{40,}`)

// allOutput returns both streams, with the data in a page unpacked.
func allOutput(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "klogspan", args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return packedData.ReplaceAllStringFunc(string(out), func(packed string) string {
		data, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(data)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	})
}

// Every name in a recording is marked, and so are its folder and the environment.
func TestNoCommandShowsANameWhenAnonymizing(t *testing.T) {
	const marker = "zqxjk"
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team="+marker)
	mark := strings.NewReplacer("rig", marker, "default", marker, "example", marker, "198.51.100.", "203.0.113.", "127.0.0.1", "203.0.113.1")
	folder := filepath.Join(t.TempDir(), marker)
	texts := map[string]string{}
	for _, name := range []string{"apiserver.log", "audit.log", "etcd.log"} {
		texts[name] = mark.Replace(logtest.Gunzip(t, "../../testdata/recordings/v1.33.4-v2/"+name+".gz"))
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, name), []byte(texts[name]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	runs := map[string][][]string{
		"convert": {{folder, "--output=-"}},
		"explain": {{folder, "--all"}, {folder, "--format=json"}, {folder, "--format=markdown"}},
		"report":  {{folder, "--output=-"}},
		"show":    {{folder, "--limit=0"}},
		"top":     {{folder, "--by=user,client,verb,resource,namespace,server", "--limit=0"}},
		"diff":    {{folder, filepath.Join(folder, "audit.log"), "--format=json"}},
		"follow":  {{"-", "--output=-"}},
	}
	for _, command := range newRootCommand().Commands() {
		if runs[command.Name()] == nil && command.Name() != "collect" {
			t.Errorf("%s is not tried", command.Name())
		}
		for _, args := range runs[command.Name()] {
			args = slices.Concat([]string{command.Name(), "--cluster", marker}, args)
			if plain := allOutput(t, texts["apiserver.log"], args...); !strings.Contains(plain, marker) {
				t.Errorf("%s shows no name to begin with", args)
			}
			anonymous := allOutput(t, texts["apiserver.log"], append(args, "--anonymize")...)
			if at := max(strings.Index(anonymous, marker), strings.Index(anonymous, "203.0.113.")); at >= 0 {
				t.Errorf("%s shows …%s", args, anonymous[max(0, at-200):at+10])
			}
		}
	}
}
