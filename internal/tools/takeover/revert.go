package takeover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// interimField exists only in the CRD under which objects are written back. An API server that
// accepts it has seen that CRD, and so stores the object in the old version.
const interimField = "nodeyardReverting"

// Revert puts the CRDs of a backup in place of Nodeyard's, and gives objects their old status back.
// If it is interrupted, running it again finishes the work.
func (t *Takeover) Revert(ctx context.Context, file manifest.File, acceptLosses bool) error {
	saved, err := readBackup(file, t.backend.Machine.Name)
	if err != nil {
		return err
	}
	found, err := t.discover(ctx)
	if err != nil {
		return err
	}
	if !needsRevert(found.machines().installed) {
		t.tell("The kinds already belong to the old provider.")
		return nil
	}
	report, err := t.checkRevert(ctx, found, saved)
	if err != nil {
		return err
	}
	if err := gate(report, acceptLosses); err != nil {
		return err
	}
	if err := t.revertKinds(ctx, found, saved); err != nil {
		return fmt.Errorf("%w\nThe revert is unfinished: keep the Clusters paused, and run it again", err)
	}
	return nil
}

func needsRevert(crd *crds.CRD) bool { return isOurs(crd) || isConverting(crd) || isInterim(crd) }

// unconverts is true if the backup's objects have the fields of the provider's outdated version.
func (t *Takeover) unconverts(saved backup) bool {
	return crds.Storage(saved.crds[t.backend.Machine.Name]).Name == t.provider.outdated
}

// revertKinds goes by way of interim CRDs, since the old ones cannot read what is stored in our version.
func (t *Takeover) revertKinds(ctx context.Context, found site, saved backup) error {
	left := slices.DeleteFunc(saved.covered(found), func(k *kind) bool { return !needsRevert(k.installed) })
	eachKind := func(do func(context.Context, *kind, backup) error) func() error {
		return func() (err error) {
			for i := 0; i < len(left) && err == nil; i++ {
				err = do(ctx, left[i], saved)
			}
			return err
		}
	}
	// References move while both versions are served: under Nodeyard's CRDs, or else under the bridges.
	references := func() error {
		return errors.Join(t.relabelOwners(ctx, saved.crds), t.editClasses(ctx, t.restoringClasses(saved)), t.retargetControlPlanes(ctx, saved.crds))
	}
	moves := []func() error{references, eachKind(t.storeInOldVersion)}
	if t.unconverts(saved) {
		moves = []func() error{eachKind(t.unconvertKind), references}
	}
	for _, step := range slices.Concat(
		[]func() error{func() error { return t.dropLocks(ctx, found) }, eachKind(t.saveClaims)},
		moves,
		[]func() error{func() error { return t.restartClusterAPI(ctx) }, eachKind(t.restoreCRD)},
	) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func hasStatus(crd *crds.CRD) bool {
	subresources := crds.Storage(crd).Subresources
	return subresources != nil && subresources.Status != nil
}

func isInterim(crd *crds.CRD) bool { return hasRootField(crd, interimField) }

func (t *Takeover) checkRevert(ctx context.Context, found site, saved backup) (*Report, error) {
	r := &Report{Backend: t.backend.Name, Switched: true, Machines: len(found.machines().objects)}
	owners, ownersErr := t.readOwners(ctx)
	managers, managersErr := t.running(ctx, "app.kubernetes.io/name", "nodeyard")
	if err := errors.Join(ownersErr, managersErr, t.checkImages(ctx, r), t.checkForeignMembers(ctx, r, found, owners),
		t.checkReferences(ctx, r, "the old provider", saved.crds, t.restoringClasses(saved))); err != nil {
		return nil, err
	}
	owners.requirePaused(r)
	for _, name := range managers {
		r.add(Step, name, "Nodeyard is still running", "scale that Deployment to 0, and wait until its Pods are gone")
	}
	var err error
	if t.unconverts(saved) {
		err = t.checkPolicy(ctx, r)
	}
	for _, k := range saved.covered(found) {
		if isOurs(k.installed) || isConverting(k.installed) {
			err = errors.Join(err, t.checkObjectsForRevert(ctx, r, k, saved))
		}
	}
	r.sort()
	return r, err
}

// checkImages finds the objects whose finalizers only Nodeyard would remove.
func (t *Takeover) checkImages(ctx context.Context, r *Report) error {
	if t.backend.Image == nil {
		return nil
	}
	images, err := t.backend.Image.List(ctx, t.kube)
	if meta.IsNoMatchError(err) {
		return nil
	}
	for _, image := range images {
		r.add(Blocker, t.backend.Image.Name+" "+client.ObjectKeyFromObject(image).String(), "The old provider has no such kind", "delete or abandon it while Nodeyard runs")
	}
	return err
}

// checkObjectsForRevert finds what the old CRD would drop or refuse.
func (t *Takeover) checkObjectsForRevert(ctx context.Context, r *Report, k *kind, saved backup) error {
	theirs, err := crds.SchemaOf(saved.crds[k.name()])
	if err != nil {
		return err
	}
	for _, object := range k.stored {
		name := describe(k.name(), object)
		was := saved.objects[name]
		if checkKnown(r, object, was); t.unconverts(saved) {
			if object, err = k.unconverted(ctx, object, was); err != nil {
				return fmt.Errorf("%s in the backup: %w", name, err)
			}
			if was == nil && len(theirs.Prune(object.DeepCopy())) > 0 {
				r.add(Blocker, name, "It is not in the backup, and has fields that "+t.provider.outdated+" lacks", "delete it, and create it again as "+t.provider.outdated+" after the revert")
				continue
			}
		}
		checkSpec(ctx, r, "The old provider", theirs, object)
	}
	return nil
}

// checkKnown finds what the old provider has no record of. It would take that for new, and provision it.
func checkKnown(r *Report, object, saved *unstructured.Unstructured) {
	providerID := func(of *unstructured.Unstructured) string {
		id, _, _ := unstructured.NestedString(of.Object, "spec", "providerID")
		return id
	}
	_, claims, _ := unstructured.NestedMap(object.Object, claimPath...)
	switch name := describe(object.GetKind(), object); {
	case object.GetDeletionTimestamp() != nil:
		r.add(Blocker, name, "It is being deleted", "let Nodeyard finish, with the Cluster not paused")
	case saved == nil && (claims || providerID(object) != ""), saved != nil && providerID(saved) != providerID(object):
		r.add(Blocker, name, "It is not in the backup, so the old provider would provision it again",
			"check that this is the latest backup; if Nodeyard created the machine, let Nodeyard delete it, for example by scaling down")
	}
}

// dropLocks removes what only Nodeyard would clean up. It makes them again if it comes back.
func (t *Takeover) dropLocks(ctx context.Context, found site) error {
	var reservations infrav1.NodeyardReservationList
	if err := t.kube.List(ctx, &reservations); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing NodeyardReservations: %w", err)
	}
	for _, reservation := range reservations.Items {
		// That of an abandoned machine is all that is known of it.
		k := found.find(reservation.Spec.HolderKind)
		if k == nil || !slices.ContainsFunc(k.objects, func(o *unstructured.Unstructured) bool {
			return client.ObjectKeyFromObject(o).String() == reservation.Spec.Holder
		}) {
			continue
		}
		if err := t.kube.Delete(ctx, &reservation); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting NodeyardReservation %s: %w", reservation.Name, err)
		}
	}
	return errors.Join(t.dropHooks(ctx), t.editMetadata(ctx, secretKind, func(secret client.Object) {
		controllerutil.RemoveFinalizer(secret, credentials.Finalizer(t.backend.Name))
	}))
}

// dropHooks removes those deletion hooks of the back end's Machines that nobody would release any more.
func (t *Takeover) dropHooks(ctx context.Context) error {
	owners, err := t.readOwners(ctx)
	if err != nil {
		return err
	}
	for _, machine := range owners.machines {
		before := machine.DeepCopy()
		maps.DeleteFunc(machine.Annotations, func(key, _ string) bool {
			return strings.Contains(key, ".delete.hook.machine.cluster.x-k8s.io/nodeyard-")
		})
		if len(machine.Annotations) == len(before.Annotations) {
			continue
		}
		if err := t.kube.Patch(ctx, machine, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing Nodeyard's hooks from %s: %w", describe("Machine", machine), err)
		}
	}
	return nil
}

func (t *Takeover) saveClaims(ctx context.Context, k *kind, _ backup) error {
	if !isOurs(k.installed) {
		return nil
	}
	return t.editObjects(ctx, k.installed, func(object *unstructured.Unstructured) error {
		// The old provider may choose other addresses, and a later takeover must keep those.
		takeAnnotation(object, infrav1.EndpointAddressesAnnotation)
		return saveClaim(object)
	})
}

// storeInOldVersion leaves a kind under an interim CRD, with every object stored as the old provider has it.
func (t *Takeover) storeInOldVersion(ctx context.Context, k *kind, saved backup) error {
	old := saved.crds[k.name()]
	if err := t.editCRD(ctx, old.Name, func(crd *crds.CRD) { becomeInterim(crd, old) }); err != nil {
		return err
	}
	return t.eachObject(ctx, old, func(resource dynamic.ResourceInterface, object *unstructured.Unstructured) (err error) {
		if was := saved.objects[describe(k.name(), object)]; was != nil && hasStatus(old) {
			if delete(object.Object, "status"); was.Object["status"] != nil {
				object.Object["status"] = was.Object["status"]
			}
			if object, err = resource.UpdateStatus(ctx, object, strict); err != nil {
				return err
			}
		}
		if err := t.provider.pinned.unpin(object); err != nil {
			return err
		}
		relabelManagers(old, object)
		object.Object[interimField] = true
		_, err = resource.Update(ctx, object, strict)
		return err
	})
}

func (t *Takeover) restoreCRD(ctx context.Context, k *kind, saved backup) error {
	old := saved.crds[k.name()]
	if err := t.forgetOtherVersions(ctx, old); err != nil {
		return err
	}
	if err := t.editCRD(ctx, old.Name, func(crd *crds.CRD) { become(crd, old) }); err != nil {
		return err
	}
	t.tell("%s now belongs to the old provider (objects: %d).", k.name(), len(k.objects))
	return nil
}

// becomeInterim makes a CRD the old one, but able to read every stored version without a webhook.
func becomeInterim(crd, old *crds.CRD) {
	versions := crd.Spec.Versions
	become(crd, old)
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	root := crds.Storage(crd).Schema.OpenAPIV3Schema
	if root.Properties == nil {
		root.Properties = map[string]apiextensionsv1.JSONSchemaProps{}
	}
	root.Properties[interimField] = apiextensionsv1.JSONSchemaProps{Type: "boolean"}
	for _, version := range versions {
		if !slices.ContainsFunc(old.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version.Name }) {
			version.Served, version.Storage = false, false
			crd.Spec.Versions = append(crd.Spec.Versions, version)
		}
	}
}

// forgetOtherVersions records that all objects are stored in a CRD's storage version.
func (t *Takeover) forgetOtherVersions(ctx context.Context, of *crds.CRD) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		crd := &crds.CRD{}
		if err := t.kube.Get(ctx, client.ObjectKeyFromObject(of), crd); err != nil {
			return err
		}
		crd.Status.StoredVersions = []string{crds.Storage(of).Name}
		return t.kube.Status().Update(ctx, crd)
	})
	if err != nil {
		return fmt.Errorf("changing the stored versions of %s: %w", of.Name, err)
	}
	return nil
}
