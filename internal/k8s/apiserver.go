package k8s

import (
	"cmp"
	"strings"
)

// LoopbackUser is the user as which an apiserver calls itself.
const LoopbackUser = "system:apiserver"

// unitAliases are what old systemd and the kernel call some programs: by the
// unit's description, and by the first 15 bytes of the command.
var unitAliases = map[string]string{
	"Lightweight Kubernetes":                ServiceK3s,
	"Rancher Kubernetes Engine v2 (server)": ServiceRKE2,
	"Kubernetes API Server":                 ServiceAPIServer,
	"kube-controller":                       ServiceControllerManager,
}

// ServiceOfUnit returns the service that systemd, the kernel or the kubelet calls by a name.
func ServiceOfUnit(name string) string { return cmp.Or(unitAliases[name], ServiceOfProgram(name)) }

// IsCustomGroup reports whether an API group is not one of Kubernetes' own,
// which have no dot or end in k8s.io.
func IsCustomGroup(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

// IsStartupCheck reports whether a health check fails only until the apiserver has started.
func IsStartupCheck(check string) bool {
	return strings.HasPrefix(check, "poststarthook/") || check == "informer-sync"
}
