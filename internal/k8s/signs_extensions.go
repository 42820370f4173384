package k8s

import "slices"

var (
	webhookCall = texts{"failed calling webhook ", "failed calling admission webhook "}
	// noTunnel is no fault of the server that was being called.
	noTunnel      = texts{"No agent available", "No backend available", "No SSH tunnels currently open", "failed to find Session for client"}
	webhookFields = patterns(
		`failed calling (?:admission )?webhook "(?P<culprit>[\w.-]+)"`,
		`https://(?P<service>[\w-]+)\.(?P<namespace>[\w-]+)\.svc`,
	)
	apiServiceFields = patterns(
		`^(?P<culprit>v\w+\.[\w.-]+) failed with`,
		`(?:APIService|spec for) "(?P<culprit>[\w.-]+)"`,
		`failed to download (?P<culprit>[\w.-]+):`,
	)
)

const (
	webhookInTheWay = " If it blocks its own repair, save its configuration, delete it, and put it back afterwards."
	listWebhooks    = "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o yaml | grep -B12 -F 'name: {culprit}'"
	showEndpoints   = "kubectl -n {namespace} get endpointslices -l kubernetes.io/service-name={service}"
	showAPIService  = "kubectl describe apiservice {culprit}"
)

func failedWebhook(policy, err string) string {
	const call = `check.example.com: failed calling webhook "check.example.com": failed to call webhook: Post "https://checker.guard.svc:443/v1?timeout=10s": `
	return klogLine('W', "dispatcher.go", "Failed calling webhook, failing "+policy+" "+call+err)
}

// extensionSigns are about the servers that the apiserver calls: admission
// webhooks, conversion webhooks and aggregated APIs.
var extensionSigns = []Sign{
	{
		ID: "webhook-denied", Program: Kubernetes, Role: Routine,
		Contains: texts{"denied the request", "denied request", "rejected by webhook "},
		Title:    "a webhook or a policy denied a request, which is its job",
		Example:  klogLine('W', "dispatcher.go", `rejected by webhook "check.example.com": &errors.StatusError{}`),
	},
	{
		// The apiserver repeats the bare error only of a call that it ignores.
		ID: "webhook-ignored", Program: Kubernetes, Role: Proof, Shows: ExtensionError, Cause: AdmissionWebhook, Harm: Minor,
		Prefix: with(webhookCall, "Failed calling webhook, failing open"), Fields: webhookFields,
		Title:   "the admission webhook {culprit|that it names} fails, and requests pass unchecked",
		Next:    "Restore the webhook's pods, or delete its configuration if it is no longer wanted.",
		Command: showEndpoints,
		Example: failedWebhook("open", "EOF"),
	},
	{
		ID: "webhook-no-service", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: AdmissionWebhook, Harm: Degraded,
		Contains: webhookCall, Also: texts{`service "" not found`}, Fields: webhookFields,
		Title:   "the admission webhook {culprit|that it names} is registered, but its Service does not exist",
		Next:    "Create the Service before the webhook's configuration. If the add-on was removed, delete the configuration that it left behind.",
		Command: listWebhooks,
		Example: failedWebhook("closed", `service "checker" not found`),
	},
	{
		ID: "webhook-certificate", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: AdmissionWebhook, Harm: Degraded,
		Contains: webhookCall, Also: with(badCertificate, certificateRefused...), Fields: webhookFields,
		Title:   "the admission webhook {culprit|that it names} has a certificate that the apiserver does not accept",
		Next:    "Renew the webhook's serving certificate, and make the caBundle in its configuration match it." + webhookInTheWay,
		Command: listWebhooks,
		Example: failedWebhook("closed", "tls: failed to verify certificate: x509: certificate signed by unknown authority"),
	},
	{
		ID: "webhook-unreachable", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: AdmissionWebhook, Harm: Degraded,
		Contains: webhookCall, Also: slices.Concat(unreachable, noBackend), Fields: webhookFields,
		Title:   "the admission webhook {culprit|that it names} cannot be reached, so the writes that it checks fail",
		Next:    "Restore the pods behind its Service." + webhookInTheWay,
		Command: showEndpoints,
		Example: failedWebhook("closed", "dial tcp 10.96.4.20:443: connect: connection refused"),
	},
	{
		ID: "webhook-timeout", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: AdmissionWebhook, Harm: Degraded,
		Contains: webhookCall, Also: timedOut, Fields: webhookFields,
		Title:   "the admission webhook {culprit|that it names} does not answer in time, so the writes that it checks fail",
		Next:    "Read the webhook's own log. If no call arrives there, a firewall or the pod network drops the control plane's packets." + webhookInTheWay,
		Command: showEndpoints,
		Example: failedWebhook("closed", "context deadline exceeded"),
	},
	{
		ID: "webhook-abandoned", Program: Kubernetes, Role: Symptom, Shows: ExtensionError, Cause: AdmissionWebhook, Harm: Minor, Grace: aMoment,
		Contains: webhookCall, Also: canceled, Fields: webhookFields,
		Title:   "clients gave up while the admission webhook {culprit|that it names} was being called",
		Next:    "Check how long the webhook takes to answer.",
		Example: failedWebhook("closed", "context canceled"),
	},
	{
		ID: "webhook-failed", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: AdmissionWebhook, Harm: Degraded,
		Contains: webhookCall, Unless: noTunnel, Fields: webhookFields,
		Title:   "the admission webhook {culprit|that it names} fails, and so do the writes that it checks",
		Next:    "Read the webhook's own log." + webhookInTheWay,
		Command: showEndpoints,
		Example: failedWebhook("closed", "the server could not find the requested resource"),
	},
	{
		ID: "conversion-webhook-failed", Program: Kubernetes, Role: Proof, Shows: StartFailed, Cause: ConversionWebhook, Harm: Degraded,
		Contains: texts{"conversion webhook for "},
		Fields: patterns(
			`conversion webhook for [^,]+, Kind=(?P<kind>\w+)`,
			`https://(?P<culprit>(?P<service>[\w-]+)\.(?P<namespace>[\w-]+)\.svc)`,
			`^cacher \((?P<culprit>[\w.-]+)\)`,
		),
		Title: "the conversion webhook for {kind|a custom resource} fails, so those objects cannot be read",
		Next: "Restore {culprit|its Service}. It is named in the CRD's spec.conversion, not in a webhook configuration. " +
			"Do not delete the CRD: that deletes its objects.",
		Command: showEndpoints,
		Example: klogLine('E', "cacher.go", `cacher (kites.toys.example.com): unexpected ListAndWatch error: failed to list toys.example.com/v2, Kind=Kite: `+
			`conversion webhook for toys.example.com/v1, Kind=Kite failed: Post "https://kite-hook.toys.svc:443/convert?timeout=30s": service "kite-hook" not found; reinitializing...`),
	},
	{
		ID: "apiservice-hangs", Program: Kubernetes, Role: Proof, Shows: ExtensionError, Cause: AggregatedAPI, Harm: Degraded, Grace: storeStarts,
		Contains: texts{"failing or missing response from "}, Also: timedOut, Fields: apiServiceFields,
		Title: "the aggregated API {culprit|that it names} does not answer",
		Next: "Check the pods behind its Service, and that the control plane's nodes can reach them. " +
			"Discovery is slow for every client until it answers or its APIService is deleted.",
		Command: showAPIService,
		Example: klogLine('E', "available_controller.go", `v1.sensors.example.com failed with: failing or missing response from https://10.96.7.7:443/apis/sensors.example.com/v1: Get "https://10.96.7.7:443/apis/sensors.example.com/v1": context deadline exceeded`),
	},
	{
		ID: "apiservice-down", Program: Kubernetes, Role: Proof, Shows: ExtensionError, Cause: AggregatedAPI, Harm: Degraded, Grace: podStarts,
		Contains: texts{"failing or missing response from "}, Unless: noTunnel, Fields: apiServiceFields,
		Title:   "the aggregated API {culprit|that it names} is down",
		Next:    "Restore the pods behind its Service, or delete the APIService if its add-on is gone. Until then namespaces cannot be deleted.",
		Command: showAPIService,
		Example: klogLine('E', "available_controller.go", `v1.sensors.example.com failed with: failing or missing response from https://10.96.7.7:443/apis/sensors.example.com/v1: bad status from https://10.96.7.7:443/apis/sensors.example.com/v1: 403`),
	},
	{
		ID: "apiservice-no-schema", Program: Kubernetes, Role: Routine,
		Contains: texts{"OpenAPI spec does not exist", "resource not found"}, Also: texts{"APIService", "OpenAPI"},
		Title:   "an aggregated API publishes no schema, which it need not",
		Example: klogLine('E', "controller.go", `loading OpenAPI spec for "v1.sensors.example.com" failed with: OpenAPI spec does not exist`),
	},
	{
		ID: "apiservice-unavailable", Program: Kubernetes, Role: Symptom, Shows: ExtensionError, Cause: AggregatedAPI, Harm: Degraded, Grace: podStarts,
		Contains: texts{"loading OpenAPI spec for ", "Error updating APIService ", "failed to retrieve openAPI spec"}, Fields: apiServiceFields,
		Title:   "the aggregated API {culprit|that it names} is not available",
		Next:    "Restore the pods behind its Service, or delete the APIService if its add-on is gone.",
		Command: showAPIService,
		Example: klogLine('E', "controller.go", `loading OpenAPI spec for "v1.sensors.example.com" failed with: failed to retrieve openAPI spec, http error: ResponseCode: 503, Body: service unavailable`),
	},
	{
		ID: "discovery-incomplete", Program: Kubernetes, Role: Symptom, Shows: ExtensionError, Cause: AggregatedAPI, Harm: Minor, Grace: podStarts,
		Contains: texts{
			"unable to retrieve the complete list of server APIs", "couldn't get resource list for ", "failed to discover some groups",
			"stale GroupVersion discovery",
		},
		Unless:  unreachable,
		Fields:  patterns(`(?:APIs: |list for |map\[|groups="?(?:map\[|\{")?)(?P<group>[\w.-]+/v\w+)`),
		Title:   "clients cannot discover {group|an API group}",
		Next:    "Find the APIService that is not available, and restore its pods or delete it.",
		Command: "kubectl get apiservices | grep -v Local",
		Example: klogLine('E', "resource_quota_controller.go", `unable to retrieve the complete list of server APIs: sensors.example.com/v1: the server is currently unable to handle the request`),
	},
	{
		ID: "apiservice-unresolved", Program: Kubernetes, Role: Symptom, Shows: ExtensionError, Cause: AggregatedAPI, Harm: Minor, Grace: podStarts,
		Prefix: texts{"error resolving "}, Contains: with(noBackend, "no service port"),
		Fields:  patterns(`^error resolving (?P<namespace>[\w-]+)/(?P<service>[\w-]+)`),
		Title:   "the Service {service|that it names} of an aggregated API has no pod",
		Next:    "Restore its pods, or delete the APIService if its add-on is gone.",
		Command: showEndpoints,
		Example: klogLine('E', "handler_proxy.go", `error resolving probes/sensor-api: service "sensor-api" not found`),
	},
	{
		ID: "metrics-api-failed", Program: Kubernetes, Role: Symptom, Shows: ExtensionError, Cause: AggregatedAPI, Harm: Minor, Grace: podStarts,
		Contains: texts{"unable to fetch metrics from "}, Also: with(timedOut, "currently unable to handle"),
		Title:   "autoscalers get no answer from the metrics API",
		Next:    "Check metrics-server or the metrics adapter.",
		Command: "kubectl get apiservices | grep metrics",
		Example: klogLine('E', "horizontal.go", `failed to compute desired number of replicas based on listed metrics for Deployment/toys/web: unable to fetch metrics from resource metrics API: the server is currently unable to handle the request`),
	},
}

// tunnelSigns are about the way from the apiserver to kubelets and pods.
var tunnelSigns = []Sign{
	{
		ID: "tunnel-no-agent", Program: Kubernetes, Role: Proof, Shows: ExtensionError, Cause: NodeTunnel, Harm: Degraded, Grace: aMoment,
		Contains: noTunnel,
		Title:    "the apiserver has no tunnel to the nodes, so logs, exec, webhooks and aggregated APIs fail",
		Next: "Check that the konnectivity agents run and can reach the control plane, on port 8132 by default. " +
			"On k3s and RKE2 the tunnel is the node's own agent.",
		Command: "kubectl -n kube-system get pods -o wide -l k8s-app=konnectivity-agent",
		Example: klogLine('E', "status.go", requestError+`&errors.errorString{s:"error dialing backend: No agent available"}`),
	},
	{
		ID: "kubelet-certificate", Program: Kubernetes, Role: Proof, Shows: ExtensionError, Cause: Certificate, Harm: Minor,
		Prefix: texts{requestError}, Contains: with(badCertificate, "remote error: tls: "),
		Fields: patterns(`(?P<_kubelet>error dialing backend|:10250/)`), Needs: "_kubelet",
		Title: "a kubelet has no serving certificate that the apiserver accepts, so logs and exec fail on its node",
		Next: "Renew its serving certificate, for the address that the node has now. " +
			"If the kubelet has asked for one, approve that request once you have checked it.",
		Command: "kubectl get csr --field-selector spec.signerName=kubernetes.io/kubelet-serving",
		Example: klogLine('E', "status.go", requestError+`&errors.errorString{s:"error dialing backend: remote error: tls: internal error"}`),
	},
	{
		ID: "kubelet-unreachable", Program: Kubernetes, Role: Proof, Shows: ExtensionError, Cause: NodeTunnel, Harm: Minor,
		Prefix: texts{requestError}, Unless: canceled,
		Fields: patterns(
			`^`+requestError+`&(?:\w+\.\w+\{\w+:"(?P<_kubelet>error dialing backend)|url\.Error\{Op:"\w+", URL:"https://[^/"]+(?P<_kubelet>:10250/))`,
			`(?:dial tcp |https://)(?P<culprit>[\w.:\[\]-]+:10250)`,
		),
		Needs:   "_kubelet",
		Title:   "the apiserver cannot reach {culprit|a kubelet}, so logs and exec fail on that node",
		Next:    "Check that the node is up, and that its port 10250 is open to the control plane.",
		Command: "kubectl get nodes -o wide",
		Example: klogLine('E', "status.go", requestError+`&errors.errorString{s:"error dialing backend: dial tcp 192.0.2.40:10250: i/o timeout"}`),
	},
	{
		ID: "tunnel-dial-failed", Program: Kubernetes, Role: Symptom, Shows: ExtensionError, Cause: NodeTunnel, Harm: Minor, Grace: podStarts,
		Prefix: texts{"Sending HTTP"}, Contains: texts{" 502 response "},
		Title:   "the tunnel of k3s or RKE2 cannot reach a pod or a kubelet",
		Next:    "Check the pod or node at the address in the error, and the pod network between the nodes.",
		Example: logrusLine("error", "Sending HTTP/1.1 502 response to 127.0.0.1:40112: dial tcp 10.42.0.9:10250: connect: connection refused"),
	},
}
