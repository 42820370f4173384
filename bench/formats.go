//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// A format appends what a log says of one request.
type format func(out []byte, t *traffic, r *request) []byte

func header(out []byte, at time.Time, source string) []byte {
	return headerAt(out, 'I', at, source)
}

func headerAt(out []byte, severity byte, at time.Time, source string) []byte {
	return append(at.AppendFormat(append(out, severity), "0102 15:04:05.000000"), "       1 "+source+"] "...)
}

func busyLines(out []byte, t *traffic, r *request) []byte {
	if t.chance(shortDenyShare) {
		out = append(header(out, r.end, "node_authorizer.go:224"),
			`"NODE DENY" err="unknown node 'worker-1' cannot get configmap shop/settings"`+"\n"...)
	}
	if t.chance(longDenyShare) {
		out = fmt.Appendf(header(out, r.end, "node_authorizer.go:290"),
			`NODE DENY: 'worker-1' &authorizer.AttributesRecord{User:(*user.DefaultInfo)(0xc00%07x), Verb:%q, Namespace:"shop", `+
				`APIGroup:%q, APIVersion:"v1", Resource:%q, Subresource:"", Name:%q, ResourceRequest:true, Path:%q, `+
				`FieldSelectorRequirements:fields.Requirements(nil), FieldSelectorParsingErr:error(nil), `+
				`LabelSelectorRequirements:labels.Requirements(nil), LabelSelectorParsingErr:error(nil)}`+"\n",
			r.blockID>>4, r.verb, r.group, r.resource, r.name, r.path())
	}
	if t.chance(otherShare) {
		out = fmt.Appendf(header(out, r.end, "apf_controller.go:493"),
			`"Update CurrentCL" plName=%q seatDemandHighWatermark=22 seatDemandAvg=%v fairFrac=0 currentCL=22 backstop=false`+"\n",
			r.level, t.random.Float64())
	}
	if r.slow() {
		out = blockLines(out, t, r)
	}
	return fmt.Appendf(header(out, r.end, "httplog.go:134"),
		`"HTTP" verb="%s" URI="%s%s" latency="%s" userAgent="%s" audit-ID="%s" srcIP="10.0.0.7:%d" apf_pl="%s" apf_fs="%s" `+
			`apf_iseats=1 apf_fseats=0 apf_additionalLatency="0s" apf_execution_time="%s" resp=%d`+"\n",
		r.method, r.path(), r.query, r.latency, r.agent, r.auditID, r.port, r.level, r.schema,
		r.latency-t.between(100*time.Microsecond, 250*time.Microsecond), r.status)
}

func blockLines(out []byte, _ *traffic, r *request) []byte {
	const clock = "15:04:05.000"
	total := r.latency - 300*time.Microsecond
	inner := total.Milliseconds() - 2
	began, ended := r.end.Add(-total+time.Millisecond).Format(clock), r.end.Add(-time.Millisecond).Format(clock)
	out = header(out, r.end, "trace.go:236")
	line := func(format string, args ...any) {
		out = append(fmt.Appendf(fmt.Appendf(out, "Trace[%d]: ", r.blockID), format, args...), '\n')
	}
	line(`%q accept:application/json, */*,audit-id:%s,client:10.0.0.7,api-group:%s,api-version:v1,name:%s,subresource:,namespace:shop,`+
		`protocol:HTTP/2.0,resource:%s,scope:resource,url:%s,user-agent:%s,verb:%s (%s) (total time: %dms):`,
		r.block, r.auditID, r.group, r.name, r.resource, r.path(), r.agent, r.method,
		r.end.Add(-total).Format("02-Jan-2006 "+clock), total.Milliseconds())
	key := fmt.Sprintf("audit-id:%s,key:/%s/shop/%s", r.auditID, r.resource, r.name)
	switch r.block {
	case "Get", "Delete":
		line(`["cacher.Get" %s,resource-version: %dms (%s)]`, key, inner, began)
	case "List":
		line(`["List(recursive=true) etcd3" %s,resourceVersion:,resourceVersionMatch:,limit:500,continue: %dms (%s)]`, key, inner, began)
	case "Create":
		line(`["Create etcd3" %s,type:*core.Pod,resource:pods %dms (%s)`, key, inner, began)
		line(` ---"Txn call succeeded" %dms (%s)]`, inner, ended)
	default:
		line(`["GuaranteedUpdate etcd3" %s,type:*unstructured.Unstructured,resource:%s %dms (%s)`, key, r.resource, inner, began)
		line(` ---"Txn call completed" %dms (%s)]`, inner, ended)
		line(`---"Object stored in database" %dms (%s)`, inner, ended)
	}
	line("[%s] [%[1]s] END", total)
	return out
}

func auditLine(out []byte, _ *traffic, r *request) []byte {
	const micros = "2006-01-02T15:04:05.000000Z"
	var failure, latencies string
	if r.status == 404 {
		failure = fmt.Sprintf(`"status":"Failure","message":"%s \"%s\" not found","reason":"NotFound","details":{"name":"%[2]s","kind":"%[1]s"},`,
			r.resource, r.name)
	}
	if r.message != "" {
		failure = fmt.Sprintf(`"status":"Failure","message":%q,`, r.message)
	}
	if r.slow() {
		latencies = fmt.Sprintf(`"apiserver.latency.k8s.io/etcd":"%s","apiserver.latency.k8s.io/response-write":"1.563µs",`+
			`"apiserver.latency.k8s.io/serialize-response-object":"100.929µs","apiserver.latency.k8s.io/total":"%s",`,
			r.latency-2*time.Millisecond, r.latency)
	}
	return fmt.Appendf(out, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%s","stage":"ResponseComplete",`+
		`"requestURI":"%s%s","verb":"%s","user":{"username":"%s","uid":"uid-%s","groups":["shop","system:authenticated"]},`+
		`"sourceIPs":["10.0.0.7"],"userAgent":"%s","objectRef":{"resource":"%s","namespace":"shop","name":"%s","apiGroup":"%s","apiVersion":"v1"},`+
		`"responseStatus":{"metadata":{},%s"code":%d},"requestReceivedTimestamp":"%s","stageTimestamp":"%s","annotations":{%s`+
		`"authorization.k8s.io/decision":"allow","authorization.k8s.io/reason":`+
		`"RBAC: allowed by ClusterRoleBinding \"shop\" of ClusterRole \"cluster-admin\" to Group \"shop\""}}`+"\n",
		r.auditID, r.path(), strings.ReplaceAll(r.query, "&", `\u0026`), r.verb, r.user, r.level, r.agent, r.resource, r.name, r.group,
		failure, r.status, r.start().Format(micros), r.end.Format(micros), latencies)
}

func auditLineOfNewUser(out []byte, t *traffic, r *request) []byte {
	stranger := *r.client
	stranger.user = fmt.Sprintf("system:serviceaccount:jobs:runner-%d", t.count)
	r.client = &stranger
	return auditLine(out, t, r)
}

// A wrapper appends one line, with its newline, as a container runtime stores it.
type wrapper func(out, line []byte, at time.Time) []byte

func plain(out, line []byte, _ time.Time) []byte { return append(out, line...) }

func cri(out, line []byte, at time.Time) []byte {
	return append(append(at.AppendFormat(out, time.RFC3339Nano), " stderr F "...), line...)
}

func docker(out, line []byte, at time.Time) []byte {
	buffer := bytes.NewBuffer(out)
	_ = json.NewEncoder(buffer).Encode(struct { // strings and times always encode
		Log    string    `json:"log"`
		Stream string    `json:"stream"`
		Time   time.Time `json:"time"`
	}{string(line), "stderr", at})
	return buffer.Bytes()
}
