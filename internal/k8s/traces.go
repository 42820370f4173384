package k8s

import (
	"strings"
	"time"

	"github.com/klogspan/klogspan/spans"
)

// BlockThreshold is the least length of a request, or of a call inside it, that prints a block.
const BlockThreshold = 500 * time.Millisecond

// A TraceRole says what a block or a nested trace stands for. An unknown one has none.
type TraceRole string

// The roles of traces.
const (
	RoleRequest TraceRole = "request"

	// The parts of a request.
	RoleStorage           TraceRole = "storage call" // to etcd, or to the watch cache in front of it
	RoleMutatingWebhook   TraceRole = "mutating webhook"
	RoleValidatingWebhook TraceRole = "validating webhook"
	RoleConversion        TraceRole = "conversion webhook"
	RoleEncryption        TraceRole = "encryption"
	RoleResponse          TraceRole = "response"

	// Work that no log ties to a request.
	RoleAuditWebhook    TraceRole = "audit webhook"
	RoleEgress          TraceRole = "egress proxy"
	RoleIPAllocation    TraceRole = "IP allocation"
	RoleInformerLoad    TraceRole = "informer load"
	RoleInformerHandler TraceRole = "informer handler"
	RoleScheduling      TraceRole = "scheduling"
	RoleIPTables        TraceRole = "iptables"
	RoleVolumeStats     TraceRole = "volume statistics"
)

// IsPart reports whether such a trace runs inside a request, unless the
// apiserver is working for itself.
func (r TraceRole) IsPart() bool {
	return r == RoleStorage || r.IsWebhook() || r == RoleEncryption || r == RoleResponse
}

// IsAdmission reports whether the trace is a call to an admission webhook.
func (r TraceRole) IsAdmission() bool { return r == RoleMutatingWebhook || r == RoleValidatingWebhook }

// IsWebhook reports whether the trace is a call to an admission or a conversion webhook.
func (r TraceRole) IsWebhook() bool { return r.IsAdmission() || r == RoleConversion }

// An Access is what a storage call does.
type Access string

// The kinds of access.
const (
	AccessGet    Access = "get"
	AccessList   Access = "list"
	AccessCreate Access = "create"
	AccessUpdate Access = "update" // reads, changes and writes; admission runs inside it
)

// A Trace says what the blocks and nested traces of one printed name are.
type Trace struct {
	// Name is the start of the printed name.
	Name string
	Role TraceRole
	// Verb is set on a request, and Access on a storage call.
	Verb   string
	Access Access
	// CallsEtcd is true of the storage calls that never answer from the watch cache.
	CallsEtcd bool
	// Service is the program that prints it, or "" if several do.
	Service string
	// Meaning is zero on a request, whose time is that of its parts.
	Meaning
}

func requestTrace(name, verb string) Trace {
	return Trace{Name: name, Role: RoleRequest, Verb: verb, Service: ServiceAPIServer}
}

func etcdCall(name string, access Access, spent string) Trace {
	t := inAPIServer(name, RoleStorage, spans.ClassStorage, spent)
	t.Access, t.CallsEtcd = access, true
	return t
}

func cacheCall(name string, access Access, spent string) Trace {
	t := etcdCall(name, access, spent)
	t.CallsEtcd = false
	return t
}

func inAPIServer(name string, role TraceRole, class spans.Class, spent string) Trace {
	return traceOf(ServiceAPIServer, name, role, class, spent)
}

func traceOf(service, name string, role TraceRole, class spans.Class, spent string) Trace {
	return Trace{Name: name, Role: role, Service: service, Meaning: Meaning{Class: class, Spent: spent}}
}

const (
	anyProgram = ""
	cacheRead  = "a read from the watch cache, which may wait for etcd or pass the read on to it"
)

// traces is searched in order.
var traces = []Trace{
	requestTrace("Get", "GET"),
	requestTrace("List", "LIST"),
	requestTrace("Create", "POST"),
	requestTrace("Update", "PUT"),
	requestTrace("Patch", "PATCH"),
	requestTrace("Delete", "DELETE"),
	requestTrace(streamingList, "WATCH"),

	etcdCall("GuaranteedUpdate etcd3", AccessUpdate, "a read, change and write in etcd; admission webhooks run inside it"),
	etcdCall("cacher.GuaranteedUpdate", AccessUpdate, "a read, change and write in etcd; admission webhooks run inside it"),
	etcdCall("Create etcd3", AccessCreate, "writing a new object to etcd"),
	etcdCall("List etcd3", AccessList, "reading a list from etcd, and decoding it"),
	etcdCall("List(recursive=", AccessList, "reading a list from etcd, and decoding it"),
	etcdCall("GetToList etcd3", AccessList, "reading an object from etcd"),
	etcdCall("Get etcd3", AccessGet, "reading an object from etcd"),
	cacheCall("cacher list", AccessList, cacheRead),
	cacheCall("cacher.GetList", AccessList, cacheRead),
	cacheCall("cacher.Watch", AccessList, "starting a watch, which waits for the watch cache to catch up with etcd"),
	cacheCall("cacher", AccessGet, cacheRead),

	inAPIServer("Call mutating webhook", RoleMutatingWebhook, spans.ClassAdmission, "a mutating admission webhook"),
	inAPIServer("Call validating webhook", RoleValidatingWebhook, spans.ClassAdmission, "a validating admission webhook"),
	inAPIServer("Call conversion webhook", RoleConversion, spans.ClassCall, "a webhook that converts a custom resource between its versions"),
	inAPIServer("SerializeObject", RoleResponse, spans.ClassResponse, "encoding the response and waiting for the client to read it"),
	inAPIServer("WatchServer.HandleHTTP", RoleResponse, spans.ClassResponse, "sending the list's objects and waiting for the client to read them"),
	inAPIServer("TransformToStorage", RoleEncryption, spans.ClassEncryption, "encrypting through the KMS plugin"),
	inAPIServer("TransformFromStorage", RoleEncryption, spans.ClassEncryption, "decrypting through the KMS plugin"),

	// Aggregated apiservers print the first two as well.
	traceOf(anyProgram, "Call Audit Events webhook", RoleAuditWebhook, spans.ClassCall, "sending audit events to their webhook"),
	traceOf(anyProgram, "Proxy via ", RoleEgress, spans.ClassCall, "connecting through the egress proxy"),
	inAPIServer("allocate dynamic ClusterIP", RoleIPAllocation, spans.ClassOther, "finding a free address for a Service"),
	traceOf(anyProgram, "Reflector ", RoleInformerLoad, spans.ClassCall, "an informer's first load from the apiserver"),
	traceOf(anyProgram, "DeltaFIFO Pop", RoleInformerHandler, spans.ClassOther, "an informer's event handlers"),
	traceOf(anyProgram, "RealFIFO Pop", RoleInformerHandler, spans.ClassOther, "an informer's event handlers"),
	traceOf(anyProgram, "processorListener handler", RoleInformerHandler, spans.ClassOther, "an informer's event handlers"),
	traceOf(anyProgram, "ThreadSafeMap Transaction", RoleInformerHandler, spans.ClassOther, "updating an informer's store"),
	traceOf(ServiceScheduler, "Scheduling", RoleScheduling, spans.ClassOther, "choosing a node for a pod"),
	traceOf(anyProgram, "iptables ", RoleIPTables, spans.ClassOther, "running iptables, and waiting for its lock"),
	traceOf(anyProgram, "Calculate volume metrics", RoleVolumeStats, spans.ClassOther, "measuring a pod's volume"),
}

// streamingList is the block of a watch that begins by sending every object. It
// ends once those are sent, so its length is a list's, though the watch goes on.
const streamingList = "WatchList"

// IsStreamingList reports whether a request's block has that printed name.
func IsStreamingList(name string) bool { return name == streamingList }

var unknownTrace Trace

var tracesByFirstByte = func() (index [256][]*Trace) {
	for i := range traces {
		first := traces[i].Name[0]
		index[first] = append(index[first], &traces[i])
	}
	return index
}()

// TraceNamed looks up a block or a nested trace by its printed name. An unknown
// name has the zero Trace. The caller must not change the result.
func TraceNamed(name string) *Trace {
	if name == "" {
		return &unknownTrace
	}
	for _, t := range tracesByFirstByte[name[0]] {
		if !strings.HasPrefix(name, t.Name) {
			continue
		}
		// A request's name is one word. Before 1.16 its URL follows.
		rest := name[len(t.Name):]
		if t.Role != RoleRequest || rest == "" || strings.HasPrefix(rest, " /") {
			return t
		}
	}
	return &unknownTrace
}

// RequestVerb returns the verb of the requests whose block has this printed
// name, or "" if such blocks are not requests.
func RequestVerb(name string) string { return TraceNamed(name).Verb }

// OwnLeaseType is the Go type in the storage call with which an apiserver renews
// its own lease. That call serves no request: the API's Endpoints are *core.Endpoints.
const OwnLeaseType = "*v1.Endpoints"
