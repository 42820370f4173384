package export

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
)

type httpConnection struct {
	otlptrace.Client
	url       *url.URL
	transport *http.Transport
	// acknowledged is true if the last request got a status of success.
	acknowledged bool
}

func connectHTTP(ctx context.Context, s *settings, tlsConfig *tls.Config) (connection, error) {
	c := &httpConnection{url: s.url, transport: &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: tlsConfig,
		IdleConnTimeout: time.Minute,
	}}
	compression := otlptracehttp.NoCompression
	if s.gzip {
		compression = otlptracehttp.GzipCompression
	}
	c.Client = otlptracehttp.NewClient(
		otlptracehttp.WithEndpointURL(s.url.String()),
		otlptracehttp.WithHTTPClient(&http.Client{Transport: c}),
		otlptracehttp.WithTLSClientConfig(tlsConfig),
		otlptracehttp.WithHeaders(s.headers),
		otlptracehttp.WithCompression(compression),
		// In JSON, which a variable can select, what wrap returns would be empty.
		otlptracehttp.WithEncoding(otlptracehttp.EncodingProtobuf),
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}),
	)
	return c, c.Start(ctx)
}

// RoundTrip turns any answer but an acknowledgement into a failure. Left alone,
// the client would hide the status code, follow a redirect to a login page, and
// take that page for success.
func (c *httpConnection) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.RawQuery = c.url.RawQuery
	response, err := c.transport.RoundTrip(request)
	c.acknowledged = err == nil && response.StatusCode/100 == 2 && !isPage(response)
	if err != nil || c.acknowledged {
		return response, err
	}
	defer response.Body.Close()
	return nil, judgeResponse(response)
}

// ping sends "OPTIONS *", which asks nothing of a server but an answer.
func (c *httpConnection) ping(ctx context.Context) error {
	c.acknowledged = false
	request := &http.Request{
		Method: http.MethodOptions,
		URL:    &url.URL{Scheme: c.url.Scheme, Host: c.url.Host, Opaque: "*"},
		Header: http.Header{},
	}
	response, err := c.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if f := judgeResponse(response); wantsTLS.MatchString(f.Error()) {
		return f
	}
	return nil
}

func (c *httpConnection) close() {
	_ = c.Stop(context.Background())
	c.transport.CloseIdleConnections()
}

func (c *httpConnection) judge(err error) *failure {
	if c.acknowledged {
		// The spans were taken, so sending them again would only store them again.
		return fail(partlyRefused, errors.New("it took the spans, but the body of its answer is not OTLP"))
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return fail(judgeNetwork(err.Error()), err)
}

func isPage(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && response.ContentLength != 0
}

// judgeResponse follows the table of retryable codes in the OTLP specification.
func judgeResponse(response *http.Response) *failure {
	code, message := response.StatusCode, readMessage(response)
	f := fail(refused, fmt.Errorf("HTTP %d %s", code, http.StatusText(code)))
	if message != "" {
		f.error = fmt.Errorf("%w: %s", f.error, message)
	}
	switch code {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		http.StatusRequestTimeout:
		f.verdict, f.throttle = judgeThrottle(message), retryAfter(response.Header.Get("Retry-After"))
	case http.StatusRequestEntityTooLarge:
		f.verdict = tooLarge
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusNotFound,
		http.StatusMethodNotAllowed, http.StatusUnsupportedMediaType, http.StatusNotImplemented:
		f.verdict = needsOperator
	case http.StatusBadRequest:
		if wantsTLS.MatchString(message) {
			f.verdict = needsOperator
		} else if aboutSize.MatchString(message) {
			// The Collector, and so Jaeger, answers 400 to a body over its limit.
			f.verdict = tooLarge
		}
	default:
		if code < http.StatusBadRequest {
			f = fail(needsOperator, fmt.Errorf("HTTP %d with %s", code, notAnAcknowledgement))
		}
	}
	return f
}

func readMessage(response *http.Response) string {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	var status statuspb.Status
	if response.Header.Get("Content-Type") == "application/x-protobuf" && proto.Unmarshal(body, &status) == nil {
		return status.GetMessage()
	}
	return string(body)
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
