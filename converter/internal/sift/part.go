package sift

import (
	"cmp"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/backlog"
	"github.com/klogspan/klogspan/converter/internal/clock"
	"github.com/klogspan/klogspan/converter/internal/envelope"
	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/reader/block"
	"github.com/klogspan/klogspan/converter/internal/reader/incident"
	"github.com/klogspan/klogspan/converter/internal/reader/lifecycle"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/shape"
	"github.com/klogspan/klogspan/internal/k8s"
)

// Family says which kind of log a line belongs to. One writer can mix them, as
// k3s does, but each is a lane of its own.
type Family string

// The families of log. They are stored.
const (
	Klog  Family = "klog"
	Audit Family = "audit"
	Etcd  Family = "etcd"
)

// A Part holds the lines of interest that one writer wrote in one input, in one
// family, and what they show about it.
type Part struct {
	Writer    *envelope.Writer
	Family    Family
	Queue     *backlog.Queue
	Timeline  clock.Timeline
	Sightings Sightings
	Extent    Extent
	Requests  Requests

	// APIServer is true if a line is one that only a kube-apiserver prints.
	APIServer bool
	// Shared is true if k3s's own lines show that its components log here together.
	Shared bool
	// Service is the program that the first telling line points to.
	Service string
	// HTTPLog is true if the writer logs every request.
	HTTPLog bool
	// Address is the first that the writer gave for itself, and Host likewise.
	Address, Host string
}

// identify notes what a line shows about its writer, so that the lines before
// it can be given the same name.
func (p *Part) identify(r *record.Record, text []byte) {
	switch {
	case r.Kind == record.Message && r.Severity == 'I':
		l := lifecycle.Read(klog.ParseMessage(string(text)))
		p.APIServer = p.APIServer || l.OnlyAPIServer()
		p.Address = cmp.Or(p.Address, l.Address())
		p.Shared = p.Shared || strings.Contains(l.Version(), "k3s")
		p.Service = cmp.Or(p.Service, incident.ServiceOf(l.Message))
	case p.Service != "":
	case r.Kind == record.HTTP:
		p.Service = k8s.ServiceAPIServer
	case r.Kind == record.BlockLine && shape.IsBlockHeader(text):
		p.Service = block.ServiceOf(string(klog.UpTo(klog.After(text, `"`), '"')))
	}
}
