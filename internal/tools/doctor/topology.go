package doctor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// addTopology puts the objects that were made for a Cluster into the set, if any were. earlier are those that
// were made for it before a change.
func (a *admission) addTopology(ctx context.Context, cluster *unstructured.Unstructured, made, earlier *scope.ClusterState) error {
	if made == nil {
		return nil
	}
	if a.running != nil {
		if err := a.continueDeployments(ctx, made); err != nil {
			return err
		}
	}
	objects, err := objectsOf(ctx, made)
	if err != nil {
		return err
	}
	for _, object := range objects {
		a.used[keyOf(object)] = true
		var old *unstructured.Unstructured
		switch {
		case a.running == nil:
		case keyOf(object) == keyOf(made.InfrastructureCluster):
			if object, old, err = a.continueInfrastructure(ctx, object, earlier); err != nil {
				return err
			}
		case keyOf(object) == keyOf(made.ControlPlane.Object) && valueAt(object.Object, "spec", "replicas") == nil:
			if running, err := a.running.at(ctx, object.GroupVersionKind(), client.ObjectKeyFromObject(object)); err == nil {
				_ = unstructured.SetNestedField(object.Object, valueAt(running.Object, "spec", "replicas"), "spec", "replicas") // The generator has written to spec.
			}
		}
		if !isOurs(object) {
			a.set.add(object)
		} else if _, err := a.store(ctx, object, old, "a "+object.GetKind()+" of "+describe(clusterv1.ClusterKind, cluster)); err != nil {
			return err
		}
	}
	return nil
}

// continueInfrastructure lays an infrastructure cluster over the one that runs, which has the claim and the endpoint.
func (a *admission) continueInfrastructure(ctx context.Context, object *unstructured.Unstructured, earlier *scope.ClusterState) (merged, old *unstructured.Unstructured, err error) {
	if old, err = a.running.at(ctx, object.GroupVersionKind(), client.ObjectKeyFromObject(object)); err != nil {
		return object, nil, client.IgnoreNotFound(err)
	}
	var fields map[string]any
	if earlier != nil {
		fields = earlier.InfrastructureCluster.Object
	}
	merged, err = apply(old, object, fields)
	return merged, old, err
}

// continueDeployments gives a topology's MachineDeployments the names of those that run, and what it leaves to others.
// Those that the topology no longer has are removed.
func (a *admission) continueDeployments(ctx context.Context, made *scope.ClusterState) error {
	all, err := a.running.list(ctx, deploymentKind, made.Cluster.Namespace)
	if err != nil {
		return fmt.Errorf("listing MachineDeployment objects: %w", err)
	}
	for _, item := range all {
		name := item.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
		if name == "" || textAt(item.Object, "spec", "clusterName") != made.Cluster.Name {
			continue
		}
		state := made.MachineDeployments[name]
		if state == nil {
			a.set.removed[keyOf(item)] = true
			continue
		}
		running, err := hubOf[*clusterv1.MachineDeployment](ctx, item)
		if err != nil {
			return err
		}
		if state.Object.Name = running.Name; state.Object.Spec.Replicas == nil {
			state.Object.Spec.Replicas = running.Spec.Replicas
		}
		if upgradeIsHeld(made.Cluster.Spec.Topology, name) {
			state.Object.Spec.Template.Spec.Version = running.Spec.Template.Spec.Version
		}
	}
	return nil
}

func upgradeIsHeld(topology clusterv1.Topology, name string) bool {
	for _, workers := range topology.Workers.MachineDeployments {
		_, holds := workers.Metadata.Annotations[clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation]
		_, defers := workers.Metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation]
		if holds || workers.Name == name {
			return holds || defers
		}
	}
	return false
}

// objectsOf names each template after its content. Its name then changes just if Cluster API would make a new one.
func objectsOf(ctx context.Context, made *scope.ClusterState) ([]*unstructured.Unstructured, error) {
	objects, templates := []runtime.Object{made.InfrastructureCluster, made.ControlPlane.Object, made.Cluster}, map[string]*unstructured.Unstructured{}
	made.Cluster.SetGroupVersionKind(clusterKind.WithVersion(clusterv1.GroupVersion.Version))
	if template := made.ControlPlane.InfrastructureMachineTemplate; template != nil {
		templates["control-plane"] = template
	}
	for _, name := range slices.Sorted(maps.Keys(made.MachineDeployments)) {
		state := made.MachineDeployments[name]
		state.Object.SetGroupVersionKind(deploymentKind)
		objects, templates[name+"-machines"], templates[name+"-bootstrap"] = append(objects, state.Object), state.InfrastructureMachineTemplate, state.BootstrapTemplate
	}
	// Patches may have copied the random names into any object.
	rename := func(text []byte, name func(role string) string) []byte {
		for role, template := range templates {
			text = bytes.ReplaceAll(text, []byte(`"`+template.GetName()+`"`), []byte(`"`+name(role)+`"`))
		}
		return text
	}
	names := map[string]string{}
	for _, role := range slices.Sorted(maps.Keys(templates)) {
		text, err := json.Marshal(canonical(ctx, templates[role])["spec"])
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(rename(text, func(role string) string { return role }))
		names[role], objects = fmt.Sprintf("%s-%s-%x", made.Cluster.Name, role, sum[:4]), append(objects, templates[role])
	}
	result := make([]*unstructured.Unstructured, len(objects))
	for i, object := range objects {
		text, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		result[i] = &unstructured.Unstructured{}
		if err := result[i].UnmarshalJSON(rename(text, func(role string) string { return names[role] })); err != nil {
			return nil, err
		}
	}
	return result, nil
}
