package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klogspan/klogspan/internal/testkit/logtest"
)

// serveIncident plays the API of the cluster in which an incident was recorded,
// and returns a kubeconfig for it. Each node has an audit log.
func serveIncident(t *testing.T, folder string) (kubeconfig string) {
	t.Helper()
	mux := http.NewServeMux()
	var pods []string
	files, _ := filepath.Glob(folder + "/cp-*/*.log.gz")
	for _, file := range files {
		node, component := filepath.Base(filepath.Dir(file)), strings.TrimSuffix(filepath.Base(file), ".log.gz")
		text := logtest.Gunzip(t, file)
		if component == "audit" {
			prefix := "/api/v1/nodes/" + node + "/proxy/logs"
			mux.Handle("GET "+prefix+"/", http.StripPrefix(prefix, http.FileServerFS(fstest.MapFS{"k8s/audit.log": {Data: []byte(text)}})))
			continue
		}
		pods = append(pods, fmt.Sprintf(`{"metadata": {"namespace": "kube-system", "name": "%[1]s-%[2]s", "uid": "%032[3]d"},
"spec": {"nodeName": %[2]q, "volumes": [{"name": "v", "hostPath": {"path": "/var/log/k8s"}}], "containers": [{"name": %[1]q,
"args": ["--audit-log-path=/audit/audit.log"], "volumeMounts": [{"name": "v", "mountPath": "/audit"}]}]}}`, component, node, len(pods)))
		mux.HandleFunc(fmt.Sprintf("GET /api/v1/namespaces/kube-system/pods/%s-%s/log", component, node),
			func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
	}
	mux.HandleFunc("GET /version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	mux.HandleFunc("GET /api/v1/namespaces/kube-system/pods", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"items": [%s]}`, strings.Join(pods, ","))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{"current-context": "acme-prod", "contexts": [{"name": "acme-prod", "context": {"cluster": "c"}}],
"clusters": [{"name": "c", "cluster": {"server": %q}}]}`, server.URL)
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return kubeconfig
}

func TestAClusterAndItsBundleGiveWhatItsFilesGive(t *testing.T) {
	const folder = "../../testdata/incidents/ha-01"
	fromCluster := []string{"--kubeconfig", serveIncident(t, folder), "--since=2020-01-01"}
	bundle := filepath.Join(t.TempDir(), "bundle.tar.gz")
	output(t, append([]string{"collect", "--output", bundle}, fromCluster...)...)

	requests := func(args ...string) int {
		var top struct{ Requests int }
		if err := json.Unmarshal(output(t, append([]string{"top", "--format=json", "--by=user"}, args...)...), &top); err != nil {
			t.Fatal(err)
		}
		return top.Requests
	}
	files := recordedLogs(t)[folder]
	want, wantRequests := diagnosesOf(t, "", files...), requests(files...)
	if !strings.Contains(want, " cp-") || wantRequests == 0 {
		t.Fatalf("the files blame no node, or have no requests: %s", want)
	}
	for _, args := range [][]string{append(fromCluster, "--from-cluster"), {bundle}} {
		if got := diagnosesOf(t, "", args...); got != want {
			t.Errorf("%s gives\n%s\nand the files give\n%s", args, got, want)
		}
		if got := requests(args...); got != wantRequests {
			t.Errorf("%s has %d requests, and the files have %d", args, got, wantRequests)
		}
		if text := allOutput(t, "", append([]string{"explain", "--anonymize"}, args...)...); strings.Contains(text, "cp-") || strings.Contains(text, "acme") {
			t.Errorf("%s shows a name:\n%s", args, text)
		}
	}

	before, _ := os.ReadFile(bundle)
	err := exec.CommandContext(t.Context(), "klogspan", append([]string{"collect", "--output", bundle}, fromCluster...)...).Run()
	after, _ := os.ReadFile(bundle)
	if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != exitUsage || !bytes.Equal(before, after) {
		t.Errorf("an earlier bundle must be left alone: %v", err)
	}
}
