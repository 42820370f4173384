package cluster

import (
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
)

// A tooLarge says what was left of a log that is past the size limit.
type tooLarge string

func (e tooLarge) Error() string {
	return string(e) + "; give a later --since, or a larger --max-log-size"
}

// An outOfReach is a reason that already says what to do.
type outOfReach string

func (e outOfReach) Error() string { return string(e) }

const (
	needsRole      = "it needs the Role in deploy/rbac/logs.yaml"
	needsAuditRole = "it needs the ClusterRole in deploy/rbac/audit.yaml"
)

// reasonFor says why one log is missing, and the way out.
func reasonFor(err error, audit bool) string {
	wayOut := "read it on the node, under /var/log/pods"
	if audit {
		wayOut = "copy it from the node"
	}
	switch status := statusOf(err); {
	case errors.As(err, new(tooLarge)), errors.As(err, new(outOfReach)):
		return err.Error()
	case status == http.StatusForbidden && audit:
		wayOut = needsAuditRole
	case status == http.StatusForbidden:
		wayOut = needsRole
	case status == http.StatusTooManyRequests:
		wayOut = "try again later, or " + wayOut
	case errors.As(err, new(silence)):
		wayOut = "raise --request-timeout, or " + wayOut
	}
	return err.Error() + "; " + wayOut
}

// noAPI is the error for an apiserver that did not list its pods.
func (f *fetcher) noAPI(err error) error {
	server := f.client.server.Redacted()
	if statusOf(err) == http.StatusUnauthorized {
		return fmt.Errorf("%s does not accept the kubeconfig's credentials (%w); log in again, as you would for kubectl.\n%s", server, err, f.otherWays())
	}
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		return fmt.Errorf("%s is not the server that the kubeconfig trusts (%w); get a new kubeconfig.\n%s", server, err, f.otherWays())
	}
	return fmt.Errorf("cannot read from the API at %s: %w\n%s", server, err, f.otherWays())
}

// noPods is the error for a cluster that showed no pod of its control plane.
func (f *fetcher) noPods(forbidden error) error {
	why := whyNoPods[f.client.target.platform()]
	switch {
	case why != "":
		return fmt.Errorf("%s, so there are no pods to read.\n%s", why, f.otherWays())
	case forbidden != nil:
		return fmt.Errorf("you may not list the control plane's pods (%w); %s", forbidden, needsRole)
	}
	return fmt.Errorf("found no pod of a control plane in kube-system, or in OpenShift's namespaces. "+
		"It may run as a service, or be a provider's; on OpenShift, you may lack the Roles in deploy/rbac/openshift.yaml.\n%s", f.otherWays())
}

// whyNoPods has the platforms whose control plane does not run as pods.
var whyNoPods = map[k8s.Platform]string{
	k8s.EKS:      "on EKS, Amazon runs the control plane",
	k8s.GKE:      "on GKE, Google runs the control plane",
	k8s.AKS:      "on AKS, Microsoft runs the control plane",
	k8s.K3s:      "k3s runs the control plane in its own process",
	k8s.MicroK8s: "MicroK8s runs the control plane in its own process",
}

// noLogs is the error for a cluster that showed its pods, and gave none of their logs.
func (f *fetcher) noLogs(first error) error {
	if statusOf(first) == http.StatusForbidden {
		return fmt.Errorf("you may not read the control plane's logs (%w); %s", first, needsRole)
	}
	return fmt.Errorf("the cluster gave none of the control plane's logs (%w).\n%s", first, f.otherWays())
}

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

func (f *fetcher) otherWays() string { return f.client.target.otherWays(f.Since, time.Now()) }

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
