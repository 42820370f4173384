package cluster

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func mustSay(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func isLog(r *http.Request, pod string) bool { return strings.HasSuffix(r.URL.Path, pod+"/log") }

func TestEachRunIsFetchedOnce(t *testing.T) {
	ended := func(at time.Time) object { return object{"terminated": object{"finishedAt": at}} }
	api := &fakeAPI{pods: map[string][]object{"kube-system": {
		staticPod("kube-system", "kube-apiserver", "restarted", object{"restartCount": 3, "lastState": ended(since.Add(time.Minute))}),
		staticPod("kube-system", "kube-apiserver", "rebooted", object{"lastState": ended(since.Add(time.Minute))}),
		staticPod("kube-system", "kube-apiserver", "long-ago", object{"restartCount": 1, "lastState": ended(since.Add(-time.Minute))}),
		staticPod("kube-system", "kube-apiserver", "looping", object{"restartCount": 7, "lastState": ended(since.Add(time.Minute)), "state": object{"waiting": object{}}}),
		staticPod("kube-system", "kube-apiserver", "../escape", object{}),
		staticPod("kube-system", "kube-proxy", "bystander", object{}),
	}}}
	logs, missing, _ := fetch(t, api.start(t))
	want := map[string]string{
		"restarted/kube-apiserver/3.log": "kube-apiserver-restarted previous=\n",
		"restarted/kube-apiserver/2.log": "kube-apiserver-restarted previous=true\n",
		"rebooted/kube-apiserver/1.log":  "kube-apiserver-rebooted previous=\n",
		"rebooted/kube-apiserver/0.log":  "kube-apiserver-rebooted previous=true\n",
		"long-ago/kube-apiserver/1.log":  "kube-apiserver-long-ago previous=\n",
		"looping/kube-apiserver/7.log":   "kube-apiserver-looping previous=\n",
	}
	if !maps.Equal(logs, want) || missing != "" {
		t.Errorf("got %q, and missing %s", logs, missing)
	}
	if api.count("sinceTime=2025-03-14T09%3A00%3A00Z&timestamps=true") != len(want) || api.count("GET ") != len(api.requests) {
		t.Errorf("requests: %q", api.requests)
	}
}

func TestOpenShift(t *testing.T) {
	api := &fakeAPI{pods: map[string][]object{}, varLog: auditFiles(events(since, 3))}
	for _, component := range []string{"kube-apiserver", "etcd", "kube-scheduler", "kube-controller-manager"} {
		namespace := "openshift-" + component
		api.pods[namespace] = []object{staticPod(namespace, component, "m0", object{}), staticPod(namespace, "installer", "m0", object{})}
	}
	api.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		forbidden := strings.Contains(r.URL.Path, "/kube-system/") || strings.Contains(r.URL.Path, "/openshift-etcd/")
		if forbidden {
			http.Error(w, `{"message": "not yours"}`, http.StatusForbidden)
		}
		return forbidden
	}
	logs, missing, failed := fetch(t, api.start(t))
	want := []string{"m0/kube-apiserver/0.log", "m0/kube-apiserver/audit/audit.log", "m0/kube-controller-manager/0.log", "m0/kube-scheduler/0.log"}
	if got := slices.Sorted(maps.Keys(logs)); !slices.Equal(got, want) || failed != 1 {
		t.Errorf("got %q, and %d failed", got, failed)
	}
	mustSay(t, missing, "the pods in openshift-etcd: 403 Forbidden: not yours")
}

func TestOnlyAFewRequestsAtOnce(t *testing.T) {
	api := kubeadm(nil, "a", "b", "c", "d", "e", "f")
	var open atomic.Int64
	api.intercept = func(http.ResponseWriter, *http.Request) bool {
		defer open.Add(-1)
		if n := open.Add(1); n > nodesAtOnce {
			t.Errorf("%d requests at once", n)
		}
		time.Sleep(5 * time.Millisecond)
		return false
	}
	if logs, _, _ := fetch(t, api.start(t)); len(logs) != 18 {
		t.Errorf("got %d logs", len(logs))
	}
}

func TestWaitsAsLongAsA429Asks(t *testing.T) {
	api := kubeadm(nil, "a")
	var refusedAt time.Time
	api.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case isLog(r, "kube-scheduler-a"):
			w.Header().Set("Retry-After", "3600")
		case !isLog(r, "etcd-a"):
			return false
		case refusedAt.IsZero():
			refusedAt = time.Now()
			w.Header().Set("Retry-After", "1")
		default:
			if waited := time.Since(refusedAt); waited < time.Second {
				t.Errorf("asked again after %s", waited)
			}
			return false
		}
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}
	logs, missing, _ := fetch(t, api.start(t))
	if logs["a/etcd/0.log"] == "" || api.count("kube-scheduler-a/log") != 1 {
		t.Errorf("got %q by %q", logs, api.requests)
	}
	mustSay(t, missing, "kube-system/kube-scheduler-a: 429 Too Many Requests; try again later")
}

func TestWhatCameBeforeAFaultIsKept(t *testing.T) {
	api := kubeadm(nil, "a", "b")
	var followed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	defer elsewhere.Close()
	line := strings.Repeat("x", 49) + "\n"
	api.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case isLog(r, "kube-apiserver-a"):
			fmt.Fprint(w, line)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case isLog(r, "etcd-a"):
			fmt.Fprint(w, line, line, line)
		case isLog(r, "kube-scheduler-a"):
			fmt.Fprint(w, "unable to retrieve container logs for containerd://0123")
		case isLog(r, "etcd-b"):
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		case isLog(r, "kube-scheduler-b"):
			http.Error(w, "\x1b[2Jdial tcp: connection refused", http.StatusInternalServerError)
		default:
			return false
		}
		return true
	}
	req := api.start(t)
	req.Timeout, req.MaxSize = 2*time.Second, 100
	logs, missing, failed := fetch(t, req)
	want := map[string]string{"a/kube-apiserver/0.log": line, "a/etcd/0.log": line + line, "b/kube-apiserver/0.log": "kube-apiserver-b previous=\n"}
	if !maps.Equal(logs, want) || failed != 5 || followed.Load() {
		t.Errorf("got %q; %d failed; redirect followed: %t", logs, failed, followed.Load())
	}
	mustSay(t, missing,
		"kube-apiserver-a: cut off after 50 B: no answer for 2s; raise --request-timeout",
		"etcd-a: only its oldest 100 B were fetched; give a later --since",
		"kube-scheduler-a: the container has been removed",
		"etcd-b: 302 Found",
		"kube-scheduler-b: 500 Internal Server Error: \ufffd[2Jdial tcp")
}

func TestClustersThatGiveNothing(t *testing.T) {
	refuse := func(code int, part string) *fakeAPI {
		api := kubeadm(nil, "a")
		api.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, part) {
				w.WriteHeader(code)
			}
			return strings.Contains(r.URL.Path, part)
		}
		return api
	}
	hosted := &fakeAPI{pods: map[string][]object{"kube-system": {staticPod("kube-system", "cloud-controller-manager", "a", object{})}}}
	for want, api := range map[string]*fakeAPI{
		"Amazon runs the control plane, so there are no pods to read.\nIf control-plane logging is on, run:\n  aws logs": {version: "v1.30.4-eks-a737599"},
		"sudo journalctl -u k3s":                    {version: "v1.30.4+k3s1"},
		"found no pod of a control plane":           hosted,
		"log in again":                              refuse(401, "/"),
		"you may not list the control plane's pods": refuse(403, "/"),
		"you may not read the control plane's logs": refuse(403, "/log"),
		"gave none of the control plane's logs":     refuse(500, "/log"),
		"504 Gateway Timeout\nOn a control-plane":   refuse(504, "/pods"),
	} {
		_, err := Fetch(t.Context(), api.start(t), new(Progress))
		mustSay(t, fmt.Sprint(err), want)
	}
}

func TestKubeconfigErrors(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	req := requestFor(t, server.URL)
	_, err := Fetch(t.Context(), req, new(Progress))
	mustSay(t, fmt.Sprint(err), "cannot read from the API at "+server.URL, "refused", "/var/log/pods")

	req.Context = "other"
	_, err = Fetch(t.Context(), req, new(Progress))
	mustSay(t, fmt.Sprint(err), `"other"`, "check --kubeconfig and --context")
}

func TestCommandsForEachPlatform(t *testing.T) {
	for want, cluster := range map[string]target{
		"--region eu-west-1 --log-group-name /aws/eks/prod/cluster --start-time 1741942800000 ":             {version: "v1.30.4-eks-a7", cluster: "arn:aws:eks:eu-west-1:123456789012:cluster/prod"},
		"--region us-east-2 --log-group-name /aws/eks/dev/cluster ":                                         {host: "0a.gr7.us-east-2.eks.amazonaws.com", cluster: "dev.us-east-2.eksctl.io"},
		"--region REGION --log-group-name /aws/eks/NAME/cluster ":                                           {version: "v1.30.4-eks-a7", cluster: "$(id).us-east-2.eksctl.io"},
		`cluster_name="prod"' --project my-shop --freshness 30m `:                                           {cluster: "gke_my-shop_europe-west1-b_prod"},
		`-t PT30M --analytics-query 'union AKSControlPlane, AKSAudit | where _ResourceId endswith "/prod"'`: {host: "prod-1.hcp.westeurope.azmk8s.io", cluster: "prod"},
		`endswith "/NAME"'`:                  {host: "prod-1.hcp.westeurope.azmk8s.io", cluster: "a';id;'"},
		"kind export logs --name dev ":       {cluster: "kind-dev"},
		"'/var/log/pods/*/etcd' --since 30m": {cluster: "kubernetes"},
	} {
		mustSay(t, cluster.otherWays(since, since.Add(30*time.Minute)), want)
	}
}
