package sift

import (
	"github.com/klogspan/klogspan/internal/backlog"
	"github.com/klogspan/klogspan/internal/clock"
	"github.com/klogspan/klogspan/internal/envelope"
)

// Family says which kind of log a line belongs to. One writer can mix them, as
// k3s does, but each is a stream of its own.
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

	// APIServer is true if a line is one that only a kube-apiserver prints.
	APIServer bool
	// HTTPLog is true if the writer logs every request.
	HTTPLog bool
	// Address is the first that the writer gave for itself, and Host likewise.
	Address, Host string
}
