package sandbox_test

import (
	"net/http"
	"net/url"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func TestHostFaultsShowOnTheMachine(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "faults")
	// A pool of their own keeps other tests from these two hosts, which as large ones go last anyway.
	u.maas(http.MethodPost, "resourcepools/", url.Values{"name": {"faults"}})
	for _, id := range []string{"h00020", "h00024"} {
		u.maas(http.MethodPut, "machines/"+id+"/", url.Values{"pool": {"faults"}})
	}
	u.sh("nodeyard sandbox fault fail-deploy metal-20")
	u.apply(bareCluster("faulty", "", "", "image: kubernetes, resourcePool: faults"))
	machine := &infrav1.MaasMachine{}
	u.awaitCondition(machine, "faulty", infrav1.ReadyCondition, infrav1.ReadyReason)
	if failed := machine.Spec.Claim.FailedAttempts; len(failed) != 1 || failed[0].ID != "h00020" {
		t.Errorf("the failed attempts are %v", failed)
	}

	u.sh("nodeyard sandbox fault host-down faulty; kubectl delete -n $NS machine faulty --wait=false")
	u.wantText(u.awaitCondition(machine, "faulty", infrav1.ReadyCondition, infrav1.DeletionBlockedReason), "BMC")
	u.sh("nodeyard sandbox fault host-up h00024")
	u.deleteAll()
}
