package install

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
)

const kustomization = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - components.yaml
`

// Deleting a CRD deletes its objects, and so their machines. The namespace has the default credentials.
var neverPruned = labels.Set{"kustomize.toolkit.fluxcd.io/prune": "disabled", "argocd.argoproj.io/sync-options": "Prune=false,Delete=false"}

// Bases returns the Kustomize bases by their names: one for each part, hub, and monitoring.
func Bases(image string) (map[string]Folder, error) {
	bases := map[string]Folder{}
	add := func(name string, objects []Object) error {
		components, err := YAML(objects)
		bases[name] = Folder{"kustomization.yaml": []byte(kustomization), "components.yaml": components}
		return err
	}
	for _, p := range Parts() {
		objects, err := p.Objects(image)
		for _, object := range objects {
			p.forGitOps(object)
		}
		if p == Pools {
			err = errors.Join(err, add("hub", objects))
		}
		// Kustomize refuses two bases that have one object.
		if p != All && p != Shared {
			objects = slices.DeleteFunc(objects, func(o Object) bool { return o.GetKind() == "Namespace" })
		}
		if err := errors.Join(err, add(string(p), objects)); err != nil {
			return nil, err
		}
	}
	objects, err := monitoring()
	return bases, errors.Join(err, add("monitoring", objects))
}

func (p Part) forGitOps(object Object) {
	switch object.GetKind() {
	case "CustomResourceDefinition":
		// `clusterctl move` overlooks a kind without the first of these.
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{clusterctlv1.ClusterctlLabel: "", clusterv1.ProviderNameLabel: p.Label()}))
		fallthrough
	case "Namespace":
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), neverPruned))
	}
}

// monitoring is for the Prometheus Operator.
func monitoring() ([]Object, error) {
	objects, readErr := read("config/monitoring/scrape.yaml")
	alerts, alertsErr := nodeyard.Files.ReadFile("config/monitoring/alerts.yaml")
	dashboard, dashboardErr := nodeyard.Files.ReadFile("config/monitoring/dashboard.json")
	var spec map[string]any
	if err := errors.Join(readErr, alertsErr, dashboardErr, yaml.Unmarshal(alerts, &spec)); err != nil {
		return nil, err
	}
	rule := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule", "spec": spec}}
	rule.SetNamespace(objects[0].GetNamespace())
	rule.SetName("nodeyard")
	board := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"nodeyard.json": string(dashboard)}}}
	board.SetNamespace(rule.GetNamespace())
	board.SetName("nodeyard-dashboard")
	// The sidecar of Grafana's chart looks for this label.
	board.SetLabels(labels.Set{"grafana_dashboard": "1"})
	return append(objects, rule, board), nil
}
