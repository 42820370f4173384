package k8s

// RootCauses lists the root causes, for the metrics that have a series for each.
var RootCauses = []RootCause{
	EtcdDisk, EtcdDefrag, EtcdElection, EtcdNetwork, EtcdNoSpace, EtcdNoQuorum, EtcdUnreachable, EtcdDamaged,
	EtcdMembership, ClockSkew, Storage, NoisyClient, SlowClient, APIServerStarved, SlowAuth, Refused, AdmissionWebhook,
	ConversionWebhook, AggregatedAPI, KMS, NodeTunnel, Certificate, Configuration, PortInUse, EncryptionKey, HostResources,
	Killed, KilledWhileStarting, SlowStart, Restart, Unknown,
}
