package cluster

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/klogspan/klogspan/internal/k8s"
)

// An outOfReach is a reason that already says what to do.
type outOfReach string

func (e outOfReach) Error() string { return string(e) }

// tooLarge says what was left of a log that is past the size limit.
func tooLarge(format string, args ...any) error {
	return outOfReach(fmt.Sprintf(format, args...) + "; give a later --since, or a larger --max-log-size")
}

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
	case errors.As(err, new(outOfReach)):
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

func (f *fetcher) otherWays() string { return f.client.target.otherWays(f.Since, time.Now()) }
