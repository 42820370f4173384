package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/klogspan/klogspan/internal/explain"
	"github.com/klogspan/klogspan/internal/model"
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

func classWords(class string) string {
	if class == string(explain.Unattributed) {
		return "unexplained"
	}
	return model.WordsFor(spans.Class(class))
}

// longestName is where a client's name is cut, in a line that holds several.
const longestName = 60

type shareRow struct{ label, shares string }

// shareRows lists the largest shares of each kind, and always the unattributed one.
func shareRows(t explain.TimeSpent, limit int) []shareRow {
	list := func(shares []explain.Share, words func(string) string) string {
		var parts []string
		var rest time.Duration
		for i, share := range shares {
			if i < limit && share.Duration >= t.Total/100 || share.Name == string(explain.Unattributed) {
				parts = append(parts, words(share.Name)+" "+percent(share.Duration, t.Total))
			} else {
				rest += share.Duration
			}
		}
		if rest >= t.Total/100 {
			parts = append(parts, "others "+percent(rest, t.Total))
		}
		return strings.Join(parts, ", ")
	}
	fit := func(name string) string { return term.Fit(name, longestName) }
	return []shareRow{{"spent in", list(t.ByClass, classWords)}, {"resources", list(t.ByResource, fit)}, {"clients", list(t.ByUser, fit)}}
}

func percent(part, whole time.Duration) string { return term.Percent(float64(part) / float64(whole)) }
