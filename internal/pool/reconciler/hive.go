package reconciler

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

var deploymentKind = schema.GroupVersionKind{Group: "hive.openshift.io", Version: "v1", Kind: "ClusterDeployment"}

// Hive's annotations.
const (
	hivePause     = "hive.openshift.io/reconcile-pause"
	hiveSyncPause = "hive.openshift.io/syncset-pause"
	hiveRelocate  = "hive.openshift.io/relocate"
	hiveFake      = "hive.openshift.io/fake-cluster"
)

// clusterDeployment is as much of Hive's kind as is read.
type clusterDeployment struct {
	Spec struct {
		Installed       bool `json:"installed"`
		ClusterMetadata struct {
			InfraID                  string                `json:"infraID"`
			AdminKubeconfigSecretRef poolv1.LocalReference `json:"adminKubeconfigSecretRef"`
			Platform                 struct {
				Azure struct {
					ResourceGroupName string `json:"resourceGroupName"`
				} `json:"azure"`
			} `json:"platform"`
		} `json:"clusterMetadata"`
		Platform struct {
			AWS   *deploymentPlatform `json:"aws"`
			Azure *deploymentPlatform `json:"azure"`
			GCP   *deploymentPlatform `json:"gcp"`
		} `json:"platform"`
		ControlPlaneConfig struct {
			APIURLOverride      string `json:"apiURLOverride"`
			APIServerIPOverride string `json:"apiServerIPOverride"`
		} `json:"controlPlaneConfig"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

type deploymentPlatform struct {
	Region                string                `json:"region"`
	CredentialsSecretRef  poolv1.LocalReference `json:"credentialsSecretRef"`
	CloudName             string                `json:"cloudName"`
	CredentialsAssumeRole struct {
		RoleARN    string `json:"roleARN"`
		ExternalID string `json:"externalID"`
	} `json:"credentialsAssumeRole"`
}

func (s *poolScope) readDeployment(ctx context.Context) (target, error) {
	name := s.pool.Spec.ClusterDeploymentRef.Name
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(deploymentKind)
	err := s.Live.Get(ctx, client.ObjectKey{Namespace: s.pool.Namespace, Name: name}, object)
	switch {
	case meta.IsNoMatchError(err):
		s.requeueAfter = retryInterval
		return target{}, pool.Problemf(poolv1.ClusterDeploymentGoneReason, "this cluster has no ClusterDeployments: install Hive, or name Secrets in spec.cluster")
	case apierrors.IsForbidden(err):
		s.requeueAfter = retryInterval
		return target{}, pool.Problemf(poolv1.ClusterDeploymentNotReadyReason, "the manager may not read ClusterDeployments: apply config/rbac")
	case client.IgnoreNotFound(err) != nil:
		return target{}, err
	}
	if err := s.watchDeployments(); err != nil {
		return target{}, err
	}
	if err != nil || !object.GetDeletionTimestamp().IsZero() {
		return target{}, pool.Problemf(poolv1.ClusterDeploymentGoneReason, "ClusterDeployment %s does not exist or is being deleted, so its cluster is left alone: correct clusterDeploymentRef, or delete the pool", name)
	}
	return deploymentTarget(object)
}

func deploymentTarget(object *unstructured.Unstructured) (target, error) {
	name, annotations := object.GetName(), object.GetAnnotations()
	_, relocating := annotations[hiveRelocate]
	if relocating || isTrue(annotations[hivePause]) || isTrue(annotations[hiveSyncPause]) {
		return target{paused: "ClusterDeployment " + name + " is paused or being relocated"}, nil
	}
	var deployment clusterDeployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
		return target{}, pool.Problemf(poolv1.ClusterDeploymentNotReadyReason, "ClusterDeployment %s cannot be read (%s): name Secrets in spec.cluster instead", name, err)
	}
	spec, metadata := deployment.Spec, deployment.Spec.ClusterMetadata
	switch {
	case isTrue(annotations[hiveFake]):
		return target{}, pool.Problemf(poolv1.ClusterDeploymentNotReadyReason, "ClusterDeployment %s is a fake, and has no cluster: name another", name)
	case !spec.Installed || metadata.AdminKubeconfigSecretRef.Name == "":
		return target{}, pool.Problemf(poolv1.ClusterDeploymentNotReadyReason, "waiting for ClusterDeployment %s to be installed", name)
	}

	platform := cmp.Or(spec.Platform.AWS, spec.Platform.Azure, spec.Platform.GCP, &deploymentPlatform{})
	// GCP's tags of the same name are a list.
	tags, _, _ := unstructured.NestedStringMap(object.Object, "spec", "platform", "aws", "userTags")
	t := target{
		kubeconfigSecret: metadata.AdminKubeconfigSecretRef.Name, credentialsSecret: platform.CredentialsSecretRef.Name,
		infrastructureName: metadata.InfraID, roleARN: platform.CredentialsAssumeRole.RoleARN, externalID: platform.CredentialsAssumeRole.ExternalID,
		deployment: pool.Deployment{Region: platform.Region, Tags: tags, ResourceGroup: metadata.Platform.Azure.ResourceGroupName, CloudName: platform.CloudName},
		address:    spec.ControlPlaneConfig.APIServerIPOverride,
	}
	if meta.IsStatusConditionTrue(deployment.Status.Conditions, "ActiveAPIURLOverride") {
		t.server = spec.ControlPlaneConfig.APIURLOverride
	}
	return t, nil
}

func isTrue(text string) bool {
	value, _ := strconv.ParseBool(text)
	return value
}

// redirect applies a ClusterDeployment's overrides. The certificate is still checked for the name.
func (t target) redirect(config *rest.Config) error {
	if t.server != "" {
		if config.Host = t.server; !strings.Contains(t.server, "://") {
			config.Host = "https://" + t.server
		}
		if !strings.HasPrefix(strings.ToLower(config.Host), "https://") {
			return pool.Problemf(poolv1.ClusterDeploymentNotReadyReason, "the ClusterDeployment's apiURLOverride would show the kubeconfig's credentials to the network: start it with https://")
		}
	}
	if t.address == "" {
		return nil
	}
	server, err := url.Parse(config.Host)
	if err != nil || net.ParseIP(t.address) == nil {
		return pool.Problemf(poolv1.ClusterDeploymentNotReadyReason, "the ClusterDeployment's apiURLOverride is not a URL, or its apiServerIPOverride is not an IP address: correct it")
	}
	config.ServerName = cmp.Or(config.ServerName, server.Hostname())
	server.Host = net.JoinHostPort(t.address, cmp.Or(server.Port(), "443"))
	config.Host = server.String()
	return nil
}
