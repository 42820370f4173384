package spans

// Kind says what a span was made from. It is exported as KeyKind.
type Kind string

// The kinds of span.
const (
	KindBlock    Kind = "block"    // a Trace[…] block
	KindNested   Kind = "nested"   // a trace nested in a block
	KindStep     Kind = "step"     // a printed step
	KindRequest  Kind = "request"  // a slow or failed request in an audit log or httplog
	KindEtcd     Kind = "etcd"     // a slow operation in the datastore's own log
	KindStartup  Kind = "startup"  // the start of a process
	KindShutdown Kind = "shutdown" // the stop of a process
	KindPhase    Kind = "phase"    // a part of a startup, a shutdown or a burst
	KindIncident Kind = "incident" // a notable thing outside any other span

	KindDiagnosis Kind = "diagnosis" // one root cause, with all that it explains
	KindFinding   Kind = "finding"   // one episode of a symptom, under its diagnosis
	KindVictim    Kind = "victim"    // one of the worst-hit requests, under its finding
)

// Class says where time went. It is exported as KeyClass. The list may grow.
type Class string

// The classes of time.
const (
	ClassStorage       Class = "storage"       // waiting for etcd, or for a cache that waits for it
	ClassCache         Class = "cache"         // copying and filtering in the watch cache
	ClassAdmission     Class = "admission"     // admission webhooks and validation
	ClassSerialization Class = "serialization" // encoding, decoding and patching
	ClassEncryption    Class = "encryption"    // encryption at rest
	ClassResponse      Class = "response"      // writing the response, and waiting for its reader
	ClassUpload        Class = "upload"        // reading the request's body
	ClassQueue         Class = "queue"         // waiting in priority and fairness
	ClassAuth          Class = "auth"          // authentication, impersonation and authorization
	ClassCall          Class = "call"          // a call to another server
	ClassMixed         Class = "mixed"         // admission and storage, which the log does not tell apart
	ClassOther         Class = "other"         // known, and none of the above
)

// Inferred is a set of facts about a span that were worked out rather than
// printed. It is exported as KeyInferred.
type Inferred uint8

// The facts that can be inferred. Year and zone are marked when they are a
// guess, not when the input shows them.
const (
	InferredStart Inferred = 1 << iota
	InferredEnd
	InferredParent
	InferredYear
	InferredZone
)

var inferredNames = [...]string{"start", "end", "parent", "year", "zone"}

// Names lists the facts in the set, as KeyInferred spells them.
func (i Inferred) Names() []string {
	var names []string
	for bit, name := range inferredNames {
		if i&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}
