package cli

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// cell is text that may get a color. Its width is measured without that.
type cell struct {
	text  string
	color color
}

// grid is a table that keeps to a width.
type grid struct {
	rows [][]cell
	// spare are the columns that are left out, in this order, if the table is too wide.
	spare []int
}

func newGrid(headings ...string) *grid {
	g := &grid{}
	g.add(texts(headings...)...)
	return g
}

func texts(all ...string) []cell {
	cells := make([]cell, len(all))
	for i, text := range all {
		cells[i].text = text
	}
	return cells
}

func (g *grid) add(cells ...cell) {
	for i := range cells {
		cells[i].text = printable(cells[i].text)
	}
	g.rows = append(g.rows, cells)
}

const columnGap = 2

// widths is zero for a column that is left out.
func (g *grid) widths(most int) []int {
	widths := make([]int, len(g.rows[0]))
	for _, row := range g.rows {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.text))
		}
	}
	for _, column := range g.spare {
		if totalWidth(widths) > most {
			widths[column] = 0
		}
	}
	const narrowest = 4
	for totalWidth(widths) > most && slices.Max(widths) > narrowest {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

func totalWidth(widths []int) int {
	total := -columnGap
	for _, width := range widths {
		if width > 0 {
			total += width + columnGap
		}
	}
	return total
}

func (g *grid) render(most int, paint colors) string {
	var text strings.Builder
	widths := g.widths(most)
	for _, row := range g.rows {
		var line strings.Builder
		for i, c := range row {
			if widths[i] == 0 {
				continue
			}
			shown := clip(c.text, widths[i])
			line.WriteString(paint.of(c.color, shown) + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(shown)+columnGap))
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

// clip takes out the middle, since names differ at their ends.
func clip(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width || width < 1 {
		return text
	}
	head := (width - 1) / 2
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-1-head):])
}
