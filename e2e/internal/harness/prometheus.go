package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"
)

// Prometheus is a real Prometheus that scrapes one target each second.
type Prometheus struct {
	url string
	t   testing.TB
}

// StartPrometheus scrapes the host:port target, with the label cluster on every
// series, and evaluates the text of a rule file.
func StartPrometheus(t testing.TB, target, cluster, rules string) *Prometheus {
	t.Helper()
	dir, address := t.TempDir(), FreeAddress(t)
	config := fmt.Sprintf(`global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: klogspan, static_configs: [{targets: [%q], labels: {cluster: %q}}]}]
`, WriteFile(t, dir, "rules.yaml", rules), target, cluster)
	process := Start(t, filepath.Join(dir, "prometheus.log"), Program(t, "prometheus"),
		"--config.file="+WriteFile(t, dir, "config.yaml", config), "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+address)
	p := &Prometheus{url: "http://" + address, t: t}
	process.WaitUntil("Prometheus's first scrape", func() error {
		var up result
		if err := p.get("/api/v1/query?query=up==1", &up); err != nil {
			return err
		}
		if len(up.Result) == 0 {
			return fmt.Errorf("%s is not up", target)
		}
		return nil
	})
	return p
}

type result struct {
	Result []struct{ Metric map[string]string }
}

// Query returns the labels of each series that a query gives just now.
func (p *Prometheus) Query(query string) (series []map[string]string) {
	p.t.Helper()
	var reply result
	must(p.t, p.get("/api/v1/query?query="+url.QueryEscape(query), &reply))
	for _, s := range reply.Result {
		series = append(series, s.Metric)
	}
	return series
}

// An Alert is one that is pending or firing.
type Alert struct {
	State               string
	Labels, Annotations map[string]string
}

// Alerts returns the alerts, and fails the test if a rule cannot be evaluated.
func (p *Prometheus) Alerts() (alerts []Alert) {
	p.t.Helper()
	var reply struct {
		Groups []struct {
			Rules []struct {
				Name, LastError string
				Alerts          []Alert
			}
		}
	}
	must(p.t, p.get("/api/v1/rules", &reply))
	for _, group := range reply.Groups {
		for _, rule := range group.Rules {
			if rule.LastError != "" {
				p.t.Fatalf("rule %s: %s", rule.Name, rule.LastError)
			}
			alerts = append(alerts, rule.Alerts...)
		}
	}
	return alerts
}

func (p *Prometheus) get(path string, data any) error {
	response, err := http.Get(p.url + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply := struct {
		Error string
		Data  any
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return err
	}
	if reply.Error != "" {
		return fmt.Errorf("GET %s: %s", path, reply.Error)
	}
	return nil
}
