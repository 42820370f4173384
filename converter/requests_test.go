package converter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

var began = time.Date(2025, time.March, 14, 9, 0, 0, 0, time.UTC)

const podPath = "/api/v1/namespaces/shop/pods/p"

func TestWhichRequestsBecomeSpans(t *testing.T) {
	var audit, httplog string
	for i, c := range []struct {
		uri    string
		took   time.Duration
		status int
	}{
		{"/api/v1/fast/a", 499 * time.Millisecond, 200}, {"/api/v1/slow/a", 500 * time.Millisecond, 200},
		{"/api/v1/missing/a", time.Millisecond, 404}, {"/api/v1/throttled/a", time.Millisecond, 429}, {"/api/v1/broken/a", time.Microsecond, 503},
		{"/api/v1/watched?watch=true", time.Hour, 200}, {podPath + "/exec?command=sh", time.Hour, 101},
		{podPath + "/log?follow=true", time.Hour, 200}, {podPath + "/log", time.Second, 200},
		{"/apis/vms.example.com/v1/vms/a/console", time.Hour, 101}, {"/api/v1/proxy/nodes/n/logs", time.Hour, 200},
	} {
		audit += auditEvent(uuid(i), c.uri, began.Add(-c.took), c.took, c.status, "")
		httplog += klogLines(fmt.Sprintf(`I0314 09:00:00 "HTTP" verb="GET" URI=%q latency="%v" userAgent="kubectl" audit-ID=%q srcIP="192.0.2.1:5" resp=%d`+"\n",
			c.uri, c.took, uuid(i), c.status))
	}
	for _, logs := range [][]string{{audit}, {httplog}, {httplog, audit}} {
		r := convertLogs(t, in2025, logs...)
		expectList(t, "roots", r.rootNames(), "GET broken", "GET pods/log", "GET slow", "GET throttled")
		expect(t, "a 503", r.one(t, "GET broken").Error, "503 Service Unavailable")
		expect(t, "a 429", r.one(t, "GET throttled").Error, "")
		expect(t, "trace ID", r.one(t, "GET slow").trace.ID.String(), strings.ReplaceAll(uuid(1), "-", ""))
		expect(t, "all", len(convertLogs(t, converter.Options{Slow: -1, Year: 2025}, logs...).traces), 11)
		expect(t, "at 400 ms", len(convertLogs(t, converter.Options{Slow: 400 * time.Millisecond, Year: 2025}, logs...).traces), 5)
	}
}

func TestHTTPLogOfEveryVersion(t *testing.T) {
	for _, line := range []string{
		klogLines(`I0314 09:00:01 GET /api/v1/pods?limit=500: (741.3ms) 200 [report/v0.3 (linux/amd64) [2001:db8::1]:50122]`),
		klogLines(`I0314 09:00:01 verb="GET" URI="/api/v1/pods?limit=500" latency=741.3ms resp=200 UserAgent="report/v0.3 (linux/amd64)" srcIP="[2001:db8::1]:50122":`),
		klogLines(`I0314 09:00:01 "HTTP" verb="LIST" URI="/api/v1/pods?limit=500" latency="741.3ms" userAgent="report/v0.3 (linux/amd64)" srcIP="[2001:db8::1]:50122" resp=200`),
		`{"ts":1741942801000,"msg":"HTTP","v":3,"verb":"LIST","URI":"/api/v1/pods?limit=500","latency":"741.3ms","userAgent":"report/v0.3 (linux/amd64)","srcIP":"[2001:db8::1]:50122","resp":200}`,
	} {
		s := convertLogs(t, in2025, line+"\n").one(t, "LIST pods")
		expectTime(t, "start", s.Start, "2025-03-14T09:00:00.2587Z")
		expectAttributes(t, s, map[attribute.Key]string{
			"http.request.method": "GET", "url.query": "limit=500", "http.response.status_code": "200",
			"user_agent.original": "report/v0.3 (linux/amd64)", "network.peer.address": "2001:db8::1", "network.peer.port": "50122",
		})
	}
}

func TestAllLogsOfARequestMakeOneTrace(t *testing.T) {
	// The request timed out after a second, and its handler went on for two more.
	audit := strings.Replace(auditEvent(uuid(1), podPath, began.Add(400*time.Microsecond), time.Second, 504, ""), "}\n",
		`,"annotations":{"apiserver.latency.k8s.io/etcd":"900ms","failed-open.validating.webhook.admission.k8s.io/round_0_index_0":"v.example.com"}}`+"\n", 1)
	log := klogLines(`
I0314 08:00:00 external host was not specified, using 192.0.2.5
F0314 08:00:01 stop
E0314 09:00:01.0005 timeout or abort while handling: method=GET URI="`+podPath+`" audit-ID="`+uuid(1)+`"
I0314 09:00:01.0006 "HTTP" verb="GET" URI="`+podPath+`" latency="1s" userAgent="kubectl" audit-ID="`+uuid(1)+`" srcIP="192.0.2.1:5" apf_pl="workload-low" apf_fs="sa" fl_priorityandfairness="150ms" resp=504
`) + requestBlock(1, uuid(1), podPath, began, 3*time.Second)

	r := convertLogs(t, converter.Options{}, audit, log)
	expectList(t, "roots", r.rootNames(), "GET pods", "fatal error", "startup")
	request, block := r.one(t, "GET pods"), r.one(t, "Get pods")
	expectAttributes(t, request, map[attribute.Key]string{
		"user.name": "ada", "http.response.status_code": "504", "error.type": "timeout", "service.instance.id": "192.0.2.5",
		"klogspan.field.apf_pl": "workload-low", "klogspan.field.apf_fs": "sa", "klogspan.webhooks_failed_open": `["v.example.com"]`,
		"klogspan.latency.etcd_ms": "900", "klogspan.latency.apf-queue-wait_ms": "150",
	})
	expect(t, "the block's length", block.Duration(), 3*time.Second)
	expectTime(t, "its start, shifted", block.Start, "2025-03-14T09:00:00.0004Z")
	expect(t, "the request's end", request.End, block.End)
	expect(t, "inferred", request.Inferred, spans.InferredEnd)
	if len(request.Events) != 1 || request.Events[0].Name != "request timed out" {
		t.Errorf("got events %v, want the timeout", request.Events)
	}
}

func TestReusedAndMalformedAuditIDs(t *testing.T) {
	for _, id := range []string{uuid(1), "my-own-id", "00000000-0000-0000-0000-000000000000"} {
		var log, audit string
		for i, c := range []struct {
			path  string
			after time.Duration
		}{{"/api/v1/nodes/a", 0}, {"/api/v1/pods/b", 100 * time.Millisecond}, {"/api/v1/pods/b", 400 * time.Millisecond}, {"/api/v1/nodes/a", 3 * time.Second}} {
			log += requestBlock(i, id, c.path, began.Add(c.after), time.Second)
			audit += auditEvent(id, c.path, began.Add(c.after), time.Second+time.Millisecond, 200, "")
		}
		requests := convertLogs(t, in2025, log, audit).ofKind(spans.KindRequest)
		expect(t, id+" requests", len(requests), 4)
		for i, s := range requests {
			if len(s.Children) != 1 || s.Children[0].Value(spans.KeyBlockID).AsString() != fmt.Sprint(i) {
				t.Errorf("%s: request %d does not have its own block alone", id, i)
			}
			expect(t, id+" shares a trace", s.trace.ID == requests[0].trace.ID, i == 0 || id == uuid(1))
		}
	}
}

func TestServersStayApart(t *testing.T) {
	var logs []string
	for i := range 2 {
		logs = append(logs,
			klogLines(fmt.Sprintf("I0314 08:00:0%d external host was not specified, using 192.0.2.%[1]d\n", i))+requestBlock(i, uuid(i), podPath, began, time.Second),
			auditEvent(uuid(i), podPath, began, time.Second, 200, "")+auditEvent(uuid(10+i), "/readyz", began.Add(time.Minute), time.Millisecond, 500, ""))
	}
	requests := convertLogs(t, converter.Options{}, logs...).ofKind(spans.KindRequest)
	expect(t, "requests", len(requests), 4)
	for _, s := range requests {
		expect(t, s.Name+"'s server", s.text("service.instance.id"), "192.0.2."+s.text(spans.KeyAuditID)[35:])
	}
}

func separateBlock(id int, name, fields, start string, ms int) string {
	at, _ := time.Parse("15:04:05.000", start)
	return klogLines(fmt.Sprintf("I0314 %s Trace[%d]: %q %s (14-Mar-2025 %s) (total time: %dms):\nTrace[%[2]d]: [%[6]dms] [%[6]dms] END\n",
		at.Add(time.Duration(ms)*time.Millisecond).Format("15:04:05.000"), id, name, fields, start, ms))
}

func TestBlocksPrintedApart(t *testing.T) {
	const leases = "url:/apis/coordination.k8s.io/v1/namespaces/a/leases/"
	r := convertLogs(t, in2025,
		// 1.25: the audit ID says so.
		separateBlock(1, "Create etcd3", "audit-id:"+uuid(1)+",key:/pods/shop/p,type:*core.Pod", "09:00:00.001", 900)+
			separateBlock(2, "Create", "url:/api/v1/namespaces/shop/pods,user-agent:k,audit-id:"+uuid(1), "09:00:00.000", 59000)+
			// Earlier: one request fits.
			separateBlock(3, "GuaranteedUpdate etcd3", "type:*core.Node", "09:01:00.001", 900)+
			separateBlock(4, "Update", leases+"x", "09:01:00.000", 902)+
			separateBlock(5, "Patch", "url:/api/v1/nodes/n", "09:01:00.000", 903)+
			// Two fit.
			separateBlock(6, "GuaranteedUpdate etcd3", "type:*coordination.Lease", "09:02:00.101", 900)+
			separateBlock(7, "Update", leases+"x", "09:02:00.100", 902)+
			separateBlock(8, "Update", leases+"y", "09:02:00.000", 1003))
	blocks := map[string]found{}
	for _, s := range r.ofKind(spans.KindBlock) {
		blocks[s.text(spans.KeyBlockID)] = s
	}
	expect(t, "traces", len(r.traces), 7)
	expect(t, "the storage block's parent", blocks["1"].trace.Root, blocks["2"].Span)
	links := blocks["3"].Links
	if len(links) != 1 || links[0].Span != blocks["5"].ID || links[0].Trace != blocks["5"].trace.ID || links[0].Attributes[1].Key != spans.KeyInferred {
		t.Errorf("got links %v, want an inferred one to the Patch", links)
	}
	expect(t, "links back", len(blocks["5"].Links), 1)
	expect(t, "where two fit, the closer one", blocks["6"].Links[0].Span, blocks["7"].ID)
}

func TestNothingSecretLeaves(t *testing.T) {
	const exec = podPath + "/exec?command=echo&command=SECRET&container=web&token=SECRET"
	logs := []string{
		auditEvent(uuid(1), exec, began, time.Second, 500, `"requestObject":{"stage":"x","data":"SECRET"},"responseObject":{"data":"`+strings.Repeat("SECRET", 1<<20)+`"},`) +
			strings.Replace(auditEvent(uuid(2), podPath+"?continue=SECRET", began, time.Second, 422, ""), `"code"`, `"message":"Invalid value: SECRET","code"`, 1),
		klogLines(`
I0314 09:00:00 FLAG: --oidc-client-secret="SECRET"
I0314 09:00:00.1 external host was not specified, using 192.0.2.5
E0314 09:00:01 timeout or abort while handling: method=POST URI="` + exec + `" audit-ID="` + uuid(3) + `"
E0314 09:00:02 "Timeout or abort while handling" method="POST" URI="` + exec + `" auditID="` + uuid(4) + `"
E0314 09:00:03 apiserver panic'd on POST ` + exec + `
W0314 09:00:04 Failed calling webhook, failing closed w: Post "https://user:SECRET@w/?key=SECRET": EOF
I0314 09:00:05 "HTTP" verb="CONNECT" URI="` + exec + `" latency="1s" userAgent="k" audit-ID="` + uuid(5) + `" srcIP="192.0.2.1:5" resp=500 addedInfo="SECRET"
I0314 09:00:06 POST ` + exec + `: (1s) 500 [k 192.0.2.1:5]
I0314 09:00:07 Trace[1]: "Get" url:` + podPath + ` (14-Mar-2025 09:00:06.000) (total time: 1000ms):
Trace[1]: ---"Write call failed" err:Get "https://node` + exec + `": EOF 999ms (09:00:06.999)
Trace[1]: [1s] [1s] END
`),
		`{"level":"warn","ts":"2025-03-14T09:00:01Z","caller":"etcdserver/util.go:1","msg":"apply request took too long","took":"1s","prefix":"","request":"header:<ID:1 > put:<key:\"/registry/secrets/a/b\" value:\"SECRET\" >","response":"size:5"}
time="2025-03-14T09:00:02Z" level=info msg="Slow SQL (started: 2025-03-14 09:00:01 +0000 UTC m=+1) (total time: 1s): INSERT INTO kine(name) values(?) : [[/registry/secrets/a/b 1 SECRET]]"
`,
	}
	r := convertLogs(t, in2025, logs...)
	expect(t, "traces", len(r.traces), 12)
	for _, s := range r.where(func(s *spans.Span) bool { return s.Origin != nil }) {
		if shown := exported(s.trace) + strings.Join(s.Origin.Text, "\n"); strings.Contains(shown, "SECRET") {
			t.Errorf("%s gives away a secret: %.3000s", s.Name, shown)
		}
	}
	expect(t, "the harmless part", r.named("GET pods/exec")[0].text("url.query"), "container=web")
}

func TestAuditEventsFromQueryTools(t *testing.T) {
	event := auditEvent(uuid(1), podPath, began, time.Millisecond, 503, "")
	want := convertLogs(t, converter.Options{}, event).exported()
	expect(t, "traces", len(want), 1)
	for _, change := range [][]string{{":503", ":503.0"}, {":503", `:"503"`}, {"14T09", "14 09"}, {`0Z"`, `0+0000"`}, {"14T09", "14 09", `0Z"`, `0"`}} {
		expectList(t, change[1], convertLogs(t, converter.Options{}, strings.NewReplacer(change...).Replace(event)).exported(), want...)
	}
}

func TestDamagedAuditEventsAreCounted(t *testing.T) {
	event := auditEvent(uuid(1), podPath, began, time.Second, 200, "")
	r := convertLogs(t, converter.Options{}, event+event[:len(event)/2]+"\n"+strings.Replace(event, "ResponseComplete", "RequestReceived", 1))
	expect(t, "traces", len(r.traces), 1)
	expect(t, "unreadable", r.stats.Unreadable, 1)
	expect(t, "said where", len(r.said) == 1 && strings.HasPrefix(r.said[0], "input0.log:2: "), true)
}

func TestAuditBatchesOutOfOrder(t *testing.T) {
	var log string
	events := make([]string, 40)
	for i := range events {
		at := began.Add(time.Duration(i) * time.Second)
		log += requestBlock(i, uuid(i), podPath, at, time.Second)
		events[(i+20)%40] = auditEvent(uuid(i), podPath, at, time.Second, 200, "")
	}
	expect(t, "traces", len(convertLogs(t, converter.Options{}, log, strings.Join(events, "")).traces), 40)
}
