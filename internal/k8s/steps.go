package k8s

import (
	"strings"

	"github.com/klogspan/klogspan/spans"
)

// A Meaning says what the time under a printed name really went to. A step is
// named for the instant at which it ends, so "About to X" measures what came
// before X.
type Meaning struct {
	Class spans.Class
	// Spent finishes the sentence "This time went to …".
	Spent string
	// Final is true of steps after which their trace has no real work left.
	Final bool
}

type stepRow struct {
	name  string // a prefix of the printed name
	trace string // if set, the row holds only in traces whose name starts so
	Meaning
}

// StepFetchToPatch ends each time that a patch has fetched its object: again after a write conflict.
const StepFetchToPatch = "About to apply patch"

// steps is searched in order.
var steps = []stepRow{
	{"Txn call ", "", Meaning{spans.ClassStorage, "the round trip to etcd", true}},
	{"Transaction committed", "", Meaning{spans.ClassStorage, "the round trip to etcd", true}},
	{"Get call ", "", Meaning{spans.ClassStorage, "the round trip to etcd", false}},
	{"getCurrentRV ", "", Meaning{spans.ClassStorage, "asking etcd for its current revision", false}},
	{"GetCurrentResourceVersion ", "", Meaning{spans.ClassStorage, "asking etcd for its current revision", false}},
	{"About to write a response", "Get", Meaning{spans.ClassStorage, "reading the object from etcd or the watch cache", false}},
	{"About to write a response", "", Meaning{spans.ClassOther, "preparing the response", false}},
	{"Listing from storage done", "", Meaning{spans.ClassStorage, "reading the list from etcd or the watch cache", false}},
	{"initial value restored", "", Meaning{spans.ClassStorage, "fetching and decoding the current object", false}},
	{"Retry value restored", "", Meaning{spans.ClassStorage, "fetching the object again after a write conflict", false}},
	{StepFetchToPatch, "", Meaning{spans.ClassStorage, "fetching the object to patch", false}},
	{"Transaction prepared", "", Meaning{spans.ClassMixed, "admission, validation and encoding (from 1.25: getting a lease from etcd)", false}},
	{"About to Encode", "", Meaning{spans.ClassAdmission, "applying the change: patching, admission webhooks and validation", false}},
	{"Object stored in database", "", Meaning{spans.ClassMixed, "admission, validation and the write to etcd together", false}},
	{"Write to database call ", "", Meaning{spans.ClassMixed, "admission, validation and the write to etcd together", false}},
	{"Object deleted from database", "", Meaning{spans.ClassMixed, "admission and the delete in etcd together", false}},
	{"Writing http response done", "", Meaning{spans.ClassResponse, "encoding the response and waiting for the client to read it", true}},
	{"Transformed response object", "", Meaning{spans.ClassResponse, "encoding the response and waiting for the client to read it", true}},
	{"Self-link added", "", Meaning{spans.ClassResponse, "encoding the response and waiting for the client to read it", true}},
	{"Writing initial events done", "", Meaning{spans.ClassResponse, "sending the list's objects and waiting for the client to read them", true}},
	{"About to start writing response", "", Meaning{spans.ClassSerialization, "encoding the response", false}},
	{"Write call ", "", Meaning{spans.ClassResponse, "waiting for the client to read the response", true}},
	{"Request completed", "Call conversion", Meaning{spans.ClassCall, "the call to the conversion webhook", true}},
	{"Request completed", "", Meaning{spans.ClassAdmission, "the call to the webhook", true}},
	{"Patch applied", "", Meaning{spans.ClassAdmission, "applying the webhook's patch", true}},
	{"limitedReadBody ", "", Meaning{spans.ClassUpload, "waiting for the client to send the request's body", false}},
	{"About to convert to expected version", "", Meaning{spans.ClassUpload, "parsing options (to 1.24: also reading the request's body)", false}},
	{"Conversion done", "", Meaning{spans.ClassSerialization, "decoding the request's body", false}},
	{"About to check admission control", "", Meaning{spans.ClassSerialization, "computing the patch", false}},
	{"About to store object in database", "", Meaning{spans.ClassOther, "preparing the write (in old versions: also mutating admission)", false}},
	{"About to delete object from database", "", Meaning{spans.ClassOther, "preparing the delete", false}},
	{"Decoded delete options", "", Meaning{spans.ClassSerialization, "decoding the request's body", false}},
	{"About to process Get options", "", Meaning{spans.ClassOther, "parsing options", false}},
	{"About to List from storage", "", Meaning{spans.ClassOther, "parsing options", false}},
	{"About to Get from storage", "", Meaning{spans.ClassOther, "parsing options", false}},
	{"Recorded the audit event", "", Meaning{spans.ClassOther, "copying the request for the audit log", false}},
	{"Encode ", "", Meaning{spans.ClassSerialization, "encoding the object for etcd", false}},
	{"decode ", "", Meaning{spans.ClassSerialization, "decoding etcd's answer", true}},
	{"Decode ", "", Meaning{spans.ClassSerialization, "decoding etcd's answer", true}},
	{"TransformFromStorage ", "", Meaning{spans.ClassEncryption, "decrypting the object", false}},
	{"DEK decryption ", "", Meaning{spans.ClassEncryption, "waiting for the KMS plugin to decrypt a key", false}},
	{"TransformToStorage ", "", Meaning{spans.ClassEncryption, "encrypting the object", false}},
	{"Ready", "cacher", Meaning{spans.ClassStorage, "waiting for the watch cache to load from etcd", false}},
	{"watchCache locked acquired", "", Meaning{spans.ClassCache, "waiting for the watch cache's lock", false}},
	{"watchCache fresh enough", "", Meaning{spans.ClassStorage, "waiting for the watch cache to catch up with etcd", false}},
	{"Listed ", "cacher", Meaning{spans.ClassCache, "copying objects from the watch cache", false}},
	{"Got from cache", "", Meaning{spans.ClassCache, "copying the object from the watch cache", false}},
	{"GetBy", "cacher", Meaning{spans.ClassCache, "finding objects in the watch cache", false}},
	{"GetExactSnapshot", "cacher", Meaning{spans.ClassCache, "finding objects in the watch cache", false}},
	{"GetLatestSnapshot", "cacher", Meaning{spans.ClassCache, "finding objects in the watch cache", false}},
	{"ListKeys ", "cacher", Meaning{spans.ClassCache, "copying keys from the watch cache", true}},
	{"Resized result", "", Meaning{spans.ClassCache, "making room for the result", false}},
	{"Filtered ", "cacher", Meaning{spans.ClassCache, "matching objects against the selectors", true}},
	{"Objects listed", "", Meaning{spans.ClassCall, "the list call to the apiserver, with all its pages", false}},
	{"Objects streamed", "", Meaning{spans.ClassCall, "the streaming list call to the apiserver", false}},
	{"Objects extracted", "", Meaning{spans.ClassOther, "unpacking the list", false}},
	{"SyncWith done", "", Meaning{spans.ClassOther, "filling the informer's store", false}},
	{"Snapshotting scheduler cache", "", Meaning{spans.ClassOther, "taking a snapshot of the nodes", false}},
	{"Computing predicates done", "", Meaning{spans.ClassOther, "filtering nodes", false}},
	{"Prioritizing done", "", Meaning{spans.ClassOther, "scoring nodes", false}},

	// etcd's own traces.
	{"process raft request", "", Meaning{spans.ClassStorage, "consensus and the write to disk", false}},
	{"agreement among raft nodes", "", Meaning{spans.ClassStorage, "waiting for the leader to confirm the read", false}},
	{"read index received", "", Meaning{spans.ClassStorage, "waiting for the leader to confirm the read", false}},
	{"applied index is now lower", "", Meaning{spans.ClassStorage, "waiting for earlier writes to be applied", false}},
	{"range keys from ", "", Meaning{spans.ClassStorage, "reading keys and values", false}},
}

// OfStep looks up a step by its printed name and that of the trace that holds
// it. An unknown step has the zero Meaning.
func OfStep(trace, step string) Meaning {
	if step == "" {
		return Meaning{}
	}
	for i := range steps {
		row := &steps[i]
		if row.name[0] == step[0] && strings.HasPrefix(step, row.name) && strings.HasPrefix(trace, row.trace) {
			return row.Meaning
		}
	}
	return Meaning{}
}

// IsRoundTrip reports whether a step of a call to etcd or to a webhook is the wait for its answer.
func IsRoundTrip(step string) bool {
	return strings.HasPrefix(step, "Txn call ") || strings.HasPrefix(step, "Get call ") ||
		step == "Transaction committed" || step == "Request completed"
}

// tellingSteps are those that only traces of one role have.
var tellingSteps = []struct {
	name string
	role TraceRole
}{
	{"Writing http response done", RoleRequest}, {"About to write a response", RoleRequest}, {"Listing from storage done", RoleRequest},
	{"Object stored in database", RoleRequest}, {"Object deleted from database", RoleRequest}, {"Write to database call ", RoleRequest},
	{"Transformed response object", RoleRequest}, {"Self-link added", RoleRequest}, {"limitedReadBody ", RoleRequest},
	{StepFetchToPatch, RoleRequest}, {"About to check admission control", RoleRequest}, {"Conversion done", RoleRequest},
	{"Txn call ", RoleStorage}, {"Transaction ", RoleStorage}, {"initial value restored", RoleStorage},
	{"Retry value restored", RoleStorage}, {"About to Encode", RoleStorage}, {"watchCache ", RoleStorage},
	{"Write call ", RoleResponse},
	{"Objects listed", RoleInformerLoad}, {"Objects streamed", RoleInformerLoad},
	{"Computing predicates done", RoleScheduling}, {"Prioritizing done", RoleScheduling},
}

// RoleShownBy returns the role of the traces that have a step, or "" if that does not tell.
func RoleShownBy(step string) TraceRole {
	for _, row := range tellingSteps {
		if strings.HasPrefix(step, row.name) {
			return row.role
		}
	}
	return ""
}

// OnlyComputes reports whether a step works on one object and waits for nothing,
// so that only a lack of CPU can make it slow. That holds for built-in resources
// only: for a custom one, encoding and decoding may call a conversion webhook.
func OnlyComputes(step string) bool {
	return hasAnyPrefix(step, computingSteps)
}

var computingSteps = texts{"Conversion done", "Encode ", "decode ", "Decode ", "Decoded delete options", "Recorded the audit event"}
