package cli

import (
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// terminalOf returns the descriptor of a terminal that understands escape sequences.
func terminalOf(w io.Writer) (fd int, is bool) {
	file, is := unscreened(w).(*os.File)
	if !is {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd) && os.Getenv("TERM") != "dumb"
}

type color string

const (
	plain  color = ""
	red    color = "31"
	green  color = "32"
	yellow color = "33"
)

// colors is true if they may be used.
type colors bool

func colorsFor(w io.Writer) colors {
	_, isTerminal := terminalOf(w)
	return colors(isTerminal && os.Getenv("NO_COLOR") == "")
}

func (allowed colors) of(c color, text string) string {
	if !allowed || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// printable keeps what a server or a manifest says from steering the terminal, or from starting a column.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
}
