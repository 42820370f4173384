package export

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
)

func TestHeadersAndCompression(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20abc==, x-scope-orgid = a%2Cb")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		deliver(t, open(t, cfg), fiveSpans())
		for name, want := range map[string]string{"Authorization": "Bearer abc==", "X-Scope-OrgID": "a,b", "Content-Encoding": "gzip"} {
			if got := r.Requests()[0].Header.Get(name); got != want {
				t.Errorf("%s = %q, want %q", name, got, want)
			}
		}
	})
}

func TestSecretsAreSentButNeverShown(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-key=Token SECRET1")
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		const uri = "/receiver/v1/SECRET3SECRET3?token=SECRET4"
		cfg.Endpoint = strings.Replace(r.URL, "//", "//me:SECRET2@", 1) + uri
		failFirst(r, 1, otlptest.Reply{Code: codes.Unauthenticated, Message: "not SECRET1, SECRET2 or " + uri + "\x1b[2J"})
		e := open(t, cfg)
		_, err := e.Send(t.Context(), fiveSpans())
		if shown := fmt.Sprint(e, err); err == nil || strings.Contains(shown, "SECRET") || strings.Contains(shown, "\x1b") {
			t.Errorf("shown: %q", shown)
		}
		deliver(t, e, fiveSpans())
		got := r.Requests()[0]
		if user, password, _ := (&http.Request{Header: got.Header}).BasicAuth(); user != "me" || password != "SECRET2" {
			t.Errorf("authenticated as %q with %q", user, password)
		}
		if cfg.Protocol == HTTP && got.URI != uri {
			t.Errorf("posted to %q, want %q", got.URI, uri)
		}
	})
}

// firstError is what convert would report.
func firstError(t *testing.T, cfg Config) error {
	t.Helper()
	cfg.RetryFor = 0
	e := open(t, cfg)
	if err := e.Check(t.Context()); err != nil {
		return err
	}
	result, err := e.Send(t.Context(), fiveSpans())
	return errors.Join(err, result.Reason)
}

func TestNothingListening(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "200")
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		r.Stop()
		wantError(t, open(t, cfg).Check(t.Context()), r.URL, "--endpoint", "--output")
	})
}

func TestCheckWaitsForABackEndThatIsStarting(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		r.Stop()
		cfg.OnRetry = func(error) { r.Restart() }
		if err := open(t, cfg).Check(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func TestMistakesGetAHint(t *testing.T) {
	id := otlptest.NewIdentity(t)
	for _, tc := range []struct {
		name             string
		server           otlptest.Options
		scheme, protocol string
		want             string
	}{
		{"gRPC to an HTTP port", otlptest.Options{Protocol: HTTP}, "http", GRPC, "--protocol"},
		{"HTTP to a gRPC port", otlptest.Options{}, "http", HTTP, "--protocol"},
		{"TLS to plain gRPC", otlptest.Options{}, "https", GRPC, "use http://"},
		{"TLS to plain HTTP", otlptest.Options{Protocol: HTTP}, "https", HTTP, "use http://"},
		{"plain gRPC to TLS", otlptest.Options{TLS: id.ServerConfig()}, "http", GRPC, "use https://"},
		{"plain HTTP to TLS", otlptest.Options{Protocol: HTTP, TLS: id.ServerConfig()}, "http", HTTP, "use https://"},
		{"unknown authority, gRPC", otlptest.Options{TLS: id.ServerConfig()}, "https", GRPC, "OTEL_EXPORTER_OTLP_CERTIFICATE"},
		{"unknown authority, HTTP", otlptest.Options{Protocol: HTTP, TLS: id.ServerConfig()}, "https", HTTP, "OTEL_EXPORTER_OTLP_CERTIFICATE"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r := otlptest.Start(t, tc.server)
			_, address, _ := strings.Cut(r.URL, "://")
			// Send, as Check would spend seconds on the mistakes that look like an outage.
			_, err := open(t, Config{Endpoint: tc.scheme + "://" + address, Protocol: tc.protocol}).Send(t.Context(), fiveSpans())
			t.Log(err)
			wantError(t, err, tc.want)
		})
	}
}

func TestAWebPageIsNoAcknowledgement(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"page":     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Jaeger UI</html>") },
		"redirect": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"404":      http.NotFound,
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			wantError(t, firstError(t, Config{Endpoint: server.URL, Protocol: HTTP}), "no OTLP receiver")
		})
	}
}

func TestMutualTLSWithRenewal(t *testing.T) {
	server, trusted := otlptest.NewIdentity(t), otlptest.NewIdentity(t)
	config := server.ServerConfig()
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, trusted.Pool
	eachProtocol(t, otlptest.Options{TLS: config}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", server.CertFile)
		client := otlptest.NewIdentity(t)
		t.Setenv("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", client.CertFile)
		t.Setenv("OTEL_EXPORTER_OTLP_CLIENT_KEY", client.KeyFile)
		var notices []string
		cfg.RetryFor, cfg.Notify = 0, func(message string) { notices = append(notices, message) }
		e := open(t, cfg)
		_, err := e.Send(t.Context(), fiveSpans())
		wantError(t, err, "client certificate")

		writeFile(t, client.CertFile, readFile(t, trusted.CertFile))
		writeFile(t, client.KeyFile, readFile(t, trusted.KeyFile))
		deliver(t, e, fiveSpans())

		writeFile(t, client.KeyFile, "half of the next renewal")
		deliver(t, e, fiveSpans())
		deliver(t, e, fiveSpans())
		if len(r.Spans()) != 15 || len(notices) != 1 {
			t.Errorf("got %d spans and notices %q; want 15, and one about the key", len(r.Spans()), notices)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for header, want := range map[string]time.Duration{"": 0, "soon": 0, "-5": 0, "1800": 30 * time.Minute, inAnHour: time.Hour} {
		if got := retryAfter(header).Round(10 * time.Minute); got != want {
			t.Errorf("retryAfter(%q) = %s, want %s", header, got, want)
		}
	}
}

func TestSuccessWithAnUnreadableBodyIsNotSentAgain(t *testing.T) {
	for name, header := range map[string]http.Header{
		"not JSON":     {"Content-Type": {"application/json"}},
		"not protobuf": {"Content-Type": {"application/x-protobuf"}},
		"cut short":    {"Content-Type": {"application/x-protobuf"}, "Content-Length": {"100"}},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				maps.Copy(w.Header(), header)
				fmt.Fprint(w, "OK")
			}))
			defer server.Close()
			var notices []string
			e := open(t, Config{Endpoint: server.URL, Protocol: HTTP, RetryFor: time.Second, Notify: func(m string) { notices = append(notices, m) }})
			deliver(t, e, fiveSpans())
			deliver(t, e, fiveSpans())
			if requests.Load() != 2 || len(notices) != 1 {
				t.Errorf("%d requests and the notices %q, want 2 and one warning", requests.Load(), notices)
			}
		})
	}
}
