package k8s

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func idOf(program Program, severity byte, text string) string {
	if sign, _ := Match(program, severity, text); sign != nil {
		return sign.ID
	}
	return ""
}

func TestRowsAreWellFormed(t *testing.T) {
	validID := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for i := range Signs {
		s := &Signs[i]
		isFault := s.Role == Proof || s.Role == Symptom
		title, next, _ := s.Words(nil)
		for problem, has := range map[string]bool{
			"a bad or repeated ID":         !validID.MatchString(s.ID) || SignByID(s.ID) != s,
			"no program, role or title":    s.Program == 0 || s.Role == 0 || s.Title == "",
			"nothing to match":             len(s.Prefix)+len(s.Contains) == 0 && s.ID != SignOther,
			"no cause or harm to prove":    s.Role == Proof && (s.Cause == "" || s.Harm == Harmless),
			"no next step":                 isFault && !strings.HasSuffix(s.Next, "."),
			"a harm, though no fault":      !isFault && (s.Harm != Harmless || s.Grace != 0),
			"a field with no words for it": strings.Contains(title+"."+next, "  ") || strings.TrimSpace(title) != title,
		} {
			if has {
				t.Errorf("%s has %s", s.ID, problem)
			}
		}
	}
	if last := Signs[len(Signs)-1].ID; last != SignOther {
		t.Errorf("the last row is %s", last)
	}
}

// Whatever a client writes, and wherever a log prints it, the line means what
// it would mean with a plain word there.
func TestClientsCannotForgeASign(t *testing.T) {
	carriers := []func(string) string{
		func(s string) string { return fmt.Sprintf(`"Could not tally" userAgent=%q`, s) },
		func(s string) string { return fmt.Sprintf(`timeout or abort while handling: method=GET URI=%q`, s) },
		func(s string) string { return fmt.Sprintf(`could not tally roles %q for a user`, s) },
		func(s string) string {
			return fmt.Sprintf(`"Could not tally" err=%q`, fmt.Sprintf(`role %q is odd`, s))
		},
		func(s string) string {
			return fmt.Sprintf(`"Unhandled Error" err=%q logger="UnhandledError"`, fmt.Sprintf(`sync %q is odd`, s))
		},
		func(s string) string {
			return `sync failed: admission webhook "a.example.com" denied the request: ` + s
		},
		func(s string) string { return `sync failed: Pod "web" is invalid: spec.x: ` + s },
		func(s string) string {
			return fmt.Sprintf(`%s&errors.errorString{s:%q}: .%s: odd`, requestError, "."+s, s)
		},
	}
	var forged []string
	for i := range Signs {
		s := &Signs[i]
		_, _, example := readExample(t, s.Example)
		forged = slices.Concat(forged, s.Prefix, s.Contains, []string{example, `" err="` + example, `\" ` + example})
	}
	for _, carry := range carriers {
		for _, severity := range []byte("WE") {
			want := idOf(anyServer, severity, carry("plain"))
			for _, words := range forged {
				if got := idOf(anyServer, severity, carry(words)); got != want {
					t.Errorf("%c %s\nis %q, not %q", severity, carry(words), got, want)
				}
			}
		}
	}
}

func TestWhichPartOfALineCounts(t *testing.T) {
	const refused = `dial tcp 192.0.2.11:2379: connect: connection refused`
	for _, c := range []struct {
		severity   byte
		text, want string
	}{
		// The reason before the subject.
		{'F', `PostStartHook "a" failed: etcdserver: mvcc: database space exceeded`, "etcd-no-space"},
		{'E', `"Failed to update lease" err="Internal error occurred: failed calling webhook \"a.b\": ` + refused + `"`, "webhook-unreachable"},
		// But a webhook's or a pod's reason is its own.
		{'E', `sync failed: failed calling webhook "a.b": Post "https://a.b.svc": x509: certificate has expired or is not yet valid`, "webhook-certificate"},
		{'E', `"PullImage from image service failed" err="write /x: no space left on device" image="web"`, "pod-error"},
		{'E', `could not check a volume: stat /var/lib/kubelet/pods/5d1e/volumes/data: input/output error`, SignOther},
		// OpenShift warns of each gate that is not Kubernetes's own.
		{'W', `unrecognized feature gate: Kites`, ""},
		{'E', `"command failed" err="unrecognized feature gate: Kites"`, "unknown-feature-gate"},
		{'E', `Shutdown request received: "listen tcp :6444: bind: address already in use"`, "port-in-use"},
		// No line with which a process dies is routine.
		{'E', `sync failed: context canceled`, "client-left"},
		{'F', `sync failed: context canceled`, SignOther},
		{'I', `sync failed: etcdserver: no leader`, ""},
		{'W', "[core] grpc: addrConn.createTransport failed to connect to {\n  \"Addr\": \"a\"\n}. Err: desc = \"" + refused + `"`, SignStoreDial},
		{'E', `could not tally ` + strings.Repeat("a b ", longestLine) + `: etcdserver: no leader`, SignNoLeader},
		{'E', `"Probe failed" probeType="Liveness" pod="toys/web" output=" pod=\"kube-system/etcd-cp-1\""`, "pod-error"},
	} {
		if got := idOf(Kubernetes, c.severity, c.text); got != c.want {
			t.Errorf("%c %.200s\nis %q, not %q", c.severity, c.text, got, c.want)
		}
	}
}

func TestOnlyTheControlPlanesUnitsCount(t *testing.T) {
	for text, want := range map[string]string{
		"Stopping Lightweight Kubernetes...":                                "Lightweight Kubernetes",
		"Stopping Service for snap application microk8s.daemon-kubelite...": "microk8s.daemon-kubelite",
		"Stopping etcd - highly-available key value store...":               "etcd",
		"Stopping k3s-agent.service - Lightweight Kubernetes...":            "",
		"Stopping etcd-backup.service...":                                   "",
		"Stopping kubelet: The Kubernetes Node Agent...":                    "",
		"kube-proxy.service: Main process exited, code=exited, status=1":    "",
	} {
		if _, fields := Match(Systemd, 'W', text); fields["unit"] != want {
			t.Errorf("%s: the unit is %q, not %q", text, fields["unit"], want)
		}
	}
}

func TestOnlyPlainWordsReachACommand(t *testing.T) {
	sign := Sign{Title: "{a|it} broke", Command: "ls {a}"}
	for value, want := range map[string]string{
		"/etc/a.crt": "ls /etc/a.crt", "system:node:a": "ls system:node:a",
		"": "", "a b": "", "a;b": "", "$(a)": "", "`a`": "", "a'b": "", "-rf": "", "a\n": "", "a*": "", "~a": "", "{a}": "",
	} {
		if _, _, command := sign.Words(map[string]string{"a": value}); command != want {
			t.Errorf("%q gave the command %q", value, command)
		}
	}
	if title, _, _ := sign.Words(nil); title != "it broke" {
		t.Errorf("with no field, the title is %q", title)
	}
}

func TestMayMatchAllocatesNothing(t *testing.T) {
	text := []byte(`"Starting" version="v1.33.4"`)
	if n := testing.AllocsPerRun(10, func() { MayMatch(Kubernetes, text) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzMatch checks that every error has a row, that the index finds no later
// row than a walk through the table does, and that MayMatch hides nothing.
func FuzzMatch(f *testing.F) {
	for i := range Signs {
		program, severity, text := readExample(f, Signs[i].Example)
		f.Add(uint8(program), uint8(strings.IndexByte("IWEF", severity)), text)
	}
	f.Fuzz(func(t *testing.T, programs, level uint8, text string) {
		program, severity := Program(programs), "IWEF"[level%4]
		sign, fields := Match(program, severity, text)
		if sign == nil {
			if severity == 'E' || severity == 'F' {
				t.Fatal("an error has no row")
			}
			return
		}
		l := readLine(program, severity, text)
		for i := 0; &Signs[i] != sign; i++ {
			if len(Signs[i].Prefix) > 0 && Signs[i].matches(&l) {
				t.Fatalf("%s matched, though %s comes first", sign.ID, Signs[i].ID)
			}
		}
		isPlain := !strings.Contains(text, "Unhandled Error") && !strings.Contains(text, `\`)
		if severity == 'I' && isPlain && !MayMatch(program, []byte(text)) {
			t.Fatalf("MayMatch hides %s", sign.ID)
		}
		for value := range maps.Values(fields) {
			if len(value) > longestField {
				t.Fatalf("a field of %d bytes", len(value))
			}
		}
		if _, _, command := sign.Words(fields); strings.ContainsAny(command, "\n`") {
			t.Fatalf("the command is %s", strconv.Quote(command))
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, id := range []string{SignOther, SignNoLeader, SignStoreDial, "webhook-unreachable", "write-conflict"} {
		program, severity, text := readExample(b, SignByID(id).Example)
		b.Run(id, func(b *testing.B) {
			for b.Loop() {
				Match(program, severity, text)
			}
		})
	}
}
