// Package lifecycle makes a trace of each startup and each shutdown of a
// kube-apiserver, from the lines that it prints on the way.
package lifecycle

import (
	"cmp"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// A Marker is what a line says about the life of its process.
type Marker uint8

// The markers, in their usual order. A line with no marker has the zero Marker.
const (
	Flag         Marker = iota + 1 // FLAG: --name="value", at -v=1
	ExternalHost                   // comes before Version
	Version
	admissionLoaded
	reconciler
	groupConsidered // enabled or not, before any is installed
	groupAdded
	groupSkipped
	serving
	syncWait
	syncDone
	crdWait
	crdDone
	flowWait
	flowDone
	priorityClassCreated
	priorityClassesDone
	roleCreated
	endpointsReset
	note // worth an event, but no sign of progress

	shutdownEvent
	reconcilerStopping
	hooksDone
	controllerStopping
	stoppedListening
	shutdownNote
	exiting
)

const graceful = "[graceful-termination] "

// Markers match at the start of a message: several also occur inside others.
// They hold no quote, since they are also looked for in unparsed JSON.
var Markers = klog.NewTable(map[string]Marker{
	"FLAG: --": Flag,
	"external host was not specified, using ": ExternalHost,
	"Version: v":                 Version,
	"Loaded ":                    admissionLoaded,
	"Using reconciler":           reconciler,
	"Enabling API group ":        groupConsidered,
	"API group ":                 groupConsidered,
	"Adding GroupVersion ":       groupAdded,
	"Skipping API ":              groupSkipped,
	"Serving securely on ":       serving,
	"Waiting for caches to sync": syncWait,
	"Caches are synced":          syncDone,

	"waiting for initial CRD sync":                         crdWait,
	"initial CRD sync complete":                            crdDone,
	"Starting API Priority and Fairness config controller": flowWait,
	"Running API Priority and Fairness config worker":      flowDone,
	"created PriorityClass ":                               priorityClassCreated,
	"all system priority classes are created":              priorityClassesDone,
	"created clusterrole":                                  roleCreated,
	"created role":                                         roleCreated,
	"Resetting endpoints for master service ":              endpointsReset,
	"quota admission added evaluator for":                  note,
	"allocated clusterIPs":                                 note,

	graceful + "shutdown event":                            shutdownEvent,
	"Shutting down kubernetes service endpoint reconciler": reconcilerStopping,
	graceful + "RunPreShutdownHooks has completed":         hooksDone,
	graceful + "pre-shutdown hooks completed":              hooksDone,
	"Shutting down ":                              controllerStopping,
	"Stopped listening on ":                       stoppedListening,
	graceful + "in-flight ":                       shutdownNote,
	graceful + "active watch":                     shutdownNote,
	graceful + "not going to wait":                shutdownNote,
	graceful + "audit backend shutdown completed": shutdownNote,
	graceful + "apiserver is exiting":             exiting,
})

// A Line is a message, and what it marks.
type Line struct {
	klog.Message
	Marker Marker
	// Rest is the text after the marker's words.
	Rest string
}

// Read finds the marker of a message.
func Read(m klog.Message) Line {
	l := Line{Message: m}
	l.Marker, l.Rest = Markers.Find(m.Text)
	if l.Marker == admissionLoaded && !strings.Contains(l.Rest, " admission controller(s)") {
		l.Marker = 0
	}
	return l
}

// OnlyAPIServer reports whether kube-apiserver alone prints the line. Other
// servers print flags, versions and cache syncs too.
func (l Line) OnlyAPIServer() bool {
	switch l.Marker {
	case ExternalHost, reconciler, priorityClassesDone, endpointsReset, reconcilerStopping:
		return true
	case Flag:
		return strings.HasPrefix(l.Rest, "endpoint-reconciler-type=")
	}
	return false
}

// Address returns the address that the line says the apiserver has, or "".
func (l Line) Address() string {
	if l.Marker == ExternalHost {
		return strings.TrimSpace(l.Rest)
	}
	if value, ok := strings.CutPrefix(l.Rest, "advertise-address="); ok && l.Marker == Flag {
		if address := strings.Trim(value, `"`); address != "<nil>" {
			return address
		}
	}
	return ""
}

// Version returns the version that the line says the program has, or "".
func (l Line) Version() string {
	if l.Marker != Version {
		return ""
	}
	version, _, _ := strings.Cut(l.Rest, " ")
	return "v" + version
}

// GroupVersion returns the API group and version that the line says were
// installed. The core group prints as nothing, and pasting drops its space.
func (l Line) GroupVersion() (group, version string, ok bool) {
	words := strings.Fields(strings.TrimSuffix(l.Rest, "to ResourceManager"))
	switch {
	case l.Marker != groupAdded || len(words) == 0:
		return "", "", false
	case len(words) == 1:
		return "core", words[0], true
	}
	return words[0], words[1], true
}

// IsNote reports whether the line is an event on whatever span is open.
func (l Line) IsNote() bool { return l.Marker == note }

// FailedChecks returns the checks in "etcd,informer-sync check failed: readyz".
func (l Line) FailedChecks() []string {
	if l.Marker != 0 || !IsFailedCheck(l.Text) {
		return nil
	}
	checks, _, _ := strings.Cut(l.Text, " ")
	return strings.Split(checks, ",")
}

// IsFailedCheck reports whether a message says that health checks failed, as
// they do at -v=2 until the server is ready. Before 1.20 it names no check.
func IsFailedCheck[T string | []byte](text T) bool {
	const words = " check failed"
	for i := range len(text) {
		if text[i] == ' ' {
			return len(text)-i >= len(words) && string(text[i:i+len(words)]) == words
		}
	}
	return false
}

// syncName returns whose caches a line is about.
func (l Line) syncName() string {
	name := cmp.Or(strings.TrimSpace(strings.TrimPrefix(l.Rest, " for")), l.Value("controller", "logger"), "unnamed")
	// A generic Go type prints its parameters with their import paths. The first tells it apart.
	if generic, parameters, ok := strings.Cut(name, "["); ok {
		if first, _, more := strings.Cut(parameters, ","); more {
			return generic + "[" + first[strings.LastIndexByte(first, '.')+1:] + "]"
		}
	}
	return name
}
