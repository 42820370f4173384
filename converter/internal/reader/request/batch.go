package request

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"time"

	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/spans"
)

// A Batch holds neighbouring requests of one log that ended in the same second.
type Batch struct {
	// Last is the place of the last one's line.
	Last record.Place
	// Kinds are shared between batches, and must not be changed.
	Kinds    []*spans.RequestKind
	Requests []Counted

	known map[string]*spans.RequestKind
}

// A Counted is one request of a Batch.
type Counted struct {
	// ID is a hash of its audit ID. If HasAuditID is false, it is one of its line.
	ID         uint64
	HasAuditID bool
	// Kind is its place in Kinds.
	Kind int
	// Within is how far into the second it ended. Took may be Untimed.
	Within, Took time.Duration
}

// A BatchWriter encodes a Batch as the text of a record. A request takes about
// 16 bytes, since each kind is spelt out only once.
type BatchWriter struct {
	body  []byte
	id    *batchID
	kinds int
}

// A batchID is known by its address, for which it needs a size.
type batchID struct{ _ byte }

// Add appends a request. It keeps nothing of g.
func (w *BatchWriter) Add(g *Glance, kind *Kind, id uint64, within time.Duration) {
	if w.id == nil {
		w.id = new(batchID)
	}
	isNew := kind.batch != w.id
	if isNew {
		kind.batch, kind.number = w.id, w.kinds
		w.kinds++
	}
	b := binary.AppendUvarint(w.body, uint64(2*kind.number+min(1, len(g.AuditID))))
	if isNew {
		b = appendText(b, kind.text)
	}
	b = binary.LittleEndian.AppendUint64(b, id)
	b = binary.LittleEndian.AppendUint32(b, uint32(within))
	w.body = binary.AppendUvarint(b, uint64(g.Took-Untimed))
}

// Len returns the bytes written so far.
func (w *BatchWriter) Len() int { return len(w.body) }

// Finish appends the batch to b, and starts a new one.
func (w *BatchWriter) Finish(b []byte, last record.Place) []byte {
	for _, n := range [...]int64{last.Offset, last.Lines, last.Index} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	b = append(b, w.body...)
	*w = BatchWriter{body: w.body[:0]}
	return b
}

// Decode reads what Finish wrote. It reuses b's memory.
func (b *Batch) Decode(encoded string) {
	d := decoder(encoded)
	b.Last = record.Place{Offset: d.number(), Lines: d.number(), Index: d.number()}
	b.Kinds, b.Requests = b.Kinds[:0], b.Requests[:0]
	for len(d) > 0 {
		tag := int(d.number())
		r := Counted{Kind: tag / 2, HasAuditID: tag%2 == 1}
		if r.Kind == len(b.Kinds) {
			b.Kinds = append(b.Kinds, b.kindOf(d.text()))
		}
		fixed := []byte(d.take(8 + 4))
		r.ID, r.Within = binary.LittleEndian.Uint64(fixed), time.Duration(binary.LittleEndian.Uint32(fixed[8:]))
		r.Took = time.Duration(d.number()) + Untimed
		b.Requests = append(b.Requests, r)
	}
}

func (b *Batch) kindOf(encoded string) *spans.RequestKind {
	if kind := b.known[encoded]; kind != nil {
		return kind
	}
	if b.known == nil || len(b.known) == mostRemembered {
		b.known = map[string]*spans.RequestKind{}
	}
	encoded = strings.Clone(encoded) // so that the whole batch is not kept
	kind := new(decodeKind(encoded))
	b.known[encoded] = kind
	return kind
}

// Hash gives the same number for the same text in every run, so that a sample
// chosen by it is the same too.
func Hash(text []byte) uint64 {
	hash := mix(0xbf58476d1ce4e5b9, uint64(len(text)))
	for ; len(text) >= 8; text = text[8:] {
		hash = mix(hash, binary.LittleEndian.Uint64(text))
	}
	var last uint64
	for i, c := range text {
		last |= uint64(c) << (8 * i)
	}
	return mix(mix(hash, last), 0)
}

func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return high ^ low
}
