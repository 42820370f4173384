package request

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

// An Event is all that klogspan keeps of an audit event. Bodies are never read
// into it, so they reach neither the scratch space nor a span.
type Event struct {
	AuditID, Stage, RequestURI, Verb string
	User, Impersonated               string
	// SourceIP is the first of the event's sourceIPs.
	SourceIP, UserAgent string
	// ObjectName is the name of a created object, which the URL lacks.
	ObjectName string
	Code       int
	Message    string
	// Received is zero if the log does not say how long the request took.
	Received, Ended time.Time
	// Annotations are sorted by key.
	Annotations []annotation
	// Cut is true if the end of the event was lost. If its times went with it,
	// Ended is a neighbour's.
	Cut bool
	// noQuery is true if the log leaves out every URL's query.
	noQuery bool
	// room holds the texts above while the event is read.
	room strings.Builder
}

type annotation struct{ key, value string }

func (e *Event) texts() [10]*string {
	return [...]*string{
		&e.AuditID, &e.Stage, &e.RequestURI, &e.Verb, &e.User, &e.Impersonated, &e.SourceIP, &e.UserAgent, &e.ObjectName, &e.Message,
	}
}

// Append encodes the event as the text of a record, for FromAudit. The form is
// private to one run.
func (e *Event) Append(b []byte) []byte {
	for _, text := range e.texts() {
		b = appendText(b, *text)
	}
	var cut, received int64
	if e.Cut {
		cut = 1
	}
	if !e.Received.IsZero() {
		received = e.Received.UnixNano()
	}
	for _, n := range [...]int64{int64(e.Code), cut, received, e.Ended.UnixNano(), int64(len(e.Annotations))} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	for _, a := range e.Annotations {
		b = appendText(appendText(b, a.key), a.value)
	}
	return b
}

func (e *Event) decode(encoded string) {
	d := decoder(encoded)
	for _, text := range e.texts() {
		*text = d.text()
	}
	e.Code, e.Cut = int(d.number()), d.number() == 1
	if received := d.number(); received != 0 {
		e.Received = time.Unix(0, received).UTC()
	}
	e.Ended = time.Unix(0, d.number()).UTC()
	e.Annotations = make([]annotation, d.number())
	for i := range e.Annotations {
		e.Annotations[i] = annotation{key: d.text(), value: d.text()}
	}
}

// abridged returns what was kept of the event, in the form in which it was logged.
func (e *Event) abridged() string {
	var scratch [1024]byte
	b := rawjson.AppendQuoted(append(scratch[:0], `{"auditID":`...), e.AuditID)
	add := func(before, value, after string) {
		if value != "" {
			b = append(rawjson.AppendQuoted(append(b, before...), value), after...)
		}
	}
	add(`,"stage":`, e.Stage, "")
	add(`,"requestURI":`, e.RequestURI, "")
	add(`,"verb":`, e.Verb, "")
	add(`,"user":{"username":`, e.User, "}")
	add(`,"impersonatedUser":{"username":`, e.Impersonated, "}")
	add(`,"sourceIPs":[`, e.SourceIP, "]")
	add(`,"userAgent":`, e.UserAgent, "")
	add(`,"objectRef":{"name":`, e.ObjectName, "}")
	if e.Code != 0 {
		b = strconv.AppendInt(append(b, `,"responseStatus":{"code":`...), int64(e.Code), 10)
		add(`,"message":`, e.Message, "")
		b = append(b, '}')
	}
	if !e.Received.IsZero() {
		b = e.Received.AppendFormat(append(b, `,"requestReceivedTimestamp":"`...), time.RFC3339Nano)
		b = append(e.Ended.AppendFormat(append(b, `","stageTimestamp":"`...), time.RFC3339Nano), '"')
	}
	separator := `,"annotations":{`
	for _, a := range e.Annotations {
		b = rawjson.AppendQuoted(append(b, separator...), a.key)
		b = rawjson.AppendQuoted(append(b, ':'), a.value)
		separator = ","
	}
	if len(e.Annotations) > 0 {
		b = append(b, '}')
	}
	return string(append(b, '}'))
}
