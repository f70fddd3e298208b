package cli

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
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
			shown = append(append(shown, spellOut(text[start:at[0]])...), text[at[0]:at[1]]...)
			start = at[1]
		}
	}
	if _, err := s.raw.Write(append(shown, spellOut(text[start:])...)); err != nil {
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

// spellOut writes control characters as JSON does, so JSON keeps its meaning. It also replaces
// bytes that are no UTF-8, which some terminals take for control characters.
func spellOut(text []byte) []byte {
	var out bytes.Buffer
	out.Grow(len(text))
	for _, r := range strings.ReplaceAll(string(text), "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes()
}

// logFilter is for what Kubernetes' libraries log straight to standard error. klog quotes a value
// only if it has a single line.
type logFilter struct{}

func (logFilter) Filter(args []any) []any {
	filtered := make([]any, len(args))
	for i, arg := range args {
		filtered[i] = arg
		switch arg.(type) {
		case string, error, fmt.Stringer:
			text := fmt.Sprint(arg)
			if spelled := string(spellOut([]byte(text))); spelled != text {
				filtered[i] = spelled
			}
		}
	}
	return filtered
}

func (f logFilter) FilterF(format string, args []any) (string, []any) { return format, f.Filter(args) }

func (f logFilter) FilterS(message string, pairs []any) (string, []any) {
	return message, f.Filter(pairs)
}
