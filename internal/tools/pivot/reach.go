package pivot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/manager"
)

const reachLabel = "nodeyard.io/check-reach"

// checkReach runs the manager's image once, to see that it gets to the back ends from inside the
// cluster. A workstation often has routes and names that the nodes lack, and a move cannot be taken back.
func (p *Pivot) checkReach(ctx context.Context) error {
	p.say("Checking that the cluster can reach its back end")
	var pod *corev1.Pod
	return p.await(ctx, stepTimeout, "the check", func(ctx context.Context) (err error) {
		if pod == nil {
			if pod, err = p.startReachPod(ctx); err != nil {
				return err
			}
		}
		if err := p.target.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
			pod = nil
			return err
		}
		switch pod.Status.Phase {
		case corev1.PodSucceeded:
			return p.deleteReachPods(ctx)
		case corev1.PodFailed:
			why := pod.Status.Message
			for _, container := range pod.Status.ContainerStatuses {
				if ended := container.State.Terminated; ended != nil {
					why = cmp.Or(strings.TrimPrefix(strings.TrimSpace(ended.Message), "Error: "), why)
				}
			}
			return refuse("a Pod in %s cannot reach the back end (%s), so nothing was moved and the bootstrap cluster still manages the cluster. "+
				"Let the nodes reach that URL, and run the command again", p.Cluster.Name, why)
		}
		return fmt.Errorf("the Pod %s/%s has not finished%s", pod.Namespace, pod.Name, whyWaiting(pod))
	})
}

func (p *Pivot) deleteReachPods(ctx context.Context) error {
	return p.target.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(managerNamespace), client.HasLabels{reachLabel})
}

func (p *Pivot) startReachPod(ctx context.Context) (*corev1.Pod, error) {
	holders, err := holdersIn(ctx, p.source, p.Cluster.Namespace)
	if err != nil {
		return nil, err
	}
	var checks []string
	for _, h := range holders {
		if claim := kinds.OwnClaim(h.Object); claim != nil && strings.HasPrefix(claim.Server, "http") {
			checks = append(checks, "--"+manager.ReachFlag+"="+claim.Server)
		}
	}
	if len(checks) == 0 {
		return nil, fmt.Errorf("the Cluster %s has no machine", p.Cluster.Name)
	}
	slices.Sort(checks)
	deployment := &appsv1.Deployment{}
	if err := cmp.Or(p.deleteReachPods(ctx), p.target.Get(ctx, client.ObjectKey{Namespace: managerNamespace, Name: managerName}, deployment)); err != nil {
		return nil, err
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: managerNamespace, GenerateName: "check-reach-", Labels: map[string]string{reachLabel: ""}},
		Spec:       deployment.Spec.Template.Spec,
	}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	container := &pod.Spec.Containers[0]
	container.Args, container.LivenessProbe, container.ReadinessProbe = append(container.Args, slices.Compact(checks)...), nil, nil
	if err := p.target.Create(ctx, pod); err != nil {
		return nil, err
	}
	return pod, nil
}
