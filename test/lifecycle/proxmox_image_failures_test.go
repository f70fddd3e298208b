package lifecycle_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestImageThatCannotBeImportedSaysWhyAndLeavesNothing(t *testing.T) {
	file := func(site *pve.Site) *pve.Image { return site.Images[pve.DefaultImageURL] }
	once := func(task, exit string) func(*pve.Site, bool) {
		return func(site *pve.Site, broken bool) {
			if site.Faults = nil; broken {
				site.Faults = []pve.Fault{{Task: task, Times: -1, Exit: exit}}
			}
		}
	}
	choose := func(broken bool, bad, good string) string { return map[bool]string{true: bad, false: good}[broken] }
	for name, c := range map[string]struct {
		set  func(site *pve.Site, broken bool)
		told []string
	}{
		"another file": {func(s *pve.Site, broken bool) { file(s).Content = choose(broken, "other", pve.DefaultImageURL) }, []string{"has the checksum sha256:", "not spec.checksum"}},
		"compressed":   {func(s *pve.Site, broken bool) { file(s).Format = choose(broken, "xz", "qcow2") }, []string{"as a qcow2 disk (Image is not in qcow2 format)", "unpack it"}},
		"404":          {func(s *pve.Site, broken bool) { file(s).Status = map[bool]int{true: 404}[broken] }, []string{"ERROR 404", "check spec.url"}},
		"no room for the file": {func(s *pve.Site, broken bool) {
			for _, name := range []string{pve.LocalISOStorage, pve.SharedStorage} {
				s.Storage(name).UsedGiB = map[bool]int64{true: s.Storage(name).SizeGiB - 1}[broken]
			}
		}, []string{"has no room for the image", "free some space"}},
		"no room for the disk": {func(s *pve.Site, broken bool) {
			s.Storage(pve.LocalDiskStorage).UsedGiB = map[bool]int64{true: s.Storage(pve.LocalDiskStorage).SizeGiB - 1}[broken]
		}, []string{"local-lvm on pve2 has no room", "free some space"}},
		"creation":   {once(pve.TaskCreate, "it broke"), []string{`"create"`, "it broke"}},
		"conversion": {once(pve.TaskTemplate, "it broke"), []string{`"make-template"`, "it broke"}},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { withImageToken(p); c.set(p.Site, true) }, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				image, machine := cluster.NewImage("ubuntu", pve.LocalDiskStorage), cluster.NewMachine("worker", fromUbuntu, onHosts("pve2"))
				wantText(w, image.AwaitReason(infrav1.ImportFailedReason), c.told...)
				wantText(w, machine.AwaitReason(infrav1.NoCapacityReason), c.told...)
				w.Await("the clearing up", func() bool { return image.Get().Status.Summary == "pve2: Failed" })
				wantEmptySite(w, p)
				w.Pass(10 * time.Minute)
				want(w, fmt.Sprint(len(p.Downloads()), " downloads in ten minutes are few"), len(p.Downloads()) <= 4, true)
				want(w, "a full storage is not filled again", !strings.HasPrefix(name, "no room for the disk") || len(p.Downloads()) == 1, true)
				p.Edit(func(site *pve.Site) { c.set(site, false) })
				wantFirstVM(w, machine)
				want(w, "failures", len(image.Get().Spec.Claim.Failures), 0)
			})
		})
	}
}

func TestImageWithAWrongChecksumIsDownloadedOnceAndWorksAsSoonAsThatIsCorrected(t *testing.T) {
	for _, storage := range []string{pve.LocalDiskStorage, pve.SharedStorage} {
		t.Run(storage, func(t *testing.T) {
			onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				image := cluster.NewImage("ubuntu", storage, func(s *imageSettings) { s.Checksum = strings.Repeat("0", 64) })
				machine := cluster.NewMachine("worker", fromUbuntu)
				wantText(w, image.AwaitReason(infrav1.ImportFailedReason), "checksum")
				w.Pass(9 * time.Minute)
				want(w, "downloads", len(p.Downloads()), 1)
				wantText(w, image.AwaitReason(infrav1.ImportFailedReason), "The next try is at")

				corrected := time.Now()
				image.Edit(func(s *imageSettings) { s.Checksum = strings.ToUpper(p.Site.Images[s.URL].Checksum("sha512")) })
				image.AwaitReason(infrav1.ImportingReason)
				want(w, "it went on at once", time.Since(corrected) < 2*time.Second, true)
				wantFirstVM(w, machine)
			})
		})
	}
}

func TestImageWhoseSpecChangesDuringTheDownloadNeverServesTheOldFile(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
		const other = "https://images.example.com/flatcar.img"
		var sum string
		p.Edit(func(site *pve.Site) { sum = site.AddImage(other).Checksum("sha256") })
		image := w.ReadyCluster().NewImage("ubuntu", pve.SharedStorage)
		awaitCopies(w, image, "%")
		image.Edit(func(s *imageSettings) { s.URL, s.Checksum = other, sum })
		image.AwaitReason(infrav1.ReadyReason)
		wantText(w, templateOf(p, image).Config["description"], sum)
		want(w, "the last download", p.Downloads()[len(p.Downloads())-1].URL, other)
		want(w, fmt.Sprint("what is held among ", p.Held()), len(p.Held()), 1)
	})
}

func TestImageADownloadThatHangsIsCancelled(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Site.Delays.Download = 100 * time.Hour }, func(w *world.World, p *world.Proxmox) {
		// The timeout must also hold for a task whose name never arrived.
		w.InjectOnce("download-url", world.Fault{LoseReply: true})
		image := w.ReadyCluster().NewImage("ubuntu", pve.SharedStorage, func(s *imageSettings) { s.DownloadTimeout = &metav1.Duration{Duration: 10 * time.Minute} })
		w.Await("the failure", func() bool { return w.HasEvent("raise spec.downloadTimeout") })
		awaitCopies(w, image, "pve2: Downloading")
		deleted := time.Now()
		image.Delete().AwaitGone()
		want(w, "it went at once", time.Since(deleted) < time.Minute, true)
		wantEmptySite(w, p)
		want(w, "partial files", len(p.Site.StrayDownloads), 0)
	})
}

func TestImageIsRefusedBeforeAnythingIsDownloaded(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*world.Proxmox)
		edit    func(*imageSettings)
		reason  string
		told    []string
	}{
		"privileges": {withPoolToken, func(*imageSettings) {}, infrav1.ImportFailedReason, []string{"Sys.AccessNetwork on /nodes/pve1", "VM.Config.HWType on /pool/kubernetes"}},
		"storage":    {nil, func(s *imageSettings) { s.Storage = "ceph" }, infrav1.MisconfiguredReason, []string{`no storage "ceph"`, "local-lvm, shared"}},
		"download storage": {nil, func(s *imageSettings) { s.DownloadStorage = pve.LocalDiskStorage }, infrav1.ImportFailedReason,
			[]string{`"local-lvm" for the content "import"`}},
		"no storage for imports": {func(p *world.Proxmox) {
			for _, storage := range p.Site.Storages {
				storage.Content = slices.DeleteFunc(storage.Content, func(content string) bool { return content == "import" })
			}
		}, func(*imageSettings) {}, infrav1.ImportFailedReason, []string{"pvesm add dir"}},
		"pool": {nil, func(s *imageSettings) { s.Pool = "other" }, infrav1.ImportFailedReason, []string{`no pool "other"`}},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, c.prepare, func(w *world.World, _ *world.Proxmox) {
				check := untouched(w)
				wantText(w, w.ReadyCluster().NewImage("ubuntu", pve.SharedStorage, c.edit).AwaitReason(c.reason), c.told...)
				writes := len(w.Writes())
				w.Pass(10 * time.Minute)
				want(w, "further writes", len(w.Writes()), writes)
				check()
			})
		})
	}
}

func TestImageAHostThatCannotGetItsCopyHoldsUpNoMachine(t *testing.T) {
	for _, storage := range []string{pve.LocalDiskStorage, pve.SharedStorage} {
		for name, strike := range map[string]func(*world.Proxmox){
			"dead": func(p *world.Proxmox) { p.SetHostDown("pve1", true) },
			"broken": func(p *world.Proxmox) {
				p.AddFault(pve.Fault{Task: pve.TaskCreate, Host: "pve1", Times: -1, Exit: "it broke"})
			},
		} {
			t.Run(storage+"/"+name, func(t *testing.T) {
				onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
					cluster := w.ReadyCluster()
					image, machines := cluster.NewImage("ubuntu", storage), newMachines(cluster, "worker", 3, fromUbuntu)
					awaitCopies(w, image, "pve1: Downloading")
					strike(p)
					awaitAllRunning(machines)
					for _, m := range machines {
						want(w, "failed attempts", len(m.Infra().Binding().Claim.FailedAttempts), 0)
						m.Delete().AwaitGone()
					}
					if image.Delete(); name == "dead" {
						w.Await("only pve1 to be left", func() bool { return image.Get().Status.Summary == "pve1: Removing" })
						wantText(w, image.AwaitReason(infrav1.DeletionBlockedReason), "pve1 is offline", infrav1.AbandonAnnotation)
						p.SetHostDown("pve1", false)
					}
					image.AwaitGone()
					wantEmptySite(w, p)
				})
			})
		}
	}
}

func TestImageOnSharedStorageOutlivesTheHostOfItsTemplate(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.SharedStorage)
		image.AwaitReason(infrav1.ReadyReason)
		p.SetHostDown("pve1", true)
		awaitCopies(w, image, "pve1: Unavailable")
		w.Pass(time.Hour)
		want(w, "downloads while no machine needs one", downloadHosts(p), "pve1")
		wantFirstVM(w, cluster.NewMachine("worker", fromUbuntu))
		want(w, "downloads", len(p.Downloads()), 2)
	})
}

func TestImageAnImportThatAHostsRestartKilledLeavesNoDisk(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { withImageToken(p); p.Site.Delays.Copy = time.Minute }, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		cluster.NewImage("ubuntu", pve.LocalDiskStorage)
		machine := cluster.NewMachine("worker", fromUbuntu, onHosts("pve2"))
		w.Await("the import", func() bool { return w.CallsLike("POST qemu/config") > 0 })
		w.Pass(20 * time.Second)
		p.SetHostDown("pve2", true)
		w.Pass(time.Minute)
		p.SetHostDown("pve2", false)
		awaitJoined(w, machine)
		want(w, "an event", w.HasEvent("did not finish"), true)
		want(w, fmt.Sprint("what is held among ", p.Held()), len(p.Held()), 2)
	})
}

func TestImageATemplateThatSomeoneDestroyedOrUnmarkedIsMadeAgain(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
		image := w.ReadyCluster().NewImage("ubuntu", pve.SharedStorage)
		image.AwaitReason(infrav1.ReadyReason)
		p.DestroyVM(templateOf(p, image).ID)
		image.AwaitReason(infrav1.ImportingReason)
		image.AwaitReason(infrav1.ReadyReason)
		want(w, "an event", w.HasEvent("CopyLost"), true)

		theirs := templateOf(p, image).ID
		p.Edit(func(site *pve.Site) { site.VMs[theirs].Config["description"] = "mine now" })
		image.Delete().AwaitGone()
		vm, _ := p.VM(theirs)
		want(w, "it has its disk", vm.Config["scsi0"] != "", true)
	})
}

func TestImageAStrangerWhoTakesTheVMIDCostsNoSecondDownload(t *testing.T) {
	onEachProxmox(t, 1, func(w *world.World, p *world.Proxmox) {
		p.Edit(func(site *pve.Site) { site.Grant(pve.PoolToken, pve.ImageACLs()...) })
		image := w.ReadyCluster().NewImage("ubuntu", pve.SharedStorage)
		awaitCopies(w, image, "Downloading")
		id := world.VMID(image.Get().Spec.Claim.Copies[0].ID)
		w.InjectAt(1, func(write world.Write) bool { return write.What == "POST qemu" }, world.Fault{Before: func() { p.CreateVM(pve.VMSpec{VMID: id, Name: "theirs"}) }})
		image.AwaitReason(infrav1.ReadyReason)
		want(w, "downloads", len(p.Downloads()), 1)
		image.Delete().AwaitGone()
		want(w, fmt.Sprint("what is held among ", p.Held()), len(p.Held()), 1)
	})
}

func TestImageIsRefusedBeforeProxmox84(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		w.AddServer(world.Server, http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			if strings.HasSuffix(request.URL.Path, "/json/version") {
				fmt.Fprint(reply, `{"data": {"version": "8.3.5"}}`)
			} else {
				p.ServeHTTP(reply, request)
			}
		}))
		cluster := w.ReadyCluster()
		wantText(w, cluster.NewImage("ubuntu", pve.SharedStorage).AwaitReason(infrav1.MisconfiguredReason), "8.3.5", "upgrade to 8.4")
		wantText(w, cluster.NewMachine("worker", fromUbuntu).AwaitReason(infrav1.NoCapacityReason), "upgrade to 8.4")
		want(w, "calls", w.CallsLike(""), 0)
	})
}

func TestImageAHostThatIsUpAndStuckHoldsUpNoMachine(t *testing.T) {
	mute := func(w *world.World, p *world.Proxmox) {
		w.AddServer(p.Address("pve2"), http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			if strings.Contains(request.URL.Path, "/nodes/pve1/") {
				reply.WriteHeader(595)
			} else {
				p.ServeHTTP(reply, request)
			}
		}))
	}
	for name, c := range map[string]struct {
		at     string
		strike func(*world.World, *world.Proxmox)
	}{
		"unfinished": {"pve1: Downloading", mute},
		"complete":   {"pve1: Ready", mute},
		"hung import": {"pve1: Downloading", func(_ *world.World, p *world.Proxmox) {
			p.AddFault(pve.Fault{Task: pve.TaskConfig, Host: "pve1", Hang: true})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { p.Via = []string{"pve2"} }, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				image := cluster.NewImage("ubuntu", pve.SharedStorage, func(s *imageSettings) { s.DownloadTimeout = &metav1.Duration{Duration: 10 * time.Minute} })
				awaitCopies(w, image, c.at)
				c.strike(w, p)
				cluster.NewMachine("worker", fromUbuntu, onHosts("pve2")).AwaitRunning()
				want(w, "downloads", downloadHosts(p), "pve1 pve2")
			})
		})
	}
}

func TestImageAnEditDuringACallLosesNoAnswer(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		image := w.ReadyCluster().NewImage("ubuntu", pve.SharedStorage)
		image.AwaitReason(infrav1.ReadyReason)
		struck, deleted := w.InjectOnce("DELETE qemu", world.Fault{Before: func() { w.Annotate(image.Get(), "note", "edited") }}), time.Now()
		image.Delete().AwaitGone()
		want(w, "it went without the settle time", struck() && time.Since(deleted) < time.Minute, true)
	})
}
