package sandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/abandoned"
)

// bringDeadHostBack follows loseHostForGood.
func bringDeadHostBack(u user) {
	var record infrav1.NodeyardReservation
	u.await("the record of the abandoned VM", func() bool {
		var all infrav1.NodeyardReservationList
		u.must(u.kube.List(u.Context(), &all))
		i := slices.IndexFunc(all.Items, func(r infrav1.NodeyardReservation) bool { return abandoned.KeptOff(&r) })
		if i >= 0 {
			record = all.Items[i]
		}
		return i >= 0
	})
	orphan := "proxmox/" + record.Spec.ID
	listed, _ := u.try("", "nodeyard orphans -A 2>&1 || true")
	u.wantText(listed, orphan, "abandoned")
	examined, _ := u.try("", "nodeyard doctor -A || true")
	u.wantText(examined, "it was abandoned, and left "+record.Spec.ID, record.Name)

	u.sh("nodeyard sandbox fault host-up %s", doomedHost)
	u.await("it to be stopped, and kept from starting", func() bool {
		log, err := os.ReadFile(filepath.Join(u.folder.Logs(), "nodeyard-manager.log"))
		u.must(err)
		return strings.Contains(string(log), `call="clear-onboot"`) && slices.Equal(u.held(record.Spec.Mark), []string{"stopped"})
	})
	u.wantText(u.sh("kubectl events --types Warning"), "KeptOff", record.Name)
	u.await("only the three members' Nodes", func() bool { return len(u.nodes(u.workload(bereaved))) == 3 })
	u.wantText(u.sh("nodeyard orphans -A 2>&1"), orphan, "kept off")
	u.sh("nodeyard orphans release -A --yes %s", orphan)
	if left := u.held(record.Spec.Mark); len(left) > 0 || u.sh("kubectl get nodeyardreservation %s --ignore-not-found", record.Name) != "" {
		u.Errorf("the record is left, or %v", left)
	}
	u.wantCleanLog()
}

// It takes MAAS down, and leaves a leak for the witness, so it has a sandbox of its own.
func TestLongALostClaimHoldsUpADeletionThroughAnOutage(t *testing.T) {
	long(t)
	t.Parallel()
	u, machine := userOfNewSandbox(t, "lost claim"), &infrav1.MaasMachine{}
	u.apply(bareCluster("lost", "", "", "image: kubernetes"))
	u.awaitCondition(machine, "lost", infrav1.ReadyCondition, infrav1.ReadyReason)
	id := machine.Spec.Claim.ID

	// A provider ID cannot be removed, so the object is made anew, as from an old backup.
	u.sh(`nodeyard sandbox fault stop-manager
		kubectl patch maasmachine lost --type merge -p '{"metadata":{"finalizers":null}}'
		kubectl delete machine lost --timeout %s`, patience)
	u.await("the witness to see a leak", func() bool {
		return strings.Contains(u.sh("nodeyard sandbox inventory -o json || true"), "MaasMachine default/lost is gone, was not abandoned, and has left maas/"+id)
	})
	u.apply(bareCluster("lost", "", "", "image: kubernetes"))
	u.sh("nodeyard sandbox fault start-manager")
	u.wantText(u.awaitCondition(&infrav1.MaasMachine{}, "lost", infrav1.ReadyCondition, infrav1.ClaimLostReason), id)

	u.sh("nodeyard sandbox fault api-down maas")
	u.awaitCondition(&infrav1.MaasMachine{}, "lost", infrav1.ReadyCondition, infrav1.BackendUnreachableReason)
	u.sh("kubectl delete machine lost --wait=false")
	u.awaitCondition(&infrav1.MaasMachine{}, "lost", infrav1.ReadyCondition, infrav1.DeletionBlockedReason)
	u.sh("nodeyard sandbox fault api-up maas; nodeyard orphans release --yes maas/%s", id)
	u.await("the machine to go", func() bool { return !u.get("lost", &infrav1.MaasMachine{}) })
	u.deleteAll()
}

func TestTheSandboxsDefaultCredentialsAdoptNothing(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "no-adoption")
	u.apply(bareCluster("thief", "", "", `image: kubernetes, providerID: "maas:///default/abcdef"`))
	u.wantText(u.awaitCondition(&infrav1.MaasMachine{}, "thief", infrav1.ReadyCondition, infrav1.AdoptionRefusedReason), infrav1.AdoptionNamespacesAnnotation)
	u.deleteAll()
}
