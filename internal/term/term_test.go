package term

import (
	"bytes"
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

func TestNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"10us": "0ms", "440us": "0.4ms", "38.4ms": "38ms", "999.6ms": "1.00s", "9.996s": "10.0s", "61s": "61.0s",
		"199.7s": "3m20s", "59m59.9s": "1h00m", "-1.5s": "-1.50s", "-2562047h47m16.854775808s": "-2562047h47m",
	} {
		d, _ := time.ParseDuration(text)
		if got := Duration(d); got != want {
			t.Errorf("Duration(%s) = %s, want %s", text, got, want)
		}
	}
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
