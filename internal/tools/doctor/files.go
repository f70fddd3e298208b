package doctor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// Files examines manifests, and reaches no management cluster. namespace is for objects that name none.
func Files(ctx context.Context, inputs []manifest.File, m *managerenv.Manager, namespace string) (*Report, error) {
	set, err := newObjectSet()
	if err != nil {
		return nil, err
	}
	m.Reader = set
	a := admission{evaluation: newEvaluation(set, m, ""), set: set, schemas: map[string]*crds.Schema{}}
	a.offline = true
	if a.shipped, err = crds.Shipped("*"); err != nil {
		return nil, err
	}
	for _, file := range inputs {
		if err := a.read(ctx, file, namespace); err != nil {
			return nil, err
		}
	}
	if !a.sawOurs {
		return nil, errors.New("the files hold no object of Nodeyard's kinds: give a cluster's manifest with its ClusterClass, or a machine template")
	}
	if err := a.expandClasses(ctx); err != nil {
		return nil, err
	}
	if err := a.examine(ctx, manager.Backends); err != nil {
		return nil, err
	}
	return a.finish(), nil
}

// admission lets those objects into a set that an API server would take.
type admission struct {
	*evaluation
	set     *objectSet
	shipped []*crds.CRD
	schemas map[string]*crds.Schema
	sawOurs bool
	faults  int
}

const mostFaults = 1000

func (a *admission) read(ctx context.Context, file manifest.File, namespace string) error {
	fillIn := fmt.Sprintf("fill them in with `clusterctl generate yaml --from %s | nodeyard doctor -f -`", file.Name)
	objects, err := file.Objects()
	if err != nil && bytes.Contains(file.Content, []byte("${")) {
		return fmt.Errorf("%w\nIf it has clusterctl's variables, %s", err, fillIn)
	} else if err != nil {
		return err
	}
	for _, object := range objects {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		// Other kinds hold scripts, whose variables are the guest's.
		searched := any(object.GetName())
		if a.crdOf(object) != nil || isSecret(object) {
			searched = object.Object
		}
		if variable := firstVariable(searched); variable != "" {
			return fmt.Errorf("%s has clusterctl's variables, such as %s: %s", file.Name, variable, fillIn)
		}
		if err := a.admit(ctx, object, describe(object.GetKind(), object)); err != nil {
			return err
		}
	}
	return nil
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

func isSecret(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Secret"}
}

func (a *admission) crdOf(object *unstructured.Unstructured) *crds.CRD {
	for _, crd := range a.shipped {
		if kind := object.GroupVersionKind(); crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}

// admit reports an object's faults under the given name.
func (a *admission) admit(ctx context.Context, object *unstructured.Unstructured, name string) error {
	delete(object.Object, "status")
	before := len(a.Findings)
	refused := false
	refuse := func(problem, remedy string) {
		refused = true
		// Each finding is compared with all before it.
		if a.faults++; a.faults <= mostFaults {
			a.Findings.Add(Fault, name, problem, remedy)
		} else if a.faults == mostFaults+1 {
			a.Findings.Add(Fault, "", "the files have more problems than are listed", "correct these, and run the check again")
		}
	}
	checkReplicas(object, refuse)
	switch crd := a.crdOf(object); {
	case crd != nil && a.faults > mostFaults:
		// Its faults would not be listed.
		refused = true
	case object.GetName() == "" && (crd != nil || isSecret(object)):
		refuse("the object has no metadata.name", "give it one")
	case isSecret(object):
		mergeStringData(object, refuse)
	case crd != nil:
		if err := a.validate(ctx, crd, object, refuse); err != nil {
			return err
		}
	}
	a.sawOurs = a.sawOurs || a.crdOf(object) != nil
	if refused {
		slices.SortFunc(a.Findings[before:], byProblem)
		a.set.refuse(object)
		return nil
	}
	if object.GetKind() == poolv1.Kind {
		a.pass(name, "the API server would accept it")
		a.Findings.Add(Note, name, "doctor does not check a pool's cluster or cloud", "run `nodeyard pool plan` to see what the pool would create")
	}
	a.set.add(object)
	return nil
}

func (a *admission) validate(ctx context.Context, crd *crds.CRD, object *unstructured.Unstructured, refuse func(problem, remedy string)) error {
	if !crds.Serves(crd, object.GroupVersionKind().Version) {
		refuse(object.GetAPIVersion()+" is not served", "write it as "+crd.Spec.Group+"/"+crds.Storage(crd).Name)
		return nil
	}
	if a.schemas[crd.Name] == nil {
		var err error
		if a.schemas[crd.Name], err = crds.SchemaOf(crd); err != nil {
			return err
		}
	}
	explain := "`kubectl explain " + crd.Spec.Names.Singular + " --recursive` and the manual's API reference list the fields"
	for _, path := range a.schemas[crd.Name].Prune(object) {
		refuse(path+" is not a field of this kind", "correct or remove it; "+explain)
	}
	if err := crds.CheckSize(object); err != nil {
		refuse(err.Error(), "shorten its lists")
		return nil
	}
	for _, problem := range a.schemas[crd.Name].Admit(ctx, object) {
		refuse(problem.Error(), "correct it; "+explain)
	}
	return nil
}

// mergeStringData does what the API server would, and never quotes a value.
func mergeStringData(secret *unstructured.Unstructured, refuse func(problem, remedy string)) {
	merged := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		entries, isMap := secret.Object[field].(map[string]any)
		if !isMap && secret.Object[field] != nil {
			refuse(field+" is not a map of keys and values", "correct its indentation")
		}
		for key, value := range entries {
			text, isText := value.(string)
			_, notBase64 := base64.StdEncoding.DecodeString(text)
			switch {
			case !isText && value != nil:
				refuse(field+"."+key+" is not a string", "put it in quotes")
			case field == "stringData":
				merged[key] = base64.StdEncoding.EncodeToString([]byte(text))
			case notBase64 != nil:
				refuse("data."+key+" is not base64", "encode it, or move it to stringData")
			default:
				merged[key] = text
			}
		}
	}
	secret.Object["data"] = merged
	delete(secret.Object, "stringData")
}
