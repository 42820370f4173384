package k8s

// routineSigns are the errors of healthy clusters. They come after the reasons,
// so a line that also says that something is broken is not among them.
var routineSigns = []Sign{
	{
		ID: "write-conflict", Program: Kubernetes, Role: Routine,
		Contains: texts{
			"the object has been modified; please apply", `"" already exists`, "Precondition failed: UID in precondition",
			"is not as new as written version", "informer cache is out of date", "is not allocated; repairing", "may have leaked", "appears to have leaked",
			"pod is already present in the ",
		},
		Title:   "two writers raced, and the loser tries again",
		Example: klogLine('E', "daemon_controller.go", `toys/agent failed with : Operation cannot be fulfilled on daemonsets.apps "agent": the object has been modified; please apply your changes to the latest version and try again`),
	},
	{
		ID: "first-boot", Program: Kubernetes, Role: Routine,
		Contains: texts{
			`namespaces "" not found`, "no PriorityClass with name system-",
			"the cache has not been filled yet", "Unable to get node local storage", `serviceaccounts "" not found`,
		},
		Title:   "something that a new cluster makes in its first seconds is not there yet",
		Example: klogLine('E', "controller.go", `"Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found" interval="200ms"`),
	},
	{
		ID: "own-endpoint", Program: Kubernetes, Role: Routine,
		Contains: texts{"StorageError: key not found", "were listed in storage, refusing to erase all endpoints", "Found stale data, removed previous endpoints"},
		Title:    "an apiserver that starts or stops tidies its address in the kubernetes Service",
		Example:  klogLine('E', "controller.go", "Unable to remove old endpoints from kubernetes service: no master IPs were listed in storage, refusing to erase all endpoints for the kubernetes service"),
	},
	{
		ID: "watch-ended", Program: Kubernetes, Role: Routine,
		Contains: texts{
			"required revision has been compacted", "too old resource version", "resourceVersion for the provided watch is too old", "very short watch",
			"unable to encode watch object", "watchlist request for", "Too large resource version",
		},
		Title:   "a watch ended, and its client lists again",
		Example: klogLine('E', "watcher.go", "watch chan error: etcdserver: mvcc: required revision has been compacted"),
	},
	{
		ID: "not-configured", Program: Kubernetes, Role: Routine,
		Contains: texts{
			"no cloud provider provided", "duplicate metrics collector registration", "unable to monitor quota for resource", "no RequestInfo found in the context",
			"The manifest file is empty, ignoring", `Error getting keys err="empty key`, "Failed to set sysctl", "Unable to cancel request for",
		},
		Title:   "a feature that is not in use says so",
		Example: klogLine('E', "core.go", `"Failed to start service controller" err="WARNING: no cloud provider provided, services of type LoadBalancer will fail"`),
	},
	{
		ID: "certificate-being-replaced", Program: Kubernetes, Role: Symptom, Cause: Certificate, Harm: Minor, Grace: aMoment,
		Prefix: texts{"key failed with : "}, Contains: texts{"missing content for ", "private key does not match public key", "failed to find any PEM data"},
		Title:   "a certificate's file is half written, so the old one stays in use",
		Next:    "For a moment that is normal, while the pair is replaced. If it lasts, repair the files before the next restart.",
		Example: klogLine('E', "dynamic_serving_content.go", "key failed with : tls: private key does not match public key"),
	},
	{
		// OpenShift names ten optional certificates, and those not in use are missing.
		ID: "optional-certificate", Program: Kubernetes, Role: Routine,
		Contains: texts{"no such file or directory"}, Also: texts{"/user-serving-cert"},
		Title:   "an optional serving certificate is not set",
		Example: klogLine('E', "dynamic_serving_content.go", "key failed with : open /etc/certs/user-serving-cert-007/tls.crt: no such file or directory"),
	},
	{
		// The apiserver says "Handler timeout" also when it is the client that left.
		ID: "client-left", Program: Kubernetes, Role: Routine,
		Contains: with(hungUp, "client disconnected", "the client connection is closing", "http2: stream closed", "write: broken pipe", "http: Server closed"),
		Title:    "a client left before it had its answer",
		Example:  klogLine('E', "status.go", requestError+`&errors.errorString{s:"context canceled"}`),
	},
	{
		ID: "object-gone", Program: Kubernetes, Role: Symptom, Harm: Minor, Grace: podStarts,
		Contains: texts{`"" not found`}, Unless: texts{"is forbidden"},
		Title:   "a controller does not find an object that it needs",
		Next:    "For a moment that is normal, as objects come and go. If it lasts, create the object that the error names.",
		Example: klogLine('E', "garbagecollector.go", `error syncing item toys/web-5c: replicasets.apps "web-5c" not found`),
	},
	{
		ID: "etcd-listener-closed", Program: Etcd, Role: Routine,
		Contains: with(hungUp, "http: Server closed", "mux: server closed", "mux: listener closed", "the server has been stopped", "etcdserver: server stopped"),
		Title:    "etcd closes its listeners as it stops, or a client left",
		Example:  etcdLine("error", "setting up serving from embedded etcd failed.", "error", "http: Server closed"),
	},
	{
		ID: "etcd-routine", Program: Etcd, Role: Routine,
		Contains: texts{
			"missing term information", "lease not found", "learner is not ready", "failed to notify systemd", "forgot to set Type=notify",
			"cannot monitor file descriptor usage", "failed to find member ",
		},
		Title:   "etcd is new, or something that it waits for is not ready yet",
		Example: etcdLine("error", "failed to update storage version", "error", "cannot detect storage schema version: missing term information"),
	},
}
