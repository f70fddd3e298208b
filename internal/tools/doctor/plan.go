package doctor

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Action is what would be done to machines.
type Action string

// The actions.
const (
	Create  Action = "Create"
	Replace Action = "Replace"
	Delete  Action = "Delete"
)

// Change is one action on the machines of a control plane, a MachineDeployment or the like.
type Change struct {
	Object string `json:"object"`
	Action Action `json:"action"`
	Count  int    `json:"count"`
	// Machines are the Machines that it affects. If there are more than Count, Cluster API chooses among them.
	Machines []string `json:"machines,omitempty"`
	Reason   string   `json:"reason"`
}

// compare works out what a change does to each group, and adds those that it removes.
func (e *evaluation) compare(after *desiredState) {
	before := map[string]*group{}
	for _, g := range e.change.before.groups {
		before[g.name] = g
	}
	for _, g := range after.groups {
		e.plan(g, before[g.name])
		e.noteMissingFromFiles(g)
		delete(before, g.name)
	}
	for _, g := range e.change.before.groups {
		switch {
		// A cluster that the change leaves alone has not been read again.
		case before[g.name] == nil, !e.change.concerned[client.ObjectKey{Namespace: g.key.Namespace, Name: g.ClusterName}]:
		case !e.change.removed[g.key]:
			e.noteLostGroup(g)
		default:
			g.wanted, g.have, g.rolls, g.leaving, g.config = 0, 0, false, g.members, bootstrapConfig{}
			g.cluster = cmp.Or(after.byName[client.ObjectKey{Namespace: g.key.Namespace, Name: g.ClusterName}], g.cluster)
			after.groups = append(after.groups, g)
			e.announce(g, Delete, len(g.members), g.members, "the topology no longer has it")
		}
	}
}

// noteLostGroup is for a group that runs, and that doctor cannot follow after the change, as when it gets
// another provider's template.
func (e *evaluation) noteLostGroup(g *group) {
	if len(g.members) > 0 && !e.source.wasRefused(g.key.kind, client.ObjectKey{Namespace: g.key.Namespace, Name: g.key.Name}) {
		e.Findings.Add(Unchecked, g.name, "after the change it has no machine template that doctor can check, so its "+count(len(g.members), "machine")+" may be replaced",
			"check that its reference to a machine template is the one that you mean")
	}
}

func (e *evaluation) announce(g *group, action Action, n int, members []member, reason string) {
	if n <= 0 {
		return
	}
	var names []string
	for _, m := range members {
		names = append(names, m.name)
	}
	e.Changes = append(e.Changes, Change{g.name, action, n, slices.Sorted(slices.Values(names)), reason})
}

// plan takes nil for a group that is new.
func (e *evaluation) plan(g, old *group) {
	scaling := "it is new"
	if old != nil && old.wanted != g.wanted {
		scaling = fmt.Sprintf("replicas go from %d to %d", old.wanted, g.wanted)
	} else if old != nil || len(g.members) > 0 {
		scaling = fmt.Sprintf("it has %s, and asks for %d", count(len(g.members), "machine"), g.wanted)
	}
	e.announce(g, Create, g.wanted-len(g.members), nil, scaling)
	// One that is beyond an unchanged number belongs to a rollout that is under way.
	if old != nil && old.wanted != g.wanted {
		e.announce(g, Delete, len(g.members)-g.wanted, g.members, scaling)
		g.leaving = g.members[min(g.wanted, len(g.members)):]
	}
	if old == nil || !g.rolls {
		return
	}
	reasons, onlyVersion := e.reasonsToReplace(g, old)
	outdated := slices.DeleteFunc(slices.Clone(g.members), func(m member) bool { return len(reasons) == 0 || (onlyVersion && m.version == withV(g.Version)) })
	switch n, why := min(len(outdated), g.wanted), strings.Join(reasons, ", and "); {
	case n == 0:
	case g.strategy.OnDelete:
		e.Findings.Add(Warning, g.name, why+", but it replaces no machine by itself, so those that run stay as they are", "delete its Machines one at a time to replace them")
	default:
		g.outdated = outdated[:n]
		e.announce(g, Replace, n, outdated, why)
		if !g.strategy.Known {
			e.Findings.Add(Unchecked, g.name, "doctor does not know how this kind replaces its machines, and assumes that it adds one before it removes one", "see its provider's manual")
		}
	}
}

// noteMissingFromFiles is for a group that runs, and is left out of files that hold its Cluster.
func (e *evaluation) noteMissingFromFiles(g *group) {
	cluster := setKey{clusterKind, client.ObjectKey{Namespace: g.key.Namespace, Name: g.ClusterName}}
	if g.key.kind == deploymentKind.GroupKind() && !g.ofTopology && e.change.given[cluster] && !e.change.given[g.key] {
		e.Findings.Add(Note, g.name, "it is not in the files, and is taken to stay; a tool that prunes would delete it, with its "+count(len(g.members), "machine"), "add its file with another -f if it is to stay")
	}
}

// reasonsToReplace follows Cluster API, which goes by the names of templates and not by what they hold.
func (e *evaluation) reasonsToReplace(g, old *group) (reasons []string, onlyVersion bool) {
	sameRef := func(a, b reference) bool { return a.groupKind() == b.groupKind() && a.Name == b.Name }
	add := func(changes bool, reason string) {
		if changes {
			reasons = append(reasons, reason)
		}
	}
	newVersion := withV(old.Version) != withV(g.Version)
	add(newVersion, fmt.Sprintf("the version goes from %s to %s", old.Version, g.Version))
	add(!sameRef(old.InfrastructureRef, g.InfrastructureRef), "the machine template changes")
	newSource := !sameRef(old.Bootstrap.ConfigRef, g.Bootstrap.ConfigRef) || old.Bootstrap.DataSecretName != g.Bootstrap.DataSecretName
	newConfig := old.config.spec != nil && g.config.spec != nil && !reflect.DeepEqual(old.config.spec, g.config.spec)
	add(newSource || (newConfig && g.controlPlane), "the bootstrap configuration changes")
	add(old.FailureDomain != g.FailureDomain, "the failure domain changes")
	add(g.strategy.After != "" && g.strategy.After != old.strategy.After, "a rollout is asked for at "+g.strategy.After)
	if newConfig && len(reasons) == 0 && len(g.members) > 0 {
		e.Findings.Add(Warning, g.name, g.Bootstrap.ConfigRef.Kind+" "+g.Bootstrap.ConfigRef.Name+" is edited in place, so only future machines get the change",
			"give the template a new name, and refer to that one, to replace the machines that run")
	}
	return reasons, newVersion && len(reasons) == 1
}
