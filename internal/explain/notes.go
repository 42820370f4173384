package explain

import (
	"fmt"
	"slices"

	"github.com/klogspan/klogspan/internal/explain/facts"
	"github.com/klogspan/klogspan/internal/explain/internal/list"
	"github.com/klogspan/klogspan/internal/explain/internal/say"
	"github.com/klogspan/klogspan/internal/explain/rules"
	"github.com/klogspan/klogspan/internal/model"
	"github.com/klogspan/klogspan/internal/term"
)

// notes says what the input cannot show, and what was left out.
func notes(set *facts.Set, scenes []*rules.Scene) []string {
	var out []string
	if set.WhyEmpty != "" && !slices.ContainsFunc(scenes, hasSomethingToJudge) {
		out = append(out, set.WhyEmpty)
	}
	if n := len(set.Unseen); n > 0 {
		names := list.Map(set.Unseen, func(u model.Unseen) string { return facts.Plain(u.Name) })
		out = append(out, fmt.Sprintf("%s could not be read in full (%s); this covers only the rest.", term.Count(n, "input"), say.Some(names, 3)))
	}
	for _, s := range scenes {
		if hidesBlocks(s) && !s.Platform.Managed() {
			out = append(out, "From 1.31 the apiserver's log times slow requests only at `-v=2`, and this one times none.")
		}
		if n := s.SeparateClusters(); n > 1 {
			out = append(out, fmt.Sprintf("These logs may be of %d separate clusters: their apiservers never ran at the same time. Explain each by itself.", n))
		}
	}
	if dropped := set.Dropped(); dropped > 0 {
		out = append(out, fmt.Sprintf("The %s were left out to bound memory, so counts are too low. Narrow the time with `--since` and `--until`.", term.Count(dropped, "shortest trace")))
	}
	return slices.Compact(out)
}
