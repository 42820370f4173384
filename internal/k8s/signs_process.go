package k8s

// processSigns are a process's own word that it starts or stops. The
// apiserver's are read as its startup and shutdown instead.
var processSigns = []Sign{
	{
		// k3s and RKE2 first run etcd on a copy of its data, to read their own keys.
		ID: "etcd-temporary", Program: Etcd, Role: Note,
		Prefix: texts{"starting an etcd server"}, Fields: patterns(` data-dir="(?P<_copy>[^"]*/etcd-tmp)"`), Needs: "_copy",
		Title:   "etcd started for a moment on a copy of its data",
		Example: etcdLine("info", "starting an etcd server", "data-dir", "/var/lib/rancher/rke2/server/db/etcd-tmp"),
	},
	{
		ID: "etcd-started", Program: Etcd, Role: Started,
		Prefix:  texts{"starting an etcd server", "etcd Version: "},
		Fields:  patterns(`(?:etcd-version="|^etcd Version: )(?P<version>[\w.+-]+)`, ` name="(?P<name>[^"]+)"`),
		Title:   "etcd started",
		Example: etcdLine("info", "starting an etcd server", "etcd-version", "3.5.21", "name", "cp-1"),
	},
	{
		ID: "etcd-signalled", Program: Etcd, Role: Stopping,
		Prefix:  texts{"received signal; shutting down", "received terminated signal", "received interrupt signal"},
		Title:   "etcd was told to stop by a signal",
		Example: etcdLine("info", "received signal; shutting down", "signal", "terminated"),
	},
	{
		ID: "scheduler-started", Program: Kubernetes, Role: Started,
		Prefix:  texts{"Starting Kubernetes Scheduler"},
		Title:   "kube-scheduler started",
		Example: klogLine('I', "server.go", `"Starting Kubernetes Scheduler" version="v1.33.4"`),
	},
	{
		// Without leader election, the scheduler returns this error when a signal ends it.
		ID: "scheduler-signalled", Program: Kubernetes, Role: Stopping,
		Prefix:  texts{"Requested to terminate, exiting", `command failed err="finished without leader elect"`, "Error: finished without leader elect"},
		Title:   "kube-scheduler was told to stop by a signal",
		Example: commandFailed("finished without leader elect"),
	},
	{
		ID: "controller-manager-started", Program: Kubernetes, Role: Started,
		Prefix:  texts{`Starting version="v1.`},
		Title:   "kube-controller-manager started",
		Example: klogLine('I', "controllermanager.go", `"Starting" version="v1.33.4"`),
	},
	{
		// Only a note: the kubelet's restarts are not the control plane's.
		ID: SignKubeletStarted, Program: Kubernetes, Role: Note,
		Prefix:  texts{"Kubelet version", "Attempting to sync node with API server", "Started kubelet"},
		Title:   "the kubelet is starting",
		Example: klogLine('I', "server.go", `"Kubelet version" kubeletVersion="v1.33.4"`),
	},
	{
		ID: "distribution-started", Program: Kubernetes, Role: Started,
		Prefix:  texts{"Starting k3s v", "Starting rke2 v"},
		Fields:  patterns(`^Starting (?P<name>\w+) (?P<version>\S+)`),
		Title:   "{name|the server} started",
		Example: logrusLine("info", "Starting k3s v1.33.4+k3s1 (0a1b2c3d)"),
	},
	{
		// Older releases of k3s log it as fatal when a signal ends one of their parts.
		ID: "distribution-signalled", Program: Kubernetes, Role: Stopping, Fatal: true,
		Prefix:  texts{"flannel exited: <nil>", "flannel exited: context canceled"},
		Title:   "k3s was told to stop",
		Example: logrusLine("fatal", "flannel exited: <nil>"),
	},
	{
		// k3s and RKE2 add a reason only if an error makes them stop. OpenShift's
		// components say which signal it was.
		ID: "signalled", Program: Kubernetes, Role: Stopping,
		Prefix:  texts{"Shutdown request received", "Received SIGTERM", "Received signal to terminate"},
		Unless:  texts{k3sGivesUp},
		Title:   "the process was told to stop by a signal",
		Example: logrusLine("info", "Shutdown request received"),
	},
}
