package converter_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/klogspan/klogspan/converter"
	"github.com/klogspan/klogspan/spans"
)

// stormRequests is enough for audit events to be made into pieces on another core.
const stormRequests = 4000

func stormLogs() (blocks, events string) {
	var klog, audit strings.Builder
	for i := range stormRequests {
		start := began.Add(time.Duration(i) * 5 * time.Millisecond)
		klog.WriteString(requestBlock(i+1, uuid(i), podPath, start, time.Second))
		audit.WriteString(auditEvent(uuid(i), podPath, start, time.Second, 200, ""))
	}
	return klog.String(), audit.String()
}

func TestEveryRequestOfAStormHasItsOwnBlockAndLine(t *testing.T) {
	blocks, events := stormLogs()
	spill := func() (converter.Scratch, error) { return os.CreateTemp(t.TempDir(), "") }
	r := convertLogs(t, converter.Options{ReadAhead: true, Spill: spill}, blocks, events)
	expect(t, "traces", len(r.traces), stormRequests)
	for i, request := range r.ofKind(spans.KindRequest) {
		hasItsBlock := len(request.Children) == 1 && request.Children[0].Value(spans.KeyAuditID).AsString() == uuid(i)
		if request.text(spans.KeyAuditID) != uuid(i) || !hasItsBlock || request.Origin.Line != int64(i+1) {
			t.Fatalf("request %d is %+v", i, request.Span)
		}
	}
}

func TestAStormCanBeGivenUpHalfway(t *testing.T) {
	_, events := stormLogs()
	refused := errors.New("refused")
	c := converter.New(converter.Options{}, func(*spans.Trace) error { return refused })
	in, _ := c.Open(converter.Source{})
	_, _ = io.WriteString(in, events) // Close reports the same
	expect(t, "the error", c.Close(), refused)
}
