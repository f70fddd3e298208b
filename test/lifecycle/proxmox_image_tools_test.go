package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestImageWhatAnAbandonedOneLeavesIsAnOrphanAndCanBeReleased(t *testing.T) {
	for name, c := range map[string]struct {
		after                       string
		templates, files, instances int
	}{"complete": {"", 1, 0, 0}, "importing": {"POST qemu/config", 0, 1, 1}} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, withImageToken, func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				kept := cluster.NewImage("kept", pve.SharedStorage)
				kept.AwaitReason(infrav1.ReadyReason)
				before, calls := fmt.Sprint(p.Held()), w.CallsLike(c.after)
				image := cluster.NewImage("ubuntu", pve.SharedStorage)
				if c.after == "" {
					image.AwaitReason(infrav1.ReadyReason)
				}
				w.Await("the call", func() bool { return w.CallsLike(c.after) > calls })
				want(w, "orphans while it has its claim", len(findOrphans(w).Orphans), 0)
				w.Annotate(image.Get(), infrav1.AbandonAnnotation, "true")
				image.Delete().AwaitGone()
				want(w, "an event", w.HasEvent("See `nodeyard orphans`"), true)
				w.Pass(time.Minute)

				found := findOrphans(w)
				templates, files, instances := found.of(orphans.Template), found.of(orphans.File), found.of(orphans.Instance)
				want(w, fmt.Sprint("templates, files and VMs among ", found.Orphans), [3]int{len(templates), len(files), len(instances)}, [3]int{c.templates, c.files, c.instances})
				want(w, "orphans of another namespace", len(findOrphans(w, func(f *orphans.Finder) { f.Namespace = "other" }).Orphans), 0)
				want(w, "failures", found.release(append(append(templates, files...), instances...)...), "")
				want(w, "what is left", fmt.Sprint(p.Held()), before)
			})
		})
	}
}

func TestImageACopyThatAnOldBackupDoesNotKnowIsAnOrphan(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.LocalDiskStorage)
		image.AwaitReason(infrav1.NoCopyNeededReason)
		old := w.Objects()
		cluster.NewMachine("worker", fromUbuntu).AwaitRunning().Delete().AwaitGone()
		recent := w.Objects()
		w.RestoreFrom(old)
		found := findOrphans(w)
		want(w, "the orphans", fmt.Sprint(len(found.Orphans), found.Orphans[0].HolderExists), "1 true")
		w.RestoreFrom(recent)
		wantText(w, found.release(found.of(orphans.Template)...), "has claimed it in the meantime")
	})
}

const imageManifest = `apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ProxmoxImage
metadata: {name: ubuntu}
spec: {url: %q, checksum: %q, storage: local-lvm, pool: kubernetes, credentialsRef: {name: test}}
`

var anySum = strings.Repeat("a", 64)

func imageDraft(w *world.World, url, checksum string) *draft {
	d := newDraft(w, 2)
	fromUbuntu(d.machine)
	d.more = []string{fmt.Sprintf(imageManifest, url, checksum)}
	return d
}

func TestImageTheDoctorTakesThePublishersDisksAndRefusesWhatProxmoxCannotImport(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, _ *world.Proxmox) {
		const site = "https://images.example.com/"
		cases := [][3]string{
			{site + "noble-server-cloudimg-amd64.img", "sha256:" + anySum, ""},
			{site + "debian-13-genericcloud-amd64.qcow2", anySum + anySum, ""},
			{site + "nocloud-amd64.raw?from=a.tar.gz", anySum, ""},
			{site + "ubuntu-2404-kube-v1.34.3", anySum, ""},
			{site + "nocloud-amd64.raw.xz", anySum, "cannot unpack"},
			{site + "flatcar_production_proxmoxve_image.img.BZ2?a=b", anySum, "cannot unpack"},
			{site + "ubuntu-2404-kube-v1.34.3.ova", anySum, "not an OVA"},
			{site + "my image.img", anySum, "without spaces"},
			{site + "a.img", anySum + "  a.img", "with nothing after it"},
			{site + "a.img", "sha512:" + anySum, "128 hex digits"},
			{"https://me:secret@images.example.com/a.img", anySum, "must not hold a password"},
		}
		d := newDraft(w)
		for i, c := range cases {
			d.more = append(d.more, strings.Replace(fmt.Sprintf(imageManifest, c[0], c[1]), "ubuntu}", fmt.Sprintf("%c}", 'a'+i), 1))
		}
		d.more = append(d.more, strings.Replace(fmt.Sprintf(imageManifest, site+"a.qcow2", anySum), "pool:", "format: raw, pool:", 1))
		told := d.told(doctor.Fault)
		wantText(w, told, "would not boot")
		for i, c := range cases {
			_, rest, refused := strings.Cut(told, fmt.Sprintf("ProxmoxImage default/%c]", 'a'+i))
			if !refused {
				_, rest, refused = strings.Cut(told, fmt.Sprintf("ProxmoxImage default/%c ", 'a'+i))
			}
			line, _, _ := strings.Cut(rest, "\n")
			wantText(w, line, c[2])
			want(w, c[0]+" is refused", refused, c[2] != "")
		}
		want(w, "writes", w.CallsLike(""), 0)
	})
}

func TestImageTheDoctorNamesMissingPrivilegesAndAMissingImage(t *testing.T) {
	onProxmox(t, withPoolToken, func(w *world.World, p *world.Proxmox) {
		d := imageDraft(w, pve.DefaultImageURL, anySum)
		wantText(w, d.told(doctor.Fault), "[ProxmoxImage default/ubuntu]", "Sys.AccessNetwork on /nodes/pve1", "VM.Config.HWType on /pool/kubernetes", "md-0", "VM.Clone on /pool/kubernetes")
		p.Edit(func(site *pve.Site) {
			acls := pve.ImageACLs()
			acls[1].Path, acls[1].Privileges = "/nodes/pve1", append(acls[1].Privileges, "Sys.Audit")
			site.Grant(pve.PoolToken, acls...)
		})
		want(w, "faults", d.told(doctor.Fault), "")
		wantText(w, d.told(doctor.Warning), "no copy can be made on pve2, pve3")
		d.more = nil
		wantText(w, d.told(doctor.Unchecked), "ProxmoxImage ubuntu is not in the files")
	})
}

func TestImageTheDoctorRefusesANewChecksumOnlyOnceThereIsATemplate(t *testing.T) {
	onProxmox(t, withImageToken, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		image := cluster.NewImage("ubuntu", pve.LocalDiskStorage)
		image.AwaitReason(infrav1.NoCopyNeededReason)
		verdict := func(url, checksum string) string {
			return applied{draft: newDraft(w), kube: copyOfWorld(w, nil)}.verdict(fmt.Sprintf(imageManifest, url, checksum))
		}
		want(w, "a correction", verdict(pve.DefaultImageURL, anySum), "")
		cluster.NewMachine("worker", fromUbuntu).AwaitRunning()
		wantText(w, verdict(pve.DefaultImageURL, anySum), "cannot change once a VM template has been made")
		want(w, "a mirror", verdict("https://mirror.example.com/a.qcow2", image.Get().Spec.Checksum), "")
	})
}
