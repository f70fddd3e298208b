package machine

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// request is what the driver is told of this machine.
func (s *machineScope) request() driver.Machine {
	return s.requestFor(ptr.Deref(s.claim(), infrav1.MachineClaim{}))
}

// requestFor is the request under a claim that need not be stored.
func (s *machineScope) requestFor(claim infrav1.MachineClaim) driver.Machine {
	request := driver.Machine{
		Settings: s.Backend.MachineSettings(s.machine, s.infraCluster), Claim: driver.MachineClaimOf(claim, s.machine.Binding().ProviderID),
		Hostname: driver.Hostname(s.machine.GetName()), BootstrapData: s.readBootstrapData, Node: s.node.seen, ClusterLives: s.clusterLives(),
		Object:  metav1.OwnerReference{APIVersion: infrav1.GroupVersion.String(), Kind: s.reconciler.Kind.Name, Name: s.machine.GetName(), UID: s.machine.GetUID()},
		Fencing: claim.Reboot.UnderWay() && claim.Reboot.Fencing && !claim.Reboot.Asked,
	}
	request.Claim.Holder, request.Image = kinds.Holder(s.machine), s.image
	if s.Deleting() {
		request.Deleted = s.machine.GetDeletionTimestamp().Time
	}
	if s.owner != nil {
		request.FailureDomain, request.KubernetesVersion = s.owner.Spec.FailureDomain, s.owner.Spec.Version
		request.ControlPlane, request.Spread = util.IsControlPlaneMachine(s.owner), needsSpreading(s.owner)
	}
	if s.Cluster != nil {
		request.ClusterName, request.ControlPlaneHost = s.Cluster.Name, s.Cluster.Spec.ControlPlaneEndpoint.Host
	}
	s.inherit(&request, &claim)
	return request
}

func (s *machineScope) readBootstrapData(ctx context.Context) (_ []byte, err error) {
	if s.bootstrapData == nil {
		s.bootstrapData, err = s.reconciler.Hook.BootstrapData(ctx, s.subject())
	}
	return s.bootstrapData, err
}
