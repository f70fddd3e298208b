package install

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

const image = "registry.test/nodeyard:v1"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// each gives the part's objects of one kind.
func each[T any](t *testing.T, p Part, kind string, use func(*T)) {
	t.Helper()
	objects, err := p.Objects(image)
	must(t, err)
	for _, object := range objects {
		if object.GetKind() == kind {
			must(t, edit(object, use))
		}
	}
}

func TestEachObjectHasOneOwnerAndEachCRDHasOne(t *testing.T) {
	owners := map[string]Part{}
	for _, p := range Parts()[1:] {
		objects, err := p.Objects(image)
		must(t, err)
		for _, object := range objects[1:] {
			name := object.GetKind() + " " + object.GetName()
			if owners[name] != "" {
				t.Errorf("%s is in %s and in %s", name, owners[name], p)
			}
			owners[name] = p
		}
	}
	whole, err := All.Objects(image)
	must(t, err)
	var shared []string
	for _, object := range whole {
		switch owner := owners[object.GetKind()+" "+object.GetName()]; {
		case (object.GetKind() == "CustomResourceDefinition") != (owner != ""):
			t.Errorf("the whole's %s %s is in the part %q", object.GetKind(), object.GetName(), owner)
		case owner == Shared:
			shared = append(shared, strings.Split(object.GetName(), ".")[0])
		}
	}
	if got := strings.Join(shared, " "); got != "hostmaintenances kepthosts nodeyardreservations rebootremediations rebootremediationtemplates" {
		t.Errorf("the shared CRDs are %s", got)
	}
}

func TestEachManagerRunsItsOwnBackEndUnderItsOwnLease(t *testing.T) {
	leases := map[string]bool{}
	for _, p := range Parts() {
		each(t, p, "Deployment", func(d *appsv1.Deployment) {
			container := d.Spec.Template.Spec.Containers[0]
			options, err := manager.ParseOptions(container.Args)
			must(t, err)
			if !options.LeaderElect || leases[options.LeaderElectionID] || container.Image != image || (p != All && !slices.Equal(options.Backends, []string{string(p)})) {
				t.Errorf("%s runs %s with %v", p, container.Image, container.Args)
			}
			leases[options.LeaderElectionID] = true
			if !*container.SecurityContext.ReadOnlyRootFilesystem || container.LivenessProbe == nil || container.ReadinessProbe == nil || len(container.Resources.Requests) != 2 {
				t.Errorf("%s has the container %+v", p, container)
			}
		})
	}
	if len(leases) != len(Parts())-1 {
		t.Errorf("the Leases are %v", leases)
	}
}

func TestAPartHasOnlyTheRightsThatItUses(t *testing.T) {
	rulesOf := func(p Part) (rules []rbacv1.PolicyRule) {
		each(t, p, "ClusterRole", func(role *rbacv1.ClusterRole) { rules = append(rules, role.Rules...) })
		return rules
	}
	for right, holders := range map[string]string{
		"patch infrastructure.cluster.x-k8s.io proxmoxmachines":       "all proxmox",
		"list infrastructure.cluster.x-k8s.io maasclusters":           "all maas proxmox hivelocity kubemark",
		"delete infrastructure.cluster.x-k8s.io nodeyardreservations": "all proxmox hivelocity",
		"create infrastructure.cluster.x-k8s.io kepthosts":            "all maas hivelocity",
		"create ipam.cluster.x-k8s.io ipaddressclaims":                "all proxmox",
		"get controlplane.cluster.x-k8s.io kubeadmcontrolplanes":      "all maas proxmox hivelocity",
		"create  pods":                                        "all kubemark",
		"list cluster.x-k8s.io machines":                      "all maas proxmox hivelocity kubemark",
		"patch nodeyard.io remotemachinepools":                "all pools",
		"create authentication.k8s.io tokenreviews":           "all maas proxmox hivelocity kubemark pools",
		"delete infrastructure.cluster.x-k8s.io maasmachines": "",
	} {
		words := strings.Split(right, " ")
		var got []string
		for _, p := range Parts() {
			if has, _ := validation.Covers(rulesOf(p), []rbacv1.PolicyRule{{Verbs: words[:1], APIGroups: words[1:2], Resources: words[2:]}}); has {
				got = append(got, string(p))
			}
		}
		if strings.Join(got, " ") != holders {
			t.Errorf("%v may %s, want %s", got, right, holders)
		}
	}
}

func TestAProviderHasTheFlavorsThatUseItsMachines(t *testing.T) {
	all, err := All.Repository(image)
	must(t, err)
	templates, err := fs.ReadDir(nodeyard.Files, "templates")
	must(t, err)
	if len(all) != len(templates)+2 {
		t.Errorf("the whole has %v", slices.Sorted(maps.Keys(all)))
	}
	own, err := Part("hivelocity").Repository(image)
	must(t, err)
	const want = "cluster-template-hivelocity-class.yaml cluster-template-hivelocity.yaml cluster-template-mixed-class.yaml cluster-template.yaml " +
		"clusterclass-nodeyard-hivelocity.yaml clusterclass-nodeyard-mixed.yaml infrastructure-components.yaml metadata.yaml"
	if got := strings.Join(slices.Sorted(maps.Keys(own)), " "); got != want {
		t.Errorf("Hivelocity's has %s", got)
	}
	for p, foreign := range map[Part]string{"proxmox": "kind: Maas", "maas": "kind: Proxmox"} {
		own, err := p.Repository(image)
		must(t, err)
		maps.DeleteFunc(own, func(name string, _ []byte) bool { return !strings.Contains(name, "-on-") })
		if class := own[classFile("nodeyard-on-"+string(p))]; len(own) != 2 || class == nil || bytes.Contains(class, []byte(foreign)) {
			t.Errorf("%s has %v, and wants its own flavor, and its class without %q", p, slices.Sorted(maps.Keys(own)), foreign)
		}
	}
}

func TestNoBaseHasAVariableOrLetsItsCRDsBePruned(t *testing.T) {
	bases, err := Bases(image)
	must(t, err)
	var withNamespace []string
	for name, base := range bases {
		if bytes.Contains(base["components.yaml"], []byte("${")) {
			t.Errorf("%s has a variable", name)
		}
		objects, err := manifest.File{Content: base["components.yaml"]}.Objects()
		must(t, err)
		for _, object := range objects {
			precious := object.GetKind() == "Namespace" || object.GetKind() == "CustomResourceDefinition"
			annotations := object.GetAnnotations()
			if kept := annotations["kustomize.toolkit.fluxcd.io/prune"] == "disabled" && strings.Contains(annotations["argocd.argoproj.io/sync-options"], "Delete=false"); kept != precious {
				t.Errorf("in %s, %s %s has %v", name, object.GetKind(), object.GetName(), annotations)
			}
			if object.GetKind() == "Namespace" {
				withNamespace = append(withNamespace, name)
			}
		}
	}
	if slices.Sort(withNamespace); strings.Join(withNamespace, " ") != "all hub shared" {
		t.Errorf("%v have the namespace", withNamespace)
	}
}
