package batch

import (
	"cmp"
	"fmt"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

const auditWillDo = "An audit log will also do: pass it as another PATH."

// WhyEmpty says in a few sentences why there are no traces, and what to try.
// It returns "" if there are some.
func (s *Summary) WhyEmpty() string {
	switch {
	case s.Traces > 0:
		return ""
	case s.Stats.OutOfRange > 0:
		return "No traces: every trace lies outside --since and --until. A time with no offset is read in the log's own zone."
	case s.Stats.Bytes == 0 && s.Failed > 0:
		return "No traces: no log could be read."
	case s.Files == 0:
		return "No traces: no input has klog, audit or etcd lines. " +
			"To get an apiserver's log: kubectl logs -n kube-system kube-apiserver-NODE > apiserver.log"
	case s.Stats.AuditLines > 0 && s.options.Slow >= 0:
		return fmt.Sprintf("No traces: of %s, none ends a request that failed or took %s. A lower --slow keeps faster ones.",
			term.Count(s.Stats.AuditLines, "audit event"), term.Duration(cmp.Or(s.options.Slow, converter.DefaultSlow)))
	case s.Stats.AuditLines > 0:
		return "No traces: no audit event ends a request, other than a watch. The audit policy must keep the ResponseComplete stage."
	case s.Stats.EtcdLines == s.Stats.Recognised:
		return "No traces: etcd logged no slow operation or election. Add the apiserver's log or the audit log."
	}
	return fmt.Sprintf("No traces: the logs hold no Trace block, startup or incident. "+
		"Either nothing was slow, or this is Kubernetes 1.%d or later, whose kube-apiserver %s. %s", k8s.QuietFrom, k8s.HowToGetBlocks, auditWillDo)
}

// whyNoBlocks is for logs that gave traces, such as a startup, but no blocks,
// from a release that hides them.
func (s *Summary) whyNoBlocks() string {
	if s.Kinds[spans.KindBlock] > 0 || !k8s.HidesBlocks(s.version) || s.Stats.OutOfRange > 0 {
		return ""
	}
	why := fmt.Sprintf("No blocks found: kube-apiserver %s %s.", s.version, k8s.HowToGetBlocks)
	if s.Stats.AuditLines == 0 {
		why += " " + auditWillDo
	}
	return why
}
