// Package rollout reads how a control plane, a MachineDeployment or a MachineSet replaces its Machines. It knows
// the contracts v1beta1 and v1beta2.
package rollout

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// rollingKinds are those whose way of replacing Machines is known.
var rollingKinds = []string{"MachineDeployment", "MachineSet", "KubeadmControlPlane", "TalosControlPlane", "KThreesControlPlane", "RKE2ControlPlane"}

// Strategy is how a group replaces its Machines.
type Strategy struct {
	// OnDelete is true if it replaces only those that someone deletes.
	Known, OnDelete bool
	// Surge is how many Machines it adds before it removes one, and Unavailable how many it may remove first.
	Surge, Unavailable int
	// After is the time of a rollout that is asked for.
	After string
}

// StrategyOf has the defaults of Cluster API's webhooks.
func StrategyOf(group *unstructured.Unstructured, replicas int) Strategy {
	spec := group.Object["spec"]
	// The first is v1beta2's place, the others are those of MachineDeployments and of control planes before it.
	var fields any
	for _, path := range [][]string{{"rollout", "strategy"}, {"strategy"}, {"rolloutStrategy"}} {
		if fields == nil {
			fields = valueAt(spec, path...)
		}
	}
	scaled := func(name string, usual int, roundUp bool) int {
		value := intstr.FromInt(usual)
		switch given := valueAt(fields, "rollingUpdate", name).(type) {
		case int64:
			value = intstr.FromInt(int(given))
		case string:
			value = intstr.Parse(given)
		}
		if n, err := intstr.GetScaledValueFromIntOrPercent(&value, replicas, roundUp); err == nil {
			return max(n, 0)
		}
		return usual
	}
	s := Strategy{
		Known: slices.Contains(rollingKinds, group.GetKind()), OnDelete: group.GetKind() == "MachineSet" || textAt(fields, "type") == "OnDelete",
		Surge: scaled("maxSurge", 1, true), Unavailable: scaled("maxUnavailable", 0, false),
		After: cmp.Or(textAt(spec, "rollout", "after"), textAt(spec, "rolloutAfter"), textAt(spec, "upgradeAfter")),
	}
	if s.Surge == 0 {
		s.Unavailable = max(s.Unavailable, 1)
	}
	return s
}

// TemplateOf returns the kind and the name of the infrastructure template from which a group makes its Machines.
func TemplateOf(group *unstructured.Unstructured) (kind, name string) {
	for _, path := range [][]string{
		{"template", "spec", "infrastructureRef"}, {"machineTemplate", "spec", "infrastructureRef"}, {"machineTemplate", "infrastructureRef"},
		{"infrastructureTemplate"}, {"infrastructureRef"},
	} {
		if ref := valueAt(group.Object["spec"], path...); textAt(ref, "name") != "" {
			return textAt(ref, "kind"), textAt(ref, "name")
		}
	}
	return "", ""
}

func valueAt(value any, path ...string) any {
	object, _ := value.(map[string]any)
	found, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	return found
}

func textAt(value any, path ...string) string {
	text, _ := valueAt(value, path...).(string)
	return text
}
