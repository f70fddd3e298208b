package openshift

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
)

// poolAccount is the ServiceAccount of config/remote/rbac.yaml.
const poolAccount = "nodeyard-pools"

// Credentials lead into a cluster, and exist before it first runs.
type Credentials struct {
	plane *kube.ControlPlane
	ca    []byte
	token string
}

// tokenFile has the API server take a token for the pools' ServiceAccount. One that it issued itself
// could be had only from a running cluster.
func tokenFile(dir string) string { return filepath.Join(dir, "tokens.csv") }

// OpenCredentials reads those in a cluster's folder, and makes them first if it has none.
func OpenCredentials(dir string) (Credentials, error) {
	plane := &kube.ControlPlane{Dir: dir, Name: "openshift"}
	line, err := os.ReadFile(tokenFile(dir))
	if errors.Is(err, fs.ErrNotExist) {
		line = fmt.Appendf(nil, "%[1]s,system:serviceaccount:%[2]s:%[3]s,%[3]s,\"system:serviceaccounts,system:serviceaccounts:%[2]s\"\n", rand.Text(), Namespace, poolAccount)
		// The token comes last, so a folder that has one is complete.
		if err = plane.CreateAuthorities(); err == nil {
			err = renameio.WriteFile(tokenFile(dir), line, 0o600)
		}
	}
	if err != nil {
		return Credentials{}, err
	}
	ca, err := plane.CA()
	token, _, _ := strings.Cut(string(line), ",")
	return Credentials{plane: plane, ca: ca.Cert, token: token}, err
}

// Pool returns access with only the rights of config/remote/rbac.yaml, to the cluster at a URL.
func (c Credentials) Pool(server string) *rest.Config {
	return &rest.Config{Host: server, BearerToken: c.token, TLSClientConfig: rest.TLSClientConfig{CAData: c.ca}}
}

// Admin returns unlimited access to the cluster at a URL.
func (c Credentials) Admin(server string) (*rest.Config, error) {
	config, err := c.plane.AdminConfig()
	if err != nil {
		return nil, err
	}
	config.Host = server
	return config, nil
}

// Kubeconfig returns a self-contained kubeconfig for one of this package's configurations.
func Kubeconfig(config *rest.Config) ([]byte, error) {
	return clientcmd.Write(kube.Kubeconfig("openshift", config))
}
