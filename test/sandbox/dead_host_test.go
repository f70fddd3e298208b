package sandbox_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// The cluster is the flavor proxmox as it comes. The host that dies has its VM template, its first URL, a member of
// its control plane, and workers.
func TestLongOneCommandReplacesTheMachinesOfADeadHost(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "host dead")
	u.draftOf(u.sh("clusterctl generate cluster mine --infrastructure nodeyard --flavor proxmox --control-plane-machine-count 3 --worker-machine-count 6")).apply()
	u.awaitAvailable("mine", 9)
	loss := &hostLoss{}
	u.live([]step{
		{"a host that runs is not given up, and neither is a mistyped one", loss.refuse},
		{"it dies, and the plan starts with the template that went with it", loss.die},
		{"one command gives back full strength, with no healthy machine replaced", loss.declare},
		{"the host comes back, and its old VMs stay out", loss.comeBack},
		{"restore leaves nothing of them, and spreads the control plane again", loss.restore},
	})
}

type hostLoss struct{ lost, healthy []member }

func (u user) machinesOfMine() []member { return u.members(clusterv1.ClusterNameLabel, "mine") }

// refused returns all that a command which must fail has printed.
func (u user) refused(command string) string {
	u.Helper()
	output, err := u.try("", command+" 2>&1")
	if err == nil {
		u.Fatalf("%s has succeeded:\n%s", command, output)
	}
	if left := u.sh("kubectl get hostmaintenances -o name"); left != "" {
		u.Fatalf("%s has failed, and left %s", command, left)
	}
	return strings.Join(strings.Fields(output), " ")
}

func (l *hostLoss) refuse(u user) {
	u.wantText(u.refused("nodeyard host dead pve1 --yes"), "pve1 is up", "nodeyard host evacuate pve1")
	u.wantText(u.refused("nodeyard host dead pvel --yes"), "no host pvel", "pve1, pve2, pve3")
	u.wantText(u.refused("nodeyard host cordon pve1"), "--yes")
	u.wantText(u.refused("kubectl config view --raw | sed 's/^  user:$/  user:\\n    as: tenant/' > \"$NODEYARD_SANDBOX/tenant\"; nodeyard host dead pve1 --yes --kubeconfig \"$NODEYARD_SANDBOX/tenant\""),
		"you lack a permission", "hostmaintenances")
}

func (l *hostLoss) die(u user) {
	for _, m := range u.machinesOfMine() {
		if m.infra.Status.Instance.Host == doomedHost {
			l.lost = append(l.lost, m)
		} else {
			l.healthy = append(l.healthy, m)
		}
	}
	if members := slices.DeleteFunc(slices.Clone(l.lost), func(m member) bool { return !util.IsControlPlaneMachine(&m.Machine) }); len(members) != 1 || len(l.lost) < 2 {
		u.Fatalf("%s has %d machines, of which %d are members", doomedHost, len(l.lost), len(members))
	}
	u.sh("nodeyard sandbox fault host-down %s", doomedHost)
	said := u.refused("nodeyard host dead pve1 --yes")
	if u.wantText(said, "template 9000", "copy-of-9000", "Do not edit the machine template"); !strings.HasPrefix(said, "Problem: ") {
		u.Errorf("the problem does not come first: %s", said)
	}
	u.sh("nodeyard sandbox proxmox add-template 9100 --host pve2")
	u.await("Proxmox to list the copy", func() bool {
		_, err := u.try("", "nodeyard host dead pve1 --dry-run")
		return err == nil
	})
}

func (l *hostLoss) declare(u user) {
	started := time.Now()
	said := u.sh("nodeyard host dead pve1 --yes --timeout %s 2>&1", patience)
	u.Logf("after %s:\n%s", time.Since(started).Round(time.Second), said)

	// Nothing more is waited for: the command ends at full strength.
	after := u.machinesOfMine()
	for _, m := range after {
		if m.infra.Status.Instance.Host == doomedHost || !m.DeletionTimestamp.IsZero() {
			u.Errorf("%s is left on %s", m.Name, m.infra.Status.Instance.Host)
		}
		isNew := !slices.ContainsFunc(l.healthy, func(old member) bool { return old.UID == m.UID })
		if isNew && !conditions.IsTrue(&m, clusterv1.MachineAvailableCondition) {
			u.Errorf("%s is not available", m.Name)
		}
	}
	if len(after) != 9 {
		u.Errorf("there are %d machines", len(after))
	}
	u.sh("kubectl wait kubeadmcontrolplane mine-control-plane --for condition=%s --timeout %s", controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition, patience)
	l.wantHealthyKept(u)
	u.wantText(u.sh("kubectl get rebootremediations 2>&1"), "No resources")
	u.wantText(u.sh("nodeyard host dead pve1"), "9 of 9 are available")
}

// wantHealthyKept also checks that the Nodes are just those of the Machines.
func (l *hostLoss) wantHealthyKept(u user) {
	u.Helper()
	var wanted []string
	now := u.machinesOfMine()
	for _, m := range now {
		wanted = append(wanted, m.node())
	}
	for _, old := range l.healthy {
		if !slices.ContainsFunc(now, func(m member) bool { return m.UID == old.UID && m.DeletionTimestamp.IsZero() }) {
			u.Errorf("%s was healthy, and has been replaced", old.Name)
		}
	}
	slices.Sort(wanted)
	kubectl := u.workload("mine")
	u.await(fmt.Sprint("only the Nodes ", wanted), func() bool { return slices.Equal(slices.Sorted(maps.Keys(u.nodes(kubectl))), wanted) })
}

func (l *hostLoss) comeBack(u user) {
	u.sh("nodeyard sandbox fault host-up %s", doomedHost)
	for _, m := range l.lost {
		u.await("the VM of "+m.Name+" to be stopped, with its address reserved", func() bool {
			reserved := slices.ContainsFunc(m.infra.Status.Addresses, func(a clusterv1.MachineAddress) bool { return slices.Contains(u.reserved(), a.Address) })
			return reserved && slices.Equal(u.held(m.infra.Spec.Claim.Mark), []string{"stopped"})
		})
	}
	l.wantHealthyKept(u)
}

func (l *hostLoss) restore(u user) {
	reserved := len(u.reserved())
	said := u.sh("nodeyard host restore pve1 --yes --timeout %s 2>&1", patience)
	u.Log("\n" + said)
	for _, m := range l.lost {
		if u.wantText(said, m.Name, "proxmox/"+m.infra.Spec.Claim.ID); len(u.held(m.infra.Spec.Claim.Mark)) > 0 {
			u.Errorf("the VM of %s is left", m.Name)
		}
	}
	// Each had a record and an address.
	if left := u.reserved(); len(left) != reserved-2*len(l.lost) {
		u.Errorf("of %d reservations, %v are left", reserved, left)
	}
	u.wantText(u.sh("nodeyard orphans -A 2>&1"), "no orphans")
	u.await("the members to be on three hosts", func() bool {
		hosts := map[string]bool{}
		for _, m := range u.members(clusterv1.MachineControlPlaneNameLabel, "mine-control-plane") {
			hosts[m.infra.Status.Instance.Host] = true
		}
		return len(hosts) == 3
	})
	l.wantHealthyKept(u)
	u.wantCleanLog()
}
