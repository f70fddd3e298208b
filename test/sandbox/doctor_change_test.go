package sandbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/tools/doctor"
)

// gate checks a change, and wants an exit status. It returns what is said to become of the machines, and the findings.
func (u user) gate(manifest string, status int) (changes []doctor.Change, findings string) {
	u.Helper()
	output, err := u.try(manifest, "nodeyard doctor -n $NS -o json -f -")
	var got int
	if exit, is := errors.AsType[*exec.ExitError](err); is {
		got = exit.ExitCode()
	}
	var report doctor.Report
	if json.Unmarshal([]byte(output), &report) != nil || got != status || !strings.Contains(output, `"context": "nodeyard-sandbox"`) {
		u.Errorf("want the status %d, got %v\n%s", status, err, output)
	}
	return report.Changes, fmt.Sprint(report.Findings)
}

func (u user) wantChanges(manifest string, want ...string) []doctor.Change {
	u.Helper()
	changes, _ := u.gate(manifest, 0)
	var got []string
	for _, c := range changes {
		kind, _, _ := strings.Cut(c.Object, " ")
		got = append(got, fmt.Sprint(c.Action, " ", c.Count, " ", kind))
	}
	if !slices.Equal(got, want) {
		u.Errorf("want %v, got %+v", want, changes)
	}
	return changes
}

// wantComesTrue applies a change, and waits until just the machines that were named have been replaced.
func (u user) wantComesTrue(manifest string, changes []doctor.Change) {
	u.Helper()
	machines := func() []string {
		return strings.Fields(u.sh("kubectl get -n $NS machines -o jsonpath='{.items[*].metadata.name}'"))
	}
	before := machines()
	kept := slices.DeleteFunc(slices.Clone(before), func(name string) bool {
		return slices.ContainsFunc(changes, func(c doctor.Change) bool { return slices.Contains(c.Machines, name) })
	})
	u.applyRendered(manifest)
	u.await(fmt.Sprint("only ", kept, " to be left of ", before), func() bool {
		return slices.Equal(kept, slices.DeleteFunc(machines(), func(name string) bool { return !slices.Contains(before, name) }))
	})
	u.awaitAvailable("mine", len(before))
	u.wantChanges(manifest)
}

func TestLongTheDoctorForetellsWhatAChangeDoes(t *testing.T) {
	long(t)
	// Only the class can take its endpoint from the range, and the two must not share one.
	for flavor, endpoint := range map[string]string{"proxmox": "", "proxmox-class": "CONTROL_PLANE_ENDPOINT_IP="} {
		t.Run(flavor, func(t *testing.T) {
			t.Parallel()
			u := userOfShared(t, "gated-"+flavor)
			render := func(variables string) string {
				return u.renderFlavor(flavor, "mine", endpoint+"\n"+variables)
			}
			first := render("")
			u.wantChanges(first, "Create 1 KubeadmControlPlane", "Create 1 MachineDeployment")
			u.applyRendered(first)
			u.awaitAvailable("mine", 2)

			revisions := u.revisions(first)
			u.wantChanges(first)
			u.wantChanges(render("WORKER_MACHINE_COUNT=3"), "Create 2 MachineDeployment")
			u.wantChanges(render("WORKER_MACHINE_COUNT=0"), "Delete 1 MachineDeployment")
			u.wantChanges(render("KUBERNETES_VERSION=${KUBERNETES_VERSION%.*}.99"), "Replace 1 KubeadmControlPlane", "Replace 1 MachineDeployment")
			for _, version := range []string{"v1beta1", "v1beta2"} {
				u.wantChanges(u.sh("kubectl get -n $NS -o yaml clusters.%s.cluster.x-k8s.io", version))
			}
			refused := map[string]string{render("KUBERNETES_VERSION=v1.99.0"): "Cluster API would refuse it", strings.Replace(first, "clusterNetwork:", "clusterNet:", 1): "spec.clusterNet is not a field"}
			next := render("NUM_CORES=3")
			replaced := []string{"Replace 1 KubeadmControlPlane", "Replace 1 MachineDeployment"}
			if flavor == "proxmox" {
				refused[next] = "spec.template.spec is immutable"
				next, replaced = render("KUBE_VIP_IMAGE=sandbox.invalid/kube-vip:next"), replaced[:1]
			} else {
				u.wantChanges(strings.Replace(render(""), "name: md-0", "name: md-1", 1), "Create 1 MachineDeployment", "Delete 1 MachineDeployment")
				class := u.sh("kubectl get -n $NS clusterclass nodeyard-proxmox -o yaml")
				u.wantChanges(class)
				_, findings := u.gate(strings.Replace(class, "\n  name: nodeyard-proxmox\n", "\n  name: unused\n", 1), 2)
				u.wantText(findings, "no Cluster uses this class")
			}
			for manifest, says := range refused {
				_, findings := u.gate(manifest, 1)
				u.wantText(findings, says)
				if _, err := u.try(manifest, "kubectl apply -n $NS --dry-run=server -f -"); err == nil {
					u.Errorf("the API server accepts that of which doctor says %s", findings)
				}
			}
			if after := u.revisions(first); fmt.Sprint(after) != fmt.Sprint(revisions) {
				u.Errorf("the objects went from %v to %v", revisions, after)
			}
			u.wantText(u.doctor(next, "-n $NS -f -", true), "against the management cluster nodeyard-sandbox", "Replace 1 machine of KubeadmControlPlane")
			u.wantComesTrue(next, u.wantChanges(next, replaced...))
			u.deleteAll()
		})
	}
}
