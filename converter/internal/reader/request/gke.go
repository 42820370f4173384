package request

import (
	"net/http"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

// GKE gives its audit log only as Cloud Audit Log entries:
//
//	{"protoPayload":{"serviceName":"k8s.io","methodName":"io.k8s.core.v1.pods.create",
//	  "resourceName":"core/v1/namespaces/ci/pods/job-0","authenticationInfo":{"principalEmail":"alice"},
//	  "requestMetadata":{"callerIp":"192.0.2.7","callerSuppliedUserAgent":"kubectl/v1"},"status":{"code":13}},
//	 "operation":{"id":"…","first":true,"last":true},"timestamp":"2025-06-01T10:00:10.000000Z"}
//
// An entry has no query, a gRPC status in place of the HTTP one, and one time,
// which is taken as the request's end. Its labels are the event's annotations,
// so only a slow request can show its length.

func isCloudAuditEntry(line []byte) bool {
	return klog.After(line, `"protoPayload"`) != nil && hasPrefix(member(member(line, "protoPayload"), "methodName"), `"io.k8s.`)
}

// httpStatus is Google's own mapping of gRPC codes, from google/rpc/code.proto.
var httpStatus = [...]int{200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401}

func readCloudAuditEntry(line []byte) (*Event, error) {
	e := Event{Stage: stageComplete, noQuery: true}
	for key, value := range rawjson.Members(line) {
		switch string(key) {
		case "protoPayload":
			e.readPayload(value)
		case "timestamp":
			e.Ended = looseTime(rawjson.Plain(value))
		case "labels":
			e.readAnnotations(value)
		case "operation":
			e.AuditID = e.text(member(value, "id"))
			// A watch or an exec has one entry as it begins, and one as it ends.
			if text(member(value, "first")) == "true" && text(member(value, "last")) != "true" {
				return nil, nil
			}
		}
	}
	if e.Verb == "" || e.Ended.IsZero() {
		return nil, errLacking
	}
	for _, a := range e.Annotations {
		took, err := time.ParseDuration(a.value)
		if a.key == latencyAnnotation+"total" && err == nil {
			e.Received = e.Ended.Add(-took)
		}
	}
	return &e, nil
}

func (e *Event) readPayload(payload []byte) {
	var resource string
	e.Code = http.StatusOK // JSON leaves out a status whose code is 0
	for key, value := range rawjson.Members(payload) {
		switch string(key) {
		case "methodName":
			method := text(value)
			e.Verb = method[strings.LastIndexByte(method, '.')+1:]
		case "resourceName":
			resource = text(value)
		case "authenticationInfo":
			e.User = e.text(member(value, "principalEmail"))
		case "requestMetadata":
			e.SourceIP, e.UserAgent = e.text(member(value, "callerIp")), e.text(member(value, "callerSuppliedUserAgent"))
		case "status":
			e.Code = 0
			if code := looseNumber(member(value, "code")); code < len(httpStatus) {
				e.Code = httpStatus[code]
			}
			e.readMessage(value)
		}
	}
	e.RequestURI = pathOfResource(resource)
	// The entry names the object that was created, where the URL named its collection.
	target := ParsePath(e.RequestURI)
	if e.Verb == "create" && target.Name != "" && target.Subresource == "" {
		e.ObjectName, e.RequestURI = target.Name, strings.TrimSuffix(e.RequestURI, "/"+target.Name)
	}
}

// pathOfResource turns "core/v1/pods" into "/api/v1/pods", and "readyz" into "/readyz".
func pathOfResource(name string) string {
	first, rest, _ := strings.Cut(name, "/")
	switch {
	case first == "core":
		return "/api/" + rest
	case wellKnownPaths[first] || !strings.HasPrefix(rest, "v"):
		return "/" + name
	}
	return "/apis/" + name
}
