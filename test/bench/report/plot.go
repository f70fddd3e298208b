package report

import (
	"fmt"
	"math"
	"strings"
)

// The plot's size, and the edges of its axes.
const (
	width, height            = 760, 360
	left, right, top, bottom = 70, 560, 20, 310
)

// curves are in colours that stay apart for colour-blind readers. A baseline is dashed.
var curves = []struct {
	subject        Subject
	colour, dashes string
}{
	{NullGuests, "#000000", "6 4"}, {Proxmox, "#e69f00", "none"}, {MAAS, "#d55e00", "none"}, {Hivelocity, "#cc79a7", "none"},
	{NullHollow, "#0072b2", "6 4"}, {Kubemark, "#56b4e9", "none"},
}

// Plot draws, in SVG, how many Machines were Ready over time.
func (r Results) Plot() string {
	minutes := 1.0
	for _, run := range r.Runs {
		for _, point := range run.Progress {
			minutes = max(minutes, math.Ceil(point.Seconds/60))
		}
	}
	x := func(seconds float64) float64 { return left + (right-left)*seconds/60/minutes }
	y := func(ready int) float64 { return bottom - (bottom-top)*float64(ready)/Many }

	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13">`, width, height)
	add(`<rect width="%d" height="%d" fill="white"/>`, width, height)
	for ready := 0; ready <= Many; ready += Many / 5 {
		add(`<path d="M%d %.1fH%d" stroke="#ddd"/><text x="%d" y="%.1f" text-anchor="end">%d</text>`, left, y(ready), right, left-8, y(ready)+4, ready)
	}
	for minute := 0.0; minute <= minutes; minute += math.Ceil(minutes / 10) {
		add(`<text x="%.1f" y="%d" text-anchor="middle">%.0f</text>`, x(60*minute), bottom+18, minute)
	}
	add(`<text x="%d" y="%d" text-anchor="middle">Minutes</text>`, (left+right)/2, bottom+40)
	add(`<text transform="translate(20 %d) rotate(-90)" text-anchor="middle">Machines Ready</text>`, (top+bottom)/2)
	for i, curve := range curves {
		line := fmt.Appendf(nil, "M%d %d", left, bottom)
		for _, run := range r.Runs {
			for _, point := range run.Progress {
				if run.Subject == curve.subject {
					line = fmt.Appendf(line, "L%.1f %.1f", x(point.Seconds), y(point.Ready))
				}
			}
		}
		key := top + 10 + 22*i
		add(`<path d="%sM%d %dh26" fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"/>`, line, right+14, key, curve.colour, curve.dashes)
		add(`<text x="%d" y="%d">%s</text>`, right+46, key+4, titles[curve.subject])
	}
	add(`</svg>`)
	return svg.String()
}
