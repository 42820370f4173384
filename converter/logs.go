package converter

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/node"
	"github.com/klogspan/klogspan/converter/internal/sift"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// Logs lists every process's log that has been converted so far, also those that
// made no trace, by rising Process. It may be called at any time, and after
// Close. Later lines may show more about a log, but never change its Process.
// Of the logs that have ended, a live Converter remembers the last 10,000.
func (c *Converter) Logs() []spans.Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries := c.directory.entries
	places := locate(entries)
	servers := onlyServers(entries, places)
	logs := make([]spans.Log, 0, len(entries))
	for i, e := range entries {
		if e.lines == 0 && !e.hasTraces && !e.isEmptyFile { // stray text in another kind of log
			continue
		}
		l := e.log()
		l.Node = places[i].Node
		if e.server != nil {
			l.Server = e.server.number
		} else if l.Kind == spans.LogAudit && !e.severalServers {
			l.Server = servers[places[i].Machine]
		}
		logs = append(logs, l)
	}
	return logs
}

// noteIfEmpty lists a file that is empty, if its name says whose it is. That its
// program had nothing to say is evidence too.
func (c *Converter) noteIfEmpty(in *Input) {
	if !in.closed() || in.counted.Lines > 0 {
		return
	}
	name := strings.ToLower(path.Base(filepath.ToSlash(in.src.Name)))
	resource := attribute.NewSet(slices.Clone(in.src.Resource)...)
	named, _ := resource.Value(semconv.ServiceNameKey)
	service, family := cmp.Or(named.AsString(), k8s.ComponentOf(name)), sift.Klog
	switch {
	case strings.HasPrefix(name, "audit.") || strings.Contains(name, "-audit."):
		family = sift.Audit
	case service == k8s.ServiceEtcd || service == k8s.ServiceKine:
		family = sift.Etcd
	case !k8s.IsControlPlane(service):
		return
	}
	e := c.findLane(in, &envelope.Writer{}, family).entry
	e.isEmptyFile = true
	if family == sift.Etcd {
		e.service = service
	}
}

// onlyServers returns the Process of each machine's apiserver, or 0 if it has several logs.
func onlyServers(entries []*logEntry, places []*node.Log) map[string]int {
	servers := map[string]int{}
	for i, e := range entries {
		if e.role() != k8s.ServiceAPIServer {
			continue
		}
		_, several := servers[places[i].Machine]
		servers[places[i].Machine] = e.number
		if several {
			servers[places[i].Machine] = 0
		}
	}
	return servers
}
