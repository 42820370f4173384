package k8s

var notAuthenticated = texts{"Unable to authenticate the request", "Failed to authenticate request from "}

var authWebhook = texts{"Failed to make webhook authenticator request", "Failed to make webhook authorizer request"}

func refusedClient(err string) string {
	return klogLine('E', "authentication.go", `"Unable to authenticate the request" err="`+err+`"`)
}

// authSigns are about the clients that the apiserver turns away. Anyone who can
// connect can cause these lines, so none is worse than Degraded.
var authSigns = []Sign{
	{
		ID: "client-certificate-early", Program: Kubernetes, Role: Proof, Shows: APIRefused, Cause: Certificate, Harm: Minor, Grace: aMoment,
		Prefix: notAuthenticated, Contains: certificateExpired, Also: texts{" is before "},
		Title:   "clients are refused because their certificates are not valid yet",
		Next:    "This machine's clock is behind, or the signer's was ahead. Check both.",
		Command: "timedatectl",
		Example: refusedClient("x509: certificate has expired or is not yet valid: current time 2025-03-12T09:14:07Z is before 2025-03-12T11:00:00Z"),
	},
	{
		ID: "client-certificate-expired", Program: Kubernetes, Role: Proof, Shows: APIRefused, Cause: Certificate, Harm: Degraded, Grace: storeStarts,
		Prefix: notAuthenticated, Contains: certificateExpired, Unless: texts{"bearer token"}, Fields: expiryFields,
		Title: "clients are refused because their certificate expired at {expired|a time that is not logged}",
		Next: "The line names no client. On each control-plane node, renew with kubeadm certs renew all, and restart the static pods. " +
			"A kubelet needs a new kubelet.conf, and a person a new kubeconfig. k3s and RKE2 renew theirs when restarted.",
		Command: checkCertificates,
		Example: refusedClient("x509: certificate has expired or is not yet valid: current time 2025-03-12T09:14:07Z is after 2025-03-01T08:00:00Z"),
	},
	{
		ID: "client-certificate-untrusted", Program: Kubernetes, Role: Proof, Shows: APIRefused, Cause: Certificate, Harm: Minor, Grace: aMoment,
		Prefix: notAuthenticated, Contains: badCertificate, Unless: texts{"bearer token"},
		Title:   "a client is refused because its certificate is not a client's from this cluster's authority",
		Next:    "It probably has the kubeconfig of an earlier cluster. The audit log's 401s give its address.",
		Example: refusedClient("x509: certificate signed by unknown authority"),
	},
	{
		// Go's HTTP server says so through klog, as information. A load balancer's check ends in EOF instead.
		ID: "client-refuses-certificate", Program: Kubernetes, Role: Proof, Shows: APIRefused, Cause: Certificate, Harm: Minor, Grace: aMoment, Vague: true,
		Prefix: texts{"http: TLS handshake error from "}, Contains: certificateRefused,
		Title:   "a client does not accept this server's certificate",
		Next:    "Find the client by the address in the line. Its own log says why: often it has the authority of an earlier cluster.",
		Example: klogLine('I', "log.go", "http: TLS handshake error from 192.0.2.31:40112: remote error: tls: bad certificate"),
	},
	{
		ID: "front-proxy-refused", Program: Kubernetes, Role: Proof, Shows: APIRefused, Cause: Configuration, Harm: Degraded, Grace: aMoment,
		Prefix: notAuthenticated, Contains: texts{"is not in the allowed list"}, Unless: texts{"bearer token"},
		Title:   "a certificate from the front proxy's authority has a name that is not allowed",
		Next:    "List the name of --proxy-client-cert-file in --requestheader-allowed-names. The front proxy needs an authority of its own.",
		Example: refusedClient("x509: subject with cn=relay is not in the allowed list"),
	},
	{
		ID: "token-early", Program: Kubernetes, Role: Proof, Shows: APIRefused, Cause: ClockSkew, Harm: Minor, Grace: aMoment, Vague: true,
		Prefix: notAuthenticated, Contains: texts{"token is not valid yet", "token not valid yet", "issued in the future"},
		Title:   "tokens are refused because they were issued later than this server's clock says it is",
		Next:    "Compare the clocks of the control plane's nodes.",
		Command: "timedatectl",
		Example: refusedClient("[invalid bearer token, service account token is not valid yet]"),
	},
	{
		// A component that asks the apiserver about a token calls that a webhook too.
		ID: "token-review-failed", Program: Kubernetes, Role: Symptom, Shows: APISlow, Harm: Minor, Grace: apiStarts,
		Prefix: authWebhook, Fields: apiURL, Needs: "_api",
		Title:   "a component cannot ask the apiserver at {address|its address} about its own clients",
		Next:    "Read the apiserver's log from that time.",
		Example: klogLine('E', "webhook.go", `Failed to make webhook authorizer request: Post "https://10.96.0.1:443/apis/authorization.k8s.io/v1/subjectaccessreviews": context deadline exceeded`),
	},
	{
		ID: "identity-provider-failed", Program: Kubernetes, Role: Proof, Shows: APIRefused, Cause: SlowAuth, Harm: Degraded, Grace: apiStarts,
		Contains: with(authWebhook, "oidc authenticator: initializing plugin", "oidc: authenticator not initialized", "fetching keys "),
		Unless:   with(canceled, "is forbidden", "Unauthorized", "etcdserver: ", "the server "),
		Fields:   patterns(`https://(?P<culprit>[\w.:-]+)`),
		Title:    "the service that authenticates or authorizes clients fails at {culprit|its address}",
		Next: "Check that service, and that this machine reaches it and trusts its certificate. " +
			"Clients with certificates are not affected by a failed authenticator.",
		Example: klogLine('E', "oidc.go", `oidc authenticator: initializing plugin: Get "https://login.example.com/.well-known/openid-configuration": context deadline exceeded`),
	},
	{
		ID: "token-of-deleted-pod", Program: Kubernetes, Role: Routine,
		Prefix: notAuthenticated, Contains: with(canceled, "token has been invalidated", `"" not found`),
		Title:   "a client left, or its pod was deleted, while its token was being checked",
		Example: refusedClient("[invalid bearer token, service account token has been invalidated]"),
	},
	{
		ID: "token-refused", Program: Kubernetes, Role: Symptom, Shows: APIRefused, Cause: Refused, Harm: Minor, Grace: podStarts,
		Prefix: notAuthenticated, Contains: texts{"invalid bearer token"}, Unless: with(unreachable, timedOut...),
		Title: "a client is refused because its token is expired or not this cluster's",
		Next: "The audit log's 401s give its address. Restart a pod that holds an old token. " +
			"If many are refused, check that every apiserver has the same sa.key.",
		Example: refusedClient("[invalid bearer token, service account token has expired]"),
	},
}
