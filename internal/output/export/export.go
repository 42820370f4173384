// Package export delivers spans to an OTLP back end or an OTLP/JSON file.
//
// Every span is either acknowledged or accounted for in a Result. That is why
// spans go to the OTLP clients directly: the SDK's span processors drop spans
// when their queue is full, and do not tell the caller of a failed export.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Config says where spans go. What it leaves empty comes from the standard
// OTEL_EXPORTER_OTLP_* variables.
type Config struct {
	// Endpoint and Protocol name a back end.
	Endpoint, Protocol string
	// Output names a file to write instead, or is "-" for Stdout.
	Output string
	Stdout io.Writer
	// Append adds to Output, on disk by the time Send returns. Without it,
	// Output is replaced by Commit.
	Append bool
	// RetryFor is how long one request is tried again, or Forever.
	RetryFor time.Duration
	// Notify, if set, hears of outages, recoveries and warnings, once each.
	Notify func(message string)
	// OnRetry, if set, hears of every failed attempt that will be repeated.
	OnRetry func(error)
}

// A ConfigError reports a flag or variable that makes no sense.
type ConfigError string

func (e ConfigError) Error() string { return string(e) }

// A Result accounts for spans that need not be sent again.
type Result struct {
	// Sent counts the spans that were accepted, and Refused those that never will be.
	Sent, Refused int
	// Reason is what the back end said when it last refused spans.
	Reason error
	// RefusedRequests holds the requests in which spans were refused. A back end
	// that rejects part of a request does not say which part.
	RefusedRequests []ptrace.Traces
}

// A sink is one kind of destination. An error that is no *failure is fatal.
type sink interface {
	fmt.Stringer
	ptrace.Marshaler
	// write makes one attempt to deliver what MarshalTraces returned.
	write(ctx context.Context, request []byte) error
	commit() error
	close()
}

// An Exporter delivers spans to one destination, from one goroutine at a time.
type Exporter struct {
	cfg  Config
	sink sink
	// limit is the size in bytes above which a request is split.
	limit int
	// warned holds the back end's last warning.
	warned string
}

const (
	// requestLimit stays clear of gRPC's usual 4 MiB.
	requestLimit = 3 << 20
	// lineLimit suits the Collector's file receivers, which cut lines at 1 MiB.
	lineLimit = 1_000_000
	// leastLimit keeps a few odd refusals from making every later request tiny.
	leastLimit = 16 << 10
)

// Open prepares the destination, without connecting to it.
func Open(cfg Config) (*Exporter, error) {
	if cfg.Notify == nil {
		cfg.Notify = func(string) {}
	}
	if cfg.OnRetry == nil {
		cfg.OnRetry = func(error) {}
	}
	e := &Exporter{cfg: cfg}
	var err error
	switch {
	case cfg.Output == "":
		e.limit = requestLimit
		e.sink, err = openBackend(cfg)
	case cfg.Endpoint != "" || cfg.Protocol != "":
		err = ConfigError("--output writes a file, so it cannot be used with --endpoint or --protocol")
	default:
		e.limit = lineLimit
		e.sink, err = openFile(cfg)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// String names the destination. It holds no secrets.
func (e *Exporter) String() string { return e.sink.String() }

// Check waits a few seconds at most for a sign that the back end is there, so
// that a mistake shows before any input is read.
func (e *Exporter) Check(ctx context.Context) error {
	b, ok := e.sink.(*backend)
	if !ok {
		return nil
	}
	patience := b.startupWait()
	// The last attempt starts as patience runs out.
	const lastAttempt = 2 * time.Second
	pingCtx, cancel := context.WithTimeout(ctx, patience+lastAttempt)
	defer cancel()
	err := e.retry(ctx, patience, func() error { return b.ping(pingCtx) })
	if ctx.Err() == nil && verdictOn(err) == tryAgain {
		return fmt.Errorf("%w\n%s", err, adviceNoBackend)
	}
	return err
}

// Send delivers traces, in as many requests as it takes. If it returns nil, the
// Result accounts for every span. It returns an error when ctx ends, when
// RetryFor is spent, or when the destination will take no spans at all.
func (e *Exporter) Send(ctx context.Context, traces ptrace.Traces) (Result, error) {
	var result Result
	err := e.send(ctx, traces, &result)
	return result, err
}

func (e *Exporter) send(ctx context.Context, traces ptrace.Traces, result *Result) error {
	count := traces.SpanCount()
	if count == 0 {
		return nil
	}
	request, err := e.sink.MarshalTraces(traces)
	if err != nil {
		return fmt.Errorf("encoding spans: %w", err)
	}
	if len(request) > e.limit && count > 1 {
		return e.sendHalves(ctx, traces, result)
	}
	err = e.retry(ctx, e.cfg.RetryFor, func() error { return e.sink.write(ctx, request) })
	f, failed := errors.AsType[*failure](err)
	switch {
	case err == nil:
		result.Sent += count
	case !failed:
		return err
	case f.verdict == tooLarge && count > 1:
		e.limit = max(leastLimit, min(e.limit, len(request)*3/4))
		return e.sendHalves(ctx, traces, result)
	case f.verdict == tooLarge, f.verdict == refused:
		result.refuse(traces, count, err)
	case f.verdict == partlyRefused && f.rejected > 0:
		result.refuse(traces, min(count, f.rejected), err)
	case f.verdict == partlyRefused:
		result.Sent += count
		e.warn(err.Error())
	default:
		return err
	}
	return nil
}

func (e *Exporter) sendHalves(ctx context.Context, traces ptrace.Traces, result *Result) error {
	count := traces.SpanCount()
	if err := e.send(ctx, slice(traces, 0, count/2), result); err != nil {
		return err
	}
	return e.send(ctx, slice(traces, count/2, count), result)
}

func (r *Result) refuse(request ptrace.Traces, count int, reason error) {
	r.Sent += request.SpanCount() - count
	r.Refused += count
	r.Reason = reason
	r.RefusedRequests = append(r.RefusedRequests, request)
}

func (e *Exporter) warn(message string) {
	if message != e.warned {
		e.warned = message
		e.cfg.Notify(message)
	}
}

// SpareEarlier is for a run that could not read all of its input. If Commit
// would replace an earlier output, it writes beside it instead, and String names
// the new place.
func (e *Exporter) SpareEarlier() (spared bool) {
	f, ok := e.sink.(*replaced)
	if !ok {
		return false
	}
	partial := f.file.SpareEarlier()
	if partial != "" {
		f.path = partial
	}
	return partial != ""
}

// Commit puts an output file in place of an earlier one.
func (e *Exporter) Commit() error { return e.sink.commit() }

// Close releases the destination. An output that was not committed, and is not
// appended to, is discarded.
func (e *Exporter) Close() { e.sink.close() }

// slice copies the spans numbered from up to to, with their resources and scopes.
func slice(traces ptrace.Traces, from, to int) ptrace.Traces {
	out := ptrace.NewTraces()
	traces.CopyTo(out)
	n := 0
	out.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(func(ptrace.Span) bool {
				n++
				return n <= from || n > to
			})
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
	return out
}
