package explain

// encryptionRule reports slow encryption at rest.
var encryptionRule = layerRule(CauseEncryption, "slow-encryption", "slow encryption", "Encryption at rest",
	"Check the KMS plugin and its key service: `apiserver_envelope_encryption_kms_operations_latency_seconds`.")

// uploadRule reports clients that were slow to send a request's body.
var uploadRule = layerRule(CauseUpload, "slow-upload", "slow uploads", "Waiting for request bodies",
	"Check the network between these clients and the apiserver, with any proxy or load balancer, and the clients' CPU.")

// layerRule makes the rule for a cause that needs nothing said but its name.
func layerRule(cause Cause, name, brief, subject, next string) rule {
	return rule{name: name, sum: delayed(subject), find: func(s *scene) []*episode {
		return perRun(s.waits(cause), together, noticeable, func(waits []wait) *episode {
			e := ofWaits(cause, capital(brief), waits)
			e.brief, e.Summary, e.Next = brief, delayed(subject)([]*episode{e}), next
			return e
		})
	}}
}
