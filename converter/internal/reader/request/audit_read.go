package request

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/klog"
	"github.com/klogspan/klogspan/converter/internal/rawjson"
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/converter/internal/redact"
	"github.com/klogspan/klogspan/converter/internal/shape"
)

const (
	stageComplete = "ResponseComplete"
	stagePanic    = "Panic"

	latencyAnnotation    = "apiserver.latency.k8s.io/"
	mutationAnnotation   = "mutation.webhook.admission.k8s.io/"
	failedOpenAnnotation = "failed-open."
)

var (
	errCutEarly = errors.New("it is cut short before it says what was asked for")
	errLacking  = errors.New("it lacks its verb or one of its times")
	errTime     = errors.New("one of its times is not in RFC 3339 form")
)

// IsAuditEvent reports whether a line of JSON is an audit event, or GKE's form of one.
func IsAuditEvent(line []byte) bool {
	if shape.StartsAuditEvent(line) {
		return true
	}
	hasItsKeys := klog.After(line, `"stageTimestamp"`) != nil && klog.After(line, `"auditID"`) != nil
	return hasItsKeys || isCloudAuditEntry(line)
}

// ReadAudit reads an event with its keys in any order. It returns nil if the
// event is not a request's last. Of an event that is cut short it takes what is
// left, and Ended is zero if that holds no times.
func ReadAudit(line []byte) (*Event, error) {
	var e Event
	var received, ended, last []byte
	for key, value := range rawjson.Members(line) {
		last = value
		if isCutString(value) {
			break
		}
		switch string(key) {
		case "protoPayload":
			return readCloudAuditEntry(line)
		case "requestReceivedTimestamp":
			received = rawjson.Plain(value)
		case "stageTimestamp":
			ended = rawjson.Plain(value)
		default:
			e.readMember(key, value)
		}
	}
	if len(last) == 0 {
		last = line
	}
	// Every value is a slice of line, so its capacity shows where it is.
	afterLast := line[cap(line)-cap(last)+len(last):]
	e.Cut = !bytes.HasPrefix(bytes.TrimLeft(afterLast, " "), []byte("}"))

	switch {
	case e.Cut && (e.Stage == "" || e.isLast() && e.Verb == ""):
		return nil, errCutEarly
	case !e.isLast():
		return nil, nil
	case e.Cut && len(ended) == 0:
		return &e, nil
	case len(received) == 0 || len(ended) == 0 || e.Verb == "":
		return nil, errLacking
	}
	e.Received, e.Ended = looseTime(received), looseTime(ended)
	if e.Received.IsZero() || e.Ended.IsZero() {
		return nil, errTime
	}
	return &e, nil
}

func (e *Event) isLast() bool { return e.Stage == stageComplete || e.Stage == stagePanic }

func isCutString(value []byte) bool {
	if !hasPrefix(value, `"`) {
		return false
	}
	body, hasQuote := bytes.CutSuffix(value[1:], []byte(`"`))
	escapes := len(body) - len(bytes.TrimRight(body, `\`))
	return !hasQuote || escapes%2 == 1
}

func (e *Event) readMember(key, value []byte) {
	switch string(key) {
	case "auditID":
		e.AuditID = e.text(value)
	case "stage":
		e.Stage = e.text(value)
	case "requestURI":
		e.RequestURI = e.text(value)
	case "verb":
		e.Verb = e.text(value)
	case "user":
		e.User = e.text(member(value, "username"))
	case "impersonatedUser":
		e.Impersonated = e.text(member(value, "username"))
	case "sourceIPs":
		for address := range rawjson.Elements(value) {
			e.SourceIP = e.text(address)
			break
		}
	case "userAgent":
		e.UserAgent = e.text(value)
	case "objectRef":
		e.ObjectName = e.text(member(value, "name"))
	case "responseStatus":
		e.Code = looseNumber(member(value, "code"))
		e.readMessage(value)
	case "annotations":
		e.readAnnotations(value)
	}
}

// readMessage leaves out the message of a refused request, which can quote the
// object that was sent.
func (e *Event) readMessage(status []byte) {
	if e.Code >= 500 {
		e.Message = e.text(member(status, "message"))
	}
}

func (e *Event) readAnnotations(object []byte) {
	const usualLayers = 8
	for key, value := range rawjson.Members(object) {
		key = rawjson.Unescape(key)
		if isWanted(key) && !isCutString(value) {
			if e.Annotations == nil {
				e.Annotations = make([]annotation, 0, usualLayers)
			}
			e.Annotations = append(e.Annotations, annotation{e.keep(key), e.text(value)})
		}
	}
	slices.SortFunc(e.Annotations, func(a, b annotation) int { return strings.Compare(a.key, b.key) })
}

func isWanted(annotation []byte) bool {
	return hasPrefix(annotation, latencyAnnotation) || hasPrefix(annotation, mutationAnnotation) || hasPrefix(annotation, failedOpenAnnotation)
}

// Withhold drops what must not leave the machine.
func (e *Event) Withhold() {
	path, query, _ := strings.Cut(e.RequestURI, "?")
	e.RequestURI = Target{Path: path, Query: redact.Query(query)}.URI()
	e.Message = record.Excerpt(e.Message)
}

// member returns the raw value of an object's key, or nil.
func member(object []byte, wanted string) []byte {
	for key, value := range rawjson.Members(object) {
		if string(key) == wanted && !isCutString(value) {
			return value
		}
	}
	return nil
}

// text is the function of that name, for what the event keeps.
func (e *Event) text(value []byte) string { return e.keep(rawjson.Plain(value)) }

// keep copies text. An event's texts share one allocation, as there are some twenty.
func (e *Event) keep(text []byte) string {
	const usualSize = 640
	if e.room.Cap() == 0 {
		e.room.Grow(usualSize)
	}
	start := e.room.Len()
	e.room.Write(text)
	return e.room.String()[start:]
}

func text(value []byte) string { return string(rawjson.Plain(value)) }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// Audit events that passed through a query tool have their numbers and times
// spelt that tool's way.

// looseNumber also reads 200.0 and "200". It returns 0 for anything else.
func looseNumber(value []byte) int {
	n, _ := strconv.Atoi(string(klog.UpTo(rawjson.Plain(value), '.')))
	return max(0, n)
}

// looseTime also reads a space for the T, an offset with no colon, epoch
// milliseconds, and no zone at all: audit times are in UTC. It returns the zero
// time for anything else, and for a time that nanoseconds from 1970 cannot hold.
func looseTime(printed []byte) time.Time {
	nanos, ok := auditTime(printed)
	if ok && len(printed) == auditTimeLen {
		return time.Unix(0, nanos).UTC()
	}
	plain := strings.Replace(string(printed), " ", "T", 1)
	t := klog.ParseTimestamp(plain)
	if t.IsZero() {
		t = klog.ParseTimestamp(plain + "Z")
	}
	if t.Year() < firstYear || t.Year() > lastYear {
		return time.Time{}
	}
	return t.UTC()
}
