package k8s

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// The names of services, as service.name spells them.
const (
	ServiceAPIServer              = "kube-apiserver"
	ServiceEtcd                   = "etcd"
	ServiceKine                   = "kine"
	ServiceDqlite                 = "k8s-dqlite"
	ServiceScheduler              = "kube-scheduler"
	ServiceControllerManager      = "kube-controller-manager"
	ServiceCloudControllerManager = "cloud-controller-manager"
	ServiceKubelet                = "kubelet"
	ServiceK3s                    = "k3s"
	ServiceRKE2                   = "rke2"
	ServiceK0s                    = "k0s"
	// ServiceMinikube is the installer, whose own lines are in the output of minikube logs.
	ServiceMinikube = "minikube"
	// ServiceUnknown is OpenTelemetry's name for a service that has none.
	ServiceUnknown = "unknown_service"
)

// A Component is a program that klogspan knows by name.
type Component struct {
	Name string
	// ControlPlane is true of the programs that are the control plane, or run it.
	ControlPlane bool
	// Shared is true of a process in which several components log to one stream.
	Shared bool
	// StaticPods are what its static pods are called, before "-NODE".
	StaticPods []string
	// Lease is true if it elects a leader with a lease of its own name in kube-system.
	Lease bool
	// Platform is the distribution that it belongs to, if it is only in one.
	Platform Platform
}

// Components is the one list of known programs.
var Components = []Component{
	{Name: ServiceAPIServer, ControlPlane: true, StaticPods: []string{"kube-apiserver"}},
	{Name: ServiceEtcd, ControlPlane: true, StaticPods: []string{"etcd-manager-main", "etcd-manager-events", "etcd"}},
	{Name: ServiceScheduler, ControlPlane: true, Lease: true, StaticPods: []string{"kube-scheduler", "openshift-kube-scheduler"}},
	{Name: ServiceControllerManager, ControlPlane: true, Lease: true, StaticPods: []string{"kube-controller-manager"}},
	{Name: ServiceCloudControllerManager, ControlPlane: true, Lease: true},
	{Name: ServiceKine, ControlPlane: true},
	{Name: ServiceDqlite, ControlPlane: true, Platform: MicroK8s},
	{Name: ServiceK0s, ControlPlane: true}, // it says which component each line is from

	{Name: ServiceK3s, ControlPlane: true, Shared: true, Platform: K3s},
	{Name: ServiceRKE2, ControlPlane: true, Shared: true, Platform: RKE2},
	{Name: "kubelite", ControlPlane: true, Shared: true, Platform: MicroK8s},
	{Name: "microshift", ControlPlane: true, Shared: true},
	{Name: "hyperkube", ControlPlane: true, Shared: true},
	{Name: "localkube", ControlPlane: true, Shared: true},
	{Name: "kubesolo", ControlPlane: true, Shared: true},

	{Name: ServiceKubelet},
	{Name: "kube-proxy"},
	{Name: "coredns"},
	{Name: "containerd"},
	{Name: "dockerd"},
	{Name: "cri-dockerd"},
	{Name: "crio"},
	{Name: "openshift-apiserver", Platform: OpenShift}, // an aggregated API
}

// ComponentNamed returns the row of a service, or a zero Component.
func ComponentNamed(service string) Component {
	for i := range Components {
		if Components[i].Name == service {
			return Components[i]
		}
	}
	return Component{}
}

// IsControlPlane reports whether a service is known to be part of the control plane.
func IsControlPlane(service string) bool { return ComponentNamed(service).ControlPlane }

// IsBystander reports whether a service has a name, and not one of the control
// plane's: the kubelet, CoreDNS, an operator. A service with no name is neither.
func IsBystander(service string) bool {
	return service != "" && service != ServiceUnknown && !IsControlPlane(service)
}

// IsShared reports whether several components log as this one process.
func IsShared(service string) bool { return ComponentNamed(ServiceOfProgram(service)).Shared }

// HolderOfLease returns the component that a lease such as
// kube-system/kube-scheduler belongs to, or "".
func HolderOfLease(lease string) string {
	c := ComponentNamed(strings.TrimPrefix(lease, "kube-system/"))
	if !c.Lease {
		return ""
	}
	return c.Name
}

// ComponentOf returns the component with which the name of a pod or a stream begins, or "".
func ComponentOf[T string | []byte](name T) string {
	for i := range Components {
		component := Components[i].Name
		if len(name) < len(component) || string(name[:len(component)]) != component {
			continue
		}
		if continuesName(component, string(name[len(component):])) {
			return component
		}
	}
	return ""
}

// continuesName reports whether component+rest still names the component.
func continuesName(component, rest string) bool {
	switch {
	case rest == "" || rest[0] == '.' || rest[0] == '_':
		return true
	case component == ServiceRKE2: // Its add-ons have names such as rke2-canal.
		return strings.HasPrefix(rest, "-server") || strings.HasPrefix(rest, "-agent")
	}
	return rest[0] == '-' && !isHelper(rest)
}

// isHelper knows OpenShift's kube-apiserver-operator and etcd-guard, by what
// follows the component's name.
func isHelper(rest string) bool {
	return strings.HasPrefix(rest, "-operator") || strings.HasPrefix(rest, "-guard-")
}

// ServiceOfProgram returns the usual name of a program, a systemd unit, a
// container or a cloud's category of logs. Any other name is returned as it is.
func ServiceOfProgram(name string) string {
	name = strings.TrimSuffix(name, ".service")
	if _, daemon, ok := strings.Cut(name, "microk8s.daemon-"); ok {
		return WithKubePrefix(daemon)
	}
	daemon := strings.TrimPrefix(strings.TrimPrefix(name, "snap."), "k8s.") // Canonical Kubernetes
	switch {
	case ComponentNamed(daemon).Name != "":
		return daemon
	case name == "k0scontroller":
		return ServiceK0s
	case slices.Contains([]string{"kube-audit", "kube-audit-admin", "kube-apiserver-audit"}, name):
		return ServiceAPIServer
	case strings.HasPrefix(name, ServiceK3s):
		return ServiceK3s
	case name == "rke2-server" || name == "rke2-agent":
		return ServiceRKE2
	}
	return name
}

// unitAliases are what old systemd and the kernel call some programs, in lower
// case: by the unit's description, and by the first 15 bytes of the command.
var unitAliases = map[string]string{
	"lightweight kubernetes":                ServiceK3s,
	"rancher kubernetes engine v2 (server)": ServiceRKE2,
	"kubernetes api server":                 ServiceAPIServer,
	"kubernetes scheduler":                  ServiceScheduler,
	"kubernetes controller manager":         ServiceControllerManager,
	"kube-controller":                       ServiceControllerManager,
}

// ServiceOfUnit returns the service that systemd, the kernel or the kubelet calls by a name.
func ServiceOfUnit(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(unitAliases[name], ServiceOfProgram(name))
}

// WithKubePrefix restores the "kube-" that GKE and MicroK8s leave off.
func WithKubePrefix(name string) string {
	switch name {
	case "apiserver", "scheduler", "controller-manager", "proxy":
		return "kube-" + name
	}
	return name
}

// generatedSuffix is how the pods of a Deployment or a StatefulSet end. The
// letters are those of k8s.io/apimachinery/pkg/util/rand.
var generatedSuffix = regexp.MustCompile(`^([bcdfghjklmnpqrstvwxz2456789]{6,10}-[bcdfghjklmnpqrstvwxz2456789]{5}|\d+)$`)

// NodeOfPod returns the node in the name of a control plane's static pod, which
// the kubelet calls NAME-NODE. It returns "" for any other pod.
func NodeOfPod(pod string) string {
	for i := range Components {
		for _, name := range Components[i].StaticPods {
			node, ok := strings.CutPrefix(pod, name+"-")
			if ok && !isHelper(pod[len(name):]) && !generatedSuffix.MatchString(node) {
				return node
			}
		}
	}
	return ""
}
