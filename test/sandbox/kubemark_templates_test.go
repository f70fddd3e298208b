package sandbox_test

import (
	"fmt"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

func kubemarkFlavorAddsWorkers(u user) {
	const deployment = kubemarkCluster + "-kubemark"
	kubectl := u.workload(kubemarkCluster)
	for variables, want := range map[string]string{
		"": "Pod 2 8Gi",
		"KUBEMARK_RUNTIME=InProcess KUBEMARK_CORES=64 KUBEMARK_MEMORY=1Ti": "InProcess 64 1Ti",
	} {
		manifest := u.applyFlavor("kubemark", kubemarkCluster, variables)
		machine := u.hollowAwaitIn(deployment, infrav1.ReadyReason)
		u.awaitAvailable(kubemarkCluster, 4)
		capacity := u.nodes(kubectl)[machine.Name].Status.Capacity
		if got := fmt.Sprintf("%s %s %s", machine.Spec.Runtime, capacity.Cpu(), capacity.Memory()); got != want {
			u.Errorf("with %q the node is %s, want %s", variables, got, want)
		}
		u.await("the health check to cover it", func() bool {
			return u.sh("kubectl get -n $NS machinehealthcheck %s -o jsonpath={.status.targets[*]}", deployment) == machine.Name
		})
		u.wantApplyingAgainChangesNothing(manifest)
		u.sh("kubectl delete -n $NS machinehealthcheck,rebootremediationtemplate,machinedeployment,kubemarkmachinetemplate %s --timeout %s", deployment, patience)
	}
}

func kubemarkPublishedTemplate(u user) {
	const deployment = kubemarkCluster + "-kubemark-md-0"
	template := sandbox.ShellQuote(reference.Path(u.T, "kubemark/cluster-template.yaml"))
	manifest := u.sh("clusterctl generate cluster %s -n $NS --from %s", kubemarkCluster, template)
	u.wantText(manifest, "infrastructure.cluster.x-k8s.io/v1alpha4")
	u.applyRendered(manifest)
	u.hollowWantNothingMade(u.hollowAwaitIn(deployment, infrav1.MisconfiguredReason), "/run/containerd/containerd.sock", "--kubemark-allow-host-mounts", "remove extraMounts")

	// A template cannot be changed, so the MachineDeployment gets a copy without the mount.
	corrected, err := u.try(u.sh("kubectl get -n $NS kubemarkmachinetemplates.v1alpha4.infrastructure.cluster.x-k8s.io %s -o json", deployment),
		`kubectl patch --local -f - -o json --type json -p '[{"op":"remove","path":"/spec/template/spec/extraMounts"},{"op":"replace","path":"/metadata","value":{"name":"no-mount"}}]'`)
	u.must(err)
	u.applyRendered(corrected)
	u.sh(`kubectl patch -n $NS machinedeployment %s --type merge -p '{"spec":{"template":{"spec":{"infrastructureRef":{"name":"no-mount"}}}}}'`, deployment)
	machine := u.hollowAwaitIn(deployment, infrav1.ReadyReason)
	u.awaitAvailable(kubemarkCluster, 4)
	u.hollowRunPod(u.workload(kubemarkCluster), "published", machine.Name)
	if got := u.sh("kubectl get -n $NS kubemarkmachines.v1alpha4.infrastructure.cluster.x-k8s.io %s -o jsonpath='{.status.ready} {.spec.providerID}'", machine.Name); got != "true kubemark://"+machine.Name {
		u.Errorf("at v1alpha4 the machine reads %q", got)
	}
	// This drains the real kubelet of its Pod.
	u.sh("kubectl delete -n $NS machinedeployment %s --timeout %s", deployment, patience)
	if left := u.hollowParts(deployment); len(left) > 0 {
		u.Errorf("%s are left", strings.Join(left, ", "))
	}
}
