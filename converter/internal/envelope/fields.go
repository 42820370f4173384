package envelope

import (
	"bytes"
	"slices"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/internal/k8s"
)

// A role is what a key of a JSON record, or a column of a table, means.
type role uint8

const (
	noRole       role = iota
	roleMessage       // the line, from an export
	roleLiveLine      // the line, from a source that keeps order
	roleNested        // an object with more keys
	roleList          // an array of records
	roleTime
	roleUTCTime
	roleStdStream
	rolePartial
	roleSeverity
	roleSourceLocation
	roleSourceFile
	roleSourceLine
	roleCluster
	roleLogGroup
	roleResourceID
	roleNode
	roleNamespace
	rolePod
	roleContainer
	roleContainerID
	roleInstance
	roleLogStream
	roleProgram
	roleUnit
	roleCategory
	roleComponent
	roleOwnTime
	roleOwnMessage
	roleAuditID
	roleRenamedAuditID
	roleCloudAudit // the key of an entry of GKE's audit log
	roleDockerAttrs
	roleSternContainer
	roleAPIEvent // the key of an Event in a dump, whose message is no log line
)

var roles = func() map[string]role {
	byKey := map[string]role{}
	for r, keys := range map[role][]string{
		roleMessage:  {"message", "Message", "@message", "log_s", "textPayload", "line", "Line", "LogMessage", "LogEntry", "_raw", "body", "Body", "content", "Content"},
		roleLiveLine: {"log", "MESSAGE"},
		roleNested:   {"jsonPayload", "properties", "resource", "labels", "kubernetes", "_source", "attributes"},
		roleList:     {"events", "logEvents", "records", "results", "items", "entries", "value", "values", "result", "hits", "rows", "tables"},

		roleTime:           {"time", "Time", "timestamp", "Timestamp", "date", "Date", "_time", "__REALTIME_TIMESTAMP", "TimeGenerated [Local Time]"},
		roleUTCTime:        {"@timestamp", "TimeGenerated", "TimeGenerated [UTC]"},
		roleStdStream:      {"stream", "Stream", "stream_s"},
		rolePartial:        {"logtag", "_p", "_LINE_BREAK", "CONTAINER_PARTIAL_MESSAGE"},
		roleSeverity:       {"severity"},
		roleSourceLocation: {"sourceLocation"},
		roleSourceFile:     {"sourceLocation.file"},
		roleSourceLine:     {"sourceLocation.line"},

		roleCluster:     {"cluster", "cluster_name"},
		roleLogGroup:    {"logGroup", "logGroupName", "@log"},
		roleResourceID:  {"resourceId", "ResourceId", "_ResourceId"},
		roleNode:        {"_HOSTNAME", "nodeName", "node_name", "node", "host", "hostname", "Computer"},
		roleNamespace:   {"namespace", "namespace_name", "PodNamespace"},
		rolePod:         {"pod", "podName", "PodName", "pod_name", "pod_s"},
		roleContainer:   {"container", "ContainerName", "container_name", "CONTAINER_NAME"},
		roleContainerID: {"containerID", "CONTAINER_ID"},
		roleInstance:    {"compute.googleapis.com/resource_name", "component_location"},
		roleLogStream:   {"logStreamName", "logStream", "@logStream"},
		roleProgram:     {"SYSLOG_IDENTIFIER", "syslog_identifier"},
		roleUnit:        {"_SYSTEMD_UNIT", "unit"},
		roleCategory:    {"category", "Category"},
		roleComponent:   {"component_name", "logName"},

		roleOwnTime:        {"ts"},
		roleOwnMessage:     {"msg"},
		roleAuditID:        {"auditID"},
		roleRenamedAuditID: {"AuditId"},
		roleCloudAudit:     {"protoPayload"},
		roleDockerAttrs:    {"attrs"},
		roleSternContainer: {"containerName"},
		roleAPIEvent:       {"involvedObject"},
	} {
		for _, key := range keys {
			byKey[key] = r
		}
	}
	return byKey
}()

// roleOf also knows a key by its last part, since tables flatten nested objects
// into such columns as resource.labels.pod_name.
func roleOf(key []byte) role {
	if r := roles[string(key)]; r != noRole {
		return r
	}
	if dot := bytes.LastIndexByte(key, '.'); dot >= 0 {
		return roles[string(key[dot+1:])]
	}
	return noRole
}

// fields is what a record says. Its slices point into the record.
type fields struct {
	names
	message []byte // still quoted
	// guess is a value under an unknown key that starts as a log line does.
	guess     []byte
	stamp     Stamp
	stdStream []byte
	severity  byte
	// sourceFile and sourceLine are the place in the code that logged the message.
	sourceFile, sourceLine []byte
	seen                   uint64 // a bit for each role
	partial                bool
	ordered                bool
}

func (f *fields) has(r role) bool { return f.seen&(1<<r) != 0 }

// read takes in the members of an object, and returns the text after them.
func (f *fields) read(object []byte, depth int) []byte {
	const deepest = 3
	for {
		key, value, rest := rawjson.NextMember(object)
		if key == nil {
			return rest
		}
		object = rest
		r := roleOf(key)
		if r == roleNested && hasPrefix(value, `"{`) {
			value = rawjson.Unquote(value)
		}
		switch {
		case len(value) == 0 || string(value) == `""`:
			continue
		case (r == roleNested || r == roleStdStream) && value[0] == '{':
			if string(key) == "jsonPayload" && isOwnObject(value) {
				f.message = value
			} else if depth < deepest {
				f.read(value, depth+1)
			}
		case r == roleList && (depth > 0 || value[0] != '['):
			r = noRole
			fallthrough
		default:
			f.set(r, value)
		}
		f.seen |= 1 << r
	}
}

func (f *fields) set(r role, value []byte) {
	body := rawjson.StringBody(value)
	switch r {
	case roleMessage, roleLiveLine:
		hasNone := f.message == nil || string(f.message) == "null"
		isTextForObject := hasPrefix(f.message, "{") && value[0] == '"'
		if hasNone || isTextForObject {
			f.message, f.ordered = value, r == roleLiveLine
		}
	case roleTime, roleUTCTime, roleOwnTime:
		if f.stamp.form == noStamp {
			f.stamp = Stamp{text: body, form: localForm}
			if r == roleUTCTime {
				f.stamp.form = utcForm
			}
		}
	case roleStdStream:
		f.stdStream = body
	case rolePartial:
		f.partial = string(body) == "P" || string(body) == "line-max" || string(body) == "true"
	case roleSeverity:
		f.severity = severities[string(body)]
	case roleSourceLocation:
		for key, part := range rawjson.Members(value) {
			f.set(roles["sourceLocation."+string(key)], part)
		}
	case roleSourceFile:
		f.sourceFile = body
	case roleSourceLine:
		f.sourceLine = body
	case noRole, roleOwnMessage:
		if f.guess == nil && value[0] == '"' && isAnchor(body) {
			f.guess = value
		}
	default:
		if value[0] == '"' {
			f.name(r, rawjson.Unescape(body))
		}
	}
}

// site returns the place in the code as a klog header has it, or nil.
func (f *fields) site() []byte {
	if f.sourceFile == nil || f.sourceLine == nil {
		return nil
	}
	name := f.sourceFile[bytes.LastIndexByte(f.sourceFile, '/')+1:]
	return slices.Concat(name, []byte(":"), f.sourceLine)
}

var severities = map[string]byte{"DEBUG": 'I', "INFO": 'I', "NOTICE": 'I', "WARNING": 'W', "ERROR": 'E', "CRITICAL": 'F', "ALERT": 'F', "EMERGENCY": 'F'}

// name takes a value that says who wrote the line.
func (f *fields) name(r role, value []byte) {
	switch r {
	case roleCluster:
		f.cluster = value
	case roleLogGroup:
		if cluster := k8s.EKSCluster(string(value)); cluster != "" {
			f.cluster, f.platform = []byte(cluster), k8s.EKS
		}
	case roleResourceID:
		f.azureResource = value
	case roleNode:
		f.node = value
	case roleNamespace:
		f.namespace = value
	case rolePod:
		f.pod = value
	case roleContainer, roleSternContainer:
		f.container = value
	case roleContainerID:
		f.containerID = value
	case roleInstance:
		if f.instance == nil || len(value) > len(f.instance) { // The machine's name, over its zone's.
			f.instance = value
		}
	case roleLogStream:
		f.stream = value
	case roleProgram:
		f.program = value
	case roleCategory:
		f.program = value
		if hasPrefix(value, "kube-") {
			f.platform = k8s.AKS
		}
	case roleUnit:
		if f.program == nil {
			f.program = value
		}
	case roleComponent:
		if _, name, ok := bytes.Cut(value, []byte("container.googleapis.com%2F")); ok {
			f.component, f.platform = name, k8s.GKE
		} else if !contains(value, "/") {
			f.component = value
		}
		if string(value) == "apiserver" {
			f.platform = k8s.GKE
		}
	default:
	}
}

// isOwnObject recognises a process's own JSON whatever the order of its keys.
func isOwnObject(object []byte) bool {
	var f fields
	for key := range rawjson.Members(object) {
		f.seen |= 1 << roles[string(key)]
	}
	return f.isOwn()
}

func (f *fields) isOwn() bool {
	isLogLine := f.has(roleOwnTime) && f.has(roleOwnMessage)
	return isLogLine || f.has(roleAuditID)
}

// isDocker reports whether the record has Docker's keys and no others.
func (f *fields) isDocker() bool {
	const always, optional = 1<<roleLiveLine | 1<<roleStdStream | 1<<roleTime, 1 << roleDockerAttrs
	return f.seen&^optional == always
}

// isExport reports whether the record is a row of a query's result. Docker, the
// journal, stern, shippers and loggers write lines as they come.
func (f *fields) isExport() bool {
	isFromCloud := f.has(roleCategory) || f.has(roleUTCTime)
	isLive := f.ordered || f.has(roleSternContainer) || f.has(roleOwnMessage) || f.has(roleOwnTime)
	return isFromCloud || !isLive
}
