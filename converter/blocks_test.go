package converter_test

import (
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

func expectAttributes(t *testing.T, s found, want map[attribute.Key]string) {
	t.Helper()
	for key, value := range want {
		expect(t, s.Name+" "+string(key), s.text(key), value)
	}
}

// The webhook really ran for 300 ms, inside the storage call that prints beside it.
var patchBlock = klogLines(`
I0602 11:00:01.1005 Trace[7]: "Patch" accept:application/json, */*,audit-id:` + uuid(7) + `,client:2001:db8::1,api-group:apps,api-version:v1,name:web,subresource:scale,namespace:shop,protocol:HTTP/2.0,resource:deployments,scope:resource,url:/apis/apps/v1/namespaces/shop/deployments/web/scale,user-agent:Mozilla/5.0 (KHTML, like Gecko),audit-id:false,verb:DELETE,verb:APPLY (02-Jun-2024 11:00:00.000) (total time: 1100ms):
Trace[7]: ["GuaranteedUpdate etcd3" audit-id:` + uuid(7) + `,key:/deployments/shop/web,type:*apps.Deployment,resource:deployments.apps 1098ms (11:00:00.002)
Trace[7]:  ---"About to Encode" 603ms (11:00:00.606)
Trace[7]:  ---"Txn call failed" err:rpc error: code = Unavailable,desc:etcdserver: request timed out 394ms (11:00:01.000)]
Trace[7]: ["Call mutating webhook" configuration:c,webhook:inject.example.com,resource:apps/v1, Resource=deployments,subresource:,operation:UPDATE,UID:u 1095ms (11:00:00.005)]
Trace[7]: [1.100301774s] [1.100301774s] END
`)

func TestBlockAttributes(t *testing.T) {
	r := convertLogs(t, converter.Options{Zone: time.UTC}, patchBlock)
	block := r.one(t, "Patch deployments/scale")
	expect(t, "trace ID", block.trace.ID.String(), strings.ReplaceAll(uuid(7), "-", ""))
	expectAttributes(t, block, map[attribute.Key]string{
		"klogspan.name": "Patch", "klogspan.block.id": "7", "audit-id": uuid(7), "client.address": "2001:db8::1",
		"klogspan.field.accept": "application/json, */*", "network.protocol.version": "2",
		"user_agent.original": "Mozilla/5.0 (KHTML, like Gecko),audit-id:false,verb:DELETE",
		"klogspan.field.verb": "APPLY", "http.request.method": "PATCH", "klogspan.field.api-version": "v1",
		"http.route": "/apis/apps/v1/namespaces/{namespace}/deployments/{name}/scale", "error.type": "timeout",
		"service.name": "kube-apiserver", "service.instance.id": "input0.log",
	})
	expect(t, "class", block.Class, spans.ClassAdmission)
	expect(t, "unattributed", block.Unattributed(), 102301774*time.Nanosecond)

	const cause = "rpc error: code = Unavailable,desc:etcdserver: request timed out"
	expect(t, "the step's error", r.one(t, "storage: Txn call failed").Error, cause)
	expect(t, "the block's error", block.Error, cause)
	expect(t, "the other step's error", r.one(t, "admission: About to Encode").Error, "")

	webhook := r.one(t, "Call mutating webhook")
	expectTime(t, "the webhook's end", webhook.End, "2024-06-02T11:00:00.606Z")
	expect(t, "inferred", webhook.Inferred, spans.InferredEnd)
	expectAttributes(t, webhook, map[attribute.Key]string{
		"klogspan.field.resource": "apps/v1, Resource=deployments", "klogspan.field.webhook": "inject.example.com", "klogspan.printed_ms": "1095",
	})
	expectTime(t, "the storage call's end", r.one(t, "GuaranteedUpdate etcd3").End, "2024-06-02T11:00:01Z")
}

func TestStepClocks(t *testing.T) {
	for name, c := range map[string]struct{ header, step, end, want string }{
		"zeroed seconds":              {"0608 21:14:43.549|08-Jun-2021 21:14:41.330|2218", "2216ms (21:14:00.548)", "2.2189s", "2021-06-08T21:14:43.548Z"},
		"zeroed seconds, next minute": {"0608 21:15:03.342|08-Jun-2021 21:14:58.702|4640", "4636ms (21:15:00.341)", "4.6402s", "2021-06-08T21:15:03.341Z"},
		"real zero seconds":           {"0608 21:15:02.702|08-Jun-2021 21:14:58.702|4000", "1636ms (21:15:00.341)", "4.0002s", "2021-06-08T21:15:00.341Z"},
		"midnight":                    {"0609 00:00:01.702|08-Jun-2021 23:59:58.702|3000", "2999ms (00:00:01.701)", "3.0002s", "2021-06-09T00:00:01.701Z"},
		"days":                        {"0610 10:00:05.000|08-Jun-2021 10:00:00.000|172805000", "172804000ms (10:00:04.500)", "48h0m5s", "2021-06-10T10:00:04.5Z"},
	} {
		t.Run(name, func(t *testing.T) {
			h := strings.Split(c.header, "|")
			r := convertLogs(t, converter.Options{}, klogLines("I"+h[0]+` Trace[1]: "Work" (`+h[1]+") (total time: "+h[2]+"ms):\n"+
				`Trace[1]: ---"part" `+c.step+"\nTrace[1]: ["+c.end+"] ["+c.end+"] END\n"))
			expectTime(t, "the step's end", r.one(t, "part").End, c.want)
		})
	}
}

func TestOldBlocksHaveGeneralNames(t *testing.T) {
	var log string
	for i, name := range []string{
		"Get /api/v1/namespaces/shop/pods/p", "GuaranteedUpdate etcd3: *core.Pod", "List etcd3: key=/pods, limit: 0", "Scheduling shop/p", "Create /apis/x.io/v1/things",
	} {
		log += klogLines(`I0305 14:2` + string(rune('0'+i)) + `:12 Trace[1]: "` + name + `" (started: 2019-03-05 14:2` + string(rune('0'+i)) + `:11 +0000 UTC) (total time: 1s):
Trace[1]: [900ms] [800ms] Writing http response done count:9
`)
	}
	r := convertLogs(t, converter.Options{}, log)
	expectList(t, "roots", r.rootNames(), "Create things", "Get pods", "GuaranteedUpdate etcd3", "List etcd3", "Scheduling")
	expect(t, "the scheduler's service", r.one(t, "Scheduling").text("service.name"), "kube-scheduler")
	step := r.one(t, "Get pods").Children[0]
	expectTime(t, "a step's start", step.Start, "2019-03-05T14:20:11.1Z")
	expect(t, "its count", step.Value("klogspan.field.count").AsInt64(), 9)
}

func TestDamageThatLosesNothing(t *testing.T) {
	want := convertLogs(t, converter.Options{}, patchBlock).exported()
	lines := strings.SplitAfter(patchBlock, "\n")
	var doubled string
	for _, line := range lines {
		doubled += line + line
	}
	for name, texts := range map[string][]string{
		"every line twice":               {doubled},
		"the block twice":                {patchBlock + patchBlock},
		"in two files":                   {patchBlock, patchBlock},
		"also cut at the bottom":         {strings.Join(lines[:3], ""), patchBlock},
		"also cut at the top":            {patchBlock, strings.Join(lines[2:], "")},
		"a step wrapped":                 {strings.Replace(patchBlock, "request timed", "request ti\nmed", 1)},
		"wrapped at a lost space":        {strings.Replace(patchBlock, "(total time: ", "(total time:\n", 1)},
		"stamped minutes later":          {"2024-06-02T11:07:00Z " + strings.Join(lines[:len(lines)-1], "2024-06-02T11:07:00Z ")},
		"a much earlier line in between": {lines[0] + klogLines("I0602 09:00:00 other\n") + strings.Join(lines[1:], "")},
		"a line in between":              {lines[0] + klogLines("I0602 11:00:01.2 other\n") + strings.Join(lines[1:], "")},
	} {
		sources := []converter.Source{{Name: "input0.log"}, {Name: "input0.log"}}
		expectList(t, name, convertSources(t, converter.Options{}, sources, texts).exported(), want...)
	}
}

func TestLinesCutByAPager(t *testing.T) {
	var log string
	for line := range strings.Lines(patchBlock) {
		if len(line) > 160 {
			line = line[:160] + ">\n"
		}
		log += line
	}
	r := convertLogs(t, converter.Options{}, log)
	block := r.one(t, "Patch")
	expect(t, "incomplete", block.Incomplete, true)
	expect(t, "length", block.Duration(), 1100301774*time.Nanosecond)
	expect(t, "audit ID", block.text(spans.KeyAuditID), uuid(7))
	expect(t, "unreadable", r.stats.Unreadable, 2)
	expect(t, "said", strings.Contains(strings.Join(r.said, "\n"), "input0.log:2: a line of a Trace block is cut short"), true)
}

func TestInvalidUTF8BecomesValid(t *testing.T) {
	// convertLogs validates. The second name is valid text that unquotes to invalid.
	r := convertLogs(t, converter.Options{}, strings.NewReplacer("Mozilla", "\xff", "About to Encode", `\xfe`).Replace(patchBlock))
	expect(t, "user agent", r.one(t, "Patch deployments/scale").text("user_agent.original")[:len("�/")], "�/")
	r.one(t, "�")
}

// These blocks are written from the source of 1.37.
func TestStreamingListsAndDecryption(t *testing.T) {
	r := convertLogs(t, in2025, klogLines(`
I0314 09:00:43 Trace[1]: "WatchList" url:/api/v1/pods (14-Mar-2025 09:00:00.000) (total time: 43000ms):
Trace[1]: ["WatchServer.HandleHTTP" method:GET 42990ms (09:00:00.010)
Trace[1]:  ---"Writing initial events done" 42989ms (09:00:42.999)]
Trace[1]: [43s] [43s] END
I0314 09:01:03 Trace[2]: "Get" url:/api/v1/namespaces/a/secrets/b (14-Mar-2025 09:01:00.000) (total time: 3000ms):
Trace[2]: ["Get etcd3" key:/secrets/a/b 2999ms (09:01:00.001)
Trace[2]:  ---"TransformFromStorage succeeded" 2990ms (09:01:02.999)]
Trace[2]: [3s] [3s] END
`))
	list := r.block(t, 1)
	expect(t, "a streaming list is long-running", list.Value("klogspan.long_running").AsBool(), false)
	expect(t, "its class", list.Class, spans.ClassResponse)
	expect(t, "a read's class", r.block(t, 2).Class, spans.ClassEncryption)
}

func TestAListsTokenIsWithheld(t *testing.T) {
	r := convertLogs(t, in2025, separateBlock(1, "List etcd3", "key:/pods,limit:500,continue:SECRET", "09:00:00.000", 900)+klogLines(`
I0314 09:01:01 Trace[2]: "List" url:/api/v1/pods (14-Mar-2025 09:01:00.000) (total time: 1000ms):
Trace[2]: ["List(recursive=true) etcd3" key:/pods,limit:500,continue:SECRET 999ms (09:01:00.001)]
Trace[2]: [1s] [1s] END
`))
	for _, s := range r.ofKind(spans.KindBlock) {
		expect(t, s.Name+" shows it", strings.Contains(exported(s.trace)+strings.Join(s.Origin.Text, ""), "SECRET"), false)
	}
	expect(t, "blocks", len(r.traces), 2)
}
