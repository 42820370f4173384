package cluster

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
)

// A target is what the kubeconfig and the server say about a cluster.
type target struct{ context, cluster, host, version string }

func (t target) platform() k8s.Platform {
	switch {
	case strings.HasSuffix(t.host, ".azmk8s.io"):
		return k8s.AKS
	case strings.HasSuffix(t.host, ".eks.amazonaws.com"):
		return k8s.EKS
	case strings.HasPrefix(t.cluster, "gke_"):
		return k8s.GKE
	case t.cluster == "microk8s-cluster":
		return k8s.MicroK8s
	}
	return k8s.PlatformOfVersion(t.version)
}

// The names that each platform's tool gives a cluster in a kubeconfig. They go
// into commands, so they may hold nothing that a shell would act on.
var (
	awsCluster    = regexp.MustCompile(`^arn:aws[\w-]*:eks:(?P<region>[a-z0-9-]+):\d+:cluster/(?P<name>\w[\w-]*)$`)
	eksctlCluster = regexp.MustCompile(`^(?P<name>\w[\w-]*)\.(?P<region>[a-z0-9-]+)\.eksctl\.io$`)
	gkeCluster    = regexp.MustCompile(`^gke_(?P<project>[a-z][a-z0-9-]*)_[a-z0-9-]+_(?P<name>[a-z][a-z0-9-]*)$`)
	kindCluster   = regexp.MustCompile(`^kind-(?P<name>\w[\w.-]*)$`)
	plainCluster  = regexp.MustCompile(`^(?P<name>\w[\w-]*)$`)
)

// part returns a part of the cluster's name, or else the part's own name in capitals.
func (t target) part(part string, patterns ...*regexp.Regexp) string {
	for _, pattern := range patterns {
		if m := pattern.FindStringSubmatch(t.cluster); m != nil {
			return m[pattern.SubexpIndex(part)]
		}
	}
	return strings.ToUpper(part)
}

// otherWays gives the commands that get the logs without the API.
func (t target) otherWays(since, now time.Time) string {
	const (
		cloud  = "If control-plane logging is on, run:\n  "
		toPipe = " | klogspan explain -"
	)
	minutes := max(1, int(math.Round(now.Sub(since).Minutes())))
	journal := func(unit string) string {
		return fmt.Sprintf("sudo journalctl -u %s -o short-iso-precise --since -%dm%s", unit, minutes, toPipe)
	}
	podLogs := fmt.Sprintf("sudo klogspan explain '/var/log/pods/*/kube-*' '/var/log/pods/*/etcd' --since %dm", minutes)

	switch platform := t.platform(); {
	case platform == k8s.EKS:
		return fmt.Sprintf("%saws logs filter-log-events --region %s --log-group-name /aws/eks/%s/cluster --start-time %d --output json%s",
			cloud, t.part("region", awsCluster, eksctlCluster), t.part("name", awsCluster, eksctlCluster), since.UnixMilli(), toPipe)
	case platform == k8s.GKE:
		return fmt.Sprintf(`%sgcloud logging read 'resource.type="k8s_control_plane_component" resource.labels.cluster_name="%s"' --project %s --freshness %dm --format json%s`,
			cloud, t.part("name", gkeCluster), t.part("project", gkeCluster), minutes, toPipe)
	case platform == k8s.AKS:
		return fmt.Sprintf(`%saz monitor log-analytics query -w WORKSPACE -t PT%dM --analytics-query 'union AKSControlPlane, AKSAudit | where _ResourceId endswith "/%s"'%s`,
			cloud, minutes, t.part("name", plainCluster), toPipe)
	case platform == k8s.K3s:
		return "On a server node, run:\n  " + journal("k3s")
	case platform == k8s.MicroK8s:
		return "On a node, run:\n  " + journal("snap.microk8s.daemon-kubelite -u snap.microk8s.daemon-k8s-dqlite")
	case kindCluster.MatchString(t.cluster):
		return fmt.Sprintf("Run:\n  kind export logs --name %s kind-logs && klogspan explain kind-logs", t.part("name", kindCluster))
	case t.cluster == "minikube":
		return "Run:\n  minikube logs --length 100000" + toPipe
	}
	return "On a control-plane node of kubeadm, RKE2 or OpenShift, run:\n  " + podLogs + "\nOn a server node of k3s:\n  " + journal("k3s")
}
