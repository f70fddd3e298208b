package openshift

import (
	"net"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

// APIPort is where the clusters seem to listen, in a sandbox.
const APIPort = 6443

// Description is a cluster as its installer left it. Each was installed into a network of its
// owner's, so its workers' network, image and identity cannot be guessed from its name.
type Description struct {
	Name               string
	InfrastructureName string
	Region             string
	// Zones each have a master and a worker set.
	Zones []string

	platform platform
	// shortNames leaves one character for a role, as GCP clusters did before OpenShift 4.4.7.
	shortNames bool
}

// The clusters of a sandbox.
var (
	AWS = Description{
		Name: "pool-aws", InfrastructureName: "pool-aws-7xk2p", platform: aws{},
		Region: cloud.AWSRegion, Zones: []string{"us-east-1a", "us-east-1b", "us-east-1c"},
	}
	Azure = Description{
		Name: "pool-azure", InfrastructureName: "pool-azure-q4n8d", platform: azure{},
		Region: cloud.AzureRegion, Zones: []string{"1", "2", "3"},
	}
	GCP = Description{
		Name: "pool-gcp", InfrastructureName: "pool-gcp-5vt9c", platform: gcp{apiVersion: machineKind.GroupVersion().String()},
		Region: cloud.GCPRegion, Zones: []string{"europe-west1-b", "europe-west1-c", "europe-west1-d"},
	}
	OldGCP = Description{
		Name: "pool-gcp-old", InfrastructureName: "poolgc-h6r3z", platform: gcp{apiVersion: "gcpprovider.openshift.io/v1beta1"}, shortNames: true,
		Region: GCP.Region, Zones: GCP.Zones,
	}

	Descriptions = []Description{AWS, Azure, GCP, OldGCP}
)

// Find returns the one of Descriptions that has a name.
func Find(name string) (Description, bool) {
	i := slices.IndexFunc(Descriptions, func(d Description) bool { return d.Name == name })
	if i < 0 {
		return Description{}, false
	}
	return Descriptions[i], true
}

// platform is what the installer does differently on each cloud.
type platform interface {
	// name is the Infrastructure's platform type, and status its platformStatus.
	name() string
	status(d Description) map[string]any
	// zoneSuffix ends the name of a zone's set.
	zoneSuffix(d Description, zone string) string
	// setLabels are those of a worker set itself.
	setLabels(d Description) map[string]string
	providerSpec(d Description, r role, zone string) runtime.Object
}

type role string

const (
	master role = "master"
	worker role = "worker"
)

func (r role) userDataSecret() string { return string(r) + "-user-data" }

// Host is the API server's name in a sandbox. Its certificate is good for that and for 127.0.0.1.
func (d Description) Host() string { return "api." + d.Name + ".sandbox.invalid" }

// URL is the API server's in a sandbox.
func (d Description) URL() string {
	return "https://" + net.JoinHostPort(d.Host(), strconv.Itoa(APIPort))
}

// WorkerSetName is the name of the installer's set in a zone.
func (d Description) WorkerSetName(zone string) string {
	return d.prefix(worker) + "-" + d.platform.zoneSuffix(d, zone)
}

func (d Description) prefix(r role) string {
	if d.shortNames {
		r = r[:1]
	}
	return d.InfrastructureName + "-" + string(r)
}
