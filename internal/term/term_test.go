package term

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestSafe(t *testing.T) {
	const hostile = "a\x1b[2Jb\u009bc\u202ed\xffe\r\n\tf é世"
	if got := Safe(hostile); got != "a�[2Jb�c�d�e   f é世" {
		t.Errorf("Safe gave %q", got)
	}
	if got := SafeLines(hostile); got != "a�[2Jb�c�d�e \n\tf é世" {
		t.Errorf("SafeLines gave %q", got)
	}
}

func TestTextFitsItsWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("ab/- é世"))).Draw(t, "text")
		width := rapid.IntRange(2, 30).Draw(t, "width")
		chopped := Chop(text, width)
		for _, line := range append(chopped, Fit(text, width), FitMiddle(text, width)) {
			if Cells(line) > width || !utf8.ValidString(line) {
				t.Fatalf("%q does not fit", line)
			}
		}
		if Cells(Pad(text, width)) != width || strings.Join(chopped, "") != text {
			t.Fatalf("padded to %q, chopped to %q", Pad(text, width), chopped)
		}
		if !slices.Equal(strings.Fields(strings.Join(Wrap(text, width), " ")), strings.Fields(text)) {
			t.Fatalf("wrapped to %q", Wrap(text, width))
		}
	})
	if got := FitMiddle("/api/v1/namespaces/shop/pods/cart-0", 24); got != "/api/v1…shop/pods/cart-0" {
		t.Errorf("FitMiddle gave %q", got)
	}
}

// The report's page is tested against the same table, whose lengths are in milliseconds.
func TestFigures(t *testing.T) {
	length := func(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
	spellers := map[string]func(float64) string{
		"duration": func(ms float64) string { return Duration(length(ms)) },
		"latency":  func(ms float64) string { return Latency(length(ms)) },
		"rate":     Rate,
		"percent":  Percent,
	}
	var table map[string][][2]any
	text, err := os.ReadFile("testdata/figures.json")
	if err := errors.Join(err, json.Unmarshal(text, &table)); err != nil {
		t.Fatal(err)
	}
	for name, cases := range table {
		for _, c := range cases {
			if got := spellers[name](c[0].(float64)); got != c[1] {
				t.Errorf("the %s %v is %s, want %s", name, c[0], got, c[1])
			}
		}
	}
	if got := Duration(math.MinInt64); got != "-106752 days" {
		t.Errorf("the least duration is %s", got)
	}
}

func TestCounts(t *testing.T) {
	got := []string{Number(-123456), Count(1, "file"), Count(1200, "file"), Count(0, "process"), Count(2, "retry"), Bytes(50), Bytes(1_204_000), Bytes(31_940_000)}
	if want := []string{"-123,456", "1 file", "1,200 files", "0 processes", "2 retries", "50 B", "1.20 MB", "31.9 MB"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPipeIsPlain(t *testing.T) {
	for columns, want := range map[string]int{"": DefaultWidth, "wide": DefaultWidth, "72": 72} {
		t.Setenv("COLUMNS", columns)
		if screen := ScreenOf(new(bytes.Buffer)); screen.Width != want || screen.Paint(Red, "x") != "x" {
			t.Errorf("COLUMNS=%s: %+v", columns, screen)
		}
	}
}
