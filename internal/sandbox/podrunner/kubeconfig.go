package podrunner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// The names are ours, so that no key of a Secret ever becomes a path.
const (
	kubeconfigFile = "kubeconfig"
	identityFile   = "client.pem"
)

// access is all that is taken from a Pod's Secret.
type access struct {
	server, serverName string
	ca                 []byte
	insecure           bool
	// identity is a client certificate and its key, in PEM form.
	identity []byte
	token    string
}

// readAccess refuses a kubeconfig that would have kubemark run, read or dial anything else.
func (p plan) readAccess(secret map[string][]byte) (access, error) {
	config, err := clientcmd.Load(secret[p.kubeconfigKey])
	if err != nil {
		// The parser's error may quote a private key.
		return access{}, errors.New("it is not a kubeconfig")
	}
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil || config.AuthInfos[current.AuthInfo] == nil {
		return access{}, errors.New("it is missing, or has no current context with a cluster and a user")
	}
	cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	switch {
	case user.Exec != nil || user.AuthProvider != nil:
		return access{}, errors.New("the sandbox runs no exec or auth-provider plugin")
	case user.TokenFile != "":
		return access{}, errors.New("the sandbox reads no tokenFile")
	case cluster.ProxyURL != "":
		return access{}, errors.New("the sandbox allows no proxy-url")
	}
	read := func(inline []byte, file string) []byte {
		if file == "" {
			return inline
		}
		resolved := p.resolve(file)
		data, found := secret[path.Base(resolved)]
		if !found || path.Dir(resolved) != p.mountPath {
			err = fmt.Errorf("it names %q, which kubemark would look for at %s, and the Secret's keys are in %s", file, resolved, p.mountPath)
		}
		return data
	}
	a := access{
		server: cluster.Server, serverName: cluster.TLSServerName, insecure: cluster.InsecureSkipTLSVerify, token: user.Token,
		ca: read(cluster.CertificateAuthorityData, cluster.CertificateAuthority),
	}
	certificate, key := read(user.ClientCertificateData, user.ClientCertificate), read(user.ClientKeyData, user.ClientKey)
	if err != nil {
		return access{}, err
	}
	if a.identity = certificate; !bytes.Equal(certificate, key) {
		a.identity = bytes.Join([][]byte{certificate, key}, []byte("\n"))
	}
	return a, nil
}

// write puts a new kubeconfig into dir, which kubemark sees as seenAs. Its proxy-url, unlike
// HTTPS_PROXY, holds for a server on loopback too.
func (a access) write(dir, seenAs, proxy string) error {
	user := &clientcmdapi.AuthInfo{Token: a.token}
	if len(a.identity) > 0 {
		// As a file, so that kubemark picks up a renewed certificate.
		user.ClientCertificate, user.ClientKey = filepath.Join(seenAs, identityFile), filepath.Join(seenAs, identityFile)
	}
	const name = "hollow-node"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: a.server, TLSServerName: a.serverName, CertificateAuthorityData: a.ca, InsecureSkipTLSVerify: a.insecure, ProxyURL: proxy,
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(dir, 0o700),
		renameio.WriteFile(filepath.Join(dir, identityFile), a.identity, 0o600, renameio.WithTempDir(dir)),
		renameio.WriteFile(filepath.Join(dir, kubeconfigFile), kubeconfig, 0o600, renameio.WithTempDir(dir)))
}
