// Command demopicture runs the demo in a temporary sandbox, and draws what it printed as a terminal window.
package main

import (
	"errors"
	"flag"
	"fmt"
	"html"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const showNodes = "kubectl --kubeconfig mixed.kubeconfig get nodes -o custom-columns=NODE:.metadata.name,RUNS-ON:.spec.providerID"

func main() {
	nodeyard := flag.String("nodeyard", "bin/nodeyard", "The program to run.")
	out := flag.String("out", "docs/demo.svg", "The picture to write.")
	flag.Parse()
	lines, err := record(*nodeyard)
	if err == nil {
		err = os.WriteFile(*out, []byte(draw(lines)), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func record(nodeyard string) (lines []string, err error) {
	dir, err := os.MkdirTemp("", "nodeyard-demo-")
	if err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, exec.Command(nodeyard, "sandbox", "down", "--dir", dir).Run(), os.RemoveAll(dir))
	}()
	demo, err := exec.Command(nodeyard, "demo", "--dir", dir).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, demo)
	}
	shell := exec.Command("sh", "-ec", `. "$0"; nodeyard sandbox kubeconfig mixed > mixed.kubeconfig; `+showNodes, filepath.Join(dir, "env"))
	shell.Dir = dir
	nodes, err := shell.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, nodes)
	}
	return slices.Concat([]string{"$ make demo"}, shorten(string(demo)), []string{"", "$ " + showNodes}, strings.Split(strings.TrimSpace(string(nodes)), "\n")), nil
}

var progressLine = regexp.MustCompile(`^ *\d+s  (\S+)`)

// shorten keeps each object's last line of progress, as a terminal does, and the result.
func shorten(output string) (lines []string) {
	for line := range strings.SplitSeq(output, "\n") {
		if match := progressLine.FindStringSubmatch(line); match != nil {
			lines = slices.DeleteFunc(lines, func(earlier string) bool { return progressLine.FindStringSubmatch(earlier)[1] == match[1] })
			lines = append(lines, line)
		}
	}
	return append(lines, strings.Split(regexp.MustCompile(`\nCluster \S+ is Available.*\n.*`).FindString(output), "\n")...)
}

func draw(lines []string) string {
	const columnWidth, lineHeight, margin, titleBar = 8.5, 20, 20, 30
	success := regexp.MustCompile(`\b(Running|Available)\b`)
	var text strings.Builder
	columns := 0
	for i, line := range lines {
		columns = max(columns, len(line))
		content := success.ReplaceAllString(html.EscapeString(line), `<tspan fill="#7ee787">$1</tspan>`)
		if strings.HasPrefix(line, "$ ") {
			content = `<tspan fill="#79c0ff">` + content + `</tspan>`
		}
		fmt.Fprintf(&text, "<text x=\"%d\" y=\"%d\" xml:space=\"preserve\">%s</text>\n", margin, titleBar+(i+1)*lineHeight, content)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %d" font-family="ui-monospace, Menlo, 'DejaVu Sans Mono', monospace" font-size="14" fill="#e6edf3">
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
<g fill="#484f58"><circle cx="22" cy="18" r="6"/><circle cx="42" cy="18" r="6"/><circle cx="62" cy="18" r="6"/></g>
%s</svg>
`, float64(columns)*columnWidth+2*margin, titleBar+len(lines)*lineHeight+margin, text.String())
}
