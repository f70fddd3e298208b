package machine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/bootstrap"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// Hook says how a machine comes to be a Node. Nearly every back end uses Boots. One whose Nodes have no
// machine under them needs Kubernetes for that, which a driver is not given.
type Hook interface {
	// Intercept returns nil unless the machine has no instance, and so no lifecycle. The hook has then done
	// all that there is to do, and has removed the finalizer of a deleted machine.
	Intercept(ctx context.Context, subject Subject) (*Intercepted, error)
	// Obstacle is zero once an instance may be picked.
	Obstacle(ctx context.Context, subject Subject) lifecycle.Status
	// BootstrapData returns what the driver gets under that name.
	BootstrapData(ctx context.Context, subject Subject) ([]byte, error)
}

// Subject is what a hook is told of a machine.
type Subject struct {
	*scope.Scope
	Kind    kinds.Kind[infrav1.Machine]
	Machine infrav1.Machine
	// Owner is nil only while the machine is being deleted.
	Owner     *clusterv1.Machine
	Workloads Workloads
}

// Intercepted is the state of a machine that stands for an existing Node.
type Intercepted struct {
	Status lifecycle.Status
	// Node is nil unless the machine is bound to it.
	Node *corev1.Node
}

// Boots is the hook of machines that boot with their Machine's bootstrap data.
type Boots struct{}

// Intercept implements Hook.
func (Boots) Intercept(context.Context, Subject) (*Intercepted, error) { return nil, nil }

// Obstacle implements Hook.
func (Boots) Obstacle(context.Context, Subject) lifecycle.Status { return lifecycle.Status{} }

// BootstrapData implements Hook.
func (Boots) BootstrapData(ctx context.Context, s Subject) ([]byte, error) {
	key := client.ObjectKey{Namespace: s.Owner.Namespace, Name: ptr.Deref(s.Owner.Spec.Bootstrap.DataSecretName, "")}
	var secret corev1.Secret
	switch err := s.Live.Get(ctx, key, &secret); {
	case apierrors.IsNotFound(err):
		return nil, driver.Errorf(driver.Misconfigured, "the bootstrap data Secret %s does not exist: create it, or replace the Machine", key)
	case err != nil:
		return nil, driver.Errorf(driver.Transient, "reading the bootstrap data Secret %s: %w", key, err)
	case len(secret.Data["value"]) == 0:
		return nil, driver.Errorf(driver.Misconfigured, "the bootstrap data Secret %s has nothing under the key \"value\": put the data there", key)
	}
	data, err := bootstrap.Add(secret.Data["value"], s.Machine.GetCloudConfig())
	if err != nil {
		return nil, &driver.Error{Class: driver.Misconfigured, Err: err}
	}
	return data, nil
}

func (s *machineScope) subject() Subject {
	return Subject{Scope: s.Scope, Kind: s.reconciler.Kind, Machine: s.machine, Owner: s.owner, Workloads: s.reconciler.Workloads}
}
