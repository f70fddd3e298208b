package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/tools/maintenance"
)

// hostWatch follows the manager's work on one host.
type hostWatch struct {
	*maintenance.Job
	mode infrav1.HostMode
	// machines are all that have been in the plan, and finished has the rows of those that no longer are.
	machines []infrav1.HostMachine
	finished map[client.ObjectKey]row
	// clusters are those that lose a Machine, and so must come back to full strength.
	clusters []client.ObjectKey
	// owners are the control planes and MachineSets that lose one.
	owners map[client.ObjectKey]bool
	// stuckSince is when the manager last began to say that it cannot go on.
	stuckSince time.Time
}

// hostProgress is how the work stands at one moment.
type hostProgress struct {
	rows     []row
	troubles []trouble
	done     bool
	// failure ends the command.
	failure error
}

func (r *hostRun) follow(ctx context.Context, job *maintenance.Job) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	watch, display, troubles := newHostWatch(job, r.mode), newDisplay(r.out), troubleLog{}
	last, changed := hostProgress{}, time.Now()
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		now, err := watch.read(ctx)
		if ctx.Err() != nil {
			return false, ctx.Err()
		} else if err != nil {
			now = hostProgress{rows: last.rows, troubles: []trouble{{"Management cluster", "Unreadable", err.Error() + ": check that it runs, and that you can reach it", true}}}
		}
		if !slices.Equal(now.rows, last.rows) {
			changed = time.Now()
		} else if time.Since(changed) > standstillAfter && len(now.troubles) == 0 {
			now.troubles = []trouble{{job.Site.Host.Name, "Standstill", "nothing has changed for a long time: run `nodeyard doctor -A`", true}}
		}
		last = now
		due, fatal := troubles.update(now.troubles)
		for _, t := range due {
			display.clear()
			r.showAdvice(yellow, "Waiting", t.object+": "+t.message)
		}
		if len(now.rows) > 0 && r.mode != infrav1.HostCordon {
			display.show(now.rows)
		}
		return now.done, cmp.Or(now.failure, fatal)
	})
	if err != nil {
		// A terminal has echoed any interrupt where the error would start.
		fmt.Fprintln(r.out)
	}
	switch {
	case err == nil:
		r.showEnd(watch)
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the work is not done after %s, and the manager goes on with it: run the command again to follow it", r.timeout)
	case errors.Is(err, context.Canceled) && r.mode != "":
		return fmt.Errorf("interrupted, and the manager goes on: run the command again to follow it, or `nodeyard host restore %s` to stop it", job.Site.Host.Name)
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted, and the manager goes on: run the command again to follow it")
	default:
		return err
	}
}

func (r *hostRun) showEnd(w *hostWatch) {
	name, safe := w.Site.Host.Name, conditions.Get(w.Wanted, infrav1.SafeToPowerOffCondition)
	undo := fmt.Sprintf("To put %s back into service, run `nodeyard host restore %[1]s`.", name)
	if r.mode != infrav1.HostCordon && len(w.machines)+len(w.clusters) > 0 {
		fmt.Fprintln(r.out)
	}
	switch {
	case r.mode == "" && w.Site.Host.Unavailable != "":
		r.hanging("", fmt.Sprintf("%s is no longer closed, but it %s.", name, w.Site.Host.Unavailable))
		return
	case r.mode == "" && w.Site.Host.State == "":
		r.hanging("", name+" is no longer closed, but the back end does not show it.")
		return
	case r.mode == "":
		r.hanging("", name+" is back in service.")
		return
	case r.mode == infrav1.HostCordon:
		r.hanging("", name+" gets no new machines.")
	case r.mode == infrav1.HostDead:
		r.hanging("", "No machine is left on "+name+".")
		undo = fmt.Sprintf("If it comes back, or once you have removed it, run `nodeyard host restore %s`. That destroys the old instances, unless you pass --keep-instances.", name)
	case safe != nil && safe.Status == metav1.ConditionTrue:
		r.hanging("", safe.Message+".")
	case safe != nil:
		r.showAdvice(yellow, "Warning", safe.Message)
	}
	r.hanging("", undo)
}

func newHostWatch(job *maintenance.Job, mode infrav1.HostMode) *hostWatch {
	w := &hostWatch{Job: job, mode: mode, finished: map[client.ObjectKey]row{}, owners: map[client.ObjectKey]bool{}}
	for _, step := range job.Plan.Steps {
		if w.note(step.HostMachine); step.Owner != nil {
			w.owners[controllerOf(step.Owner)] = true
		}
	}
	// An earlier run may have seen the last machine go, and not its successor come.
	for _, record := range job.Records {
		if namespace, _, _ := strings.Cut(record.Spec.Holder, "/"); mode == infrav1.HostDead {
			w.noteCluster(client.ObjectKey{Namespace: namespace, Name: record.Spec.Abandoned.ClusterName})
		}
	}
	return w
}

func controllerOf(machine *clusterv1.Machine) client.ObjectKey {
	return client.ObjectKey{Namespace: machine.Namespace, Name: ptr.Deref(metav1.GetControllerOf(machine), metav1.OwnerReference{}).Name}
}

func keyOf(m infrav1.HostMachine) client.ObjectKey {
	return client.ObjectKey{Namespace: m.Namespace, Name: m.Name}
}

func (w *hostWatch) note(m infrav1.HostMachine) {
	if !slices.ContainsFunc(w.machines, func(known infrav1.HostMachine) bool { return keyOf(known) == keyOf(m) }) {
		w.machines = append(w.machines, m)
	}
	if w.mode != infrav1.HostCordon && (m.Action == infrav1.HostActionReplace || m.Action == infrav1.HostActionLeave) {
		w.noteCluster(client.ObjectKey{Namespace: m.Namespace, Name: m.Cluster})
	}
}

func (w *hostWatch) noteCluster(key client.ObjectKey) {
	if key.Name != "" && !slices.Contains(w.clusters, key) {
		w.clusters = append(w.clusters, key)
	}
}

func (w *hostWatch) read(ctx context.Context) (p hostProgress, _ error) {
	m := &infrav1.HostMaintenance{}
	err := w.Kube.Get(ctx, client.ObjectKeyFromObject(w.Wanted), m)
	gone := apierrors.IsNotFound(err) || (err == nil && m.UID != w.Wanted.UID)
	switch {
	case err != nil && !gone:
		return p, err
	case gone && w.mode == "":
		m, p.done = &infrav1.HostMaintenance{}, true
	case w.mode != "" && (gone || !m.DeletionTimestamp.IsZero() || m.Spec.Mode != w.mode):
		p.failure = fmt.Errorf("someone has changed or deleted HostMaintenance %s: if it comes from Git, set its mode there", w.Wanted.Name)
		return p, nil
	case m.Status.ObservedGeneration != m.Generation || len(m.Status.Conditions) == 0:
		p.troubles = []trouble{{"HostMaintenance " + m.Name, "Ignored", "no manager has acted on it: run `nodeyard doctor -A`", true}}
		return p, nil
	default:
		w.Wanted = m
		w.judge(m, &p)
	}
	if err := w.addMachines(ctx, m.Status.Machines, &p); err != nil {
		return p, err
	}
	for _, key := range w.clusters {
		if err := w.addCluster(ctx, key, &p); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (w *hostWatch) judge(m *infrav1.HostMaintenance, p *hostProgress) {
	evacuated := ptr.Deref(conditions.Get(m, infrav1.EvacuatedCondition), metav1.Condition{})
	stuck := slices.Contains([]string{infrav1.HostNoRoomReason, infrav1.HostBlockedReason, infrav1.HostAliveReason, infrav1.HostQuorumLostReason}, evacuated.Reason)
	if !stuck || w.stuckSince.IsZero() {
		w.stuckSince = time.Now()
	}
	switch {
	case w.mode == "":
	case w.mode == infrav1.HostCordon && conditions.IsTrue(m, infrav1.CordonedCondition):
		p.done = true
	case evacuated.Status == metav1.ConditionTrue:
		// A host that has just lost its machine may still be erasing its disks.
		busy := w.mode == infrav1.HostEvacuate && len(w.machines) > 0 && conditions.GetReason(m, infrav1.SafeToPowerOffCondition) == infrav1.HostBusyReason
		if p.done = !busy; busy {
			p.rows = []row{{name: w.Site.Host.Name, state: "Releasing"}}
		}
	// A list may lag behind the last step for a moment, and a renewed request for one reconcile.
	case stuck && time.Since(w.stuckSince) >= troubleShownAfter:
		p.failure = fmt.Errorf("%s. The host stays cordoned", maintenance.WithFlags(evacuated.Message))
	case !stuck && evacuated.Reason != infrav1.HostEvacuatingReason && evacuated.Reason != infrav1.HostWaitingReason:
		p.troubles = append(p.troubles, trouble{w.Site.Host.Name, evacuated.Reason, evacuated.Message, true})
	}
}

func (w *hostWatch) addMachines(ctx context.Context, present []infrav1.HostMachine, p *hostProgress) error {
	byKey := map[client.ObjectKey]infrav1.HostMachine{}
	for _, m := range present {
		byKey[keyOf(m)] = m
		delete(w.finished, keyOf(m))
		w.note(m)
	}
	for _, known := range w.machines {
		m, listed := byKey[keyOf(known)]
		if !listed {
			r, err := w.finishedRow(ctx, known)
			if err != nil {
				return err
			}
			p.rows = append(p.rows, r)
			continue
		}
		if p.rows = append(p.rows, machineRow(m)); m.Message != "" && (m.Waiting || m.Action == infrav1.HostActionBlocked) {
			p.troubles = append(p.troubles, trouble{m.Name, string(m.Action), m.Message, true})
		}
	}
	return nil
}

func machineRow(m infrav1.HostMachine) row {
	r := row{name: m.Name, state: "Queued", detail: planned(m)}
	switch {
	case m.Waiting:
		r.state = "Waiting"
	case m.Action == infrav1.HostActionLeave:
		r.state, r.detail = "Deleting", ""
	case m.Action == infrav1.HostActionNoRoom, m.Action == infrav1.HostActionBlocked:
		r.state = "Held up"
	case m.Started && m.Action == infrav1.HostActionMigrate:
		r.state, r.detail = "Migrating", "to "+m.Target
	case m.Started:
		r.state, r.detail = "Replacing", ""
	}
	return r
}

// finishedRow says what has become of a machine that the manager no longer lists.
func (w *hostWatch) finishedRow(ctx context.Context, m infrav1.HostMachine) (row, error) {
	if r, known := w.finished[keyOf(m)]; known {
		return r, nil
	}
	machine, r := w.NewMachine(), row{name: m.Name, state: "Deleted"}
	err := w.Kube.Get(ctx, keyOf(m), machine)
	if client.IgnoreNotFound(err) != nil {
		return r, err
	}
	if host := kinds.HostOf(machine); err == nil && machine.GetDeletionTimestamp().IsZero() {
		r.state, r.detail = "Moved", "to "+cmp.Or(host, "another host")
		if w.mode == "" && host != w.Site.Host.ID {
			r.state, r.detail = "Stays", "on "+host
		}
	}
	w.finished[keyOf(m)] = r
	return r, nil
}

// addCluster waits for the Machines that are new, or that an affected group was already waiting for. Another that is ill
// has nothing to do with the host.
func (w *hostWatch) addCluster(ctx context.Context, key client.ObjectKey, p *hostProgress) error {
	cluster, list := &clusterv1.Cluster{}, &clusterv1.MachineList{}
	if err := w.Kube.Get(ctx, key, cluster); err != nil || !cluster.DeletionTimestamp.IsZero() {
		return client.IgnoreNotFound(err)
	}
	if err := listOf(ctx, w.Kube, key, list); err != nil {
		return err
	}
	slices.SortFunc(list.Items, func(a, b clusterv1.Machine) int { return cmp.Compare(a.Name, b.Name) })
	staying, available, awaited := 0, 0, false
	for i := range list.Items {
		machine := &list.Items[i]
		if !machine.DeletionTimestamp.IsZero() {
			awaited = awaited || w.finished[client.ObjectKey{Namespace: key.Namespace, Name: machine.Spec.InfrastructureRef.Name}] != row{}
			continue
		}
		ready := conditions.IsTrue(machine, clusterv1.MachineAvailableCondition)
		if staying++; ready {
			available++
		}
		if (!machine.Status.NodeRef.IsDefined() && w.owners[controllerOf(machine)]) || !machine.CreationTimestamp.Before(&w.Wanted.CreationTimestamp) {
			awaited = awaited || !ready
			p.addSuccessor(machine)
		}
	}
	wanted, err := w.wantedMachines(ctx, cluster, list.Items)
	if err != nil {
		return err
	}
	own := row{name: "Cluster " + key.Name, state: "Recovering", detail: fmt.Sprintf("%d of %d are available", available, max(wanted, staying))}
	if complete := staying >= wanted && !awaited; !complete {
		p.done = false
	} else if len(w.Wanted.Status.Machines) == 0 {
		own.state = "Complete"
	}
	p.rows = append(p.rows, own)
	return nil
}

// wantedMachines leaves out the replicas that are no Machines, as those of a hosted control plane or a pool.
func (w *hostWatch) wantedMachines(ctx context.Context, cluster *clusterv1.Cluster, machines []clusterv1.Machine) (wanted int, _ error) {
	if plane := cluster.Status.ControlPlane; plane != nil && slices.ContainsFunc(machines, func(m clusterv1.Machine) bool { return util.IsControlPlaneMachine(&m) }) {
		wanted = int(ptr.Deref(plane.DesiredReplicas, 0))
	}
	var sets clusterv1.MachineSetList
	err := listOf(ctx, w.Kube, client.ObjectKeyFromObject(cluster), &sets)
	for _, set := range sets.Items {
		wanted += int(ptr.Deref(set.Spec.Replicas, 0))
	}
	return wanted, err
}

func (p *hostProgress) addSuccessor(machine *clusterv1.Machine) {
	state, _ := machineState(machine)
	r := row{name: machine.Name, state: state, detail: "New"}
	if infra := conditions.Get(machine, clusterv1.MachineInfrastructureReadyCondition); infra != nil && infra.Status != metav1.ConditionTrue {
		if mayPass, is := troubleReasons[infra.Reason]; is {
			r.state = "Held up"
			p.troubles = append(p.troubles, trouble{machine.Name, infra.Reason, infra.Message, mayPass})
		}
	}
	p.rows = append(p.rows, r)
}
