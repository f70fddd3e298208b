package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// ConfirmDead completes a plan in the mode Dead with the back end's word on the host, and with what etcd allows.
// It sets the plan's refusal unless the host is proven to be down.
func (p Planner) ConfirmDead(ctx context.Context, maintenance *infrav1.HostMaintenance, site Site, plan *Plan) (err error) {
	if plan.Refusal, err = refuseDeath(ctx, maintenance, site, len(plan.Steps) > 0); err != nil {
		return err
	}
	// One that was only on its way to the host has stayed where it was.
	plan.Steps = slices.DeleteFunc(plan.Steps, func(s Step) bool { return isElsewhere(site.Host, s.Infra) && kinds.HostOf(s.Infra) != site.Host.ID })
	if plan.Refusal != nil {
		return nil
	}
	byCluster := map[client.ObjectKey][]*Step{}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		byCluster[clusterOf(step.Infra)] = append(byCluster[clusterOf(step.Infra)], step)
	}
	lost := map[string]bool{}
	for key, steps := range byCluster {
		c, err := readCluster(ctx, p.Reader, key)
		if err != nil {
			return err
		}
		q := quorumOf(c.machines, steps, site.Host)
		for _, step := range steps {
			judgeDead(step, c, &q, site.Host)
		}
		lost[q.lossOf(key.Name, site.Host.Name)] = true
	}
	// That is the verdict only when the other clusters have been seen to.
	if busy := plan.first(func(s Step) bool { return s.Action != infrav1.HostActionBlocked }); busy == nil {
		if step := plan.first(func(s Step) bool { return lost[s.Message] }); step != nil {
			plan.Refusal = &Verdict{infrav1.HostQuorumLostReason, step.Message}
		}
	}
	return nil
}

// refuseDeath returns nil if the host is proven not to answer. One without machines needs no proof.
func refuseDeath(ctx context.Context, maintenance *infrav1.HostMaintenance, site Site, hasMachines bool) (*Verdict, error) {
	name := site.Host.Name
	alive := &Verdict{infrav1.HostAliveReason, fmt.Sprintf("%s is up, so Nodeyard gives up none of its machines: run `nodeyard host evacuate %[1]s` to empty it", name)}
	if !site.Host.Hypervisor {
		alive.Message += ", or power it off on the back end if it is broken"
	}
	if !hasMachines && !maintenance.CreationTimestamp.IsZero() {
		alive.Message = fmt.Sprintf("%s is up, and has no machines: run `nodeyard host restore %[1]s` to use it again", name)
	}
	if _, spent := maintenance.Annotations[infrav1.SeenAliveAnnotation]; spent {
		if site.Host.Liveness != driver.HostUp {
			alive.Message = fmt.Sprintf("%s has been up since it was declared dead, so this outage may be a mere reboot: run `nodeyard host dead %[1]s` again if it is lost, or remove the annotation %s",
				name, infrav1.SeenAliveAnnotation)
		}
		return alive, nil
	}
	lister, able := site.Driver.(driver.HostLister)
	if able && !hasMachines && site.Host.Liveness != driver.HostUp {
		return nil, nil
	}
	unproven := func(why string) *Verdict {
		return &Verdict{infrav1.HostUnprovenReason, fmt.Sprintf("Nodeyard cannot confirm that %s is down, because %s", name, why)}
	}
	if !able {
		return unproven("its back end does not list hosts: delete the Machines yourself"), nil
	}
	hosts, err := lister.Hosts(ctx, driver.HostQuery{Names: []string{site.Host.ID}, Prove: true})
	i := slices.IndexFunc(hosts, func(h driver.Host) bool { return h.ID == site.Host.ID })
	switch _, fromBackend := errors.AsType[*driver.Error](err); {
	case fromBackend:
		return unproven(err.Error()), nil
	case err != nil:
		return nil, err
	// A quorum lists all of its members, whatever the credentials may see.
	case i < 0 && site.Host.Hypervisor:
		return nil, nil
	case i < 0:
		return unproven("the back end no longer lists it: delete its Machine yourself"), nil
	case hosts[i].Liveness == driver.HostUp:
		return alive, nil
	case !hosts[i].Proven:
		return unproven("the back end does not know its power state: check its power settings there, or delete its Machine and annotate its machine with " + infrav1.AbandonAnnotation + "=true"), nil
	default:
		return nil, nil
	}
}

func guestOf(host driver.Host, machine infrav1.Machine) (_ driver.Guest, listed bool) {
	if i := slices.IndexFunc(host.Guests, func(g driver.Guest) bool { return g.ID == machine.GetClaim().ID }); i >= 0 {
		return host.Guests[i], true
	}
	return driver.Guest{}, false
}

func failsOver(host driver.Host, machine infrav1.Machine) bool {
	guest, _ := guestOf(host, machine)
	return guest.FailsOver
}

// isElsewhere is true for a VM that the list no longer shows on the host. Its claim follows it only later.
func isElsewhere(host driver.Host, machine infrav1.Machine) bool {
	_, listed := guestOf(host, machine)
	return host.Hypervisor && host.State != "" && !listed && kinds.Provisioned(machine) != nil
}

func mayOutlive(host driver.Host, machine infrav1.Machine) bool {
	return failsOver(host, machine) || isElsewhere(host, machine)
}

func (s *Step) await(cause string) { s.Waiting, s.Message = true, cause }

func judgeDead(step *Step, c *cluster, q *quorum, host driver.Host) {
	f := &step.facts
	// A deletion goes on without its Machine or its Cluster.
	if f.paused = ""; c.object != nil && step.Owner != nil {
		f.paused = pausedBecause(c.object, step.Owner, step.Infra)
	} else if annotations.HasPaused(step.Infra) || (c.object != nil && annotations.IsPaused(c.object, c.object)) {
		f.paused = "it is paused"
	}
	step.Waiting = false
	switch member := step.Owner != nil && util.IsControlPlaneMachine(step.Owner); {
	case step.Action == infrav1.HostActionBlocked:
	case f.paused != "":
		step.await(f.paused)
	case f.deleting:
	case c.object == nil:
		step.set(blocked("its Cluster does not exist: delete its Machine yourself"))
	case q.lost():
		step.set(blocked("%s", q.lossOf(c.object.Name, host.Name)))
	case f.endpoint:
		step.set(blocked("its address is the cluster's endpoint, so the cluster would not survive its replacement: repair the host, or move the cluster to a load balancer or DNS name"))
	case f.group.paused:
		step.await(f.group.String() + " is paused")
	case member && q.obstacle() != "":
		step.await(q.obstacle())
	case member:
		q.leaving = step.Owner.Name
	}
	if step.Action == infrav1.HostActionReplace && step.Message == "" && mayOutlive(host, step.Infra) {
		step.Message = "unless the back end's HA restarts it on another host"
	}
}

// quorum counts the members of a control plane that have joined.
type quorum struct {
	// dead are on the host, and failingOver are those of them that HA may restart. Ready ones are elsewhere.
	members, dead, failingOver, ready int
	// external is true if etcd does not run on the members.
	external bool
	// leaving names a member that is being deleted.
	leaving string
}

func quorumOf(machines []*clusterv1.Machine, steps []*Step, host driver.Host) (q quorum) {
	onHost := map[string]*Step{}
	for _, step := range steps {
		if step.Owner != nil {
			onHost[step.Owner.Name] = step
		}
	}
	var kubeadm, stacked bool
	for _, m := range machines {
		if util.IsControlPlaneMachine(m) && !m.DeletionTimestamp.IsZero() && onHost[m.Name] != nil {
			q.leaving = m.Name
		}
		if !util.IsControlPlaneMachine(m) || !m.Status.NodeRef.IsDefined() {
			continue
		}
		q.members++
		kubeadm = kubeadm || conditions.Has(m, controlplanev1.KubeadmControlPlaneMachineAPIServerPodHealthyCondition)
		stacked = stacked || conditions.Has(m, controlplanev1.KubeadmControlPlaneMachineEtcdMemberHealthyCondition)
		switch step := onHost[m.Name]; {
		case step != nil && mayOutlive(host, step.Infra):
			q.dead, q.failingOver = q.dead+1, q.failingOver+1
		case step != nil:
			q.dead++
		case m.DeletionTimestamp.IsZero() && (conditions.IsTrue(m, clusterv1.MachineNodeReadyCondition) || conditions.IsTrue(m, clusterv1.MachineAvailableCondition)):
			q.ready++
		}
	}
	q.external = kubeadm && !stacked
	return q
}

func (q quorum) needed() int {
	if q.external {
		return min(q.members, 1)
	}
	return min(q.members, q.members/2+1)
}

func (q quorum) lost() bool { return q.members-q.dead+q.failingOver < q.needed() }

// lossOf is empty unless the quorum is lost.
func (q quorum) lossOf(cluster, host string) string {
	if !q.lost() {
		return ""
	}
	loss := "etcd's quorum"
	if q.external {
		loss = "every API server"
	}
	return fmt.Sprintf("Cluster %s has lost %s, because %s ran %d of its %d control-plane machines. No new machine could join it, so Nodeyard keeps the old ones: "+
		"bring the host back or, if it is lost and the cluster's API does not answer, restore the cluster from a backup of etcd", cluster, loss, host, q.dead, q.members)
}

// obstacle says why no member may be removed now, or returns "".
func (q quorum) obstacle() string {
	switch {
	case q.leaving != "":
		return "members leave etcd one at a time, and " + q.leaving + " is first"
	case q.ready < q.needed():
		return fmt.Sprintf("only %d of the %d control-plane machines are Ready, and removing one takes %d: repair the others first", q.ready, q.members, q.needed())
	default:
		return ""
	}
}
