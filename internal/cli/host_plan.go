package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/controller/host"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/maintenance"
)

// showPlan fails if the plan must not be started.
func (r *hostRun) showPlan(job *maintenance.Job) error {
	plan, name := job.Plan, job.Site.Host.Name
	switch refusal := plan.Refusal; {
	case refusal != nil && refusal.Reason != infrav1.HostQuorumLostReason:
		return errors.New(maintenance.WithFlags(refusal.Message))
	case r.mode == infrav1.HostEvacuate && job.Site.Host.Hypervisor && job.Site.Host.Liveness == driver.HostDown && len(plan.Steps) > 0:
		return fmt.Errorf("%s is offline, so no VM can migrate from it: bring it back or, if it is lost, run `nodeyard host dead %[1]s`", name)
	}
	unplaced, blocked := stepsWith(plan, infrav1.HostActionNoRoom), stepsWith(plan, infrav1.HostActionBlocked)
	// Without a template, no other remedy helps.
	lacksTemplate := func(s host.Step) bool { return errors.Is(s.Unplaced, driver.ErrNoTemplate) }
	r.showObstacles(slices.Concat(filter(unplaced, lacksTemplate), slices.DeleteFunc(slices.Clone(unplaced), lacksTemplate), blocked))
	r.showHost(job)
	r.showSteps(plan.Steps)
	switch begun := job.Unchanged(); {
	case len(blocked) > 0 && len(blocked) == len(plan.Steps):
		return fmt.Errorf("no machine can leave %s, so nothing was changed", name)
	case len(unplaced) > 0 && r.mode == infrav1.HostEvacuate:
		return fmt.Errorf("there is no room for %s, so nothing was changed", plural(len(unplaced), "machine"))
	case len(unplaced) > 0 && !r.withoutRoom && !begun:
		return fmt.Errorf("%s cannot be replaced yet, so nothing was changed: follow the remedy above, or pass --without-room to remove the dead machines now", plural(len(unplaced), "machine"))
	default:
		r.showConsequences(job)
		return nil
	}
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func stepsWith(plan *host.Plan, action infrav1.HostAction) []host.Step {
	return filter(plan.Steps, func(s host.Step) bool { return s.Action == action })
}

// showObstacles tells of each cause once.
func (r *hostRun) showObstacles(steps []host.Step) {
	var causes []string
	names := map[string][]string{}
	for _, step := range steps {
		if step.Action == infrav1.HostActionNoRoom && step.Unplaced != nil {
			step.Message = step.Unplaced.Error()
		}
		if names[step.Message] == nil {
			causes = append(causes, step.Message)
		}
		names[step.Message] = append(names[step.Message], step.Name)
	}
	for _, cause := range causes {
		subject := names[cause][0]
		if len(names[cause]) > 1 {
			subject = plural(len(names[cause]), "machine")
		}
		r.showAdvice(red, "Problem", subject+": "+cause)
		fmt.Fprintln(r.out)
	}
}

// longCommand matches one that would be broken over two lines.
var longCommand = regexp.MustCompile(" `([^`]{40,})`\\.?")

// showAdvice takes a message apart, and gives a long command in its remedy a line of its own.
func (r *hostRun) showAdvice(c color, label, message string) {
	problem, remedy := diagnostics.Split(maintenance.WithFlags(message), "")
	r.colored(c, label+": ", problem)
	lead, commands := fmt.Sprintf("%*s: ", len(label), "Remedy"), longCommand.FindAllStringSubmatch(remedy, -1)
	for i, text := range longCommand.Split(remedy, -1) {
		if text = strings.TrimSpace(text); text != "" {
			r.hanging(lead, text)
		}
		if lead = strings.Repeat(" ", len(lead)); i < len(commands) {
			fmt.Fprintln(r.out, " ", printable(commands[i][1]))
		}
	}
}

func (r *hostRun) showHost(job *maintenance.Job) {
	state := map[driver.Liveness]string{driver.HostUp: "is up, and ", driver.HostDown: "is down, and "}[job.Site.Host.Liveness]
	if r.mode == infrav1.HostDead && job.Site.Host.Liveness != driver.HostDown {
		state = "does not answer, and "
	}
	has := "has " + plural(len(job.Plan.Steps), "machine")
	switch {
	case r.mode == "" && len(job.Existing) == 0:
		has = "is in service"
	case r.mode == "":
		has = "is in the mode " + string(job.Existing[0].Spec.Mode)
	case len(job.Existing) > 0:
		has += " (its mode is " + string(job.Existing[0].Spec.Mode) + " now)"
	}
	where, _, _ := strings.Cut(job.Site.Server, " ")
	if where != "" {
		where = " at " + where
	}
	r.paragraph(fmt.Sprintf("%s%s %s%s.", job.Site.Host.Name, where, state, has))
}

func (r *hostRun) paragraph(text string) {
	fmt.Fprintf(r.out, "%s\n\n", prompt.Wrap(printable(text), prompt.Columns))
}

// showSteps lists them by cluster. The reasons for obstacles have been shown.
func (r *hostRun) showSteps(steps []host.Step) {
	const widest = 44
	width, heading := 0, ""
	for _, step := range steps {
		width = min(max(width, len(step.Name)), widest)
	}
	clusterOf := func(s host.Step) string { return s.Namespace + "/" + s.HostMachine.Cluster }
	for _, step := range slices.SortedStableFunc(slices.Values(steps), func(a, b host.Step) int { return cmp.Compare(clusterOf(a), clusterOf(b)) }) {
		if heading != clusterOf(step) {
			heading = clusterOf(step)
			r.hanging("", "Cluster "+heading)
		}
		r.hanging("  ", fmt.Sprintf("%-*s   %s", width, step.Name, planned(step.HostMachine)))
		if explained := step.Action == infrav1.HostActionNoRoom || step.Action == infrav1.HostActionBlocked; step.Message != "" && (!explained || r.mode == "") {
			r.hanging("      ", maintenance.WithFlags(step.Message))
		}
	}
	if len(steps) > 0 {
		fmt.Fprintln(r.out)
	}
}

func planned(m infrav1.HostMachine) string {
	words := map[infrav1.HostAction][2]string{
		infrav1.HostActionStay: {"Stays"}, infrav1.HostActionMigrate: {"Migrate", " to "}, infrav1.HostActionReplace: {"Replace", " on "},
		infrav1.HostActionLeave: {"Is being deleted"}, infrav1.HostActionNoRoom: {"Has nowhere to go"}, infrav1.HostActionBlocked: {"Cannot leave"},
	}[m.Action]
	if m.Target == "" || words[1] == "" {
		return words[0]
	}
	return words[0] + words[1] + m.Target
}

func (r *hostRun) showConsequences(job *maintenance.Job) {
	site, replaces := job.Site.Host, len(stepsWith(job.Plan, infrav1.HostActionReplace))+len(stepsWith(job.Plan, infrav1.HostActionNoRoom)) > 0
	var others []string
	for _, guest := range job.Plan.Others {
		if !slices.ContainsFunc(job.Records, func(r infrav1.NodeyardReservation) bool { return r.Spec.Instance == guest.ID }) {
			others = append(others, strings.TrimSuffix(guest.ID+" ("+guest.Name+")", " ()"))
		}
	}
	if len(others) > 0 && site.Hypervisor && r.mode != infrav1.HostCordon {
		r.paragraph("Nodeyard leaves these other guests alone: " + driver.Enumerate(others) + ".")
	}
	switch {
	case r.mode == infrav1.HostEvacuate && site.HidesGuests:
		r.paragraph("The credentials cannot see other people's guests, so there may be more.")
	case r.mode == infrav1.HostDead && replaces:
		r.paragraph(fmt.Sprintf("Their Machines are deleted without a drain, and no other machine is touched. If %s comes back, Nodeyard keeps the old instances out of their clusters.", site.Name))
	}
}

func (r *hostRun) showRestore(job *maintenance.Job, left []maintenance.Leftover) {
	site := job.Site.Host
	r.showHost(job)
	if job.Unread != nil {
		r.colored(yellow, "Warning: ", "there is no plan: "+job.Unread.Error())
		fmt.Fprintln(r.out)
	}
	r.showSteps(job.Plan.Steps)
	if len(left) == 0 {
		return
	}
	r.hanging("", "Left on "+site.Name+" while it was dead")
	fates := map[string]int{}
	for _, l := range left {
		r.hanging("  ", strings.Join(append([]string{l.Name, l.Holder}, l.Addresses...), "   "))
		fates[l.Disks]++
	}
	fmt.Fprintln(r.out)
	for _, l := range left {
		count := plural(fates[l.Disks], "instance")
		switch {
		case fates[l.Disks] == 0:
		case l.Disks != "":
			r.paragraph(fmt.Sprintf("Nodeyard releases %s, and frees the addresses. For each one, %s. To keep them, pass --keep-instances.", count, l.Disks))
		case r.keepInstances:
			r.paragraph(fmt.Sprintf("Nodeyard keeps %s out of the clusters, and the addresses reserved. To release them later, run `nodeyard host restore %s` again.", count, site.Name))
		default:
			r.paragraph(fmt.Sprintf("Nodeyard cannot reach %s, and keeps the addresses reserved. If %s comes back, they are kept out of their clusters until you run this command again. "+
				"If you remove them from the back end, their addresses are freed.", count, site.Name))
		}
		delete(fates, l.Disks)
	}
}
