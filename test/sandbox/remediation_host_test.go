package sandbox_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

const (
	bereaved      = "bereaved"
	bereavedPlane = bereaved + "-control-plane"
	doomedHost    = "pve1"
)

// A host is down for long, so this has a sandbox of its own.
func TestLongAControlPlaneOutlivesAProxmoxHost(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "dead host")
	manifest := u.draftOf(u.sh("PROXMOX_SOURCENODE= clusterctl generate cluster %s --infrastructure nodeyard --flavor proxmox --control-plane-machine-count 3 --worker-machine-count 0", bereaved))
	manifest.noticeSilenceSooner(bereavedPlane)
	manifest.set("ProxmoxMachineTemplate", bereavedPlane, "spec.template.spec.templateID", "null")
	manifest.set("ProxmoxMachineTemplate", bereavedPlane, "spec.template.spec.templateName", u.copyTemplateTo("pve2"))
	manifest.apply()
	u.awaitThreeMembers()
	u.live([]step{
		{"a hung member is rebooted and kept", rebootHungMember},
		{"the host behind the first URL dies, and abandoning its member brings back three", loseHostForGood},
		{"the host comes back after all, and its old member stays out", bringDeadHostBack},
	})
}

// copyTemplateTo does what the manual asks for, since the template goes down with its host. It returns their name.
func (u user) copyTemplateTo(host string) string {
	u.Helper()
	const name, id = simproxmox.DefaultTemplateName, "9100"
	u.must(u.proxmox(http.MethodPost, doomedHost+"/qemu/9000/clone", url.Values{"newid": {id}, "name": {name}, "full": {"1"}, "target": {host}}))
	u.await("the copy to be unlocked", func() bool {
		return u.proxmox(http.MethodPut, host+"/qemu/"+id+"/config", url.Values{"template": {"1"}}) == nil
	})
	return name
}

// hastenHealthCheck changes only the times of the template's own health check.
func (u user) hastenHealthCheck(timeout string) {
	u.Helper()
	u.sh(`kubectl patch machinehealthcheck %[1]s --type merge -p '{"spec":{"checks":{"unhealthyNodeConditions":[{"type":"Ready","status":"Unknown","timeoutSeconds":5}]}}}'
		kubectl patch rebootremediationtemplate %[1]s --type merge -p '{"spec":{"template":{"spec":{"strategy":{"cooldown":"0s","timeout":%[2]q}}}}}'`, bereavedPlane, timeout)
}

// awaitThreeMembers returns the Machines by host once etcd has just their members, all healthy.
func (u user) awaitThreeMembers() (byHost map[string][]member) {
	u.Helper()
	u.awaitAvailable(bereaved, 3)
	u.sh("kubectl wait kubeadmcontrolplane %s --for condition=%s --timeout %s", bereavedPlane, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition, patience)
	byHost = map[string][]member{}
	for _, m := range u.members(clusterv1.MachineControlPlaneNameLabel, bereavedPlane) {
		u.await("the etcd member of "+m.Name, func() bool {
			return u.get(m.Name, &m.Machine) && conditions.IsTrue(&m, controlplanev1.KubeadmControlPlaneMachineEtcdMemberHealthyCondition)
		})
		byHost[m.infra.Status.Instance.Host] = append(byHost[m.infra.Status.Instance.Host], m)
	}
	return byHost
}

func rebootHungMember(u user) {
	u.hastenHealthCheck(patience.String())
	// The oldest holds the endpoint, so Nodeyard loses its connection to the cluster too.
	hung := slices.MinFunc(u.members(clusterv1.MachineControlPlaneNameLabel, bereavedPlane), func(a, b member) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	boots := u.bootsOf(hung)
	u.sh("nodeyard sandbox fault hang %s", hung.Name)
	u.wantRebootedAndKept(hung, boots)
}

// namedAction is how a condition tells an operator what to do.
var namedAction = regexp.MustCompile(`nodeyard\.io/[a-z-]+=\w+`)

func loseHostForGood(u user) {
	u.hastenHealthCheck("20s")
	before := u.awaitThreeMembers()
	if urls := u.sh("echo $PROXMOX_URL"); !strings.HasPrefix(urls, "https://"+doomedHost+".") || len(before[doomedHost]) != 1 {
		u.Fatalf("want %s behind the first of %s, with one of the VMs", doomedHost, urls)
	}
	lost, kubectl := before[doomedHost][0], u.workload(bereaved)
	// The drain has a Pod that no kubelet will ever let go.
	u.sh(`%s run stranded --image none.invalid/web --overrides '{"spec":{"nodeName":%q}}'`, kubectl, lost.node())
	u.sh("nodeyard sandbox fault host-down %s", doomedHost)

	u.wantText(u.awaitRemediating(lost, infrav1.WaitingForHostReason), "nodeyard host dead "+doomedHost)

	// The way by hand still works. TestLongOneCommandReplacesTheMachinesOfADeadHost takes the other.
	u.sh("kubectl delete machine %s --wait=false", lost.Name)
	message := u.awaitCondition(&infrav1.ProxmoxMachine{}, lost.infra.Metadata.Name, infrav1.ReadyCondition, infrav1.DeletionBlockedReason)
	u.Log(message)
	u.wantText(message, doomedHost)
	action := namedAction.FindString(message)
	if action == "" {
		u.Fatalf("%q names no action", message)
	}
	u.sh("kubectl annotate proxmoxmachine %s %s", lost.infra.Metadata.Name, action)

	u.await("the lost Machine to go", func() bool { return !u.get(lost.Name, &clusterv1.Machine{}) })
	after := u.awaitThreeMembers()
	for host, members := range before {
		if kept := slices.ContainsFunc(after[host], func(m member) bool { return m.UID == members[0].UID }); kept == (host == doomedHost) {
			u.Errorf("whether the Machine on %s was kept: %t", host, kept)
		}
	}
	nodes := u.nodes(kubectl)
	if _, left := nodes[lost.node()]; left || len(nodes) != 3 || len(after[doomedHost]) > 0 {
		u.Errorf("there are %d Nodes and %d machines on %s; whether %s is left: %t", len(nodes), len(after[doomedHost]), doomedHost, lost.node(), left)
	}
	// Should the host ever come back, its VM must find its address free.
	if address := lost.infra.Status.Addresses; !slices.ContainsFunc(address, func(a clusterv1.MachineAddress) bool { return slices.Contains(u.reserved(), a.Address) }) {
		u.Errorf("none of the lost VM's addresses %v is among the reserved %v", address, u.reserved())
	}
	u.inventory()
	u.wantCleanLog()
}
