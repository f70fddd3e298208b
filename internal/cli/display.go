package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/term"
)

type display interface{ show([]row) }

func newDisplay(out io.Writer) display {
	if fd, is := terminalOf(out); is {
		return &liveDisplay{out: unscreened(out), started: time.Now(), width: func() int {
			width, _, _ := term.GetSize(fd)
			return width
		}}
	}
	return &plainDisplay{out: out, started: time.Now(), shown: map[string]row{}}
}

// plainDisplay prints a line for each change, for logs and pipes.
type plainDisplay struct {
	out     io.Writer
	started time.Time
	shown   map[string]row
}

func (d *plainDisplay) show(rows []row) {
	width := 30
	for _, r := range rows {
		width = max(width, len(r.name))
	}
	for _, r := range rows {
		if d.shown[r.name] != r {
			d.shown[r.name] = r
			line := fmt.Sprintf("%4.0fs  %-*s %-11s %-13s %s", time.Since(d.started).Seconds(), width, r.name, r.backend, r.state, r.detail)
			fmt.Fprintln(d.out, printable(strings.TrimRight(line, " ")))
		}
	}
}

// liveDisplay redraws one table in place. It moves the cursor, so it writes past the screen.
type liveDisplay struct {
	out     io.Writer
	started time.Time
	width   func() int
	lines   int
}

func (d *liveDisplay) show(rows []row) {
	var table strings.Builder
	columns := newColumns(&table)
	fmt.Fprintf(columns, "NAME\tBACK END\tSTATE\tAFTER %.0fs\n", time.Since(d.started).Seconds())
	for _, r := range rows {
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\n", printable(r.name), printable(r.backend), printable(r.state), printable(r.detail))
	}
	_ = columns.Flush() // A strings.Builder cannot fail.

	const cursorUp, clearLine, clearBelow = "\x1b[A", "\x1b[K", "\x1b[J"
	var frame strings.Builder
	frame.WriteString(strings.Repeat(cursorUp, d.lines))
	d.lines = 0
	for line := range strings.Lines(table.String()) {
		// A line that wrapped would throw off the count.
		runes := []rune(strings.TrimRight(line, " \n"))
		if width := d.width(); width > 1 && len(runes) >= width {
			runes = append(runes[:width-2], '…')
		}
		frame.WriteString(string(runes) + clearLine + "\n")
		d.lines++
	}
	fmt.Fprint(d.out, frame.String()+clearBelow)
}
