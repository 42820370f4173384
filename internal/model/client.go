package model

import (
	"cmp"
	"strings"
)

// AgentName returns the program that a User-Agent header names, such as "kubelet".
func AgentName(userAgent string) string {
	// kube-controller-manager ends its agent with the account of the controller.
	if _, controller, found := strings.Cut(userAgent, "/system:serviceaccount:kube-system:"); found {
		return controller
	}
	program, _, _ := strings.Cut(userAgent, "/")
	if program == "unknown" {
		return ""
	}
	return program
}

// ClientName names a client by who it is, and then by its agent:
// "alice (kubectl)". Where the log shows no user, the agent stands alone, and
// the address is the last resort. It returns "" if all three are unknown.
func ClientName(user, userAgent, address string) string {
	agent := AgentName(userAgent)
	switch {
	case user == "":
		return cmp.Or(agent, address)
	case agent == "" || agent == user || strings.HasSuffix(user, ":"+agent):
		return user
	}
	return user + " (" + agent + ")"
}
