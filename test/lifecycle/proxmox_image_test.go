package lifecycle_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

type imageSettings = infrav1.ProxmoxImageSettings

var fromUbuntu = world.FromImage("ubuntu")

// withImageToken has the token of the manual's page on images.
func withImageToken(p *world.Proxmox) {
	p.Token = pve.PoolToken
	p.Site.Grant(pve.PoolToken, pve.ImageACLs()...)
}

func downloadHosts(p *world.Proxmox) string {
	var hosts []string
	for _, download := range p.Downloads() {
		hosts = append(hosts, download.Host)
	}
	slices.Sort(hosts)
	return strings.Join(hosts, " ")
}

func wantEmptySite(w *world.World, p *world.Proxmox) {
	w.T.Helper()
	want(w, "what is left", fmt.Sprint(p.Held()), "[]")
}

func awaitCopies(w *world.World, image world.Image, text string) {
	w.T.Helper()
	w.Await("the copies to show "+text, func() bool { return strings.Contains(image.Get().Status.Summary, text) })
}

func templateOf(p *world.Proxmox, image world.Image) pve.VM {
	vm, _ := p.VM(world.VMID(image.Get().Spec.Claim.Copies[0].ID))
	return vm
}

func TestImageOnLocalStorageIsCopiedToEachHostThatRunsAMachineAndRemoved(t *testing.T) {
	for _, version := range []int{8, 9} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { withImageToken(p); p.Site.Version = version }, func(w *world.World, p *world.Proxmox) {
				p.Edit(func(site *pve.Site) {
					site.AddImportFile("pve1", pve.LocalISOStorage, "theirs.qcow2", *site.Images[pve.DefaultImageURL])
				})
				before, cluster := fmt.Sprint(p.Held()), w.ReadyCluster()
				image := cluster.NewImage("ubuntu", pve.LocalDiskStorage)
				image.AwaitReason(infrav1.NoCopyNeededReason)

				// A machine with the image's name must not take the templates for a claim that it has lost.
				machines := []world.Machine{cluster.NewMachine("ubuntu", fromUbuntu, onHosts("pve1")), cluster.NewMachine("b", fromUbuntu, onHosts("pve3"))}
				awaitCopies(w, image, "%, pve3: Downloading")
				wantText(w, machines[0].Ready().Message, "waiting for ProxmoxImage ubuntu")
				awaitAllRunning(machines)
				want(w, "the copies", image.Get().Status.Summary, "pve1: Ready, pve3: Ready")
				want(w, "downloads", downloadHosts(p), "pve1 pve3")
				want(w, "migrations", w.CallsLike("migrate"), 0)
				for key, value := range map[string]string{"scsihw": "virtio-scsi-single", "serial0": "socket", "boot": "order=scsi0", "agent": "1", "template": "1"} {
					want(w, key, templateOf(p, image).Config[key], value)
				}

				wantText(w, image.Delete().AwaitReason(infrav1.DeletionBlockedReason), "ProxmoxMachine b, ProxmoxMachine ubuntu")
				// Until then it keeps working.
				machines = append(machines, cluster.NewMachine("c", fromUbuntu, onHosts("pve2")).AwaitRunning())
				for _, m := range machines {
					m.Delete()
				}
				image.AwaitGone()
				want(w, "what is left", fmt.Sprint(p.Held()), before)
			})
		})
	}
}

func TestImageFiftyWaitingMachinesCauseOneDownloadForEachPlace(t *testing.T) {
	for storage, downloads := range map[string]int{pve.LocalDiskStorage: 3, pve.SharedStorage: 1} {
		t.Run(storage, func(t *testing.T) {
			onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				machines := newMachines(cluster, "worker", 50, fromUbuntu)
				wantText(w, machines[0].AwaitReason(infrav1.MisconfiguredReason), "ProxmoxImage ubuntu does not exist")
				cluster.NewImage("ubuntu", storage)
				w.Await("the first clones", func() bool { return w.CallsLike("clone") >= 3 })
				for _, m := range machines {
					want(w, "it has a claim", m.ID() != "", true)
				}
				want(w, "downloads", len(p.Downloads()), downloads)
			})
		})
	}
}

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

func TestImageStaysWhileAMachineTemplateNamesItOrALinkedCloneRestsOnIt(t *testing.T) {
	for name, prepare := range map[string]func(*world.Proxmox){"seen": nil, "unseen": withImageToken} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, prepare, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				image := cluster.NewImage("ubuntu", pve.SharedStorage)
				machine := awaitJoined(w, cluster.NewMachine("worker", fromUbuntu, vmWith(func(s *vmSettings) { s.Full = new(false) })))
				template := &infrav1.ProxmoxMachineTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "workers"}}
				template.Spec.Template.Spec = vmSettings{ImageRef: &infrav1.ImageReference{Name: "ubuntu"}, CredentialsRef: &infrav1.CredentialsReference{Name: "test"}}
				w.Must(w.Kube.Create(w.T.Context(), template))

				clone := world.VMID(machine.ID())
				w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "true")
				machine.Delete().AwaitGone()
				p.Edit(func(site *pve.Site) { site.VMs[clone].Pool = "" })
				wantText(w, image.Delete().AwaitReason(infrav1.DeletionBlockedReason), "ProxmoxMachineTemplate workers")
				w.Pass(time.Minute)
				w.Must(w.Kube.Get(w.T.Context(), client.ObjectKeyFromObject(template), template))
				want(w, "the capacity", template.Status.Capacity.StorageEphemeral().String(), "20Gi")

				w.Must(w.Kube.Delete(w.T.Context(), template))
				w.Await("the clone to be named", func() bool {
					return strings.Contains(world.Condition(image.Get(), infrav1.ReadyCondition).Message, "linked clones rest on")
				})
				calls := w.CallsLike("POST qemu/config")
				w.Pass(10 * time.Minute)
				want(w, "it is tried seldom", w.CallsLike("POST qemu/config")-calls <= 4, true)
				want(w, "it has its disk", templateOf(p, image).Config["scsi0"] != "", true)
				p.DestroyVM(clone)
				image.AwaitGone()
				wantEmptySite(w, p)
			})
		})
	}
}

func TestImageThatAMachineHasJustNamedIsNotRemoved(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.SharedStorage)
		image.AwaitReason(infrav1.ReadyReason)
		w.SetCacheLag(time.Minute)
		image.Delete()
		w.Pass(30 * time.Second)
		machine := cluster.NewMachine("worker", fromUbuntu)
		w.Pass(45 * time.Second)
		w.SetCacheLag(world.CacheLag)
		wantFirstVM(w, machine)
		want(w, "downloads", len(p.Downloads()), 1)
	})
}

func TestImageMovesAtAnyCallAndIsPausedWithItsNamespace(t *testing.T) {
	for nth := 1; nth <= 6; nth++ {
		t.Run(fmt.Sprint(nth), func(t *testing.T) {
			onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				var image world.Image
				struck := w.InjectAt(nth, func(write world.Write) bool { return write.Backend }, world.Fault{LoseReply: nth%2 == 1, Before: func() { cluster.SetPaused(true) }})
				image = cluster.NewImage("ubuntu", pve.SharedStorage)
				w.Await("the pause", struck)
				check := untouched(w)
				w.Await("the move to be allowed", func() bool { return !metav1.HasAnnotation(image.Get().ObjectMeta, clusterctlv1.BlockMoveAnnotation) })
				w.RestoreFrom(w.Objects())
				w.Restart()
				w.Pass(10 * time.Minute)
				check()

				cluster.SetPaused(false)
				image.AwaitReason(infrav1.ReadyReason)
				want(w, "downloads", len(p.Downloads()), 1)
				image.Delete().AwaitGone()
				wantEmptySite(w, p)
			})
		})
	}
}

func TestImageACopyOfItsManifestOwnsNothingAndItsSecretOutlivesIt(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.SharedStorage)
		image.AwaitReason(infrav1.ReadyReason)
		twin := cluster.NewImage("twin", pve.SharedStorage)
		world.Edit(w, twin.Get(), func(i *infrav1.ProxmoxImage) { i.Spec = image.Get().Spec })
		twin.AwaitReason(infrav1.ReadyReason)
		twin.Delete().AwaitGone()
		want(w, "the first one's template", templateOf(p, image).Config["template"], "1")

		cluster.Delete()
		w.Must(w.Kube.Delete(w.T.Context(), w.Secret(cluster.Key)))
		w.Pass(time.Minute)
		image.Delete().AwaitGone()
		wantEmptySite(w, p)
	})
}

func TestImageOtherCredentialsProveNothing(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.SharedStorage)
		image.AwaitReason(infrav1.ReadyReason)
		other := pve.Start(pve.NewSite(3), sim.Options{})
		defer other.Close()
		w.AddServer("other.test", other)
		w.SetSecret(cluster.Key, p.Credentials("other.test"))
		wantText(w, image.Delete().AwaitReason(infrav1.DeletionBlockedReason), "restore the earlier credentials")
		w.SetSecret(cluster.Key, p.Credentials(world.Server))
		image.AwaitGone()
		wantEmptySite(w, p)
	})
}

func TestImageFromAVMDKCanGrowAndHasAFileNameThatFitsATasksLog(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		const url = "https://images.example.com/disk.VMDK?version=2"
		var sum string
		p.Edit(func(site *pve.Site) {
			file := site.AddImage(url)
			file.Format, sum = "vmdk", file.Checksum("sha256")
		})
		cluster := w.NewCluster(strings.Repeat("n", 63), "test").AwaitProvisioned()
		image := cluster.NewImage(strings.Repeat("i", 253), pve.SharedStorage, func(s *imageSettings) { s.URL, s.Checksum = url, sum })
		awaitCopies(w, image, "Downloading")
		_, name, _ := strings.Cut(image.Get().Spec.Claim.Copies[0].File, "/")
		want(w, name+" is short", len(name) <= 120, true)
		image.AwaitReason(infrav1.ReadyReason)
		wantText(w, templateOf(p, image).Config["scsi0"], ".qcow2")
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

func TestImageAClaimThatAUserWroteGetsNothingFromTheDefaultCredentials(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		w.SetDefaultCredentials(nil)
		p.Edit(func(site *pve.Site) { site.AddImportFile("pve1", pve.LocalISOStorage, "theirs.qcow2", pve.Image{}) })
		image := w.ReadyCluster().NewImage("ubuntu", pve.LocalDiskStorage, func(s *imageSettings) { s.CredentialsRef = nil })
		wantText(w, image.AwaitReason(infrav1.CredentialsInvalidReason), "may not be used in the namespace")

		const token = "0123456789abcdef"
		mark := string(driver.NewMark(token, "default", "ubuntu"))
		user, _, _ := strings.Cut(p.Token.ID, "!")
		world.Edit(w, image.Get(), func(i *infrav1.ProxmoxImage) {
			i.Spec.Claim = &infrav1.ImageClaim{
				Claim: infrav1.Claim{Token: token, Mark: mark, ID: "ubuntu", Server: p.Credentials(world.Server)["url"], User: user + " " + p.Token.ID},
				Copies: []infrav1.ImageCopy{
					{ID: "700", Host: "pve1", File: "local:import/theirs.qcow2", Removing: true},
					{ID: "701", Host: "pve2", File: "local:import/" + mark + "_701_default_ubuntu.qcow2", Settings: driver.ImageOf(i).Settings()},
				},
			}
		})
		awaitCopies(w, image, "pve1: Removing, pve2: Unavailable")
		wantText(w, fmt.Sprint(image.Get().Status.Copies), "does not have this image's mark", "may not be used in the namespace")
		want(w, "calls", w.CallsLike(""), 0)
	})
}

func TestImageServesAMachineWithUEFIAndAGPU(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { withImageToken(p); p.Site.Grant(pve.PoolToken, pve.GPUACLs()...) }, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		cluster.NewImage("ubuntu", pve.LocalDiskStorage)
		machine := cluster.NewMachine("worker", fromUbuntu, vmWith(func(s *vmSettings) {
			s.MachineType, s.Firmware, s.TPM = infrav1.ProxmoxMachineQ35, infrav1.ProxmoxFirmwareUEFI, new(true)
			s.PCIDevices = []infrav1.ProxmoxPCIDevice{{Mapping: pve.GPUMapping, PCIe: true}}
		}))
		wantFirstVM(w, machine)
		vm := p.VMOf(machine)
		wantText(w, fmt.Sprint(vm.Config), "bios:ovmf", "efidisk0:local-lvm", "tpmstate0:local-lvm", "mapping=gpu")
		want(w, "downloads", downloadHosts(p), vm.Host)
	})
}

// clusterctl deletes the source's Clusters and templates before its images.
func TestImageStaysPausedWhileAMoveTakesItsClustersAway(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.SharedStorage)
		image.AwaitReason(infrav1.ReadyReason)
		cluster.SetPaused(true)
		w.Pass(time.Second)
		check := untouched(w)
		image.Delete()
		w.Must(w.Kube.Delete(w.T.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "test"}}))
		w.Pass(10 * time.Minute)
		check()
		wantText(w, world.Condition(image.Get(), clusterv1.PausedCondition).Message, "remove the annotation nodeyard.io/paused-with-clusters")
		world.Edit(w, image.Get(), func(i *infrav1.ProxmoxImage) { i.Annotations = nil })
		image.AwaitGone()
		wantEmptySite(w, p)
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
