package progress

import (
	"regexp"
	"strings"
	"testing"
)

func TestAMessageWipesTheBar(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.draw(Status{Text: "Reading", Done: 100, Total: 400})
	if !strings.Contains(out.String(), "Reading  25% |█████ ") {
		t.Errorf("the bar is %q", &out)
	}
	c.Say("hello\x1b")
	if !regexp.MustCompile("\r {30,}\rklogspan: hello\ufffd\n$").MatchString(out.String()) {
		t.Errorf("got %q", &out)
	}
}

func TestNoBarInAFile(t *testing.T) {
	var out strings.Builder
	New(&out).Show(func() Status { return Status{Text: "Reading"} })()
	if out.Len() > 0 {
		t.Errorf("got %q", &out)
	}
}
