package k8s

import "slices"

var (
	leaseCall = texts{
		"error retrieving resource lock", "Error retrieving lease lock", "Failed to update lock", "Failed to update lease optimistically",
		"Failed to release lock", "error initially creating leader election record",
	}
	leaseFields = patterns(`(?:resource lock |renew lease |lock=")(?P<lease>[\w.-]+/[\w.-]+)`)
	dialFields  = patterns(`dial tcp (?P<address>[^\s"]+:\d+)`)
	// waitingForConfig starts the lines in which the agent of k3s or RKE2 asks its server for its settings.
	waitingForConfig = texts{"Waiting to retrieve agent configuration", "Failed to retrieve agent config"}
	// apiTimeout is how a client learns that its request took too long.
	apiTimeout = texts{
		"deadline exceeded", "context.deadlineExceededError{", "Client.Timeout ", "TLS handshake timeout",
		"request did not complete within", "response in the time allotted",
		"resource quota evaluation timed out", "stream error: stream ID", "client connection lost",
	}
)

// apiSigns are the symptoms of the apiserver and of its clients, where the line
// gives no reason that an earlier row knows.
var apiSigns = []Sign{
	{
		ID: "start-hook-failed", Program: Kubernetes, Role: Symptom, Shows: StartFailed, Harm: Failing,
		Prefix: texts{`PostStartHook "`}, Contains: texts{`"" failed`}, Fields: patterns(`^PostStartHook "(?P<hook>[^"]+)"`),
		Title:   "the start-up hook {hook|that it names} failed",
		Next:    "A hook seldom fails by itself. The cause is in the errors before it, or in the datastore's log.",
		Example: klogLine('F', "hooks.go", `PostStartHook "rbac/bootstrap-roles" failed: unable to initialize roles: timed out waiting for the condition`),
	},
	{
		ID: SignCacheFailed, Program: Kubernetes, Role: Symptom, Shows: StartFailed, Harm: Degraded,
		Prefix: cacherLine, Contains: texts{"unexpected ListAndWatch error"}, Fields: cacherFields,
		Title:   "the apiserver cannot load {resource|a resource} from the store",
		Next:    "The end of the error says why. One stored object that cannot be read fails the whole list.",
		Example: failedCache("rpc error: code = Internal"),
	},
	{
		ID: "watch-cache-backlog", Program: Kubernetes, Role: Note,
		Prefix: cacherLine, Contains: texts{"objects queued in incoming channel"}, Fields: cacherFields,
		Title:   "changes to {resource|a resource} queued up for its watchers",
		Example: klogLine('I', "cacher.go", "cacher (pods): 12 objects queued in incoming channel."),
	},
	{
		ID: "not-ready-while-stopping", Program: Kubernetes, Role: Routine,
		Prefix:  texts{"shutdown check failed: "},
		Title:   "an apiserver that stops says that it is not ready",
		Example: klogLine('W', "healthz.go", "shutdown check failed: readyz"),
	},
	{
		ID: "health-check-failed", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Minor,
		Contains: texts{"check failed: readyz", "check failed: livez", "check failed: healthz"},
		Fields:   patterns(`^(?P<checks>[\w,/-]+) check failed`),
		Title:    "the apiserver failed its health check {checks|for a time}",
		Next:     "Ask it which checks fail now. If it is etcd, read the datastore's log.",
		Command:  "kubectl get --raw '/readyz?verbose'",
		Example:  klogLine('I', "healthz.go", "etcd check failed: readyz"),
	},
	{
		ID: "caches-not-synced", Program: Kubernetes, Role: Symptom, Shows: StartFailed, Harm: Minor,
		Contains: texts{"unable to sync caches for ", "Unable to sync caches", "timed out waiting for caches to sync"},
		Title:    "the process was stopped before its caches had loaded",
		Next:     "Find what stopped it, and why its start took so long.",
		Example:  klogLine('E', "shared_informer.go", "unable to sync caches for configmaps"),
	},
	{
		ID: "leader-election-lost", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Failing,
		Contains: texts{"leaderelection lost", "Leaderelection lost", "leader election lost", "Leader election lost"},
		Title:    "the process lost its lease, and exits so that another can lead",
		Next:     "It could not reach the apiserver for as long as its renew deadline. The apiserver's and the datastore's logs from that time say why.",
		Example:  klogLine('E', "server.go", `"Leaderelection lost"`),
	},
	{
		ID: "lease-renewal-failed", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Degraded,
		Prefix: texts{"failed to renew lease", "Failed to renew lease"}, Unless: canceled, Fields: leaseFields,
		Title:   "the leader could not renew its lease {lease|in time}",
		Next:    "The apiserver's and the datastore's logs from that time say why.",
		Example: klogLine('I', "leaderelection.go", "failed to renew lease kube-system/kube-scheduler: context deadline exceeded"),
	},
	{
		ID: SignNotReady, Program: Kubernetes, Role: Symptom, Shows: StartFailed, Harm: Degraded, Grace: aMoment,
		Contains: texts{"not yet ready to handle request"},
		Title:    "writes are refused because the caches that admission needs have not loaded",
		Next:     "Find the resource that the apiserver cannot list: its errors say which.",
		Example:  klogLine('E', "controller.go", `unable to sync kubernetes service: services "kubernetes" is forbidden: not yet ready to handle request`),
	},
	{
		ID: "api-through-proxy", Program: Kubernetes, Role: Proof, Shows: APIDown, Cause: Configuration, Harm: Degraded, Grace: aMoment,
		Contains: texts{"proxyconnect tcp"}, Also: apiCall, Fields: apiURL, Needs: "_api",
		Title:   "requests to the apiserver at {address|its address} go to an HTTP proxy, which does not answer",
		Next:    "Add that address to NO_PROXY. kubeadm copies the proxy's variables into the static pods' manifests.",
		Example: failedList("proxyconnect tcp: dial tcp 192.0.2.90:3128: connect: connection refused"),
	},
	{
		ID: "api-unreachable", Program: Kubernetes, Role: Symptom, Shows: APIDown, Harm: Degraded, Grace: apiStarts,
		Contains: with(unreachable, "i/o timeout", "connection reset by peer", `"": EOF`, `"": unexpected EOF`), Also: apiCall,
		Fields: slices.Concat(dialFields, apiURL), Needs: "_api",
		Title:   "a client cannot reach the apiserver at {address|its address}",
		Next:    "Check that the apiserver runs, and read its log. If it does, check the load balancer or the network on the way.",
		Command: findAPIServer,
		Example: failedList("dial tcp 192.0.2.11:6443: connect: connection refused"),
	},
	{
		// The scheduler and the controller manager start before their roles are loaded.
		ID: SignForbidden, Program: Kubernetes, Role: Symptom, Shows: APIRefused, Cause: Refused, Harm: Degraded, Grace: apiStarts,
		Contains: texts{`is forbidden: User "`, `forbidden: User "`, ": unknown (get "},
		Fields:   patterns(`User "(?P<user>[^"]+)"`),
		Title:    "the apiserver forbids {user|a client} what it needs",
		Next:     "Check that the client uses its own kubeconfig, and that its roles and bindings exist.",
		Command:  "kubectl auth can-i --list --as {user}",
		Example:  klogLine('E', "reflector.go", `Failed to watch *v1.Node: nodes is forbidden: User "system:kube-scheduler" cannot list resource "nodes" in API group "" at the cluster scope`),
	},
	{
		ID: "api-unauthorized", Program: Kubernetes, Role: Symptom, Shows: APIRefused, Cause: Refused, Harm: Degraded, Grace: aMoment,
		Contains: texts{": Unauthorized", "with Unauthorized", `="Unauthorized`, "asked for the client to provide credentials"},
		Title:    "the apiserver does not accept this client's credentials",
		Next:     "The apiserver's log says why, under \"Unable to authenticate the request\". Most often the certificate in the client's kubeconfig has expired.",
		Command:  checkCertificates,
		Example:  klogLine('E', "leaderelection.go", "error retrieving resource lock kube-system/kube-scheduler: Unauthorized"),
	},
	{
		ID: SignLeaseTimeout, Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Minor,
		Prefix: leaseCall, Fields: leaseFields,
		Title:   "a candidate for leader could not read or write its lease",
		Next:    "The apiserver's and the datastore's logs from that time say why.",
		Example: klogLine('E', "leaderelection.go", `error retrieving resource lock kube-system/kube-scheduler: Get "https://192.0.2.11:6443/apis": context deadline exceeded`),
	},
	{
		// A watch or a client that leaves prints these too, so a few mean nothing.
		ID: "request-timeout", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Minor, Grace: storeStarts,
		Contains: texts{"or abort while handling", "timeout activity", "http: Handler timeout"},
		Title:    "requests ended before the apiserver had answered them",
		Next:     "Their clients left, or their time ran out. The slow requests of that time say which.",
		Example:  klogLine('E', "writers.go", "apiserver was unable to write a JSON response: http: Handler timeout"),
	},
	{
		ID: "api-timeout", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Minor,
		Contains: apiTimeout,
		Title:    "requests timed out",
		Next:     "The apiserver's and the datastore's logs from that time say why.",
		Example:  failedList("net/http: TLS handshake timeout"),
	},
	{
		ID: "server-unreachable", Program: Kubernetes, Role: Symptom, Harm: Minor, Grace: apiStarts,
		Contains: with(unreachable, "i/o timeout"), Fields: dialFields,
		Title:   "{address|a server} cannot be reached",
		Next:    "Check what should listen there, and the way to it.",
		Example: klogLine('E', "tally.go", `Post "https://tally.example.com/sheets": dial tcp 192.0.2.80:443: connect: no route to host`),
	},
	{
		ID: "lease-retries-spent", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Minor,
		Contains: texts{"attempts to update lease", "attempts to update node lease", "update node status exceeds retry count"},
		Title:    "a heartbeat failed several times in a row",
		Next:     "The errors just before it say why.",
		Example:  klogLine('E', "controller.go", `"Will retry updating lease" err="failed 5 attempts to update lease" interval="10s"`),
	},
	{
		ID: "api-unavailable", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Minor, Grace: apiStarts,
		Contains: texts{
			"currently unable to handle the request", "has received too many requests", "storage is (re)initializing",
			"known HTTP paths have been installed", "failed to wait for apiserver being healthy", "apiserver is shutting down",
		},
		Title:   "the apiserver asks a client to come back later",
		Next:    "It is starting or overloaded, or an aggregated API is down. Its own log says which.",
		Example: klogLine('E', "reflector.go", "Failed to watch *v1.Pod: the server is currently unable to handle the request (get pods)"),
	},
	{
		// A scheduler places no pod until all its lists have loaded.
		ID: "api-version-not-served", Program: Kubernetes, Role: Proof, Cause: Configuration, Harm: Degraded, Grace: podStarts,
		Contains: texts{"server could not find the requested resource"},
		Fields:   patterns(`[Ff]ailed to (?:list|watch) \*(?P<kind>v\d(?:alpha|beta)\d\.\w+)`), Needs: "kind",
		Title:   "a client waits for {kind|a resource}, which the apiserver does not serve",
		Next:    "Run the release of that client that suits the apiserver's. If the kind is a CRD's or behind a feature gate, install it or turn it on.",
		Command: "kubectl api-resources",
		Example: klogLine('E', "reflector.go", "Failed to watch *v1beta1.Kite: the server could not find the requested resource"),
	},
	{
		ID: "resource-not-served", Program: Kubernetes, Role: Symptom, Harm: Minor, Grace: podStarts,
		Contains: texts{"server could not find the requested resource", "no matches for kind "},
		Title:    "a client asks for a resource that is not served",
		Next: "A CRD was deleted or is not installed yet, or the client is too old for this version. " +
			"The controller manager forgets a deleted CRD when it restarts.",
		Example: klogLine('E', "reflector.go", "Failed to watch *v1.PartialObjectMetadata: the server could not find the requested resource"),
	},
	{
		ID: SignAwaitsAPI, Program: Kubernetes, Role: Symptom, Shows: APIDown, Harm: Failing, Grace: podStarts,
		Prefix: texts{
			"Waiting for API server to become available", "Polling for API server readiness", "Pod for kube-apiserver not synced",
			"Pod for etcd not synced", "Waiting to retrieve kube-proxy configuration",
		},
		Title:   "the server waits for its apiserver to start",
		Next:    "On RKE2, read the logs of etcd and kube-apiserver under /var/log/pods. If there are none, read agent/logs/kubelet.log.",
		Example: logrusLine("info", "Waiting for API server to become available"),
	},
	{
		ID: "node-password-rejected", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: Configuration, Harm: Degraded,
		Prefix: waitingForConfig, Contains: texts{"Node password rejected"},
		Title:   "the server knows this node's name with another password",
		Next:    "Two machines have one name, or this one was set up afresh. Rename it, or delete its old Node, and so its secret NAME.node-password.k3s (or .rke2).",
		Example: logrusLine("info", "Waiting to retrieve agent configuration; server is not ready: Node password rejected, duplicate hostname"),
	},
	{
		ID: "agent-not-configured", Program: Kubernetes, Role: Symptom, Shows: StartFailed, Harm: Degraded, Grace: podStarts,
		Prefix:  waitingForConfig,
		Title:   "the kubelet of k3s or RKE2 cannot start",
		Next:    "The end of the error says what it waits for.",
		Example: logrusLine("info", "Waiting to retrieve agent configuration; server is not ready: the snapshotter cannot be enabled"),
	},
	{
		ID: "supervisor-not-ready", Program: Kubernetes, Role: Symptom, Shows: StartFailed, Harm: Failing, Grace: podStarts,
		Contains: texts{
			"runtime core not ready", "apiserver not ready", "etcd not started", "Authenticate not initialized",
			"Failed to validate connection to cluster", "failed to get CA certs", "Failed to connect to proxy", "Remotedialer proxy error",
		},
		Title:   "k3s or RKE2 waits for a server that is not ready",
		Next:    "Read that server's own log, and check that its ports 6443 and, on RKE2, 9345 are open.",
		Example: logrusLine("error", "Sending HTTP/1.1 503 response to 127.0.0.1:40112: runtime core not ready"),
	},
	{
		ID: "audit-failed", Program: Kubernetes, Role: Symptom, Harm: Minor,
		Prefix:  texts{"Error in audit plugin"},
		Title:   "audit events are being lost",
		Next:    "Check the audit webhook's server, or the audit log's disk.",
		Example: klogLine('E', "metrics.go", "Error in audit plugin 'buffered' affecting 1 audit events: audit buffer queue blocked"),
	},
	{
		ID: "handler-panic", Program: Kubernetes, Role: Symptom, Harm: Minor,
		Prefix:  texts{"apiserver panic'd", "Observed a panic"},
		Title:   "a request or a controller panicked",
		Next:    "This is a bug in the program. Search its issues for the first lines of the stack.",
		Example: klogLine('E', "wrap.go", "apiserver panic'd on GET /api/v1/pods"),
	},
	{
		ID: "process-panic", Program: anyServer, Role: Symptom, Harm: Failing, Fatal: true,
		Prefix:  texts{"panic: ", "fatal error: ", "SIGSEGV: ", "SIGBUS: ", "SIGABRT: "},
		Title:   "the process panicked",
		Next:    "Search the program's issues for the message and the first lines of the stack.",
		Example: "panic: runtime error: invalid memory address or nil pointer dereference",
	},
}
