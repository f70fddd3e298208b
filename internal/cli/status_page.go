package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/controller/overview"
)

// usualRows is how many rows each list has, unless the screen is smaller.
const usualRows = 20

// statusPage draws a report for people.
type statusPage struct {
	// namespace is empty for all.
	namespace string
	full      bool
	paint     colors
	width     int
	rows      int
}

func (p statusPage) render(report *overview.Report, rows int) string {
	p.rows = rows
	if len(report.Clusters) == 0 && len(report.Problems) == 0 {
		if p.namespace == "" {
			return "No namespace has a cluster of Nodeyard's.\n"
		}
		return p.wrap("The namespace "+p.namespace+" has no cluster of Nodeyard's. Pass -A to see all namespaces.", "")
	}
	sections := []string{p.problems(report.Problems), p.clusters(report.Clusters), p.machines(report.Clusters)}
	for _, site := range report.Sites {
		sections = append(sections, p.site(site))
	}
	sections = append(sections, p.addresses(report.Addresses))
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}

// shortened returns the first items, and a line about the rest. It never trades a single row for that line.
func shortened[T any](p statusPage, items []T, most int, noun string) (kept []T, rest string) {
	if p.full || len(items) <= most+1 {
		return items, ""
	}
	return items[:most], fmt.Sprintf("… and %s. Pass --full to see all.\n", plural(len(items)-most, "more "+noun))
}

// wrap also breaks a word that is longer than a line.
func (p statusPage) wrap(text, indent string) string {
	var wrapped strings.Builder
	room := max(p.width-len(indent), 1)
	for line := range strings.SplitSeq(prompt.Wrap(printable(text), room), "\n") {
		for part := range slices.Chunk([]rune(line), room) {
			wrapped.WriteString(indent + string(part) + "\n")
		}
	}
	return wrapped.String()
}

// name leaves out the namespace that was asked for.
func (p statusPage) name(qualified string) string {
	return strings.TrimPrefix(qualified, p.namespace+"/")
}

// enumerate names as many as fit.
func (p statusPage) enumerate(names []string, width int) string {
	var shown []string
	text := func() string {
		if rest := len(names) - len(shown); rest > 0 {
			return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), rest)
		}
		return strings.Join(shown, ", ")
	}
	for _, name := range names {
		if shown = append(shown, p.name(name)); len(shown) > 1 && utf8.RuneCountInString(text()) > width {
			shown = shown[:len(shown)-1]
			break
		}
	}
	return text()
}

var problemColors = map[overview.Level]color{overview.Critical: red, overview.Unchecked: yellow, overview.Warning: yellow}

func (p statusPage) problems(all []overview.Problem) string {
	const indent, mostLines = "           ", 4
	if len(all) == 0 {
		return p.paint.of(green, "Nothing is wrong.") + "\n"
	}
	var text strings.Builder
	kept, rest := shortened(p, all, max(p.rows/2, 1), "problem")
	for _, problem := range kept {
		room := p.width - len(indent)
		heading := printable(problem.Reason + ": " + p.enumerate(problem.Subjects, room-len(problem.Reason)-2))
		fmt.Fprintf(&text, "%s%s%s\n", p.paint.of(problemColors[problem.Level], string(problem.Level)), indent[len(problem.Level):], clip(heading, room))
		lines := slices.Collect(strings.Lines(p.wrap(problem.Message, indent)))
		if !p.full && len(lines) > mostLines {
			lines = append(lines[:mostLines-1], indent+"… Pass --full to read on.\n")
		}
		text.WriteString(strings.Join(lines, ""))
	}
	return text.String() + rest
}

// worstFirst keeps the order of those that are equally bad.
func worstFirst[T any](items []T, badness func(T) float64) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int {
		switch x, y := badness(a), badness(b); {
		case x > y:
			return -1
		case x < y:
			return 1
		default:
			return 0
		}
	})
}

func scoreIf(holds bool, score float64) float64 {
	if holds {
		return score
	}
	return 0
}

var answers = map[overview.Answer]cell{overview.Yes: {"yes", green}, overview.No: {"NO", yellow}, overview.Unknown: {"?", plain}, overview.NotApplicable: {"-", plain}}

func replicas(r overview.Replicas) cell {
	switch {
	case r == overview.Replicas{}:
		return cell{text: "-"}
	case r.Ready < r.Wanted:
		return cell{fmt.Sprintf("%d/%d", r.Ready, r.Wanted), yellow}
	default:
		return cell{text: fmt.Sprintf("%d/%d", r.Ready, r.Wanted)}
	}
}

func (p statusPage) clusters(all []overview.Cluster) string {
	if len(all) == 0 {
		return ""
	}
	table := newGrid("CLUSTER", "VERSION", "CONTROL", "WORKERS", "SURVIVES HOST LOSS", "ROOM TO UPGRADE")
	table.spare = []int{1}
	kept, rest := shortened(p, worstFirst(all, func(c overview.Cluster) float64 {
		return scoreIf(c.ControlPlane.Ready < c.ControlPlane.Wanted, 4) + scoreIf(c.Workers.Ready < c.Workers.Wanted, 2) +
			scoreIf(c.SurvivesHostLoss.Answer == overview.No || c.RoomForUpgrade.Answer == overview.No, 1)
	}), p.rows, "cluster")
	for _, c := range kept {
		survives := answers[c.SurvivesHostLoss.Answer]
		if c.KeepsQuorum.Answer == overview.No {
			survives.text += ": no quorum"
		} else if c.RoomAfterHostLoss.Answer == overview.No {
			survives.text += ": no room"
		}
		table.add(cell{text: p.name(c.Namespace + "/" + c.Name)}, cell{text: c.Version}, replicas(c.ControlPlane), replicas(c.Workers), survives, answers[c.RoomForUpgrade.Answer])
	}
	return table.render(p.width, p.paint) + rest
}

// machines lists all of a few. Of many it lists those that need a look, and a single cluster's control plane.
func (p statusPage) machines(clusters []overview.Cluster) string {
	type listed struct {
		overview.Machine
		cluster string
	}
	var all []listed
	for _, c := range clusters {
		for _, m := range worstFirst(c.Machines, func(m overview.Machine) float64 { return scoreIf(m.ControlPlane, 1) }) {
			all = append(all, listed{m, p.name(c.Namespace + "/" + c.Name)})
		}
	}
	attention := func(m listed) float64 {
		return scoreIf(!m.Ready, 4) + scoreIf(m.MovingTo != "", 2) + scoreIf(m.State != "Ready", 1)
	}
	kept, rest := shortened(p, worstFirst(all, attention), p.rows, "machine")
	if rest != "" {
		kept = slices.DeleteFunc(kept, func(m listed) bool { return attention(m) == 0 && (len(clusters) > 1 || !m.ControlPlane) })
		if len(kept) == 0 {
			rest = fmt.Sprintf("All %d machines are Ready. Pass --full to list them.\n", len(all))
		} else if len(kept) < p.rows {
			rest = fmt.Sprintf("… and %s, all Ready. Pass --full to see all.\n", plural(len(all)-len(kept), "more machine"))
		}
	}
	if len(kept) == 0 {
		return rest
	}
	table := newGrid("MACHINE", "CLUSTER", "ROLE", "HOST", "ADDRESS", "STATE")
	if table.spare = []int{4, 2}; len(clusters) == 1 {
		table.rows[0][1].text = ""
	}
	for _, m := range kept {
		row := texts(m.Name, m.cluster, map[bool]string{true: "control", false: "worker"}[m.ControlPlane], m.Host, m.Address, m.State)
		if len(clusters) == 1 {
			row[1].text = ""
		}
		if m.MovingTo != "" {
			row[3].text += " → " + m.MovingTo
		}
		if attention(m) > 0 && m.State != "Ready" {
			row[5].color = yellow
		}
		table.add(row...)
	}
	return table.render(p.width, p.paint) + rest
}

func (p statusPage) addresses(all []overview.AddressRange) string {
	if len(all) == 0 {
		return ""
	}
	table := newGrid("ADDRESSES", "USED", "FREE", "CLUSTERS")
	table.spare = []int{3}
	kept, rest := shortened(p, worstFirst(all, func(r overview.AddressRange) float64 { return share(r.Count) }), max(p.rows/2, 1), "range")
	for _, r := range kept {
		const clustersWidth = 20
		used, free := gauge(r.Count, 1, longestBar), "?"
		switch {
		case r.Larger:
			used, free = cell{text: fmt.Sprint(r.Count.Used)}, fmt.Sprintf("over %d", r.Count.Total-r.Count.Used)
		case r.Count != nil:
			free = fmt.Sprint(r.Count.Total - r.Count.Used)
		}
		table.add(cell{text: r.Name}, used, cell{text: free}, cell{text: p.enumerate(r.Clusters, clustersWidth)})
	}
	return table.render(p.width, p.paint) + rest
}
