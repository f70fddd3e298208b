package takeover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func (t *Takeover) removal() string {
	return "clusterctl delete --infrastructure " + t.provider.clusterctlName + " (never with --include-crd)"
}

// running names the Deployments and Pods with a label that run a program, or are about to.
func (t *Takeover) running(ctx context.Context, key, value string) ([]string, error) {
	var (
		deployments appsv1.DeploymentList
		pods        corev1.PodList
		names       []string
	)
	label := client.MatchingLabels{key: value}
	if err := errors.Join(t.kube.List(ctx, &deployments, label), t.kube.List(ctx, &pods, label)); err != nil {
		return nil, fmt.Errorf("looking for managers: %w", err)
	}
	for _, deployment := range deployments.Items {
		if ptr.Deref(deployment.Spec.Replicas, 1) > 0 {
			names = append(names, describe("Deployment", &deployment))
		}
	}
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			names = append(names, describe("Pod", &pod))
		}
	}
	return names, nil
}

func (t *Takeover) checkOldManager(ctx context.Context, r *Report) error {
	// Once Clusters are resumed, both would act on the same machines.
	level := Step
	if r.Switched {
		level = Blocker
	}
	for _, label := range t.provider.labels {
		names, err := t.running(ctx, clusterv1.ProviderNameLabel, label)
		if err != nil {
			return err
		}
		for _, name := range names {
			r.add(level, name, "The old provider is still running", t.removal()+", and wait until its Pods are gone")
		}
	}
	return nil
}

// webhook is one of either kind.
type webhook struct {
	kind          string
	configuration metav1.Object
	rules         []admissionv1.RuleWithOperations
	service       *admissionv1.ServiceReference
}

// names is false for a wildcard, which no provider uses.
func (w webhook) names(found site) bool {
	return slices.ContainsFunc(w.rules, func(rule admissionv1.RuleWithOperations) bool {
		return slices.Contains(rule.APIGroups, infrav1.GroupVersion.Group) && slices.ContainsFunc(rule.Resources, func(resource string) bool {
			plural, _, _ := strings.Cut(resource, "/")
			return slices.ContainsFunc(found, func(k *kind) bool { return k.shipped.Spec.Names.Plural == plural })
		})
	})
}

func (t *Takeover) webhooks(ctx context.Context) ([]webhook, error) {
	var (
		validating admissionv1.ValidatingWebhookConfigurationList
		mutating   admissionv1.MutatingWebhookConfigurationList
		all        []webhook
	)
	if err := errors.Join(t.kube.List(ctx, &validating), t.kube.List(ctx, &mutating)); err != nil {
		return nil, fmt.Errorf("listing webhooks: %w", err)
	}
	for _, configuration := range validating.Items {
		for _, w := range configuration.Webhooks {
			all = append(all, webhook{"ValidatingWebhookConfiguration", &configuration, w.Rules, w.ClientConfig.Service})
		}
	}
	for _, configuration := range mutating.Items {
		for _, w := range configuration.Webhooks {
			all = append(all, webhook{"MutatingWebhookConfiguration", &configuration, w.Rules, w.ClientConfig.Service})
		}
	}
	return all, nil
}

func (t *Takeover) checkWebhooks(ctx context.Context, r *Report, found site) error {
	all, err := t.webhooks(ctx)
	if err != nil {
		return err
	}
	for _, w := range slices.DeleteFunc(all, func(w webhook) bool { return !w.names(found) }) {
		var err error
		if w.service != nil {
			err = t.kube.Get(ctx, client.ObjectKey{Namespace: w.service.Namespace, Name: w.service.Name}, &corev1.Service{})
		}
		switch name := describe(w.kind, w.configuration); {
		case apierrors.IsNotFound(err):
			r.add(Blocker, name, "This webhook's Service is gone, so it can fail every write to these kinds", "delete the configuration")
		case err != nil:
			return fmt.Errorf("reading the Service of %s: %w", name, err)
		case slices.Contains(t.provider.labels, w.configuration.GetLabels()[clusterv1.ProviderNameLabel]):
			r.add(Step, name, "The old provider's webhooks would fail every write once it is gone", t.removal())
		default:
			r.add(Note, name, "This webhook names the back end's kinds", "if it is the old provider's, delete the configuration")
		}
	}
	return nil
}
