package doctor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/convert"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// Files examines manifests, and reaches no management cluster. namespace is for objects that name none.
func Files(ctx context.Context, inputs []manifest.File, m *managerenv.Manager, namespace string) (*Report, error) {
	a, err := newAdmission(m, nil)
	if err != nil {
		return nil, err
	}
	m.Reader = a.source
	objects, err := a.read(inputs, namespace)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(objects, isOurs) {
		return nil, errors.New("the files hold no object of Nodeyard's kinds: give a cluster's manifest with its ClusterClass, or a machine template")
	}
	for _, object := range objects {
		if err := a.admit(ctx, object, nil, describe(object.GetKind(), object)); err != nil {
			return nil, err
		}
	}
	for _, cluster := range a.set.ofKind(clusterKind) {
		// As kubectl prints a Cluster, the objects that were made for it come with it.
		if _, expanded, _ := unstructured.NestedMap(cluster.Object, "spec", "controlPlaneRef"); hasTopology(cluster) && !expanded {
			if err := a.addTopology(ctx, cluster, a.expand(ctx, cluster, nil), nil); err != nil {
				return nil, err
			}
		}
	}
	a.noteClasses(ctx)
	if err := a.examine(ctx, manager.Backends); err != nil {
		return nil, err
	}
	a.checkUnused()
	return a.finish(), nil
}

// read returns the objects that have a bearing on machines. Of several with one name the last wins, as applying them would have it.
func (a *admission) read(files []manifest.File, namespace string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	index, places := map[setKey]int{}, map[setKey]string{}
	for _, file := range files {
		found, err := a.readFile(file, namespace)
		if err != nil {
			return nil, err
		}
		for _, object := range found {
			key, place := keyOf(object.Unstructured), fmt.Sprintf("%s, line %d", file.Name, object.Line)
			i, repeated := index[key]
			switch {
			case !repeated || key.Name == "":
				index[key], objects = len(objects), append(objects, object.Unstructured)
			case !reflect.DeepEqual(objects[i], object.Unstructured):
				objects[i] = object.Unstructured
				a.Findings.Add(Unchecked, describe(key.kind.Kind, object), fmt.Sprintf("it is given twice (%s, and %s), and only the second is checked", places[key], place),
					"remove one; if one is a patch for Kustomize, pass the output of `kubectl kustomize FOLDER`")
			}
			places[key] = place
		}
	}
	return objects, nil
}

func (a *admission) readFile(file manifest.File, namespace string) ([]manifest.Object, error) {
	fillIn := fmt.Sprintf("fill them in with `clusterctl generate yaml --from %s | nodeyard doctor -f -`", file.Name)
	objects, err := file.Located()
	if err != nil && !errors.Is(err, manifest.ErrTemplate) && bytes.Contains(file.Content, []byte("${")) {
		return nil, fmt.Errorf("%w\nIf it has clusterctl's variables, %s", err, fillIn)
	} else if err != nil {
		return nil, err
	}
	for _, object := range objects {
		// Other kinds hold scripts, whose variables are the guest's.
		searched := any(object.GetName())
		if isOurs(object.Unstructured) || isSecret(object.Unstructured) {
			searched = object.Object
		}
		if variable := firstVariable(searched); variable != "" {
			return nil, fmt.Errorf("%s has clusterctl's variables, such as %s: %s", file.Name, variable, fillIn)
		}
	}
	if slices.ContainsFunc(objects, needsConversion) {
		if err := a.convert(file, objects); err != nil {
			return nil, err
		}
	}
	for _, object := range objects {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		a.noteProvided(object.Unstructured)
	}
	return slices.DeleteFunc(objects, func(o manifest.Object) bool {
		return !isSecret(o.Unstructured) && !bearsOnMachines(o.GroupVersionKind().Group)
	}), nil
}

func needsConversion(object manifest.Object) bool {
	isOld := func(r reference) bool { return convert.IsOld(schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)) }
	return convert.IsOld(object.GroupVersionKind()) || (keyOf(object.Unstructured).kind == classKind && slices.ContainsFunc(referencesIn(object.Object["spec"]), isOld))
}

// convert puts what `nodeyard convert` makes of a file in the place of its objects.
func (a *admission) convert(file manifest.File, objects []manifest.Object) error {
	result, err := convert.File(file)
	if err != nil {
		return err
	}
	converted, err := manifest.File{Name: file.Name, Content: result.Content}.Objects()
	if err != nil || len(converted) != len(objects) {
		return errors.Join(fmt.Errorf("%s cannot be converted: run `nodeyard convert` on it to see why", file.Name), err)
	}
	for i, object := range converted {
		objects[i].Unstructured = object
	}
	// A file alone may be for a cluster that IONOS's provider still runs.
	level := Warning
	if a.running != nil {
		level = Fault
	}
	a.Findings.Add(level, file.Name, "Nodeyard does not serve IONOS's "+convert.OldVersion+", so the file is checked as `nodeyard convert` would rewrite it",
		"run `nodeyard convert` on it before you apply it")
	for _, f := range result.Findings {
		// What the CRD refuses is found by admit.
		if level, told := map[convert.Severity]diagnostics.Level{convert.NoEqual: Fault, convert.Note: Note}[f.Severity]; told {
			a.Findings.Add(level, fmt.Sprintf("%s (%s, line %d)", f.Object, file.Name, f.Line), f.Message, cmp.Or(f.Remedy, "none is needed"))
		}
	}
	return nil
}

// checkUnused names the objects of the files that no check has come across.
func (a *admission) checkUnused() {
	for _, key := range a.changed {
		name := key.kind.Kind + " " + key.String()
		switch {
		case a.used[key], len(a.set.refused) > 0:
			// An object that is refused may be the one that uses it.
		case key.kind == classKind:
			a.Findings.Add(Unchecked, name, "no Cluster uses this class, so its patches and the machines that it makes are not checked", "add a Cluster of this class with another -f")
		case key.kind.Group == controlPlaneGroup && !isTemplate(key.kind):
			a.Findings.Add(Unchecked, name, "no Cluster refers to this control plane, so its machines are not checked", "add its Cluster with another -f, or correct that Cluster's controlPlaneRef")
		case isOurTemplate(key.kind):
			a.Findings.Add(Unchecked, name, "nothing uses this template, so only its form is checked", "add the objects that refer to it with another -f")
		}
	}
	if len(a.Passed)+a.Findings.Count(Fault, Unchecked) == 0 {
		a.Findings.Add(Unchecked, "", "the files have no bearing on any machine of Nodeyard's kinds", "check that these are the right files, and the right namespace")
	}
}

func isOurs(object *unstructured.Unstructured) bool {
	return shippedCRD(keyOf(object).kind) != nil
}

func isSecret(object *unstructured.Unstructured) bool { return keyOf(object).kind == secretKind }

func hasTopology(cluster *unstructured.Unstructured) bool {
	_, is := valueAt(cluster.Object, "spec", "topology").(map[string]any)
	return is
}

var variableForm = regexp.MustCompile(`^\$\{([A-Z][A-Z0-9_]*)(?::?[=-][^{}]*)?\}[-a-z0-9]*$`)

// firstVariable names one that is a whole value in decoded JSON, or the start of a name.
func firstVariable(value any) string {
	var parts []any
	switch value := value.(type) {
	case string:
		if match := variableForm.FindStringSubmatch(value); match != nil {
			return match[1]
		}
	case []any:
		parts = value
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, value[key])
		}
	}
	for _, part := range parts {
		if name := firstVariable(part); name != "" {
			return name
		}
	}
	return ""
}
