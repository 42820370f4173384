package k8s

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

var (
	klogShape    = regexp.MustCompile(`(?s)^([IWEF])\d{4} \S+ +\d+ \S+\] (.*)`)
	etcdShape    = regexp.MustCompile(`^\S+ \S+ ([INWEC]) \| [\w/]+: (.*)`)
	logrusShape  = regexp.MustCompile(`^time="[^"]+" level=(\w)\w+ msg=(.*)`)
	journalShape = regexp.MustCompile(`^.* (?:systemd|systemd-logind|kernel)(?:\[\d+\])?: (.*)`)
)

// readExample gives a printed line as the engine hands it to Match.
func readExample(t testing.TB, printed string) (program Program, severity byte, text string) {
	t.Helper()
	letters := strings.NewReplacer("N", "I", "C", "F", "P", "F")
	letter := func(level string) byte { return letters.Replace(strings.ToUpper(level))[0] }
	if m := klogShape.FindStringSubmatch(printed); m != nil {
		if strings.HasPrefix(m[2], `"command failed"`) {
			m[1] = "F"
		}
		if strings.Contains(m[2], " check failed: ") {
			m[1] = "W"
		}
		return Kubernetes, m[1][0], m[2]
	}
	if m := etcdShape.FindStringSubmatch(printed); m != nil {
		return Etcd, letter(m[1]), m[2]
	}
	if m := logrusShape.FindStringSubmatch(printed); m != nil {
		return Kubernetes | Kine, letter(m[1]), m[2]
	}
	if m := journalShape.FindStringSubmatch(printed); m != nil {
		return Systemd, 'I', m[1]
	}
	if !strings.HasPrefix(printed, "{") {
		return Kubernetes | Etcd, 'F', printed
	}
	program = Etcd
	decoder := json.NewDecoder(strings.NewReader(printed))
	_, _ = decoder.Token() // the opening brace
	for decoder.More() {
		var raw json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&raw) != nil {
			t.Fatalf("not JSON: %s", printed)
		}
		value := string(raw)
		_ = json.Unmarshal(raw, &value) // what is no string stays as it is
		switch key {
		case "level":
			severity = letter(value)
		case "msg":
			text = value + text
		case "logger":
			if value == "etcd-client" {
				program = Kubernetes
			}
		case "ts", "caller":
		default:
			text += fmt.Sprintf(" %s=%q", key, value)
		}
	}
	return program, severity, text
}

func TestEveryRowMatchesItsExample(t *testing.T) {
	for i := range Signs {
		row := &Signs[i]
		t.Run(row.ID, func(t *testing.T) {
			program, severity, text := readExample(t, row.Example)
			got, fields := Match(program, severity, text)
			if got != row {
				t.Fatalf("matched %+v", got)
			}
			if severity == 'I' && !MayMatch(program, []byte(text)) {
				t.Error("MayMatch is false")
			}
			if len(row.Fields) > 0 && len(fields) == 0 && row.Needs == "" {
				t.Error("gave no field")
			}
			for _, found := range placeholder.FindAllStringSubmatch(row.Title+row.Next+row.Command, -1) {
				if fields[found[1]] == "" {
					t.Errorf("gave no value for %s, only %v", found[0], fields)
				}
			}
			title, next, command := row.Words(fields)
			if strings.Contains(title+next, "{") || (command == "") != (row.Command == "") {
				t.Errorf("worded as %q, %q, %q", title, next, command)
			}
		})
	}
}
