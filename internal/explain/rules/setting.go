package rules

import (
	"cmp"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/limit"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/period"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/spans"
)

// A Setting is what advice must know about a cluster, so that it asks for
// nothing that was given or cannot be had.
type Setting struct {
	Platform k8s.Platform
	// SQL is true if the store is kine or dqlite, which have none of etcd's tools.
	SQL bool
	// These say which logs are among the inputs.
	HasStoreLog, HasAuditLog, HasServerLog, HasControlPlane bool
	// latenciesIn is the release that writes latency annotations, if the apiserver's does not.
	latenciesIn string
	// inBundle is true if the logs of many other programs stand beside the control plane's.
	inBundle bool
}

func (s *Scene) findSetting() Setting {
	var setting Setting
	hasEtcd := false
	for _, p := range s.Processes {
		service := p.Program.Service
		setting.Platform = cmp.Or(setting.Platform, p.Platform)
		hasEtcd = hasEtcd || service == k8s.ServiceEtcd
		setting.SQL = setting.SQL || isSQLStore(service)
		setting.HasAuditLog = setting.HasAuditLog || p.Kind == spans.LogAudit
		setting.HasServerLog = setting.HasServerLog || p.Kind == spans.LogKlog && s.IsAPIServer(p.Program)
		setting.HasControlPlane = setting.HasControlPlane || k8s.IsControlPlane(service)
		if s.IsAPIServer(p.Program) && setting.latenciesIn == "" {
			setting.latenciesIn, _ = k8s.LacksLatencies(p.Version)
		}
	}
	others := list.Where(s.Processes, func(p *facts.Process) bool { return s.isUnnamed(p.Program) || k8s.IsBystander(p.Program.Service) })
	setting.inBundle = setting.HasControlPlane && len(list.Distinct(others, programOfLog)) > limit.Many
	setting.HasStoreLog = hasEtcd || setting.SQL
	namesSQL := slices.ContainsFunc(s.Events.Items, func(e *facts.Event) bool { return e.Sign.Program&k8s.Kine != 0 && e.Sign.Cause == k8s.Storage })
	// Where k3s embeds etcd, etcd's lines are in its log.
	sqlByDefault := setting.Platform == k8s.K3s || setting.Platform == k8s.MicroK8s
	setting.SQL = setting.SQL || !hasEtcd && (namesSQL || sqlByDefault)
	return setting
}

func programOfLog(p *facts.Process) facts.Program { return p.Program }

func (s *Scene) isUnnamed(p facts.Program) bool {
	return !k8s.IsControlPlane(p.Service) && !k8s.IsBystander(p.Service) && !s.IsAPIServer(p)
}

// IsStray reports whether a program with no name is probably a bystander. A log
// by itself is taken for the control plane's. One of many, beside the control
// plane's own, is from a bundle of every pod's log.
func (s *Scene) IsStray(p facts.Program) bool { return s.inBundle && s.isUnnamed(p) }

// IsServer reports whether a program serves the API or is its datastore.
func (s *Scene) IsServer(p facts.Program) bool { return s.IsAPIServer(p) || IsStore(p) }

func isSQLStore(service string) bool {
	return service == k8s.ServiceKine || service == k8s.ServiceDqlite
}

// IsStore reports whether a program is the datastore.
func IsStore(p facts.Program) bool { return p.Service == k8s.ServiceEtcd || isSQLStore(p.Service) }

// StoreName returns "etcd", or "the datastore" where it is something else.
func (s Setting) StoreName() string {
	if s.SQL {
		return "the datastore"
	}
	return "etcd"
}

// MoreTimings says how to get a log that times the parts of a request.
func (s Setting) MoreTimings() string {
	if s.HasAuditLog && s.latenciesIn != "" {
		return s.moreBlocks() + " This release writes no latencies to its audit log, but " + s.latenciesIn + " does."
	}
	return s.moreBlocks()
}

func (s Setting) moreBlocks() string {
	switch {
	case s.Platform.Managed() && s.HasServerLog:
		return "The provider sets the apiserver's verbosity: give them these times and audit IDs."
	case s.Platform.Managed():
		return "Turn on the provider's export of the apiserver's log, and add it to this command."
	case !s.HasServerLog:
		return "Add the apiserver's own log to this command. From 1.31 it times requests only at `-v=2`."
	}
	return "Run the apiserver with `-v=2`, which from 1.31 it needs to time requests; `-v=3` adds queueing and auth."
}

// SeparateClusters counts the groups of apiservers whose logs are far apart in time.
func (s *Scene) SeparateClusters() int {
	times := list.Map(s.APIServers, func(server facts.Program) period.Period {
		return period.Hull(list.Map(s.LogsOf(server), coverage))
	})
	times = list.Where(times, func(at period.Period) bool { return !at.IsZero() })
	return len(period.Runs(times, limit.SeparateClusters))
}
