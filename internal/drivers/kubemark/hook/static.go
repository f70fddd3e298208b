package hook

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/machine"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// staticNodeName names the existing Node for which the machine stands. It is empty for any other
// machine, and for one that got an instance before it got the annotation.
func (s subject) staticNodeName() string {
	if claim := s.Claim(); claim != nil && claim.ID != "" {
		return ""
	}
	name := s.Machine.GetAnnotations()[infrav1.StaticMachineAnnotation]
	if s.Owner != nil {
		name = cmp.Or(name, s.Owner.Annotations[infrav1.StaticMachineAnnotation])
	}
	return name
}

// bindToNode ties the machine to an existing Node. No back end is asked, and there is no claim.
func (s subject) bindToNode(ctx context.Context, name string) (machine.Intercepted, error) {
	providerID, node := s.Machine.Binding().ProviderID, &corev1.Node{}
	refuse := func(format string, args ...any) (machine.Intercepted, error) {
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
		return machine.Intercepted{Status: lifecycle.Status{Phase: infrav1.MachinePending, Reason: infrav1.MisconfiguredReason,
			Message: fmt.Sprintf("The annotation %s names Node %s, ", infrav1.StaticMachineAnnotation, name) + fmt.Sprintf(format, args...)}}, nil
	}
	workload, err := s.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		err = workload.Get(ctx, client.ObjectKey{Name: name}, node)
	}
	missing := apierrors.IsNotFound(err)
	switch unreachable := err != nil && !missing; {
	case missing && providerID != "":
		return machine.Intercepted{Status: lifecycle.Status{Phase: infrav1.MachineLost, Reason: infrav1.MachineNotFoundReason, Message: fmt.Sprintf("Node %s no longer exists: %s", name, lifecycle.ReplaceRemedy)}}, nil
	case missing:
		return refuse("which does not exist: correct it, or let that Node join")
	case unreachable && providerID != "":
		return machine.Intercepted{}, nil
	case unreachable:
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
		return machine.Intercepted{Status: awaitingWorkload}, nil
	case providerID != "" && node.Spec.ProviderID != "" && providerID != node.Spec.ProviderID:
		return refuse("whose provider ID differs from this machine's: restore the annotation, or replace the Machine")
	// A provider ID can be set only once, and must be left to whoever is about to set it.
	case node.Spec.ProviderID == "" && machine.Uninitialized(node):
		return refuse("which still waits for a cloud controller manager to give it a provider ID")
	}

	providerID = cmp.Or(node.Spec.ProviderID, providerID, s.Backend.Name+"://"+name)
	if s.Machine.Binding().ProviderID == "" {
		switch other, err := s.bindUnlessTaken(ctx, providerID); {
		case err != nil:
			return machine.Intercepted{}, err
		case other != "":
			return refuse("which belongs to Machine %s, and deleting either Machine would drain it: name another Node", other)
		}
	}
	return machine.Intercepted{Status: lifecycle.Status{Phase: infrav1.MachineRunning, Reason: infrav1.ReadyReason}, Node: node}, nil
}

// bindUnlessTaken returns the machine that has the provider ID already, if one does.
func (s subject) bindUnlessTaken(ctx context.Context, providerID string) (string, error) {
	s.binding.Lock()
	defer s.binding.Unlock()
	if other, err := s.otherMachineWith(ctx, s.Live, providerID); other != "" || err != nil {
		return other, err
	}
	s.Machine.Bind(providerID, "")
	return "", s.Save(ctx)
}

// otherMachineWith also asks machines of this kind, whose Machines learn their provider IDs only later.
func (s subject) otherMachineWith(ctx context.Context, reader client.Reader, providerID string) (string, error) {
	inCluster := []client.ListOption{client.InNamespace(s.Cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Cluster.Name}}
	var owners clusterv1.MachineList
	if err := reader.List(ctx, &owners, inCluster...); err != nil {
		return "", err
	}
	for i := range owners.Items {
		if other := &owners.Items[i]; other.Spec.ProviderID == providerID && other.Name != s.Owner.Name {
			return other.Name, nil
		}
	}
	machines, err := s.Kind.List(ctx, reader, inCluster...)
	for _, other := range machines {
		if other.Binding().ProviderID == providerID && other.GetName() != s.Machine.GetName() {
			return other.GetName(), nil
		}
	}
	return "", err
}
