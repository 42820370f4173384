package batch

import (
	"cmp"
	"fmt"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// quietFrom is the first minor release that prints no Trace blocks by default.
const quietFrom = 31

const (
	howToGetBlocks = "prints Trace blocks only with -v=2 or --vmodule=trace=2"
	auditWillDo    = "An audit log will also do: pass it as another PATH."
)

// WhyEmpty says in a few sentences why there are no traces, and what to try.
// It returns "" if there are some.
func (s *Summary) WhyEmpty() string {
	switch {
	case s.Traces > 0:
		return ""
	case s.Stats.OutOfRange > 0:
		return "Nothing to convert: every trace lies outside --since and --until. A time with no offset is read in the log's own zone."
	case s.Stats.Bytes == 0 && s.Failed > 0:
		return "Nothing to convert: no log could be read."
	case s.Files == 0:
		return "Nothing to convert: no input has klog, audit or etcd lines. " +
			"To get an apiserver's log: kubectl logs -n kube-system kube-apiserver-NODE > apiserver.log"
	}
	return fmt.Sprintf("Nothing to convert: the logs hold no Trace block, startup or incident%s. "+
		"Either nothing was slow, or this is Kubernetes 1.%d or later, whose kube-apiserver %s. %s",
		s.norSlowRequest(), quietFrom, howToGetBlocks, auditWillDo)
}

func (s *Summary) norSlowRequest() string {
	slow := cmp.Or(s.options.Slow, converter.DefaultSlow)
	if slow < 0 {
		return ""
	}
	return fmt.Sprintf(", and no audit event of %s or more (see --slow)", term.Duration(slow))
}

// whyNoBlocks is for logs that gave traces, such as a startup, but no blocks,
// from a release that hides them.
func (s *Summary) whyNoBlocks() string {
	var minor int
	_, _ = fmt.Sscanf(s.version, "v1.%d", &minor)
	if s.Kinds[spans.KindBlock] > 0 || minor < quietFrom || s.Stats.OutOfRange > 0 {
		return ""
	}
	why := fmt.Sprintf("No blocks: kube-apiserver %s %s.", s.version, howToGetBlocks)
	if s.Kinds[spans.KindRequest] == 0 {
		why += " " + auditWillDo
	}
	return why
}
