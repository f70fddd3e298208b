package sandbox

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/tools/install"
)

const (
	// providerVersion is the version under which clusterctl knows this build of Nodeyard.
	providerVersion = "v0.1.0"
	providerLabel   = "infrastructure-nodeyard"
)

// provider is an entry of clusterctl's configuration.
type provider struct {
	Name string `json:"name"`
	Type string `json:"type"`
	URL  string `json:"url"`
}

// clusterAPIProviders line up with programs.Providers.
var clusterAPIProviders = []provider{
	{Name: "cluster-api", Type: "CoreProvider"}, {Name: "kubeadm", Type: "BootstrapProvider"}, {Name: "kubeadm", Type: "ControlPlaneProvider"},
}

// repository is the first management cluster's, which the user's clusterctl reads too.
func (f Folder) repository() string { return f.path("clusterctl") }

func clusterctlConfig(repository string) string { return filepath.Join(repository, "clusterctl.yaml") }

// webhookAddress is where the management cluster reaches the webhooks of the i-th of Cluster API's
// providers. A simulated address stays the same from start to start, and a port might not.
func (m *managementCluster) webhookAddress(i int) netip.AddrPort {
	const firstPort = 9443
	return netip.AddrPortFrom(m.Address, firstPort+uint16(i))
}

// writeRepository writes a clusterctl repository with all providers, and the configuration that names it.
func (m *managementCluster) writeRepository(ca []byte) error {
	metadata, err := os.ReadFile(m.Programs.Metadata())
	if err != nil {
		return err
	}
	providers := slices.Clone(clusterAPIProviders)
	for i, p := range programs.Providers {
		components, err := os.ReadFile(m.Programs.Components(p))
		if err != nil {
			return err
		}
		if components, err = adaptWebhooks(components, m.webhookAddress(i), ca); err != nil {
			return fmt.Errorf("reading %s: %w", m.Programs.Components(p), err)
		}
		if providers[i].URL, err = m.writeRelease(p.Label, m.Programs.ClusterAPIVersion, install.Folder{install.ComponentsFile: components, "metadata.yaml": metadata}); err != nil {
			return err
		}
	}

	files, err := install.All.Repository("")
	if err != nil {
		return err
	}
	location, err := m.writeRelease(providerLabel, providerVersion, files)
	if err != nil {
		return err
	}
	config, err := yaml.Marshal(map[string][]provider{"providers": append(providers, provider{Name: "nodeyard", Type: "InfrastructureProvider", URL: location})})
	// Otherwise clusterctl goes to fetch cert-manager whenever its one probe of it fails.
	config = append(config, "cert-manager: {externallyProvisioned: \"true\"}\n"...)
	if err != nil {
		return err
	}
	return os.WriteFile(clusterctlConfig(m.repository), config, 0o600)
}

// writeRelease returns the URL by which clusterctl finds it.
func (m *managementCluster) writeRelease(label, version string, files install.Folder) (string, error) {
	dir := filepath.Join(m.repository, label, version)
	err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return (&url.URL{Scheme: "file", Path: filepath.Join(dir, install.ComponentsFile)}).String(), err
}

// adaptWebhooks does the work of cert-manager and of a Service: it gives each webhook a CA and a URL.
func adaptWebhooks(components []byte, address netip.AddrPort, ca []byte) ([]byte, error) {
	objects, err := capiyaml.ToUnstructured(components)
	if err != nil {
		return nil, err
	}
	adapt := func(parent map[string]any, fields ...string) error {
		webhookPath, found, _ := unstructured.NestedString(parent, append(fields, "service", "path")...)
		if !found {
			return nil
		}
		return unstructured.SetNestedStringMap(parent, map[string]string{
			"url": "https://" + address.String() + webhookPath, "caBundle": base64.StdEncoding.EncodeToString(ca),
		}, fields...)
	}
	objects = slices.DeleteFunc(objects, func(o unstructured.Unstructured) bool { return o.GroupVersionKind().Group == certManagerGroup })
	for _, object := range objects {
		err = errors.Join(err, adapt(object.Object, "spec", "conversion", "webhook", "clientConfig"))
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			fields, _ := webhook.(map[string]any)
			err = errors.Join(err, adapt(fields, "clientConfig"))
		}
	}
	if err != nil {
		return nil, err
	}
	return capiyaml.FromUnstructured(objects)
}
