package lifecycle_test

import (
	"fmt"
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
