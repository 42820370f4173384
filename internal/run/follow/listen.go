package follow

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// stuckAfter is how long the work may stand still before a restart is asked for.
// Waiting for the back end is not standing still: a restart would not help.
const stuckAfter = 2 * time.Minute

// Serve answers /metrics, /healthz and /readyz on l until stop is called.
func (m *Metrics) Serve(l net.Listener) (stop func()) {
	server := &http.Server{
		Handler:      m.handler(),
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 10 * time.Second,
		IdleTimeout:  2 * time.Minute,
	}
	go func() { _ = server.Serve(l) }()
	return func() { _ = server.Close() }
}

func (m *Metrics) handler() http.Handler {
	mux := http.NewServeMux()
	// Each compressor would take more memory than the page does.
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.Handle("GET /healthz", m.probe(m.unhealthy))
	mux.Handle("GET /readyz", m.probe(m.unready))
	return mux
}

func (m *Metrics) probe(problem func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		m.mu.Lock()
		text := problem()
		m.mu.Unlock()
		if text != "" {
			http.Error(w, text, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

func (m *Metrics) unhealthy() string {
	if still := time.Since(m.lastBeat); still > stuckAfter {
		return fmt.Sprintf("stuck for %s", still.Round(time.Second))
	}
	return ""
}

func (m *Metrics) unready() string {
	switch {
	case !m.started:
		return "starting"
	case m.cannotSend:
		return "spans cannot be delivered"
	case m.cannotSave:
		return "the checkpoint cannot be saved"
	}
	return m.unhealthy()
}
