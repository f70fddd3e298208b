// Package tenantconfig reads a kubeconfig that anyone who can write a Secret may have made.
package tenantconfig

import (
	"errors"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// Parse refuses a kubeconfig whose aliases would exhaust the manager's memory. Its errors may quote the text.
func Parse(kubeconfig []byte) (*clientcmdapi.Config, error) {
	if err := manifest.CheckAliases(kubeconfig); err != nil {
		return nil, err
	}
	return clientcmd.Load(kubeconfig)
}

// Load takes only plain values from a tenant's kubeconfig. A plugin would run in the
// manager, and a path could name the manager's own token. Its errors quote nothing, and read on
// from the name of the key.
func Load(kubeconfig []byte) (*rest.Config, error) {
	const rewrite = "write one with `kubectl config view --minify --flatten`"
	loaded, err := Parse(kubeconfig)
	if errors.Is(err, manifest.ErrAliases) {
		return nil, errors.New("has YAML aliases that expand to too much data: " + rewrite)
	}
	if err != nil {
		return nil, errors.New("is not a kubeconfig: " + rewrite)
	}
	current := loaded.Contexts[loaded.CurrentContext]
	if current == nil || loaded.Clusters[current.Cluster] == nil || loaded.AuthInfos[current.AuthInfo] == nil {
		return nil, errors.New("has no current context with a cluster and a user: set current-context")
	}
	cluster, user := loaded.Clusters[current.Cluster], loaded.AuthInfos[current.AuthInfo]
	server, err := url.Parse(cluster.Server)
	switch {
	case err == nil && server.Scheme == "http":
		return nil, errors.New("has an http:// server, which would expose its credentials and all traffic to the network: use https://")
	case err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil:
		return nil, errors.New("has a server that is not a plain https:// URL: correct it")
	case user.Exec != nil || user.AuthProvider != nil || user.Username != "" || user.Impersonate != "":
		return nil, errors.New("uses a plugin (exec or auth-provider), a password or impersonation, which the manager does not allow in a Secret: use a token or a client certificate")
	case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "" || cluster.CertificateAuthority != "":
		return nil, errors.New("names a file, which the manager does not allow in a Secret: embed the file with `kubectl config view --minify --flatten`")
	case cluster.ProxyURL != "":
		return nil, errors.New("has a proxy-url: remove it, and give the manager --backend-proxy if it needs one")
	}
	return &rest.Config{Host: strings.TrimRight(cluster.Server, "/"), BearerToken: user.Token, TLSClientConfig: rest.TLSClientConfig{
		CAData: cluster.CertificateAuthorityData, ServerName: cluster.TLSServerName, Insecure: cluster.InsecureSkipTLSVerify,
		CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
	}}, nil
}
