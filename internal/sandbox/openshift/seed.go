package openshift

import (
	"context"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The labels that the installer puts on sets and Machines, beside the cluster's.
const (
	roleLabel = "machine.openshift.io/cluster-api-machine-role"
	typeLabel = "machine.openshift.io/cluster-api-machine-type"
	setLabel  = "machine.openshift.io/cluster-api-machineset"
)

// Seed makes a cluster what an installer would leave: the Infrastructure, a master in each zone and
// a worker set for each. It first removes all Machines, sets, autoscalers and leases, finalizers or not.
func Seed(ctx context.Context, config *rest.Config, d Description) error {
	admin, err := NewClient(config)
	if err != nil {
		return err
	}
	if err := wipe(ctx, admin); err != nil {
		return fmt.Errorf("emptying the cluster: %w", err)
	}
	infrastructure := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"platformSpec": map[string]any{"type": d.platform.name()}}}}
	infrastructure.SetGroupVersionKind(infrastructureKind)
	infrastructure.SetName("cluster")
	objects := []client.Object{infrastructure}
	for i, zone := range d.Zones {
		objects = append(objects, d.master(i, zone), d.workerSet(zone))
	}
	for _, object := range objects {
		if err := admin.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %s: %w", object.GetName(), err)
		}
	}
	infrastructure.Object["status"] = map[string]any{
		"infrastructureName": d.InfrastructureName, "apiServerURL": d.URL(),
		"platform": d.platform.name(), "platformStatus": d.platform.status(d),
	}
	return admin.Status().Update(ctx, infrastructure)
}

// wipe goes on until it finds nothing, since a running machine API may add a last Machine.
func wipe(ctx context.Context, admin client.Client) error {
	kinds := append([]schema.GroupVersionKind{coordinationv1.SchemeGroupVersion.WithKind("Lease")}, openShiftKinds...)
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		found := 0
		for _, kind := range kinds {
			var list unstructured.UnstructuredList
			list.SetGroupVersionKind(kind)
			if err := admin.List(ctx, &list, client.InNamespace(Namespace)); err != nil {
				return false, err
			}
			found += len(list.Items)
			for _, object := range list.Items {
				err := admin.Delete(ctx, &object)
				if err == nil && len(object.GetFinalizers()) > 0 {
					err = admin.Patch(ctx, &object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
				}
				if client.IgnoreNotFound(err) != nil {
					return false, err
				}
			}
		}
		return found == 0, nil
	})
}

func (d Description) labels(r role) map[string]string {
	return map[string]string{machinev1.MachineClusterIDLabel: d.InfrastructureName, roleLabel: string(r), typeLabel: string(r)}
}

func (d Description) machineSpec(r role, zone string) machinev1.MachineSpec {
	return machinev1.MachineSpec{ProviderSpec: machinev1.ProviderSpec{Value: &runtime.RawExtension{Object: d.platform.providerSpec(d, r, zone)}}}
}

func (d Description) master(index int, zone string) *machinev1.Machine {
	return &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: Namespace, Name: fmt.Sprintf("%s-%d", d.prefix(master), index), Labels: d.labels(master), Finalizers: []string{machinev1.MachineFinalizer},
		},
		Spec: d.machineSpec(master, zone),
	}
}

func (d Description) workerSet(zone string) *machinev1.MachineSet {
	name, labels := d.WorkerSetName(zone), d.labels(worker)
	labels[setLabel] = name
	return &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name, Labels: d.platform.setLabels(d)},
		Spec: machinev1.MachineSetSpec{
			Replicas: new(int32(1)),
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{machinev1.MachineClusterIDLabel: d.InfrastructureName, setLabel: name}},
			Template: machinev1.MachineTemplateSpec{ObjectMeta: machinev1.ObjectMeta{Labels: labels}, Spec: d.machineSpec(worker, zone)},
		},
	}
}
