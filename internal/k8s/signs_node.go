package k8s

// nodeSigns are the errors of kubelets, kube-proxy and controllers about one
// node or one workload. k3s and MicroK8s print them in the control plane's own
// log, and their reasons, such as a registry's certificate, are not its reasons.
var nodeSigns = []Sign{
	{
		ID: "runtime-unreachable", Program: Kubernetes, Role: Symptom, Harm: Minor, Grace: apiStarts,
		Contains: texts{"dial unix "}, Also: texts{"containerd.sock", "crio.sock", "cri-dockerd.sock", "dockershim.sock", "docker.sock"},
		Title:   "the kubelet cannot reach its container runtime",
		Next:    "Read the runtime's log. No pod starts on this node meanwhile, static pods included.",
		Command: "journalctl -u containerd -u crio -n 100",
		Example: failedDial("/run/crio/crio.sock", "transport: Error while dialing: dial unix /run/crio/crio.sock: connect: connection refused"),
	},
	{
		ID: "kubelet-routine", Program: Kubernetes, Role: Routine,
		Contains: texts{
			"status check may not have completed yet", "pleg has yet to be successful", "Stats initialization may not have completed yet",
			"unable to find data in memory cache", "invalid capacity 0 on image filesystem", "checkpoint is not found",
			"no imagefs label for configured runtime", "RemoveStaleState: removing container", "Failed to get system container stats",
			"failed to construct signal", "failed to get summary stats", "Failed creating a mirror pod", "No need to create a mirror pod",
			"set owner ref to the node lease", "while getting AWS credentials", "Unable to fetch container log stats", "Failed to get cgroup stats",
			"nfacct sub-system not available", "Kube-proxy configuration may be incomplete", "Failed to read builtin modules file",
			"Failed updating cpu usage nano core", "Failed to create existing container", "Failed to update stats for container", "failed to collect filesystem stats",
			"Failed to get global filesystem information", "Unable to read config path", "Failed to initialize CSINode", "Image garbage collection failed once",
		},
		Title:   "a kubelet or kube-proxy lacks some data, as just after its own or a pod's start",
		Example: klogLine('E', "kubelet.go", `"Skipping pod synchronization" err="container runtime status check may not have completed yet"`),
	},
	{
		ID: "node-not-registered", Program: Kubernetes, Role: Symptom, Shows: APIDown, Harm: Minor, Grace: podStarts,
		Prefix:   texts{"Error getting node", "Error getting the current node", "Error updating node status", "Failed to retrieve node info", `node "`},
		Contains: texts{`"" not found`},
		Title:    "a kubelet does not find its own Node",
		Next:     "It has not reached the apiserver yet, or the machine's name has changed. Look for its other errors.",
		Example:  klogLine('E', "kubelet.go", `"Error getting node" err="node \"cp-1\" not found"`),
	},
	{
		ID: "node-not-ready", Program: Kubernetes, Role: Symptom, Harm: Minor, Grace: podStarts,
		Contains: texts{
			"Container runtime network not ready", "network is not ready", "cni plugin not initialized", "PLEG is not healthy",
			"container runtime is down", "Container runtime not ready",
		},
		Title:   "a node is not ready, for its container runtime or its network plugin",
		Next:    "Check the runtime and the network plugin's pod on that node.",
		Command: "kubectl get nodes",
		Example: klogLine('E', "kubelet.go", `"Container runtime network not ready" networkReady="NetworkReady=false"`),
	},
	{
		ID: "kubelet-slow", Program: Kubernetes, Role: Symptom, Harm: Minor, Grace: aMoment,
		Prefix:  texts{"Housekeeping took longer than"},
		Title:   "the kubelet is slow at its own work, as on a machine that is short of CPU, memory or disk",
		Next:    "Check the machine's load.",
		Command: "vmstat 1 5",
		Example: klogLine('E', "kubelet.go", `"Housekeeping took longer than expected" err="housekeeping took too long" expected="1s" actual="3.1s"`),
	},
	{
		ID: "pod-error", Program: Kubernetes, Role: Symptom, Harm: Harmless,
		Contains: texts{
			` pod="`, ` podUID=`, ` containerID=`, ` containerName=`, ` podSandboxID=`, ` sandboxID=`, ` image="`,
			"from runtime service failed", "from image service failed", "Error syncing pod", "start failed in pod", "container start failed",
			"killPodWithSyncResult failed", "Couldn't get configMap ", "Couldn't get secret ", "Error preparing data for projected volume",
			"No retries permitted until", "Mount failed: ", "Unable to attach or mount volumes", "network for sandbox",
			"Error scheduling ", "error selecting node for pod", "updated preemptor pod object", "can't open port", "Failed to find a valid address",
			"doesn't match endpoint ip", "not found in pod's containers", "Error proxying data from ", "error forwarding port", "Error on socket receive",
			"failed to remove pod init container",
			"PodSandboxStatus of sandbox", "Nameserver limits", "Search Line limits", "orphaned pod ", "Orphaned pod ", "There were many similar errors", "No such container",
		},
		Title:   "a pod had trouble of its own, such as an image, a volume or a crash",
		Next:    "This is no fault of the control plane. The pod's events say more.",
		Example: klogLine('E', "pod_workers.go", `"Error syncing pod, skipping" err="ErrImagePull: x509: certificate signed by unknown authority" pod="toys/web-1"`),
	},
	{
		ID: "workload-error", Program: Kubernetes, Role: Symptom, Harm: Harmless,
		Contains: texts{
			"failed to compute desired number of replicas", "exceeded quota", "violates PodSecurity", "error looking up service account",
			"because it is being terminated", "unexpected items still remain in namespace", "some content remains in the namespace",
			`storageclass.storage.k8s.io "" not found`, " is invalid: ", "typed patch object", "typed live object", "failed to update managedFields",
			"only dynamically provisioned pvc can be resized", "unable to find api field in struct",
		},
		Title:   "a controller could not act on an object, for a reason in that object",
		Next:    "This is no fault of the control plane. The object's events say more.",
		Example: klogLine('E', "replica_set.go", `sync "toys/web-5c" failed with pods "web-5c-" is forbidden: exceeded quota: small`),
	},
}
