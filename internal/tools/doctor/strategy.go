package doctor

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

var (
	// rollingKinds are those whose way of replacing machines is known.
	rollingKinds = []string{"MachineDeployment", "MachineSet", "KubeadmControlPlane", talosControlPlaneKind, "KThreesControlPlane", "RKE2ControlPlane"}
	// podControlPlanes run in a cluster that exists already.
	podControlPlanes = []string{"KamajiControlPlane", "K0smotronControlPlane"}
)

// strategy is how a group replaces its machines.
type strategy struct {
	known, onDelete bool
	// surge is how many machines it adds before it removes one, and unavailable how many it may remove first.
	surge, unavailable int
	// after is the time of a rollout that is asked for.
	after string
}

// replicasOf has the defaults of Cluster API's webhooks.
func replicasOf(object *coreObject) int {
	if object.Spec.Replicas != nil {
		return *object.Spec.Replicas
	}
	least, err := strconv.Atoi(object.Annotations[clusterv1.AutoscalerMinSizeAnnotation])
	most, errMost := strconv.Atoi(object.Annotations[clusterv1.AutoscalerMaxSizeAnnotation])
	if err != nil || errMost != nil {
		return 1
	}
	running, _ := valueAt(object.raw.Object, "status", "replicas").(int64)
	return max(least, min(int(running), most))
}

func strategyOf(object *coreObject) strategy {
	spec := object.raw.Object["spec"]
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
		if n, err := intstr.GetScaledValueFromIntOrPercent(&value, replicasOf(object), roundUp); err == nil {
			return max(n, 0)
		}
		return usual
	}
	s := strategy{
		known: slices.Contains(rollingKinds, object.Kind), onDelete: object.Kind == "MachineSet" || textAt(fields, "type") == "OnDelete",
		surge: scaled("maxSurge", 1, true), unavailable: scaled("maxUnavailable", 0, false),
		after: cmp.Or(textAt(spec, "rollout", "after"), textAt(spec, "rolloutAfter"), textAt(spec, "upgradeAfter")),
	}
	if s.surge == 0 {
		s.unavailable = max(s.unavailable, 1)
	}
	return s
}

// checkHosted is for a control plane whose provider supplies the endpoint.
func (e *evaluation) checkHosted(c *cluster) {
	if c.inPods && c.infra != nil && c.backend.PlanEndpoint != nil && !c.hosted && c.host == "" {
		e.fault(describe(c.backend.Cluster.Name, c.infra), "its control plane runs in Pods and supplies the endpoint, but Nodeyard would choose one first, at which nothing answers",
			"set spec.externalManagedControlPlane to true")
	}
}
