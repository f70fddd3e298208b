package doctor

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// In the earlier classes, one variable holds all settings of a machine, and an override replaces all of them.
// config/policy/class-overrides.yaml has the same rule for the API server.
var (
	earlierClasses = []string{"nodeyard-proxmox", "nodeyard-maas", "nodeyard-mixed"}
	// placingFields decide where a machine runs, or what is erased.
	placingFields = map[string][]string{"proxmoxMachine": {"pool", "bridge"}, "maasMachine": {"resourcePool", "tags", "diskErase"}}
	classDefaults = []string{"", "vmbr0", "Auto"}
)

// checkOverrides refuses a Cluster in which a group newly loses such a field. old is the Cluster as it runs, or nil.
func checkOverrides(cluster, old *unstructured.Unstructured, refuse refusal) {
	var known []string
	if old != nil {
		known = lostFields(old)
	} else if valueAt(cluster.Object, "spec", "infrastructureRef") != nil {
		// It is being moved or restored.
		return
	}
	for _, loss := range lostFields(cluster) {
		if !slices.Contains(known, loss) {
			refuse("an override replaces the whole variable, so "+loss, "repeat that field in the override, or leave it empty there if the group is to go without")
		}
	}
}

func lostFields(cluster *unstructured.Unstructured) (losses []string) {
	topology := valueAt(cluster.Object, "spec", "topology")
	if keyOf(cluster).kind != clusterKind || !slices.Contains(earlierClasses, textAt(topology, "classRef", "name")+textAt(topology, "class")) {
		return nil
	}
	groups, _ := valueAt(topology, "workers", "machineDeployments").([]any)
	for _, group := range slices.Concat(groups, []any{valueAt(topology, "controlPlane")}) {
		name := "the control plane"
		if own := textAt(group, "name"); own != "" {
			name = "the group " + own
		}
		for variable, fields := range placingFields {
			shared, override := variableIn(valueAt(topology, "variables"), variable), variableIn(valueAt(group, "variables", "overrides"), variable)
			for _, field := range fields {
				if override != nil && override[field] == nil && isChosen(shared[field]) {
					losses = append(losses, name+" would lose "+variable+"."+field)
				}
			}
		}
	}
	return losses
}

func variableIn(list any, name string) map[string]any {
	variables, _ := list.([]any)
	for _, variable := range variables {
		if value, is := valueAt(variable, "value").(map[string]any); is && textAt(variable, "name") == name {
			return value
		}
	}
	return nil
}

func isChosen(value any) bool {
	text, _ := value.(string)
	list, _ := value.([]any)
	return len(list) > 0 || !slices.Contains(classDefaults, text)
}

// checkScopes refuses an override of a variable that its class labels as being about the whole cluster.
func checkScopes(topology clusterv1.Topology, class *clusterv1.ClusterClass) error {
	overrides := slices.Clone(topology.ControlPlane.Variables.Overrides)
	for _, workers := range topology.Workers.MachineDeployments {
		overrides = append(overrides, workers.Variables.Overrides...)
	}
	for _, variable := range class.Spec.Variables {
		overridden := slices.ContainsFunc(overrides, func(o clusterv1.ClusterVariable) bool { return o.Name == variable.Name })
		if overridden && variable.Schema.OpenAPIV3Schema.XMetadata.Labels["nodeyard.io/scope"] == "cluster" {
			return fmt.Errorf("%s is about the whole cluster, so no group can override it", variable.Name)
		}
	}
	return nil
}
