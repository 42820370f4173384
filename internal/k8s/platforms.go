package k8s

import "strings"

// A Platform is a distribution or a cloud, as spans.Log spells it.
type Platform string

// The platforms that keep their logs in a way of their own.
const (
	EKS       Platform = "eks"
	GKE       Platform = "gke"
	AKS       Platform = "aks"
	K3s       Platform = "k3s"
	RKE2      Platform = "rke2"
	MicroK8s  Platform = "microk8s"
	OpenShift Platform = "openshift"
)

// Managed reports whether a provider runs the control plane. Its users can set
// no flag of the apiserver, and cannot get etcd's log.
func (p Platform) Managed() bool { return p == EKS || p == GKE || p == AKS }

// PlatformOfVersion returns the platform that a version such as
// v1.30.4-eks-a737599 shows, or "".
func PlatformOfVersion(version string) Platform {
	for _, p := range []Platform{EKS, GKE, K3s, RKE2} {
		if strings.Contains(version, "-"+string(p)) || strings.Contains(version, "+"+string(p)) {
			return p
		}
	}
	return ""
}

// The commands that suit kubeadm, and that some platforms do in another way.
const (
	checkCertificates = "kubeadm certs check-expiration"
	findEtcd          = "crictl ps -a --name etcd"
	findAPIServer     = "crictl ps -a --name kube-apiserver"
	findSQLiteUsers   = "fuser -v /var/lib/rancher/k3s/server/db/state.db"
)

// ownCommands holds those other ways. An empty one means that there is none.
var ownCommands = map[Platform]map[string]string{
	K3s: {
		checkCertificates: "k3s certificate check",
		findEtcd:          "journalctl -u k3s -n 200",
		findAPIServer:     "journalctl -u k3s -n 200",
	},
	RKE2: {checkCertificates: "rke2 certificate check"},
	MicroK8s: {
		checkCertificates: "microk8s refresh-certs --check",
		findEtcd:          "journalctl -u snap.microk8s.daemon-k8s-dqlite -n 200",
		findAPIServer:     "journalctl -u snap.microk8s.daemon-kubelite -n 200",
		findSQLiteUsers:   "",
	},
	OpenShift: {checkCertificates: ""},
}

// Command returns what stands for a command on this platform, or "".
func (p Platform) Command(command string) string {
	if own, differs := ownCommands[p][command]; differs {
		return own
	}
	return command
}
