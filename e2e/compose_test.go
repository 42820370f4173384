package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// A composeService is the part of a service that these tests read.
type composeService struct {
	Image   string
	Build   struct{ Context, Dockerfile string }
	Command []string
	Volumes []struct{ Type, Source, Target string }
	Ports   []struct {
		HostIP    string `json:"host_ip"`
		Published string
	}
}

// compose runs docker-compose config, which needs no Docker engine.
func compose(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(harness.Program(t, "docker-compose"), args...)
	cmd.Dir, cmd.Stderr = harness.Path(), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	return out
}

func composeServices(t *testing.T, profile string) map[string]composeService {
	t.Helper()
	var project struct{ Services map[string]composeService }
	if err := json.Unmarshal(compose(t, "--profile", profile, "config", "--format", "json"), &project); err != nil {
		t.Fatal(err)
	}
	return project.Services
}

// hostCommand returns a service's arguments with the mounts' paths as they are
// outside the container, and with more pairs of old and new text replaced.
func (s composeService) hostCommand(pairs ...string) []string {
	for _, volume := range s.Volumes {
		pairs = append(pairs, volume.Target, volume.Source)
	}
	args := slices.Clone(s.Command)
	for i := range args {
		args[i] = strings.NewReplacer(pairs...).Replace(args[i])
	}
	return args
}

func TestComposeProfiles(t *testing.T) {
	pinned := regexp.MustCompile(`:\d+\.\d+\.\d+$`)
	for _, profile := range append(strings.Fields(string(compose(t, "config", "--profiles"))), "default") {
		for name, service := range composeServices(t, profile) {
			if service.Build.Context == "" && !pinned.MatchString(service.Image) {
				t.Errorf("%s: image %q is not pinned", name, service.Image)
			}
			for _, port := range service.Ports {
				if port.HostIP != "127.0.0.1" {
					t.Errorf("%s: port %s is published on %q", name, port.Published, port.HostIP)
				}
			}
			for _, volume := range service.Volumes {
				if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
	}
}

func TestComposeNamesItsConfigFiles(t *testing.T) {
	services := composeServices(t, "tempo")
	for name, want := range map[string]string{
		// This is the file that harness.StartJaeger runs.
		"jaeger": "--config " + harness.Path("deploy", "jaeger", "config.yaml"),
		"tempo":  "-config.file=" + harness.Path("deploy", "tempo", "config.yaml"),
	} {
		if got := strings.Join(services[name].hostCommand(), " "); !strings.HasSuffix(got, want) {
			t.Errorf("%s is run with %q, want %q", name, got, want)
		}
	}
}

// Jaeger 2.N is built from version 1.(N+63) of its module.
func TestComposePinsTheJaegerThatIsTested(t *testing.T) {
	version := runProgram(t, "go", "list", "-C", harness.Path("e2e", "tools", "jaeger"), "-m", "-f", "{{.Version}}", "github.com/jaegertracing/jaeger")
	var minor, patch int
	if _, err := fmt.Sscanf(version, "v1.%d.%d", &minor, &patch); err != nil {
		t.Fatal(version, err)
	}
	want := fmt.Sprintf("jaegertracing/jaeger:2.%d.%d", minor-63, patch)
	if got := composeServices(t, "default")["jaeger"].Image; got != want {
		t.Errorf("compose runs %s, and the tests %s", got, want)
	}
}

func TestComposeLoadsOwnLogs(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KLOGSPAN_LOGS", dir)
	services := composeServices(t, "tempo")
	for _, name := range []string{"load", "load-tempo"} {
		if args := services[name].hostCommand(); !slices.Contains(args, dir) {
			t.Errorf("%s is run with %q", name, args)
		}
	}
}

// The image cannot be built without Docker, but its build can be seen to get
// every package that the binary needs.
func TestImageContextHoldsTheSource(t *testing.T) {
	cmd := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if .Main}}{{$.Dir}}{{end}}{{end}}", "./cmd/klogspan")
	cmd.Dir = harness.Path()
	out, err := cmd.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("%s: %v", cmd, err)
	}
	rules := strings.Split(harness.ReadFile(t, harness.Path(".dockerignore")), "\n")
	for dir := range strings.Lines(string(out)) {
		top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(dir), harness.Path()+"/"), "/")
		if !slices.Contains(rules, "!"+top) {
			t.Errorf(".dockerignore leaves out %s", dir)
		}
	}
}
