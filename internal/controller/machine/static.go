package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// staticNodeName names the existing Node for which the machine stands. It is empty for any other
// machine, and for one that got an instance before it got the annotation.
func (s *machineScope[S]) staticNodeName() string {
	if !s.Backend.Hollow || s.claimedID() != "" {
		return ""
	}
	name := s.machine.GetAnnotations()[infrav1.StaticMachineAnnotation]
	if s.owner != nil {
		name = cmp.Or(name, s.owner.Annotations[infrav1.StaticMachineAnnotation])
	}
	return name
}

// standIn ties the machine to an existing Node. No back end is asked, and there is no claim.
func (s *machineScope[S]) standIn(ctx context.Context, name string) (outcome, error) {
	providerID, node := s.machine.Binding().ProviderID, &corev1.Node{}
	refuse := func(format string, args ...any) (outcome, error) {
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
		return outcome{phase: infrav1.MachinePending, reason: infrav1.MisconfiguredReason,
			message: fmt.Sprintf("The annotation %s names Node %s, ", infrav1.StaticMachineAnnotation, name) + fmt.Sprintf(format, args...)}, nil
	}
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		err = workload.Get(ctx, client.ObjectKey{Name: name}, node)
	}
	missing := apierrors.IsNotFound(err)
	switch unreachable := err != nil && !missing; {
	case missing && providerID != "":
		return outcome{phase: infrav1.MachineLost, reason: infrav1.MachineNotFoundReason, message: fmt.Sprintf("Node %s no longer exists: %s", name, replaceRemedy)}, nil
	case missing:
		return refuse("which does not exist: correct it, or let that Node join")
	case unreachable && providerID != "":
		return outcome{}, nil
	case unreachable:
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
		return awaitingWorkload, nil
	case providerID != "" && node.Spec.ProviderID != "" && providerID != node.Spec.ProviderID:
		return refuse("whose provider ID is not this machine's: restore the annotation, or replace the Machine")
	// A provider ID can be set only once, and must be left to whoever is about to set it.
	case node.Spec.ProviderID == "" && slices.ContainsFunc(node.Spec.Taints, isUninitialized):
		return refuse("which still waits for a cloud controller manager to give it a provider ID")
	}

	providerID = cmp.Or(node.Spec.ProviderID, providerID, s.Backend.Name+"://"+name)
	if s.machine.Binding().ProviderID == "" {
		switch other, err := s.bindUnlessTaken(ctx, providerID); {
		case err != nil:
			return outcome{}, err
		case other != "":
			return refuse("which belongs to Machine %s, and deleting either would drain it: name another Node", other)
		}
	}
	s.staticNode = node
	s.completeNode(ctx, workload, node)
	return outcome{phase: infrav1.MachineRunning, reason: infrav1.ReadyReason}, nil
}

// bindUnlessTaken returns the machine that has the provider ID already, if one does.
func (s *machineScope[S]) bindUnlessTaken(ctx context.Context, providerID string) (string, error) {
	s.reconciler.standing.Lock()
	defer s.reconciler.standing.Unlock()
	if other, err := s.otherMachineWith(ctx, s.Live, providerID); other != "" || err != nil {
		return other, err
	}
	s.machine.Bind(providerID, "")
	return "", s.Save(ctx)
}

// otherMachineWith also asks machines of this kind, whose Machines learn their provider IDs only later.
func (s *machineScope[S]) otherMachineWith(ctx context.Context, reader client.Reader, providerID string) (string, error) {
	inCluster := []client.ListOption{client.InNamespace(s.Cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name}}
	var owners clusterv1.MachineList
	if err := reader.List(ctx, &owners, inCluster...); err != nil {
		return "", err
	}
	for i := range owners.Items {
		if other := &owners.Items[i]; other.Spec.ProviderID == providerID && other.Name != s.owner.Name {
			return other.Name, nil
		}
	}
	machines, err := s.reconciler.Kind.List(ctx, reader, inCluster...)
	for _, other := range machines {
		if other.Binding().ProviderID == providerID && other.GetName() != s.machine.GetName() {
			return other.GetName(), nil
		}
	}
	return "", err
}

func showStaticNode(status *infrav1.MachineStatus, node *corev1.Node) {
	status.Initialization.Provisioned = new(true)
	status.Instance, status.Addresses = infrav1.InstanceStatus{ID: node.Name, Hostname: node.Name, State: "Static"}, nil
	for _, address := range node.Status.Addresses {
		status.Addresses = append(status.Addresses, clusterv1.MachineAddress{Type: clusterv1.MachineAddressType(address.Type), Address: address.Address})
	}
}
