package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

type display interface {
	show([]row)
	// clear makes room for other output. The next show draws below that.
	clear()
}

func newDisplay(out io.Writer) display {
	if fd, is := terminalOf(out); is {
		return &liveDisplay{out: unscreened(out), started: time.Now(), width: func() int {
			width, _, _ := term.GetSize(fd)
			return width
		}, height: func() int {
			_, height, _ := term.GetSize(fd)
			return height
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
	width, backendWidth := 30, 0
	if namesBackends(rows) {
		backendWidth = 12
	}
	for _, r := range rows {
		width = max(width, len(r.name))
	}
	for _, r := range rows {
		if d.shown[r.name] != r {
			d.shown[r.name] = r
			line := fmt.Sprintf("%4.0fs  %-*s %-*s%-13s %s", time.Since(d.started).Seconds(), width, r.name, backendWidth, r.backend, r.state, r.detail)
			fmt.Fprintln(d.out, printable(strings.TrimRight(line, " ")))
		}
	}
}

func (*plainDisplay) clear() {}

func namesBackends(rows []row) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return r.backend != "" })
}

const cursorUp, clearLine, clearBelow = "\x1b[A", "\x1b[K", "\x1b[J"

// liveDisplay redraws one table in place. It moves the cursor, so it writes past the screen.
type liveDisplay struct {
	out     io.Writer
	started time.Time
	// height may be nil.
	width, height func() int
	lines         int
}

func (d *liveDisplay) clear() {
	fmt.Fprint(d.out, strings.Repeat(cursorUp, d.lines)+clearBelow)
	d.lines = 0
}

// fitting leaves out the last rows of a table that is taller than the terminal, since the cursor could not return to its top.
func (d *liveDisplay) fitting(rows []row) []row {
	// The heading and the cursor take a line each.
	if d.height == nil || d.height() < 4 || len(rows) <= d.height()-2 {
		return rows
	}
	kept := d.height() - 3
	return append(rows[:kept:kept], row{name: fmt.Sprintf("and %d more", len(rows)-kept)})
}

// shortName keeps the end of a name, where it differs from the others, and leaves two thirds of a line for the rest.
func (d *liveDisplay) shortName(name string) string {
	runes, most := []rune(printable(name)), max(28, d.width()/3)
	if len(runes) > most {
		return "…" + string(runes[len(runes)-most+1:])
	}
	return string(runes)
}

func (d *liveDisplay) show(rows []row) {
	var table strings.Builder
	columns := newColumns(&table)
	heading := row{"NAME", "BACK END", "STATE", fmt.Sprintf("AFTER %.0fs", time.Since(d.started).Seconds())}
	withBackends := namesBackends(rows)
	for _, r := range slices.Concat([]row{heading}, d.fitting(rows)) {
		cells := []string{d.shortName(r.name), printable(r.backend), printable(r.state), printable(r.detail)}
		if !withBackends {
			cells = slices.Delete(cells, 1, 2)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // A strings.Builder cannot fail.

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
