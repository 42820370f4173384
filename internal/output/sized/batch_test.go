package sized_test

import (
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogspan/klogspan/internal/output/sized"
	"github.com/klogspan/klogspan/internal/run/batch"
	"github.com/klogspan/klogspan/spans"
)

func TestBatchesOfRealTracesKeepToTheLimit(t *testing.T) {
	const limit = 50_000
	batches := []*sized.Batch{{}}
	_, err := batch.Read(t.Context(), batch.Job{Paths: []string{"../../../testdata/samples"}}, func(trace *spans.Trace) error {
		for !batches[len(batches)-1].Add(trace, limit) {
			batches = append(batches, &sized.Batch{})
		}
		return nil
	})
	if err != nil || len(batches) < 3 {
		t.Fatalf("%d batches, %v", len(batches), err)
	}
	for _, b := range batches {
		request := spans.ToPdata(b.Traces...)
		actual := new(ptrace.ProtoMarshaler).TracesSize(request)
		if b.Bytes < actual || b.Bytes > 2*actual || b.Spans != request.SpanCount() {
			t.Errorf("estimated %d bytes and %d spans, for %d and %d", b.Bytes, b.Spans, actual, request.SpanCount())
		}
		if actual > limit && len(b.Traces) > 1 {
			t.Errorf("%d traces take %d bytes", len(b.Traces), actual)
		}
	}
}
