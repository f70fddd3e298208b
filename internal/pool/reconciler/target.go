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

func (s *poolScope) findTarget(ctx context.Context) (target, error) {
	cluster := s.pool.Spec.Cluster
	if cluster == nil {
		return s.readDeployment(ctx)
	}
	return target{kubeconfigSecret: cluster.KubeconfigSecretRef.Name, credentialsSecret: cmp.Or(cluster.CredentialsSecretRef, &poolv1.LocalReference{}).Name}, nil
}

func (s *poolScope) secret(ctx context.Context, name, reason string) (map[string][]byte, error) {
	data, err := s.secrets.data(ctx, client.ObjectKey{Namespace: s.pool.Namespace, Name: name})
	if apierrors.IsNotFound(err) {
		return nil, pool.Problemf(reason, "Secret %s does not exist in this namespace: create it, or correct the reference to it", name)
	}
	return data, err
}

func (s *poolScope) restConfig(ctx context.Context) (*rest.Config, error) {
	name := s.target.kubeconfigSecret
	data, err := s.secret(ctx, name, poolv1.KubeconfigInvalidReason)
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
	if err := s.target.redirect(config); err != nil {
		return nil, err
	}
	if err := pool.CheckEndpoint("the server", config.Host); err != nil {
		return nil, pool.Problemf(poolv1.KubeconfigInvalidReason, "in Secret %s, %s", name, err)
	}
	return config, nil
}

// access is only needed when the cloud is asked, so a pool at rest does without its credentials.
func (s *poolScope) access(ctx context.Context) (pool.Access, error) {
	access := pool.Access{Transport: s.Transport}
	switch name := s.target.credentialsSecret; {
	case name != "":
		var err error
		access.Secret, err = s.secret(ctx, name, poolv1.CredentialsInvalidReason)
		return access, err
	case s.AmbientCredentials:
		access.Ambient, access.RoleARN, access.ExternalID = true, s.target.roleARN, s.target.externalID
		return access, nil
	default:
		field := "spec.cluster.credentialsSecretRef"
		if s.pool.Spec.Cluster == nil {
			field = "the ClusterDeployment's credentialsSecretRef"
		}
		return access, pool.BadCredentials("the pool must query the cloud, and the manager uses its own identity only when it runs with %s: set %s", pool.AmbientFlag, field)
	}
}

// ask never waits. The pool is woken when the answer comes.
func (s *poolScope) ask(ctx context.Context, cloud pool.Cloud, question pool.Question) (*poolv1.CloudAnswer, error) {
	access, err := s.access(ctx)
	if err != nil {
		if s.requeueAfter = retryInterval; !isProblem(err) {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot read the credentials")
			err = pool.BadCredentials("Secret %s cannot be read: see the manager's log", s.target.credentialsSecret)
		}
		return nil, err
	}
	reply := s.cloudQueries.ask(s.key, cloud, access, question)
	if reply.err != nil {
		s.requeueAfter = reply.retryAfter
		if pool.AsProblem(reply.err, poolv1.CloudUnreachableReason).Reason == poolv1.CredentialsInvalidReason && !access.Ambient {
			return nil, fmt.Errorf("with Secret %s: %w", s.target.credentialsSecret, reply.err)
		}
	}
	return reply.answer, reply.err
}
