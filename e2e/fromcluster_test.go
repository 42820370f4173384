package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

const clusterWebhook = "policy.example.com"

// clusterVerdict is what must not depend on how the logs were got.
type clusterVerdict struct {
	Diagnoses []struct {
		RootCause string `json:"root_cause"`
		Culprit   string
	}
	Findings []struct {
		Cause    string
		TraceIDs []string `json:"trace_ids"`
	}
	Startups []struct{ Outcome string }
}

func verdictIn(t *testing.T, explained string) string {
	t.Helper()
	var v clusterVerdict
	if err := json.Unmarshal([]byte(explained), &v); err != nil {
		t.Fatalf("%v in %q", err, explained)
	}
	// A process is called by its file in one case, and by its pod in the other.
	for i, d := range v.Diagnoses {
		if strings.Contains(d.Culprit, "apiserver") || d.Culprit == "cp-1" {
			v.Diagnoses[i].Culprit = "the apiserver"
		}
	}
	text, _ := json.Marshal(v)
	return string(text)
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// slowWebhookThenCrash leaves its evidence in the apiserver's previous run. It
// returns the logs of each container's runs, and a slow request.
func slowWebhookThenCrash(t *testing.T, c *harness.Cluster) (map[string][]string, harness.Response) {
	t.Helper()
	c.AddWebhook(harness.Webhook{Name: clusterWebhook, Delay: 1500 * time.Millisecond})
	var slow harness.Response
	for _, name := range []string{"a", "b", "c"} {
		slow = c.Create(harness.ConfigMaps, harness.ConfigMap(name, clusterWebhook))
	}
	c.APIServer.Kill()
	previous := harness.ReadFile(t, c.APIServerLog)
	c.StartAPIServer()
	c.WaitReady()
	current := strings.TrimPrefix(harness.ReadFile(t, c.APIServerLog), previous)
	return map[string][]string{"kube-apiserver": {previous, current}, "etcd": {harness.ReadFile(t, c.EtcdLog)}}, slow
}

func TestFromCluster(t *testing.T) {
	c := harness.StartCluster(t, harness.ClusterOptions{Flags: []string{"-v=2"}})
	runs, slow := slowWebhookThenCrash(t, c)
	addNode(t, c, "cp-1", runs)
	other := addNode(t, c, "cp-2", map[string][]string{"etcd": {""}, "kube-scheduler": {""}, "kube-controller-manager": {""}})
	shell := newKubectlShell(t, c)

	files := t.TempDir()
	harness.WriteFile(t, files, "apiserver.log", strings.Join(runs["kube-apiserver"], ""))
	harness.WriteFile(t, files, "etcd.log", runs["etcd"][0])
	explained, _ := harness.Run(t, "explain", "--format=json", files)
	mustContain(t, explained, clusterWebhook, slow.TraceID())
	want := verdictIn(t, explained)

	explain := func(t *testing.T, code int, args ...string) (stdout, stderr string) {
		t.Helper()
		stdout, stderr = shell.in(t).run(code, slices.Concat([]string{"klogspan", "explain", "--format=json"}, args)...)
		if got := verdictIn(t, stdout); got != want {
			t.Errorf("the cluster gives\n%s\nand the files give\n%s", got, want)
		}
		return stdout, stderr
	}

	t.Run("as an administrator", func(t *testing.T) {
		_, stderr := explain(t, 0, "--from-cluster")
		mustContain(t, stderr, "Fetched 6 logs", "from 2 nodes of admin")
	})
	t.Run("with a credential plugin", func(t *testing.T) {
		explain(t, 0, "--from-cluster", "--context=plugin")
	})
	t.Run("as a user who may not read logs", func(t *testing.T) {
		stdout, stderr := shell.in(t).run(1, "klogspan", "explain", "--from-cluster", "--context=nobody")
		mustContain(t, stderr, "you may not list the control plane's pods", `User "nobody" cannot list`, "deploy/rbac/logs.yaml")
		shell.in(t).run(0, "-n", "kube-system", "create", "role", "lister", "--verb=list", "--resource=pods")
		shell.in(t).run(0, "-n", "kube-system", "create", "rolebinding", "lister", "--role=lister", "--user=nobody")
		shell.in(t).grant("logs.yaml", "-n", "kube-system", "get", "pods", "--subresource=log") // and so the one before is in force
		more, stderr := shell.in(t).run(1, "klogspan", "explain", "--from-cluster", "--context=nobody")
		mustContain(t, stderr, "you may not read the control plane's logs", "pods/log", "deploy/rbac/logs.yaml")
		if stdout+more != "" {
			t.Errorf("there is a verdict on nothing: %s", stdout+more)
		}
	})
	t.Run("with the shipped RBAC", func(t *testing.T) {
		shell.in(t).grant("logs.yaml", "-n", "kube-system", "get", "pods", "--subresource=log")
		stdout, stderr := explain(t, 0, "--from-cluster", "--context=reader")
		mustContain(t, stderr, "cp-1:/var/log/kubernetes/audit.log: 403 Forbidden", "deploy/rbac/audit.yaml")
		mustContain(t, stdout, "cp-1:/var/log/kubernetes/audit.log")

		shell.in(t).grant("audit.yaml", "get", "nodes/cp-1", "--subresource=proxy")
		_, stderr = explain(t, 0, "--from-cluster", "--context=reader")
		// The role lets the request in. But an apiserver will not proxy to a node on loopback, where
		// the stand-in is, so the audit log itself is fetched only in the tests of the command.
		mustContain(t, stderr, "audit.log: 400 Bad Request: address not allowed")
	})
	t.Run("with a node that hangs", func(t *testing.T) {
		other.hung.Store(true)
		defer other.hung.Store(false)
		stdout, stderr := explain(t, 1, "--from-cluster", "--request-timeout=4s")
		mustContain(t, stderr, "kube-system/etcd-cp-2: no answer for 4s", "kube-controller-manager-cp-2: not asked for")
		mustContain(t, stdout, "etcd-cp-2")
	})
	t.Run("through a bundle", func(t *testing.T) {
		shell.in(t).run(0, "klogspan", "collect", "--output=bundle.tar.gz")
		if info, err := os.Stat(filepath.Join(shell.dir, "bundle.tar.gz")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the bundle: %v, %v", info, err)
		}
		stdout, _ := explain(t, 0, "bundle.tar.gz")
		mustContain(t, stdout, "cp-1:/var/log/kubernetes/audit.log")
	})
	t.Run("in other commands", func(t *testing.T) {
		drawn, _ := shell.in(t).run(0, "klogspan", "show", "--from-cluster", "--since=15m")
		mustContain(t, drawn, clusterWebhook, "on cp-1")
		spans, _ := shell.in(t).run(0, "klogspan", "convert", "--output=-", "--from-cluster", "--since=15m")
		mustContain(t, spans, clusterWebhook, "kube-apiserver-cp-1")
		page, _ := shell.in(t).run(0, "klogspan", "report", "--output=-", "--from-cluster")
		help, _ := shell.in(t).run(0, "klogspan", "explain", "--help")
		mustContain(t, page+help, "</html>", "kubectl klogspan explain")
	})
	t.Run("it only read", func(t *testing.T) {
		requests := 0
		for line := range strings.Lines(harness.ReadFile(t, c.AuditLog)) {
			var event struct{ UserAgent, Verb string }
			if json.Unmarshal([]byte(line), &event) != nil || !strings.HasPrefix(event.UserAgent, "klogspan/") {
				continue
			}
			requests++
			if event.Verb != "get" && event.Verb != "list" {
				t.Errorf("klogspan sent %s", line)
			}
		}
		if requests == 0 {
			t.Error("the audit log has no request of klogspan's")
		}
	})
	t.Run("OpenShift's roles are valid", func(t *testing.T) {
		for _, component := range []string{"kube-apiserver", "etcd", "kube-scheduler", "kube-controller-manager"} {
			if err := c.Do(harness.Admin, http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "openshift-`+component+`"}}`).Err; err != nil {
				t.Fatal(err)
			}
		}
		shell.in(t).grant("openshift.yaml", "-n", "openshift-etcd", "get", "pods", "--subresource=log")
	})
	t.Run("with the API down", func(t *testing.T) {
		c.APIServer.Kill()
		_, stderr := shell.in(t).run(1, "klogspan", "explain", "--from-cluster")
		mustContain(t, stderr, "cannot read from the API at "+c.URL, "sudo klogspan explain '/var/log/pods/")
	})
}
