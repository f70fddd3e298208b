package sandbox_test

import (
	"maps"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// awaitPauseSeen waits until the manager has seen the pause on the mixed example's objects as they
// are now, and none would hold up a move. It passes over a machine that Cluster API had no time to
// give an owner, which the manager does not look at.
func (u user) awaitPauseSeen() {
	u.Helper()
	unseen := func(object infrav1.Object) bool {
		paused := conditions.Get(object, clusterv1.PausedCondition)
		_, blocks := object.GetAnnotations()[clusterctlv1.BlockMoveAnnotation]
		return blocks || !conditions.IsTrue(object, clusterv1.PausedCondition) || paused.ObservedGeneration != object.GetGeneration()
	}
	u.await("the manager to see the pause", func() bool {
		cluster := &infrav1.ProxmoxCluster{}
		return u.get("mixed", cluster) && !unseen(cluster) && !slices.ContainsFunc(u.machineObjects(), func(m infrav1.Machine) bool {
			return slices.Contains(m.GetFinalizers(), m.LifecycleFinalizer()) && unseen(m)
		})
	})
}

func pauseScaleUp(u user) {
	want := map[string]int{}
	for _, machine := range u.machines() {
		want[machine.backend()]++
	}
	u.scaleMixed(want["proxmox"], "proxmox") // The control plane is one of those.
	u.scaleMixed(want["maas"]+1, "maas")
	u.scaleMixed(want["hivelocity"]+1, "hivelocity")
	want["proxmox"], want["maas"], want["hivelocity"] = want["proxmox"]+1, want["maas"]+1, want["hivelocity"]+1
	u.await("a machine to be half made", func() bool { return u.halfMade() > 0 })
	u.setPaused(true)
	u.awaitPauseSeen()
	writes, halfMade := u.inventory().Writes, u.halfMade()

	// A machine's next write is due when the back end has done its part.
	u.await("the back ends to end their work", func() bool {
		for _, instance := range u.inventory().Instances {
			if instance.State == "Deploying" || instance.State == "Reloading" {
				return false
			}
		}
		return true
	})
	u.wantNoWritesSince(writes)
	if now := u.halfMade(); halfMade == 0 || now != halfMade {
		u.Errorf("%d machines were half made when the pause began, and now %d are", halfMade, now)
	}

	u.setPaused(false)
	u.awaitAtRest(want)
	if maps.Equal(writes, u.inventory().Writes) {
		u.Error("the pause had no write to stop")
	}
}

func pauseDeletion(u user) {
	u.setPaused(true)
	u.awaitPauseSeen()
	writes, lives, reserved, identities := u.inventory().Writes, u.instanceLives(), u.reserved(), u.identities()
	var marks []string
	for _, machine := range u.machineObjects() {
		marks = append(marks, machine.GetClaim().Mark)
	}

	// Cluster API would not pass the deletion on while it is paused, as a GitOps tool's pruning does.
	u.sh("kubectl delete -n $NS clusters,proxmoxclusters,proxmoxmachines,maasmachines,hivelocitymachines,kubemarkmachines --all --wait=false")
	u.awaitPauseSeen()
	u.wantNoWritesSince(writes)
	u.wantUndisturbed(lives)
	if len(u.machineObjects()) != len(marks) || !slices.Equal(u.reserved(), reserved) || !slices.Equal(u.identities(), identities) {
		u.Errorf("of %d machines, the reservations %v and the identities %v, there are %d, %v and %v",
			len(marks), reserved, identities, len(u.machineObjects()), u.reserved(), u.identities())
	}

	u.setPaused(false)
	u.await("the cluster to go", func() bool { return !u.get("mixed", &clusterv1.Cluster{}) })
	u.wantWritesSince(writes)
	for _, instance := range u.inventory().Instances {
		if slices.ContainsFunc(marks, func(mark string) bool { return instance.Mark == mark || strings.Contains(instance.ID, mark) }) {
			u.Errorf("%+v is left", instance)
		}
	}
	if left := slices.Concat(u.reserved(), u.identities()); len(left) > 0 {
		u.Errorf("%v are left", left)
	}
	u.deleteAll()
}
