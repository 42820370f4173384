package export

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
)

// A connection speaks one protocol to a back end.
type connection interface {
	UploadTraces(context.Context, []*tracepb.ResourceSpans) error
	// ping sends no spans, and succeeds on any answer in the right protocol.
	ping(context.Context) error
	// judge says what an error from either call means.
	judge(error) *failure
	close()
}

// backend is the sink for an OTLP receiver.
type backend struct {
	*settings
	ptrace.ProtoMarshaler
	notify func(string)

	// conn is nil until it is needed, and after a failure.
	conn      connection
	tlsConfig *tls.Config
	tlsInUse  tlsContents
	// tlsStale is true while the files cannot be used.
	tlsStale bool
}

func openBackend(cfg Config) (sink, error) {
	s, err := readSettings(cfg)
	if err != nil {
		return nil, err
	}
	b := &backend{settings: s, notify: cfg.Notify}
	if s.tls.given() && !s.secure() {
		cfg.Notify(fmt.Sprintf("certificates are set, but %s is not encrypted; use https:// for TLS", s))
	}
	return b, b.loadTLS()
}

// startupWait is how long Check waits. A back end that was named may be
// starting beside us; one that was not is more likely absent.
func (b *backend) startupWait() time.Duration {
	if b.guessed {
		return min(b.timeout, 3*time.Second)
	}
	return min(b.timeout, 10*time.Second)
}

func (b *backend) ping(ctx context.Context) error { return b.call(ctx, connection.ping) }

func (b *backend) write(ctx context.Context, request []byte) error {
	return b.call(ctx, func(c connection, ctx context.Context) error {
		return c.UploadTraces(ctx, wrap(request))
	})
}

func (b *backend) call(ctx context.Context, do func(connection, context.Context) error) error {
	if err := b.connect(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	err := do(b.conn, ctx)
	if err == nil {
		return nil
	}
	f := partialSuccess(err)
	if f == nil {
		f = b.conn.judge(err)
	}
	if f.verdict == tryAgain || f.verdict == needsOperator {
		// A new connection looks the name up again and has no backoff of its own.
		b.close()
	}
	f.error = b.explain(f)
	return f
}

func (b *backend) connect(ctx context.Context) (err error) {
	// A renewal replaces the files one by one, so they may not match for a moment.
	tlsErr := b.loadTLS()
	if tlsErr != nil && !b.tlsStale {
		b.notify(fmt.Sprintf("%v; keeping the certificates read earlier", tlsErr))
	}
	b.tlsStale = tlsErr != nil
	switch {
	case b.conn != nil:
	case b.protocol == GRPC:
		b.conn, err = connectGRPC(ctx, b.settings, b.tlsConfig)
	default:
		b.conn, err = connectHTTP(ctx, b.settings, b.tlsConfig)
	}
	return err
}

// loadTLS reads the TLS files, and drops the connection if they have changed.
func (b *backend) loadTLS() error {
	if !b.secure() {
		return nil
	}
	contents, err := b.tls.read()
	if err != nil {
		return err
	}
	if b.tlsConfig != nil && contents == b.tlsInUse {
		return nil
	}
	config, err := b.tls.parse(contents)
	if err != nil {
		return err
	}
	b.tlsConfig, b.tlsInUse = config, contents
	b.close()
	return nil
}

func (*backend) commit() error { return nil }

func (b *backend) close() {
	if b.conn != nil {
		b.conn.close()
		b.conn = nil
	}
}

// wrap hands pdata's encoding to the OTLP clients without decoding it. The
// request is a run of ResourceSpans, and protobuf writes unknown fields out
// again as they are.
func wrap(request []byte) []*tracepb.ResourceSpans {
	var out []*tracepb.ResourceSpans
	for len(request) > 0 {
		_, _, tagSize := protowire.ConsumeTag(request)
		body, bodySize := protowire.ConsumeBytes(request[tagSize:])
		resource := &tracepb.ResourceSpans{}
		resource.ProtoReflect().SetUnknown(body)
		out, request = append(out, resource), request[tagSize+bodySize:]
	}
	return out
}

// The clients keep the type of this error to themselves.
var partialSuccessText = regexp.MustCompile(`(?s)^OTLP partial success: (.*) \((-?\d+) spans rejected\)$`)

func partialSuccess(err error) *failure {
	match := partialSuccessText.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}
	f := fail(partlyRefused, errors.New(match[1]))
	f.rejected, _ = strconv.Atoi(match[2])
	return f
}
