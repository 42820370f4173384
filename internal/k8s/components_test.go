package k8s

import "testing"

func checkAll(t *testing.T, f func(string) string, want map[string]string) {
	t.Helper()
	for in, out := range want {
		if got := f(in); got != out {
			t.Errorf("%q gives %q, want %q", in, got, out)
		}
	}
}

func TestComponentOfPodOrStream(t *testing.T) {
	checkAll(t, ComponentOf[string], map[string]string{
		"kube-apiserver-cp1": "kube-apiserver", "etcd-cp1": "etcd", "k3s": "k3s", "coredns-5d78c9869d-x2x7q": "coredns",
		"rke2-server": "rke2", "rke2-canal-x2x7q": "", "kubeletish": "", "etcd-operator-6b9f": "", "kube-apiserver-guard-m0": "",
	})
}

func TestComponentOfFile(t *testing.T) {
	checkAll(t, ComponentOfFile, map[string]string{
		"k3s.log": "k3s", `C:\logs\Kube-Scheduler (1).txt`: "kube-scheduler", "a/kubelet2.log": "kubelet", "rke2.log": "rke2",
		"kube-apiserver-k3s.log": "kube-apiserver", "kube-apiserver-etcd-timeouts.log": "kube-apiserver",
		"etcd-timeouts.log": "", "kubelet-and-apiserver.log": "", "kube-apiserver-operator.log": "", "kubelet/notes.log": "",
	})
}

func TestServiceOfProgram(t *testing.T) {
	checkAll(t, ServiceOfProgram, map[string]string{
		"k3s-agent.service": "k3s", "rke2-server.service": "rke2", "snap.microk8s.daemon-kubelite.service": "kubelite",
		"microk8s.daemon-apiserver": "kube-apiserver", "kube-audit-admin": "kube-apiserver", "rke2-coredns": "rke2-coredns",
	})
}

func TestNodeOfPod(t *testing.T) {
	checkAll(t, NodeOfPod, map[string]string{
		"kube-apiserver-cp-1": "cp-1", "etcd-ip-10-0-1-7.ec2.internal": "ip-10-0-1-7.ec2.internal", "openshift-kube-scheduler-m0": "m0",
		"etcd-manager-main-i-0abc": "i-0abc", "kube-apiserver-5d78c9869d-x2x7q": "", "etcd-0": "", "etcd-guard-m0": "", "coredns-abc": "",
	})
}

func TestWhoIsTheControlPlane(t *testing.T) {
	for service, want := range map[string][3]bool{ // control plane, bystander, shared
		"etcd": {true, false, false}, "k3s": {true, false, true}, "kubelet": {false, true, false},
		"kube-apiserver-operator": {false, true, false}, ServiceUnknown: {}, "": {},
	} {
		if got := [3]bool{IsControlPlane(service), IsBystander(service), IsShared(service)}; got != want {
			t.Errorf("%q: %v, want %v", service, got, want)
		}
	}
}

func TestCloudNames(t *testing.T) {
	const id = "0123456789abcdef0123456789abcdef"
	checkAll(t, EKSCluster, map[string]string{"/aws/eks/prod/cluster": "prod", "123456789012:/aws/eks/prod/cluster": "prod", "/var/log": ""})
	checkAll(t, func(stream string) string {
		service, instance, _ := EKSStream(stream)
		return service + " " + instance
	}, map[string]string{"kube-apiserver-audit-" + id: "kube-apiserver " + id, "authenticator-" + id: "authenticator " + id, "kube-apiserver-cp1": " "})
	checkAll(t, func(version string) string { return string(PlatformOfVersion(version)) },
		map[string]string{"v1.30.4-eks-a737599": "eks", "v1.30.5-gke.1014001": "gke", "v1.30.4+k3s1": "k3s", "v1.30.4+rke2r1": "rke2", "v1.30.4": ""})
}
