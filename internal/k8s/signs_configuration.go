package k8s

const (
	whereFlagsAre = " With kubeadm, change it in /etc/kubernetes/manifests and in the ClusterConfiguration; on k3s and RKE2, in config.yaml."
	showPodRanges = "kubectl get nodes -o custom-columns=NAME:.metadata.name,RANGE:.spec.podCIDR"
	filePath      = `(?P<culprit>[\w.-]*/[\w./@-]*\w)`
)

// configurationSigns are the reasons for which a process will not start as it
// is set up. Nearly all are Fatal: a process that goes on has got over it.
var configurationSigns = []Sign{
	{
		ID: "port-in-use", Program: anyServer, Role: Proof, Cause: PortInUse, Harm: Failing, Fatal: true,
		Contains: texts{"address already in use"}, Fields: patterns(`listen tcp[46]? (?P<culprit>\S*:(?P<port>\d+)): bind`),
		Title:   "another process listens on {culprit|the port}",
		Next:    "Stop whatever holds the port, often an older copy or a load balancer, or use another port.",
		Command: "ss -ltnp 'sport = :{port}'",
		Example: commandFailed("failed to create listener: failed to listen on 0.0.0.0:7443: listen tcp 0.0.0.0:7443: bind: address already in use"),
	},
	{
		ID: "address-not-local", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"bind: cannot assign requested address", "failed to find interface with specified node ip"}, Fields: patterns(`listen tcp[46]? (?P<culprit>\S+:\d+): bind`),
		Title:   "the configured address {culprit|of the node} is not this machine's",
		Next:    "The machine's address has probably changed. Give it the old one back: the certificates and etcd's list of members hold it too.",
		Command: "ip -brief address",
		Example: etcdLine("fatal", "discovery failed", "error", "listen tcp 192.0.2.11:2380: bind: cannot assign requested address"),
	},
	{
		ID: "no-default-route", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"no default routes found", "Unable to find suitable network address", "unable to select an IP from default routes"},
		Title:    "the machine has no default route to take its address from",
		Next:     "Add a default route, or set --advertise-address (k3s and RKE2: node-ip).",
		Command:  "ip route",
		Example:  logrusLine("fatal", `no default routes found in "/proc/net/route" or "/proc/net/ipv6_route"`),
	},
	{
		// etcd's flag parser prints these bare.
		ID: "etcd-flag-refused", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing,
		Prefix: texts{"flag provided but not defined: ", `invalid value "`, `invalid boolean value "`},
		Fields: patterns(`^(?:flag provided but not defined:|invalid .*" for(?: flag)?) (?P<culprit>-[\w.-]+)`), Needs: "culprit",
		Title:   "this version does not accept {culprit|a flag} as it is given",
		Next:    "Remove or correct the flag. etcd 3.6 renamed or dropped many that began with experimental." + whereFlagsAre,
		Example: "flag provided but not defined: -enable-v2",
	},
	{
		ID: "unknown-flag", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"unknown flag: ", "unknown shorthand flag", "flag provided but not defined"},
		Fields:   patterns(`(?:flag|defined): (?P<culprit>--?[\w.-]+)`),
		Title:    "this version has no flag {culprit|of that name}",
		Next:     "Remove or correct the flag: an upgrade has probably dropped it." + whereFlagsAre,
		Example:  "Error: unknown flag: --enable-swagger-ui",
	},
	{
		ID: "unknown-feature-gate", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"unrecognized feature gate", "cannot set feature gate ", "unrecognized key: "},
		Fields:   patterns(`(?:feature gate|unrecognized key):? (?P<culprit>[A-Z]\w+)`),
		Title:    "the feature gate {culprit|that it names} is unknown to this version, or locked",
		Next:     "Take it out of --feature-gates." + whereFlagsAre,
		Example:  commandFailed("unrecognized feature gate: TTLAfterFinished"),
	},
	{
		ID: "unknown-admission-plugin", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{`plugin "" is unknown`, "unknown admission plugin"},
		Fields:   patterns(`plugin:? "?(?P<culprit>[A-Z]\w+)`),
		Title:    "this version has no admission plugin {culprit|of that name}",
		Next:     "Take it out of --enable-admission-plugins or --disable-admission-plugins." + whereFlagsAre,
		Example:  commandFailed(`enable-admission-plugins plugin "Initializers" is unknown`),
	},
	{
		ID: "pod-range-changed", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Failing,
		Contains: texts{"out the range of cluster cidr", "failed to mark cidr", "specified in the flannel net config doesn't contain"},
		Title:    "--cluster-cidr does not hold the nodes' pod ranges",
		Next:     "Put the old range back, or widen it. A node keeps its range until it is deleted and joins again.",
		Command:  showPodRanges,
		Example:  klogLine('E', "controllermanager.go", `"Error starting controllers" err="cidr 10.9.0.0/24 is out the range of cluster cidr 10.8.0.0/16"`),
	},
	{
		ID: "pod-range-full", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Degraded,
		Contains: texts{"no remaining CIDRs left to allocate"},
		Title:    "--cluster-cidr has no pod range left for new nodes",
		Next:     "Delete the Nodes of machines that are gone, or widen the range.",
		Command:  showPodRanges,
		Example:  klogLine('E', "range_allocator.go", `"Could not give a node its range" err="CIDR allocation failed; there are no remaining CIDRs left to allocate in the accepted range"`),
	},
	{
		ID: "service-range-changed", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Minor,
		Contains: texts{"is not within the service CIDR", "is not within any service CIDR", "is not within the port range"},
		Title:    "a Service has an address or a port outside the configured range",
		Next:     "Give every apiserver the same --service-cluster-ip-range and --service-node-port-range. If the change was meant, create that Service again.",
		Example:  klogLine('E', "repair.go", "the cluster IP 10.7.0.9 for service web/toys is not within the service CIDR 10.96.0.0/12; please recreate"),
	},
	{
		ID: "kernel-feature-missing", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{
			"open /proc/sys/", "flannel exited: operation not supported", "register flannel network: operation not supported",
			"failed to find memory cgroup", "failed to find cpuset cgroup", "failed to find cpu cgroup", "running with swap on", "unhandled cgroup mode",
			"on a host using cgroup v1", "invalid kernel parameter value", "invalid kernel flag: ",
		},
		Fields:  patterns(`open (?P<culprit>/proc/sys/[\w./-]+)`),
		Title:   "the kernel lacks {culprit|a module or a setting} that the node needs",
		Next:    "Load the module (nf_conntrack, br_netfilter, vxlan) or change the setting that the error names. In a container, do so on the host.",
		Example: klogLine('F', "server.go", "open /proc/sys/net/bridge/bridge-nf-call-iptables: no such file or directory"),
	},
	{
		ID: "wrong-architecture", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"exec format error", "CPU does not support", "can only be run on", "etcd on unsupported platform", "illegal instruction"},
		Title:    "the program was not built for this machine's processor",
		Next:     "Pull the image for this architecture; a damaged image fails in the same way. A VM may need its host's CPU type.",
		Command:  "lscpu",
		Example:  "exec /usr/bin/kube-apiserver: exec format error",
	},
	{
		ID: "runtime-mismatch", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"is different from docker cgroup driver", "unknown service runtime.v1"},
		Title:    "the kubelet and its container runtime are not set up for each other, so no static pod starts",
		Next:     "Give both the same cgroup driver, and check that the runtime's CRI plugin is enabled and new enough.",
		Command:  "crictl info",
		Example:  commandFailed("failed to run Kubelet: rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService"),
	},
	{
		ID: "file-missing", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"no such file or directory", "is a directory", "not a directory"}, Unless: texts{"dial unix"},
		Fields:  patterns(filePath + `: (?:no such file|is a dir|not a dir)`),
		Title:   "{culprit|a file that the process needs} is missing",
		Next:    "Restore the file or correct the flag. If it is there on the host, add it to the static pod's volumes and volumeMounts.",
		Command: "ls -ld {culprit}",
		Example: commandFailed("open /etc/kubernetes/pki/front.crt: no such file or directory"),
	},
	{
		ID: "file-forbidden", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"permission denied", "read-only file system"},
		Fields:   patterns(filePath + `: (?:permission denied|read-only)`),
		Title:    "the process may not use {culprit|a file or port}",
		Next:     "Check its owner, mode and SELinux label, and whether it is mounted read-only. A disk that has had errors turns read-only by itself.",
		Command:  "ls -ldZ {culprit}",
		Example:  commandFailed("ensureLogFile: open /var/log/kube/audit.log: read-only file system"),
	},
	{
		ID: "file-invalid", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{
			"yaml: line", "yaml: unmarshal", "error converting YAML", "strict decoding error", "failed decoding", "is registered for version",
			"Object 'Kind' is missing",
			"couldn't get version/kind", "json parse error", "loading audit policy file", "error while parsing file", "encryption provider config",
			"invalid authentication configuration", "authentication configuration from file", "authorization configuration", "failed to read plugin config",
			"error loading config file", "invalid configuration: ", "egress selector config", "tracing config", "couldn't init admission plugin",
			"invalid authorization config", "secret is not of the expected length", "creating profile for scheduler name",
		},
		Unless:  texts{" --"},
		Fields:  patterns(`file:? "?`+filePath, `(?P<culprit>/[\w./-]+\.(?:ya?ml|json|conf))\b`, `unknown field "(?P<culprit>[^"]+)"`),
		Title:   "{culprit|a configuration file} is not valid",
		Next:    "Correct the line or field that the error names. After an upgrade, check the file's apiVersion.",
		Example: commandFailed(`loading audit policy file: failed decoding: yaml: line 9: did not find expected key: from file /etc/kubernetes/audit.yaml`),
	},
	{
		ID: "server-token-wrong", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{
			"encrypted with different token", "token CA hash does not match", "token is required to join", "invalid token format",
			"check server token value", "server-bootstrap: 401 Unauthorized", "failed to normalize server token", "cipher: message authentication failed",
		},
		Title:   "the token is not the one with which this cluster was made",
		Next:    "Use the token in /var/lib/rancher/k3s/server/token (or rke2's) on an existing server. A snapshot needs the token that it was taken with.",
		Example: logrusLine("fatal", "starting kubernetes: preparing server: bootstrap data already found and encrypted with different token"),
	},
	{
		ID: "server-settings-differ", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{"critical configuration value mismatch", "newer than datastore and could cause a cluster outage", "please remove the cluster-reset flag", "restart without --cluster-reset"},
		Title:    "this server's settings or files do not agree with the cluster's",
		Next:     "Do as the error says, after copying any file that it asks you to remove. Networks and disabled components must be the same on every server.",
		Example:  logrusLine("fatal", "starting kubernetes: preparing server: failed to validate server configuration: critical configuration value mismatch between servers"),
	},
	{
		ID: "flag-invalid", Program: anyServer, Role: Proof, Cause: Configuration, Harm: Failing, Fatal: true,
		Contains: texts{
			// The parsers of flags.
			`invalid argument "`, `invalid value "`, "flag needs an argument", "does not take any arguments", "is not a valid flag", "invalid flag use",
			"missing bool value for", "failed to verify flags", "error verifying flags",
			// What is missing, or may not go together.
			"must be specified", "required flag", "Required value", "is required when --", "must be provided for", "must contain at least one",
			"should not be an empty string", "mutually exclusive", "can not be", "cannot be set", "Only supported for text log format",
			// What is out of range or unknown.
			"must be between", "is not between [", "Invalid value: ", "Unsupported value: ", "invalid, allowed values", "is not a valid mode",
			"unknown api groups", "is not in the list of known controllers", "cloud providers are disabled", "unknown cloud provider",
			// Networks and URLs.
			"is not a valid cidr", "is not an ip net", "invalid cluster-cidr", "invalid service-cidr", "is too large; for", "error determining service IP ranges",
			"mask size of cluster CIDR must be less", "must match public address family", "must share the same IP version", "has invalid scheme",
			// TLS.
			"not supported or doesn't exist", "unknown tls version", "is missing an HTTP/2-required",
			// etcd.
			"--initial-cluster has", "error setting up initial cluster", "cannot listen on TLS for", "error listing data dir",
		},
		Fields:  patterns(`for "(?:-\w, )?(?P<culprit>--[\w-]+)" flag`, `(?P<culprit>--[a-z][\w-]+)(?:[^\w'-]|$)`, `(?:err="|Error: )\[?(?P<culprit>[a-z]+(?:-[a-z]+)+|vmodule)\b`),
		Title:   "the value of {culprit|a setting} is missing or cannot be used",
		Next:    "Correct it as the error says." + whereFlagsAre,
		Example: commandFailed("--secure-port 70000 must be between 1 and 65535, inclusive"),
	},
}
