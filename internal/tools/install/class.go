package install

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// The two variants of the class, by where the control plane runs, and the worker classes that both have.
const (
	ClassOnProxmox = "nodeyard-on-proxmox"
	ClassOnMAAS    = "nodeyard-on-maas"

	WorkersOnProxmox = "proxmox"
	WorkersOnMAAS    = "maas"
)

// Class returns what a namespace needs for a class: its templates, and then the ClusterClass.
func Class(name, namespace string) ([]unstructured.Unstructured, error) {
	found, err := read("templates/" + classFile(name))
	if err != nil {
		return nil, fmt.Errorf("reading the class %s: %w", name, err)
	}
	var objects []unstructured.Unstructured
	for _, object := range slices.Concat(found[1:], found[:1]) {
		object.SetNamespace(namespace)
		objects = append(objects, *object)
	}
	return objects, nil
}

func classFile(name string) string { return "clusterclass-" + name + ".yaml" }

// WithoutWorkers takes a worker class and its templates out of what Class returned, for a management cluster that
// lacks that back end's CRDs.
func WithoutWorkers(objects []unstructured.Unstructured, workers string) ([]unstructured.Unstructured, error) {
	last := len(objects) - 1
	var class clusterv1.ClusterClass
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[last].Object, &class); err != nil {
		return nil, err
	}
	spec := &class.Spec
	spec.Workers.MachineDeployments = slices.DeleteFunc(spec.Workers.MachineDeployments, func(w clusterv1.MachineDeploymentClass) bool { return w.Class == workers })
	// Cluster API refuses a patch that selects nothing.
	for i := range spec.Patches {
		var kept []clusterv1.PatchDefinition
		for _, definition := range spec.Patches[i].Definitions {
			match := &definition.Selector.MatchResources
			if classes := match.MachineDeploymentClass; classes != nil {
				if classes.Names = slices.DeleteFunc(classes.Names, func(name string) bool { return name == workers }); len(classes.Names) == 0 {
					match.MachineDeploymentClass = nil
				}
			}
			if *match != (clusterv1.PatchSelectorMatch{}) {
				kept = append(kept, definition)
			}
		}
		spec.Patches[i].Definitions = kept
	}
	spec.Patches = slices.DeleteFunc(spec.Patches, func(p clusterv1.ClusterClassPatch) bool { return len(p.Definitions) == 0 })
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&class)
	templates := slices.DeleteFunc(slices.Clone(objects[:last]), func(o unstructured.Unstructured) bool { return o.GetName() == class.Name+"-"+workers })
	return append(templates, unstructured.Unstructured{Object: content}), err
}

// ownClass returns the file of the class whose control plane is on the part's back end, without the workers of the
// other, which need not be installed. The name is empty if there is no such class.
func (p Part) ownClass() (name string, content []byte, _ error) {
	other, has := map[Part]string{WorkersOnProxmox: WorkersOnMAAS, WorkersOnMAAS: WorkersOnProxmox}[p]
	if !has {
		return "", nil, nil
	}
	class := "nodeyard-on-" + string(p)
	objects, err := Class(class, "")
	if err == nil {
		objects, err = WithoutWorkers(objects, other)
	}
	if err != nil {
		return "", nil, err
	}
	list := make([]Object, len(objects))
	for i := range objects {
		list[i] = &objects[i]
	}
	content, err = YAML(list)
	return classFile(class), content, err
}
