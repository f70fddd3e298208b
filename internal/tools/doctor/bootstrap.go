package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/bootstrap"
)

// bootstrapConfig is what a bootstrap provider makes a machine's data from. It is zero if that is not known.
type bootstrapConfig struct {
	// kind is that of the object that holds it.
	kind string
	spec map[string]any
	// given is the data of a machine that has no bootstrap provider, and included has the files that come from Secrets.
	given    []byte
	included []any
	// unread names the Secrets of either sort that could not be read.
	unread []string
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
	return bootstrapConfig{kind: object.GetKind(), spec: fields}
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
	// Other providers may not use jinja, unless their configuration reads cloud-init's variables.
	usesJinja := slices.ContainsFunc([]string{"Kubeadm", "KThrees", "RKE2"}, func(provider string) bool { return strings.HasPrefix(c.kind, provider) }) ||
		strings.Contains(fmt.Sprint(c.spec, c.included), "ds.meta_data")
	switch {
	case c.given != nil:
		return c.given
	case c.isTalos():
		return []byte("version: v1alpha1\nmachine: {}\n")
	case !usesJinja:
		return bootstrap.Sketch(nil)
	}
	// A control plane and RKE2 keep the format further down.
	spec := maps.Clone(c.spec)
	spec["format"] = cmp.Or(textAt(spec, "format"), textAt(spec, "kubeadmConfigSpec", "format"), textAt(spec, "agentConfig", "format"))
	spec["included"] = c.included
	return bootstrap.Sketch(spec)
}

type secretKey struct{ name, key string }

// readSecrets completes a group's configuration. A Secret that is missing may yet be made by a controller.
func (s *desiredState) readSecrets(ctx context.Context, from *coreObject, g *group) error {
	keys := contentSources(g.config.spec)
	direct := g.config.spec == nil && g.Bootstrap.ConfigRef.Name == "" && g.Bootstrap.DataSecretName != ""
	if direct {
		keys = []secretKey{{g.Bootstrap.DataSecretName, "value"}}
	}
	for _, k := range keys {
		s.use(from, secretKind, k.name)
		var secret corev1.Secret
		err := s.source.Get(ctx, client.ObjectKey{Namespace: from.Namespace, Name: k.name}, &secret)
		switch content := secret.Data[k.key]; {
		case client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) && !errors.Is(err, errRefused):
			return err
		case content == nil:
			g.config.unread = append(g.config.unread, "the key "+k.key+" of Secret "+k.name)
		case direct:
			g.config.given = content
		default:
			g.config.included = append(g.config.included, string(content))
		}
	}
	return nil
}

// contentSources finds each contentFrom in a configuration.
func contentSources(value any) (found []secretKey) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, contentSources(item)...)
		}
	case map[string]any:
		if name := textAt(value, "contentFrom", "secret", "name"); name != "" {
			return []secretKey{{name, textAt(value, "contentFrom", "secret", "key")}}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = append(found, contentSources(value[key])...)
		}
	}
	return found
}
