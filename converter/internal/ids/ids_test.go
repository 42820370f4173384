package ids

import (
	"testing"

	"github.com/klogspan/klogspan/spans"
)

// Users' saved links hold these IDs, so the derivations must not change.
func TestDerivations(t *testing.T) {
	// printf 'block\0007\0GetX\0' | sha256sum
	trace, span := FromText("block", "7", " Get\tX\n")
	if got := trace.String() + span.String(); got != "222eecf675def064f23f3546236cab553725c7ed2e34b8c4" {
		t.Errorf("FromText gives %s", got)
	}
	// The first outputs of SplitMix64 from the seed 0.
	root := &spans.Span{Children: []*spans.Span{{}, {}}}
	Descend(root)
	if got := root.Children[0].ID.String() + " " + root.Children[1].ID.String(); got != "e220a8397b1dcdaf 6e789e6aa1b965f4" {
		t.Errorf("Descend gives %s", got)
	}
}

func TestFromAuditID(t *testing.T) {
	if id, ok := FromAuditID("5D0C7A52-1b6e-4f0a-9c33-7e21a4b8d901"); !ok || id.String() != "5d0c7a521b6e4f0a9c337e21a4b8d901" {
		t.Errorf("got %s, %v", id, ok)
	}
	for _, text := range []string{"", "00000000-0000-0000-0000-000000000000", "5d0c7a52-1b6e-4f0a-9c33-7e21a4b8d90g", "5d0c7a521b6e4f0a9c337e21a4b8d901"} {
		if _, ok := FromAuditID(text); ok {
			t.Errorf("%q was taken for a UUID", text)
		}
	}
}
