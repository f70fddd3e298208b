package takeover

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
)

// Objects change their fields under a bridge: a CRD that serves the old version and Nodeyard's, and that
// prunes and defaults nothing. One write converts an object, status included, so whenever a command is
// interrupted, each object is wholly old or wholly new.

// convertedField exists only in the bridge of a switch, and is on each object that has been converted. An
// API server that accepts it has seen the bridge.
const convertedField = "nodeyardConverted"

func hasRootField(crd *crds.CRD, name string) bool {
	schema := crds.Storage(crd).Schema
	return schema != nil && schema.OpenAPIV3Schema.Properties[name].Type != ""
}

// isConverting is true for the bridge of a switch.
func isConverting(crd *crds.CRD) bool { return hasRootField(crd, convertedField) }

// becomeBridge keeps a CRD's names and labels. Its first version is the old one.
func (t *Takeover) becomeBridge(crd, ours *crds.CRD, storage, marker string) {
	anything := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	schema := &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
		Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": anything, "status": anything, marker: {Type: "boolean"}},
	}}
	names := []string{t.provider.outdated}
	for _, version := range ours.Spec.Versions {
		names = append(names, version.Name)
	}
	crd.Spec.Conversion, crd.Spec.Versions = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}, nil
	for _, name := range names {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{Name: name, Served: true, Storage: name == storage, Schema: schema})
	}
}

// checkPolicy finds an earlier release's policy on templates, which would stop a conversion halfway.
func (t *Takeover) checkPolicy(ctx context.Context, r *Report) error {
	var policies admissionv1.ValidatingAdmissionPolicyList
	if err := t.kube.List(ctx, &policies); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing admission policies: %w", err)
	}
	for _, policy := range policies.Items {
		has := func(variable string) bool {
			return slices.ContainsFunc(policy.Spec.Variables, func(v admissionv1.Variable) bool { return v.Name == variable })
		}
		covers := policy.Spec.MatchConstraints != nil && slices.ContainsFunc(policy.Spec.MatchConstraints.ResourceRules, func(rule admissionv1.NamedRuleWithOperations) bool {
			return slices.Contains(rule.Resources, t.backend.Name+"machinetemplates")
		})
		if covers && has("takeover") && !has("converting") {
			r.add(Blocker, describe("ValidatingAdmissionPolicy", &policy), "It is from an earlier release of Nodeyard, and would refuse the conversion of templates",
				"delete the policy; installing this release of Nodeyard brings it back")
		}
	}
	return nil
}

// disown leaves the converted fields to whoever applies them next. If the takeover stayed their
// manager, removing one of them from a ClusterClass or a manifest would have no effect.
func disown(object metav1.Object) {
	entries := object.GetManagedFields()
	kept := slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager })
	switch len(kept) {
	case len(entries):
	case 0:
		// An empty list would mean "unchanged".
		object.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
	default:
		object.SetManagedFields(kept)
	}
}
