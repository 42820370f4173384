// Package lifecycle makes a trace of each startup and each shutdown of a
// kube-apiserver, from the lines that it prints on the way.
package lifecycle

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/klogspan/klogspan/converter/internal/klog"
)

// A Marker is what a line says about the life of its process.
type Marker uint8

// The markers. A line with none has the zero Marker. Their order means nothing:
// the methods below say which belong together.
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
	syncPartlyDone // one of the caches of a wait, from 1.36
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

// isFirst reports whether a process prints the marker before any other kind.
func (m Marker) isFirst() bool { return m == Flag || m == ExternalHost || m == Version }

// isStopping reports whether the marker belongs to a shutdown.
func (m Marker) isStopping() bool {
	switch m {
	case shutdownEvent, reconcilerStopping, hooksDone, controllerStopping, stoppedListening, shutdownNote, exiting:
		return true
	}
	return false
}

const graceful = "[graceful-termination] "

// Messages whose values say what they mean:
//
//	"Build information" version="v1.38.0"
//	"Waiting" for="caches"
//	"Done waiting" for="caches" instance="SharedIndexInformer *v1.Namespace"
const buildInformation, waiting, doneWaiting = "Build information", "Waiting", "Done waiting"

// Markers match at the start of a message: several also occur inside others.
// They hold no quote, since they are also looked for in unparsed JSON.
var Markers = klog.NewTable(map[string]Marker{
	"FLAG: --": Flag,
	"external host was not specified, using ": ExternalHost,
	"Version: v":                 Version,
	buildInformation:             Version,
	"Loaded ":                    admissionLoaded,
	"Using reconciler":           reconciler,
	"Enabling API group ":        groupConsidered,
	"API group ":                 groupConsidered,
	"Adding GroupVersion ":       groupAdded,
	"Skipping API ":              groupSkipped,
	"Serving securely on ":       serving,
	"Waiting for caches to sync": syncWait,
	"Caches are synced":          syncDone,
	waiting:                      syncWait,
	doneWaiting:                  syncPartlyDone,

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
	if l.Marker != 0 && !l.meansIt() {
		l.Marker = 0
	}
	return l
}

// meansIt looks again at the lines whose first words are too common to tell.
func (l Line) meansIt() bool {
	switch strings.TrimSuffix(l.Text, l.Rest) {
	case "Loaded ":
		return strings.Contains(l.Rest, " admission controller(s)")
	case buildInformation:
		return strings.HasPrefix(l.Value("version"), "v1.")
	case waiting, doneWaiting:
		return l.Rest == "" && l.Value("for") == "caches"
	}
	return true
}

// mostStoppingLines bounds what a log that never starts again costs.
const mostStoppingLines = 100_000

// Stopping tells a sifter when every line's time matters: a shutdown lasts for as
// long as its process logs anything.
type Stopping struct{ linesLeft int }

// See takes the raw text of a line that is kept anyway.
func (s *Stopping) See(text []byte) {
	if !Markers.Has(text) {
		return
	}
	l := Read(klog.ParseMessage(string(text)))
	switch {
	case l.Marker.isFirst() || l.Marker == exiting:
		s.linesLeft = 0
	case l.Marker == reconcilerStopping || l.Marker == shutdownEvent || l.Marker == stoppedListening:
		s.linesLeft = mostStoppingLines
	}
}

// Wants reports whether the time of a line of no interest is needed.
func (s *Stopping) Wants() bool {
	if s.linesLeft == 0 {
		return false
	}
	s.linesLeft--
	return true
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
	value, isAdvertised := strings.CutPrefix(l.Rest, "advertise-address=")
	switch {
	case l.Marker == ExternalHost:
		return strings.TrimSpace(l.Rest)
	case l.Marker == Flag && isAdvertised && !strings.Contains(value, "<nil>"):
		return strings.Trim(value, `"`)
	}
	return ""
}

// Version returns the version that the line says the program has, or "".
func (l Line) Version() string {
	if l.Marker != Version {
		return ""
	}
	if l.Text == buildInformation {
		return l.Value("version")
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
// they do at -v=2 until the server is ready. The text may go on past the message.
//
//	etcd,informer-sync check failed: readyz
//	healthz check failed
func IsFailedCheck[T string | []byte](text T) bool {
	const words = " check failed"
	space := 0
	for space < len(text) && text[space] != ' ' {
		space++
	}
	if len(text)-space < len(words) || string(text[space:space+len(words)]) != words {
		return false
	}
	if string(text[:space]) == "healthz" { // before 1.20
		return true
	}
	const longestEndpoint = len(": healthz")
	rest := string(text[space+len(words) : min(len(text), space+len(words)+longestEndpoint)])
	return strings.HasPrefix(rest, ": healthz") || strings.HasPrefix(rest, ": readyz") || strings.HasPrefix(rest, ": livez")
}

// showsVerbosity reports whether the line is a flag that makes a server print blocks.
func (l Line) showsVerbosity() bool {
	if l.Marker != Flag {
		return false
	}
	name, value, _ := strings.Cut(l.Rest, "=")
	level, _ := strconv.Atoi(strings.Trim(value, `"`))
	return name == "v" && level >= 2 || name == "vmodule" && strings.Contains(value, "trace=")
}

// unnamed stands for the caches of a wait that names no controller, as many do from 1.35.
const unnamed = "unnamed"

// syncName returns whose caches a line is about.
func (l Line) syncName() string {
	name := cmp.Or(strings.TrimSpace(strings.TrimPrefix(l.Rest, " for")), l.Value("controller", "logger"), unnamed)
	// A generic Go type prints its parameters with their import paths. The first tells it apart.
	if generic, parameters, ok := strings.Cut(name, "["); ok {
		if first, _, more := strings.Cut(parameters, ","); more {
			return generic + "[" + first[strings.LastIndexByte(first, '.')+1:] + "]"
		}
	}
	return name
}
