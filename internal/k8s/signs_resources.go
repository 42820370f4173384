package k8s

const raiseFileLimit = "Find which client holds the connections, and raise LimitNOFILE of the unit or the container runtime."

// podVolumes are where the kubelet mounts pods' volumes. Their disks are not the machine's.
var podVolumes = texts{"/kubelet/pods/", "/kubelet/plugins/"}

// resourceSigns are about a machine that has run out of something.
var resourceSigns = []Sign{
	{
		// The kernel reports a lack of inotify watches as a full disk.
		ID: "inotify-exhausted", Program: anyServer, Role: Proof, Cause: HostResources, Harm: Minor,
		Contains: texts{"no space left on device", "too many open files"}, Also: texts{"inotify", "fsnotify", "adding watch"},
		Title:   "the machine has no inotify watches or instances left",
		Next:    "Raise fs.inotify.max_user_instances and fs.inotify.max_user_watches.",
		Command: "sysctl fs.inotify",
		Example: commandFailed("error creating fsnotify watcher: too many open files"),
	},
	{
		ID: "disk-full", Program: anyServer, Role: Proof, Cause: HostResources, Harm: Failing,
		Contains: texts{"no space left on device", "database or disk is full", "disk quota exceeded"}, Unless: podVolumes,
		Fields:  patterns(`(?P<path>/[\w./-]+): (?:no space left|disk quota)`),
		Title:   "the disk is full, and {path|a file} cannot be written",
		Next:    "Free space or inodes on that disk: old logs and unused images first. Delete nothing in the datastore's own folder.",
		Command: "df -h; df -i",
		Example: etcdLine("fatal", "failed to save Raft hard state and entries", "error", "write /var/lib/etcd/member/wal/1.tmp: no space left on device"),
	},
	{
		ID: "disk-failed", Program: anyServer, Role: Proof, Cause: HostResources, Harm: Failing,
		Contains: texts{"input/output error", "disk I/O error", "structure needs cleaning"}, Unless: podVolumes,
		Title:   "the disk returns errors",
		Next:    "Read the kernel's log, and copy the datastore's folder elsewhere before any repair.",
		Command: "journalctl -k -p err",
		Example: etcdLine("fatal", "failed to commit tx", "error", "input/output error"),
	},
	{
		// Go's HTTP server says so through klog, as information.
		ID: "cannot-accept", Program: Kubernetes, Role: Proof, Shows: APIDown, Cause: HostResources, Harm: Failing,
		Prefix: texts{"http: Accept error: "}, Contains: texts{"too many open files"},
		Title:   "the server is out of file descriptors, and takes no new connection",
		Next:    raiseFileLimit,
		Command: "ss -s",
		Example: klogLine('I', "log.go", "http: Accept error: accept tcp [::]:7443: accept4: too many open files; retrying in 40ms"),
	},
	{
		ID: "files-exhausted", Program: anyServer, Role: Proof, Cause: HostResources, Harm: Degraded,
		Contains: texts{"too many open files", "of file descriptors are used", "of the file descriptor limit is used"},
		Title:    "the process is out of file descriptors",
		Next:     raiseFileLimit,
		Command:  "ss -s",
		Example:  klogLine('E', "server.go", `accept tcp [::]:6443: accept4: too many open files`),
	},
	{
		ID: "memory-exhausted", Program: anyServer, Role: Proof, Cause: HostResources, Harm: Failing, Fatal: true,
		Contains: texts{"out of memory", "cannot allocate memory", "failed to create new OS thread", "pthread_create failed"},
		Title:    "the machine gave the process no more memory or threads",
		Next:     "Give the machine more memory, or find what else uses it.",
		Command:  "free -m",
		Example:  "fatal error: runtime: out of memory",
	},
}
