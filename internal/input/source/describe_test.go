package source

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	podDir      = "/var/log/pods/kube-system_kube-apiserver-cp1_0c1f6e1d9a7b4c55a1d2e3f405162738/kube-apiserver/"
	gatherDir   = "mg/quay-io/namespaces/openshift-kube-apiserver/pods/kube-apiserver-m0/kube-apiserver/kube-apiserver/logs/"
	containerID = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

func TestRotatedFilesAreOneLogInOrder(t *testing.T) {
	for dir, oldestFirst := range map[string][]string{
		podDir:                         {"0.log.20250314-092654.gz", "0.log.20250314-101500", "0.log", "1.log.20250315-000000.gz", "1.log", "2.log", "10.log"},
		gatherDir:                      {"rotated/0.log.20250314-092654.gz", "previous.log", "rotated/1.log.20250315-092654", "current.log"},
		"config/pod/shop/logs/cart-0/": {"cart_previous.log", "cart_current.log"},
		"logs/shop/cart-7xk2p/":        {"cart-previous.log", "cart.log"},
		"numbered/":                    {"x.log.10.gz", "x.log.2.zst", "x.log.1", "x.log.0", "x.log"},
		"syslog/":                      {"syslog.2.gz", "syslog.1", "syslog"},
		"dateext/":                     {"messages-20241231.xz", "messages-2025010103", "messages-20250101-1735776000", "messages.2025-01-03", "messages"},
		"audit/":                       {"audit-2025-03-14T09-26-54.000.log.gz", "audit-2025-03-14T09-26-54.001.log", "audit.log"},
		"docker/":                      {containerID + "-json.log.2.gz", containerID + "-json.log.1", containerID + "-json.log"},
		"klog/":                        {"kube-apiserver.cp1.root.log.INFO.20190314-092654.812", "kube-apiserver.cp1.root.log.INFO.20190315-000000.7"},
	} {
		for i := 1; i < len(oldestFirst); i++ {
			older, newer := Describe(dir+oldestFirst[i-1]), Describe(dir+oldestFirst[i])
			if older.Log != newer.Log || older.Instance != newer.Instance || older.Part >= newer.Part {
				t.Errorf("not consecutive parts of one log:\n%+v\n%+v", older, newer)
			}
		}
	}
}

func TestOtherFilesStayApart(t *testing.T) {
	names := []string{
		"apiserver.log", "apiserver-0.log", "apiserver-1.log", "apiserver.1.log", "apiserver.1", "apiserver.2", "0.log", "1.log",
		"node-10.0.0.1", "node-10.0.0.2", "apiserver-2025-03-14.log", "apiserver-2025-03-15.log", "apiserver.log.00",
		"apiserver.log.01", "apiserver.txt", "a/apiserver.log", "b/apiserver.log", "x/b/apiserver.log", "apiserver.log-20259999",
	}
	logs, instances := map[string]bool{}, map[string]bool{}
	namer := newNamer(names)
	for _, name := range names {
		src := namer.describe(name)
		if logs[src.Log] || instances[src.Instance] {
			t.Errorf("%s shares its log or instance: %+v", name, src)
		}
		logs[src.Log], instances[src.Instance] = true, true
	}
}

func TestInstancesAreAsShortAsTheyCanBe(t *testing.T) {
	want := map[string]string{
		"/l/a/apiserver.log": "a/apiserver", "/l/a/apiserver.log.1.gz": "a/apiserver", "/l/b/apiserver.log": "b/apiserver",
		"/l/a/audit.log.gz": "audit", "/l/p/x/etcd.log": "p/x/etcd", "/l/q/x/etcd.log": "q/x/etcd",
		podDir + "0.log": "kube-apiserver-cp1", "/copy" + podDir + "0.log": "kube-apiserver-cp1",
	}
	namer := newNamer(slices.Collect(maps.Keys(want)))
	want["/l/late.tar/c/audit.log"] = "c/audit"
	for name, instance := range want {
		if got := namer.describe(name).Instance; got != instance {
			t.Errorf("%s: instance %q, want %q", name, got, instance)
		}
	}
}

func TestResourceFromPath(t *testing.T) {
	const inPod = "service.name=kube-apiserver k8s.namespace.name=kube-system k8s.pod.name=kube-apiserver-cp1 k8s.container.name=kube-apiserver "
	for name, want := range map[string]string{
		"b.tgz" + podDir + "3.log.20250314-092654.gz":                                                   inPod + "k8s.pod.uid=0c1f6e1d9a7b4c55a1d2e3f405162738",
		"containers/kube-apiserver-cp1_kube-system_kube-apiserver-" + containerID + ".log":              inPod + "container.id=" + containerID,
		"namespaces/kube-system/pods/kube-apiserver-cp1/kube-apiserver/kube-apiserver/logs/current.log": strings.TrimSpace(inPod),
		"audit_logs/oauth-apiserver/m0.example-audit-2025-03-14T09-26-54.000.log.gz":                    "service.name=oauth-apiserver k8s.node.name=m0.example",
		containerID + "-json.log":  "container.id=" + containerID,
		"kube-scheduler-cp1.log.1": "service.name=kube-scheduler",
		"config/pod/kube-system/logs/kube-apiserver-cp1/kube-apiserver_current.log": strings.TrimSpace(inPod),
		"static-pods/kube-apiserver/m0-termination.log.gz":                          "service.name=kube-apiserver k8s.node.name=m0",
		"logs/shop/cart-7xk2p/api.log":                                              "service.name=api k8s.namespace.name=shop k8s.pod.name=cart-7xk2p k8s.container.name=api",
		"logs/prod/cp-1/apiserver.log":                                              "",
		"kubelet.log":                                                               "service.name=kubelet",
		"k3s.log":                                                                   "service.name=k3s",
		"kubelet-and-apiserver.log":                                                 "",
		"kubeletish.log":                                                            "",
		"etcd-timeouts.log":                                                         "",
		"my_notes_today/kube/42.log":                                                "",
	} {
		var got []string
		for _, kv := range Describe(name).Resource {
			got = append(got, string(kv.Key)+"="+kv.Value.AsString())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s:\n got %v\nwant %s", name, got, want)
		}
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add(podDir + "0.log.20250314-092654.gz")
	f.Add(gatherDir + "rotated/1.log.20250315-092654")
	f.Add("nodes/cp1/pods" + podDir[len("/var/log/pods"):] + "audit/audit-2025-03-14T09-26-54.000.log")
	f.Add("config/pod/shop/logs/cart-0/cart_previous.log")
	f.Fuzz(func(t *testing.T, name string) {
		if src := newNamer([]string{name}).describe(name); src.Name != name || src.Log == "" {
			t.Fatalf("got %+v", src)
		}
	})
}
