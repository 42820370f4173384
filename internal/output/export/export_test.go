package export

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"
	"pgregory.net/rapid"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/spans"
)

// failFirst answers n requests with reply, and accepts the rest.
func failFirst(r *otlptest.Receiver, n int32, reply otlptest.Reply) *atomic.Int32 {
	var calls atomic.Int32
	r.Answer(func(context.Context, otlptest.Request) otlptest.Reply {
		if calls.Add(1) <= n {
			return reply
		}
		return otlptest.Reply{}
	})
	return &calls
}

func TestRoundTrip(t *testing.T) {
	// The HTTP client would obey this, and then send nothing.
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		e := open(t, cfg)
		if err := e.Check(t.Context()); err != nil {
			t.Fatal(err)
		}
		deliver(t, e, fiveSpans())
		deliver(t, e, ptrace.NewTraces())
		otlptest.Equal(t, r.Spans(), otlptest.Flatten(fiveSpans()))
		if n := len(r.Requests()); n != 1 {
			t.Errorf("made %d requests, want 1: neither Check nor an empty batch makes one", n)
		}
	})
}

func TestOneHugeTraceIsSplit(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		traces := spans.ToPdata(newTrace(1, 9, 500_000))
		deliver(t, open(t, cfg), traces)
		if got := len(r.Spans()); got != 10 {
			t.Errorf("got %d spans, want 10", got)
		}
	})
}

func TestRequestRefusedAsTooLargeIsSplit(t *testing.T) {
	eachProtocol(t, otlptest.Options{MaxBytes: 20_000}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		fits, neverFits := newTrace(1, 100, 1000), newTrace(2, 1, 30_000)
		result, err := open(t, cfg).Send(t.Context(), spans.ToPdata(fits, neverFits))
		if err != nil || result.Sent != 102 || result.Refused != 1 || len(result.RefusedRequests) != 1 {
			t.Fatalf("Send = %+v, %v; want all but one span sent", result, err)
		}
		all := append(r.Spans(), otlptest.Flatten(result.RefusedRequests[0])...)
		otlptest.Equal(t, all, otlptest.Flatten(spans.ToPdata(fits, neverFits)))
	})
}

func TestSlicesHoldEverySpanOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var traces []*spans.Trace
		for n, steps := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 5).Draw(rt, "steps") {
			traces = append(traces, newTrace(n, steps, 0))
		}
		whole := spans.ToPdata(traces...)
		cut := rapid.IntRange(0, whole.SpanCount()).Draw(rt, "cut")
		first, second := otlptest.Flatten(slice(whole, 0, cut)), otlptest.Flatten(slice(whole, cut, whole.SpanCount()))
		if len(first) != cut {
			rt.Fatalf("the first slice has %d spans, want %d", len(first), cut)
		}
		otlptest.Equal(t, append(first, second...), otlptest.Flatten(whole))
	})
}

func TestOutageIsRiddenOut(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		var notices []string
		cfg.Notify = func(message string) { notices = append(notices, message) }
		retries := 0
		cfg.OnRetry = func(error) {
			if retries++; retries == 2 {
				failFirst(r, 1, otlptest.Reply{Code: codes.Unavailable})
				r.Restart()
			}
		}
		e := open(t, cfg)
		deliver(t, e, fiveSpans())
		r.Stop()
		deliver(t, e, fiveSpans())
		if len(r.Spans()) != 10 || retries != 3 {
			t.Errorf("got %d spans after %d retries, want 10 after 3", len(r.Spans()), retries)
		}
		if len(notices) != 2 || !strings.Contains(notices[0], "trying again") || !strings.Contains(notices[1], "is working") {
			t.Errorf("notices = %q, want one for the outage and one for its end", notices)
		}
	})
}

func TestRetryIsBounded(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		failFirst(r, 1000, otlptest.Reply{Code: codes.Unavailable, Message: "overloaded"})
		cfg.RetryFor = 200 * time.Millisecond
		start := time.Now()
		_, err := open(t, cfg).Send(t.Context(), fiveSpans())
		wantError(t, err, r.URL, "overloaded")
		if tried := time.Since(start); tried < cfg.RetryFor {
			t.Errorf("gave up after only %s", tried)
		}
	})
}

func TestThrottleIsObeyed(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		t.Parallel()
		calls := failFirst(r, 1, otlptest.Reply{Code: codes.ResourceExhausted, RetryAfter: time.Second})
		start := time.Now()
		deliver(t, open(t, cfg), fiveSpans())
		if waited := time.Since(start); waited < time.Second || calls.Load() != 2 {
			t.Errorf("made %d attempts in %s, want 2 that are a second apart", calls.Load(), waited)
		}
	})
}

func TestRateLimitWithoutRetryInfoLosesNothing(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		failFirst(r, 1, otlptest.Reply{Code: codes.ResourceExhausted, Message: "RATE_LIMITED: ingestion rate limit exceeded"})
		deliver(t, open(t, cfg), fiveSpans())
	})
}

func TestRequestOverTemposBurstIsSplit(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		failFirst(r, 1, otlptest.Reply{Code: codes.ResourceExhausted, RetryAfter: time.Hour, Message: "RATE_LIMITED: batch size (9 bytes) exceeds ingestion limit"})
		deliver(t, open(t, cfg), fiveSpans())
		if n := len(r.Requests()); n != 2 {
			t.Errorf("got %d requests, want 2", n)
		}
	})
}

func TestHungRequestIsRepeated(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "200")
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		r.Answer(func(ctx context.Context, _ otlptest.Request) otlptest.Reply {
			<-ctx.Done()
			return otlptest.Reply{Code: codes.Unavailable}
		})
		cfg.OnRetry = func(error) { r.Answer(nil) }
		deliver(t, open(t, cfg), fiveSpans())
	})
}

func TestAnswersThatAreFinal(t *testing.T) {
	for name, tc := range map[string]struct {
		reply         otlptest.Reply
		sent, refused int
	}{
		"refusal":            {otlptest.Reply{Code: codes.InvalidArgument, Message: "bad\nspan"}, 0, 5},
		"partial success":    {otlptest.Reply{Rejected: 2, Message: "bad\nspan"}, 3, 2},
		"overstated":         {otlptest.Reply{Rejected: 99, Message: "bad\nspan"}, 0, 5},
		"warning, no losses": {otlptest.Reply{Message: "bad\nspan"}, 5, 0},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
				calls := failFirst(r, 1, tc.reply)
				var said error
				cfg.RetryFor, cfg.Notify = Forever, func(message string) { said = errors.New(message) }
				result, err := open(t, cfg).Send(t.Context(), fiveSpans())
				if err != nil || result.Sent != tc.sent || result.Refused != tc.refused || calls.Load() != 1 {
					t.Fatalf("Send = %+v, %v after %d attempts", result, err, calls.Load())
				}
				wantError(t, errors.Join(said, result.Reason), "bad span")
			})
		})
	}
}

func TestBadCredentialsStopABatchRunButNotALiveOne(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		failFirst(r, 2, otlptest.Reply{Code: codes.Unauthenticated})
		_, err := open(t, cfg).Send(t.Context(), fiveSpans())
		wantError(t, err, "OTEL_EXPORTER_OTLP_HEADERS")
		cfg.RetryFor = Forever
		deliver(t, open(t, cfg), fiveSpans())
	})
}

func TestForeverEndsWithItsContext(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		failFirst(r, 1000, otlptest.Reply{Code: codes.Unavailable, RetryAfter: time.Hour})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		cfg.RetryFor, cfg.OnRetry = Forever, func(error) { cancel() }
		if result, err := open(t, cfg).Send(ctx, fiveSpans()); !errors.Is(err, context.Canceled) || result.Sent != 0 {
			t.Errorf("Send = %+v, %v", result, err)
		}
	})
}
