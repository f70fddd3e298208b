package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
	"github.com/nodeyard/nodeyard/internal/tools/install"
)

const (
	certManagerGroup = "cert-manager.io"
	clusterctlLabel  = "clusterctl.cluster.x-k8s.io"
	managerNamespace = "nodeyard-system"
	managerName      = "nodeyard-manager"
)

// installProviders runs the real `clusterctl init`. On later starts it brings Nodeyard's own
// manifests up to date, since the binary may be newer than the folder.
func (m *managementCluster) installProviders(ctx context.Context) error {
	ca, err := m.CA()
	if err != nil {
		return err
	}
	if err := m.writeRepository(ca.Cert); err != nil {
		return err
	}
	if m.installed {
		if err := m.updateNodeyard(ctx); err != nil {
			return err
		}
		return m.awaitCRDs(ctx)
	}

	m.progress("Installing Cluster API %s and Nodeyard", m.Programs.ClusterAPIVersion)
	// With these two kinds served, clusterctl takes cert-manager for installed and fetches nothing.
	for _, kind := range []string{"Issuer", "Certificate"} {
		if err := m.admin.Create(ctx, schemalessCRD(certManagerGroup, kind)); err != nil {
			return err
		}
	}
	version := ":" + m.Programs.ClusterAPIVersion
	command := exec.CommandContext(ctx, m.Programs.Path(programs.Clusterctl), "init", "--config", clusterctlConfig(m.repository), "--kubeconfig", m.innerKubeconfig(),
		"--core", "cluster-api"+version, "--bootstrap", "kubeadm"+version, "--control-plane", "kubeadm"+version, "--infrastructure", "nodeyard:"+providerVersion)
	command.Env = append(m.programEnv(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "CLUSTER_TOPOLOGY=true")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("clusterctl init: %w\n%s", err, output)
	}
	if err := m.noteInstalled(); err != nil {
		return err
	}
	return m.awaitCRDs(ctx)
}

// createDefaultCredentials runs at every start, since the folder may be older than a back end. They
// serve every namespace unless the user has said otherwise.
func (m *managementCluster) createDefaultCredentials(ctx context.Context) error {
	for _, b := range simulated.Backends {
		if m.sandbox.settings.EmptySites && b.AdminExports != nil {
			continue
		}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: managerNamespace, Name: credentials.DefaultSecretName(b.Name)}}
		if _, err := controllerutil.CreateOrPatch(ctx, m.admin, secret, func() error {
			if secret.ResourceVersion == "" {
				secret.StringData = b.Credentials(m.sandbox.access(b))
			}
			if !metav1.HasAnnotation(secret.ObjectMeta, infrav1.AllowedNamespacesAnnotation) {
				metav1.SetMetaDataAnnotation(&secret.ObjectMeta, infrav1.AllowedNamespacesAnnotation, credentials.AllNamespaces)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (m *managementCluster) updateNodeyard(ctx context.Context) error {
	objects, err := install.All.Objects("")
	if err != nil {
		return err
	}
	for _, object := range objects {
		// `clusterctl init` would have added these, and `clusterctl move` overlooks a kind without them.
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{clusterctlLabel: "", clusterv1.ProviderNameLabel: providerLabel}))
		if err := m.admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("nodeyard-sandbox"), client.ForceOwnership); err != nil {
			return fmt.Errorf("updating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// awaitCRDs waits until Nodeyard's kinds are served, since the manager exits if one is not.
func (m *managementCluster) awaitCRDs(ctx context.Context) error {
	var pending string
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var crds apiextensionsv1.CustomResourceDefinitionList
		if err := m.admin.List(ctx, &crds, client.MatchingLabels{clusterv1.ProviderNameLabel: providerLabel}); err != nil {
			return false, err
		}
		for _, crd := range crds.Items {
			if pending = crd.Name; !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
				return false, nil
			}
		}
		return true, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the CRD %s: %w", pending, err)
	}
	return nil
}

func schemalessCRD(group, kind string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}
}
