package doctor

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// checkReplicas refuses a negative number in any of Cluster API's kinds, whose CRDs are not at hand.
func checkReplicas(object *unstructured.Unstructured, refuse refusal) {
	if !strings.HasSuffix("."+object.GroupVersionKind().Group, "."+clusterv1.GroupVersion.Group) {
		return
	}
	at := func(fields ...string) any { return valueAt(object.Object, fields...) }
	check := func(path string, parent any) {
		fields, _ := parent.(map[string]any)
		whole, _ := fields["replicas"].(int64)
		if fraction, _ := fields["replicas"].(float64); whole < 0 || fraction < 0 {
			refuse(fmt.Sprintf("%s.replicas is %v", path, fields["replicas"]), "set it to 0 or more")
		}
	}
	check("spec", at("spec"))
	check("spec.topology.controlPlane", at("spec", "topology", "controlPlane"))
	for _, list := range []string{"machineDeployments", "machinePools"} {
		workers, _ := at("spec", "topology", "workers", list).([]any)
		for i, group := range workers {
			check(fmt.Sprintf("spec.topology.workers.%s[%d]", list, i), group)
		}
	}
}
