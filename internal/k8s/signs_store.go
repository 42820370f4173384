package k8s

import (
	"slices"
	"strings"
)

// waitingForStore starts the lines, at level info, in which k3s and RKE2 wait for etcd.
var waitingForStore = texts{
	"Failed to test data store connection", "Failed to test etcd connection", "Failed to test temporary data store connection",
	"Waiting for etcd server to become available",
}

// otherGRPCPorts are those of what else is dialled by gRPC: a trace collector,
// konnectivity, an operator catalogue, and the etcd that k3s and RKE2 run for a
// moment on a copy of their data, whose client some releases never close.
var otherGRPCPorts = texts{"4317", "8131", "8132", "8133", "50051", "2399"}

// notTheStore is in the error of a dial to one of those, or to a socket.
var notTheStore = func() texts {
	phrases := texts{"dial unix "}
	for _, port := range otherGRPCPorts {
		phrases = append(phrases, ":"+port+": ")
	}
	return phrases
}()

// IsStoreAddress reports whether an address that gRPC dials may be the datastore's.
func IsStoreAddress(address string) bool {
	isSocket := hasAnyPrefix(address, texts{"/", "unix"}) || strings.Contains(address, ".sock")
	if isSocket {
		return containsAny(address, texts{ServiceKine, ServiceEtcd, ServiceDqlite})
	}
	port := address[strings.LastIndexByte(address, ':')+1:]
	return !slices.Contains(otherGRPCPorts, port)
}

var (
	cacherLine   = texts{"cacher ("}
	cacherFields = patterns(`^cacher \((?P<resource>[^)]+)\)`)
)

func failedCache(err string) string {
	return klogLine('E', "cacher.go", "cacher (kites.toys.example.com): unexpected ListAndWatch error: failed to list: "+err+"; reinitializing...")
}

// storeSigns are what the store's clients say when a call fails.
var storeSigns = []Sign{
	{
		ID: "stored-object-damaged", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: EtcdDamaged, Harm: Degraded,
		Prefix: cacherLine, Contains: texts{"illegal wireType", "wrong wireType", "illegal tag", "corrupt object", "does not appear to be a protobuf message"},
		Fields:  cacherFields,
		Title:   "one of the stored {resource|objects} cannot be decoded, so none of them can be listed",
		Next:    "Take a snapshot. Find the object by reading them one by one, and delete its key from the store.",
		Example: failedCache("proto: illegal wireType 6"),
	},
	{
		ID: "stored-version-unknown", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: Configuration, Harm: Degraded,
		Prefix: cacherLine, Contains: texts{"is registered for version", "convert CR from an invalid group/version"},
		Fields:  cacherFields,
		Title:   "{resource|some objects} are stored in an API version that is no longer known",
		Next:    "Put that version back, in the CRD or by running the release that knew it. Rewrite the objects before you drop it again.",
		Example: failedCache("request to convert CR from an invalid group/version: toys.example.com/v1alpha1"),
	},
	{
		ID: "etcd-user-refused", Program: Kubernetes, Role: Proof, Shows: StoreSlow, Cause: Configuration, Harm: Failing, Grace: aMoment,
		Contains: texts{"etcdserver: permission denied", "etcdserver: user name is empty", "etcdserver: invalid auth token", "etcdserver: authentication failed"},
		Title:    "etcd has its own authentication turned on, and refuses the apiserver",
		Next:     "Give the name in the apiserver's client certificate a user and a role in etcd, or turn that authentication off.",
		Command:  "etcdctl auth status",
		Example:  klogLine('E', "status.go", requestError+`rpctypes.EtcdError{code:0x7, desc:"etcdserver: permission denied"}`),
	},
	{
		ID: SignStoreDial, Program: Kubernetes, Role: Symptom, Shows: StoreDown, Cause: EtcdUnreachable, Harm: Failing, Grace: storeStarts,
		Contains: with(storeCall, "etcd status", "etcd members", "etcd MemberList"), Also: with(unreachable, "i/o timeout", "connection timed out", "server misbehaving"), Unless: notTheStore,
		Fields:  patterns(`dial tcp (?P<culprit>[^\s"]+:\d+)`, `Addr"?: "(?P<culprit>[^\s"]+)"`),
		Title:   "etcd cannot be reached at {culprit|its address}",
		Next:    "Check that etcd runs, and read its log. If it does, check the address in --etcd-servers and the way to it.",
		Command: findEtcd,
		Example: failedDial("192.0.2.11:2379", "transport: Error while dialing: dial tcp 192.0.2.11:2379: connect: connection refused"),
	},
	{
		ID: "etcd-handshake-hung", Program: Kubernetes, Role: Symptom, Shows: StoreDown, Cause: EtcdNoQuorum, Harm: Failing,
		Contains: texts{"authentication handshake failed: context deadline exceeded"},
		Title:    "etcd took the connection and never answered",
		Next:     "A member does that until it has joined a majority, or when it is frozen. Read etcd's log.",
		Command:  findEtcd,
		Example:  failedDial("192.0.2.11:2379", "transport: authentication handshake failed: context deadline exceeded"),
	},
	{
		ID: "grpc-call-abandoned", Program: Kubernetes, Role: Routine,
		Contains: storeCall, Also: with(hungUp, "the client connection is closing"),
		Title:   "a call or a spare connection to the store was no longer wanted",
		Example: failedDial("192.0.2.11:2379", "transport: Error while dialing: dial tcp 192.0.2.11:2379: operation was canceled"),
	},
	{
		ID: "grpc-dial-failed", Program: Kubernetes, Role: Symptom, Harm: Minor, Grace: podStarts,
		Contains: texts{"addrConn.createTransport failed"}, Also: notTheStore,
		Fields:  patterns(`dial (?:tcp|unix) (?P<address>[^\s"]+): `),
		Title:   "the gRPC server at {address|another address} cannot be reached",
		Next:    "Check the plugin or the collector that should listen there.",
		Example: failedDial("192.0.2.60:4317", "transport: Error while dialing: dial tcp 192.0.2.60:4317: connect: connection refused"),
	},
	{
		ID: "etcd-connection-broke", Program: Kubernetes, Role: Symptom, Shows: StoreDown, Cause: EtcdUnreachable, Harm: Degraded, Grace: storeStarts,
		Contains: storeCall, Also: cutOff,
		Title:   "etcd closes the connections that it takes",
		Next:    "etcd's log says why: it is restarting, or it refuses the client's certificate.",
		Example: failedDial("192.0.2.11:2379", "error reading server preface: EOF"),
	},
	{
		ID: "etcd-not-grpc", Program: Kubernetes, Role: Symptom, Shows: StoreDown, Cause: EtcdUnreachable, Harm: Degraded, Grace: storeStarts,
		Contains: texts{"malformed header: missing HTTP content-type", "transport: missing content-type field"},
		Title:    "what answers at etcd's address does not speak gRPC, as happens while etcd stops",
		Next:     "Read etcd's log, and check that no proxy stands before it.",
		Example:  klogLine('E', "watcher.go", "watch chan error: rpc error: code = Unknown desc = malformed header: missing HTTP content-type"),
	},
	{
		ID: "etcd-leader-changed", Program: Kubernetes, Role: Symptom, Shows: StoreSlow, Cause: EtcdElection, Harm: Degraded,
		Contains: texts{"etcdserver: leader changed", "possibly due to previous leader failure"},
		Title:    "calls to etcd failed because its leader changed",
		Next:     "The old leader's log says why: a stop, a slow disk or a lost connection.",
		Command:  memberStatus,
		Example:  klogLine('E', "status.go", requestError+`rpctypes.EtcdError{code:0xe, desc:"etcdserver: leader changed"}`),
	},
	{
		ID: "etcd-timeout", Program: Kubernetes, Role: Symptom, Shows: StoreSlow, Cause: Storage, Harm: Degraded,
		Contains: texts{"etcdserver: request timed out", "etcdserver: too many requests"},
		Title:    "etcd did not finish calls in time",
		Next:     "etcd's log says why. Look for a slow disk first, then for members that it cannot reach.",
		Example:  klogLine('E', "status.go", requestError+`rpctypes.EtcdError{code:0xe, desc:"etcdserver: request timed out"}`),
	},
	{
		ID: "object-too-large", Program: Kubernetes, Role: Symptom, Harm: Minor,
		Contains: texts{"etcdserver: request is too large", "message larger than max"},
		Title:    "an object or a list was too large for the store",
		Next:     "Find the client by the audit log's 500s, and make it store less in one object.",
		Example:  klogLine('E', "status.go", requestError+`rpctypes.EtcdError{code:0x3, desc:"etcdserver: request is too large"}`),
	},
	{
		ID: "etcd-is-learner", Program: Kubernetes, Role: Symptom, Shows: StoreDown, Cause: EtcdMembership, Harm: Degraded, Grace: podStarts,
		Contains: texts{"rpc not supported for learner", "can only promote a learner member which is in sync"},
		Title:    "the etcd member in use is still a learner",
		Next:     "It serves once it has caught up and been promoted. Check that the leader can reach it.",
		Command:  listMembers,
		Example:  klogLine('E', "status.go", requestError+`rpctypes.EtcdError{code:0xe, desc:"etcdserver: rpc not supported for learner"}`),
	},
	{
		ID: "waiting-for-etcd", Program: Kubernetes, Role: Symptom, Shows: StoreDown, Cause: EtcdUnreachable, Harm: Failing, Grace: podStarts,
		Prefix:  waitingForStore,
		Title:   "the server waits for etcd to answer",
		Next:    "Read etcd's lines: on RKE2 they are under /var/log/pods. With several servers, a majority must be started together.",
		Example: logrusLine("info", "Failed to test data store connection: context deadline exceeded"),
	},
	{
		ID: "store-call-timeout", Program: Kubernetes, Role: Symptom, Shows: StoreSlow, Cause: Storage, Harm: Degraded,
		Contains: slices.Concat(storeCall, texts{"etcd status", "etcd members", "from etcd", "code = Unknown desc = context deadline exceeded"}),
		Also:     texts{"deadline exceeded", "keepalive ping failed"},
		Title:    "the datastore did not answer in time",
		Next:     "Read the datastore's own log from that time.",
		Example:  logrusLine("error", "Failed to check local etcd status for learner management: context deadline exceeded"),
	},
	{
		ID: "store-never-answered", Program: Kubernetes, Role: Symptom, Shows: StoreDown, Harm: Failing, Fatal: true,
		Prefix: texts{
			"Error creating leases", "Unable to create storage backend", `command failed err="context deadline exceeded"`, "Error: context deadline exceeded",
			`command failed err="error creating storage factory`,
		},
		Title:   "the process gave up waiting, as an apiserver does after 20 s without its datastore",
		Next:    "Read the errors before it, and etcd's log.",
		Command: findEtcd,
		Example: klogLine('F', "instance.go", "Error creating leases: error creating storage factory: context deadline exceeded"),
	},
}
