package causes

import (
	"slices"
	"strings"

	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/k8s"
)

// Commands only read. One that changes a cluster belongs in a sentence, with its conditions.
const (
	showMembers = "etcdctl endpoint status --cluster --write-out=table"
	showDisk    = "iostat -x 1 5"
	showLoad    = "vmstat 1 5"
)

const askProvider = "The provider runs this part of the control plane: give them these times."

// commandWith returns a command that holds a name from the log, or "" if the name is not safe in one.
func commandWith(before, name, after string) string {
	if !k8s.IsShellWord(name) {
		return ""
	}
	return before + name + after
}

// onOwnHosts gives advice that needs access to the control plane's hosts.
func (q *inquiry) onOwnHosts(d *draft, next, command string) {
	d.Next, d.Command = next, q.Platform.Command(command)
	if q.Platform.Managed() {
		d.Next, d.Command = askProvider, ""
	}
	if d.Command != "" {
		d.Command += "  # on " + q.hostFor(d)
	}
}

// hostFor says where a diagnosis's command is to be run.
func (q *inquiry) hostFor(d *draft) string {
	switch {
	case slices.Contains(q.nodes, d.Culprit) && k8s.IsShellWord(d.Culprit):
		return d.Culprit
	case len(q.nodes) == 1 && k8s.IsShellWord(q.nodes[0]):
		return q.nodes[0]
	case strings.HasPrefix(d.Command, "etcdctl "):
		return "a node of etcd"
	}
	return "the control plane's host"
}

// adviseFromSign gives a row's advice, as far as it can be followed on this platform.
func (q *inquiry) adviseFromSign(d *draft, lead *finding, next, command string) {
	d.Next, d.Command = next, q.Platform.Command(command)
	needsHost := command != "" && !strings.HasPrefix(command, "kubectl ")
	if !q.Platform.Managed() || !needsHost || isBystander(lead) {
		return
	}
	d.Command = ""
	if lead.Sign.Shows != k8s.APIRefused { // a client's credentials are its owner's to mend
		d.Next = askProvider
	}
}

// adviseOnStorage says what would tell why storage was slow, given the store and the logs at hand.
func (q *inquiry) adviseOnStorage(d *draft, storeSawIt bool) {
	switch {
	case q.SQL:
		q.onOwnHosts(d, "Check what else has the database open, its disk, and its size: a table that keeps growing means that compaction is failing.", showDisk)
	case !q.HasStoreLog:
		q.onOwnHosts(d, "Add etcd's log, from every member, to this command. The usual cause is its disk: p99 of `etcd_disk_wal_fsync_duration_seconds` should be under 10ms.", "")
	case storeSawIt:
		q.onOwnHosts(d, "Check the disk and the CPU of etcd's host: p99 of `etcd_disk_wal_fsync_duration_seconds` should be under 10ms. etcd logs only the syncs that take over 1s.", showDisk)
	default:
		q.onOwnHosts(d, "Check the hosts of etcd and of the apiserver for CPU throttling, swapping or a VM pause, and time the way between them from the apiserver's host.", "etcdctl endpoint health --cluster")
	}
}

// adviseOnKill says how to learn who stopped a program.
func (q *inquiry) adviseOnKill(d *draft, service, next string) {
	if k8s.IsShared(service) {
		q.onOwnHosts(d, "See what systemd and the kernel logged then: an OOM kill, a timeout of the unit, or a reboot.", "journalctl -k | grep -i oom")
		return
	}
	q.onOwnHosts(d, next, commandWith("crictl ps -a --name ", service, ""))
}

// adviseWithoutAPI says how kubectl can be used when the logs end with no
// apiserver ready, or takes the command back if it cannot be.
func (q *inquiry) adviseWithoutAPI(d *draft) {
	isStillDown := slices.ContainsFunc(d.Findings, func(f *finding) bool {
		return f.Rule == rules.Downtime && f.Outage.To >= q.Covered.To-limit.Noticeable
	})
	if !isStillDown || !strings.HasPrefix(d.Command, "kubectl ") {
		return
	}
	if slices.ContainsFunc(livesOf(d.Findings), func(l *rules.Life) bool { return l.NeverReady() && l.Startup.Listened() }) {
		d.Next += " An apiserver that is not ready still answers for as long as it runs: point kubectl at its own node with --server, and keep trying."
		return
	}
	d.Command = ""
}
