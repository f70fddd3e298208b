package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodeyard/nodeyard/internal/bootstrap"
)

// bootstrapConfig is what a bootstrap provider makes a machine's data from. It is zero if that is not known.
type bootstrapConfig struct {
	// kind is that of the object that holds it.
	kind string
	spec map[string]any
}

// configOf takes a bootstrap configuration, or a template of one.
func configOf(ctx context.Context, object *unstructured.Unstructured) bootstrapConfig {
	spec := canonical(ctx, object)["spec"]
	if isTemplate(keyOf(object).kind) {
		spec = valueAt(spec, "template", "spec")
	}
	return newConfig(object, spec)
}

// notConfig are the fields of control planes that reach no machine's bootstrap data.
var notConfig = []string{
	"replicas", "version", "controlPlaneEndpoint", "machineTemplate", "infrastructureRef", "infrastructureTemplate", "nodeDrainTimeout",
	"rollout", "rolloutStrategy", "rolloutAfter", "upgradeAfter", "updateStrategy", "remediation", "remediationStrategy", "machineNaming", "machineNamingStrategy",
	"registrationMethod", "registrationAddress", "manifestsConfigMapReference",
}

func configOfControlPlane(ctx context.Context, plane *unstructured.Unstructured) bootstrapConfig {
	spec, _ := canonical(ctx, plane)["spec"].(map[string]any)
	if plane.GetKind() == talosControlPlaneKind {
		return newConfig(plane, valueAt(spec, "controlPlaneConfig", "controlplane"))
	}
	for _, field := range notConfig {
		delete(spec, field)
	}
	// CoreDNS is upgraded in place.
	unstructured.RemoveNestedField(spec, "kubeadmConfigSpec", "clusterConfiguration", "dns")
	return newConfig(plane, spec)
}

func newConfig(object *unstructured.Unstructured, spec any) bootstrapConfig {
	fields, _ := withoutEmpty(spec).(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	return bootstrapConfig{object.GetKind(), fields}
}

// withoutEmpty drops the empty maps and the nulls that a Go type adds or loses on its way through a webhook.
func withoutEmpty(value any) any {
	fields, is := value.(map[string]any)
	if !is {
		return value
	}
	kept := map[string]any{}
	for key, inner := range fields {
		if inner = withoutEmpty(inner); inner != nil {
			kept[key] = inner
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

func (c bootstrapConfig) isTalos() bool { return strings.HasPrefix(c.kind, "Talos") }

// sample stands in for the bootstrap data. It has the real data's format and its jinja, so that a driver refuses it for the same reasons.
func (c bootstrapConfig) sample() []byte {
	switch {
	case c.isTalos():
		return []byte("version: v1alpha1\nmachine: {}\n")
	case !slices.ContainsFunc([]string{"Kubeadm", "KThrees", "RKE2"}, func(provider string) bool { return strings.HasPrefix(c.kind, provider) }):
		return bootstrap.Sketch(nil)
	}
	// A control plane and RKE2 keep the format further down.
	spec := maps.Clone(c.spec)
	spec["format"] = cmp.Or(textAt(spec, "format"), textAt(spec, "kubeadmConfigSpec", "format"), textAt(spec, "agentConfig", "format"))
	return bootstrap.Sketch(spec)
}
