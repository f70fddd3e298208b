package doctor

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

const controlPlaneGroup = "controlplane.cluster.x-k8s.io"

var (
	secretKind     = schema.GroupKind{Kind: "Secret"}
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	crdKind        = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
	clusterKind    = clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind).GroupKind()
	classKind      = clusterv1.GroupVersion.WithKind(clusterv1.ClusterClassKind).GroupKind()
	deploymentKind = clusterv1.GroupVersion.WithKind("MachineDeployment")
)

// bearsOnMachines is true of the API groups of Cluster API, its providers and Nodeyard. Address pools may be of any group that has "ipam" in it.
func bearsOnMachines(group string) bool {
	return strings.HasSuffix("."+group, "."+clusterv1.GroupVersion.Group) || group == poolv1.GroupVersion.Group || isIPAM(group)
}

func isIPAM(group string) bool { return strings.Contains(group, "ipam") }

var shipped = sync.OnceValue(func() map[schema.GroupKind]*crds.CRD {
	all, err := crds.Shipped("*")
	if err != nil {
		// They are built into the program.
		panic(err)
	}
	byKind := map[schema.GroupKind]*crds.CRD{}
	for _, crd := range all {
		byKind[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = crd
	}
	return byKind
})

// shippedCRD returns nil for a kind that is not Nodeyard's.
func shippedCRD(kind schema.GroupKind) *crds.CRD { return shipped()[kind] }

func isTemplate(kind schema.GroupKind) bool { return strings.HasSuffix(kind.Kind, "Template") }

// isOurTemplate is true of the kinds that the admission policy keeps immutable.
func isOurTemplate(kind schema.GroupKind) bool {
	return shippedCRD(kind) != nil && (strings.HasSuffix(kind.Kind, "MachineTemplate") || strings.HasSuffix(kind.Kind, "ClusterTemplate"))
}

// schemas compiles each once.
type schemas map[[2]string]*crds.Schema

func (s schemas) of(crd *crds.CRD, version string) (compiled *crds.Schema, err error) {
	key := [2]string{crd.Name, version}
	if s[key] == nil {
		s[key], err = crds.SchemaAt(crd, version)
	}
	return s[key], err
}

// checkImmutable refuses an update that changes what is at a path.
func checkImmutable(object, old *unstructured.Unstructured, refuse refusal, path ...string) {
	if old == nil {
		return
	}
	if changed := differences("", valueAt(old.Object, path...), valueAt(object.Object, path...)); len(changed) > 0 {
		refuse(fmt.Sprintf("the API server would refuse the change to %s, because %s is immutable", driver.Enumerate(changed), strings.Join(path, ".")),
			"make a new template under another name, and refer to that one")
	}
}

// differences returns the paths at which decoded JSON differs.
func differences(path string, before, after any) []string {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	was, wasMap := before.(map[string]any)
	is, isMap := after.(map[string]any)
	if !wasMap || !isMap {
		return []string{strings.TrimPrefix(path, ".")}
	}
	var found []string
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))))) {
		found = append(found, differences(path+"."+key, was[key], is[key])...)
	}
	return found
}

// checkComplete judges the machine that would be made of a template, which may leave fields to a class's patches.
func (s *desiredState) checkComplete(ctx context.Context, level diagnostics.Level, user string, b managerenv.Backend, template infrav1.MachineTemplate) (bool, error) {
	kind := infrav1.GroupVersion.WithKind(b.Machine.Name)
	crd := shippedCRD(kind.GroupKind())
	if crd == nil || s.survey {
		return true, nil
	}
	rules, err := s.schemas.of(crd, kind.Version)
	if err != nil {
		return false, err
	}
	// The Go type cannot tell an absent number from 0.
	found, err := s.source.find(ctx, schema.GroupKind{Group: kind.Group, Kind: b.Template.Name}, client.ObjectKeyFromObject(template))
	if err != nil {
		return false, err
	}
	machine := &unstructured.Unstructured{Object: map[string]any{"spec": valueAt(found.Object, "spec", "template", "spec")}}
	machine.SetGroupVersionKind(kind)
	machine.SetName(template.GetName())
	what, remedy := b.Template.Name+" "+template.GetName()+" is incomplete", "complete the template"
	if _, made := template.GetLabels()[clusterv1.ClusterTopologyOwnedLabel]; made {
		what = b.Template.Name + " " + template.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation] + " is still incomplete after its class's patches"
		remedy = "set the Cluster's variable that fills it in, or complete the template"
	} else if level == Unchecked {
		remedy += ", or add the class that completes it, and a Cluster of that class, with another -f"
	}
	problems := rules.Admit(ctx, machine)
	for _, problem := range problems {
		s.Findings.Add(level, user, what+", so the API server would refuse its machines: "+problem.Field+": "+strings.TrimPrefix(problem.ErrorBody(), "Invalid value: "), remedy)
	}
	return len(problems) == 0, nil
}

// valueAt returns what is at a path in decoded JSON, or nil.
func valueAt(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

func textAt(value any, path ...string) string {
	text, _ := valueAt(value, path...).(string)
	return text
}
