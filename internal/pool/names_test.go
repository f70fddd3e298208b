package pool_test

import (
	"errors"
	"fmt"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

const gcpSpec = "{kind: GCPMachineProviderSpec, machineType: large, region: us-east1, zone: us-east1-b}"

func onOldGCP(t *testing.T) *planrig.Rig {
	t.Helper()
	r := planrig.New(t, configv1.GCPPlatformType, "c", "us-east1")
	r.AddSet("c-w-b", 1, gcpSpec)
	return r
}

func gcpPool(r *planrig.Rig, name, spec string) *poolv1.RemoteMachinePool {
	r.Helper()
	return r.Pool(name, "replicas: 1, platform: {gcp: {type: large, zones: [us-east1-b]}}, "+spec)
}

func TestOnlyAnOldClusterNeedsNameLeases(t *testing.T) {
	r := onOldGCP(t)
	r.NoLeases = errors.New("forbidden")
	r.WantHeld(gcpPool(r, "infra", ""), poolv1.AccessDeniedReason, "forbidden")
	r.AddSet("c-worker-b", 1, gcpSpec)
	r.Want(gcpPool(r, "infra", ""), "create MachineSet infra-b")
	r.Want(gcpPool(r, "x", ""), "create MachineSet x-b")

	r = planrig.New(t, configv1.GCPPlatformType, "c", "us-east1")
	r.Objects[0].SetName("c-m-0")
	r.Want(gcpPool(r, "infra", ""), "create Lease nodeyard-pool-name-i", "create MachineSet i-b")
}

func TestTheWorkersKeepTheirCharacter(t *testing.T) {
	r := onOldGCP(t)
	r.WantHeld(gcpPool(r, "worker", ""), poolv1.NotOwnedReason, "c-w-b")
	r.Want(gcpPool(r, "worker", "adoptExisting: true"), "create Lease nodeyard-pool-name-w", "adopt MachineSet w-b")
}

func TestAdoptedSetsBringTheirCharacter(t *testing.T) {
	r := onOldGCP(t)
	r.AddSet("c-i-b", 1, gcpSpec)
	r.Want(gcpPool(r, "infra", ""), "create Lease nodeyard-pool-name-n", "create MachineSet n-b")
	r.WantHeld(gcpPool(r, "batch", "adoptExisting: true"), poolv1.AdoptionRefusedReason, "No pool owns c-i-b")
	r.Want(gcpPool(r, "batch", "adoptMachineSets: [c-i-b]"), "create Lease nodeyard-pool-name-i", "adopt MachineSet i-b")
}

func TestAPoolWaitsForACharacterUntilAnotherPoolsSetsAreGone(t *testing.T) {
	r := onOldGCP(t)
	first, holders := gcpPool(r, "p", ""), map[string]bool{}
	for i := range 34 {
		p := first.DeepCopy()
		p.Name, p.Spec.Name = fmt.Sprint("p", i), fmt.Sprint("p", i)
		r.Sync(p)
		holders[p.Status.NameCharacter] = true
		if i == 0 {
			first = p
			first.Status.MachineSets, first.Status.NameCharacter = nil, ""
		}
	}
	if len(holders) != 34 || holders["m"] || holders["w"] || holders[""] {
		t.Fatalf("the pools have %v", holders)
	}
	late := gcpPool(r, "late", "")
	r.WantHeld(late, poolv1.OutOfMachinePoolNamesReason, "delete another pool")

	r.Set("c-p-b").DeletionTimestamp = new(metav1.Now())
	r.Want(deleted(first))
	r.Remove(r.Set("c-p-b"))
	r.WantHeld(late, poolv1.OutOfMachinePoolNamesReason, "")
	r.Want(first, "delete Lease nodeyard-pool-name-p")
	r.Want(late, "create Lease nodeyard-pool-name-p", "create MachineSet p-b")
}

func TestAPoolKeepsToOneCharacter(t *testing.T) {
	r := onOldGCP(t)
	// The manager dies after the lease, and the status is lost.
	r.Apply(r.Plan(gcpPool(r, "infra", "")).Changes[0])
	p := gcpPool(r, "infra", "")
	r.Want(p, "create MachineSet i-b")

	r.Remove(planrig.All[*coordinationv1.Lease](r)[0])
	r.Want(gcpPool(r, "ingress", ""), "create Lease nodeyard-pool-name-n", "create MachineSet n-b")
	r.Want(gcpPool(r, "infra", ""), "create Lease nodeyard-pool-name-i")

	spare := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "nodeyard-pool-name-a"}}
	r.Site(p).Mark(spare)
	r.Objects = append([]pool.Object{spare}, r.Objects...)
	r.Want(p, "delete Lease nodeyard-pool-name-a")
}

func TestARepeatedCreateAsksForTheSameCharacter(t *testing.T) {
	r := onOldGCP(t)
	other := r.AddSet("c-i-b", 1, gcpSpec)
	p := gcpPool(r, "infra", "")
	// The create is still on its way when a better character becomes free.
	r.Plan(p).Record(&p.Status)
	r.Remove(other)
	r.Want(p, "create Lease nodeyard-pool-name-n", "create MachineSet n-b")
}
