package takeover

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// writeBackup stores the CRDs and their objects, and the classes that will be converted, as a plain
// List. It never overwrites a file, which may be the only way back from an earlier switch.
func writeBackup(path string, found site, classes []unstructured.Unstructured) error {
	list := struct {
		metav1.TypeMeta
		Items []runtime.Object `json:"items"`
	}{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for _, k := range found {
		crd := k.installed.DeepCopy()
		crd.SetGroupVersionKind(crdKind)
		list.Items = append(list.Items, crd)
		for _, object := range k.stored {
			list.Items = append(list.Items, object)
		}
	}
	for _, class := range classes {
		list.Items = append(list.Items, &class)
	}
	text, err := yaml.Marshal(list)
	if err != nil {
		return err
	}
	// A run that was interrupted before its first change has left just this.
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, text) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("nothing was changed: %s exists, and a backup is never overwritten; name a new file", path)
	} else if err != nil {
		return fmt.Errorf("nothing was changed, since the backup cannot be written: %w", err)
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("nothing was changed, since the backup cannot be written: %w", errors.Join(err, os.Remove(path)))
	}
	return nil
}

// backup is what a switch found.
type backup struct {
	// crds are by kind, and objects by what describe says of them.
	crds    map[string]*crds.CRD
	objects map[string]*unstructured.Unstructured
}

func readBackup(file manifest.File, machineKind string) (backup, error) {
	b := backup{map[string]*crds.CRD{}, map[string]*unstructured.Unstructured{}}
	objects, err := file.Objects()
	if err != nil {
		return b, err
	}
	for _, object := range objects {
		if object.GroupVersionKind() != crdKind {
			b.objects[describe(object.GetKind(), object)] = object
			continue
		}
		crd := &crds.CRD{}
		if err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd); err == nil {
			_, err = crds.SchemaOf(crd)
		}
		if err != nil {
			return b, fmt.Errorf("%s is damaged: in the CRD %s, %w; use another copy", file.Name, object.GetName(), err)
		}
		b.crds[crd.Spec.Names.Kind] = crd
	}
	if crd := b.crds[machineKind]; crd == nil || isOurs(crd) {
		return b, fmt.Errorf("%s does not hold the old provider's CRD for %s: name the file that `nodeyard takeover switch` wrote for this back end", file.Name, machineKind)
	}
	return b, nil
}

// covered returns the kinds that the backup has, the machine kind last.
func (b backup) covered(found site) site {
	covered := slices.DeleteFunc(slices.Clone(found), func(k *kind) bool { return b.crds[k.name()] == nil || isOurs(b.crds[k.name()]) })
	slices.Reverse(covered)
	return covered
}
