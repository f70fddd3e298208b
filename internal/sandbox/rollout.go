package sandbox

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// followRestarts makes `kubectl rollout restart` of a provider's Deployment restart its process.
func (m *managementCluster) followRestarts(label string, running *process.Process) {
	ctx, stop := context.WithCancel(context.Background())
	m.onStop(stop)
	var last *string
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		watcher, err := m.admin.Watch(ctx, &appsv1.DeploymentList{}, client.MatchingLabels{clusterv1.ProviderNameLabel: label})
		if err != nil {
			return
		}
		defer watcher.Stop()
		for event := range watcher.ResultChan() {
			deployment, is := event.Object.(*appsv1.Deployment)
			if !is {
				return
			}
			at := deployment.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"]
			if last != nil && at != *last {
				running.Kill()
			}
			last = &at
		}
	}, time.Second)
}
