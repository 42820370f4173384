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
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// addOperatorKinds defines the Prometheus Operator's kinds. They take any fields,
// so the apiserver checks only the objects' metadata.
func addOperatorKinds(t *testing.T, cluster *harness.Cluster) {
	for plural, kind := range map[string]string{"podmonitors": "PodMonitor", "prometheusrules": "PrometheusRule"} {
		cluster.Create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {plural: %[1]s, kind: %s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, plural, kind))
		harness.Eventually(t, plural, func() error {
			if groups := cluster.Do(harness.Admin, http.MethodGet, "/apis/monitoring.coreos.com/v1", ""); !strings.Contains(groups.Body, plural) {
				return errors.New("they are not served yet")
			}
			return nil
		})
	}
}

// installChart installs all of the chart, and returns its rules and its dashboard's
// queries as the apiserver has stored them.
func installChart(t *testing.T, cluster *harness.Cluster) (rules string, queries []string) {
	addOperatorKinds(t, cluster)
	helm(t, cluster, "install", "klogspan", chart, "--namespace=kube-system",
		"--set=clusterName=prod,endpoint=http://jaeger:4317,podMonitor.enabled=true,alerts.enabled=true,dashboard.enabled=true")
	const operator = "/apis/monitoring.coreos.com/v1/namespaces/kube-system/"
	var rule, monitor struct{ Spec json.RawMessage }
	fetchObject(t, cluster, operator+"prometheusrules/klogspan", &rule)
	fetchObject(t, cluster, operator+"podmonitors/klogspan", &monitor)
	if !strings.Contains(string(monitor.Spec), `"replacement":"prod","targetLabel":"cluster"`) {
		t.Errorf("the PodMonitor does not name the cluster: %s", monitor.Spec)
	}

	var configMap struct{ Data map[string]string }
	fetchObject(t, cluster, "/api/v1/namespaces/kube-system/configmaps/klogspan", &configMap)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(configMap.Data["klogspan.json"]), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	variables := strings.NewReplacer("$cluster", "prod", "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	return string(rule.Spec), queries
}

// The apiserver is at its default verbosity, at which it prints no blocks.
func TestADiskStallFiresTheChartsAlertWhileJaegerIsDown(t *testing.T) {
	jaeger := harness.NewJaeger(t)
	cluster := harness.StartCluster(t, harness.ClusterOptions{SimulatedDisk: true})
	rules, queries := installChart(t, cluster)
	follow := startSidecar(t, append(cluster.Logs(), "--instance=cp-1", "--cluster=prod", "--endpoint", jaeger.GRPC)...)
	prometheus := harness.StartPrometheus(t, follow.metrics, "prod", rules)
	diskAlert := func() (harness.Alert, bool) {
		for _, alert := range prometheus.Alerts() {
			if alert.State == "firing" && alert.Labels["root_cause"] == "etcd-disk" {
				return alert, true
			}
		}
		return harness.Alert{}, false
	}
	if alert, firing := diskAlert(); firing {
		t.Fatalf("before the stall: %+v", alert)
	}

	const perSync, stallFor = 2 * time.Second, 12 * time.Second
	began := time.Now()
	cluster.SlowDisk(perSync)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for n := 0; time.Since(began) < stallFor; n++ {
				cluster.Do(harness.Admin, http.MethodPost, harness.ConfigMaps, harness.ConfigMap(fmt.Sprint("stalled-", writer, "-", n), ""))
			}
		})
	}
	time.AfterFunc(stallFor, func() { cluster.SlowDisk(0) })

	var alert harness.Alert
	follow.WaitUntil("the alert", func() error {
		var firing bool
		alert, firing = diskAlert()
		if !firing {
			return fmt.Errorf("the alerts are %+v", prometheus.Alerts())
		}
		return nil
	})
	t.Logf("%s after the disk slowed down: %s", time.Since(began).Round(time.Second), alert.Annotations["summary"])
	writers.Wait()
	for _, part := range []string{"prod", "etcd-disk", "(cp-1)"} {
		if !strings.Contains(alert.Annotations["summary"], part) {
			t.Errorf("the alert's summary lacks %s: %+v", part, alert)
		}
	}
	if said := harness.ReadFile(t, follow.Log); !strings.Contains(said, `"root_cause":"etcd-disk"`) {
		t.Errorf("no log line has the diagnosis:\n%s", said)
	}
	for _, query := range queries {
		follow.WaitUntil("the dashboard", func() error {
			if len(prometheus.Query(query)) == 0 {
				return fmt.Errorf("%s gives nothing", query)
			}
			return nil
		})
	}
	if sent := follow.metric("klogspan_spans_sent_total"); sent != 0 {
		t.Fatalf("%v spans were sent to a Jaeger that is down", sent)
	}

	// A stop ends the diagnosis without the wait for quiet, and leaves its trace in the queue.
	follow.stop()
	jaeger.Start()
	follow.start()
	follow.WaitUntil("the diagnosis in Jaeger", func() error {
		all := jaeger.Spans()
		i := slices.IndexFunc(all, func(s otlptest.Span) bool { return s.Attr("klogspan.root_cause") == "etcd-disk" })
		if i < 0 {
			return fmt.Errorf("it is not among %d spans", len(all))
		}
		return victimsLeadToRequests(jaeger, all[i].TraceID().String())
	})
}

// victimsLeadToRequests checks that a diagnosis has victims, and that Jaeger has the span that each links to.
func victimsLeadToRequests(jaeger *harness.Jaeger, diagnosis string) error {
	err := errors.New("the diagnosis has no victims")
	for _, s := range jaeger.Trace(diagnosis) {
		if s.Attr("klogspan.kind") != "victim" {
			continue
		}
		link := s.Links().At(0)
		isTarget := func(s otlptest.Span) bool { return s.SpanID() == link.SpanID() }
		if !slices.ContainsFunc(jaeger.Trace(link.TraceID().String()), isTarget) {
			return fmt.Errorf("the link of %s leads nowhere", s)
		}
		err = nil
	}
	return err
}
