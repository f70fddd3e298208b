package doctor

import (
	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/rollout"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// cluster is a Cluster, an infrastructure cluster of ours, or both.
type cluster struct {
	name, host string
	// infra is nil if it is another provider's, and backend is then zero.
	infra   infrav1.Cluster
	backend managerenv.Backend
	// lacking is the back end of the infrastructure that the Cluster names, if that does not exist.
	lacking  string
	domains  []string
	networks *networks

	// port is the Cluster's own, or zero.
	port int32
	// ranges are those from which its machines get addresses.
	ranges []*driver.AddressRange
	// hosted is true if its control plane's provider supplies the endpoint, and announced if kube-vip does so by ARP.
	hosted, announced bool
	// inPods is true if its control plane needs no machines.
	inPods bool
}

// group is machines that are made alike.
type group struct {
	name string
	// key is that of its control plane, MachineDeployment or MachineSet, and ofTopology true if a class made that.
	key        setKey
	ofTopology bool
	backend    managerenv.Backend
	machine    infrav1.Machine
	// image is the one that the machine names, once it has been looked for.
	image   driver.Image
	cluster *cluster
	machineSpec
	controlPlane bool
	// wanted includes those that hold an instance already.
	wanted, have int
	members      []member
	// rolls is true if its machines get replaced.
	rolls    bool
	strategy rollout.Strategy
	// config is what its bootstrap data is made from.
	config bootstrapConfig
	// leased is true if a dry run has found that its machines get no static address.
	leased bool
	// leaving are the members that a change deletes, and outdated those that it replaces.
	leaving, outdated []member
}

// memberIDs are those of the instances that its members hold.
func (g *group) memberIDs() map[string]bool {
	ids := map[string]bool{}
	for _, m := range g.members {
		if m.infra != nil && m.infra.GetClaim() != nil {
			ids[m.infra.GetClaim().ID] = true
		}
	}
	return ids
}

// member is a Machine that exists.
type member struct {
	name, version, failureDomain string
	infra                        infrav1.Machine
}
