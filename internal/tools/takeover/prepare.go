package takeover

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// Prepare stores every object in the old provider's latest version. An upgrade of that provider leaves
// objects in the version in which they were last written, and only its webhook can convert those.
func (t *Takeover) Prepare(ctx context.Context) error {
	found, err := t.discover(ctx)
	if err != nil {
		return err
	}
	if needsRevert(found.machines().installed) {
		return errors.New("nothing was changed: the switch has begun, and this command is for the time before it")
	}
	for _, k := range found {
		version := crds.Storage(k.installed).Name
		if len(k.installed.Status.StoredVersions) > 1 {
			if err := t.storeAgain(ctx, k.installed); err != nil {
				return fmt.Errorf("%w\nOnly the old provider's webhook can convert its objects: make sure that the old provider runs, and run this command again", err)
			}
			if err := t.forgetOtherVersions(ctx, k.installed); err != nil {
				return err
			}
		}
		t.tell("Every %s is stored as %s.", k.name(), version)
	}
	return nil
}

// storeAgain writes each object as it reads: in the storage version, and with the CRD's defaults.
func (t *Takeover) storeAgain(ctx context.Context, crd *crds.CRD) error {
	// This fails at once if a webhook is missing, where eachObject would wait.
	if _, err := t.list(ctx, crd); err != nil {
		return err
	}
	return t.eachObject(ctx, crd, func(resource dynamic.ResourceInterface, object *unstructured.Unstructured) error {
		_, err := resource.Update(ctx, object, strict)
		return err
	})
}
