package k8s

// Names of the services that klogspan can recognise by what they log.
const (
	ServiceAPIServer = "kube-apiserver"
	ServiceEtcd      = "etcd"
	ServiceKine      = "kine"
)
