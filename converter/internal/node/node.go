// Package node works out which machine each log is from, so that an apiserver,
// its audit log and the etcd member beside it can be compared with the others.
package node

import (
	"cmp"
	"path"
)

// A Log is what there is to go by about one process's log.
type Log struct {
	// Path has slashes. Where a file holds several logs, it is their folder.
	Path string
	// Role is what a machine has only one of, such as an apiserver or an audit log.
	// It is empty for a program that is not known.
	Role string
	// Unplaced is true if the path says nothing about the machine, as for a Deployment's pod.
	Unplaced bool
	// Address is the process's own, and Member its name as a member of etcd.
	Address, Member string
	// Server is the apiserver that shares audit IDs with an audit log.
	Server *Log

	// Node is the machine's name. It is given where a wrapper or a pod's name
	// shows it, and Find works out the others.
	Node string
	// Machine is set by Find. It is equal for the logs of one machine, even if
	// nothing shows that machine's name.
	Machine string
}

// Find sets the Node and the Machine of each log. Stronger evidence goes first:
//
//  1. A name that is given, which also holds for the logs tied to that one.
//  2. The part of a file's name that a node's files share: cp-1 in etcd-cp-1.log.
//  3. The folder that a node's files share.
//  4. The name of the etcd member on that machine.
func Find(logs []*Log) {
	shareThroughTies(logs)
	nameByFile(logs)
	nameByFolder(logs)
	shareThroughTies(logs)
	for _, l := range logs {
		if l.Node != "" {
			l.Machine = l.Node
		}
	}
	for _, l := range logs {
		if l.Server != nil && l.Node == "" {
			l.Machine = l.Server.Machine
		}
	}
}

// shareThroughTies passes a node's name between an audit log and its server,
// and between processes that have the same address.
func shareThroughTies(logs []*Log) {
	byAddress := map[string]agreed{}
	for _, l := range logs {
		if l.Server != nil {
			l.Server.Node = cmp.Or(l.Server.Node, l.Node)
		}
		if isOwnAddress(l.Address) {
			byAddress[l.Address] = byAddress[l.Address].with(l.Node)
		}
	}
	for _, l := range logs {
		l.Node = cmp.Or(l.Node, byAddress[l.Address].name)
	}
	for _, l := range logs {
		if l.Server != nil {
			l.Node = cmp.Or(l.Node, l.Server.Node)
		}
	}
}

func (l *Log) memberName() string {
	if l.Member == "default" { // etcd's name for a member that was given none
		return ""
	}
	return l.Member
}

func isOwnAddress(address string) bool {
	switch address {
	case "", "127.0.0.1", "::1", "localhost", "0.0.0.0", "::":
		return false
	}
	return true
}

func (l *Log) folder() string { return path.Dir(l.Path) }

// agreed is a name on which all who gave one agree.
type agreed struct {
	name     string
	disputed bool
}

func (a agreed) with(name string) agreed {
	switch {
	case name == "" || name == a.name || a.disputed:
		return a
	case a.name == "":
		return agreed{name: name}
	}
	return agreed{disputed: true}
}
