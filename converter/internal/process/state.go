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
		Clock:     s.Clock.Learnt,
		APIServer: s.life.APIServer, Shared: s.life.Shared, Startup: s.life.Last,
		HTTPLog: s.httpLog,
		Service: s.service, Version: s.version, Address: s.address, Host: s.host,
		Etcd:            s.etcd.Member,
		WarnsOfWebhooks: s.incidents.WarnsOfWebhooks, Overflows: s.incidents.Overflows(),
		HandedOut: s.handedOut.stored(s.Held),
	}
}

// Restore takes the State of an earlier run.
func (s *Process) Restore(stored State) {
	s.Clock.Learnt = stored.Clock
	s.life.APIServer, s.life.Last = stored.APIServer, stored.Startup
	s.life.Shared = s.life.Shared || stored.Shared
	s.httpLog = stored.HTTPLog
	s.service, s.version, s.address, s.host = stored.Service, stored.Version, stored.Address, stored.Host
	s.etcd.Member = stored.Etcd
	s.incidents.WarnsOfWebhooks = stored.WarnsOfWebhooks
	s.incidents.RecallOverflows(stored.Overflows)
	s.handedOut.recalled = slices.Clone(stored.HandedOut)
}
