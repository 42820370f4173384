package k8s

// A RootCause is what a diagnosis blames. Users' scripts read these values, so
// the list may grow but none may change.
type RootCause string

// The root causes.
const (
	EtcdDisk        RootCause = "etcd-disk"
	EtcdDefrag      RootCause = "etcd-defrag"
	EtcdElection    RootCause = "etcd-election"
	EtcdNetwork     RootCause = "etcd-network"
	EtcdNoSpace     RootCause = "etcd-no-space"
	EtcdNoQuorum    RootCause = "etcd-no-quorum"
	EtcdUnreachable RootCause = "etcd-unreachable"
	EtcdDamaged     RootCause = "etcd-damaged"    // its data cannot be read, or differs between members
	EtcdMembership  RootCause = "etcd-membership" // a peer is gone or removed, or the members disagree on who they are
	ClockSkew       RootCause = "clock-skew"
	Storage         RootCause = "storage" // the datastore was slow or failing, and the logs say no more

	NoisyClient      RootCause = "noisy-client"
	SlowClient       RootCause = "slow-client"
	APIServerStarved RootCause = "apiserver-starved"
	SlowAuth         RootCause = "slow-auth"
	Refused          RootCause = "requests-refused" // many are answered 401 or 403, and no line says why

	AdmissionWebhook  RootCause = "admission-webhook"
	ConversionWebhook RootCause = "conversion-webhook"
	AggregatedAPI     RootCause = "aggregated-api"
	KMS               RootCause = "kms"
	NodeTunnel        RootCause = "node-tunnel" // the apiserver cannot reach kubelets or pods

	Certificate   RootCause = "certificate"
	Configuration RootCause = "configuration"
	PortInUse     RootCause = "port-in-use"
	EncryptionKey RootCause = "encryption-key"
	HostResources RootCause = "host-resources" // the node is out of disk, memory or file descriptors

	Killed              RootCause = "killed"
	KilledWhileStarting RootCause = "killed-while-starting"
	SlowStart           RootCause = "slow-start"
	Restart             RootCause = "restart" // somebody asked the process to stop

	Unknown RootCause = "unknown"
)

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
