package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

var titles = map[Subject]string{
	Proxmox: "Proxmox", MAAS: "MAAS", Hivelocity: "Hivelocity", Kubemark: "Kubemark",
	NullGuests: "Null, with guests", NullHollow: "Null, with hollow nodes",
	InProcessNodes: "In process", KWOK: "KWOK", KubemarkProcesses: "kubemark processes",
}

var backends = []Subject{Proxmox, MAAS, Hivelocity, Kubemark}

func baselineOf(backend Subject) Subject {
	if backend == Kubemark {
		return NullHollow
	}
	return NullGuests
}

// Tables returns each table in Markdown, under the name by which the page asks for it.
func (r Results) Tables() map[string]string {
	return map[string]string{
		"host":   fmt.Sprintf("All figures are from %s with %d cores and %d GiB, and %s.\n", r.Host.Platform, r.Host.Cores, r.Host.MemoryGiB, r.Host.Go),
		"speed":  r.speed(),
		"cost":   r.cost(),
		"status": r.status(),
		"calls":  r.calls(),
		"hollow": r.hollow(),
		"others": r.others(),
	}
}

func (r Results) speed() string {
	t := newTable("Provider", "100 Ready", "1,000 Ready", "Times the null provider's", "Provider's CPU", "All other CPU")
	for _, subject := range []Subject{NullGuests, Proxmox, MAAS, Hivelocity, NullHollow, Kubemark} {
		few, many, ratios := r.figure(subject, FewReadySeconds), r.figure(subject, ManyReadySeconds), ""
		if baseline := baselineOf(subject); subject != NullGuests && subject != NullHollow {
			ratios = judged(few/r.figure(baseline, FewReadySeconds), 2, "", maxSlowdown) + "; " + judged(many/r.figure(baseline, ManyReadySeconds), 2, "", maxSlowdown)
		}
		t.row(titles[subject], shown(few, 0, " s"), shown(many, 0, " s"), ratios,
			shown(r.figure(subject, ManyCPUSeconds), 0, " s"), shown(r.figure(subject, OthersCPUSeconds), 0, " s"))
	}
	t.row("Target", "", "", atMost(maxSlowdown, ""), "", "")
	return t.String()
}

func (r Results) cost() string {
	t := newTable("Back end", "Memory with 100", "With 1,000", "Growth of memory; of CPU time", "Writes for each machine", "Writes at rest", "Calls a minute at rest")
	for _, subject := range backends {
		memory := float64(maxMemoryMiB)
		if subject == Kubemark {
			memory += Many * maxNodeMiB
		}
		growth := func(few, many Measure) string {
			return judged(r.figure(subject, many)/r.figure(subject, few), 1, "", maxGrowthForMany)
		}
		t.row(titles[subject], shown(r.figure(subject, FewMemoryMiB), 0, " MiB"), judged(r.figure(subject, ManyMemoryMiB), 0, " MiB", memory),
			growth(FewMemoryMiB, ManyMemoryMiB)+"; "+growth(FewCPUSeconds, ManyCPUSeconds), shown(r.figure(subject, WritesPerMachine), 1, ""),
			judged(r.figure(subject, WritesAtRest), 0, "", 0), judged(r.figure(subject, CallsAtRest), 1, "", maxCallsAtRest))
	}
	t.row("Target", "", atMost(maxMemoryMiB, " MiB")+", and "+fmt.Sprint(maxNodeMiB)+" for each hollow node", atMost(maxGrowthForMany, ""), "", "0", atMost(maxCallsAtRest, ""))
	return t.String()
}

func (r Results) status() string {
	t := newTable("Back end", "`nodeyard status` with 1,000 machines")
	for _, subject := range backends {
		t.row(titles[subject], judged(r.figure(subject, StatusSeconds), 2, " s", maxStatusSeconds))
	}
	t.row("Target", atMost(maxStatusSeconds, " s"))
	return t.String()
}

func (r Results) calls() string {
	t := newTable("Back end", "Our delay for one machine", "Calls for each of 50", "Time to notice a removal")
	for _, subject := range []Subject{Proxmox, MAAS, Hivelocity} {
		budgeted := func(measure Measure, unit string) string {
			budget, has := Budgets[measure][subject]
			if !has {
				return ""
			}
			return judged(r.figure(subject, measure), 1, unit, budget) + " (" + atMost(budget, unit) + ")"
		}
		t.row(titles[subject], budgeted(DelaySeconds, " s"), budgeted(CallsPerMachine, ""), budgeted(NoticeSeconds, " s"))
	}
	return t.String()
}

func (r Results) hollow() string {
	t, kwok := newTable("Nodes", "1,000 Ready", "Memory for each"), r.figure(KWOK, ReadySeconds)
	t.row(titles[InProcessNodes], judged(r.figure(InProcessNodes, ReadySeconds), 1, " s", kwok), judged(r.figure(InProcessNodes, NodeMiB), 2, " MiB", maxNodeMiB))
	t.row(titles[KWOK], shown(kwok, 1, " s"), shown(r.figure(KWOK, NodeMiB), 2, " MiB"))
	t.row(titles[KubemarkProcesses], "", shown(r.figure(KubemarkProcesses, NodeMiB), 0, " MiB"))
	t.row("Target", "no slower than KWOK", atMost(maxNodeMiB, " MiB"))
	return t.String()
}

func (r Results) others() string {
	t := newTable("Load", "The manager's memory", "All Ready", "The manager's CPU", "All other CPU")
	t.row("100 Clusters", judged(r.figure(Clusters, MemoryMiB), 0, " MiB", maxMemoryMiB)+" ("+atMost(maxMemoryMiB, " MiB")+")", "", "", "")
	t.row("200 remote pools", shown(r.figure(Pools, MemoryMiB), 0, " MiB"), shown(r.figure(Pools, ReadySeconds), 0, " s"),
		shown(r.figure(Pools, CPUSeconds), 0, " s"), shown(r.figure(Pools, OthersCPUSeconds), 0, " s"))
	return t.String()
}

func shown(value float64, decimals int, unit string) string {
	if math.IsNaN(value) {
		return "not measured"
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + unit
}

// judged marks a figure that misses its target.
func judged(value float64, decimals int, unit string, target float64) string {
	if value > target {
		return "**" + shown(value, decimals, unit) + ", missed**"
	}
	return shown(value, decimals, unit)
}

func atMost(target float64, unit string) string { return fmt.Sprint("at most ", target, unit) }

type table struct{ strings.Builder }

func newTable(headings ...string) *table {
	t := &table{}
	t.row(headings...)
	t.WriteString(strings.Repeat("|---", len(headings)) + "|\n")
	return t
}

func (t *table) row(cells ...string) { t.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
