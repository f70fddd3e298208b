package sandbox_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// classCluster is the cluster that the steps of TestLongTheMixedClassesLife share.
type classCluster struct {
	name string
	// setUp sets the variables with which manifest was made.
	setUp, manifest string
}

// TestLongTheMixedClassesLife counts the writes to the back ends, so it has the sandbox to itself.
func TestLongTheMixedClassesLife(t *testing.T) {
	long(t)
	c := &classCluster{name: "classy", setUp: "unset CONTROL_PLANE_ENDPOINT_IP; KUBEMARK_RUNTIME=InProcess KUBEMARK_MEMORY=16Gi"}
	userOfShared(t, "class-mixed").live([]step{
		{"it becomes Available on all four back ends", c.create},
		{"applying it again changes nothing", func(u user) { u.wantNoBackendWrites(func() { u.wantApplyingAgainChangesNothing(c.manifest) }) }},
		{"its templates tell the size of its Nodes", c.templatesMatchNodes},
		{"so do those of groups without machines", c.emptyGroupsTellTheirSize},
		{"its Secrets may be deleted and made again", c.secretsComeAndGo},
		{"other credentials take effect without a restart", c.credentialsChange},
		{"its templates refuse an edit", classTemplatesRefuseEdits},
		{"a new template in the class rolls out", c.rollOutNewTemplates},
		{"a machine without a Node is replaced", c.replaceMachineWithoutNode},
		{"deletion leaves nothing", func(u user) { u.deleteAndWantNothingLeft(c.name); u.wantCleanLog() }},
	})
}

func (c *classCluster) create(u user) {
	c.manifest = c.render(u)
	u.wantText(c.manifest, "\nkind: ClusterClass\n")
	u.forceApply(c.manifest)
	u.awaitNodes(c.name, mixedMachines)
	u.awaitClassRollout(c.name)
	u.wantAllHealthChecked()
	u.wantText(u.sh("kubectl get -n $NS kubeadmconfigs -l %s=hivelocity -o jsonpath={.items[0].spec}", clusterv1.ClusterTopologyMachineDeploymentNameLabel),
		"apt-mark hold", "install-kubernetes {{ ds.meta_data.kubernetes_version }}")
}

// render adds a pool, which the sandbox's second Proxmox token needs.
func (c *classCluster) render(u user) string {
	const field = "        templateID: 9000\n"
	return strings.Replace(u.renderFlavor("mixed-class", c.name, c.setUp), field, field+"        pool: kubernetes\n", 1)
}

// awaitClassRollout waits until the Cluster's objects are what its topology says.
func (u user) awaitClassRollout(name string) {
	u.Helper()
	u.await("the topology of "+name+" to be reconciled", func() bool {
		cluster := &clusterv1.Cluster{}
		return u.get(name, cluster) && conditions.IsTrue(cluster, clusterv1.ClusterTopologyReconciledCondition) &&
			conditions.Get(cluster, clusterv1.ClusterTopologyReconciledCondition).ObservedGeneration == cluster.Generation
	})
}

// wantAllHealthChecked checks that each Machine has just one health check, whose way to reboot it exists,
// and that its drain has no time limit.
func (u user) wantAllHealthChecked() {
	u.Helper()
	var machines clusterv1.MachineList
	var checks clusterv1.MachineHealthCheckList
	u.await("each Machine to be the target of one health check", func() bool {
		u.must(u.kube.List(u.Context(), &machines, client.InNamespace(u.namespace)))
		u.must(u.kube.List(u.Context(), &checks, client.InNamespace(u.namespace)))
		var names, targets []string
		for _, machine := range machines.Items {
			names = append(names, machine.Name)
		}
		for _, check := range checks.Items {
			targets = append(targets, check.Status.Targets...)
		}
		slices.Sort(targets)
		return slices.Equal(names, targets)
	})
	for _, check := range checks.Items {
		if ref := check.Spec.Remediation.TemplateRef; ref.Kind != "RebootRemediationTemplate" || !u.get(ref.Name, &infrav1.RebootRemediationTemplate{}) {
			u.Errorf("the health check %s names %+v, which is no RebootRemediationTemplate here", check.Name, ref)
		}
	}
	u.wantAllDrainedInFull()
}

func (u user) wantAllDrainedInFull() {
	u.Helper()
	var machines clusterv1.MachineList
	u.must(u.kube.List(u.Context(), &machines, client.InNamespace(u.namespace)))
	for _, machine := range machines.Items {
		if d := machine.Spec.Deletion; ptr.Deref(d.NodeDrainTimeoutSeconds, 0) != 0 || ptr.Deref(d.NodeVolumeDetachTimeoutSeconds, 0) != 0 {
			u.Errorf("%s would give up on its drain or its volumes", machine.Name)
		}
	}
}

func (c *classCluster) scale(u user, group string, replicas int32) {
	u.Helper()
	cluster := &clusterv1.Cluster{}
	u.get(c.name, cluster)
	i := slices.IndexFunc(cluster.Spec.Topology.Workers.MachineDeployments, func(d clusterv1.MachineDeploymentTopology) bool { return d.Name == group })
	u.sh(`kubectl patch -n $NS cluster %s --type json -p '[{"op":"replace","path":"/spec/topology/workers/machineDeployments/%d/replicas","value":%d}]'`, c.name, i, replicas)
}

// groupTemplate returns KIND/NAME for the cluster's own copy of a group's machine template.
func (u user) groupTemplate(group string) (template string) {
	u.Helper()
	u.await("the MachineDeployment of "+group, func() bool {
		template = u.sh(`kubectl get -n $NS machinedeployments -l %s=%s -o jsonpath='{range .items[*].spec.template.spec.infrastructureRef}{.kind}/{.name}{end}'`,
			clusterv1.ClusterTopologyMachineDeploymentNameLabel, group)
		return template != ""
	})
	return template
}

// classEdits change one setting that the flavor leaves to the class, for each class of workers.
var classEdits = map[string]string{
	"proxmox": `"memoryMiB":6144`, "maas": `"minDiskSize":10`, "hivelocity": `"reloadTimeout":"2h"`, "kubemark": `"numCores":6`,
}

func classTemplatesRefuseEdits(u user) {
	for group, edit := range classEdits {
		for _, template := range []string{group + "machinetemplate/nodeyard-mixed-" + group, u.groupTemplate(group)} {
			_, err := u.try("", fmt.Sprintf(`kubectl patch -n $NS %s --type merge -p '{"spec":{"template":{"spec":{%s}}}}'`, template, edit))
			u.wantRefusal(template, err, "spec.template.spec is immutable")
		}
	}
}

func (c *classCluster) rollOutNewTemplates(u user) {
	before, class := u.claimedInstances(), &clusterv1.ClusterClass{}
	u.get("nodeyard-mixed", class)
	changed := class.DeepCopy()
	for i, group := range class.Spec.Workers.MachineDeployments {
		old := group.Infrastructure.TemplateRef
		u.sh(`kubectl get -n $NS %s %s -o json |
			kubectl patch --local -f - -o json --type json -p '[{"op":"replace","path":"/metadata","value":{"name":"%[2]s-2"}}]' |
			kubectl patch --local -f - -o json --type merge -p '{"spec":{"template":{"spec":{%s}}},"status":null}' | kubectl create -n $NS -f -`,
			old.Kind, old.Name, classEdits[group.Class])
		changed.Spec.Workers.MachineDeployments[i].Infrastructure.TemplateRef.Name += "-2"
	}
	u.must(u.kube.Patch(u.Context(), changed, client.MergeFrom(class)))

	controlPlane := u.proxmoxMachines(client.HasLabels{clusterv1.MachineControlPlaneLabel})[0].Name
	u.await("the old workers to go", func() bool {
		return !slices.ContainsFunc(u.machines(), func(m anyMachine) bool { return m.Metadata.Name != controlPlane && before[m.Metadata.Name] != "" })
	})
	u.awaitNodes(c.name, mixedMachines)
	if u.claimedInstances()[controlPlane] != before[controlPlane] {
		u.Error("the control plane was replaced, although its template is the same")
	}
	for group, edit := range classEdits {
		u.wantText(u.sh("kubectl get -n $NS %smachines -l '!%s' -o jsonpath={.items[0].spec}", group, clusterv1.MachineControlPlaneLabel), edit)
	}
	u.wantHeldJustWhatIsClaimed()
}

// wantHeldJustWhatIsClaimed compares the simulators with the namespace's machines. It is for tests
// that have the sandbox to themselves.
func (u user) wantHeldJustWhatIsClaimed() {
	u.Helper()
	u.awaitClaimsAtRest()
	claimed, held := map[string]string{}, map[string]string{}
	for _, machine := range u.machines() {
		if machine.backend() != "kubemark" {
			claimed[machine.backend()+" "+machine.Spec.Claim.ID] = machine.Spec.Claim.Mark
		}
	}
	for _, instance := range u.inventory().Instances {
		if instance.State != "DNS record" {
			held[instance.Backend+" "+instance.ID] = instance.Mark
		}
	}
	if !maps.Equal(claimed, held) {
		u.Errorf("claimed are %v, and held are %v", claimed, held)
	}
}

// The class's health check, as it is, must not shy away from a group of one.
func (c *classCluster) replaceMachineWithoutNode(u user) {
	worker := u.maasMachines()[0]
	// The kubelet must not register again.
	u.sh("nodeyard sandbox fault hang %s; %s delete node %s", worker.Name, u.workload(c.name), worker.Status.Instance.Hostname)
	u.await(worker.Name+" to go", func() bool { return !u.get(worker.Name, &infrav1.MaasMachine{}) })
	u.awaitNodes(c.name, mixedMachines)
}

func TestLongTheMaasClass(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "class-maas")
	manifest := u.applyFlavor("maas-class", "ours", "unset WORKER_MACHINE_MINCPU WORKER_MACHINE_TAG; MAAS_ZONES=az2 CONTROL_PLANE_MAX_SURGE=0")
	u.awaitNodes("ours", map[string]int{"maas": 2})
	u.wantFitToLast(manifest)
	for _, machine := range u.maasMachines() {
		got, want := fmt.Sprintf("%d %v", machine.Spec.MinCPU, machine.Spec.Tags), "2 []"
		if _, controlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; controlPlane {
			got, want = got+" "+machine.Status.FailureDomain, "4 [kubernetes] az2"
		}
		if got != want || machine.Spec.Claim.SecretName != "ours-maas" {
			t.Errorf("%s has %q and the Secret %q, want %q and ours-maas", machine.Name, got, machine.Spec.Claim.SecretName, want)
		}
	}

	// One machine must surge, whatever the variable says.
	const surge = "kubectl get -n $NS kubeadmcontrolplanes -o jsonpath='{.items[0].spec.replicas} {.items[0].spec.rollout.strategy.rollingUpdate.maxSurge}'"
	u.wantText(u.sh(surge), "1 1")
	u.sh(`kubectl patch -n $NS cluster ours --type merge -p '{"spec":{"topology":{"controlPlane":{"replicas":3}}}}'`)
	u.await("three machines to do without a spare host", func() bool { return u.sh(surge) == "3 0" })
	u.deleteAll()
}

func TestLongTheHivelocityClass(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfShared(t, "class-hivelocity")
	manifest := u.applyFlavor("hivelocity-class", "ours", behindBalancer)
	u.awaitNodes("ours", map[string]int{"hivelocity": 2})
	u.wantKubernetesInstalled()
	u.wantFitToLast(manifest)
	u.deleteAndWantNothingLeft("ours")
}
