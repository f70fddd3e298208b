package takeover

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	if needsRevert(found.machines().installed) {
		t.tell("Finishing an interrupted switch. No new backup is written: keep the backup of the first run, which you need to revert.")
	} else if found, err = t.backUp(ctx, backupPath, found); err != nil {
		return err
	}
	if err := t.switchKinds(ctx, found); err != nil {
		return fmt.Errorf("%w\nThe switch is unfinished: keep the Clusters paused, and run it again or revert it", err)
	}
	return nil
}

// backUp returns the site as the backup has it.
func (t *Takeover) backUp(ctx context.Context, path string, found site) (site, error) {
	var classes []unstructured.Unstructured
	if found.converts() {
		// A bridge has no defaults, so those that the old CRD fills in on a read must be stored.
		for _, k := range found {
			if err := errors.Join(t.storeAgain(ctx, k.installed), t.read(ctx, k)); err != nil {
				return nil, fmt.Errorf("nothing was changed: %w", err)
			}
		}
		var err error
		if classes, err = t.outdatedClasses(ctx, found); err != nil {
			return nil, err
		}
	}
	if err := writeBackup(path, found, classes); err != nil {
		return nil, err
	}
	t.tell("Saved the old CRDs and their objects in %s. Keep this file: you need it to revert.", path)
	return found, nil
}

func (t *Takeover) switchKinds(ctx context.Context, found site) error {
	if err := t.grantDefaults(ctx, found); err != nil {
		return err
	}
	if err := t.enterBridges(ctx, found); err != nil {
		return err
	}
	if err := t.prepareDependents(ctx, found); err != nil {
		return err
	}
	for _, k := range found {
		if err := t.switchKind(ctx, k, k == found.machines()); err != nil {
			return err
		}
	}
	if err := t.restartClusterAPI(ctx); err != nil {
		return err
	}
	return t.editCRD(ctx, found.machines().shipped.Name, func(crd *crds.CRD) { takeAnnotation(crd, unfinishedAnnotation) })
}

func (t *Takeover) switchKind(ctx context.Context, k *kind, isMachine bool) error {
	if k.converts {
		if err := t.convertKind(ctx, k); err != nil {
			return err
		}
	}
	err := t.editCRD(ctx, k.shipped.Name, func(crd *crds.CRD) {
		_, ofClusterctl := crd.Labels[clusterctlLabel]
		if become(crd, k.shipped); ofClusterctl {
			metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterctlLabel, "")
			metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterv1.ProviderNameLabel, "infrastructure-nodeyard")
		}
		if isMachine {
			annotate(crd, unfinishedAnnotation, "")
		}
	})
	if err != nil {
		return err
	}
	err = t.editObjects(ctx, k.shipped, func(object *unstructured.Unstructured) error {
		if relabelManagers(k.shipped, object); t.provider.outdated != "" {
			disown(object)
		}
		return errors.Join(restoreClaim(object), t.provider.pinned.pin(object))
	})
	if err != nil {
		return err
	}
	t.tell("%s now belongs to Nodeyard (objects: %d).", k.name(), len(k.objects))
	return nil
}

// prepareDependents must come before any version goes.
func (t *Takeover) prepareDependents(ctx context.Context, found site) error {
	// Nobody would remove this one any more.
	oldFinalizer := t.backend.Cluster.New().LifecycleFinalizer() + "/secret"
	// Without a bridge, only the version that is stored now is served both before and after.
	targets := found.shipped()
	for _, k := range found {
		if !k.converts {
			targets[k.name()] = storing(k.shipped, crds.Storage(k.installed).Name)
		}
	}
	return errors.Join(
		t.relabelOwners(ctx, targets),
		t.editMetadata(ctx, secretKind, func(secret client.Object) { controllerutil.RemoveFinalizer(secret, oldFinalizer) }),
		t.editClasses(ctx, t.convertingClasses(&Report{}, found)),
		t.retargetControlPlanes(ctx, targets))
}

// storing returns a copy of a CRD with another storage version.
func storing(crd *crds.CRD, version string) *crds.CRD {
	other := *crd
	other.Spec.Versions = slices.Clone(crd.Spec.Versions)
	for i := range other.Spec.Versions {
		other.Spec.Versions[i].Storage = other.Spec.Versions[i].Name == version
	}
	return &other
}

// relabelOwners names owners in a version that their CRDs, which are keyed by kind, serve. The garbage
// collector would take an owner that it cannot look up for deleted, and delete what depends on it.
func (t *Takeover) relabelOwners(ctx context.Context, targets map[string]*crds.CRD) error {
	relabel := func(object client.Object) {
		owners := object.GetOwnerReferences()
		for i, owner := range owners {
			if crd := targets[owner.Kind]; crd != nil {
				owners[i].APIVersion = servedVersion(crd, owner.APIVersion)
			}
		}
		object.SetOwnerReferences(owners)
	}
	return errors.Join(
		t.editMetadata(ctx, ipamv1.GroupVersion.WithKind("IPAddressClaim"), relabel),
		t.editMetadata(ctx, inClusterPoolKind, relabel),
		t.editMetadata(ctx, secretKind, relabel))
}
