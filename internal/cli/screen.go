package cli

import (
	"io"
	"regexp"

	"github.com/nodeyard/nodeyard/internal/cli/escape"
)

// screen is what every command prints to. Servers and files say anything, so it spells out each
// control character but the line feed and the tab, also in a pipe, which may end at a terminal.
type screen struct {
	raw io.Writer
	// colored lets the sequences of colors.of pass.
	colored bool
}

func newScreen(raw io.Writer) screen { return screen{raw, bool(colorsFor(raw))} }

var ownColor = regexp.MustCompile("\x1b\\[(?:0|" + string(red+"|"+green+"|"+yellow) + ")m")

func (s screen) Write(text []byte) (int, error) {
	var shown []byte
	start := 0
	if s.colored {
		for _, at := range ownColor.FindAllIndex(text, -1) {
			shown = append(append(shown, escape.Controls(text[start:at[0]])...), text[at[0]:at[1]]...)
			start = at[1]
		}
	}
	if _, err := s.raw.Write(append(shown, escape.Controls(text[start:])...)); err != nil {
		return 0, err
	}
	return len(text), nil
}

// colorless is for a writer that is handed to a package which knows nothing of terminals.
func colorless(w io.Writer) io.Writer { return screen{raw: unscreened(w)} }

func unscreened(w io.Writer) io.Writer {
	if s, is := w.(screen); is {
		return s.raw
	}
	return w
}
