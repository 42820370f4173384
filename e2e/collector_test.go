package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klogspan/klogspan/e2e/internal/harness"
	"github.com/klogspan/klogspan/internal/testkit/logtest"
	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

// Go's build cache makes this quick after the first time, and never stale.
var buildOtelcol = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("make", "-C", harness.Path(), "otelcol").CombinedOutput()
})

func otelcolBinary(t *testing.T) string {
	t.Helper()
	if out, err := buildOtelcol(); err != nil {
		t.Fatalf("make otelcol: %v\n%s", err, out)
	}
	return harness.Path("bin", "otelcol", "otelcol-klogspan")
}

type otelcol struct {
	*harness.Process
	metrics string
	// start runs it, with the state of any earlier run.
	start func()
}

// startOtelcol runs an example with each old text replaced by a new one, and with more merged into it.
func startOtelcol(t *testing.T, example, more string, oldNew ...string) *otelcol {
	t.Helper()
	binary, dir, metrics := otelcolBinary(t), t.TempDir(), harness.FreeAddress(t)
	config := harness.ReadFile(t, harness.Path("collector", "examples", example))
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(config, oldNew[i]) {
			t.Fatalf("%s no longer has %q", example, oldNew[i])
		}
	}
	config = strings.NewReplacer(append(oldNew, "/var/lib/otelcol", dir)...).Replace(config)
	host, port, _ := net.SplitHostPort(metrics)
	more += fmt.Sprintf("\nservice::telemetry::metrics::readers: [{pull: {exporter: {prometheus: {host: %s, port: %s}}}}]", host, port)
	c := &otelcol{metrics: metrics}
	c.start = func() {
		c.Process = harness.Start(t, filepath.Join(dir, "otelcol.log"), binary, "--feature-gates", "stanza.synchronousLogEmitter",
			"--config", harness.WriteFile(t, dir, example, config), "--config", "yaml:"+more)
		c.WaitUntil("the Collector", harness.Listening(metrics))
	}
	c.start()
	return c
}

func (c *otelcol) metricsPage(t *testing.T) []byte {
	t.Helper()
	response, err := http.Get("http://" + c.metrics + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return page
}

// metric returns one of the connector's metrics, or 0 until it is there.
func (c *otelcol) metric(t *testing.T, name string) int {
	t.Helper()
	match := regexp.MustCompile(`(?m)^otelcol_connector_klogspan_` + name + `(?:_total)?\{.*\} (\S+)$`).FindSubmatch(c.metricsPage(t))
	if match == nil {
		return 0
	}
	value, _ := strconv.ParseFloat(string(match[1]), 64)
	return int(value)
}

func TestCollectorExamplesAreValid(t *testing.T) {
	examples, _ := filepath.Glob(harness.Path("collector", "examples", "*.yaml"))
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, example := range examples {
		cmd := exec.Command(otelcolBinary(t), "validate", "--config", example)
		cmd.Env = []string{"CLUSTER=prod", "NODE=cp1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", example, err, out)
		}
	}
}

func otelcolRecordings(t *testing.T) []fs.DirEntry {
	t.Helper()
	recordings, err := os.ReadDir(harness.Path("testdata", "recordings"))
	if err != nil {
		t.Fatal(err)
	}
	return recordings
}

// otelcolFleet lays out a node's /var/log for each of many clusters, in root/CLUSTER.
func otelcolFleet(t *testing.T, root string) (clusters []string, lines int) {
	t.Helper()
	const uid = "0123456789abcdef0123456789abcdef"
	const apiserver = "pods/kube-system_kube-apiserver-cp1_" + uid + "/kube-apiserver/0.log"
	write := func(cluster, path, text string) {
		harness.WriteFile(t, harness.MakeDir(t, root, filepath.Join(cluster, filepath.Dir(path))), filepath.Base(path), text)
		lines += strings.Count(text, "\n")
	}
	for _, recording := range otelcolRecordings(t) {
		clusters = append(clusters, recording.Name())
		for log, path := range map[string]string{
			"apiserver": apiserver, "etcd": "pods/kube-system_etcd-cp1_" + uid + "/etcd/0.log", "audit": "kubernetes/audit/audit.log",
		} {
			write(recording.Name(), path, logtest.Gunzip(t, harness.Path("testdata", "recordings", recording.Name(), log+".log.gz")))
		}
	}
	// With this many, the hash is all but sure to give each Collector some.
	for n := range 20 {
		at := time.Date(2025, time.March, 14, 9, 26, 54, 0, time.FixedZone("", 3600))
		clusters = append(clusters, fmt.Sprint("small-", n))
		write(fmt.Sprint("small-", n), apiserver, logtest.CRI(logtest.Block(n, at), at))
	}
	return clusters, lines
}

func TestAgentRoutesClustersToTwoCollectorsAndJaeger(t *testing.T) {
	root := t.TempDir()
	clusters, lines := otelcolFleet(t, root)
	jaeger := harness.StartJaeger(t)
	var collectors [2]*otelcol
	addresses := [2]string{harness.FreeAddress(t), harness.FreeAddress(t)}
	for i, address := range addresses {
		collectors[i] = startOtelcol(t, "live.yaml", "", "0.0.0.0:4317", address, "jaeger:4317", strings.TrimPrefix(jaeger.GRPC, "http://"))
	}
	// One agent stands in for those of all the clusters.
	clusterFromPath := fmt.Sprintf(`receivers::file_log::operators:
- type: add
  field: resource["k8s.cluster.name"]
  value: EXPR(split(trimPrefix(attributes["log.file.path"], "%s/"), "/")[0])`, root)
	agent := startOtelcol(t, "agent.yaml", clusterFromPath, "/var/log/", root+"/*/", "${env:CLUSTER}", "none", "${env:NODE}", "cp1",
		"klogspan-0.klogspan:4317", addresses[0], "klogspan-1.klogspan:4317", addresses[1])

	agent.WaitUntil("every line to be read", func() error {
		if read := collectors[0].metric(t, "read_lines") + collectors[1].metric(t, "read_lines"); read != lines {
			return fmt.Errorf("%d of %d", read, lines)
		}
		return nil
	})
	if a, b := collectors[0].metric(t, "clusters"), collectors[1].metric(t, "clusters"); a == 0 || b == 0 || a+b != len(clusters) {
		t.Errorf("the Collectors have %d and %d clusters, want %d shared out between them", a, b, len(clusters))
	}
	// Stopping ends the streams. What is then in the exporter's queue on disk goes out after a start.
	for _, c := range collectors {
		if code := c.Stop(); code != 0 {
			t.Errorf("a Collector exited with %d", code)
		}
		c.start()
	}

	var want []otlptest.Span
	for _, cluster := range clusters {
		want = append(want, harness.Convert(t, "--diagnoses=false", "--cluster", cluster, filepath.Join(root, cluster))...)
	}
	got := map[string]otlptest.Span{}
	for _, s := range jaeger.WaitFor(want) {
		got[s.Key()] = s
	}
	// Parents are left to the archive's test: here a busy machine can make one log lag another.
	for _, w := range want {
		g := got[w.Key()]
		if g.Attr("k8s.cluster.name") != w.Attr("k8s.cluster.name") || g.Name() != w.Name() {
			t.Errorf("got  %.600s\nwant %.600s", g, w)
		}
	}
	t.Logf("%d lines of %d clusters: %d spans from convert, %d in Jaeger", lines, len(clusters), len(want), len(got))
}

func TestCollectorGivesConvertsSpansForAnArchive(t *testing.T) {
	root := t.TempDir()
	var want []otlptest.Span
	for _, recording := range otelcolRecordings(t) {
		dir := harness.MakeDir(t, root, recording.Name())
		for _, log := range []string{"apiserver.log.gz", "audit.log.gz", "etcd.log.gz"} {
			harness.WriteFile(t, dir, log, harness.ReadFile(t, harness.Path("testdata", "recordings", recording.Name(), log)))
		}
		want = append(want, harness.Convert(t, "--cluster", recording.Name(), dir)...)
	}
	// file_log's own limit on a line is 1 MiB.
	large := harness.MakeDir(t, root, "large")
	harness.WriteFile(t, large, "audit.log", `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse",`+
		`"auditID":"5d0c7a52-1b6e-4f0a-9c33-000000000000","stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/configmaps","verb":"create",`+
		`"responseStatus":{"code":201},"requestObject":{"data":{"a":"`+strings.Repeat("x", 2<<20)+`"}},`+
		`"requestReceivedTimestamp":"2025-03-14T09:26:53.299000Z","stageTimestamp":"2025-03-14T09:26:54.001000Z"}`+"\n")
	want = append(want, harness.Convert(t, "--cluster", "large", large)...)

	backend := otlptest.Start(t, otlptest.Options{})
	c := startOtelcol(t, "archive.yaml", "connectors::klogspan::idle_timeout: 10s",
		"/archive/", root+"/", "jaeger:4317", strings.TrimPrefix(backend.URL, "http://"))
	c.WaitUntil("the archive to end", func() error {
		if sent, open := c.metric(t, "sent_spans"), c.metric(t, "streams")+c.metric(t, "waiting_traces"); sent == 0 || open > 0 {
			return fmt.Errorf("%d spans sent, %d streams or traces left", sent, open)
		}
		return nil
	})
	otlptest.Equal(t, backend.Spans(), want)
}

func TestCollectorDiagnosesWhileJaegerIsDown(t *testing.T) {
	jaeger, address, root := harness.NewJaeger(t), harness.FreeAddress(t), t.TempDir()
	c := startOtelcol(t, "live.yaml", "", "0.0.0.0:4317", address, "jaeger:4317", strings.TrimPrefix(jaeger.GRPC, "http://"))
	log := logtest.Create(t, filepath.Join(root, fmt.Sprintf("pods/kube-system_kube-apiserver-cp1_%032x/kube-apiserver/0.log", 1)))
	for n := range 5 {
		log.Write(logtest.CRI(logtest.Block(n, time.Now()), time.Now()))
	}
	startOtelcol(t, "agent.yaml", "", "/var/log/", root+"/", "${env:CLUSTER}", "prod", "${env:NODE}", "cp1",
		"klogspan-0.klogspan:4317, klogspan-1.klogspan:4317", address)

	// The chart's alerts need these very names.
	for _, series := range []string{
		`klogspan_diagnosis_active\{cluster="prod",.*root_cause="storage".*\} 1`,
		`klogspan_diagnoses_total\{.*root_cause="storage".*\} 1`,
	} {
		c.WaitUntil("the diagnosis", func() error {
			if !regexp.MustCompile(`(?m)^` + series + `$`).Match(c.metricsPage(t)) {
				return fmt.Errorf("no series matches %s", series)
			}
			return nil
		})
	}
	jaeger.Start()
	jaeger.WaitFor(harness.Convert(t, "--diagnoses=false", log.Path))
}
