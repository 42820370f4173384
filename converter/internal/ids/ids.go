// Package ids derives trace and span IDs from what a log printed, so that the
// same log gives the same IDs wherever and however often it is converted.
// Changing a derivation changes users' IDs.
package ids

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/trace"

	"github.com/klogspan/klogspan/spans"
)

// FromText hashes printed text into the IDs of a trace and its root. White
// space is left out, since pasting and wrapping change it.
func FromText(parts ...string) (trace.TraceID, trace.SpanID) {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		from := 0
		for i := range len(part) {
			if part[i] <= ' ' {
				text, from = append(text, part[from:i]...), i+1
			}
		}
		text = append(append(text, part[from:]...), 0)
	}
	sum := sha256.Sum256(text)
	return trace.TraceID(sum[:16]), trace.SpanID(sum[16:24])
}

// Alias hashes printed text into a key for recognising repeats.
func Alias(parts ...string) uint64 {
	_, id := FromText(parts...)
	return binary.BigEndian.Uint64(id[:])
}

// FromAuditID returns the 16 bytes of an audit ID, if it is a non-zero UUID.
func FromAuditID(text string) (trace.TraceID, bool) {
	// uuid.Parse takes other spellings too, which the apiserver never writes.
	const canonicalLen = 36
	if len(text) != canonicalLen {
		return trace.TraceID{}, false
	}
	id, err := uuid.Parse(text)
	return trace.TraceID(id), err == nil && id != uuid.Nil
}

// Descend gives each span below root an ID made from its parent's and its place.
func Descend(root *spans.Span) {
	parent := binary.BigEndian.Uint64(root.ID[:])
	for i, child := range root.Children {
		binary.BigEndian.PutUint64(child.ID[:], max(1, splitMix(parent, uint64(i)+1)))
		Descend(child)
	}
}

// splitMix returns the nth number of the SplitMix64 sequence that starts at seed.
func splitMix(seed, n uint64) uint64 {
	z := seed + n*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
