package term

import (
	"io"
	"os"
	"strconv"

	"golang.org/x/term"
)

// DefaultWidth is the width of output that goes to a file or a pipe.
const DefaultWidth = 100

// A Screen describes where text is going. The zero Screen has no colour.
type Screen struct {
	Width  int
	Colour bool
}

// ScreenOf describes w. COLUMNS overrides its width, and NO_COLOR turns colour off.
func ScreenOf(w io.Writer) Screen {
	screen := Screen{Width: DefaultWidth}
	file, isFile := w.(*os.File)
	if isFile && IsTerminal(file) {
		wantsColour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		screen.Colour = wantsColour && enableColour(file)
		width, _, err := term.GetSize(int(file.Fd()))
		if err == nil && width > 0 {
			screen.Width = width
		}
	}
	const widest = 1000
	columns, err := strconv.Atoi(os.Getenv("COLUMNS"))
	if err == nil && columns > 0 {
		screen.Width = min(columns, widest)
	}
	return screen
}

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A Style is the parameter of an ANSI colour code. The empty Style is plain.
type Style string

// The styles use the terminal's own palette, so they suit light and dark themes.
const (
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Blue    Style = "34"
	Magenta Style = "35"
	Cyan    Style = "36"
)

// Paint returns text in a style, if the screen has colour. Fit text before painting it.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
