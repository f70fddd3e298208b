package kube

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// AuthorityFiles are the files that a control plane is given, relative to its pki folder.
var AuthorityFiles = []string{"ca.crt", "ca.key", "etcd/ca.crt", "etcd/ca.key", "sa.key"}

func (c *ControlPlane) pki(name string) string { return filepath.Join(c.Dir, "pki", name) }

func (c *ControlPlane) kubeconfig(program string) string {
	return filepath.Join(c.Dir, program+".conf")
}

// WriteAuthority stores one of AuthorityFiles.
func (c *ControlPlane) WriteAuthority(name string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(c.pki(name)), 0o700), os.WriteFile(c.pki(name), data, 0o600))
}

// CreateAuthorities makes new authorities, for a cluster that nobody gives any.
func (c *ControlPlane) CreateAuthorities() error {
	for _, name := range []string{"ca", "etcd/ca"} {
		ca, err := pki.NewCA(c.Name + " " + name)
		if err != nil {
			return err
		}
		if err := ca.Write(c.pki(name)); err != nil {
			return err
		}
	}
	_, key, err := pki.NewKey()
	if err != nil {
		return err
	}
	return c.WriteAuthority("sa.key", key)
}

// CA returns the cluster's authority.
func (c *ControlPlane) CA() (pki.Pair, error) { return pki.Read(c.pki("ca")) }

// EtcdCA returns etcd's authority.
func (c *ControlPlane) EtcdCA() (pki.Pair, error) { return pki.Read(c.pki("etcd/ca")) }

// IssueCertificates writes the programs' certificates and kubeconfigs.
func (c *ControlPlane) IssueCertificates() error {
	ca, caErr := c.CA()
	etcdCA, etcdErr := c.EtcdCA()
	if err := errors.Join(caErr, etcdErr); err != nil {
		return err
	}
	local := []string{"127.0.0.1", "localhost", c.Name, c.Address.String()}
	for _, leaf := range []struct {
		file     string
		ca       pki.Pair
		identity pki.Identity
	}{
		// KubeadmControlPlane finds the API server's certificate by this name.
		{"apiserver", ca, pki.Identity{Name: "kube-apiserver", Hosts: append(append(local, "kubernetes", "kubernetes.default.svc"), c.Hosts...)}},
		{"apiserver-kubelet-client", ca, pki.Identity{Name: "kube-apiserver-kubelet-client"}},
		{"apiserver-etcd-client", etcdCA, pki.Identity{Name: "kube-apiserver-etcd-client"}},
		{"etcd/server", etcdCA, pki.Identity{Name: c.Name, Hosts: local}},
	} {
		pair, err := leaf.ca.Issue(leaf.identity)
		if err != nil {
			return fmt.Errorf("issuing the %s certificate: %w", leaf.file, err)
		}
		if err := pair.Write(c.pki(leaf.file)); err != nil {
			return err
		}
	}
	for _, program := range []string{programs.ControllerManager, programs.Scheduler} {
		config, err := c.ClientConfig(pki.Identity{Name: "system:" + program})
		if err != nil {
			return err
		}
		if err := WriteKubeconfig(c.kubeconfig(program), program, config); err != nil {
			return err
		}
	}
	return nil
}

// ClientConfig returns access to this machine's API server under an identity.
func (c *ControlPlane) ClientConfig(identity pki.Identity) (*rest.Config, error) {
	ca, err := c.CA()
	if err != nil {
		return nil, err
	}
	pair, err := ca.Issue(identity)
	return &rest.Config{
		Host: "https://" + process.Loopback(c.Ports.API), QPS: -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: ca.Cert, CertData: pair.Cert, KeyData: pair.Key},
	}, err
}

// AdminConfig returns unlimited access to this machine's API server.
func (c *ControlPlane) AdminConfig() (*rest.Config, error) {
	return c.ClientConfig(pki.Identity{Name: "kubernetes-super-admin", Groups: []string{"system:masters"}})
}

// Kubeconfig holds a client's address and credentials, under one name for all of them.
func Kubeconfig(name string, config *rest.Config) clientcmdapi.Config {
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}

// WriteKubeconfig stores what Kubeconfig returns.
func WriteKubeconfig(path, name string, config *rest.Config) error {
	return clientcmd.WriteToFile(Kubeconfig(name, config), path)
}
