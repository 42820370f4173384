package k8s

// A RootCause is what a diagnosis blames. Users' scripts read these values, so
// the list may grow but none may change.
type RootCause string

// The root causes. The comment beside each is its meaning in docs/reference/causes.md.
const (
	EtcdDisk        RootCause = "etcd-disk"        // a member's disk is slow
	EtcdDefrag      RootCause = "etcd-defrag"      // a member stalled while it was defragmented
	EtcdElection    RootCause = "etcd-election"    // etcd lost its leader and chose another
	EtcdNetwork     RootCause = "etcd-network"     // the network between the members is slow
	EtcdNoSpace     RootCause = "etcd-no-space"    // etcd has reached its quota
	EtcdNoQuorum    RootCause = "etcd-no-quorum"   // too few members are up to elect a leader
	EtcdUnreachable RootCause = "etcd-unreachable" // nothing answers at etcd's address
	EtcdDamaged     RootCause = "etcd-damaged"     // etcd's data cannot be read, or differs between members
	EtcdMembership  RootCause = "etcd-membership"  // a member is gone or removed, or the members disagree on who they are
	ClockSkew       RootCause = "clock-skew"       // two machines' clocks differ
	Storage         RootCause = "storage"          // the datastore was slow or failing, and the logs say no more, or it is not etcd

	NoisyClient      RootCause = "noisy-client"      // one client's requests hurt the others
	SlowClient       RootCause = "slow-client"       // a client is slow to send or to read
	APIServerStarved RootCause = "apiserver-starved" // an apiserver is throttled, swapping or paused
	SlowAuth         RootCause = "slow-auth"         // authentication or authorization is slow or fails
	Refused          RootCause = "requests-refused"  // requests are answered 401 or 403, and no line says why

	AdmissionWebhook  RootCause = "admission-webhook"  // an admission webhook is slow or fails
	ConversionWebhook RootCause = "conversion-webhook" // a CRD's conversion webhook is slow or fails
	AggregatedAPI     RootCause = "aggregated-api"     // an APIService is slow or down
	KMS               RootCause = "kms"                // the KMS plugin is slow or down
	NodeTunnel        RootCause = "node-tunnel"        // the apiserver cannot reach kubelets or pods

	Certificate   RootCause = "certificate"    // a certificate has expired, is not trusted, or is for another address
	Configuration RootCause = "configuration"  // a flag, a gate, a file or a setting of the machine is wrong
	PortInUse     RootCause = "port-in-use"    // another process holds the port
	EncryptionKey RootCause = "encryption-key" // stored objects cannot be decrypted
	HostResources RootCause = "host-resources" // the machine is out of disk, memory or file descriptors, its disk fails, or an etcd member lacks CPU

	Killed              RootCause = "killed"                // a process was ended without a shutdown
	KilledWhileStarting RootCause = "killed-while-starting" // a process was stopped before it was ready
	SlowStart           RootCause = "slow-start"            // an apiserver took long to become ready
	Restart             RootCause = "restart"               // somebody asked a process to stop

	Unknown RootCause = "unknown" // something is wrong, and no line says why
)

// RootCauses lists the root causes, for the metrics that have a series for each.
var RootCauses = []RootCause{
	EtcdDisk, EtcdDefrag, EtcdElection, EtcdNetwork, EtcdNoSpace, EtcdNoQuorum, EtcdUnreachable, EtcdDamaged,
	EtcdMembership, ClockSkew, Storage, NoisyClient, SlowClient, APIServerStarved, SlowAuth, Refused, AdmissionWebhook,
	ConversionWebhook, AggregatedAPI, KMS, NodeTunnel, Certificate, Configuration, PortInUse, EncryptionKey, HostResources,
	Killed, KilledWhileStarting, SlowStart, Restart, Unknown,
}

// Harm is how much a fault hurts a cluster.
type Harm int

// The degrees of harm, the least first.
const (
	Harmless Harm = iota
	Minor         // worth knowing; no client was hurt much
	Degraded      // clients were slowed, or a part of the API did not work
	Failing       // requests failed, or a component died or cannot start
)

func (h Harm) String() string { return [...]string{"harmless", "minor", "degraded", "failing"}[h] }
