package sandbox

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/netip"
	"os"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodeyard/nodeyard/internal/sandbox/kube"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

// firstRemoteAddress leaves room for further back ends and clouds before it.
var firstRemoteAddress = netip.MustParseAddr("198.19.0.64")

// remote is a simulated OpenShift cluster.
type remote struct {
	*openshift.OnDemand
	name string
	// kubeconfig is the pools' account's.
	kubeconfig []byte
}

func (f Folder) remoteDir(d openshift.Description) string {
	return f.path("simulators", "openshift", d.Name)
}

// openRemotes puts the OpenShift clusters on the network, and starts none of them.
func (s *server) openRemotes(context.Context) error {
	address := firstRemoteAddress
	for _, d := range openshift.Descriptions {
		dir := s.Folder.remoteDir(d)
		credentials, err := openshift.OpenCredentials(dir)
		if err != nil {
			return fmt.Errorf("cannot read the credentials of %s (%w): restore them, or delete %s to start with a new cluster", d.Name, err, dir)
		}
		kubeconfig, err := openshift.Kubeconfig(credentials.Pool(d.URL()))
		if err != nil {
			return err
		}
		cluster := &openshift.OnDemand{Options: openshift.Options{
			Programs: s.programs, Dir: dir, LogDir: s.Folder.path("logs", "openshift", d.Name), Description: d, Speed: s.Options.Speed, Ports: &s.ports,
		}}
		s.onStop(cluster.Close)
		s.remotes = append(s.remotes, remote{cluster, d.Name, kubeconfig})
		s.network.BindDialer(netip.AddrPortFrom(address, openshift.APIPort), cluster.Dial)
		s.network.AddNames(address, d.Host())
		address = address.Next()
	}
	return nil
}

// export is, for instance, POOL_AWS_KUBECONFIG_BASE64.
func (r remote) export() Variable {
	return Variable{Name: strings.ToUpper(strings.ReplaceAll(r.name, "-", "_")) + "_KUBECONFIG_BASE64", Value: base64.StdEncoding.EncodeToString(r.kubeconfig)}
}

// remoteKubeconfig returns an admin's access to an OpenShift cluster.
func (f Folder) remoteKubeconfig(d openshift.Description) (*clientcmdapi.Config, error) {
	if _, err := os.Stat(f.remoteDir(d)); err != nil {
		return nil, fmt.Errorf("the running sandbox has no cluster %s: restart it with this nodeyard", d.Name)
	}
	credentials, err := openshift.OpenCredentials(f.remoteDir(d))
	if err != nil {
		return nil, err
	}
	admin, err := credentials.Admin(d.URL())
	if err != nil {
		return nil, err
	}
	return new(kube.Kubeconfig(d.Name, admin)), nil
}
