package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/tenantconfig"
)

// Cluster API's own kubeconfig Secrets have the second key.
const kubeconfigKey, otherKubeconfigKey = "kubeconfig", "value"

// target is the way to a pool's cluster and cloud, from the pool itself or from a ClusterDeployment.
type target struct {
	kubeconfigSecret, credentialsSecret string

	// Only a ClusterDeployment has the rest.
	deployment          pool.Deployment
	infrastructureName  string
	roleARN, externalID string
	// server replaces the kubeconfig's, and address is dialled in place of its host.
	server, address string
	// paused says why, if the ClusterDeployment is.
	paused string
}

func (p *pass) findTarget(ctx context.Context) (target, error) {
	cluster := p.pool.Spec.Cluster
	if cluster == nil {
		return p.readDeployment(ctx)
	}
	return target{kubeconfigSecret: cluster.KubeconfigSecretRef.Name, credentialsSecret: cmp.Or(cluster.CredentialsSecretRef, &poolv1.LocalReference{}).Name}, nil
}

func (p *pass) secret(ctx context.Context, name, reason string) (map[string][]byte, error) {
	data, err := p.secrets.data(ctx, client.ObjectKey{Namespace: p.pool.Namespace, Name: name})
	if apierrors.IsNotFound(err) {
		return nil, pool.Problemf(reason, "Secret %s does not exist in this namespace: create it, or correct the reference to it", name)
	}
	return data, err
}

func (p *pass) restConfig(ctx context.Context) (*rest.Config, error) {
	name := p.target.kubeconfigSecret
	data, err := p.secret(ctx, name, poolv1.KubeconfigInvalidReason)
	if err != nil {
		return nil, err
	}
	text := cmp.Or(string(data[kubeconfigKey]), string(data[otherKubeconfigKey]))
	if strings.TrimSpace(text) == "" {
		return nil, pool.Problemf(poolv1.KubeconfigInvalidReason, "in Secret %s, %s is missing: put the cluster's kubeconfig there", name, kubeconfigKey)
	}
	config, err := tenantconfig.Load([]byte(text))
	if err != nil {
		return nil, pool.Problemf(poolv1.KubeconfigInvalidReason, "in Secret %s, %s %s", name, kubeconfigKey, err)
	}
	if err := p.target.redirect(config); err != nil {
		return nil, err
	}
	if err := pool.CheckEndpoint("the server", config.Host); err != nil {
		return nil, pool.Problemf(poolv1.KubeconfigInvalidReason, "in Secret %s, %s", name, err)
	}
	return config, nil
}

// access is only needed when the cloud is asked, so a pool at rest does without its credentials.
func (p *pass) access(ctx context.Context) (pool.Access, error) {
	access := pool.Access{Transport: p.Transport}
	switch name := p.target.credentialsSecret; {
	case name != "":
		var err error
		access.Secret, err = p.secret(ctx, name, poolv1.CredentialsInvalidReason)
		return access, err
	case p.AmbientCredentials:
		access.Ambient, access.RoleARN, access.ExternalID = true, p.target.roleARN, p.target.externalID
		return access, nil
	default:
		field := "spec.cluster.credentialsSecretRef"
		if p.pool.Spec.Cluster == nil {
			field = "the ClusterDeployment's credentialsSecretRef"
		}
		return access, pool.BadCredentials("the cloud must be asked, and the manager lends its own identity only with %s: set %s", pool.AmbientFlag, field)
	}
}

// ask never waits. The pool is woken when the answer comes.
func (p *pass) ask(ctx context.Context, cloud pool.Cloud, question pool.Question) (*poolv1.CloudAnswer, error) {
	access, err := p.access(ctx)
	if err != nil {
		if p.retryAfter = retryPause; !isProblem(err) {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot read the credentials")
			err = pool.BadCredentials("Secret %s cannot be read: see the manager's log", p.target.credentialsSecret)
		}
		return nil, err
	}
	reply := p.inquiries.ask(p.key, cloud, access, question)
	if reply.err != nil {
		p.retryAfter = reply.retryAfter
		if pool.AsProblem(reply.err, poolv1.CloudUnreachableReason).Reason == poolv1.CredentialsInvalidReason && !access.Ambient {
			return nil, fmt.Errorf("with Secret %s: %w", p.target.credentialsSecret, reply.err)
		}
	}
	return reply.answer, reply.err
}
