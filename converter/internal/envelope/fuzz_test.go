package envelope

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/klogspan/klogspan/internal/testkit/envelopetest"
)

// FuzzDecoder checks, for any input, that no line is empty or has a newline in
// it, and that neither pieces nor resuming change the lines.
func FuzzDecoder(f *testing.F) {
	log := envelopetest.Records(join(info, header, step, end), 2025)
	for _, wrapper := range envelopetest.Wrappers {
		f.Add(wrapper.Wrap(log), uint8(7))
	}
	f.Add(hardWrap(join(info, header, step, end, header), 50), uint8(1))
	f.Add(join(audit, etcd, `{"AuditId":"1","User":"{}"}`, "__CURSOR=1", "MESSAGE", "\x01\x00\x00\x00\x00\x00\x00\x00a"), uint8(2))
	cases, _ := filepath.Glob("../../../testdata/cases/*.log")
	for _, path := range cases {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text), uint8(200))
	}
	f.Fuzz(func(t *testing.T, input string, n uint8) {
		lines, d := decode(input)
		for _, l := range lines {
			if l.Text == "" || bytes.Contains([]byte(l.Text), newline) {
				t.Fatalf("line %d is %q", l.Number, l.Text)
			}
		}
		pieces, _ := decode(input, int(n)+1)
		wantSame(t, "in pieces", pieces, lines)
		if len(lines) > 0 {
			wantResumable(t, input, lines, d.State(), lines[int(n)%len(lines)].Restart)
		}
	})
}
