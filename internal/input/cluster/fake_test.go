package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
)

type object = map[string]any

var since = time.Date(2025, 3, 14, 9, 0, 0, 0, time.UTC)

// A fakeAPI stands for the platforms and the faults that the end-to-end tests'
// real apiserver cannot show. Every log is one line that says whose it is.
type fakeAPI struct {
	version string
	pods    map[string][]object // by namespace
	varLog  fstest.MapFS        // of every node
	// intercept, if set, may answer a request first.
	intercept func(http.ResponseWriter, *http.Request) (answered bool)

	mu       sync.Mutex
	requests []string
}

func (api *fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api.mu.Lock()
	api.requests = append(api.requests, r.Method+" "+r.URL.RequestURI())
	api.mu.Unlock()
	if api.intercept != nil && api.intercept(w, r) {
		return
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /version", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"gitVersion": api.version})
	})
	mux.HandleFunc("GET /api/v1/namespaces/{namespace}/pods", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"items": api.pods[r.PathValue("namespace")]})
	})
	mux.HandleFunc("GET /api/v1/namespaces/{namespace}/pods/{pod}/log", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s previous=%s\n", r.PathValue("pod"), r.FormValue("previous"))
	})
	mux.HandleFunc("GET /api/v1/nodes/{node}/proxy/logs/", func(w http.ResponseWriter, r *http.Request) {
		http.StripPrefix("/api/v1/nodes/"+r.PathValue("node")+"/proxy/logs", http.FileServerFS(api.varLog)).ServeHTTP(w, r)
	})
	mux.ServeHTTP(w, r)
}

func (api *fakeAPI) count(part string) (n int) {
	api.mu.Lock()
	defer api.mu.Unlock()
	for _, request := range api.requests {
		if strings.Contains(request, part) {
			n++
		}
	}
	return n
}

// start serves the API on loopback, and returns a Request for it.
func (api *fakeAPI) start(t *testing.T) Request {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	return requestFor(t, server.URL)
}

func requestFor(t *testing.T, server string) Request {
	t.Setenv("KUBERNETES_SERVICE_HOST", "") // or client-go could fall back on a cluster that runs the test
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf(`{"current-context": "test", "contexts": [{"name": "test", "context": {"cluster": "test"}}],
"clusters": [{"name": "test", "cluster": {"server": %q}}]}`, server)
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Request{Kubeconfig: kubeconfig, Since: since, Timeout: time.Minute, MaxSize: DefaultMaxSize}
}

const uid = "0c1f6e1d-9a7b-4c55-a1d2-e3f405162738"

// staticPod returns a pod whose first container is named after its component.
func staticPod(namespace, component, node string, status object, flags ...string) object {
	status["name"] = component
	return object{
		"metadata": object{"namespace": namespace, "name": component + "-" + node, "uid": uid},
		"spec": object{
			"nodeName": node,
			"containers": []object{
				{
					"name": component, "image": "example.com/" + component + ":v1.33.4", "command": flags,
					"volumeMounts": []object{{"name": "logs", "mountPath": "/var/log/kube-apiserver"}, {"name": "data", "mountPath": "/data/"}},
				},
				{"name": component + "-cert-syncer"},
			},
			"volumes": []object{
				{"name": "logs", "hostPath": object{"path": "/var/log/kube-apiserver"}},
				{"name": "data", "hostPath": object{"path": "/var/lib/data"}},
			},
		},
		"status": object{"containerStatuses": []object{status}},
	}
}

func kubeadm(flags []string, nodes ...string) *fakeAPI {
	var pods []object
	for _, node := range nodes {
		pods = append(pods, staticPod("kube-system", "kube-apiserver", node, object{}, flags...))
		for _, component := range []string{"etcd", "kube-scheduler"} {
			pods = append(pods, staticPod("kube-system", component, node, object{}))
		}
	}
	return &fakeAPI{pods: map[string][]object{"kube-system": pods}}
}

// fetch returns the logs by NODE/CONTAINER/FILE, and what is missing.
func fetch(t *testing.T, req Request) (logs map[string]string, missing string, failed int) {
	t.Helper()
	bundle, err := Fetch(t.Context(), req, new(Progress))
	if err != nil {
		t.Fatal(err)
	}
	defer bundle.Close()
	logs = map[string]string{}
	for _, file := range bundle.Files()[1:] {
		text, err := io.ReadAll(io.NewSectionReader(file.Copy, 0, file.Info.Size()))
		if err != nil {
			t.Fatal(err)
		}
		parts := strings.SplitN(file.Path, "/", 6) // cluster/nodes/NODE/pods/POD/REST
		logs[parts[2]+"/"+parts[5]] = string(text)
	}
	for _, log := range bundle.Unfetched() {
		missing += log.String() + "\n"
	}
	return logs, missing, bundle.Failed
}
