package export

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/klogspan/klogspan/internal/testkit/otlptest"
	"github.com/klogspan/klogspan/spans"
)

// smallStream makes a batch of every trace.
func smallStream(t *testing.T, cfg Config) *Stream {
	s := open(t, cfg).Stream(t.Context())
	s.batchSize = 1
	return s
}

func TestStreamDeliversEverySpanOnce(t *testing.T) {
	eachProtocol(t, otlptest.Options{}, func(t *testing.T, r *otlptest.Receiver, cfg Config) {
		s := open(t, cfg).Stream(t.Context())
		var all []*spans.Trace
		for n := range 250 {
			all = append(all, newTrace(n, 1, 10_000))
			if err := s.Add(all[n]); err != nil {
				t.Fatal(err)
			}
		}
		if result, err := s.Close(); err != nil || result.Sent != 500 {
			t.Fatalf("Close = %+v, %v", result, err)
		}
		otlptest.Equal(t, r.Spans(), otlptest.Flatten(spans.ToPdata(all...)))
		if n := len(r.Requests()); n != 3 {
			t.Errorf("2.6 MB went in %d requests, want 3", n)
		}
	})
}

func TestStreamRunsOneBatchAhead(t *testing.T) {
	r := otlptest.Start(t, otlptest.Options{})
	var released atomic.Bool
	release := make(chan struct{})
	r.Answer(func(context.Context, otlptest.Request) otlptest.Reply {
		<-release
		return otlptest.Reply{}
	})
	s := smallStream(t, Config{Endpoint: r.URL})
	for n := range 2 {
		if err := s.Add(newTrace(n, 0, 0)); err != nil {
			t.Fatal(err)
		}
	}
	time.AfterFunc(50*time.Millisecond, func() {
		released.Store(true)
		close(release)
	})
	if err := s.Add(newTrace(2, 0, 0)); err != nil || !released.Load() {
		t.Errorf("Add = %v; it must wait for the batch before", err)
	}
	if result, err := s.Close(); err != nil || result.Sent != 3 {
		t.Errorf("Close = %+v, %v", result, err)
	}
}

func TestStreamCountsWhatWasNotDelivered(t *testing.T) {
	for code, want := range map[codes.Code]string{
		codes.InvalidArgument:  "2 of 8 spans were not delivered", // and goes on
		codes.PermissionDenied: "6 of 6 spans were not delivered", // and stops
	} {
		r := otlptest.Start(t, otlptest.Options{})
		failFirst(r, 1, otlptest.Reply{Code: code})
		notices := 0
		s := smallStream(t, Config{Endpoint: r.URL, Notify: func(string) { notices++ }})
		for n := range 4 {
			if s.Add(newTrace(n, 1, 0)) != nil {
				break
			}
		}
		if code == codes.InvalidArgument && notices != 1 {
			t.Errorf("the refusal was announced %d times before Close, want once", notices)
		}
		_, err := s.Close()
		wantError(t, err, want, fmt.Sprint(code))
	}
}
