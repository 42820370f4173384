package collector

import (
	"encoding/binary"
	"hash/maphash"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/otel/attribute"
)

// A share is one stream's records in a batch, in order.
type share struct {
	origin   origin
	resource attribute.Set
	records  []record
	// digest is the same when a sender offers the same records again.
	digest maphash.Hash
}

type record struct {
	text string
	at   time.Time
}

var digestSeed = maphash.MakeSeed()

// split sorts a batch's records by stream.
func split(logs plog.Logs) (shares []*share) {
	byOrigin := map[origin]*share{}
	var s *share
	for _, group := range logs.ResourceLogs().All() {
		resource := resourceOf(group.Resource())
		for _, scope := range group.ScopeLogs().All() {
			for _, r := range scope.LogRecords().All() {
				o := origin{resource.Equivalent(), marksOf(r.Attributes())}
				if s == nil || s.origin != o {
					s = byOrigin[o]
				}
				if s == nil {
					s = &share{origin: o, resource: resource}
					s.digest.SetSeed(digestSeed)
					byOrigin[o], shares = s, append(shares, s)
				}
				s.add(r)
			}
		}
	}
	return shares
}

func (s *share) add(r plog.LogRecord) {
	// A map, such as a journal entry, becomes JSON, which the converter reads as it does in a file.
	var rec record
	if body := r.Body(); body.Type() == pcommon.ValueTypeBytes {
		rec.text = string(body.Bytes().AsRaw())
	} else {
		rec.text = body.AsString()
	}
	// The observed time says when a line was read, which shows neither its year nor its zone.
	if r.Timestamp() != 0 {
		rec.at = r.Timestamp().AsTime()
	}
	s.records = append(s.records, rec)

	var times [16]byte
	binary.LittleEndian.PutUint64(times[:], uint64(r.Timestamp()))
	binary.LittleEndian.PutUint64(times[8:], uint64(r.ObservedTimestamp()))
	_, _ = s.digest.Write(times[:]) // a hash never fails
	_, _ = s.digest.WriteString(rec.text)
}
