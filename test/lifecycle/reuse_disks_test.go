package lifecycle_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestMaasWipesTheDataDisksThatItListsAtEachDeployment(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, rig *world.Maas) {
		group := w.ReadyCluster().NewGroup("plain", 1, false)
		first := group.Add("first").AwaitRunning()
		id, data := first.ID(), rig.Data(first.ID())
		group.Remove(first)
		want(w, "the data after a release", rig.Data(id), data)
		group.Add("second").AwaitRunning()
		want(w, "the data is the same", rig.Data(id) == data, false)
	})
}

func TestMaasHostReuseTakesNoHostWhoseDataDisksAreListed(t *testing.T) {
	onMaas(t, 1, nil, func(w *world.World, rig *world.Maas) {
		m := w.ReadyCluster().NewGroup("storage", 1, true).Add("first")
		wantText(w, m.AwaitReason(infrav1.NoCapacityReason), "sdb, sdc", "remove those disks", simmaas.WipeTag)
		wantInstances(w)
		rig.EditHost(rig.IDs()[0], func(h *simmaas.Host) { h.DisksTagged = true })
		want(w, "the default erasure", m.AwaitRunning().Infra().Binding().Claim.DefaultErase, string(infrav1.MaasDiskEraseNone))
	})
}

func TestMaasDeploysAKeptHostOnlyOnceItsDataIsSafe(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil, mend func(rig *world.Maas, id string)
		told        string
	}{
		"its disks are listed": {
			func(rig *world.Maas, id string) { rig.EditHost(id, func(h *simmaas.Host) { h.DisksUnlisted = false }) },
			func(rig *world.Maas, id string) {
				rig.ReleaseAsAdmin(id)
				rig.EditHost(id, func(h *simmaas.Host) { h.DisksUnlisted = true })
			},
			"release it in MAAS without erasing, and then remove those disks",
		},
		"the site forces erasing": {
			func(rig *world.Maas, _ string) { rig.Edit(func(site *simmaas.Site) { site.ForceErase = true }) },
			func(rig *world.Maas, _ string) { rig.Edit(func(site *simmaas.Site) { site.ForceErase = false }) },
			"turn off the MAAS setting enable_disk_erasing_on_release",
		},
		// A release by hand, which the listed disks call for, would erase them.
		"both": {
			func(rig *world.Maas, id string) {
				rig.Edit(func(site *simmaas.Site) { site.ForceErase, site.Host(id).DisksUnlisted = true, false })
			},
			func(rig *world.Maas, id string) {
				rig.Edit(func(site *simmaas.Site) { site.ForceErase, site.Host(id).DisksUnlisted = false, true })
			},
			"turn off the MAAS setting enable_disk_erasing_on_release",
		},
		"it is broken": {
			func(rig *world.Maas, id string) { rig.Do(simmaas.AdminKey, id, "mark_broken", url.Values{}) },
			func(rig *world.Maas, id string) {
				rig.Do(simmaas.AdminKey, id, "mark_fixed", url.Values{})
				rig.ReleaseAsAdmin(id)
			},
			"marked broken",
		},
		"it is switched on": {
			func(rig *world.Maas, id string) { rig.Do(simmaas.AdminKey, id, "power_on", url.Values{}) },
			func(rig *world.Maas, id string) { rig.Do(simmaas.AdminKey, id, "power_off", url.Values{}) },
			"someone has switched it on",
		},
		"it no longer fits": {
			func(rig *world.Maas, id string) { rig.EditHost(id, func(h *simmaas.Host) { h.CPUs = 1 }) },
			func(rig *world.Maas, id string) { rig.EditHost(id, func(h *simmaas.Host) { h.CPUs = 8 }) },
			"2 CPU cores",
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig := world.NewStorageMaas(2, 7)
			world.Run(t, rig, func(w *world.World) {
				s := newStorage(w, rig, 1, true)
				s.Remove(s.machines[0])
				c.spoil(rig, s.places[0].id)
				next := s.add()
				wantText(w, next.AwaitReason(infrav1.KeptHostUnavailableReason), c.told)
				s.wantKeptForLong(1)
				c.mend(rig, s.places[0].id)
				s.succeed(0, next)
			})
		})
	}
}

func TestMaasDisksThatAreListedAfterThePickAreNotWiped(t *testing.T) {
	rig := world.NewStorageMaas(2, 7)
	world.Run(t, rig, func(w *world.World) {
		s := newStorage(w, rig, 1, true)
		s.Remove(s.machines[0])
		w.InjectOnce("op=allocate", world.Fault{Before: func() { rig.EditHost(s.places[0].id, func(h *simmaas.Host) { h.DisksUnlisted = false }) }})
		wantText(w, s.add().AwaitReason(infrav1.MisconfiguredReason), "is not deployed, because MAAS lists its disks")
		want(w, "the data", rig.Data(s.places[0].id), s.places[0].data)
	})
}

func TestHivelocityCannotKeepDataIfAReloadWipesAllDisks(t *testing.T) {
	rig := world.NewHivelocity(2)
	rig.Site.Quirks.ReloadWipesAllDisks = true
	world.Run(t, rig, func(w *world.World) {
		s := newStorage(w, rig, 1, true)
		s.Remove(s.machines[0])
		now := s.placeOf(s.add().AwaitRunning())
		want(w, "the Node", now.node, s.places[0].node)
		want(w, "the data is the same", now.data == s.places[0].data, false)

		d := newDraft(w, 1)
		world.SetHostReuse(d.machine, true)
		wantText(w, d.told(doctor.Warning), "Hivelocity does not document whether a reload spares the other disks")
	})
}

func TestTheDoctorKnowsWhatHostReuseNeeds(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, rig *world.Maas) {
		a := newApplied(w, 2)
		reuse := append([]string{"      minMemory:", "      hostReuse: true\n      minMemory:"}, renamed...)
		wantText(w, a.edited(reuse...), "Fault [MachineDeployment default/md-0]: a rollout would never start", "set maxSurge to 0")
		change := strings.NewReplacer(append(reuse, "  replicas: 2\n", deleteFirst)...).Replace(a.text)
		env, b := w.ManagerEnv(nil), rig.Backend()
		env.Reader = a.kube
		report, err := doctor.FilesOver(w.T.Context(), []manifest.File{{Name: "change.yaml", Content: []byte(change)}}, a.kube, manager.Served{b.Machine.Name, b.Cluster.Name}, env, "default")
		w.Must(err)
		want(w, "with no spare host", summary(report), "Replace 2 [a b]: the machine template changes\n")
		wantText(w, fmt.Sprint(report.Findings), "will wait for a person, because MAAS lists its disks sdb")

		d := newDraft(w, 1)
		world.SetHostReuse(d.machine, true)
		rig.Edit(func(site *simmaas.Site) { site.ForceErase = true })
		wantText(w, d.told(doctor.Fault), "MAAS erases all disks on every release")
	})
}
