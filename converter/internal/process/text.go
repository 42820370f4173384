package process

import (
	"github.com/klogspan/klogspan/converter/internal/record"
	"github.com/klogspan/klogspan/spans"
)

// makeValidText makes a piece's text UTF-8. A block's reader has seen to its own,
// since checking a few lines is much quicker than checking each key and value.
func makeValidText(root *spans.Span) {
	if root.Kind != spans.KindBlock {
		record.MakeValid(root)
	}
}
