package e2e

import (
	"encoding/json"
	"errors"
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

// staticPod has the shape of kubeadm's manifest, which sidecar.yaml patches.
const staticPod = `
apiVersion: v1
kind: Pod
metadata: {name: kube-apiserver, namespace: kube-system}
spec:
  hostNetwork: true
  automountServiceAccountToken: false
  containers:
    - name: kube-apiserver
      image: kube-apiserver:v1.34.3
      volumeMounts: [{name: k8s-certs, mountPath: /etc/kubernetes/pki, readOnly: true}]
  volumes: [{name: k8s-certs, hostPath: {path: /etc/kubernetes/pki}}]
`

type manifestPod struct {
	Containers []manifestContainer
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
		var set struct {
			Spec struct{ Template struct{ Spec manifestPod } }
		}
		create(t, "/apis/apps/v1/namespaces/kube-system/daemonsets", harness.ReadFile(t, harness.Path("deploy", "kubernetes", "daemonset.yaml")), &set)
		runManifestContainer(t, set.Spec.Template.Spec)
	})
	t.Run("sidecar", func(t *testing.T) {
		patched, err := exec.Command(harness.Program(t, "kubectl"), "patch", "--local", "--output=json",
			"--filename", harness.WriteFile(t, t.TempDir(), "pod.yaml", staticPod),
			"--patch-file", harness.Path("deploy", "kubernetes", "sidecar.yaml")).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, patched)
		}
		var pod struct{ Spec manifestPod }
		create(t, "/api/v1/namespaces/kube-system/pods", string(patched), &pod)
		if len(pod.Spec.Containers) != 2 {
			t.Fatalf("containers: %+v", pod.Spec.Containers)
		}
		runManifestContainer(t, pod.Spec)
	})
}

func runManifestContainer(t *testing.T, pod manifestPod) {
	container := pod.Containers[slices.IndexFunc(pod.Containers, func(c manifestContainer) bool { return c.Name == "klogspan" })]
	node := t.TempDir()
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
			arg = "--listen=" + harness.FreeAddress(t)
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
	if span := receiver.Spans()[0]; span.TraceID().String() != logtest.TraceID(1) || span.Attr("k8s.pod.name") != "kube-apiserver-cp1" {
		t.Errorf("got %s", span)
	}
}
