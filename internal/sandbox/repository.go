package sandbox

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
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
		if providers[i].URL, err = m.writeRelease(p.Label, m.Programs.ClusterAPIVersion, components, metadata); err != nil {
			return err
		}
	}

	components, componentsErr := nodeyardComponents()
	metadata, metadataErr := nodeyard.Files.ReadFile("metadata.yaml")
	templates, templatesErr := fs.Sub(nodeyard.Files, "templates")
	if err := errors.Join(componentsErr, metadataErr, templatesErr); err != nil {
		return err
	}
	location, err := m.writeRelease(providerLabel, providerVersion, components, metadata)
	if err != nil {
		return err
	}
	config, err := yaml.Marshal(map[string][]provider{"providers": append(providers, provider{Name: "nodeyard", Type: "InfrastructureProvider", URL: location})})
	if err != nil {
		return err
	}
	return errors.Join(os.CopyFS(m.releaseDir(providerLabel, providerVersion), templates), os.WriteFile(clusterctlConfig(m.repository), config, 0o600))
}

func (m *managementCluster) releaseDir(label, version string) string {
	return filepath.Join(m.repository, label, version)
}

// writeRelease returns the URL by which clusterctl finds it.
func (m *managementCluster) writeRelease(label, version string, components, metadata []byte) (string, error) {
	dir := m.releaseDir(label, version)
	file := filepath.Join(dir, "components.yaml")
	return (&url.URL{Scheme: "file", Path: file}).String(), errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700),
		os.WriteFile(file, components, 0o600), os.WriteFile(filepath.Join(dir, "metadata.yaml"), metadata, 0o600))
}

// nodeyardComponents joins everything under config/, the namespace first.
func nodeyardComponents() ([]byte, error) {
	var documents [][]byte
	for _, folder := range []string{"manager", "crd", "rbac", "policy"} {
		names, err := fs.Glob(nodeyard.Files, path.Join("config", folder, "*.yaml"))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			document, err := nodeyard.Files.ReadFile(name)
			if err != nil {
				return nil, err
			}
			documents = append(documents, bytes.TrimPrefix(document, []byte("---\n")))
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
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
