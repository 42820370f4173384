package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

type manifestDaemonSet struct {
	Spec struct{ Template struct{ Spec manifestPod } }
}

type manifestPod struct {
	PriorityClassName string
	Containers        []manifestContainer
}

type manifestContainer struct {
	Name         string
	Args         []string
	VolumeMounts []struct {
		MountPath string
		ReadOnly  bool
	}
}

// No kubelet runs here. The apiserver checks each manifest, and its arguments
// are then run on a folder that is laid out as a node's.
func TestFollowManifests(t *testing.T) {
	cluster := harness.StartCluster(t, harness.ClusterOptions{Flags: []string{"--disable-admission-plugins=ServiceAccount"}})
	create := func(t *testing.T, path, manifest string, stored any) {
		response := cluster.Do(harness.Admin, http.MethodPost, path+"?fieldValidation=Strict", manifest)
		if response.Err != nil {
			t.Fatal(response.Err, response.Body)
		}
		if err := json.Unmarshal([]byte(response.Body), stored); err != nil {
			t.Fatal(err)
		}
	}

	t.Run("daemonset", func(t *testing.T) {
		manifest, fresh := harness.ReadFile(t, harness.Path("deploy", "kubernetes", "daemonset.yaml")), filepath.Join(t.TempDir(), "fresh.yaml")
		runProgram(t, "make", "-C", harness.Path(), "manifest", "MANIFEST="+fresh)
		if harness.ReadFile(t, fresh) != manifest {
			t.Error("daemonset.yaml is not what the chart gives: run make manifest")
		}
		var set manifestDaemonSet
		create(t, "/apis/apps/v1/namespaces/kube-system/daemonsets", manifest, &set)
		if class := set.Spec.Template.Spec.PriorityClassName; class != "system-node-critical" {
			t.Errorf("the priority class is %q", class)
		}
		runManifestContainer(t, set.Spec.Template.Spec)
	})
	t.Run("sidecar", func(t *testing.T) {
		var pod struct{ Spec manifestPod }
		create(t, "/api/v1/namespaces/kube-system/pods", patchedByKubeadm(t), &pod)
		if all := pod.Spec.Containers; len(all) != 2 || all[0].Name != "kube-apiserver" {
			t.Fatalf("containers: %+v", all)
		}
		runManifestContainer(t, pod.Spec)
	})
	t.Run("chart with its defaults", func(t *testing.T) {
		helm(t, cluster, "install", "plain", chart, "--namespace=kube-public", "--set=auditLogDir=")
		var set manifestDaemonSet
		fetchObject(t, cluster, "/apis/apps/v1/namespaces/kube-public/daemonsets/plain", &set)
		if args := set.Spec.Template.Spec.Containers[0].Args; !slices.Contains(args, "--traces=false") {
			t.Errorf("with no endpoint, the arguments are %q", args)
		}
	})
}

// runProgram returns a program's standard output, and fails the test unless it exits with 0.
func runProgram(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(harness.Program(t, program), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// patchedByKubeadm returns the apiserver's static pod as kubeadm writes it, given sidecar.yaml.
func patchedByKubeadm(t *testing.T) string {
	dir := t.TempDir()
	patches := harness.MakeDir(t, dir, "patches")
	harness.WriteFile(t, patches, "kube-apiserver+strategic.yaml", harness.ReadFile(t, harness.Path("deploy", "kubernetes", "sidecar.yaml")))
	// With all of these given, kubeadm asks neither the machine nor the network for anything.
	config := fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 198.51.100.10}
nodeRegistration: {name: cp1, criSocket: "unix://%[1]s/none.sock"}
patches: {directory: %[2]q}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
certificatesDir: %[1]q
`, dir, patches)
	t.Setenv("KUBEADM_INIT_DRYRUN_DIR", dir)
	runProgram(t, "kubeadm", "init", "phase", "control-plane", "apiserver", "--dry-run", "--config", harness.WriteFile(t, dir, "kubeadm.yaml", config))
	return harness.ReadFile(t, filepath.Join(dir, "kube-apiserver.yaml"))
}

var chart = harness.Path("deploy", "helm", "klogspan")

func helm(t *testing.T, cluster *harness.Cluster, args ...string) {
	t.Helper()
	runProgram(t, "helm", append(args, "--kubeconfig", harness.WriteFile(t, t.TempDir(), "kubeconfig", ""),
		"--kube-apiserver", cluster.URL, "--kube-ca-file", cluster.CertFile(), "--kube-token", harness.Token(harness.Admin))...)
}

func fetchObject(t *testing.T, cluster *harness.Cluster, path string, object any) {
	t.Helper()
	response := cluster.Do(harness.Admin, http.MethodGet, path, "")
	if response.Err != nil {
		t.Fatal(response.Err, response.Body)
	}
	if err := json.Unmarshal([]byte(response.Body), object); err != nil {
		t.Fatal(err)
	}
}

func runManifestContainer(t *testing.T, pod manifestPod) {
	container := pod.Containers[slices.IndexFunc(pod.Containers, func(c manifestContainer) bool { return c.Name == "klogspan" })]
	node, metrics := t.TempDir(), harness.FreeAddress(t)
	mounts := map[string]bool{}
	for _, mount := range container.VolumeMounts {
		mounts[mount.MountPath] = true
		if mount.ReadOnly != strings.HasPrefix(mount.MountPath, "/var/log/") {
			t.Errorf("mount %+v", mount)
		}
	}
	var args []string
	for _, arg := range container.Args {
		if _, rest, isPath := strings.Cut(arg, "/"); isPath {
			if mount := "/" + strings.Join(strings.Split(rest, "/")[:3], "/"); !mounts[mount] {
				t.Errorf("%s is not mounted", arg)
			}
			arg = strings.Replace(arg, "/", node+"/", 1)
		} else if strings.HasPrefix(arg, "--listen") {
			arg = "--listen=" + metrics
		}
		args = append(args, strings.ReplaceAll(arg, "$(NODE_NAME)", "cp1"))
	}

	receiver := otlptest.Start(t, otlptest.Options{})
	process := harness.Start(t, filepath.Join(t.TempDir(), "stderr"), harness.Klogspan(t), append(args, "--endpoint", receiver.URL)...)
	log := filepath.Join(node, "var/log/pods/kube-system_kube-apiserver-cp1_0123456789abcdef0123456789abcdef/kube-apiserver/0.log")
	logtest.Create(t, log).Write(logtest.CRI(logtest.Block(1, time.Now()), time.Now()))
	process.WaitUntil("the block", func() error {
		if len(receiver.Spans()) == 0 {
			return errors.New("no spans")
		}
		return nil
	})
	process.WaitUntil("the metrics", harness.Listening(metrics))
	if span := receiver.Spans()[0]; span.TraceID().String() != logtest.TraceID(1) || span.Attr("k8s.pod.name") != "kube-apiserver-cp1" {
		t.Errorf("got %s", span)
	}
}
