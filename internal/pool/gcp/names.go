package gcp

import (
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

// Clusters that were installed before OpenShift 4.4.7 have room for one character of a pool's name.
// The Lease named for a character is the lock on it. It is kept in that cluster, so it also holds
// between pools in different namespaces or on different hubs.
const (
	leasePrefix = "nodeyard-pool-name-"
	// characters lack those of the masters and the workers.
	characters = "abcdefghijklnopqrstuvxyz0123456789"
)

func (a actuator) Naming(sets []*machinev1.MachineSet) pool.Naming {
	name := a.Pool.Spec.Name
	var held, used []string
	for _, lease := range a.Cluster.Leases {
		if character, ok := strings.CutPrefix(lease.Name, leasePrefix); ok && a.Owns(lease) {
			held = append(held, character)
		}
	}
	for _, set := range sets {
		if character := a.characterOf(set.Name); character != "" && (character != name || a.old()) {
			used = append(used, character)
		}
	}
	if len(held) == 0 && !a.old() && (len(used) == 0 || a.hasWorkers(pool.WorkerName)) {
		return pool.Naming{Stem: name}
	}
	if err := a.Cluster.NoLeases; err != nil {
		return pool.Naming{Wait: pool.AsProblem(err, poolv1.AccessDeniedReason)}
	}

	// Nothing says which pool such a set was made for, and a new character would put a second beside it.
	if strangers := a.unowned(); a.Pool.Spec.AdoptExisting && name != pool.WorkerName && len(held)+len(sets) == 0 && len(strangers) > 0 {
		return pool.Naming{Wait: pool.Problemf(poolv1.AdoptionRefusedReason, "in this old cluster, a MachineSet's name does not show which pool it belongs to: list the MachineSets to adopt in adoptMachineSets, or remove adoptExisting. No pool owns %s",
			strings.Join(strangers, ", "))}
	}

	character := a.choose(held, used)
	if character == "" {
		return pool.Naming{Wait: pool.Problemf(poolv1.OutOfMachinePoolNamesReason,
			"MachineSet names in cluster %s have room for only one character to identify a pool, and every character that this pool could use is taken: delete another pool to free its character", a.Cluster.ID())}
	}
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: pool.Namespace, Name: leasePrefix + character},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(a.Owner())},
	}
	a.Mark(lease)
	return pool.Naming{Stem: character, Lease: lease}
}

// choose gives the same character for as long as it is free. So a create that is repeated, or that
// lands late, cannot take a second.
func (a actuator) choose(held, used []string) string {
	if i := slices.IndexFunc(held, func(character string) bool { return slices.Contains(used, character) }); i >= 0 {
		return held[i]
	}
	if len(held) > 0 {
		return held[0]
	}
	leased := func(character string) bool {
		return slices.ContainsFunc(a.Cluster.Leases, func(lease *coordinationv1.Lease) bool { return lease.Name == leasePrefix+character })
	}
	if a.Pool.Spec.Name == pool.WorkerName {
		used = append(used, pool.WorkerCharacter)
	}
	if i := slices.IndexFunc(used, func(character string) bool { return !leased(character) }); i >= 0 {
		return used[i]
	}
	if a.Pool.Spec.Name == pool.WorkerName {
		return ""
	}
	// Sets without a lease, such as Hive's or an orphaned pool's, keep their character too.
	for character := range strings.SplitSeq(a.Pool.Status.NameCharacter+a.Pool.Spec.Name+characters, "") {
		if strings.Contains(characters, character) && !leased(character) &&
			!slices.ContainsFunc(a.Cluster.MachineSets, func(set *machinev1.MachineSet) bool { return a.characterOf(set.Name) == character }) {
			return character
		}
	}
	return ""
}

// unowned returns the sets with a character of their own that have no pool's mark.
func (a actuator) unowned() []string {
	var names []string
	for _, set := range a.Cluster.MachineSets {
		if character := a.characterOf(set.Name); character != "" && character != pool.WorkerCharacter && set.Annotations[poolv1.MarkAnnotation] == "" {
			names = append(names, set.Name)
		}
	}
	return names
}

// stemOf returns what stands between the cluster's ID and the last part of a name.
func (a actuator) stemOf(name string) string {
	rest, ours := strings.CutPrefix(name, a.Cluster.ID()+"-")
	if end := strings.LastIndex(rest, "-"); ours && end > 0 {
		return rest[:end]
	}
	return ""
}

func (a actuator) characterOf(name string) string {
	if stem := a.stemOf(name); len(stem) == 1 {
		return stem
	}
	return ""
}

func (a actuator) hasWorkers(stem string) bool {
	return slices.ContainsFunc(a.Cluster.MachineSets, func(set *machinev1.MachineSet) bool { return a.stemOf(set.Name) == stem })
}

// old goes by the installer's names. Those of the masters still tell when its workers are gone.
func (a actuator) old() bool {
	return !a.hasWorkers(pool.WorkerName) && (a.hasWorkers(pool.WorkerCharacter) ||
		slices.ContainsFunc(a.Cluster.Machines, func(machine *machinev1.Machine) bool {
			return machine.Labels[pool.RoleLabel] == pool.MasterName && a.stemOf(machine.Name) == pool.MasterCharacter
		}))
}
