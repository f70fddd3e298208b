package pivot

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// certManagerVersion is the one that the pinned clusterctl installs by default.
const (
	certManagerVersion = "v1.21.1"
	certManagerRelease = "https://github.com/cert-manager/cert-manager/releases/download/" + certManagerVersion + "/cert-manager.yaml"
)

// Site says how this workstation reaches the machines and the registry. It is zero for a real site.
type Site struct {
	// Proxy is the URL of the gateway of the sandbox that simulates the site.
	Proxy string

	folder sandbox.Folder
	// roots replace the system's, and certManagerURL that of cert-manager's release.
	roots          *x509.CertPool
	certManagerURL string
}

// SiteFromEnvironment returns the sandbox whose env file this shell has sourced, and else the real site.
func SiteFromEnvironment() (Site, error) {
	proxy := os.Getenv(sandbox.ProxyVariable)
	if proxy == "" {
		return Site{}, nil
	}
	if parsed, err := url.Parse(proxy); err != nil || parsed.Host == "" {
		return Site{}, fmt.Errorf("$%s is not a URL: open a new shell", sandbox.ProxyVariable)
	}
	folder, err := sandbox.NewFolder("")
	if err != nil {
		return Site{}, err
	}
	ca, err := os.ReadFile(folder.CA())
	if err != nil {
		return Site{}, fmt.Errorf("this shell works in a sandbox that is gone (%w): start the sandbox, or open a new shell", err)
	}
	site := Site{Proxy: proxy, folder: folder, roots: x509.NewCertPool(), certManagerURL: sandbox.CertManagerURL}
	site.roots.AppendCertsFromPEM(ca)
	return site, nil
}

// DefaultDir does not depend on the working directory, so that a second run finds the first from anywhere.
func DefaultDir(site Site, cluster client.ObjectKey) (string, error) {
	if site.folder != "" {
		return filepath.Join(site.folder.Clusters(), cluster.Namespace, cluster.Name), nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is no directory for the bootstrap cluster: set HOME or XDG_STATE_HOME: %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "nodeyard", "clusters", cluster.Namespace, cluster.Name), nil
}

// Reach makes a workload cluster's kubeconfig work from this workstation.
func (s Site) Reach(kubeconfig []byte) ([]byte, error) {
	if s.Proxy == "" {
		return kubeconfig, nil
	}
	config, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, err
	}
	for _, cluster := range config.Clusters {
		cluster.ProxyURL = s.Proxy
	}
	return clientcmd.Write(*config)
}

// gateway is the host and port of Proxy.
func (s Site) gateway() string {
	proxy, err := url.Parse(s.Proxy)
	if err != nil {
		return s.Proxy
	}
	return proxy.Host
}

func (s Site) certManager() string { return cmp.Or(s.certManagerURL, certManagerRelease) }

func (s Site) transport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone() //nolint:forcetypeassert // It is documented to be one.
	transport.TLSClientConfig = &tls.Config{RootCAs: s.roots}
	if s.Proxy != "" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(s.Proxy) }
	}
	return transport
}
