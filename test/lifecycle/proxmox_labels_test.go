package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const (
	csiRegionLabel = "topology.proxmox.sinextra.dev/region"
	csiHostLabel   = "topology.proxmox.sinextra.dev/node"
)

// wantTopology takes the standard region, the driver's, the standard zone and the driver's host. A dash is a missing label.
func wantTopology(w *world.World, m world.Machine, wanted string) {
	w.T.Helper()
	w.Pass(2*w.Options.Accounts.RestInterval + time.Minute)
	var got []string
	for _, key := range []string{corev1.LabelTopologyRegion, csiRegionLabel, corev1.LabelTopologyZone, csiHostLabel} {
		value, has := m.Node().Labels[key]
		if !has {
			value = "-"
		}
		got = append(got, value)
	}
	want(w, "the labels", strings.Join(got, " "), wanted)
}

func installProxmoxCSI(w *world.World) *storagev1.CSIDriver {
	w.T.Helper()
	driver := &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: "csi.proxmox.sinextra.dev"}}
	w.Must(w.Workload.Create(w.T.Context(), driver))
	return driver
}

func relabel(w *world.World, m world.Machine, key, value string) {
	w.T.Helper()
	editNodeOf(w, m, func(n *corev1.Node) {
		if n.Labels[key] = value; value == "" {
			delete(n.Labels, key)
		}
	})
}

func clusterStatusReads(w *world.World) int {
	return len(slices.DeleteFunc(w.Requests(), func(r world.Request) bool { return !strings.HasSuffix(r.URL.Path, "/cluster/status") }))
}

func TestProxmoxANodesLabelsFollowAMigration(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", onHosts("pve1")))
		wantTopology(w, machine, "simulated simulated pve1 pve1")
		p.MigrateVM(world.VMID(machine.ID()), "pve2")
		wantTopology(w, machine, "simulated simulated pve2 pve2")

		w.StopManager()
		p.MigrateVM(world.VMID(machine.ID()), "pve3")
		w.Restart()
		wantTopology(w, machine, "simulated simulated pve3 pve3")
		reads := clusterStatusReads(w)
		wantNodeAtRest(w, machine)
		want(w, "reads of the cluster's name at rest", clusterStatusReads(w)-reads, 0)
	})
}

func TestProxmoxTheZoneLabelIsTheHostWhereTheCSIDriverIsInstalled(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster(pveWith(func(s *pveSettings) {
			s.Region, s.Zones = "Region-1", []infrav1.ProxmoxZone{{Zone: "east", Nodes: []string{"pve1"}}, {Zone: "west", Nodes: []string{"pve2"}}}
		}))
		machine := awaitJoined(w, cluster.NewMachine("worker", onHosts("pve1")))
		wantTopology(w, machine, "Region-1 Region-1 east pve1")
		// A kubelet refuses a driver that reports the zone pve1 while the label says east.
		driver := installProxmoxCSI(w)
		wantTopology(w, machine, "Region-1 Region-1 pve1 pve1")
		p.MigrateVM(world.VMID(machine.ID()), "pve2")
		wantTopology(w, machine, "Region-1 Region-1 pve2 pve2")
		want(w, "the failure domain's label", machine.Node().Labels["nodeyard.io/failure-domain"], "west")
		w.Must(w.Workload.Delete(w.T.Context(), driver))
		wantTopology(w, machine, "Region-1 Region-1 west pve2")
		p.MigrateVM(world.VMID(machine.ID()), "pve3")
		wantTopology(w, machine, "Region-1 Region-1 pve3 pve3")
		want(w, "the label outside the zones", machine.Node().Labels["nodeyard.io/failure-domain"], "")
	})
}

func TestProxmoxSomeoneElsesLabelIsNeitherChangedNorContradicted(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", onHosts("pve1")))
		// The driver prefers its own label, so ours would take the place of the region that the user chose.
		relabel(w, machine, corev1.LabelTopologyRegion, "theirs")
		wantTopology(w, machine, "theirs - pve1 pve1")
		relabel(w, machine, corev1.LabelTopologyZone, "rack")
		wantTopology(w, machine, "theirs - rack pve1")
		relabel(w, machine, corev1.LabelTopologyZone, "pve1")
		p.MigrateVM(world.VMID(machine.ID()), "pve2")
		wantTopology(w, machine, "theirs - pve1 pve2")
		installProxmoxCSI(w)
		wantTopology(w, machine, "theirs - pve1 -")
		wantNodeAtRest(w, machine)

		relabel(w, machine, corev1.LabelTopologyRegion, "")
		relabel(w, machine, corev1.LabelTopologyZone, "")
		wantTopology(w, machine, "simulated simulated pve2 pve2")
	})
}

func TestProxmoxAZoneLabelOfAnEarlierReleaseComesToFollowTheVM(t *testing.T) {
	for writer, wanted := range map[string]string{"nodeyard-manager": "pve2", "kubelet": "pve1", "nodeyard-manager kubectl": "pve1", "": "pve1"} {
		t.Run(writer, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
				machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker", onHosts("pve1")))
				w.StopManager()
				editNodeOf(w, machine, func(n *corev1.Node) {
					n.Annotations, n.Labels = nil, map[string]string{corev1.LabelTopologyZone: "pve1"}
					for manager := range strings.FieldsSeq(writer) {
						fields := metav1.NewFieldsV1(`{"f:metadata":{"f:labels":{"f:topology.kubernetes.io/zone":{}}}}`)
						n.ManagedFields = append(n.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: fields})
					}
				})
				p.MigrateVM(world.VMID(machine.ID()), "pve2")
				w.Restart()
				wantTopology(w, machine, fmt.Sprintf("simulated simulated %s pve2", wanted))
				w.Restart()
				wantNodeAtRest(w, machine)
				want(w, "reads past the cache", w.UncachedWorkloadReads(), 1)
			})
		})
	}
}

func TestProxmoxALoneHostIsItsOwnRegionAndItsNodesKeepThat(t *testing.T) {
	var others []*pve.Host
	onProxmox(t, func(p *world.Proxmox) { p.Site.Hosts, others = p.Site.Hosts[:1:1], p.Site.Hosts[1:] }, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		old := awaitJoined(w, cluster.NewMachine("old"))
		wantTopology(w, old, "pve1 pve1 pve1 pve1")

		// Its volumes are tied to the region, so it must outlast the founding of a cluster.
		p.Edit(func(site *pve.Site) { site.Hosts = append(site.Hosts, others...) })
		wantTopology(w, old, "pve1 pve1 pve1 pve1")
		young := awaitJoined(w, cluster.NewMachine("young", onHosts("pve2")))
		wantTopology(w, young, "pve1 pve1 pve2 pve2")

		world.Edit(w, cluster.Infra(), pveWith(func(s *pveSettings) { s.Region = "lab" }))
		wantTopology(w, young, "lab lab pve2 pve2")
	})
}

func TestProxmoxANewNodeGetsTheRegionThatAUserGaveTheOthers(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		old := awaitJoined(w, cluster.NewMachine("old", onHosts("pve1")))
		relabel(w, old, corev1.LabelTopologyRegion, "homelab")
		wantTopology(w, old, "homelab - pve1 pve1")
		wantTopology(w, awaitJoined(w, cluster.NewMachine("young", onHosts("pve2"))), "homelab homelab pve2 pve2")
	})
}

func TestProxmoxTheMetaDataHasTheDefaultRegion(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker")
		setBootstrapText(w, "worker", "## template: jinja\n#cloud-config\nruncmd: ['echo {{ ds.meta_data.region }}']\n")
		machine.AwaitRunning()
		want(w, "the region", w.LastBoot().MetaData["region"], "simulated")
	})
}

func TestProxmoxATemplateWithoutASourceSaysSo(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.ReadyCluster()
		template := &infrav1.ProxmoxMachineTemplate{}
		addTemplate(w, "incomplete", template)
		_, message := shapeOf(w, template, infrav1.CapacityUnknownReason)
		wantText(w, message, "names no VM template", "ClusterClass")
	})
}

func TestProxmoxTheReleaseOfAProtectedOrphanSaysThatItRuns(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		machine := awaitJoined(w, w.ReadyCluster().NewMachine("worker"))
		p.Edit(func(site *pve.Site) { site.VMs[world.VMID(machine.ID())].Config["protection"] = "1" })
		name := abandon(w, machine)
		w.Pass(time.Minute)
		found := findOrphans(w)
		chosen, err := found.Choose([]string{name})
		w.Must(err)
		var told []string
		err = found.finder.Release(w.T.Context(), found.Result, chosen[0], func(state string) { told = append(told, state) })
		wantText(w, fmt.Sprint(err), "is protected")
		want(w, "the states", fmt.Sprint(told), "[running]")
	})
}
