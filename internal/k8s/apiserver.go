package k8s

import "strings"

// LoopbackUser is the user as which an apiserver calls itself.
const LoopbackUser = "system:apiserver"

// IsCustomGroup reports whether an API group is not one of Kubernetes' own,
// which have no dot or end in k8s.io.
func IsCustomGroup(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

// IsStartupCheck reports whether a health check fails only until the apiserver has started.
func IsStartupCheck(check string) bool {
	return strings.HasPrefix(check, "poststarthook/") || check == "informer-sync"
}
