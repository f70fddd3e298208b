package takeover

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

// provider is what sets one of the earlier providers apart.
type provider struct {
	backend string
	// clusterctlName is the provider's in `clusterctl delete`, and labels are those that its objects may have.
	clusterctlName string
	labels         []string
	// defaultSecret holds the credentials of clusters that name none.
	defaultSecret client.ObjectKey
	// tlsKeys are those of a Secret that say how to check the server, the CA's first. Without any,
	// the provider checks nothing.
	tlsKeys []string
	// awakened are fields that it ignores, and that start to have an effect.
	awakened []awakenedField
	// pinned is a field of its templates that it ignores, and that Nodeyard would act on.
	pinned *pinnedField
	// outdated is a version with other fields than Nodeyard's. A switch converts objects that are stored in it.
	outdated string
	// overwritesRecord is true if it sets a cluster's DNS record to the addresses of its own machines alone.
	overwritesRecord bool
	notes            diagnostics.List
}

type awakenedField struct{ kind, path, effect string }

// pinnedField is given the value that the provider used in its place.
type pinnedField struct {
	kind  string
	path  []string
	value string
	// annotation keeps what the user had written. config/policy lets it come and go with the change.
	annotation string
}

var providers = []provider{
	{
		backend: "proxmox", clusterctlName: "proxmox", labels: []string{"infrastructure-proxmox"},
		defaultSecret: client.ObjectKey{Namespace: "capmox-system", Name: "capmox-manager-credentials"},
		tlsKeys:       []string{"root_ca", "insecure"},
		outdated:      "v1alpha1",
	},
	{
		backend: "maas", clusterctlName: "maas", labels: []string{"infrastructure-maas"},
		defaultSecret:    client.ObjectKey{Namespace: "capmaas-system", Name: "capmaas-manager-bootstrap-credentials"},
		tlsKeys:          []string{"MAAS_CA_CERT", "MAAS_INSECURE_SKIP_VERIFY"},
		overwritesRecord: true,
		awakened: []awakenedField{
			{"MaasMachineTemplate", "spec.template.spec.minDiskSize", "chooses only hosts with such a disk"},
			{"MaasMachineTemplate", "spec.template.spec.systemID", "chooses only that host"},
		},
		notes: diagnostics.List{{
			Level: Note, Problem: "Nodeyard adopts only hosts that are Deployed, not locked, and owned by the user of its key",
			Remedy: "keep the old provider's key, and unlock any host until it is adopted",
		}},
	},
	{
		backend: "hivelocity", clusterctlName: "hivelocity-hivelocity", labels: []string{"infrastructure-hivelocity", "infrastructure-hivelocity-hivelocity"},
		awakened: []awakenedField{{"HivelocityRemediationTemplate", "spec.template.spec.strategy", "reboots unhealthy machines and then has them replaced"}},
		pinned: &pinnedField{
			kind: "HivelocityMachineTemplate", path: []string{"spec", "template", "spec", "imageName"},
			value: "Ubuntu 20.x", annotation: "nodeyard.io/image-name-before-takeover",
		},
		notes: diagnostics.List{{
			Level: Note, Problem: "Nodeyard adopts only devices that have the tag caphv-use=allow",
			Remedy: "if you have removed it from a running device, add it again",
		}},
	},
}

// Backends names those that have an earlier provider.
func Backends() []string {
	names := make([]string, len(providers))
	for i, p := range providers {
		names[i] = p.backend
	}
	return names
}

func providerOf(backendName string) (provider, error) {
	for _, p := range providers {
		if p.backend == backendName {
			return p, nil
		}
	}
	return provider{}, fmt.Errorf("%q is not a back end that can be taken over: choose from %s", backendName, strings.Join(Backends(), ", "))
}

// differs reports whether pin would change an object.
func (f *pinnedField) differs(object *unstructured.Unstructured) bool {
	if f == nil || object.GetKind() != f.kind {
		return false
	}
	written, _, _ := unstructured.NestedString(object.Object, f.path...)
	return written != f.value
}

func (f *pinnedField) pin(object *unstructured.Unstructured) error {
	if !f.differs(object) {
		return nil
	}
	written, _, _ := unstructured.NestedString(object.Object, f.path...)
	annotate(object, f.annotation, written)
	return unstructured.SetNestedField(object.Object, f.value, f.path...)
}

func (f *pinnedField) unpin(object *unstructured.Unstructured) error {
	if f == nil || object.GetKind() != f.kind {
		return nil
	}
	written, pinned := takeAnnotation(object, f.annotation)
	if !pinned {
		return nil
	}
	return unstructured.SetNestedField(object.Object, written, f.path...)
}
