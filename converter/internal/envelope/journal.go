package envelope

import (
	"bytes"
	"encoding/binary"

	"github.com/klogspan/klogspan/converter/internal/rawjson"
)

// A journalEntry is an entry of `journalctl -o export`, which ends at an empty
// line. A field is KEY=value; or, if it has control characters, the key, a
// newline, its length in eight bytes and the value.
type journalEntry struct {
	c      context
	object []byte
	key    string // of the binary field being read
	value  []byte
}

func (d *Decoder) openEntry(line []byte, c *context) bool {
	if !hasPrefix(line, "__CURSOR=") && !hasPrefix(line, "__REALTIME_TIMESTAMP=") {
		return false
	}
	d.entry = &journalEntry{c: *c}
	d.entry.c.stamp = c.stamp.clone()
	return d.entryLine(line)
}

// entryLine gives a line to the open entry, or ends that and returns false.
func (d *Decoder) entryLine(line []byte) bool {
	e := d.entry
	if len(e.object)+len(e.value)+len(line) > maxRecord {
		d.refuse(e.c.number, causeTooLong)
		d.entry = nil
		return false
	}
	if e.key != "" {
		const sizeLen = 8
		e.value = append(append(e.value, line...), '\n')
		if len(e.value) > sizeLen && uint64(len(e.value)-sizeLen) > binary.LittleEndian.Uint64(e.value) {
			e.object = rawjson.AppendMember(e.object, e.key, e.value[sizeLen:len(e.value)-1])
			e.key, e.value = "", e.value[:0]
		}
		return true
	}
	key, value, isText := bytes.Cut(bytes.TrimRight(line, "\r"), []byte("="))
	startsNextEntry := string(key) == "__CURSOR" && len(e.object) > 0
	switch {
	case startsNextEntry || !isJournalKey(key):
		d.closeEntry()
		return false
	case isText:
		e.object = rawjson.AppendMember(e.object, string(key), value)
	default:
		e.key = string(key)
	}
	return true
}

func isJournalKey(key []byte) bool {
	for _, c := range key {
		isUpper := 'A' <= c && c <= 'Z'
		if !isUpper && !isDigit(c) && c != '_' {
			return false
		}
	}
	return len(key) > 0
}

func (d *Decoder) closeEntry() {
	if e := d.entry; e != nil {
		d.entry = nil
		d.jsonRecord(append(e.object, '}'), nil, &e.c)
	}
}
