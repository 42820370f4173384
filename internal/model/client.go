package model

import (
	"cmp"
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/spans"
)

// A Client is who sent a request. Only an audit event gives the User.
type Client struct{ User, Agent, Address string }

// ClientOf returns the client of a request, or of a request's block.
func ClientOf(s *spans.Span) Client {
	return Client{
		User:    s.Value(semconv.UserNameKey).AsString(),
		Agent:   s.Value(semconv.UserAgentOriginalKey).AsString(),
		Address: s.Value(semconv.ClientAddressKey).AsString(),
	}
}

// Name returns the one name that every view gives a client: its user or service
// account as the log spells it, else its program, else its address. A user agent
// comes second because a client chooses it, and many are as vague as "manager".
func (c Client) Name() string {
	if c.User == anonymous {
		return cmp.Or(c.Program(), c.User)
	}
	return cmp.Or(c.User, c.Program(), c.Address)
}

// anonymous is the user of every request that has no credentials.
const anonymous = "system:anonymous"

// Program returns the program that the user agent names, or "".
func (c Client) Program() string { return AgentName(c.Agent) }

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
