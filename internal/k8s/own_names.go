package k8s

import "strings"

// A NameSet holds names that are the same in every cluster, and so say nothing
// about its owner. Each is listed whole: anybody can start a name with "kube-" or
// "system:", or end one with ".k8s.io".
type NameSet map[string]bool

func nameSet(lists ...string) NameSet {
	set := NameSet{}
	for _, list := range lists {
		for name := range strings.FieldsSeq(list) {
			set[name] = true
		}
	}
	return set
}

// Kubernetes' own names, by what they name.
var (
	OwnNamespaces = nameSet(`default kube-system kube-public kube-node-lease
		openshift-kube-apiserver openshift-etcd openshift-kube-scheduler openshift-kube-controller-manager openshift-apiserver`)

	// OwnGroups has the core group as "core", which is how a startup spells it.
	OwnGroups = nameSet(`core apps autoscaling batch extensions policy
		admissionregistration.k8s.io apidiscovery.k8s.io apiextensions.k8s.io apiregistration.k8s.io auditregistration.k8s.io
		authentication.k8s.io authorization.k8s.io certificates.k8s.io coordination.k8s.io discovery.k8s.io events.k8s.io
		flowcontrol.apiserver.k8s.io internal.apiserver.k8s.io networking.k8s.io node.k8s.io rbac.authorization.k8s.io
		resource.k8s.io scheduling.k8s.io settings.k8s.io storage.k8s.io storagemigration.k8s.io
		metrics.k8s.io custom.metrics.k8s.io external.metrics.k8s.io`)

	OwnResources = nameSet(`apiservices bindings certificatesigningrequests clusterrolebindings clusterroles clustertrustbundles
		componentstatuses configmaps controllerrevisions cronjobs csidrivers csinodes csistoragecapacities customresourcedefinitions
		daemonsets deployments deviceclasses endpoints endpointslices events flowschemas horizontalpodautoscalers ingressclasses
		ingresses ipaddresses jobs leasecandidates leases limitranges localsubjectaccessreviews mutatingadmissionpolicies
		mutatingadmissionpolicybindings mutatingwebhookconfigurations namespaces networkpolicies nodes persistentvolumeclaims
		persistentvolumes poddisruptionbudgets pods podsecuritypolicies podtemplates priorityclasses prioritylevelconfigurations
		replicasets replicationcontrollers resourceclaims resourceclaimtemplates resourcequotas resourceslices rolebindings roles
		runtimeclasses secrets selfsubjectaccessreviews selfsubjectreviews selfsubjectrulesreviews serviceaccounts servicecidrs
		services statefulsets storageclasses storageversions subjectaccessreviews tokenreviews validatingadmissionpolicies
		validatingadmissionpolicybindings validatingwebhookconfigurations volumeattachments volumeattributesclasses`,
		// What only etcd's keys and storage calls name.
		`apiServerIPInfo compact_rev_key controllers health ingress masterleases minions peerserverleases ranges
		serviceipallocations serviceips servicenodeportallocations servicenodeports specs`)

	OwnSubresources = nameSet(`approval attach binding ephemeralcontainers eviction exec finalize log portforward proxy resize scale status token`)

	// OwnPaths are the first segments of the URLs that name no resource.
	OwnPaths = nameSet(`.well-known api apis debug flagz healthz livez logs metrics openapi openid readyz statusz version`)

	OwnObjects = nameSet(`cloud-controller-manager cluster-info coredns default extension-apiserver-authentication
		kube-apiserver-legacy-service-account-token-tracking kube-controller-manager kube-dns kube-proxy kube-root-ca.crt
		kube-scheduler kubeadm-config kubelet-config kubernetes`)

	OwnUsers = nameSet(`kube-apiserver-kubelet-client kubernetes-admin kubernetes-super-admin system:admin system:aggregator
		system:anonymous system:apiserver system:kube-aggregator system:kube-controller-manager system:kube-proxy
		system:kube-scheduler system:unsecured`)

	// OwnAccounts are the service accounts in kube-system.
	OwnAccounts = nameSet(`attachdetach-controller bootstrap-signer certificate-controller clusterrole-aggregation-controller
		coredns cronjob-controller daemon-set-controller deployment-controller disruption-controller endpoint-controller
		endpointslice-controller endpointslicemirroring-controller ephemeral-volume-controller expand-controller
		generic-garbage-collector horizontal-pod-autoscaler job-controller kube-proxy legacy-service-account-token-cleaner
		metrics-server namespace-controller node-controller persistent-volume-binder pod-garbage-collector pv-protection-controller
		pvc-protection-controller replicaset-controller replication-controller resource-claim-controller resourcequota-controller
		root-ca-cert-publisher route-controller service-account-controller service-cidrs-controller service-controller
		statefulset-controller token-cleaner ttl-after-finished-controller ttl-controller
		validatingadmissionpolicy-status-controller volumeattributesclass-protection-controller`)

	// OwnAgents are, beside the Components, the programs in user agents that name
	// a tool or a library and not its user.
	OwnAgents = nameSet(`Go-http-client Mozilla OpenAPI-Generator curl fabric8-kubernetes-client kube-probe kubeadm kubectl
		kubectl.exe main manager metrics-server okhttp python-requests unknown`)

	// OwnFlows are the priority levels and flow schemas that an apiserver makes.
	OwnFlows = nameSet(`catch-all endpoint-controller exempt global-default kube-controller-manager kube-scheduler
		kube-system-service-accounts leader-election node-high probes service-accounts system system-leader-election
		system-node-high system-nodes workload-high workload-leader-election workload-low`)

	// OwnFiles are the files that kubeadm makes, and etcd's folder.
	OwnFiles = nameSet(
		below("/etc/kubernetes/", "admin.conf controller-manager.conf kubelet.conf scheduler.conf"),
		below("/etc/kubernetes/pki/", `apiserver.crt apiserver.key apiserver-etcd-client.crt apiserver-etcd-client.key
			apiserver-kubelet-client.crt apiserver-kubelet-client.key ca.crt ca.key front-proxy-ca.crt front-proxy-client.crt
			front-proxy-client.key sa.key sa.pub etcd/ca.crt etcd/peer.crt etcd/peer.key etcd/server.crt etcd/server.key`),
		below("/var/lib/", "etcd etcd/member etcd/member/snap etcd/member/snap/db etcd/member/wal kubelet/config.yaml"))
)

func below(folder, files string) string {
	return folder + strings.Join(strings.Fields(files), " "+folder)
}
