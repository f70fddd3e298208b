package sandbox_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// doctor returns what the command printed, and checks that it fails just if it is meant to.
func (u user) doctor(manifest, flags string, healthy bool) string {
	u.Helper()
	output, err := u.try(manifest, "nodeyard doctor "+flags)
	if (err == nil) != healthy {
		u.Errorf("nodeyard doctor %s: %v\n%s", flags, err, output)
	}
	return output
}

func examineMixedExample(u user) {
	u.await("the ISOs to be removed", func() bool {
		return u.sh("kubectl get proxmoxmachines -o jsonpath='{.items[*].spec.claim.bootstrapMedium}'") == ""
	})
	writes := u.inventory().Writes
	u.wantText(u.doctor("", "-A", true), "OK Deployment nodeyard-system/nodeyard-manager: a manager runs", "accepts "+simproxmox.PoolToken.ID+", and its certificate is trusted",
		"OK KubeadmControlPlane default/mixed-control-plane: its settings work, and it needs no new machines", "OK MachineDeployment default/mixed-kubemark", "Found no problems")
	u.wantText(u.doctor("", "-n kube-system --context nodeyard-sandbox", true), "no cluster in the namespace kube-system")
	u.wantText(u.doctor("", "-n nowhere", false), "Unchecked: the namespace nowhere does not exist")

	u.sh("nodeyard sandbox fault api-down maas")
	u.awaitCondition(&infrav1.MaasMachine{}, u.maasMachines()[0].Name, infrav1.BackendAvailableCondition, infrav1.BackendUnreachableReason)
	var report struct {
		Findings []struct {
			Level, Remedy string
			Objects       []string
		}
	}
	u.must(json.Unmarshal([]byte(u.doctor("", "-o json", false)), &report))
	first := report.Findings[0]
	u.wantText(first.Level+" "+first.Remedy+" "+strings.Join(first.Objects, " "), "Fault", "that MAAS is up", "Secret nodeyard-system/maas-credentials")
	u.await("the event", func() bool {
		return strings.Contains(u.sh("kubectl events --types Warning"), infrav1.BackendUnreachableReason)
	})
	u.sh("nodeyard sandbox fault api-up maas")
	if after := u.inventory().Writes; !maps.Equal(after, writes) {
		u.Errorf("the writes went from %v to %v", writes, after)
	}
}

// It has the simulators to itself, whose free hosts it counts.
func TestTheDoctorExaminesAClassWithoutACluster(t *testing.T) {
	u := userOfShared(t, "examined")
	manifest := u.renderFlavor("mixed-class", "draft", "")
	u.wantText(u.doctor(manifest, "--local -f -", true), "OK ProxmoxCluster examined/draft:", "OK KubeadmControlPlane examined/draft: its settings work, and there is room for 1 new machine",
		"OK MachineDeployment examined/draft-maas:", "OK MachineDeployment examined/draft-hivelocity:")
	u.wantText(u.doctor(u.renderFlavor("mixed-class", "draft", "TEMPLATE_VMID=4711"), "--local -f -", false), "Problem: Proxmox shows no template with the VMID 4711", "Remedy: create it")
	u.wantText(u.doctor(strings.Replace(manifest, "- name: proxmoxCredentials\n      value", "- name: proxmoxCredential\n      value", 1), "--local -f -", false), "does not fit its class", "proxmoxCredential")
	u.sh("kubectl delete namespace $NS --wait=false")
}

func TestAnOrphanIsReleasedOnlyByNameAndAfterAConfirmation(t *testing.T) {
	t.Parallel()
	u, machine := userOfShared(t, "orphaned"), &infrav1.MaasMachine{}
	u.apply(bareCluster("left", "", "", "image: kubernetes"))
	u.awaitCondition(machine, "left", infrav1.ReadyCondition, infrav1.ReadyReason)
	u.wantText(u.sh("nodeyard orphans -n $NS 2>&1"), "Found no orphans in the namespace orphaned")
	u.sh("kubectl annotate -n $NS maasmachine left %s=true; kubectl delete -n $NS machine left --timeout %s", infrav1.AbandonAnnotation, patience)

	name, mark := "maas/"+machine.Spec.Claim.ID, machine.Spec.Claim.Mark
	u.wantText(u.sh("nodeyard orphans -n $NS 2>&1"), name, "Deployed", "orphaned/left", "Another management cluster may own these")
	u.wantText(u.sh("nodeyard orphans -n $NS -o yaml --kubeconfig %s", sandbox.ShellQuote(u.folder.Kubeconfig())), "mark: "+mark, "warning: Another")
	for _, refused := range []struct{ answer, flags, says string }{
		{"", "-n $NS " + name, "nothing was released"}, {"y\n", "-n $NS " + name, "nothing was released"},
		{"yes\n", "-n default " + name, "is not an orphan"}, {"yes\n", "-n $NS maas/none " + name, `"maas/none" is not an orphan`},
	} {
		if _, err := u.try(refused.answer, "nodeyard orphans release "+refused.flags); err == nil || !strings.Contains(err.Error(), refused.says) || len(u.held(mark)) != 1 {
			t.Fatalf("%+v: %v", refused, err)
		}
	}
	output, err := u.try("yes\n", "nodeyard orphans release -n $NS "+name)
	u.must(err)
	if u.wantText(output, name+": released"); len(u.held(mark)) != 0 {
		t.Error("the host is still held")
	}
	u.deleteAll()
}
