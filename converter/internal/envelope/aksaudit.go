package envelope

import (
	"encoding/json"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

// utcSuffix is what the Azure portal adds to the name of a column of times.
const utcSuffix = " [UTC]"

// auditKeys maps the columns of Azure's AKSAudit table to an audit event's keys.
var auditKeys = map[string]string{
	"Level": "level", "AuditId": "auditID", "Stage": "stage", "RequestUri": "requestURI", "Verb": "verb",
	"User": "user", "ImpersonatedUser": "impersonatedUser", "SourceIps": "sourceIPs", "UserAgent": "userAgent",
	"ObjectRef": "objectRef", "ResponseStatus": "responseStatus", "Annotations": "annotations",
	"RequestReceivedTime": "requestReceivedTimestamp", "StageReceivedTime": "stageTimestamp",
}

// restoreAuditEvent gives a row of AKSAudit the keys that Kubernetes wrote.
func restoreAuditEvent(row []byte) []byte {
	event := []byte(`{"kind":"Event","apiVersion":"audit.k8s.io/v1"`)
	for column, value := range rawjson.Members(row) {
		key := auditKeys[string(trimSuffix(column, utcSuffix))]
		if key == "" || len(value) == 0 || string(value) == `""` || string(value) == "null" {
			continue
		}
		switch key {
		case "requestReceivedTimestamp", "stageTimestamp":
			if at := readDate(rawjson.StringBody(value), true).Time; !at.IsZero() {
				value = rawjson.AppendQuoted(nil, at.Format("2006-01-02T15:04:05.000000Z"))
			}
		case "user", "impersonatedUser", "sourceIPs", "objectRef", "responseStatus", "annotations":
			if value[0] == '"' { // Azure's client and its CSV write objects as text.
				value = rawjson.Unquote(value)
				if !json.Valid(value) {
					continue
				}
			}
		}
		event = append(rawjson.AppendKey(event, key), value...)
	}
	return compactAll(append(event, '}'))
}
