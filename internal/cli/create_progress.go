package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/create"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

const (
	// Controllers report some trouble while they start, so it is shown only once it has lasted.
	troubleShownAfter = 15 * time.Second
	// That leaves time to follow the remedy while the command waits.
	troubleFatalAfter = 10 * time.Minute
	// MAAS takes about half as long to deploy a host, which is the longest step.
	standstillAfter = 20 * time.Minute
)

// trouble is something that needs a person.
type trouble struct {
	object, reason, message string
	// mayPass is true if it can also end by itself, as an outage does.
	mayPass bool
}

// creation is how a new cluster stands at one moment.
type creation struct {
	rows     []row
	troubles []trouble
	// awaited is Cluster API's own word on what is missing.
	awaited           string
	initialized, done bool
}

// Follow implements create.User.
func (u terminalUser) Follow(ctx context.Context, w create.Watch) error {
	display, troubles := newDisplay(u.out), troubleLog{}
	var (
		last      creation
		announced bool
		changed   = time.Now()
	)
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		now, err := readCreation(ctx, w)
		if ctx.Err() != nil {
			return false, ctx.Err()
		} else if err != nil {
			now = creation{rows: last.rows, troubles: []trouble{{"Management cluster", "Unreadable", err.Error() + ": check that it runs, and that you can reach it", true}}}
		}
		if !slices.Equal(now.rows, last.rows) {
			changed = time.Now()
		} else if time.Since(changed) > standstillAfter && len(now.troubles) == 0 {
			now.troubles = []trouble{{"Cluster " + w.Cluster.Name, "Standstill", "nothing has changed for a long time (" + now.awaited + "): run `nodeyard doctor` on the management cluster", true}}
		}
		last = now
		due, fatal := troubles.update(now.troubles)
		for _, t := range due {
			display.clear()
			problem, remedy := diagnostics.Split(t.message, "see docs/troubleshooting.md")
			u.showProblem(red, "Problem", t.object+": "+problem, remedy)
		}
		if now.initialized && !announced {
			// The end of the wait asks again, and reports an error.
			text, err := w.Initialized(ctx)
			if announced = err == nil; text != "" {
				display.clear()
				u.Say(text)
			}
		}
		display.show(now.rows)
		return now.done, fatal
	})
}

// troubleLog has each present trouble under its object and reason, since a message may hold a time that changes.
type troubleLog map[[2]string]*lastingTrouble

type lastingTrouble struct {
	since time.Time
	shown bool
}

// update returns the troubles that it is time to show, and an error if it is time to give up.
func (log troubleLog) update(present []trouble) (due []trouble, fatal error) {
	for key := range log {
		if !slices.ContainsFunc(present, func(t trouble) bool { return key == [2]string{t.object, t.reason} }) {
			delete(log, key)
		}
	}
	for _, t := range present {
		key := [2]string{t.object, t.reason}
		log[key] = cmp.Or(log[key], &lastingTrouble{since: time.Now()})
		lasted := time.Since(log[key].since)
		// Many machines often have one cause.
		if lasted >= troubleShownAfter && !log[key].shown {
			if log[key].shown = true; !slices.ContainsFunc(due, func(other trouble) bool { return other.message == t.message }) {
				due = append(due, t)
			}
		}
		if lasted >= troubleFatalAfter && !t.mayPass && fatal == nil {
			fatal = fmt.Errorf("%s has been held up for %.0f minutes: %s", t.object, lasted.Minutes(), t.message)
		}
	}
	return due, fatal
}

func readCreation(ctx context.Context, w create.Watch) (creation, error) {
	cluster := &clusterv1.Cluster{}
	var machines clusterv1.MachineList
	if err := w.Management.Get(ctx, w.Cluster, cluster); apierrors.IsNotFound(err) {
		return creation{troubles: []trouble{{object: "Cluster " + w.Cluster.Name, message: "it has been deleted or moved: run the command again"}}}, nil
	} else if err != nil {
		return creation{}, err
	}
	if err := listOf(ctx, w.Management, w.Cluster, &machines); err != nil {
		return creation{}, err
	}
	instances, err := readInstances(ctx, w, machines.Items)
	if err != nil {
		return creation{}, err
	}
	c := summarizeCluster(cluster, machines.Items)
	for _, name := range w.Images {
		var image infrav1.ProxmoxImage
		if err := w.Management.Get(ctx, client.ObjectKey{Namespace: w.Cluster.Namespace, Name: name}, &image); client.IgnoreNotFound(err) != nil {
			return creation{}, err
		}
		c.addImage(&image)
	}
	// The control plane comes first, as it does in time.
	slices.SortStableFunc(machines.Items, func(a, b clusterv1.Machine) int {
		return cmp.Compare(a.Labels[clusterv1.MachineDeploymentNameLabel], b.Labels[clusterv1.MachineDeploymentNameLabel])
	})
	for i := range machines.Items {
		machine := &machines.Items[i]
		c.addMachine(machine, instances[machine.Spec.InfrastructureRef])
	}
	return c, nil
}

// readInstances lists only the kinds that are in use, since the others need not be installed.
func readInstances(ctx context.Context, w create.Watch, machines []clusterv1.Machine) (map[clusterv1.ContractVersionedObjectReference]infrav1.MachineStatus, error) {
	found := map[clusterv1.ContractVersionedObjectReference]infrav1.MachineStatus{}
	for kind, list := range map[string]client.ObjectList{"ProxmoxMachine": &infrav1.ProxmoxMachineList{}, "MaasMachine": &infrav1.MaasMachineList{}} {
		if !slices.ContainsFunc(machines, func(m clusterv1.Machine) bool { return m.Spec.InfrastructureRef.Kind == kind }) {
			continue
		}
		if err := listOf(ctx, w.Management, w.Cluster, list); err != nil {
			return nil, err
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if machine, is := item.(infrav1.Machine); is {
				found[clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: machine.GetName()}] = *machine.SharedStatus()
			}
		}
	}
	return found, nil
}

func summarizeCluster(cluster *clusterv1.Cluster, machines []clusterv1.Machine) creation {
	rows, done := summarize(cluster, machines)
	// The control plane is Available with its first member, and makes the others one by one.
	wanted := int(ptr.Deref(cluster.Spec.Topology.ControlPlane.Replicas, 1))
	for _, group := range cluster.Spec.Topology.Workers.MachineDeployments {
		wanted += int(ptr.Deref(group.Replicas, 0))
	}
	c := creation{rows: rows[:1], done: done && len(machines) >= wanted, initialized: conditions.IsTrue(cluster, clusterv1.ClusterControlPlaneInitializedCondition)}
	available := len(slices.DeleteFunc(slices.Clone(machines), func(m clusterv1.Machine) bool { return !conditions.IsTrue(&m, clusterv1.MachineAvailableCondition) }))
	own := &c.rows[0]
	if own.detail = fmt.Sprintf("%d of %d machines are available", available, max(wanted, len(machines))); !c.done {
		own.state = "Provisioning"
	}
	if len(machines) == 0 {
		own.detail = "Waiting for its first machine"
	}
	c.awaited = strings.Join(strings.Fields(conditions.GetMessage(cluster, clusterv1.ClusterAvailableCondition)), " ")
	c.addCondition(own.name, conditions.Get(cluster, clusterv1.ClusterInfrastructureReadyCondition))
	switch topology := conditions.Get(cluster, clusterv1.ClusterTopologyReconciledCondition); {
	case cluster.DeletionTimestamp != nil:
		c.done, c.troubles = false, append(c.troubles, trouble{own.name, "Deleting", "it is being deleted: wait until it is gone, and run the command again", false})
	case ptr.Deref(cluster.Spec.Paused, false):
		c.troubles = append(c.troubles, trouble{own.name, "Paused", "it is paused: set spec.paused to false", false})
	case topology == nil && cluster.Spec.Topology.IsDefined():
		c.troubles = append(c.troubles, trouble{own.name, "Ignored", "Cluster API has not acted on it yet: check that its manager runs, with the feature gate ClusterTopology", false})
	case topology != nil && slices.Contains([]string{clusterv1.ClusterTopologyReconciledFailedReason, clusterv1.ClusterTopologyReconciledClusterClassNotReconciledReason}, topology.Reason):
		c.troubles = append(c.troubles, trouble{own.name, topology.Reason, topology.Message, false})
	case len(machines) == 0 && len(c.troubles) == 0:
		c.addSlow(cluster.CreationTimestamp, 2*time.Minute, trouble{own.name, "NoMachine", "it has no machine yet (" + c.awaited + "): run `nodeyard doctor` on the management cluster", true})
	}
	return c
}

// troubleReasons are Nodeyard's reasons that need a person, each with whether it can also end by itself.
var troubleReasons = map[string]bool{
	infrav1.MisconfiguredReason: false, infrav1.CredentialsInvalidReason: false, infrav1.NoCapacityReason: false, infrav1.ImportFailedReason: false,
	infrav1.ProvisioningFailedReason: false, infrav1.MachineDeployFailedReason: false, infrav1.EndpointFailedReason: false, infrav1.LoadBalancerFailedReason: false,
	infrav1.ClaimLostReason: false, infrav1.DeletionBlockedReason: false, infrav1.NodeProviderIDMismatchReason: false,
	infrav1.BackendUnreachableReason: true, infrav1.NodeNotJoinedReason: true, infrav1.WorkloadClusterUnreachableReason: true,
	infrav1.MachineNotFoundReason: true, infrav1.MachineLostReason: true, infrav1.MachineTerminatedReason: true, infrav1.MachinePoweredOffReason: true, infrav1.MachineNotRunningReason: true,
}

// addCondition reports whether a condition, which may be nil, is a trouble.
func (c *creation) addCondition(object string, condition *metav1.Condition) bool {
	if condition == nil || condition.Status == metav1.ConditionTrue {
		return false
	}
	mayPass, is := troubleReasons[condition.Reason]
	if is {
		c.troubles = append(c.troubles, trouble{object, condition.Reason, condition.Message, mayPass})
	}
	return is
}

func (c *creation) addImage(image *infrav1.ProxmoxImage) {
	for _, copied := range image.Status.Copies {
		detail := cmp.Or(firstLine(copied.Message), copied.Progress)
		if copied.Phase == infrav1.ImageCopyReady {
			detail = "Template " + copied.ID
		}
		c.rows = append(c.rows, row{name: "Image on " + copied.Host, state: string(copied.Phase), detail: detail})
	}
	c.addCondition("ProxmoxImage "+image.Name, conditions.Get(image, infrav1.ReadyCondition))
}

func (c *creation) addMachine(machine *clusterv1.Machine, instance infrav1.MachineStatus) {
	state, detail := machineState(machine)
	ready := meta.FindStatusCondition(instance.Conditions, infrav1.ReadyCondition)
	where := cmp.Or(instance.Instance.Host, instance.Instance.Hostname, instance.Instance.ID)
	switch object := "Machine " + machine.Name; {
	case c.addCondition(object, ready):
		state, detail = "Held up", firstLine(ready.Message)
	case state == "Deleting":
	case state == "Running":
		detail = "on " + where
		if len(instance.Addresses) > 0 {
			detail = firstAddress(instance.Addresses) + " " + detail
		}
	case state == "Joined":
		detail = awaitedOfNode(machine)
		c.addSlowNode(object, machine)
	case state == "Booted":
		detail = "Installing Kubernetes on " + where
		c.addCondition(object, meta.FindStatusCondition(instance.Conditions, infrav1.NodeJoinedCondition))
	case ready == nil:
		detail = "Waiting for Nodeyard's manager"
		c.addSlow(machine.CreationTimestamp, time.Minute, trouble{object, "Ignored", "no manager has acted on it: run `nodeyard doctor` on the management cluster", false})
	default:
		// The Machine's copy of the condition lags behind.
		state, detail = "Pending", awaitedOfInstance(instance, ready, util.IsControlPlaneMachine(machine) || c.initialized)
		if instance.Phase != infrav1.MachinePending {
			state = "Provisioning"
		}
	}
	c.rows = append(c.rows, row{name: machine.Name, state: state, detail: detail})
}

// awaitedOfInstance is shorter than the condition's message, where that says no more.
func awaitedOfInstance(instance infrav1.MachineStatus, ready *metav1.Condition, mayJoin bool) string {
	state := instance.Instance.State
	switch {
	case ready.Reason == infrav1.WaitingForBootstrapDataReason && !mayJoin:
		return "Waiting for the control plane"
	case ready.Reason == infrav1.WaitingForBootstrapDataReason:
		return "Waiting for its bootstrap data"
	case ready.Reason == infrav1.WaitingForClusterInfrastructureReason:
		return "Waiting for the cluster's endpoint"
	case state == "" || strings.HasPrefix(ready.Reason, "WaitingFor") || strings.Contains(ready.Message, " failed: "):
		return firstLine(ready.Message)
	case strings.HasPrefix(state, "waiting for ProxmoxImage"):
		return "Waiting for the image"
	case instance.Instance.Host == "" && instance.Instance.Hostname == "":
		return "VM " + instance.Instance.ID + ": " + state
	}
	return cmp.Or(instance.Instance.Host, instance.Instance.Hostname) + ": " + state
}

func firstAddress(addresses []clusterv1.MachineAddress) string {
	i := slices.IndexFunc(addresses, func(a clusterv1.MachineAddress) bool {
		return a.Type == clusterv1.MachineInternalIP || a.Type == clusterv1.MachineExternalIP
	})
	return addresses[max(i, 0)].Address
}

func awaitedOfNode(machine *clusterv1.Machine) string {
	switch {
	case conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition):
		return "Waiting for its health checks"
	case strings.Contains(strings.ToLower(conditions.GetMessage(machine, clusterv1.MachineNodeReadyCondition)), "cni"):
		return "Waiting for the CNI plugin"
	}
	return "Waiting for the Node to be Ready"
}

func (c *creation) addSlowNode(object string, machine *clusterv1.Machine) {
	if ready := conditions.Get(machine, clusterv1.MachineNodeReadyCondition); ready != nil && ready.Status != metav1.ConditionTrue {
		message := "its Node is not Ready (" + strings.Join(strings.Fields(ready.Message), " ") + "): check that a CNI plugin is installed, and that its Pods run"
		c.addSlow(ready.LastTransitionTime, 5*time.Minute, trouble{object, "NodeNotReady", message, true})
	}
}

// addSlow is for a state that is trouble only if it lasts.
func (c *creation) addSlow(since metav1.Time, usual time.Duration, t trouble) {
	if time.Since(since.Time) > usual {
		c.troubles = append(c.troubles, t)
	}
}
