package doctor

import (
	"strconv"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodeyard/nodeyard/internal/controller/rollout"
)

// podControlPlanes run in a cluster that exists already.
var podControlPlanes = []string{"KamajiControlPlane", "K0smotronControlPlane"}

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

func strategyOf(object *coreObject) rollout.Strategy {
	return rollout.StrategyOf(object.raw, replicasOf(object))
}

// checkHosted is for a control plane whose provider supplies the endpoint.
func (e *evaluation) checkHosted(c *cluster) {
	if c.inPods && c.infra != nil && c.backend.PlanEndpoint != nil && !c.hosted && c.host == "" {
		e.fault(describe(c.backend.Cluster.Name, c.infra), "its control plane runs in Pods and supplies the endpoint, but Nodeyard would choose one first, at which nothing answers",
			"set spec.externalManagedControlPlane to true")
	}
}
