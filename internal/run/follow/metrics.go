package follow

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/internal/input/tail"
	"github.com/klogspan/klogspan/internal/k8s"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/output/export"
	"github.com/klogspan/klogspan/internal/run/live"
	"github.com/klogspan/klogspan/spans"
)

const unknownClass = "unknown"

// The values of the labels of slow requests. Log text never becomes one.
var (
	verbs   = []string{"GET", "LIST", "WATCH", "POST", "PUT", "PATCH", "APPLY", "DELETE", "CONNECT", live.OtherVerb}
	classes = append([]spans.Class{unknownClass}, model.Classes...)
)

// Metrics hold what a run tells the outside about itself.
type Metrics struct {
	registry *prometheus.Registry

	sent, failed, setAside, retries, saveErrors prometheus.Counter
	lastSuccess, queuedSpans, queuedBytes       prometheus.Gauge
	slow                                        *prometheus.CounterVec
	diagnosisMetrics

	mu         sync.Mutex
	files      tail.Stats
	converted  converter.Stats
	lastBeat   time.Time
	started    bool
	cannotSend bool
	cannotSave bool
}

// NewMetrics returns Metrics that are all zero.
func NewMetrics() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), lastBeat: time.Now()}
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("klogspan_", m.registry))
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	total := func(name, help string, value *int64) {
		add.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, locked(&m.mu, value))
	}
	gauge := func(name, help string, value func() float64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}

	total("read_bytes_total", "Bytes of log read, uncompressed.", &m.files.Read)
	total("read_lines_total", "Lines of log read.", &m.converted.Lines)
	total("unreadable_records_total", "Records that looked useful but could not be read.", &m.converted.Unreadable)
	total("lost_files_total", "Files that went away with text that was, or may have been, unread.", &m.files.Losses)
	total("lost_bytes_total", "Bytes known to have gone away unread.", &m.files.LostBytes)
	gauge("lag_bytes", "Bytes of log on disk that have not been read yet.", locked(&m.mu, &m.files.Lag))
	gauge("files", "Files being read or waiting for their turn.", locked(&m.mu, &m.files.Files))
	gauge("unreadable_files", "Files and folders that cannot be read.", locked(&m.mu, &m.files.Unreadable))

	m.sent = counter("spans_sent_total", "Spans that the back end acknowledged.")
	m.failed = counter("spans_failed_total", "Spans that the back end refused for good.")
	m.setAside = counter("spans_set_aside_total", "Refused spans that were kept in the state folder.")
	m.retries = counter("send_retries_total", "Attempts to send that failed and were repeated.")
	m.saveErrors = counter("checkpoint_errors_total", "Attempts to save the checkpoint that failed.")
	m.lastSuccess = add.NewGauge(prometheus.GaugeOpts{
		Name: "last_success_timestamp_seconds", Help: "When the back end last acknowledged spans; 0 if it has not yet.",
	})

	m.queuedSpans = add.NewGauge(prometheus.GaugeOpts{Name: "queued_spans", Help: "Spans that wait for the back end, in memory or on disk."})
	m.queuedBytes = add.NewGauge(prometheus.GaugeOpts{Name: "queued_bytes", Help: "Room that waiting spans take in the state folder."})

	m.slow = add.NewCounterVec(prometheus.CounterOpts{
		Name: "slow_requests_total", Help: "Slow apiserver requests, by verb and by where most of their time went.",
	}, []string{"verb", "class"})
	// A series that began at 1 would hide the first stall from increase().
	for _, verb := range verbs {
		for _, class := range classes {
			m.slow.WithLabelValues(verb, string(class))
		}
	}
	m.registerDiagnoses(m.registry)
	return m
}

func locked[N int | int64](mu *sync.Mutex, value *N) func() float64 {
	return func() float64 {
		mu.Lock()
		defer mu.Unlock()
		return float64(*value)
	}
}

func (m *Metrics) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// Retrying notes a failed attempt to send. It suits export.Config.OnRetry.
func (m *Metrics) Retrying(error) {
	m.retries.Inc()
	m.update(func() { m.cannotSend = true })
}

func (m *Metrics) beat() { m.update(func() { m.lastBeat = time.Now() }) }

func (m *Metrics) observeFiles(stats tail.Stats) { m.update(func() { m.files = stats }) }

func (m *Metrics) observeRound(stats converter.Stats) {
	m.update(func() { m.converted, m.started, m.lastBeat = stats, true, time.Now() })
}

func (m *Metrics) observeQueue(spans int, bytes int64) {
	m.queuedSpans.Set(float64(spans))
	m.queuedBytes.Set(float64(bytes))
}

func (m *Metrics) observeCheckpoint(err error) {
	if err != nil {
		m.saveErrors.Inc()
	}
	m.update(func() { m.cannotSave = err != nil })
}

func (m *Metrics) observeDelivery(result export.Result, refusedAreKept bool) {
	m.sent.Add(float64(result.Sent))
	m.failed.Add(float64(result.Refused))
	if refusedAreKept {
		m.setAside.Add(float64(result.Refused))
	}
	if result.Sent > 0 {
		m.lastSuccess.SetToCurrentTime()
	}
	m.update(func() { m.cannotSend = false })
}

// observeTrace counts t if it is a slow request. Not every request trace is:
// failures are kept however fast, and with --slow 0 all are.
func (m *Metrics) observeTrace(t *spans.Trace, slow time.Duration) {
	if slow <= 0 {
		slow = converter.DefaultSlow
	}
	root := t.Root
	if !model.IsRequest(root) || root.Duration() < slow || root.Value(model.KeyLongRunning).AsBool() {
		return
	}
	verb := cmp.Or(root.Value(model.KeyVerb).AsString(), k8s.RequestVerb(model.Printed(root)))
	if !slices.Contains(verbs, verb) {
		verb = live.OtherVerb
	}
	class := root.Class
	if !slices.Contains(classes, class) {
		class = unknownClass
	}
	m.slow.WithLabelValues(verb, string(class)).Inc()
}
