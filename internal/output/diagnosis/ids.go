package diagnosis

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/spans"
)

// setIDs hashes the IDs from all that the trace says. A back end cannot replace
// a span, so a diagnosis made from other logs has to be another trace.
func setIDs(t *spans.Trace, cluster string) {
	content := sha256.New()
	fmt.Fprintf(content, "%q\n", cluster)
	for s := range t.Root.All() {
		fmt.Fprintf(content, "%s %q %q %d %d %d %d\n", s.Kind, s.Name, s.Error, s.Start.UnixNano(), s.End.UnixNano(), s.Inferred, len(s.Children))
		for _, kv := range s.Attributes {
			fmt.Fprintf(content, "%s %q\n", kv.Key, kv.Value.String())
		}
		for _, l := range s.Links {
			fmt.Fprintln(content, l.Trace, l.Span)
		}
	}
	t.ID = trace.TraceID(content.Sum(nil))

	var position uint32
	for s := range t.Root.All() {
		sum := sha256.Sum256(binary.BigEndian.AppendUint32(t.ID[:], position))
		s.ID = trace.SpanID(sum[:])
		position++
	}
}
