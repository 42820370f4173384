package harness

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"
)

// A Response is what a client saw of one request.
type Response struct {
	Status     int
	Body       string
	AuditID    string
	Start, End time.Time
	// Err is nil only if the status was 2xx.
	Err error
}

// TraceID returns the ID that klogspan gives the request's trace.
func (r Response) TraceID() string { return strings.ReplaceAll(r.AuditID, "-", "") }

// Do makes a request as user, the last part of whose name is also its user agent.
// The body is JSON or YAML; a PATCH is a merge patch. Any goroutine may call Do.
func (c *Cluster) Do(user, method, path, body string) Response {
	return c.send(c.client, user, method, path, body)
}

func (c *Cluster) send(client *http.Client, user, method, path, body string) (r Response) {
	r.Start = time.Now()
	defer func() { r.End = time.Now() }()
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Response{Err: err}
	}
	request.Header.Set("Authorization", "Bearer "+Token(user))
	request.Header.Set("User-Agent", user[strings.LastIndexByte(user, ':')+1:]+"/v1.0")
	request.Header.Set("Content-Type", "application/yaml")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := client.Do(request)
	if r.Err = err; err != nil {
		return r
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	r.Status, r.Body, r.AuditID, r.Err = response.StatusCode, string(text), response.Header.Get("Audit-Id"), err
	if r.Status/100 != 2 {
		r.Err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	return r
}

// Create posts an object as Admin, or fails the test.
func (c *Cluster) Create(path, object string) Response {
	c.t.Helper()
	r := c.Do(Admin, http.MethodPost, path, object)
	must(c.t, r.Err)
	return r
}

// ConfigMaps is the path of the ConfigMaps in the default namespace.
const ConfigMaps = "/api/v1/namespaces/default/configmaps"

// ConfigMap returns an empty ConfigMap. The named webhook, if any, is called for it.
func ConfigMap(name, webhook string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "labels": {"webhook": %q}}}`, name, webhook)
}

// Grant gives one of ClusterOptions.Users every right.
func (c *Cluster) Grant(user string) {
	c.t.Helper()
	c.Create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", fmt.Sprintf(`{
"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": %q},
"roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}, "subjects": [{"kind": "User", "name": %[1]q}]}`, user))
	Eventually(c.t, user+"'s rights", func() error { return c.Do(user, http.MethodGet, ConfigMaps, "").Err })
}

// A Webhook is a validating admission webhook that allows all, after a delay.
type Webhook struct {
	// Name is a domain name, such as policy.example.com.
	Name  string
	Delay time.Duration
	// Timeout is how long the apiserver waits, in whole seconds. Zero means 10 s.
	Timeout time.Duration
	// FailOpen lets a request pass when the call fails.
	FailOpen bool
}

// AddWebhook serves and registers a webhook for the ConfigMaps made with its
// name, and waits until it is in force. Close the server to make it unreachable.
func (c *Cluster) AddWebhook(hook Webhook) *httptest.Server {
	c.t.Helper()
	var called atomic.Bool
	server := c.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct {
			Request struct {
				UID    string
				DryRun bool
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		called.Store(true)
		if !review.Request.DryRun {
			select {
			case <-time.After(hook.Delay):
			case <-r.Context().Done():
			}
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
"response": {"uid": %q, "allowed": true}}`, review.Request.UID)
	}))
	policy, timeout := "Fail", 10
	if hook.FailOpen {
		policy = "Ignore"
	}
	if hook.Timeout != 0 {
		timeout = int(hook.Timeout.Seconds())
	}
	authority := base64.StdEncoding.EncodeToString([]byte(ReadFile(c.t, c.CertFile())))
	c.Create("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", fmt.Sprintf(`{
"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": %q},
"webhooks": [{"name": %[1]q, "clientConfig": {"url": %q, "caBundle": %q}, "failurePolicy": %q, "timeoutSeconds": %d,
  "admissionReviewVersions": ["v1"], "sideEffects": "None", "objectSelector": {"matchLabels": {"webhook": %[1]q}},
  "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["configmaps"]}]}]}`,
		hook.Name, server.URL, authority, policy, timeout))
	Eventually(c.t, hook.Name, func() error {
		if err := c.Do(Admin, http.MethodPost, ConfigMaps+"?dryRun=All", ConfigMap("probe", hook.Name)).Err; err != nil || called.Load() {
			return err
		}
		return fmt.Errorf("%s was not called", hook.Name)
	})
	return server
}

// CertFile names the PEM file of the certificate that the apiserver, and every
// server from ServeTLS, presents.
func (c *Cluster) CertFile() string { return c.identity.CertFile }

// ServeTLS starts a server for the apiserver to call, such as an authorizer.
func (c *Cluster) ServeTLS(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = c.identity.ServerConfig()
	server.StartTLS()
	c.t.Cleanup(server.Close)
	return server
}
