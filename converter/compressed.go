package converter

import (
	"bytes"
	"fmt"
)

// packedFormats lists how the files that are mistaken for logs begin.
var packedFormats = []struct{ name, magic string }{
	{"gzip", "\x1f\x8b\x08"}, {"zstd", "\x28\xb5\x2f\xfd"}, {"xz", "\xfd7zXZ\x00"},
	{"lz4", "\x04\x22\x4d\x18"}, {"zip", "PK\x03\x04"},
}

// headLen is enough for the longest of them, which is bzip2's.
const headLen = len("BZh91AY&SY")

// refusePacked looks at an input's first bytes, however they are cut.
func (in *Input) refusePacked(p []byte) error {
	if len(in.head) < headLen && in.from.Offset == 0 {
		in.head = append(in.head, p[:min(len(p), headLen-len(in.head))]...)
		if format := packedFormat(in.head); format != "" {
			in.packed = fmt.Errorf("converter: %s is %s data, and an Input takes text: unpack it first", in.src.Name, format)
		}
	}
	return in.packed
}

func packedFormat(head []byte) string {
	if bytes.HasPrefix(head, []byte("BZh")) && bytes.HasSuffix(head, []byte("1AY&SY")) {
		return "bzip2"
	}
	for _, format := range packedFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return format.name
		}
	}
	return ""
}
