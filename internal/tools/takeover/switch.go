package takeover

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

const (
	// unfinishedAnnotation is on the machine kind's CRD while a switch is under way.
	unfinishedAnnotation = "nodeyard.io/takeover-unfinished"
	// clusterctlLabel is how `clusterctl move` finds a kind.
	clusterctlLabel = "clusterctl.cluster.x-k8s.io"
)

var (
	secretKind = corev1.SchemeGroupVersion.WithKind("Secret")
	// inClusterPoolKind is that of the pools which IONOS's provider makes for a cluster's ranges.
	inClusterPoolKind = schema.GroupVersionKind{Group: ipamv1.GroupVersion.Group, Version: "v1alpha2", Kind: "InClusterIPPool"}
)

// Switch saves the old CRDs and their objects in a new file, and puts Nodeyard's CRDs in their place.
// If it is interrupted, running it again finishes the work.
func (t *Takeover) Switch(ctx context.Context, backupPath string, acceptLosses bool) error {
	found, err := t.discover(ctx)
	if err != nil {
		return err
	}
	if found.switched() {
		t.tell("The kinds already belong to Nodeyard.")
		return nil
	}
	report, err := t.check(ctx, found)
	if err != nil {
		return err
	}
	if err := gate(report, acceptLosses); err != nil {
		return err
	}
	if isOurs(found.machines().installed) {
		t.tell("Finishing an interrupted switch. No new backup is written: keep the backup of the first run, which you need to revert.")
	} else {
		if err := writeBackup(backupPath, found); err != nil {
			return err
		}
		t.tell("Saved the old CRDs and their objects in %s. Keep this file: you need it to revert.", backupPath)
	}
	if err := t.switchKinds(ctx, found); err != nil {
		return fmt.Errorf("%w\nThe switch is unfinished: keep the Clusters paused, and run it again or revert it", err)
	}
	return nil
}

func (t *Takeover) switchKinds(ctx context.Context, found site) error {
	if err := errors.Join(t.grantDefaults(ctx, found), t.prepareDependents(ctx, found)); err != nil {
		return err
	}
	for _, k := range found {
		err := t.editCRD(ctx, k.shipped.Name, func(crd *crds.CRD) {
			_, ofClusterctl := crd.Labels[clusterctlLabel]
			if become(crd, k.shipped); ofClusterctl {
				metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterctlLabel, "")
				metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterv1.ProviderNameLabel, "infrastructure-nodeyard")
			}
			if k == found.machines() {
				annotate(crd, unfinishedAnnotation, "")
			}
		})
		if err != nil {
			return err
		}
		err = t.editObjects(ctx, k.shipped, func(object *unstructured.Unstructured) error {
			relabelManagers(k.shipped, object)
			return errors.Join(restoreClaim(object), t.provider.pinned.pin(object))
		})
		if err != nil {
			return err
		}
		t.tell("%s now belongs to Nodeyard (objects: %d).", k.name(), len(k.objects))
	}
	return t.editCRD(ctx, found.machines().shipped.Name, func(crd *crds.CRD) { takeAnnotation(crd, unfinishedAnnotation) })
}

// prepareDependents must come before any version goes: the garbage collector would take an owner
// that it cannot look up for deleted, and delete what depends on it.
func (t *Takeover) prepareDependents(ctx context.Context, found site) error {
	// Nobody would remove this one any more.
	oldFinalizer := t.backend.Cluster.New().LifecycleFinalizer() + "/secret"
	return errors.Join(
		t.editMetadata(ctx, ipamv1.GroupVersion.WithKind("IPAddressClaim"), found.relabelOwners),
		t.editMetadata(ctx, inClusterPoolKind, found.relabelOwners),
		t.editMetadata(ctx, secretKind, func(secret client.Object) {
			found.relabelOwners(secret)
			controllerutil.RemoveFinalizer(secret, oldFinalizer)
		}))
}

// relabelOwners names them in the version that is stored now, which is also served after a revert.
func (s site) relabelOwners(object client.Object) {
	owners := object.GetOwnerReferences()
	for i, owner := range owners {
		if k := s.find(owner.Kind); k != nil && servedVersion(k.shipped, owner.APIVersion) != owner.APIVersion {
			owners[i].APIVersion = k.installed.Spec.Group + "/" + crds.Storage(k.installed).Name
		}
	}
	object.SetOwnerReferences(owners)
}
