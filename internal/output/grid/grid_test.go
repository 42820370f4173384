package grid

import (
	"testing"

	"github.com/klogspan/klogspan/internal/term"
)

func TestAnAccountLosesItsPrefixBeforeItsName(t *testing.T) {
	const account = "system:serviceaccount:monitoring:state-metrics"
	for width, want := range map[int]string{60: account, 40: "…:monitoring:state-metrics", 24: "…:monit…ng:state-metrics"} {
		page := Page{Screen: term.Screen{Width: width}}
		page.Table(Table{Columns: []Column{{Heading: "client", Kind: Name}}, Rows: [][]Cell{{{Text: account}}}})
		if got := page.String(); got != "client\n"+want+"\n" {
			t.Errorf("in %d columns it is %q", width, got)
		}
	}
}
