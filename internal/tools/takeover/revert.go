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
	err = t.dropLocks(ctx, found)
	for _, k := range saved.covered(found) {
		if err == nil && needsRevert(k.installed) {
			err = t.revertKind(ctx, k, saved)
		}
	}
	if err != nil {
		return fmt.Errorf("%w\nThe revert is unfinished: keep the Clusters paused, and run it again", err)
	}
	return nil
}

func needsRevert(crd *crds.CRD) bool { return isOurs(crd) || isInterim(crd) }

func hasStatus(crd *crds.CRD) bool {
	subresources := crds.Storage(crd).Subresources
	return subresources != nil && subresources.Status != nil
}

func isInterim(crd *crds.CRD) bool {
	schema := crds.Storage(crd).Schema
	return schema != nil && schema.OpenAPIV3Schema.Properties[interimField].Type != ""
}

func (t *Takeover) checkRevert(ctx context.Context, found site, saved backup) (*Report, error) {
	r := &Report{Backend: t.backend.Name, Switched: true, Machines: len(found.machines().objects)}
	owners, ownersErr := t.readOwners(ctx)
	managers, managersErr := t.running(ctx, "app.kubernetes.io/name", "nodeyard")
	if err := errors.Join(ownersErr, managersErr, t.checkReferences(ctx, r, "the old provider", saved.crds)); err != nil {
		return nil, err
	}
	owners.requirePaused(r)
	for _, name := range managers {
		r.add(Step, name, "Nodeyard is still running", "scale that Deployment to 0, and wait until its Pods are gone")
	}
	for _, k := range slices.DeleteFunc(saved.covered(found), func(k *kind) bool { return !isOurs(k.installed) }) {
		theirs, err := crds.SchemaOf(saved.crds[k.name()])
		if err != nil {
			return nil, err
		}
		for _, object := range k.objects {
			checkSpec(ctx, r, "The old provider", theirs, object)
			checkKnown(r, object, saved.objects[describe(k.name(), object)])
		}
	}
	r.sort()
	return r, nil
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

// revertKind goes by way of an interim CRD, since the old one cannot read what is stored in our version.
func (t *Takeover) revertKind(ctx context.Context, k *kind, saved backup) error {
	old := saved.crds[k.name()]
	if isOurs(k.installed) {
		if err := t.editObjects(ctx, k.installed, saveClaim); err != nil {
			return err
		}
	}
	if err := t.editCRD(ctx, old.Name, func(crd *crds.CRD) { becomeInterim(crd, old) }); err != nil {
		return err
	}
	err := t.eachObject(ctx, old, func(resource dynamic.ResourceInterface, object *unstructured.Unstructured) (err error) {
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
	if err != nil {
		return err
	}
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

// forgetOtherVersions records that all objects are stored in the old CRD's version.
func (t *Takeover) forgetOtherVersions(ctx context.Context, old *crds.CRD) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		crd := &crds.CRD{}
		if err := t.kube.Get(ctx, client.ObjectKeyFromObject(old), crd); err != nil {
			return err
		}
		crd.Status.StoredVersions = []string{crds.Storage(old).Name}
		return t.kube.Status().Update(ctx, crd)
	})
	if err != nil {
		return fmt.Errorf("changing the stored versions of %s: %w", old.Name, err)
	}
	return nil
}
