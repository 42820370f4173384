package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/term"
	"github.com/klogspan/klogspan/spans"
)

func timeHeading(t explain.TimeSpent) string {
	text := fmt.Sprintf("%s in %s, not all traffic", term.Duration(t.Total), term.Count(t.Requests, "slow request"))
	if t.Inferred >= t.Total/100 {
		text += "; " + percent(t.Inferred, t.Total) + " inferred"
	}
	return text
}

// classWords spells released names of classes as the rest of the prose does.
var classWords = map[string]string{string(spans.ClassMixed): "admission or storage", string(explain.Unattributed): "unexplained"}

// longestName is where a client's name is cut, in a line that holds several.
const longestName = 60

type shareRow struct{ label, shares string }

// shareRows lists the largest shares of each kind, and always the unattributed one.
func shareRows(t explain.TimeSpent, limit int) []shareRow {
	list := func(shares []explain.Share) string {
		var parts []string
		var rest time.Duration
		for i, share := range shares {
			if i < limit && share.Duration >= t.Total/100 || share.Name == string(explain.Unattributed) {
				name := cmp.Or(classWords[share.Name], term.Fit(share.Name, longestName))
				parts = append(parts, name+" "+percent(share.Duration, t.Total))
			} else {
				rest += share.Duration
			}
		}
		if rest >= t.Total/100 {
			parts = append(parts, "others "+percent(rest, t.Total))
		}
		return strings.Join(parts, ", ")
	}
	return []shareRow{{"class", list(t.ByClass)}, {"resource", list(t.ByResource)}, {"client", list(t.ByUser)}}
}

func percent(part, whole time.Duration) string {
	p := 100 * float64(part) / float64(whole)
	if p < 0.5 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", p)
}
