package lifecycle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const migrateCall = "POST qemu/migrate"

// mover is a machine on pve1 whose disks and ISO are on local storage, under the least privileges.
type mover struct {
	world.Machine
	w       *world.World
	p       *world.Proxmox
	cluster world.Cluster
}

// onProxmoxAgain can be called several times by one test.
func onProxmoxAgain(t *testing.T, prepare func(*world.Proxmox), test func(*world.World, *world.Proxmox)) {
	t.Helper()
	t.Run("", func(t *testing.T) { onProxmox(t, prepare, test) })
}

func withMover(t *testing.T, prepare func(*world.Proxmox), test func(mover)) {
	t.Helper()
	onProxmoxAgain(t, func(p *world.Proxmox) {
		withLocalStorageOnly(p)
		p.Token, p.Site.Delays.Migrate = pve.PoolToken, 20*time.Second
		if prepare != nil {
			prepare(p)
		}
	}, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		inPve1 := func(m *clusterv1.Machine) { m.Spec.FailureDomain = "pve1" }
		test(mover{cluster.NewMachineWith("worker", inPve1).AwaitRunning(), w, p, cluster})
	})
}

func withJoinedMover(t *testing.T, prepare func(*world.Proxmox), test func(mover)) {
	t.Helper()
	withMover(t, prepare, func(m mover) {
		awaitJoined(m.w, m.Machine)
		test(m)
	})
}

func (m mover) edit(change func(*pve.Site, *pve.VM)) {
	id := world.VMID(m.ID())
	m.p.Edit(func(site *pve.Site) { change(site, site.VMs[id]) })
}

func (m mover) start(to string) {
	m.w.T.Helper()
	want(m.w, "the request is taken", m.RequestMove(to), true)
}

// hang leaves the migration half done.
func (m mover) hang(to string) {
	m.w.T.Helper()
	m.p.AddFault(pve.Fault{Task: pve.TaskMigrate, Hang: true})
	m.start(to)
	m.w.Await("the lock", func() bool { return m.p.VMOf(m.Machine).Config["lock"] == "migrate" })
}

// ends waits for the end of the move, and requires that the machine stays Ready until then. It returns the message.
func (m mover) ends(stage infrav1.MoveStage, on string) string {
	m.w.T.Helper()
	m.w.Await("the end of the move", func() bool {
		if !conditions.IsTrue(m.Infra(), infrav1.ReadyCondition) && m.p.VMOf(m.Machine).Running {
			m.w.T.Fatalf("it is not Ready: %+v", m.Ready())
		}
		return !m.Infra().Binding().Claim.Move.UnderWay() && !conditions.Has(m.Infra(), infrav1.MovingCondition)
	})
	want(m.w, "the stage, with the message "+m.Move().Message, m.Move().Stage, stage)
	want(m.w, "the VM's host", m.p.VMOf(m.Machine).Host, on)
	want(m.w, "the claim's host", m.Infra().Binding().Claim.Host, on)
	return m.Move().Message
}

// wantUnharmed also deletes the machine, which must leave nothing.
func (m mover) wantUnharmed(calls int) {
	m.w.T.Helper()
	m.w.Pass(2 * m.w.SettleTime())
	want(m.w, "migrations asked for", m.w.CallsLike(migrateCall), calls)
	want(m.w, "starts", m.Starts(), 1)
	want(m.w, fmt.Sprint("what is held among ", m.p.Held()), len(m.p.Held()), 1)
	m.Delete().AwaitGone()
	want(m.w, "what is left", fmt.Sprint(m.p.Held()), "[]")
}

// doctorSays has the doctor look at the machine as it runs.
func (m mover) doctorSays() string {
	d, infra := newDraft(m.w), m.Infra()
	d.environment = m.p.Credentials(world.Server)
	infra.GetObjectKind().SetGroupVersionKind(infrav1.GroupVersion.WithKind("ProxmoxMachine"))
	document, err := yaml.Marshal(infra)
	m.w.Must(err)
	report, err := d.examineText(d.text() + fmt.Sprintf("---\n%s---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: worker}, spec: {clusterName: test, "+
		"infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: worker}}}\n", document))
	m.w.Must(err)
	return fmt.Sprint(report.Findings)
}

func (m mover) migrations() (count int) {
	for _, event := range m.w.Events() {
		count += strings.Count(event, "has migrated from")
	}
	return count
}

func TestProxmoxAVMMovesLiveWithItsLocalDisksAndAllThatNamesItsHostFollows(t *testing.T) {
	for _, version := range []int{8, 9} {
		withJoinedMover(t, func(p *world.Proxmox) {
			p.Site.Version, p.Site.Delays.Unlock = version, 15*time.Second
			p.Machine.ProxmoxHardware = infrav1.ProxmoxHardware{Firmware: infrav1.ProxmoxFirmwareUEFI, TPM: new(true), CPUType: "host"}
			p.Site.Grant(pve.PoolToken, pve.ACL{Path: "/vms", Privileges: []string{"VM.Config.HWType"}})
		}, func(m mover) {
			m.start("pve2")
			wantText(m.w, machineCondition(m.w, m.Machine, infrav1.MovingCondition, string(infrav1.MoveMigrating)), "From pve1 to pve2")
			m.ends(infrav1.MoveDone, "pve2")
			status, labels := m.Infra().SharedStatus(), m.Node().Labels
			want(m.w, "where it is said to be", fmt.Sprint(status.Instance.Host, " ", status.FailureDomain, " ", labels[corev1.LabelTopologyZone], " ",
				labels["topology.proxmox.sinextra.dev/node"]), "pve2 pve2 pve2 pve2")
			want(m.w, "the events", m.w.HasEvent("from pve1 to pve2: a test asks for it") && m.migrations() == 1 && !m.w.HasEvent("did not ask"), true)
			m.wantUnharmed(1)
		})
	}
}

func TestProxmoxAStoppedVMMovesAndStaysOff(t *testing.T) {
	withJoinedMover(t, func(p *world.Proxmox) { p.Machine.CPUType, p.Site.Host("pve2").Processor = "host", "Another CPU" }, func(m mover) {
		m.p.SetPower(m.ID(), false)
		m.start("pve2")
		m.ends(infrav1.MoveDone, "pve2")
		want(m.w, "it runs", m.p.VMOf(m.Machine).Running, false)
		m.wantUnharmed(1)
	})
}

func TestProxmoxAMoveWaitsUntilTheLocalISOIsGone(t *testing.T) {
	onProxmox(t, withLocalStorageOnly, func(w *world.World, p *world.Proxmox) {
		w.SetNodesJoin(false)
		m := mover{Machine: inFailureDomain(w.ReadyCluster().NewMachine("worker"), "pve1").AwaitRunning(), w: w, p: p}
		m.start("pve2")
		w.Pass(5 * time.Minute)
		want(w, "calls and ISOs", fmt.Sprint(w.CallsLike(migrateCall), isos(p)), "0 1")
		addNode(w, "worker", m.Infra().Binding().ProviderID)
		m.ends(infrav1.MoveDone, "pve2")
		m.wantUnharmed(1)
	})
}

func TestProxmoxWhatCannotMigrateIsNamedAndNeverSent(t *testing.T) {
	attach := func(storage string, owner int) func(*pve.Site, *pve.VM) {
		return func(site *pve.Site, vm *pve.VM) {
			vm.Config["scsi1"] = site.AddCSIVolume("pve1", storage, max(owner, vm.ID)).ID
		}
	}
	target := func(edit func(*pve.Host)) func(*pve.Site, *pve.VM) {
		return func(site *pve.Site, _ *pve.VM) { edit(site.Host("pve2")) }
	}
	withCPU := func(model string, edit func(*pve.Host)) func(*pve.Site, *pve.VM) {
		return func(site *pve.Site, vm *pve.VM) { vm.Config["cpu"] = model; edit(site.Host("pve2")) }
	}
	cases := []struct {
		says string
		edit func(*pve.Site, *pve.VM)
	}{
		{"PCI device of its host, in hostpci0", func(_ *pve.Site, vm *pve.VM) { vm.Config["hostpci0"] = "mapping=gpu" }},
		{"device of its host, in usb0", func(_ *pve.Site, vm *pve.VM) { vm.Pending = pve.Config{"usb0": "host=1-2"} }},
		{"scsi1 is a CSI volume on the local storage", attach(pve.LocalDiskStorage, 9999)},
		{"whose PersistentVolume is tied to pve1", attach(pve.LocalDiskStorage, 0)},
		{"sata1 is another VM's disk", func(site *pve.Site, vm *pve.VM) { site.AttachVolume(vm.ID, "sata1", pve.LocalDiskStorage, 123) }},
		{"holds an ISO on the local storage", func(_ *pve.Site, vm *pve.VM) { vm.Config["ide0"] = "local:iso/rescue.iso,media=cdrom" }},
		{"linked clone", func(_ *pve.Site, vm *pve.VM) {
			vm.Config["scsi0"] = fmt.Sprintf("%s:base-9000-disk-0/vm-%d-disk-0,size=40G", pve.LocalDiskStorage, vm.ID)
		}},
		{"snapshots on the local storage", func(_ *pve.Site, vm *pve.VM) { vm.Snapshots = map[string]pve.Config{"before": {}} }},
		{"pve2 lacks the storage local-lvm", func(site *pve.Site, _ *pve.VM) { site.Storage(pve.LocalDiskStorage).Hosts = []string{"pve1"} }},
		{"no active storage", func(site *pve.Site, _ *pve.VM) { site.Storage(pve.LocalDiskStorage).Offline = []string{"pve2"} }},
		{"no room for 40 GiB", func(site *pve.Site, _ *pve.VM) { s := site.Storage(pve.LocalDiskStorage); s.UsedGiB = s.SizeGiB - 39 }},
		{`needs the bridge "vmbr0"`, target(func(h *pve.Host) { h.Bridges = []string{"vmbr1"} })},
		{"pve2 is in HA maintenance", target(func(h *pve.Host) { h.Maintenance = true })},
		{"needs 2 cores, and pve2 has 1", target(func(h *pve.Host) { h.CPUs = 1 })},
		{"the processor of pve2 (Another CPU)", withCPU("host", func(h *pve.Host) { h.Processor = "Another CPU" })},
		{"x86-64-v3 needs avx2", withCPU("x86-64-v3", func(h *pve.Host) { h.MissingFlags = []string{"avx2"} })},
		{"replicated to pve3, and not to pve2", func(_ *pve.Site, vm *pve.VM) { vm.ReplicatedTo = []string{"pve3"} }},
		{"lacks VM.Migrate on /pool/", func(site *pve.Site, _ *pve.VM) { site.Revoke(pve.PoolToken, "VM.Migrate") }},
		{"would take vm:101 along", func(_ *pve.Site, vm *pve.VM) { vm.HA, vm.HATogether = "started", []int{101} }},
		{"keeps it away from pve2", func(_ *pve.Site, vm *pve.VM) { vm.HA, vm.HAApart = "started", []int{101} }},
	}
	for _, c := range cases {
		t.Run(c.says, func(t *testing.T) {
			withJoinedMover(t, nil, func(m mover) {
				m.p.CreateVM(pve.VMSpec{VMID: 101, Host: "pve2"})
				m.edit(c.edit)
				m.w.Restart()
				m.start("pve2")
				wantText(m.w, m.ends(infrav1.MoveFailed, "pve1"), c.says)
				want(m.w, "migrations asked for", m.w.CallsLike(migrateCall), 0)
			})
		})
	}
}

func TestProxmoxAVMMovesOnlyWhereItsSpecAllows(t *testing.T) {
	addresses := &infrav1.AddressRange{Addresses: []string{"198.18.80.10-198.18.80.20"}, Prefix: 24, Gateway: "198.18.80.1"}
	zones := func(ranged *infrav1.AddressRange) func(infrav1.Cluster) {
		return pveWith(func(s *pveSettings) {
			s.Zones = []infrav1.ProxmoxZone{{Zone: "a", Nodes: []string{"pve1"}}, {Zone: "b", Nodes: []string{"pve2", "pve3"}}}
			s.Zones[1].IPv4Config = ranged
		})
	}
	for _, c := range []struct {
		name, says string
		cluster    func(infrav1.Cluster)
		allowed    []string
	}{
		{"cp", "not among its allowedNodes", zones(nil), []string{"pve1"}},
		{"worker", "outside its failure domain a", zones(nil), nil},
		{"cp", "another range of addresses", zones(addresses), nil},
		{"cp", "", zones(nil), nil},
	} {
		onProxmoxAgain(t, nil, func(w *world.World, p *world.Proxmox) {
			machine := w.ReadyCluster(c.cluster).NewMachineWith(c.name, func(m *clusterv1.Machine) { m.Spec.FailureDomain = "a" }, onHosts(c.allowed...))
			m := mover{Machine: awaitJoined(w, machine), w: w, p: p}
			if m.start("pve2"); c.says != "" {
				wantText(w, m.ends(infrav1.MoveFailed, "pve1"), c.says)
				return
			}
			m.ends(infrav1.MoveDone, "pve2")
			want(w, "the zone", m.Node().Labels[corev1.LabelTopologyZone], "b")
		})
	}
}

func TestProxmoxALinkedCloneAndACSIVolumeMoveOnSharedStorageThatTheTokenNeedNotSee(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		p.Token, p.Machine.Full = pve.PoolToken, new(false)
		p.Site.Storages = append(p.Site.Storages, &pve.Storage{Name: "ceph", Type: "rbd", Content: []string{"images"}, Shared: true})
	}, func(w *world.World, p *world.Proxmox) {
		m := mover{Machine: awaitJoined(w, inFailureDomain(w.ReadyCluster().NewMachine("worker"), "pve1")), w: w, p: p}
		volume := addCSIVolume(p, "pve1", "ceph", 9999)
		setDrive(p, m.ID(), "scsi1", volume)
		m.start("pve3")
		m.ends(infrav1.MoveDone, "pve3")
		want(w, "the volume", p.VMOf(m.Machine).Config["scsi1"], volume)
	})
}

func TestProxmoxOneRequestStartsOneMigrationWhateverBecomesOfTheCall(t *testing.T) {
	for name, c := range map[string]struct {
		fault world.Fault
		stage infrav1.MoveStage
		on    string
	}{
		"the reply is lost":   {world.Fault{LoseReply: true}, infrav1.MoveDone, "pve2"},
		"a crash after it":    {world.Fault{Crash: true}, infrav1.MoveDone, "pve2"},
		"it arrives late":     {world.Fault{Late: 3 * time.Minute}, infrav1.MoveDone, "pve2"},
		"the request is lost": {world.Fault{Drop: true}, infrav1.MoveDropped, "pve1"},
		"a crash before it":   {world.Fault{Drop: true, Crash: true}, infrav1.MoveDropped, "pve1"},
	} {
		t.Run(name, func(t *testing.T) {
			withJoinedMover(t, nil, func(m mover) {
				m.w.InjectOnce(migrateCall, c.fault)
				m.start("pve2")
				m.ends(c.stage, c.on)
				m.wantUnharmed(1)
			})
		})
	}
}

func TestProxmoxAMoveThatIsTurnedAwayForNowIsSentAgain(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.w.InjectOnce(migrateCall, world.Fault{Before: func() { m.p.SetLock(world.VMID(m.ID()), "backup") }})
		m.start("pve2")
		m.w.Pass(3 * time.Minute)
		want(m.w, "the stage", m.Move().Stage, infrav1.MoveRequested)
		m.p.SetLock(world.VMID(m.ID()), "")
		m.ends(infrav1.MoveDone, "pve2")
		m.wantUnharmed(2)
	})
}

func TestProxmoxAFailedMigrationIsNotRepeatedAndLeavesTheVMRunning(t *testing.T) {
	for name, c := range map[string]struct {
		says   string
		fault  pve.Fault
		reply  world.Fault
		withHA bool
	}{
		"plainly":           {says: "No space left", fault: pve.Fault{Exit: "No space left on device"}},
		"with a lost reply": {says: "No space left", fault: pve.Fault{Exit: "No space left on device"}, reply: world.Fault{LoseReply: true}},
		"under HA":          {says: "No space left", fault: pve.Fault{Exit: "No space left on device"}, withHA: true},
	} {
		t.Run(name, func(t *testing.T) {
			withJoinedMover(t, nil, func(m mover) {
				c.fault.Task = pve.TaskMigrate
				m.p.AddFault(c.fault)
				m.p.SetHA(world.VMID(m.ID()), c.withHA)
				m.w.InjectOnce(migrateCall, c.reply)
				m.start("pve2")
				wantText(m.w, m.ends(infrav1.MoveFailed, "pve1"), c.says)
				want(m.w, "failures and the event", len(m.Move().Failures) == 1 && m.w.HasEvent("could not migrate from pve1 to pve2"), true)
				m.wantUnharmed(1)
			})
		})
	}
}

func TestProxmoxAMigrationThatNeverEndsIsLeftToAnAdministratorToStop(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.hang("pve2")
		awaitTask(m.w, m.Machine, "move")
		m.w.StopManager()
		m.w.Pass(4 * time.Hour)
		m.w.Restart()
		m.w.Await("the news", func() bool {
			return strings.Contains(world.Condition(m.Infra(), infrav1.MovingCondition).Message, "still being migrated after 4h0m0s")
		})
		m.p.StopMigration(world.VMID(m.ID()))
		wantText(m.w, m.ends(infrav1.MoveFailed, "pve1"), "interrupted by signal", "pve2 still has local-lvm:vm-"+m.ID()+"-disk-0", "pvesm free")
		want(m.w, "tasks that Nodeyard has stopped", m.w.CallsLike("DELETE tasks"), 0)
		wantText(m.w, m.doctorSays(), "pve2 has its disk local-lvm:vm-"+m.ID()+"-disk-0")
	})
}

func TestProxmoxHAMigratesAVMThatItManages(t *testing.T) {
	withJoinedMover(t, func(p *world.Proxmox) { p.Site.Delays.HA = time.Minute }, func(m mover) {
		m.p.SetHA(world.VMID(m.ID()), true)
		m.start("pve2")
		m.ends(infrav1.MoveDone, "pve2")
		want(m.w, "the lock", m.p.VMOf(m.Machine).Config["lock"], "")
		m.p.Edit(func(site *pve.Site) { site.Delays.HA = time.Hour })
		m.start("pve3")
		wantText(m.w, m.ends(infrav1.MoveFailed, "pve2"), "HA has not started the migration")
	})
}

func TestProxmoxATargetThatDiesHalfWayFailsTheMoveAndItsCopiesAreNamed(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.hang("pve2")
		m.p.SetHostDown("pve2", true)
		wantText(m.w, m.ends(infrav1.MoveFailed, "pve1"), "Broken pipe", "pve2 may still have copies", "pvesm list local-lvm --vmid "+m.ID())
		m.start("pve3")
		m.ends(infrav1.MoveDone, "pve3")
		want(m.w, "starts and failures", fmt.Sprint(m.Starts(), len(m.Move().Failures)), "1 0")
	})
}

func TestProxmoxASourceThatDiesHalfWayFailsTheMoveOnceItIsBack(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.hang("pve2")
		m.p.SetHostDown("pve1", true)
		m.w.Pass(20 * time.Minute)
		m.p.SetHostDown("pve1", false)
		wantText(m.w, m.ends(infrav1.MoveFailed, "pve1"), "`qm unlock "+m.ID()+"` on pve1", "pve2 still has local-lvm:vm-"+m.ID()+"-disk-0")
		want(m.w, "migrations asked for", m.w.CallsLike(migrateCall), 1)
	})
}

func TestProxmoxASourceThatDiesAfterTheSwitchEndsTheMoveWithAWarning(t *testing.T) {
	withJoinedMover(t, func(p *world.Proxmox) { p.Site.Delays.Unlock = time.Minute }, func(m mover) {
		m.start("pve2")
		m.w.Await("the switch", func() bool { return m.p.VMOf(m.Machine).Host == "pve2" })
		m.p.SetHostDown("pve1", true)
		wantText(m.w, m.ends(infrav1.MoveDone, "pve2"), "`qm unlock "+m.ID()+"` on pve2")
		want(m.w, "the warning", m.w.HasEvent("its migration did not end well"), true)
	})
}

func TestProxmoxAnAdministratorsMigrationIsToldAndOutdatesTheRequest(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		id := world.VMID(m.ID())
		m.p.MigrateVM(id, "pve2")
		m.w.Await("the event", func() bool { return m.w.HasEvent("has migrated from pve1 to pve2. Nodeyard did not ask for that") })
		m.w.InjectOnce(migrateCall, world.Fault{Before: func() { m.p.MigrateVM(id, "pve3") }})
		m.start("pve1")
		wantText(m.w, m.ends(infrav1.MoveDropped, "pve3"), "another host")
		want(m.w, "events", m.migrations(), 2)
		m.wantUnharmed(1)
	})
}

func TestProxmoxADeletionWaitsForAMigrationAndLeavesNothing(t *testing.T) {
	for _, fault := range []world.Fault{{}, {LoseReply: true}} {
		withJoinedMover(t, nil, func(m mover) {
			m.w.InjectOnce(migrateCall, fault)
			m.hang("pve2")
			m.Delete()
			m.w.Pass(2 * m.w.SettleTime())
			want(m.w, "it runs", m.p.VMOf(m.Machine).Running, true)
			m.p.ResumeTasks()
			m.AwaitGone()
			want(m.w, "what is left", fmt.Sprint(m.p.Held()), "[]")
		})
	}
}

func TestProxmoxADeletionThatIsStuckOrAbandonedEndsTheMove(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.edit(func(_ *pve.Site, vm *pve.VM) { vm.Config["protection"] = "1" })
		m.hang("pve2")
		m.Delete()
		m.p.ResumeTasks()
		m.w.Await("the end of the move", func() bool { return m.Move().Stage == infrav1.MoveDropped })
	})
	withJoinedMover(t, nil, func(m mover) {
		m.hang("pve2")
		awaitTask(m.w, m.Machine, "move")
		m.p.SetHostDown("pve1", true)
		m.w.Annotate(m.Infra(), infrav1.AbandonAnnotation, "true")
		m.Delete().AwaitGone()
		want(m.w, "the warning", m.w.HasEvent("was migrating to pve2, which may still have copies"), true)
	})
}

func TestProxmoxAnEvacuationReplacesNoVMForWhatAPersonCanRemove(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.edit(func(_ *pve.Site, vm *pve.VM) { vm.Snapshots = map[string]pve.Config{"nightly": {}} })
		maintenance := &infrav1.HostMaintenance{Spec: infrav1.HostMaintenanceSpec{Backend: "proxmox", Host: "pve1", Mode: infrav1.HostEvacuate}}
		maintenance.Name = "pve1"
		m.w.Must(m.w.Kube.Create(m.w.T.Context(), maintenance))
		m.w.Await("the plan", func() bool {
			m.w.Must(m.w.Kube.Get(m.w.T.Context(), client.ObjectKeyFromObject(maintenance), maintenance))
			return len(maintenance.Status.Machines) > 0
		})
		// A replacement would be blocked too, but for the Machine's lack of an owner.
		step := maintenance.Status.Machines[0]
		want(m.w, step.Message, step.Action == infrav1.HostActionBlocked && strings.HasSuffix(step.Message, "delete them, or have the machine replaced"), true)
	})
}

func TestProxmoxARebootWaitsForAMigrationAndOutdatesARequest(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.AwaitLinked()
		m.hang("pve2")
		m.Hang(infrav1.RemediationStrategy{})
		m.w.Await("the request", func() bool { return m.Infra().Binding().Claim.Reboot.UnderWay() })
		m.w.Pass(15 * time.Minute)
		want(m.w, "it is handed back", m.HandedBack(), false)
		m.p.ResumeTasks()
		m.w.Await("the reboot", func() bool { return !m.Infra().Binding().Claim.Reboot.UnderWay() })
		want(m.w, "the move and the starts", fmt.Sprint(m.Move().Stage, m.Starts()), "Done2")
	})
	withJoinedMover(t, nil, func(m mover) {
		m.AwaitLinked()
		m.p.SetLock(world.VMID(m.ID()), "backup")
		m.start("pve2")
		m.Hang(infrav1.RemediationStrategy{})
		wantText(m.w, m.ends(infrav1.MoveDropped, "pve1"), "rebooted")
		want(m.w, "another request is taken", m.RequestMove("pve2"), false)
	})
}

func TestProxmoxAMigrationGoesOnThroughAPauseAndIntoAnotherManagementCluster(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.hang("pve2")
		awaitTask(m.w, m.Machine, "move")
		m.cluster.SetPaused(true)
		m.w.Await("the way to be free for clusterctl", func() bool { return len(m.Infra().GetAnnotations()) == 0 })
		m.w.RestoreFrom(slices.DeleteFunc(m.w.Objects(), func(o client.Object) bool { return o.GetNamespace() == "" }))
		m.w.Restart()
		m.p.ResumeTasks()
		m.w.Pass(time.Hour)
		m.cluster.SetPaused(false)
		m.w.Await("the status", func() bool { return conditions.IsTrue(m.Infra(), infrav1.ReadyCondition) })
		m.ends(infrav1.MoveDone, "pve2")
		m.wantUnharmed(1)
	})
}

func TestProxmoxAnOldBackupMovesNothing(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		m.w.StopManager()
		m.start("pve2")
		backups := [][]client.Object{m.w.Objects()}
		m.w.InjectOnce(migrateCall, world.Fault{Before: func() { backups = append(backups, m.w.Objects()) }})
		m.w.Restart()
		m.ends(infrav1.MoveDone, "pve2")
		m.w.Pass(driver.MoveRequestTime)
		m.p.MigrateVM(world.VMID(m.ID()), "pve1")
		want(m.w, "backups", len(backups), 2)
		for _, backup := range backups {
			m.w.RestoreFrom(backup)
			m.w.Restart()
			m.w.Await("the status", func() bool { return conditions.IsTrue(m.Infra(), infrav1.ReadyCondition) })
			m.ends(infrav1.MoveDropped, "pve1")
		}
		m.wantUnharmed(1)
	})
}

func TestProxmoxOnlyARequestThatHasNotStartedCanBeWithdrawn(t *testing.T) {
	withJoinedMover(t, nil, func(m mover) {
		withdraw := func() (withdrawn bool) {
			world.Edit(m.w, m.Infra(), func(i infrav1.Machine) {
				withdrawn = lifecycle.WithdrawMove(i.Binding().Claim, "no need", metav1.Now())
			})
			return withdrawn
		}
		// It comes between the proposal and its record.
		m.w.InjectAt(1, func(write world.Write) bool { return strings.HasPrefix(write.What, "patch ProxmoxMachine") }, world.Fault{Before: func() { withdraw() }})
		m.start("pve2")
		m.ends(infrav1.MoveDropped, "pve1")
		m.hang("pve3")
		want(m.w, "it is withdrawn", withdraw(), false)
		m.p.ResumeTasks()
		m.ends(infrav1.MoveDone, "pve3")
		m.wantUnharmed(1)
	})
}

func TestProxmoxAMoveIsLoadOnItsTarget(t *testing.T) {
	withJoinedMover(t, func(p *world.Proxmox) { h := p.Site.Host("pve2"); h.MemoryMiB = h.OwnMiB + 4096 + 1024 }, func(m mover) {
		m.hang("pve2")
		other := m.cluster.NewMachine("other", onHosts("pve2"))
		other.AwaitReason(infrav1.NoCapacityReason)
		m.p.SetHostDown("pve2", true)
		m.ends(infrav1.MoveFailed, "pve1")
		m.p.SetHostDown("pve2", false)
		other.AwaitRunning()
	})
}

func TestProxmoxDoctorNamesThePrivilegeThatAnEvacuationNeeds(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) {
		p.Token = pve.PoolToken
		p.Site.Revoke(pve.PoolToken, "VM.Migrate")
	}, func(w *world.World, _ *world.Proxmox) {
		wantText(w, newDraft(w, 1).told(doctor.Warning), "no host can be evacuated", "lacks VM.Migrate on /pool/")
	})
}
