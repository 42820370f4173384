package k8s

import (
	"regexp"
	"time"
)

// A Sign is one kind of log line: how to know it, and what it means. The engine
// turns the lines that match into incidents that carry its ID, and explain
// words them from the rest of the row.
type Sign struct {
	// ID is exported as klogspan.sign, so it never changes.
	ID      string
	Program Program

	// A line matches if its message starts with one of Prefix, and has one of
	// Contains, one of Also and none of Unless. An empty list asks nothing.
	// Without a Prefix, only warnings and worse match. Phrases are sought in the
	// program's own words, where quoted data reads as "" (see line).
	Prefix, Contains, Also, Unless []string
	// Fields take values from the whole line by their named groups, and the first
	// value of a name wins. The group "culprit" names what is to blame. If none
	// of them matches, the line still does.
	Fields []*regexp.Regexp
	// Needs names a field without which the line does not match after all. A
	// field whose name starts with _ serves only for that, and is not returned.
	Needs string
	// Fatal is true of a row that matches only a line with which a process exits.
	Fatal bool

	Role Role
	// Cause is what a Proof proves. On a Symptom it is the best name for the
	// trouble when nothing else explains it, and may be empty.
	Cause RootCause
	// Shows is the kind of trouble that a Symptom is of, or that a Proof's fault
	// brings. A diagnosis takes the symptoms of that trouble as its consequences.
	Shows Trouble
	// Harm is what the fault does while it lasts. A line with which a control
	// plane's process dies is always Failing.
	Harm Harm
	// Grace is for lines that healthy clusters print for a moment, as when
	// components start in the wrong order. A run no longer than this is harmless.
	Grace time.Duration
	// Vague is true of a Proof that gives way to any other of its time.
	Vague bool

	// Title says what is wrong, as a clause that can start a sentence. Next says
	// what to do, and Command is a line to copy. In all three, {name} stands for
	// a field, and {name|words} gives the words to use where that field is missing.
	Title, Next, Command string
	// Example is a whole line, as its program prints it.
	Example string
}

// Program says whose lines a sign is tried on.
type Program uint8

// The programs. Kubernetes is every program that logs with klog, and the
// distributions that wrap them, such as k3s and RKE2.
const (
	Kubernetes Program = 1 << iota
	Etcd
	Kine // and dqlite
	Systemd
)

// Role says what part a line plays in a diagnosis.
type Role uint8

// The roles.
const (
	// Routine lines are printed by healthy clusters. They are only counted.
	Routine Role = iota + 1
	// A Note is no fault, but says what happened or who is who.
	Note
	// Started and Stopping are the notes that a process began, and that it was
	// asked to stop.
	Started
	Stopping
	// A Symptom shows that something is wrong, but not why.
	Symptom
	// A Proof names a root cause.
	Proof
)

// Trouble is a kind of symptom, by what it is that does not work.
type Trouble uint8

// The kinds of trouble.
const (
	OtherTrouble   Trouble = iota // nothing is known of it, as with an error that has no row
	StoreDown                     // the datastore cannot be reached
	StoreSlow                     // calls to the datastore time out or fail
	PeerTrouble                   // an etcd member cannot reach another, or has no leader
	APIDown                       // a client cannot reach the apiserver
	APISlow                       // requests to the apiserver time out or fail
	APIRefused                    // a client is answered 401 or 403
	StartFailed                   // a step of a start did not finish
	ExtensionError                // a client fails on an aggregated API or a webhook
)

// The signs that explain's rules ask for by name.
const (
	SignOther = "other-error" // the last row, which takes every other error

	SignDefragStarted   = "etcd-defrag-started"
	SignDefragFinished  = "etcd-defrag-finished" // fields: took
	SignLeaderTransfer  = "etcd-leadership-transfer"
	SignSlowReadIndex   = "etcd-slow-read-index"
	SignPeerDown        = "etcd-peer-unreachable" // fields: peer, address
	SignPeerBack        = "etcd-peer-back"        // fields: peer
	SignNoLeader        = "etcd-no-leader"        // in etcd's log or a client's
	SignTooManyLearners = "etcd-too-many-learners"
	SignCannotPublish   = "etcd-cannot-publish" // a member that starts cannot join

	SignStoreDial      = "etcd-dial-failed"     // culprit: the address
	SignAwaitsAPI      = "waiting-for-api"      // k3s or RKE2 waits for its own apiserver
	SignCacheFailed    = "watch-cache-failed"   // fields: resource
	SignLeaseTimeout   = "lease-request-failed" // a candidate cannot read or write its lease
	SignProbeFailed    = "probe-failed"         // in the kubelet's log; fields: container, probe
	SignReboot         = "host-shutdown"        // the machine stops, with every process on it
	SignKubeletStarted = "kubelet-started"
	SignForbidden      = "api-forbidden"       // a client is answered 403
	SignNotReady       = "admission-not-ready" // a request waited for the caches of admission
)
