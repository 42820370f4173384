package batch

import (
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

func TestAdviceCanBeFollowed(t *testing.T) {
	for name, c := range map[string]struct {
		service, version, platform string
		traces                     int
		auditLines                 int64
		says, never                string
	}{
		"no version":      {service: "kube-apiserver", says: "1.31 or later, whose kube-apiserver prints Trace blocks only with -v=2", never: "vmodule"},
		"old release":     {service: "kube-apiserver", version: "v1.29.4", says: "no Trace block", never: "-v=2"},
		"new release":     {service: "kube-apiserver", version: "v1.34.3", traces: 1, says: "-v=2 or more. An audit log", never: "vmodule"},
		"audit was given": {service: "kube-apiserver", version: "v1.34.3", traces: 1, auditLines: 9, says: "-v=2", never: "audit log"},
		"managed":         {service: "kube-apiserver", version: "v1.33.1-eks-a7", platform: "eks", says: "Only the provider", never: "etcd"},
		"no apiserver":    {service: "kube-scheduler", says: "in the apiserver's log", never: "-v=2"},
	} {
		resource := []attribute.KeyValue{semconv.ServiceName(c.service)}
		if c.version != "" {
			resource = append(resource, semconv.ServiceVersion(c.version))
		}
		s := Summary{
			Files: 1, Traces: c.traces, Stats: converter.Stats{Recognised: 10, AuditLines: c.auditLines},
			Logs: []spans.Log{{Kind: spans.LogKlog, Platform: c.platform, Resource: attribute.NewSet(resource...)}},
		}
		var out strings.Builder
		s.Print(&out)
		if !strings.Contains(out.String(), c.says) || strings.Contains(out.String(), c.never) {
			t.Errorf("%s: want %q and not %q in:\n%s", name, c.says, c.never, &out)
		}
	}
}
