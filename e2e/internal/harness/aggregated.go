package harness

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// An AggregatedAPI is an extension server, such as metrics-server, with one
// resource that has no objects.
type AggregatedAPI struct {
	// Name is that of its APIService, and Path lists its resource.
	Name, Path string

	groupVersion string
	hung         atomic.Bool
}

// AddAggregatedAPI serves and registers version v1 of an API group, and waits
// until every node passes requests on to it.
func (p *ControlPlane) AddAggregatedAPI(group string) *AggregatedAPI {
	p.t.Helper()
	api := &AggregatedAPI{Name: "v1." + group, Path: "/apis/" + group + "/v1/readings", groupVersion: group + "/v1"}
	first, service := p.Nodes[0], strings.ReplaceAll(group, ".", "-")
	address, err := url.Parse(first.ServeTLS(api).URL)
	must(p.t, err)
	p.t.Cleanup(func() { api.Hang(false) })

	// An ExternalName keeps the apiservers on loopback. They would dial a cluster IP.
	first.Create("/api/v1/namespaces/default/services", fmt.Sprintf(`{"metadata": {"name": %q},
"spec": {"type": "ExternalName", "externalName": %q}}`, service, address.Hostname()))
	first.Create("/apis/apiregistration.k8s.io/v1/apiservices", fmt.Sprintf(`{"metadata": {"name": %q},
"spec": {"group": %q, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100, "insecureSkipTLSVerify": true,
  "service": {"namespace": "default", "name": %q, "port": %s}}}`, api.Name, group, service, address.Port()))
	for _, n := range p.Nodes {
		Eventually(p.t, api.Name, func() error { return n.Do(Admin, http.MethodGet, api.Path, "").Err })
	}
	return api
}

// Hang makes the server take requests and answer none, or answer them again.
func (a *AggregatedAPI) Hang(hung bool) { a.hung.Store(hung) }

func (a *AggregatedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for a.hung.Load() && r.Context().Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/apis/" + a.groupVersion:
		fmt.Fprintf(w, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": %q,
"resources": [{"name": "readings", "singularName": "reading", "kind": "Reading", "verbs": ["list"]}]}`, a.groupVersion)
	case a.Path:
		fmt.Fprintf(w, `{"kind": "ReadingList", "apiVersion": %q, "metadata": {}, "items": []}`, a.groupVersion)
	case "/openapi/v2":
		fmt.Fprint(w, `{"swagger": "2.0", "info": {"title": "readings", "version": "v1"}, "paths": {}}`)
	case "/openapi/v3":
		fmt.Fprint(w, `{"paths": {}}`)
	default:
		http.NotFound(w, r)
	}
}
