package anonymize

import (
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/k8s"
)

const (
	nodePrefix    = "system:node:"
	accountPrefix = "system:serviceaccount:"
)

// user keeps the form of a node's name and of a service account's.
func (a *Anonymizer) user(text string) string {
	if node, ok := strings.CutPrefix(text, nodePrefix); ok {
		return nodePrefix + a.host(node)
	}
	account, isAccount := strings.CutPrefix(text, accountPrefix)
	if !isAccount {
		return a.unlessOwn(k8s.OwnUsers, kindUser, text)
	}
	namespace, name, _ := strings.Cut(account, ":")
	isOwn := name == "default" || namespace == "kube-system" && k8s.OwnAccounts[name]
	if !isOwn {
		name = a.pseudonym(kindUser, name)
	}
	return accountPrefix + a.namespace(namespace) + ":" + name
}

// agent keeps of a User-Agent header its program, the version of one of Kubernetes'
// own, and the ending that client-go adds to say which of its parts is calling:
//
//	kube-controller-manager/v1.33.4 (linux/amd64) kubernetes/74cdb42/leader-election
func (a *Anonymizer) agent(text string) string {
	program, rest, _ := strings.Cut(text, "/")
	version := release.FindString(rest)
	switch {
	case !k8s.OwnAgents[program] && !isComponent(program):
		program = a.pseudonym(kindAgent, program)
	case strings.HasPrefix(rest, version+" (") && strings.HasPrefix(version, "v1."):
		program += "/" + version
	}
	if _, account, ok := strings.Cut(text, "/"+accountPrefix); ok {
		return program + "/" + a.user(accountPrefix+account)
	}
	if strings.HasSuffix(text, "/leader-election") {
		return program + "/leader-election"
	}
	return program
}

func (a *Anonymizer) flow(text string) string { return a.unlessOwn(k8s.OwnFlows, kindFlow, text) }

var verbs = strings.Fields("APPLY CONNECT DELETE DELETECOLLECTION GET HEAD LIST OPTIONS PATCH POST PUT WATCH WATCHLIST")

// verb is needed because a client may send any word as its method.
func (a *Anonymizer) verb(text string) string {
	if slices.Contains(verbs, text) {
		return text
	}
	return a.text(text)
}
