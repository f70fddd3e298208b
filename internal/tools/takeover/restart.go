package takeover

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// restartedAnnotation is the one that `kubectl rollout restart` sets.
const restartedAnnotation = "kubectl.kubernetes.io/restartedAt"

// restartClusterAPI follows a change of the served versions. Cluster API watches a kind for good at the
// version at which it first saw it. Once that version is gone, it misses that a new machine is ready.
func (t *Takeover) restartClusterAPI(ctx context.Context) error {
	var deployments appsv1.DeploymentList
	if err := t.kube.List(ctx, &deployments, client.MatchingLabels{clusterv1.ProviderNameLabel: "cluster-api"}); err != nil {
		return fmt.Errorf("looking for Cluster API's manager: %w", err)
	}
	if len(deployments.Items) == 0 {
		t.tell("No Deployment has the label %s=cluster-api. Restart Cluster API's manager yourself before you resume the Clusters, or new Machines will hang.", clusterv1.ProviderNameLabel)
	}
	for _, deployment := range deployments.Items {
		before := deployment.DeepCopy()
		annotate(&deployment.Spec.Template, restartedAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
		if err := t.kube.Patch(ctx, &deployment, client.MergeFrom(before), client.FieldOwner(fieldManager)); err != nil {
			return fmt.Errorf("restarting %s: %w", describe("Deployment", &deployment), err)
		}
		t.tell("Restarted %s, so that Cluster API watches the API versions that are served now.", describe("Deployment", &deployment))
	}
	return nil
}
