package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

// WhyEmpty says in a few sentences why there are no traces, and what to try.
// It returns "" if there are some.
func (s *Summary) WhyEmpty() string {
	switch {
	case s.Traces > 0:
		return ""
	case s.Stats.OutOfRange > 0:
		return s.whyOutOfRange()
	case s.Stats.Bytes == 0 && s.Failed > 0:
		return "No traces: no log could be read."
	case s.Stats.Bytes == 0 && !s.collectedSince.IsZero():
		return fmt.Sprintf("No traces: the control plane has logged nothing since %s UTC. An earlier --since fetches more.", s.collectedSince.UTC().Format(time.DateTime))
	case s.Files == 0:
		return "No traces: no input has klog, audit or etcd lines. To read a cluster's logs through your kubeconfig, use --from-cluster."
	case s.Stats.Recognised == 0:
		return "No traces: the logs are empty."
	case s.Stats.AuditLines > 0 && s.options.Slow >= 0:
		return fmt.Sprintf("No traces: of %s, none ends a request that failed or took %s. A lower --slow keeps faster ones.",
			term.Count(s.Stats.AuditLines, "audit event"), term.Duration(cmp.Or(s.options.Slow, converter.DefaultSlow)))
	case s.Stats.AuditLines > 0:
		return "No traces: no audit event ends a request, other than a watch. The audit policy must keep the ResponseComplete stage."
	case s.Stats.EtcdLines == s.Stats.Recognised:
		return "No traces: etcd logged no slow operation or election. Add the apiserver's log or the audit log."
	}
	return sentences("No traces: the logs hold no Trace block, startup or incident.", s.whyQuiet())
}

func (s *Summary) whyOutOfRange() string {
	const why = "No traces: every trace lies outside --since and --until."
	first, last := s.RangeOfLogs()
	if first.IsZero() {
		return why
	}
	const layout = time.DateTime + " -07:00"
	return fmt.Sprintf("%s The logs run from %s to %s. A length such as 15m counts back from now.", why, first.Format(layout), last.Format(layout))
}

// whyQuiet says why klog logs may show no slow request.
func (s *Summary) whyQuiet() string {
	version := s.apiserverVersion()
	switch {
	case len(s.Logs) > 0 && !slices.ContainsFunc(s.Logs, mayBeAPIServer):
		return "Slow requests show in the apiserver's log, or in the audit log."
	case version == "":
		return sentences(fmt.Sprintf("Either nothing was slow, or this is Kubernetes 1.%d or later, whose kube-apiserver %s.",
			k8s.QuietFrom, k8s.HowToGetBlocks), s.otherWay())
	case k8s.HidesBlocks(version):
		return sentences(fmt.Sprintf("Either nothing was slow, or it was not logged: kube-apiserver %s %s.", version, k8s.HowToGetBlocks), s.otherWay())
	}
	return ""
}

// whyNoBlocks is for logs that gave traces, such as a startup, but no blocks,
// from a release that hides them.
func (s *Summary) whyNoBlocks() string {
	if s.Traces == 0 || s.Kinds[spans.KindBlock] > 0 || s.Stats.OutOfRange > 0 {
		return ""
	}
	version := s.apiserverVersion()
	if !k8s.HidesBlocks(version) {
		return ""
	}
	return sentences(fmt.Sprintf("No blocks found: kube-apiserver %s %s.", version, k8s.HowToGetBlocks), s.otherWay())
}

// otherWay asks for the audit log, unless it was given.
func (s *Summary) otherWay() string {
	managed := slices.ContainsFunc(s.Logs, func(log spans.Log) bool { return k8s.Platform(log.Platform).Managed() })
	switch {
	case s.Stats.AuditLines > 0 && managed:
		return "Only the provider can set that."
	case s.Stats.AuditLines > 0:
		return ""
	case managed:
		return "Only the provider can set that, but it offers the audit log, which also times requests."
	}
	return "An audit log will also do."
}

func mayBeAPIServer(log spans.Log) bool {
	service := serviceOf(log)
	named := service == k8s.ServiceAPIServer || k8s.IsShared(service)
	return log.Kind == spans.LogKlog && (named || k8s.ComponentNamed(service).Name == "")
}

// apiserverVersion returns that of the last apiserver that gave one, or "".
func (s *Summary) apiserverVersion() string {
	for _, log := range slices.Backward(s.Logs) {
		version, known := log.Resource.Value(semconv.ServiceVersionKey)
		if known && serviceOf(log) == k8s.ServiceAPIServer {
			return version.AsString()
		}
	}
	return ""
}

func serviceOf(log spans.Log) string {
	service, _ := log.Resource.Value(semconv.ServiceNameKey)
	return service.AsString()
}

func sentences(parts ...string) string { return strings.TrimSpace(strings.Join(parts, " ")) }
