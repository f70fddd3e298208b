package cluster

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const hostRemedy = "set spec.controlPlaneEndpoint.host"

// machineKind is that of the cluster's own back end.
func (s *clusterScope) machineKind() kinds.Kind[infrav1.Machine] {
	return s.Kinds.Machines[slices.IndexFunc(s.Kinds.Machines, func(kind kinds.Kind[infrav1.Machine]) bool { return kind.Backend == s.Backend.Name })]
}

// readControlPlaneTemplate returns a machine such as the control plane will make, under its template's name.
func (s *clusterScope) readControlPlaneTemplate(ctx context.Context) (infrav1.Machine, error) {
	kind := s.machineKind().Name + "Template"
	name, err := s.controlPlaneTemplateName(ctx, kind)
	if err != nil {
		return nil, err
	}
	object, err := s.Client.Scheme().New(infrav1.GroupVersion.WithKind(kind))
	template, ok := object.(infrav1.MachineTemplate)
	if !ok {
		return nil, fmt.Errorf("%s is not a machine template kind: %w", kind, err)
	}
	if err := s.readForEndpoint(ctx, kind, name, template); err != nil {
		return nil, err
	}
	machine := template.NewMachine()
	machine.SetName(name)
	return machine, nil
}

func (s *clusterScope) controlPlaneTemplateName(ctx context.Context, kind string) (string, error) {
	ref := s.Cluster.Spec.ControlPlaneRef
	switch {
	case !ref.IsDefined() && s.Cluster.Spec.Topology.IsDefined():
		return "", driver.Errorf(driver.Misconfigured, "the Cluster has no control plane yet, and its machine template decides which instance can be the endpoint: wait for the control plane, or %s", hostRemedy)
	case !ref.IsDefined():
		return s.Cluster.Name + "-control-plane", nil
	}
	mapping, err := s.Client.RESTMapper().RESTMapping(ref.GroupKind())
	if meta.IsNoMatchError(err) {
		return "", driver.Errorf(driver.Misconfigured, "the management cluster does not serve the control plane's kind %s: install its provider", ref.Kind)
	} else if err != nil {
		return "", err
	}
	controlPlane := &unstructured.Unstructured{}
	controlPlane.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := s.readForEndpoint(ctx, ref.Kind, ref.Name, controlPlane); err != nil {
		return "", err
	}
	// The contracts v1beta2 and v1beta1.
	for _, path := range [][]string{{"spec", "machineTemplate", "spec", "infrastructureRef"}, {"spec", "machineTemplate", "infrastructureRef"}} {
		if template, _, _ := unstructured.NestedStringMap(controlPlane.Object, path...); template["kind"] == kind {
			return template["name"], nil
		}
	}
	return "", driver.Errorf(driver.Misconfigured, "%s %s names no %s, so no instance's address can be the endpoint: %s", ref.Kind, ref.Name, kind, hostRemedy)
}

func (s *clusterScope) readForEndpoint(ctx context.Context, kind, name string, into client.Object) error {
	switch err := s.Live.Get(ctx, client.ObjectKey{Namespace: s.infra.GetNamespace(), Name: name}, into); {
	case apierrors.IsNotFound(err):
		return driver.Errorf(driver.Misconfigured, "%s %s does not exist, and Nodeyard needs it to choose the instance for the endpoint: create it, or %s", kind, name, hostRemedy)
	case apierrors.IsForbidden(err):
		return driver.Errorf(driver.Misconfigured, "the manager may not read %s %s, which it needs to choose the instance for the endpoint: give the manager that permission, or %s", kind, name, hostRemedy)
	default:
		return err
	}
}
