package kubemark

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Preflight implements driver.Preflighter. In the management cluster, the rights come with the installation.
func (d *Driver) Preflight(ctx context.Context, _, _ []driver.Machine) driver.Findings {
	return driver.Findings{Problems: d.missingRights(ctx)}
}

func (d *Driver) missingRights(ctx context.Context) []error {
	if d.namespace == "" {
		return nil
	}
	var lacking []string
	for resource, verbs := range map[string][]string{"secrets": {"get", "list", "create", "update", "delete"}, "pods": {"get", "list", "create", "delete"}} {
		for _, verb := range verbs {
			review, err := d.authorization.SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
				ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: d.namespace, Verb: verb, Resource: resource},
			}}, metav1.CreateOptions{})
			if err != nil {
				return []error{driver.Errorf(driver.Transient, "%s does not report what the kubeconfig's user may do: check the user's permissions in the namespace %s yourself", d.server, d.namespace)}
			}
			if !review.Status.Allowed {
				lacking = append(lacking, verb+" "+resource)
			}
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return []error{misconfigured("in the namespace %s of %s, the kubeconfig's user may not %s: grant those permissions with a Role", d.namespace, d.server, driver.Enumerate(lacking))}
}
