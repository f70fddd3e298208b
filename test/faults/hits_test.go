package faults_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// step is where in the lifecycle an action meets a machine, or its cluster.
type step string

const (
	picking      step = "pick"
	taking       step = "take"
	provisioning step = "provision"
	joining      step = "join"
	running      step = "run"
	rebooting    step = "reboot"
	migrating    step = "migrate"
	releasing    step = "release"
	endpoint     step = "endpoint"
	// keeping is the care for the credentials' Secret.
	keeping step = "secret"
)

var steps = []step{picking, taking, provisioning, joining, running, rebooting, migrating, releasing, endpoint, keeping}

func (r *run) stepOf(m *machine) step {
	infra := r.infraOf(m)
	if infra == nil {
		return picking
	}
	switch claim := r.claimOf(m); {
	case m.leaving || claim.Failure != "":
		return releasing
	case claim.ID == "":
		return picking
	case infra.Binding().ProviderID == "" && r.seen.held[claim.ID].Mark != claim.Mark:
		return taking
	case infra.Binding().ProviderID == "":
		return provisioning
	case m.hung || claim.Reboot.UnderWay():
		return rebooting
	case claim.Move.UnderWay():
		return migrating
	case r.robbed(m), claim.BootstrapMedium != "", claim.CallInFlight != nil,
		!conditions.IsTrue(infra, infrav1.ReadyCondition), !conditions.IsTrue(infra, infrav1.NodeJoinedCondition):
		return joining
	default:
		return running
	}
}

func (r *run) stepsUnderWay() (under []step) {
	for _, m := range r.machines {
		under = append(under, r.stepOf(m))
	}
	if r.endpointAtWork() {
		under = append(under, endpoint)
	}
	return slices.Compact(slices.Sorted(slices.Values(under)))
}

// tally counts how often each action met each step and each kind of operation.
type tally struct {
	met    map[meeting]int
	sent   map[sentOperation]int
	struck map[struckOperation]int
}

type meeting struct {
	backend, action string
	step            step
}

type sentOperation struct{ backend, what string }

type struckOperation struct {
	sentOperation
	action string
}

func newTally() tally {
	return tally{map[meeting]int{}, map[sentOperation]int{}, map[struckOperation]int{}}
}

func (r *run) count(action string, at ...step) {
	for _, s := range at {
		r.hits.met[meeting{r.Rig.Backend().Name, action, s}]++
	}
}

func (r *run) noteSteps() {
	byName := map[string]step{}
	for _, m := range r.machines {
		byName[m.Key.Name] = r.stepOf(m)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stepOfActor = byName
}

// stepBehind is that of the object for which an operation is made, or empty. It needs the lock.
func (r *run) stepBehind(op world.Operation) step {
	switch op.Actor.Controller {
	case world.Clusters:
		return endpoint
	case world.Secrets:
		return keeping
	case world.Machines, world.Remediations:
		return r.stepOfActor[op.Actor.Key.Name]
	default:
		return ""
	}
}

func (r *run) countStrike(a action, op world.Operation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count(a.name, r.stepBehind(op)); !op.Read {
		r.hits.struck[struckOperation{sentOperation{r.Rig.Backend().Name, op.What}, a.name}]++
	}
}

// particular matches the names and numbers in which operations of one kind differ.
var particular = regexp.MustCompile(`h\d{5}/|\d+/$|^((?:create|patch|status|delete) \w+) .*`)

func (o sentOperation) kind() sentOperation {
	return sentOperation{o.backend, particular.ReplaceAllString(o.what, "$1")}
}

func (t tally) add(other tally) {
	for key, count := range other.met {
		t.met[key] += count
	}
	for key, count := range other.sent {
		t.sent[key.kind()] += count
	}
	for key, count := range other.struck {
		t.struck[struckOperation{key.kind(), key.action}] += count
	}
}

// report has two tables for each back end, and names the cells that must not be zero, and are.
func (t tally) report() (tables string, gaps []string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, backend := range players() {
		gaps = slices.Concat(gaps, t.reportSteps(table, backend), t.reportOperations(table, backend))
	}
	_ = table.Flush() // It writes to memory.
	return text.String(), gaps
}

func (t tally) reportSteps(table *tabwriter.Writer, backend string) (gaps []string) {
	fmt.Fprintf(table, "\n%s", backend)
	for _, s := range steps {
		fmt.Fprintf(table, "\t%s", s)
	}
	for _, a := range actions {
		if !a.happensOn(backend) {
			continue
		}
		fmt.Fprintf(table, "\n%s", a.name)
		for _, s := range steps {
			count, can := t.met[meeting{backend, a.name, s}], canMeet(backend, a, s)
			if count == 0 && can {
				gaps = append(gaps, fmt.Sprintf("on %s, %s never met the step %s", backend, a.name, s))
			}
			fmt.Fprintf(table, "\t%s", cell(count, can))
		}
	}
	fmt.Fprintln(table)
	return gaps
}

func cell(count int, can bool) string {
	if count == 0 && !can {
		return "-"
	}
	return fmt.Sprint(count)
}

// rareOperation is how often one must have been sent for chance to bring it together with every fault.
const rareOperation = 500

func (t tally) reportOperations(table *tabwriter.Writer, backend string) (gaps []string) {
	all := slices.SortedFunc(maps.Keys(t.sent), func(a, b sentOperation) int { return cmp.Compare(a.what, b.what) })
	for _, class := range []operationClass{kubernetesWrite, backendCall} {
		faults := slices.DeleteFunc(slices.Clone(actions), func(a action) bool { return a.strikes != class })
		fmt.Fprintf(table, "\n%s\tsent", backend)
		for _, a := range faults {
			fmt.Fprintf(table, "\t%s", a.name)
		}
		for _, op := range all {
			// HTTP's methods are in capitals.
			if op.backend != backend || (op.what[0] < 'a') != (class == backendCall) {
				continue
			}
			fmt.Fprintf(table, "\n%s\t%d", op.what, t.sent[op])
			for _, a := range faults {
				count := t.struck[struckOperation{op, a.name}]
				if fmt.Fprintf(table, "\t%d", count); count == 0 && t.sent[op] >= rareOperation {
					gaps = append(gaps, fmt.Sprintf("on %s, %s never struck %s", backend, a.name, op.what))
				}
			}
		}
		fmt.Fprintln(table)
	}
	return gaps
}

// canMeet is false where the manager does nothing that the action could strike, or the action has no aim.
func canMeet(backend string, a action, s step) bool {
	switch {
	case !a.happensOn(backend), s == migrating && backend != "proxmox":
		return false
	case a.meets != nil:
		return slices.Contains(a.meets, s)
	case a.name == "hang":
		return s == running || s == migrating
	case s == keeping:
		return a.strikes == kubernetesWrite
	// Kubemark has no cluster kind, and only MAAS keeps the rigs' endpoints on the back end.
	case s == endpoint:
		return backend != "kubemark" && !a.aimed && (backend == "maas" || a.strikes == "" || a.strikes == kubernetesWrite)
	case a.name == "rob":
		// A hollow Node joins as it starts, and on Proxmox a task is at work in the other steps.
		return s == running || (s == joining && backend != "kubemark") || (backend != "proxmox" && slices.Contains([]step{provisioning, rebooting, releasing}, s))
	case a.strikes == "" || a.strikes == kubernetesWrite:
		return true
	// Polls serve a provisioned machine, until Proxmox's ISO is to go.
	case s == joining || s == running:
		return backend == "proxmox" && s == joining
	// A pick changes nothing, and Kubemark's needs no read either.
	case s == picking:
		return a.strikes == backendRead && backend != "kubemark"
	default:
		return true
	}
}
