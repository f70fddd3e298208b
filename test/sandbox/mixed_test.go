package sandbox_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/cluster-api/util"

	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// mixedMachines are those of examples/mixed.yaml, by back end.
var mixedMachines = map[string]int{"proxmox": 2, "maas": 1, "hivelocity": 1, "kubemark": 1}

// TestTheMixedExamplesLife goes on from where the default demo ended. It has the sandbox to itself.
func TestTheMixedExamplesLife(t *testing.T) {
	u, output := demo(t, shared.folder(t))
	u.live([]step{
		{"the demo shows the four back ends", func(u user) { mixedDemoTells(u, output) }},
		{"each machine has its Node, under its own account", checkMixedExample},
		{"the doctor finds it well, until a back end goes down", examineMixedExample},
		{"the hollow node outlives the manager, and runs a Pod", resumeHollowNode},
		{"deletion leaves nothing", deleteMixedExample},
	})
}

func mixedDemoTells(u user, output string) {
	u.wantText(output, "Cluster mixed is Available", "1 on Hivelocity, 1 on Kubemark, 1 on MAAS, 2 on Proxmox", "kubectl scale machinedeployment mixed-kubemark ")
	for group, backend := range map[string]string{"control-plane": "Proxmox", "proxmox": "Proxmox", "maas": "MAAS", "hivelocity": "Hivelocity", "kubemark": "Kubemark"} {
		if line := regexp.MustCompile("mixed-" + group + `-\S+ +` + backend + " +Running"); !line.MatchString(output) {
			u.Errorf("no line matches %s:\n%s", line, output)
		}
	}
}

func checkMixedExample(u user) {
	u.awaitNodes("mixed", mixedMachines)
	users := map[string]bool{}
	for _, machine := range u.proxmoxMachines() {
		users[machine.Spec.Claim.User] = true
	}
	if len(users) != 2 {
		u.Errorf("the two VMs were claimed as %v", users)
	}
	if got, want := u.guardedSecrets(), []string{"mixed-hivelocity", "mixed-maas", "mixed-proxmox", "mixed-proxmox-pool"}; !slices.Equal(got, want) {
		u.Errorf("the Secrets in use are %v, want %v", got, want)
	}
	if got := u.identities(); len(got) != 1 {
		u.Errorf("the identities are %v, want the hollow node's", got)
	}
}

func resumeHollowNode(u user) {
	kubectl, name := u.workload("mixed"), u.sh("kubectl get kubemarkmachines -o jsonpath={.items[0].metadata.name}")
	before := u.nodes(kubectl)[name]
	u.killManager()
	// Ready alone could be left from before.
	u.awaitHeartbeats("mixed", 5, time.Now())
	u.await("the hollow node to be Ready", func() bool { return util.IsNodeReady(new(u.nodes(kubectl)[name])) })
	if after := u.nodes(kubectl)[name]; after.UID != before.UID || after.Status.Capacity.Cpu().Value() != 4 || after.Status.Capacity.Memory().String() != "16Gi" {
		u.Errorf("want the same Node with 4 cores and 16Gi, got %+v", after)
	}

	u.sh(`%s run web --image none.invalid/web --overrides '{"spec":{"nodeSelector":{"kubernetes.io/hostname":%q}}}'`, kubectl, name)
	u.await("the Pod to run on the hollow node", func() bool {
		return u.sh("%s get pod web -o jsonpath='{.status.phase} {.spec.nodeName}'", kubectl) == "Running "+name
	})
}

func deleteMixedExample(u user) {
	u.deleteAndWantNothingLeft("mixed")
	if got := u.inventory(); len(got.Instances) != 0 || got.Calls["hivelocity"] == 0 {
		u.Errorf("want nothing held and some calls counted, got %+v", got)
	}
	u.wantCleanLog(simhivelocity.APIKey, simproxmox.PoolToken.Secret)
}

func TestLongOurProxmoxAndMaasTemplateNeedsNoAdminKey(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "our-proxmox-maas")
	manifest := u.applyFlavor("proxmox-maas", "ours", "MAAS_API_KEY=$MAAS_NON_ADMIN_API_KEY CONTROL_PLANE_ENDPOINT_IP=198.18.64.7")
	u.awaitNodes("ours", map[string]int{"proxmox": 1, "maas": 1})
	u.wantFitToLast(manifest)
	// The manager's own credentials would do as well, and must not be what was used.
	if got, want := u.guardedSecrets(), []string{"ours-maas", "ours-proxmox"}; !slices.Equal(got, want) {
		t.Errorf("the Secrets in use are %v, want %v", got, want)
	}
	u.deleteAndWantNothingLeft("ours")
}
