package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

// A standInKubelet serves containers' logs to a real apiserver, as a kubelet does.
type standInKubelet struct {
	// runs holds the logs of each container's runs, oldest first.
	runs map[string][]string
	hung atomic.Bool
}

func (k *standInKubelet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if k.hung.Load() {
		<-r.Context().Done()
		return
	}
	// The path is /containerLogs/NAMESPACE/POD/CONTAINER.
	runs := k.runs[filepath.Base(r.URL.Path)]
	if r.FormValue("previous") == "true" && len(runs) > 0 {
		runs = runs[:len(runs)-1]
	}
	if len(runs) == 0 {
		http.NotFound(w, r)
		return
	}
	since, _ := time.Parse(time.RFC3339, r.FormValue("sinceTime"))
	var at time.Time
	for line := range strings.Lines(runs[len(runs)-1]) {
		at = timeOfLine(line, at)
		if at.Before(since) {
			continue
		}
		if r.FormValue("timestamps") == "true" {
			fmt.Fprint(w, at.Format(time.RFC3339Nano), " ")
		}
		fmt.Fprint(w, line)
	}
}

var klogTime = regexp.MustCompile(`^[IWEF](\d{4} \d\d:\d\d:\d\d\.\d{6})`)

// timeOfLine stands for the container runtime's stamp. A line with no time has that of the one before it.
func timeOfLine(line string, previous time.Time) time.Time {
	if m := klogTime.FindStringSubmatch(line); m != nil {
		at, _ := time.ParseInLocation("20060102 15:04:05.000000", time.Now().Format("2006")+m[1], time.Local)
		return at
	}
	var zap struct{ TS string }
	if json.Unmarshal([]byte(line), &zap) == nil {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if at, err := time.Parse(layout, zap.TS); err == nil {
				return at
			}
		}
	}
	return previous
}

// addNode registers a node whose kubelet is a stand-in, and its static pods as kubeadm makes them.
func addNode(t *testing.T, c *harness.Cluster, node string, runs map[string][]string) *standInKubelet {
	t.Helper()
	kubelet := &standInKubelet{runs: runs}
	address, err := url.Parse(c.ServeTLS(kubelet).URL)
	if err != nil {
		t.Fatal(err)
	}
	c.Create("/api/v1/nodes", fmt.Sprintf(`{"metadata": {"name": %q}, "status": {
"addresses": [{"type": "InternalIP", "address": %q}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %s}}}}`, node, address.Hostname(), address.Port()))

	const pods = "/api/v1/namespaces/kube-system/pods"
	for component, logs := range runs {
		c.Create(pods, fmt.Sprintf(`{"metadata": {"name": "%[1]s-%[2]s", "labels": {"component": %[1]q, "tier": "control-plane"},
  "annotations": {"kubernetes.io/config.mirror": "static"}},
"spec": {"nodeName": %[2]q, "volumes": [{"name": "audit", "hostPath": {"path": "/var/log/kubernetes"}}],
  "containers": [{"name": %[1]q, "image": "%[1]s:v1.34.3", "command": [%[1]q, "--audit-log-path=/audit/audit.log"],
    "volumeMounts": [{"name": "audit", "mountPath": "/audit"}]}]}}`, component, node))
		status := fmt.Sprintf(`{"status": {"containerStatuses": [{"name": %q, "restartCount": %d, "state": {"running": {}}}]}}`, component, len(logs)-1)
		if err := c.Do(harness.Admin, http.MethodPatch, pods+"/"+component+"-"+node+"/status", status).Err; err != nil {
			t.Fatal(err)
		}
	}
	return kubelet
}

// A kubectlShell runs the real kubectl, with klogspan installed as its plugin.
type kubectlShell struct {
	t   *testing.T
	dir string
	env []string
}

// newKubectlShell makes a kubeconfig with the contexts admin, reader, nobody and
// plugin. The reader is in the group klogspan, and plugin gets its token from a program.
func newKubectlShell(t *testing.T, c *harness.Cluster) kubectlShell {
	t.Helper()
	dir := t.TempDir()
	if err := os.Symlink(harness.Klogspan(t), filepath.Join(dir, "kubectl-klogspan")); err != nil {
		t.Fatal(err)
	}
	token := harness.Token(harness.Admin)
	credential := harness.WriteFile(t, dir, "credential.json",
		fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, token))
	kubeconfig := harness.WriteFile(t, dir, "kubeconfig", fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: admin
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
contexts:
- {name: admin, context: {cluster: test, user: admin}}
- {name: reader, context: {cluster: test, user: reader}}
- {name: nobody, context: {cluster: test, user: nobody}}
- {name: plugin, context: {cluster: test, user: plugin}}
users:
- {name: admin, user: {token: %[3]q}}
- {name: reader, user: {token: %[3]q, as: reader, as-groups: [klogspan]}}
- {name: nobody, user: {token: %[3]q, as: nobody}}
- {name: plugin, user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: cat, args: [%[4]q]}}}
`, c.URL, c.CertFile(), token, credential))
	// Nothing else of the user's environment, which could name another cluster.
	return kubectlShell{t, dir, []string{"KUBECONFIG=" + kubeconfig, "HOME=" + dir, "PATH=" + dir + ":" + os.Getenv("PATH")}}
}

func (s kubectlShell) in(t *testing.T) kubectlShell {
	s.t = t
	return s
}

// run fails the test unless kubectl exits with the given code.
func (s kubectlShell) run(wantCode int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, diagnostics bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), harness.Program(s.t, "kubectl"), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.env, &out, &diagnostics
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		s.t.Fatal(err)
	}
	s.t.Logf("kubectl %s\n%s", strings.Join(args, " "), &diagnostics)
	if code := cmd.ProcessState.ExitCode(); code != wantCode {
		s.t.Fatalf("exit code %d, want %d\n%s", code, wantCode, &out)
	}
	return out.String(), diagnostics.String()
}

// grant applies one of the shipped files, and waits until the reader has the right that it gives.
func (s kubectlShell) grant(file string, right ...string) {
	s.t.Helper()
	s.run(0, "apply", "--validate=strict", "-f", harness.Path("deploy", "rbac", file))
	harness.Eventually(s.t, file, func() error {
		cmd := exec.CommandContext(s.t.Context(), harness.Program(s.t, "kubectl"), append([]string{"auth", "can-i", "--context=reader"}, right...)...)
		cmd.Env = s.env
		return cmd.Run()
	})
}
