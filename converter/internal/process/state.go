package process

import (
	"slices"

	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/reader/etcd"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
)

// State is what a Process needs in order to go on in another run. It is stored
// in checkpoints, so its JSON must stay readable.
type State struct {
	Clock           clock.Learnt      `json:"clock,omitzero"`
	APIServer       bool              `json:"apiserver,omitempty"`
	Shared          bool              `json:"shared,omitempty"`
	HTTPLog         bool              `json:"httplog,omitempty"`
	WarnsOfWebhooks bool              `json:"warns_of_webhooks,omitempty"`
	Service         string            `json:"service,omitempty"`
	Version         string            `json:"version,omitempty"`
	Address         string            `json:"address,omitempty"`
	Host            string            `json:"host,omitempty"`
	Startup         lifecycle.Started `json:"startup,omitzero"`
	Etcd            etcd.Member       `json:"etcd,omitzero"`
	// Overflows has the open runs of incidents whose lines cannot be counted again.
	Overflows map[string]incident.Overflow `json:"overflows,omitempty"`
	// HandedOut has the span IDs of finished pieces whose first lines will be read again.
	HandedOut []string `json:"handed_out,omitempty"`
}

// State returns what the log has shown so far.
func (s *Process) State() State {
	return State{
		Clock: s.Clock.Learnt, APIServer: s.life.APIServer, Shared: s.life.Shared,
		HTTPLog: s.httpLog, WarnsOfWebhooks: s.incidents.WarnsOfWebhooks,
		Service: s.service, Version: s.version, Address: s.address, Host: s.host, Startup: s.life.Last, Etcd: s.etcd.Member,
		Overflows: s.incidents.Overflows(), HandedOut: s.handedOut.stored(s.Held),
	}
}

// Learnt is State's old name.
type Learnt = State

// Learnt is State's old name.
func (s *Process) Learnt() State { return s.State() }

// Recall is Restore's old name.
func (s *Process) Recall(l State) { s.Restore(l) }

// Restore takes the State of an earlier run.
func (s *Process) Restore(l State) {
	s.Clock.Learnt = l.Clock
	s.life.APIServer, s.life.Last = l.APIServer, l.Startup
	s.life.Shared = s.life.Shared || l.Shared
	s.httpLog = l.HTTPLog
	s.service, s.version, s.address, s.host = l.Service, l.Version, l.Address, l.Host
	s.etcd.Member = l.Etcd
	s.incidents.WarnsOfWebhooks = l.WarnsOfWebhooks
	s.incidents.RecallOverflows(l.Overflows)
	s.handedOut.recalled = slices.Clone(l.HandedOut)
}
