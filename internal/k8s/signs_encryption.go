package k8s

var kmsFields = patterns(`dial unix (?P<culprit>[^\s:"]+)`)

// encryptionSigns are about encryption at rest.
var encryptionSigns = []Sign{
	{
		ID: "kms-unreachable", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: KMS, Harm: Failing, Grace: storeStarts,
		Contains: texts{"failed to create connection to unix socket", "dial unix "}, Also: texts{"connection to unix socket", "kms", "KMS"},
		Fields:  kmsFields,
		Title:   "the KMS plugin does not answer at {culprit|its socket}, so Secrets cannot be read or written",
		Next:    "Start the KMS plugin, and check that the socket's folder is mounted into the apiserver's pod.",
		Command: "ls -l {culprit}",
		Example: klogLine('E', "grpc_service.go", `"failed to create connection to unix socket" err="dial unix /run/vault/plugin.sock: connect: no such file or directory"`),
	},
	{
		ID: "kms-failed", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: KMS, Harm: Failing, Vague: true,
		Contains: texts{
			"got unexpected nil transformer", "failed to decrypt DEK", "failed to encrypt DEK", "failed to rotate DEK", "for KMS Provider",
			"from remote KMS provider", "kmsv2 Provider ", "encryptedDEKSource with keyID", "error while decrypting key",
		},
		Title:   "the KMS plugin fails, so Secrets cannot be read or written",
		Next:    "Read the plugin's log, and check that its key exists and that it may still use it.",
		Command: "kubectl get --raw /readyz/kms-providers",
		Example: klogLine('E', "transformer.go", `"failed to encrypt data" err="got unexpected nil transformer"`),
	},
	{
		ID: "stored-data-undecryptable", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: EncryptionKey, Harm: Failing,
		Contains: texts{
			"no matching prefix found", "invalid padding on input", "no matching key was found for the provided", "invalid PKCS7 data",
			"identity transformer tried to read encrypted data", "output array was not large enough for encryption",
			"cipher: message authentication failed", "the stored data is not a multiple of the block size",
		},
		Unless: texts{"bootstrap data", "starting kubernetes", "failed to decrypt data"},
		Fields: patterns(`transform key "/[^/"]+/(?P<culprit>[\w.-]+)/`, `^cacher \((?P<culprit>[\w.-]+)\)`),
		Title:  "stored {culprit|objects} cannot be decrypted with the configured keys",
		Next: "Put the old key back in the file of --encryption-provider-config, under its old name and on every apiserver. " +
			"Rewrite the objects before you drop it again. Without that key they are lost.",
		Example: klogLine('E', "cacher.go", `cacher (secrets): unexpected ListAndWatch error: failed to list *core.Secret: unable to transform key "/registry/secrets/toys/login": no matching prefix found; reinitializing...`),
	},
	{
		ID: "decryption-failed", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: EncryptionKey, Harm: Degraded, Vague: true,
		Prefix: texts{"failed to decrypt data"}, Unless: with(hungUp, "rpc error"),
		Title:   "a stored object, usually a Secret, cannot be decrypted with the configured keys",
		Next:    "Put the old key back in the file of --encryption-provider-config, under its old name and on every apiserver.",
		Example: klogLine('E', "transformer.go", `"failed to decrypt data" err="invalid padding on input"`),
	},
}
