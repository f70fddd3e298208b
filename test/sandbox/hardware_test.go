package sandbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	capiyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

const (
	labImageURL      = "https://mirror.example.org/noble.img"
	labImageChecksum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
)

func proxmoxImage(name, url, checksum, storage, secret string) string {
	return fmt.Sprintf(`{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxImage, metadata: {name: %s},
  spec: {url: %q, checksum: %q, storage: %s, pool: kubernetes, credentialsRef: {name: %s}}}`, name, url, checksum, storage, secret)
}

// grant gives the restricted token more.
func (u user) grant(acls []simproxmox.ACL) {
	u.Helper()
	for _, acl := range acls {
		u.sh("nodeyard sandbox proxmox grant %s %s", acl.Path, strings.Join(acl.Privileges, " "))
	}
}

// lab is a cluster whose VMs come from an image, with GPU workers on Proxmox and other workers on MAAS.
type lab struct{ manifest string }

// It changes the simulated sites, so it has a sandbox of its own.
func TestLongAnImageGPUsAndMaasHardwareAreRehearsed(t *testing.T) {
	long(t)
	t.Parallel()
	l := &lab{}
	userOfNewSandbox(t, "hardware", "--maas-hosts", "6").live([]step{
		{"the doctor names what the sites lack, until the administrators have acted", l.prepare},
		{"the cluster boots from the image, and its machines get the hardware that they ask for", l.create},
		{"a fifth GPU worker waits for a device", l.exhaustGPUs},
		{"the MAAS workers keep off the GPU host, and to their architecture", l.exhaustHosts},
		{"deletion leaves nothing", l.remove},
	})
}

func (l *lab) write(u user) {
	d := u.draftOf(u.renderFlavor("proxmox-maas", "lab", "PROXMOX_TOKEN=$PROXMOX_POOL_TOKEN PROXMOX_SECRET=$PROXMOX_POOL_SECRET PROXMOX_POOL=kubernetes"))
	d.include("---\n" + proxmoxImage("noble", labImageURL, labImageChecksum, simproxmox.LocalDiskStorage, "lab-proxmox"))
	const vm, spec = "ProxmoxMachineTemplate", "spec.template.spec."
	plane := d.objects[d.index(vm, "lab-control-plane")].Object
	unstructured.RemoveNestedField(plane, "spec", "template", "spec", "templateID")
	unstructured.RemoveNestedField(plane, "spec", "template", "spec", "sourceNode")
	d.set(vm, "lab-control-plane", spec+"imageRef.name", "noble")
	d.set(vm, "lab-control-plane", spec+"pool", "kubernetes")

	d.duplicate(vm, "lab-control-plane", "lab-gpu")
	d.set(vm, "lab-gpu", spec+"machineType", "q35")
	d.set(vm, "lab-gpu", spec+"firmware", "uefi")
	d.set(vm, "lab-gpu", spec+"pciDevices", "[{mapping: gpu, pcie: true}]")
	d.duplicate("MachineDeployment", "lab-md-0", "lab-gpu")
	d.set("MachineDeployment", "lab-gpu", spec+"infrastructureRef.kind", vm)
	d.set("MachineDeployment", "lab-gpu", spec+"infrastructureRef.name", "lab-gpu")

	d.set("MaasMachineTemplate", "lab-md-0", spec+"notTags", "[gpu]")
	d.set("MaasMachineTemplate", "lab-md-0", spec+"kernel", "hwe-24.04")
	var objects []unstructured.Unstructured
	for _, object := range d.objects {
		objects = append(objects, *object)
	}
	manifest, err := capiyaml.FromUnstructured(objects)
	u.must(err)
	l.manifest = string(manifest)
}

func (l *lab) prepare(u user) {
	l.write(u)
	report, err := u.try(l.manifest, "nodeyard doctor -f -")
	if err == nil {
		u.Errorf("the doctor finds no fault:\n%s", report)
	}
	u.wantText(report, "Sys.AccessNetwork", `no tag "gpu"`)

	u.grant(slices.Concat(simproxmox.ImageACLs(), simproxmox.GPUACLs()))
	u.wantText(u.sh(`nodeyard sandbox proxmox add-image %s %s
		nodeyard sandbox proxmox add-template 9100 --host pve2
		nodeyard sandbox maas edit-host metal-01 --tag gpu
		nodeyard sandbox maas edit-host metal-01 metal-02 metal-03 metal-04 metal-05 --architecture arm64`, labImageURL, labImageChecksum),
		"Added template 9100 (ubuntu-2404-kube) on pve2, with its disk on shared.\nChanged metal-01.\n")
	if report, err = u.try(l.manifest, "nodeyard doctor -f -"); err != nil {
		u.Fatalf("%v\n%s", err, report)
	}
}

func (l *lab) create(u user) {
	u.apply(l.manifest)
	u.awaitAvailable("lab", 3)
	u.wantText(u.sh(`kubectl get maasmachinetemplate lab-md-0 -o jsonpath='{.status.nodeInfo.architecture}'`), "arm64")
	u.wantText(u.sh(`kubectl get proxmoxmachinetemplate lab-gpu -o jsonpath='{.status.capacity}'`), `/gpu":"1"`)
	u.Log("\n" + u.sh("kubectl get proxmoximages; nodeyard sandbox inventory"))
}

func (l *lab) exhaustGPUs(u user) {
	u.sh("kubectl scale machinedeployment lab-gpu --replicas 5")
	var hosts []string
	var waiting string
	u.await("four GPU workers to run, and one to wait", func() bool {
		hosts, waiting = nil, ""
		for _, m := range u.proxmoxMachines(client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: "lab-gpu"}) {
			if conditions.IsTrue(&m, infrav1.ReadyCondition) {
				hosts = append(hosts, m.Spec.Claim.Host)
			} else if conditions.GetReason(&m, infrav1.ReadyCondition) == m.KnownReason(infrav1.NoCapacityReason) {
				waiting = conditions.GetMessage(&m, infrav1.ReadyCondition)
			}
		}
		return len(hosts) >= 4 && waiting != ""
	})
	slices.Sort(hosts)
	u.wantText(fmt.Sprint(hosts), "[pve2 pve2 pve3 pve3]")
	u.wantText(waiting, "gpu")

	states := map[string]int{}
	for _, instance := range u.inventory().Instances {
		states[instance.State]++
	}
	if states["template"] < 2 || states["template"] > 3 {
		u.Errorf("want one template on each host that has a VM, got %v", states)
	}
}

func (l *lab) exhaustHosts(u user) {
	u.sh("kubectl scale machinedeployment lab-md-0 --replicas 5")
	var hosts []string
	var waiting string
	u.await("four MAAS workers to run, and one to wait", func() bool {
		hosts, waiting = nil, ""
		for _, m := range u.maasMachines() {
			if conditions.IsTrue(&m, infrav1.ReadyCondition) {
				hosts = append(hosts, m.Spec.SystemID)
			} else if conditions.GetReason(&m, infrav1.ReadyCondition) == m.KnownReason(infrav1.NoCapacityReason) {
				waiting = conditions.GetMessage(&m, infrav1.ReadyCondition)
			}
		}
		return len(hosts) >= 4 && waiting != ""
	})
	slices.Sort(hosts)
	u.wantText(fmt.Sprint(hosts), "[h00002 h00003 h00004 h00005]")
	u.wantText(waiting, "the architecture arm64 of the other machines")
}

func (l *lab) remove(u user) {
	u.sh("kubectl delete cluster lab --timeout %[1]s; kubectl delete proxmoximage noble --timeout %[1]s", patience)
	u.await("the hosts to be free", func() bool { return len(u.inventory().Instances) == 0 })
	if violations := u.inventory().Violations; len(violations) > 0 {
		u.Error(violations)
	}
}
