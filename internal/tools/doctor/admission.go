package doctor

import (
	"context"
	"encoding/base64"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// admission lets those objects into a set that an API server would take.
type admission struct {
	*evaluation
	set *objectSet
	// running is nil without a management cluster.
	running *snapshot
	// changed are the objects of the files, but for those that the cluster has just so.
	changed []setKey
	// newNamespaces and newKinds are those that the files create.
	newNamespaces map[string]bool
	newKinds      map[schema.GroupKind]bool
	faults        int
}

const mostFaults = 1000

func newAdmission(m *managerenv.Manager, running *snapshot) (*admission, error) {
	set, err := newObjectSet()
	if err != nil {
		return nil, err
	}
	var from source = set
	if running != nil {
		from = overlay{set, running}
	}
	a := &admission{evaluation: newEvaluation(from, m, ""), set: set, running: running, newNamespaces: map[string]bool{}, newKinds: map[schema.GroupKind]bool{}}
	a.files, a.offline = true, running == nil
	return a, nil
}

func (a *admission) noteProvided(object *unstructured.Unstructured) {
	switch keyOf(object).kind {
	case namespaceKind:
		a.newNamespaces[object.GetName()] = true
	case crdKind.GroupKind():
		a.newKinds[schema.GroupKind{Group: textAt(object.Object, "spec", "group"), Kind: textAt(object.Object, "spec", "names", "kind")}] = true
	}
}

// refusal reports why the API server would refuse an object.
type refusal func(problem, remedy string)

// judge reports an object's faults under the given name, and whether it has none.
func (a *admission) judge(object *unstructured.Unstructured, name string, check func(refusal) error) (bool, error) {
	before, refused := len(a.Findings), false
	err := check(func(problem, remedy string) {
		refused = true
		// Each finding is compared with all before it.
		if a.faults++; a.faults <= mostFaults {
			a.Findings.Add(Fault, name, problem, remedy)
		} else if a.faults == mostFaults+1 {
			a.Findings.Add(Fault, "", "the files have more problems than are listed", "correct these, and run the check again")
		}
	})
	if refused {
		slices.SortFunc(a.Findings[before:], byProblem)
		a.set.refuse(object)
	}
	return !refused && err == nil, err
}

// admit takes an object of the files. old is the one that the cluster has, or nil.
func (a *admission) admit(ctx context.Context, object, old *unstructured.Unstructured, name string) error {
	admitted, err := a.store(ctx, object, old, name)
	if old == nil || !reflect.DeepEqual(object.Object["spec"], old.Object["spec"]) {
		a.changed = append(a.changed, keyOf(object))
		if admitted && object.GetKind() == poolv1.Kind {
			a.pass(name, "the API server would accept it")
			a.Findings.Add(Unchecked, name, "doctor does not check a pool's cluster or cloud", "run `nodeyard pool plan` to see what the pool would create")
		}
	} else if object.GetKind() == poolv1.Kind {
		a.pass(name, "it does not change")
	}
	return err
}

// store puts an object into the set, unless it is refused.
func (a *admission) store(ctx context.Context, object, old *unstructured.Unstructured, name string) (bool, error) {
	delete(object.Object, "status")
	admitted, err := a.judge(object, name, func(refuse refusal) error {
		checkReplicas(object, refuse)
		checkOverrides(object, old, refuse)
		switch crd := shippedCRD(keyOf(object).kind); {
		case crd != nil && a.faults > mostFaults:
			// Its faults would not be listed.
			refuse("", "")
		case object.GetName() == "" && (crd != nil || isSecret(object)):
			refuse("the object has no metadata.name", "give it one")
		case isSecret(object):
			mergeStringData(object, refuse)
		case crd != nil:
			return a.validate(ctx, crd, object, old, refuse)
		case a.running != nil && object.GetName() != "":
			return a.validateForeign(ctx, object, old, refuse)
		}
		return nil
	})
	if admitted {
		if old != nil && old.Object["status"] != nil {
			object.Object["status"] = old.Object["status"]
		}
		a.set.add(object)
	}
	return admitted, err
}

func (a *admission) validate(ctx context.Context, crd *crds.CRD, object, old *unstructured.Unstructured, refuse refusal) error {
	if !crds.Serves(crd, object.GroupVersionKind().Version) {
		refuse(object.GetAPIVersion()+" is not served", "write it as "+crd.Spec.Group+"/"+crds.Storage(crd).Name)
		return nil
	}
	rules, err := a.schemas.of(crd, crds.Storage(crd).Name)
	if err != nil {
		return err
	}
	explain := "`kubectl explain " + crd.Spec.Names.Singular + " --recursive` and the manual's API reference list the fields"
	for _, path := range rules.Prune(object) {
		refuse(path+" is not a field of this kind", "correct or remove it; "+explain)
	}
	if err := crds.CheckSize(object); err != nil {
		refuse(err.Error(), "shorten its lists")
		return nil
	}
	for _, problem := range rules.AdmitUpdate(ctx, object, old) {
		refuse(problem.Error(), "correct it; "+explain)
	}
	if old != nil && isOurTemplate(keyOf(object).kind) {
		// The cluster's CRD may be older, and lack a default.
		old = old.DeepCopy()
		rules.Admit(ctx, old)
		checkImmutable(object, old, refuse, "spec", "template", "spec")
	}
	return nil
}

// validateForeign judges an object of Cluster API or another provider by the cluster's CRD, which also has its defaults.
func (a *admission) validateForeign(ctx context.Context, object, old *unstructured.Unstructured, refuse refusal) error {
	kind := object.GroupVersionKind()
	if a.newKinds[kind.GroupKind()] {
		return nil
	}
	crd, err := a.running.crd(ctx, kind)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		a.Findings.Add(Unchecked, describe(kind.Kind, object), "the CRD of its kind cannot be read, so its fields are not checked, and a default may be taken for a change",
			"grant this user the verb get on customresourcedefinitions")
		return nil
	} else if err != nil {
		return err
	}
	rules, err := a.schemas.of(crd, kind.Version)
	if err != nil {
		return err
	}
	explain := "`kubectl explain " + crd.Spec.Names.Singular + " --api-version " + object.GetAPIVersion() + " --recursive` lists the fields"
	for _, path := range rules.Prune(object) {
		refuse(path+" is not a field of this kind", "correct or remove it; "+explain)
	}
	for _, problem := range rules.AdmitUpdate(ctx, object, old) {
		// Its provider's webhook may fill that in.
		if problem.Type != field.ErrorTypeRequired {
			refuse(problem.Error(), "correct it; "+explain)
		}
	}
	if kind.Kind == talosTemplateKind {
		checkImmutable(object, old, refuse, "spec")
	}
	return nil
}

// mergeStringData does what the API server would, and never quotes a value.
func mergeStringData(secret *unstructured.Unstructured, refuse refusal) {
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
