package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
)

type explainFinding struct {
	Cause, Rule, Basis, Summary string
	Details                     []string
	TraceIDs                    []string `json:"trace_ids"`
}

type diagnosis struct {
	RootCause                  string `json:"root_cause"`
	Culprit, Severity, Summary string
}

type explanation struct {
	Diagnoses []diagnosis
	Findings  []explainFinding
	Startups  []struct{ Outcome string }
}

func explainLogs(t *testing.T, logs ...string) explanation {
	t.Helper()
	text, _ := harness.Run(t, append([]string{"explain"}, logs...)...)
	t.Log("\n" + text)
	stdout, _ := harness.Run(t, append([]string{"explain", "--format", "json"}, logs...)...)
	var e explanation
	if err := json.Unmarshal([]byte(stdout), &e); err != nil {
		t.Fatal(err)
	}
	return e
}

// about returns the findings that list a request.
func (e explanation) about(r harness.Response) []explainFinding {
	return slices.DeleteFunc(slices.Clone(e.Findings), func(f explainFinding) bool { return !slices.Contains(f.TraceIDs, r.TraceID()) })
}

func (e explanation) mustBlame(t *testing.T, r harness.Response, cause, words string) {
	t.Helper()
	found := e.about(r)
	if !slices.ContainsFunc(found, func(f explainFinding) bool { return f.Cause == cause && strings.Contains(f.Summary, words) }) {
		t.Errorf("request %s (status %d, %s) is in %+v; want a %s finding that says %q", r.AuditID, r.Status, r.End.Sub(r.Start), found, cause, words)
	}
}

func (e explanation) mustNotBlameStorage(t *testing.T, requests []harness.Response) {
	t.Helper()
	for _, r := range requests {
		for _, f := range e.about(r) {
			if f.Cause == "storage" && f.Basis == "inferred" {
				t.Errorf("request %s is put down to storage: %s", r.AuditID, f.Summary)
			}
		}
	}
}

// mustDiagnose checks that the worst diagnosis with this root cause names the
// culprit. A busy machine may add true diagnoses of its own.
func (e explanation) mustDiagnose(t *testing.T, rootCause, culprit string) {
	t.Helper()
	at := slices.IndexFunc(e.Diagnoses, func(d diagnosis) bool { return d.RootCause == rootCause && d.Severity != "harmless" })
	if at < 0 || e.Diagnoses[at].Culprit != culprit {
		t.Errorf("want the root cause %s and the culprit %q, but the diagnoses are %+v", rootCause, culprit, e.Diagnoses)
	}
}

// mustHave checks that some finding of a rule says all the words.
func (e explanation) mustHave(t *testing.T, rule string, words ...string) {
	t.Helper()
	for _, f := range e.Findings {
		text := f.Summary + strings.Join(f.Details, " ")
		lacksWord := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
		if f.Rule == rule && !lacksWord {
			return
		}
	}
	t.Errorf("no %s finding says %q in %+v", rule, words, e.Findings)
}

// explainTier gives a user a priority level of one seat, which queues or rejects.
func explainTier(c *harness.Cluster, user, limitResponse string) {
	const group = "/apis/flowcontrol.apiserver.k8s.io/v1"
	c.Grant(user)
	c.Create(group+"/prioritylevelconfigurations", fmt.Sprintf(`{"metadata": {"name": "tier-%s"}, "spec": {"type": "Limited",
"limited": {"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "lendablePercent": 0, "limitResponse": %s}}}`, user, limitResponse))
	c.Create(group+"/flowschemas", fmt.Sprintf(`{"metadata": {"name": %q}, "spec": {"matchingPrecedence": 500,
"priorityLevelConfiguration": {"name": "tier-%[1]s"}, "rules": [{"subjects": [{"kind": "User", "user": {"name": %[1]q}}],
"resourceRules": [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"]}]}]}}`, user))
}

func explainBurst(c *harness.Cluster, user, webhook string, n int) []harness.Response {
	responses := make([]harness.Response, n)
	var wg sync.WaitGroup
	for i := range responses {
		wg.Go(func() {
			responses[i] = c.Do(user, http.MethodPost, harness.ConfigMaps, harness.ConfigMap(fmt.Sprintf("%s-%d", user, i), webhook))
		})
	}
	wg.Wait()
	return responses
}

func TestExplainQueueing(t *testing.T) {
	c := harness.StartCluster(t, harness.ClusterOptions{
		Users: []string{"batch", "scraper"},
		Flags: []string{"-v=3", "--max-requests-inflight=100", "--max-mutating-requests-inflight=100"},
	})
	explainTier(c, "batch", `{"type": "Queue", "queuing": {"queues": 1, "handSize": 1, "queueLengthLimit": 50}}`)
	explainTier(c, "scraper", `{"type": "Reject"}`)
	// Each request holds the seat for a time that is too short to be blamed itself.
	const webhook = "hold.example.com"
	c.AddWebhook(harness.Webhook{Name: webhook, Delay: 300 * time.Millisecond})
	for _, user := range []string{"batch", "scraper"} {
		c.APIServer.WaitUntil("the level of "+user, func() error {
			c.Do(user, http.MethodGet, harness.ConfigMaps, "")
			if !strings.Contains(harness.ReadFile(t, c.APIServerLog), `apf_pl="tier-`+user) {
				return errors.New("no request has used it")
			}
			return nil
		})
	}
	queued := explainBurst(c, "batch", webhook, 10)
	rejected := slices.DeleteFunc(explainBurst(c, "scraper", webhook, 10), func(r harness.Response) bool { return r.Status != http.StatusTooManyRequests })
	c.APIServer.Stop()
	if len(rejected) == 0 {
		t.Fatal("the apiserver turned no request away")
	}

	// The last five through the one seat waited for at least five others.
	slices.SortFunc(queued, func(a, b harness.Response) int { return a.End.Compare(b.End) })
	for _, logs := range [][]string{{c.APIServerLog}, c.Logs()} {
		e := explainLogs(t, logs...)
		for _, r := range queued[5:] {
			e.mustBlame(t, r, "queue", "tier-batch")
		}
		for _, r := range rejected {
			e.mustBlame(t, r, "queue", "429")
		}
		e.mustNotBlameStorage(t, queued)
	}
	explainLogs(t, c.AuditLog).mustNotBlameStorage(t, queued)
}

func TestExplainSlowAuth(t *testing.T) {
	c := harness.NewCluster(t, harness.ClusterOptions{Users: []string{"intern"}, Flags: []string{"-v=3"}})
	reviewer := c.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review map[string]any
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		time.Sleep(1200 * time.Millisecond)
		review["status"] = map[string]any{
			"allowed": true, "authenticated": true,
			"user": map[string]any{"username": "visitor", "groups": []string{"system:masters"}},
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}))
	config := harness.WriteFile(t, c.Dir, "reviewer.json", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c",
"clusters": [{"name": "c", "cluster": {"server": %q, "certificate-authority": %q}}], "users": [{"name": "u", "user": {}}],
"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]}`, reviewer.URL, c.CertFile()))
	c.StartEtcd()
	c.StartAPIServer("--authorization-mode=Webhook", "--authorization-webhook-config-file="+config, "--authentication-token-webhook-config-file="+config)
	c.WaitReady()

	// RBAC gives the intern nothing, and the token file does not know the visitor.
	authorized := c.Do("intern", http.MethodGet, harness.ConfigMaps, "")
	authenticated := c.Do("visitor", http.MethodGet, harness.ConfigMaps, "")
	c.APIServer.Stop()
	if err := errors.Join(authorized.Err, authenticated.Err); err != nil {
		t.Fatal(err)
	}
	for _, logs := range [][]string{{c.APIServerLog}, c.Logs()} {
		e := explainLogs(t, logs...)
		e.mustBlame(t, authorized, "auth", "Authorization")
		e.mustBlame(t, authenticated, "auth", "Authentication")
	}
	explainLogs(t, c.AuditLog).mustNotBlameStorage(t, []harness.Response{authorized, authenticated})
}

func TestExplainStartWithoutEtcd(t *testing.T) {
	t.Parallel() // it waits 20 s for the apiserver to give up
	c := harness.NewCluster(t, harness.ClusterOptions{})
	nowhere := harness.FreeAddress(t)
	c.StartAPIServer("--etcd-servers=http://" + nowhere)
	if c.APIServer.Wait() == 0 {
		t.Fatal("the apiserver exited with 0")
	}
	e := explainLogs(t, c.APIServerLog)
	e.mustDiagnose(t, "etcd-unreachable", nowhere)
	e.mustHave(t, "failed-start", "died")
}

func TestExplainCrashLoop(t *testing.T) {
	c := harness.NewCluster(t, harness.ClusterOptions{})
	c.StartEtcd()
	missing := c.Dir + "/missing.yaml"
	for range 3 {
		c.StartAPIServer("--encryption-provider-config=" + missing)
		c.APIServer.Wait()
	}
	c.StartAPIServer()
	c.WaitReady()
	// No line announces readiness. The one that stands for it can come a little later.
	c.APIServer.WaitUntil("the end of the start in the log", func() error {
		if !strings.Contains(harness.ReadFile(t, c.APIServerLog), "Resetting endpoints for master service") {
			return errors.New("the endpoints have not been set")
		}
		return nil
	})
	c.APIServer.Stop()

	e := explainLogs(t, c.APIServerLog)
	e.mustDiagnose(t, "configuration", missing)
	e.mustHave(t, "crash-loop", "3 times")
	if got := fmt.Sprint(e.Startups); got != "[{died} {died} {died} {ready}]" {
		t.Errorf("startups: %s", got)
	}
}

func TestExplainCacheThatNeverSyncs(t *testing.T) {
	t.Parallel() // it lets the start hang for 15 s
	c := harness.NewCluster(t, harness.ClusterOptions{Flags: []string{"-v=2"}})
	encrypted := "--encryption-provider-config=" + harness.WriteFile(t, c.Dir, "encryption.json", `{"apiVersion": "apiserver.config.k8s.io/v1",
"kind": "EncryptionConfiguration", "resources": [{"resources": ["secrets"],
"providers": [{"aescbc": {"keys": [{"name": "k", "secret": "MDEyMzQ1Njc4OWFiY2RlZg=="}]}}]}]}`)
	c.StartEtcd()
	c.StartAPIServer(encrypted)
	c.WaitReady()
	c.Create("/api/v1/namespaces/default/secrets", `{"metadata": {"name": "locked"}}`)
	c.APIServer.Stop()

	// Without the key, the cache of secrets cannot load.
	before := len(harness.ReadFile(t, c.APIServerLog))
	c.StartAPIServer()
	c.APIServer.WaitUntil("a start that has hung for some time", func() error {
		c.Do(harness.Admin, http.MethodGet, "/readyz", "")
		_, since, _ := strings.Cut(harness.ReadFile(t, c.APIServerLog)[before:], "] informer-sync check failed: readyz")
		if tries := strings.Count(since, "cacher (secrets)"); tries < 15 { // a second apart
			return fmt.Errorf("%d tries", tries)
		}
		return nil
	})
	c.APIServer.Kill()

	e := explainLogs(t, c.APIServerLog)
	e.mustDiagnose(t, "encryption-key", "secrets")
	e.mustHave(t, "failed-start", "informer-sync")
}

func TestExplainEtcdOutage(t *testing.T) {
	c := harness.StartCluster(t, harness.ClusterOptions{Flags: []string{"-v=2"}})
	c.Etcd.Kill()
	// The first request gives up; the others wait until etcd is back.
	lost := c.Do(harness.Admin, http.MethodGet, harness.ConfigMaps+"/lost?timeout=2s", "")
	var held []harness.Response
	var wg sync.WaitGroup
	wg.Go(func() { held = explainBurst(c, harness.Admin, "", 3) })
	time.Sleep(time.Second) // so that they are slow however fast etcd starts
	c.StartEtcd()
	wg.Wait()
	c.APIServer.Stop()

	for _, logs := range [][]string{{c.APIServerLog}, c.Logs()} {
		e := explainLogs(t, logs...)
		for _, r := range append(held, lost) {
			if r.AuditID != "" { // the answer to a request that times out can be cut off
				e.mustBlame(t, r, "storage", "etcd")
			}
		}
	}
	explainLogs(t, c.Logs()...).mustDiagnose(t, "killed", "etcd")
}
