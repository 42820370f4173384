package k8s

import "slices"

var (
	// storeCall is in the lines of the apiserver's etcd client.
	storeCall = texts{"addrConn.createTransport failed", "retrying of unary invoker failed", "last connection error", "authentication handshake failed"}
	// apiCall is how Go names a failed request, with and without quotes.
	apiCall = texts{`Get "`, `Post "`, `Put "`, `Patch "`, `Delete "`, "Get http", "Post http", "Put http", "Patch http", "Delete http"}

	// apiURL tells a request to the apiserver, or to the supervisor of k3s, from
	// one to a registry or a cloud.
	apiURL = patterns(`https?://(?P<address>[^/" ]+)(?P<_api>/(?:apis|api/v1/[^q]|api[?"]|version|healthz|readyz|livez|openapi|cacerts|v1-k3s|v1-rke2))`)

	etcdRejected = texts{"rejected connection"}
	expiryFields = patterns(` is after (?P<expired>[\d-]+T[\d:]+Z)`)
	nameFields   = patterns(`certificate is valid for .*?, not (?P<address>[\w.:-]*\w)`, `validate certificate for (?P<address>[\w.:-]+) `)
)

func failedHandshake(err string) string {
	return failedDial("192.0.2.11:2379", "transport: authentication handshake failed: tls: failed to verify certificate: x509: "+err)
}

func failedList(err string) string {
	return klogLine('E', "reflector.go", `Failed to watch *v1.Node: failed to list *v1.Node: Get "https://192.0.2.11:6443/api/v1/nodes": `+err)
}

// certificateSigns say which certificate was refused, and why.
var certificateSigns = []Sign{
	{
		ID: "certificate-early", Program: anyServer, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Degraded, Grace: aMoment,
		Contains: certificateExpired, Also: texts{" is before "},
		Title:   "a certificate is refused because it is not valid yet",
		Next:    "This machine's clock is behind, or the signer's was ahead. Set the clock right before you renew anything.",
		Command: "timedatectl",
		Example: failedHandshake("certificate has expired or is not yet valid: current time 2025-03-12T09:14:07Z is before 2025-06-01T00:00:00Z"),
	},
	{
		ID: "etcd-certificate-expired", Program: Kubernetes, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Failing,
		Contains: certificateExpired, Also: storeCall, Fields: expiryFields,
		Title:   "etcd's serving certificate expired at {expired|a time that is not logged}",
		Next:    "Check the clock. Then renew it, with kubeadm certs renew etcd-server, and restart etcd. The others are likely to be as old.",
		Command: checkCertificates,
		Example: failedHandshake("certificate has expired or is not yet valid: current time 2025-03-12T09:14:07Z is after 2025-03-01T08:00:00Z"),
	},
	{
		ID: "etcd-certificate-untrusted", Program: Kubernetes, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Failing,
		Contains: certificateUntrusted, Also: storeCall,
		Title:   "etcd's serving certificate is signed by an authority that the apiserver does not know",
		Next:    "Point --etcd-cafile at etcd's own authority. With kubeadm that is pki/etcd/ca.crt, not pki/ca.crt.",
		Command: "grep etcd-cafile /etc/kubernetes/manifests/kube-apiserver.yaml",
		Example: failedHandshake("certificate signed by unknown authority"),
	},
	{
		ID: "etcd-certificate-misnamed", Program: Kubernetes, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Failing,
		Contains: certificateMisnamed, Also: storeCall, Fields: nameFields,
		Title:   "etcd's serving certificate is not valid for the address {address|in use}",
		Next:    "Use an address in --etcd-servers that the certificate lists, or reissue the certificate with this one.",
		Command: "openssl x509 -noout -ext subjectAltName -in /etc/kubernetes/pki/etcd/server.crt",
		Example: failedHandshake("certificate is valid for 127.0.0.1, 192.0.2.9, not 192.0.2.11"),
	},
	{
		ID: "etcd-client-certificate-expired", Program: Kubernetes, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Failing,
		Contains: texts{"remote error: tls: expired certificate"}, Also: storeCall,
		Title:   "the apiserver's client certificate for etcd has expired",
		Next:    "Renew the file of --etcd-certfile, with kubeadm certs renew apiserver-etcd-client, and restart the apiserver.",
		Command: checkCertificates,
		Example: failedDial("192.0.2.11:2379", "error reading server preface: remote error: tls: expired certificate"),
	},
	{
		ID: "etcd-client-certificate-refused", Program: Kubernetes, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Failing,
		Contains: certificateRefused, Also: storeCall,
		Title:   "etcd refuses the apiserver's client certificate",
		Next:    "Check that the file of --etcd-certfile has not expired, and is signed by the authority in etcd's --trusted-ca-file. etcd's log says which it is.",
		Command: checkCertificates,
		Example: failedDial("192.0.2.11:2379", "error reading server preface: remote error: tls: bad certificate"),
	},
	{
		ID: "etcd-scheme-mismatch", Program: Kubernetes, Role: Proof, Shows: StoreDown, Cause: Configuration, Harm: Failing,
		Contains: texts{"first record does not look like a TLS handshake"}, Also: storeCall,
		Title:   "the apiserver speaks TLS to an etcd that does not",
		Next:    "Make --etcd-servers agree with etcd's --listen-client-urls, in scheme and port.",
		Example: failedDial("192.0.2.11:2379", "transport: authentication handshake failed: tls: first record does not look like a TLS handshake"),
	},
	{
		ID: "etcd-peer-certificate", Program: Etcd, Role: Proof, Shows: PeerTrouble, Cause: Certificate, Harm: Degraded, Grace: aMoment,
		Prefix: texts{
			"rejected connection on peer endpoint", "prober detected unhealthy", "health check for peer ", "failed to reach the peer",
			"peer became inactive",
		},
		Contains: with(with(badCertificate, certificateRefused...), "does not match any of DNSNames"),
		Title:    "etcd's members refuse each other's peer certificates",
		Next: "Check that each member's peer certificate has not expired, lists its address, and is from the same authority. " +
			"With kubeadm: kubeadm certs renew etcd-peer.",
		Command: checkCertificates,
		Example: etcdLine("warn", "prober detected unhealthy status", "remote-peer-id", "5b1c9e02aa47d310", "error", "x509: certificate has expired or is not yet valid"),
	},
	{
		// etcd 3.4 also says this of its own certificate, as it connects to itself.
		ID: "etcd-refused-expired", Program: Etcd, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Degraded, Grace: aMoment, Vague: true,
		Prefix: etcdRejected, Contains: with(certificateExpired, "remote error: tls: expired certificate"),
		Title:   "connections to etcd fail on a certificate that has expired",
		Next:    "It is etcd's own or a client's, usually the apiserver's. Renew it, and restart whoever uses it.",
		Command: checkCertificates,
		Example: etcdLine("warn", "rejected connection on client endpoint", "remote-addr", "192.0.2.11:50122", "error", "tls: failed to verify certificate: x509: certificate has expired or is not yet valid"),
	},
	{
		ID: "etcd-refused-certificate", Program: Etcd, Role: Proof, Shows: StoreDown, Cause: Certificate, Harm: Minor, Grace: aMoment, Vague: true,
		Prefix: etcdRejected, Contains: with(with(badCertificate, certificateRefused...), "does not match any of DNSNames"),
		Title:   "etcd and one of its clients do not accept each other's certificates",
		Next:    "Find the client by the address in the line. Its own log says which certificate it is, and why.",
		Example: etcdLine("warn", "rejected connection on client endpoint", "remote-addr", "192.0.2.11:50122", "error", "remote error: tls: bad certificate"),
	},
	{
		ID: "server-certificate-expired", Program: Kubernetes, Role: Proof, Shows: APIDown, Cause: Certificate, Harm: Failing,
		Contains: certificateExpired, Also: apiCall, Fields: slices.Concat(apiURL, expiryFields), Needs: "_api",
		Title: "the apiserver's serving certificate at {address|its address} expired at {expired|a time that is not logged}",
		Next: "Check the clock. Then run kubeadm certs renew all and restart the static pods; k3s and RKE2 renew theirs when restarted. " +
			"An apiserver that refuses itself has run for over a year, and needs only a restart.",
		Command: checkCertificates,
		Example: failedList("x509: certificate has expired or is not yet valid: current time 2025-03-12T09:14:07Z is after 2025-03-01T08:00:00Z"),
	},
	{
		ID: "server-certificate-untrusted", Program: Kubernetes, Role: Proof, Shows: APIDown, Cause: Certificate, Harm: Degraded, Grace: aMoment,
		Contains: certificateUntrusted, Also: apiCall, Fields: apiURL, Needs: "_api",
		Title: "the apiserver's certificate at {address|its address} is signed by an authority that this client does not know",
		Next: "The client's kubeconfig is of an earlier cluster, or a proxy answers in the server's place. " +
			"Compare its authority with the server's, and check NO_PROXY.",
		Example: failedList("x509: certificate signed by unknown authority"),
	},
	{
		ID: "server-certificate-misnamed", Program: Kubernetes, Role: Proof, Shows: APIDown, Cause: Certificate, Harm: Degraded, Grace: aMoment,
		Contains: certificateMisnamed, Also: apiCall, Fields: slices.Concat(nameFields, apiURL), Needs: "_api",
		Title:   "the apiserver's certificate is not valid for the address {address|in use}",
		Next:    "Add the address to kubeadm's certSANs, or tls-san on k3s and RKE2, and reissue the certificate.",
		Example: failedList("x509: certificate is valid for 10.96.0.1, 192.0.2.9, not 192.0.2.11"),
	},
	{
		ID: "certificate-on-disk-expired", Program: Kubernetes, Role: Proof, Cause: Certificate, Harm: Degraded,
		Contains: texts{") expired at ", "bootstrap client certificate is expired", "existing bootstrap client certificate in ", "client certificate has expired"},
		Also:     texts{"certificate"},
		Title:    "a certificate that this process uses has expired",
		Next:     "On k3s and RKE2, restart the service to renew it. A kubelet needs a new kubelet.conf.",
		Example:  logrusLine("error", "admin/client-admin.crt: certificate CN=system:admin (ClientAuth) expired at 2025-03-01T08:00:00Z"),
	},
	{
		// kubeadm deletes that file. A kubelet asks for it again only if its own certificate is of no use.
		ID: "kubelet-certificate-lapsed", Program: Kubernetes, Role: Proof, Cause: Certificate, Harm: Failing, Fatal: true,
		Contains: texts{"unable to load bootstrap kubeconfig"}, Also: texts{"no such file"},
		Title: "the kubelet's client certificate has expired or is missing",
		Next: "Make a new kubelet.conf on a control-plane node, with kubeadm kubeconfig user --org system:nodes --client-name system:node:NAME. " +
			"Do not look for the bootstrap file.",
		Command: "openssl x509 -noout -enddate -in /var/lib/kubelet/pki/kubelet-client-current.pem",
		Example: commandFailed("failed to run Kubelet: unable to load bootstrap kubeconfig: stat /etc/kubernetes/first.conf: no such file or directory"),
	},
	{
		ID: "certificate-unreadable", Program: anyServer, Role: Proof, Cause: Certificate, Harm: Failing, Fatal: true,
		Contains: texts{
			"private key does not match public key", "failed to find any PEM data", "does not contain any valid RSA or ECDSA",
			"does not contain a valid RSA or ECDSA", "x509: malformed", "missing content for ", "failed to parse private key", "private key type does not match",
		},
		Fields:  patterns(`(?P<culprit>/[\w./-]+\.(?:crt|key|pem|pub))\b`),
		Title:   "{culprit|a certificate or its key} is empty, damaged, or not of the same pair",
		Next:    "Restore the pair from a backup or from another control-plane node. Never make a new authority or sa.key on one node alone.",
		Example: commandFailed("error reading /etc/kubernetes/pki/front.crt: data does not contain any valid RSA or ECDSA certificates"),
	},
}
