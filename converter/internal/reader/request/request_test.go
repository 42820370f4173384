package request

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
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
			"audit": f.MayKeepAudit(fmt.Appendf(nil,
				`{"kind":"Event","stage":"ResponseComplete","userAgent":%q,"responseStatus":{"code":%d},"requestObject":%s,"requestReceivedTimestamp":%q,"stageTimestamp":%q}`,
				agent, status, body, start.Format(layout), start.Add(took).Format(layout))),
		} {
			if plainlyFast := took < min(f.Slow/2, time.Second) && took > time.Millisecond && !failed(status); counts && !kept || plainlyFast && kept {
				t.Fatalf("%s: kept is %v", name, kept)
			}
		}
	})
}

func FuzzRequestLines(f *testing.F) {
	f.Add([]byte(`"HTTP" verb="GET" URI="/api/v1/pods?limit=1" latency="1.5s" userAgent="k" resp=200`))
	f.Add([]byte(`GET /api/v1/pods: (741.3ms) hijacked [k 192.0.2.17:50122]`))
	f.Add([]byte(`{"kind":"Event","stage":"Panic","verb":"get","requestURI":"/?a=b","requestReceivedTimestamp":"2025-01-01T00:00:00.000000Z","stageTimestamp":"2025-01-01T00:00:01.000000Z"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		filter := Filter{Slow: time.Second}
		if IsHTTPLog(line) {
			filter.MayKeepHTTP(line)
			parseHTTPLog(string(line))
		}
		filter.MayKeepHTTPJSON(line)
		filter.MayKeepAudit(line)
		if e, _ := filter.ReadAudit(line); e != nil && (e.Ended.IsZero() || e.ResponseStatus.Code < 500 && e.ResponseStatus.Message != "") {
			t.Fatalf("kept %+v", e)
		}
	})
}
