package request

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/spans"
)

func TestTargets(t *testing.T) {
	for uri, want := range map[string]string{
		"/api/v1/nodes":                                 "LIST nodes|/api/v1/nodes|||",
		"/api/v1/namespaces/a":                          "GET namespaces|/api/v1/namespaces/{name}|||a",
		"/api/v1/namespaces/a/status":                   "GET namespaces/status|/api/v1/namespaces/{name}/status|||a",
		"/api/v1/watch/namespaces/a/pods":               "WATCH pods|/api/v1/namespaces/{namespace}/pods||a|",
		"/api/v1/pods?watch=false":                      "LIST pods|/api/v1/pods|||",
		"/api/v1/pods?limit=1&watch=1":                  "WATCH pods|/api/v1/pods|||",
		"/api/v1/nodes/n/proxy/stats/summary":           "GET nodes/proxy|/api/v1/nodes/{name}/proxy|||n",
		"/apis/rbac.k8s.io/v1/namespaces/a/roles/x%3Ay": "GET roles|/apis/rbac.k8s.io/v1/namespaces/{namespace}/roles/{name}|rbac.k8s.io|a|x:y",
		"/apis/apps/v1":                                 "GET apis||apps||",
		"/readyz/etcd":                                  "GET readyz||||",
		"/anything/else":                                "GET||||",
	} {
		target := ParseURI(uri)
		got := fmt.Sprintf("%s|%s|%s|%s|%s", target.Title(target.Verb("get")), target.route(), target.Group, target.Namespace, target.Name)
		if got != want {
			t.Errorf("%s: got %s, want %s", uri, got, want)
		}
	}
}

// The quick tests decide the fate of nearly every line, unparsed.
func TestQuickTestsNeverDropARequestThatCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.Map(rapid.Int64Range(1, 1e9), func(n int64) time.Duration { return time.Duration(n) * time.Microsecond })
		f, took := Filter{Slow: length.Draw(t, "slow")}, length.Draw(t, "took")
		status := rapid.SampledFrom([]int{200, 404, 429, 500}).Draw(t, "status")
		agent := rapid.SampledFrom([]string{"k", `x" latency="1ms" resp=200`, `"code":200,"stage":"RequestReceived"`}).Draw(t, "agent")
		const layout = "2006-01-02T15:04:05.000000Z"
		start := time.Date(2025, time.December, 31, 23, 59, 59, 0, time.UTC)
		body := `{"requestReceivedTimestamp":"2025-01-01T00:00:00.000000Z","stageTimestamp":"2025-01-01T00:00:00.000000Z","code":200}`

		counts := took >= f.Slow || failed(status)
		for name, kept := range map[string]bool{
			"text":  f.MayKeepHTTP(fmt.Appendf(nil, `"HTTP" verb="GET" URI="/" latency="%v" userAgent=%q resp=%d`, took, agent, status)),
			"1.18":  f.MayKeepHTTP(fmt.Appendf(nil, `verb="GET" URI="/" latency=%v resp=%d UserAgent=%q`, took, status, agent)),
			"plain": f.MayKeepHTTP(fmt.Appendf(nil, `GET /: (%v) %d [%s 192.0.2.1:1]`, took, status, agent)),
			"JSON":  f.MayKeepHTTPJSON(fmt.Appendf(nil, `{"ts":1,"msg":"HTTP","latency":"%v","userAgent":%q,"resp":%d}`, took, agent, status)),
			"audit": mayKeepAudit(f, fmt.Appendf(nil,
				`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","stage":"ResponseComplete","userAgent":%q,"responseStatus":{"code":%d},"requestObject":%s,"requestReceivedTimestamp":%q,"stageTimestamp":%q}`,
				agent, status, body, start.Format(layout), start.Add(took).Format(layout))),
		} {
			plainlyFast := took < min(f.Slow/2, time.Second) && took > time.Millisecond && !failed(status)
			if counts && !kept || plainlyFast && kept {
				t.Fatalf("%s: kept is %v", name, kept)
			}
		}
	})
}

func mayKeepAudit(f Filter, line []byte) bool {
	var g Glance
	return g.AtAudit(line, new(Clock)) != Complete || f.MayKeep(g.Took, g.Status)
}

// apiserverEvent has the keys of an audit event, in the apiserver's order.
type apiserverEvent struct {
	Kind       string `json:"kind"`
	APIVersion string `json:"apiVersion"`
	AuditID    string `json:"auditID"`
	Stage      string `json:"stage"`
	URI        string `json:"requestURI"`
	Verb       string `json:"verb"`
	User       struct {
		Username string              `json:"username,omitempty"`
		Extra    map[string][]string `json:"extra,omitempty"`
	} `json:"user"`
	SourceIPs []string          `json:"sourceIPs"`
	Agent     string            `json:"userAgent,omitempty"`
	Status    map[string]any    `json:"responseStatus"`
	Body      map[string]any    `json:"requestObject,omitempty"`
	Received  string            `json:"requestReceivedTimestamp"`
	Ended     string            `json:"stageTimestamp"`
	Notes     map[string]string `json:"annotations,omitempty"`
}

// encoding/json writes the events, with texts and bodies that imitate their keys.
func TestBothReadersAgreeWithWhatWasWritten(t *testing.T) {
	awkward := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", `\`, `","userAgent":"x`, `"code":418,"stage":"Panic"`, "<a&b>"}))
	rapid.Check(t, func(t *rapid.T) {
		const layout = "2006-01-02T15:04:05.000000Z"
		began := time.UnixMicro(rapid.Int64Range(1e15, 2e15).Draw(t, "began")).UTC()
		took := time.Duration(rapid.Int64Range(0, 1e8).Draw(t, "took")) * time.Microsecond
		code := rapid.IntRange(200, 599).Draw(t, "code")
		e := apiserverEvent{
			Kind: "Event", APIVersion: "audit.k8s.io/v1", AuditID: "id", Stage: stageComplete, Verb: "list", SourceIPs: []string{"192.0.2.1"},
			URI: "/api/v1/pods?a=b&" + awkward.Draw(t, "query"), Agent: awkward.Draw(t, "agent"),
			Status:   map[string]any{"a": awkward.Draw(t, "message"), "code": code},
			Body:     map[string]any{"userAgent": "body", "verb": "x", "responseStatus": map[string]int{"code": 418}, "stageTimestamp": "x"},
			Received: began.Format(layout), Ended: began.Add(took).Format(layout), Notes: map[string]string{"a": awkward.Draw(t, "note")},
		}
		e.User.Username = awkward.Draw(t, "user")
		if e.User.Username != "" {
			e.User.Extra = map[string][]string{"userAgent": {"extra"}, "responseStatus": {"x"}}
		}
		line, _ := json.Marshal(e)
		want := fmt.Sprint(e.URI, e.User.Username, e.Agent, code, took, began.Add(took).UnixNano())

		var quick, thorough Glance
		read, err := ReadAudit(line)
		if err != nil || read.Cut || quick.AtAudit(line, new(Clock)) != Complete || !quick.atAuditNames() {
			t.Fatalf("%s was not read: %v", line, err)
		}
		var queued Event
		queued.decode(string(read.Append(nil)))
		thorough.AtEvent(&queued)
		for _, g := range []Glance{quick, thorough} {
			if got := fmt.Sprint(string(g.URI), string(g.User), string(g.Agent), g.Status, g.Took, g.Ended); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
		if !json.Valid([]byte(queued.abridged())) {
			t.Fatalf("%s is not JSON", queued.abridged())
		}
		cut := line[:rapid.IntRange(1, len(line)-1).Draw(t, "cut")]
		if read, _ := ReadAudit(cut); read != nil && (!read.Cut || read.Verb != "list" || read.User != "" && read.User != e.User.Username) {
			t.Fatalf("%s gave %+v", cut, read)
		}
	})
}

func TestEveryFormOfHTTPLogGivesTheSameKind(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		agent := rapid.SampledFrom([]string{"k/1 (linux)", `x" audit-ID="1" srcIP="`, `x\`, `x\" latency="1s`, "é"}).Draw(t, "agent")
		want := spans.RequestKind{Agent: agent, Address: "2001:db8::1", Verb: "LIST", Resource: "pods", Status: 429}
		const uri, peer = "/api/v1/pods?limit=5", "[2001:db8::1]:50122"
		for _, line := range []string{
			fmt.Sprintf(`"HTTP" verb="LIST" URI=%q latency="1.5ms" userAgent=%q audit-ID="7" srcIP=%q resp=429`, uri, agent, peer),
			fmt.Sprintf(`"HTTP" verb="GET" URI=%q latency="1.5ms" userAgent=%q srcIP=%q resp=429`, uri, agent, peer),
			fmt.Sprintf(`verb="GET" URI=%q latency=1.5ms resp=429 UserAgent=%q srcIP=%q:`, uri, agent, peer),
			fmt.Sprintf(`GET %s: (1.5ms) 429 [%s %s]`, uri, agent, peer),
			fmt.Sprintf(`{"ts":1741944413812.5,"msg":"HTTP","verb":"LIST","URI":%q,"latency":"1.5ms","userAgent":%q,"srcIP":%q,"resp":429}`, uri, agent, peer),
		} {
			var g Glance
			read := g.AtHTTPLog
			if line[0] == '{' {
				read = g.AtHTTPLogJSON
			}
			if !read([]byte(line)) || g.Took != 1500*time.Microsecond {
				t.Fatalf("%s was read as %+v", line, g)
			}
			if got := decodeKind(new(Kinds).Of(&g).text); got != want {
				t.Fatalf("%s is of the kind %+v", line, got)
			}
		}
	})
}

func TestDurationsAreReadAsGoPrintsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(0, 1e13).Draw(t, "nanoseconds"))
		if got := duration([]byte(want.String())); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestKinds(t *testing.T) {
	for request, want := range map[string]string{
		"list /api/v1/pods":                                  "LIST  pods   unpaginated",
		"GET /api/v1/namespaces/a/pods?limit=500":            "LIST  pods  a",
		"list /apis/apps/v1/deployments?limit=0":             "LIST apps deployments   unpaginated",
		"GET /api/v1/pods?watch=true":                        "WATCH  pods   long",
		"get /api/v1/namespaces/a/pods/b/log?follow=true":    "GET  pods log a long",
		"get /api/v1/namespaces/a/pods/b/log":                "GET  pods log a",
		"create /api/v1/namespaces/a/pods/b/exec?command=sh": "POST  pods exec a long",
		"APPLY /api/v1/namespaces/a/%70ods/b":                "PATCH  pods  a",
		"DELETE /api/v1/namespaces/a/pods":                   "DELETECOLLECTION  pods  a",
		"get /apis/metrics.k8s.io/v1beta1":                   "GET metrics.k8s.io /apis",
		"get /readyz/etcd?watch=1":                           "GET  /readyz",
		"get /wp-admin/login.php":                            "GET  /",
	} {
		verb, uri, _ := strings.Cut(request, " ")
		g := Glance{Verb: []byte(verb), URI: []byte(uri)}
		k := decodeKind(string(g.appendKind(nil)))
		got := strings.Join([]string{k.Verb, k.Group, k.Resource, k.Subresource, k.Namespace}, " ")
		if k.Unpaginated {
			got += " unpaginated"
		}
		if k.LongRunning {
			got += " long"
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}

func FuzzRequestLines(f *testing.F) {
	f.Add([]byte(`"HTTP" verb="GET" URI="/api/v1/pods?limit=1" latency="1.5s" userAgent="k" srcIP="[::1]:5" resp=200`))
	f.Add([]byte(`"HTTP" verb="GET" URI="/api" latency="1.5ms" userAgent="a \"b\"" audit-ID="1" srcIP="192.0.2.1:5" apf_pl="exempt" resp=200`))
	for _, length := range []string{"431.238µs", "999.999999ms", "12.5ms", "7ms", "1.2345µs"} {
		f.Add([]byte(length))
	}
	f.Add([]byte(`GET /api/v1/pods: (741.3ms) hijacked [k 192.0.2.17:50122]`))
	f.Add([]byte(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","stage":"ResponseComplete","requestURI":"/?a=b","verb":"get","user":{},` +
		`"responseStatus":{"code":500},"requestReceivedTimestamp":"2025-01-01T00:00:00.000000Z","stageTimestamp":"2025-01-01T00:00:01.000000Z"}`))
	f.Add([]byte(`{"protoPayload":{"methodName":"io.k8s.core.v1.pods.create","resourceName":"core/v1/pods/a","status":{"code":13}},"timestamp":"2025-06-01T10:00:10Z"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var g Glance
		var w BatchWriter
		added := 0
		count := func(readable bool) {
			if !readable {
				return
			}
			if kind := new(Kinds).Of(&g); kind != nil {
				w.Add(&g, kind, Hash(g.AuditID), 0)
				added++
			}
		}
		if want, err := time.ParseDuration(string(line)); err == nil && want >= 0 && duration(line) != want {
			t.Fatalf("read %v, want %v", duration(line), want)
		}
		filter := Filter{Slow: time.Second}
		if IsHTTPLog(line) {
			filter.MayKeepHTTP(line)
			count(g.AtHTTPLog(line))
		}
		filter.MayKeepHTTPJSON(line)
		count(g.AtHTTPLogJSON(line))
		count(g.AtAudit(line, new(Clock)) == Complete)
		if e, _ := ReadAudit(line); e != nil {
			if e.Ended.IsZero() && !e.Cut || e.Code < 500 && e.Message != "" {
				t.Fatalf("kept %+v", e)
			}
			g.AtEvent(e)
			count(true)
		}
		var b Batch
		b.Decode(string(w.Finish(nil, record.Place{})))
		if len(b.Requests) != added {
			t.Fatalf("%d requests came back, of %d", len(b.Requests), added)
		}
	})
}
