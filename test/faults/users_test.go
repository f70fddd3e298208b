package faults_test

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// These actions are those of the management cluster's users.

const (
	// lastCallTime is how long after a pause a call may still be sent that was decided on before it.
	lastCallTime = 5 * world.MaxLatency
	// blockMoveTime is how long clusterctl waits for an object that blocks a move.
	blockMoveTime = 2 * time.Minute
)

func (r *run) scaleUp(e event) (created bool) {
	for range 1 + e.choice%3 {
		free := slices.DeleteFunc(slices.Clone(machineNames[:]), func(name string) bool {
			return r.seen.remediations[name] != nil || slices.ContainsFunc(r.machines, func(m *machine) bool { return m.Key.Name == name })
		})
		if len(free) > 0 && !r.ending {
			r.machines, created = append(r.machines, &machine{Machine: r.cluster.NewMachine(pick(e, free))}), true
		}
	}
	return created
}

func (r *run) scaleDown(e event) (deleted bool) {
	for range 1 + e.choice/80 {
		if m := pick(e, r.machinesThat(func(m *machine) bool { return !m.leaving })); m != nil {
			r.count(e.action, r.stepOf(m))
			r.delete(m)
			deleted = true
		}
	}
	return deleted
}

func (r *run) deleteNamespace(event) bool {
	if r.ending || r.paused() {
		return false
	}
	r.ending, r.secretDeleted = true, true
	r.Terminate(r.cluster.Key.Namespace)
	for _, m := range r.machines {
		m.leaving = true
	}
	for _, object := range r.Objects() {
		if object.GetNamespace() != "" {
			r.remove(object)
		}
	}
	return true
}

func (r *run) deleteSecret(e event) bool {
	secret := r.seen.secrets[r.cluster.Key.Name]
	if r.ending || secret == nil {
		return false
	}
	r.secretDeleted = true
	r.remove(secret)
	return r.until(e, func() { r.secretDeleted = r.ending })
}

// hang spares the control plane, whose reboots wait for Nodes that only a real cluster has.
func (r *run) hang(e event) bool {
	m := pick(e, r.machinesThat(func(m *machine) bool {
		return (r.stepOf(m) == running || (r.stepOf(m) == migrating && m.hostname != "" && m.Node() != nil)) && !m.controlPlane() && !r.robbed(m) && r.seen.remediations[m.Key.Name] == nil
	}))
	if m == nil {
		return false
	}
	r.count(e.action, r.stepOf(m))
	m.hung, m.rebootedAt = true, ptr.Deref(r.claimOf(m).Reboot, infrav1.Reboot{}).PoweredOff
	m.starts = r.StartsOf(m.hostname)
	return true
}

func (r *run) stopManager(e event) bool {
	r.StopManager()
	return r.until(e, r.Restart)
}

// staleCache lags by up to half of the minute for which the manager remembers its own picks.
func (r *run) staleCache(e event) bool {
	r.SetCacheLag(time.Duration(1+e.choice%30) * time.Second)
	return r.until(e, func() { r.SetCacheLag(world.CacheLag) })
}

func (r *run) wipeStatus(event) bool {
	r.WipeStatus()
	return true
}

// backup leaves out the reservations, as clusterctl does.
func (r *run) backup() []client.Object {
	return slices.DeleteFunc(r.Objects(), func(o client.Object) bool { return o.GetNamespace() == "" })
}

// restore loses the management cluster, and brings it back from a backup of its last moment.
func (r *run) restore(e event) bool {
	if r.ending || r.lasting["move"] {
		return false
	}
	r.RestoreFrom(pick(e, [][]client.Object{r.backup(), r.Objects()}))
	r.Restart()
	return true
}

func (r *run) paused() bool { return r.lasting["pause"] || r.lasting["move"] }

func (r *run) setPaused(paused bool) {
	r.cluster.SetPaused(paused)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.handsOff = (time.Time{}); paused {
		r.handsOff = time.Now().Add(lastCallTime)
	}
}

func (r *run) pause(e event) bool {
	if r.ending || r.paused() {
		return false
	}
	r.setPaused(true)
	return r.until(e, func() { r.setPaused(false) })
}

// move goes as clusterctl does, but does not ask that the machines be provisioned.
func (r *run) move(e event) bool {
	if r.ending || r.paused() {
		return false
	}
	r.setPaused(true)
	r.lasting[e.action] = true
	r.moveOnceUnblocked(e, time.Now().Add(blockMoveTime))
	return true
}

func (r *run) moveOnceUnblocked(e event, deadline time.Time) {
	backup := r.backup()
	blocked := slices.ContainsFunc(backup, func(o client.Object) bool { return o.GetAnnotations()[clusterctlv1.BlockMoveAnnotation] != "" })
	resume := func() { r.setPaused(false) }
	switch {
	case blocked && (r.calm || time.Now().After(deadline)):
		r.note("the move is given up")
		e.lasts = 0
		r.until(e, resume)
	case blocked:
		r.after(5*time.Second, func() { r.moveOnceUnblocked(e, deadline) })
	default:
		r.note("the objects are copied, and deleted from the source")
		r.deleteFromSource(backup)
		r.RestoreFrom(backup)
		r.Restart()
		e.lasts = min(e.lasts, time.Minute)
		r.until(e, resume)
	}
}

// deleteFromSource takes what is owned before its owner, and gives the source's manager time to do harm.
func (r *run) deleteFromSource(backup []client.Object) {
	r.Pass(time.Second)
	var owned, owners []client.Object
	for _, object := range backup {
		if len(object.GetOwnerReferences()) > 0 && !isMachine(object) {
			owned = append(owned, object)
		} else {
			owners = append(owners, object)
		}
	}
	for _, saved := range append(owned, owners...) {
		object, _ := saved.DeepCopyObject().(client.Object)
		if r.Kube.Get(r.T.Context(), client.ObjectKeyFromObject(object), object) != nil {
			continue
		}
		r.Annotate(object, clusterctlv1.DeleteForMoveAnnotation, "")
		held := len(object.GetFinalizers()) > 0
		if r.remove(object); held {
			r.Pass(time.Second)
			object.SetFinalizers(nil)
			r.Must(client.IgnoreNotFound(r.Kube.Patch(r.T.Context(), object, dropFinalizers)))
		}
	}
	r.Pass(lastCallTime)
}

func isMachine(object client.Object) bool {
	_, is := object.(*clusterv1.Machine)
	return is
}

var dropFinalizers = client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"finalizers":null}}`))
