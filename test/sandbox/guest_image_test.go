package sandbox_test

import (
	"fmt"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

func TestRealGuestBootsFromAnImportedImage(t *testing.T) {
	(&realCluster{role: "md-0", workers: 1, imported: true}).liveOnImage(t)
}

func TestRealGuestBootsFromAnImportedImageUnderUEFI(t *testing.T) {
	(&realCluster{role: "md-0", workers: 1, imported: true, uefi: true}).liveOnImage(t)
}

func (c *realCluster) liveOnImage(t *testing.T) {
	t.Helper()
	c.start(t).live([]step{
		{"the image is applied before its credentials", applyRealImage},
		{"kubeadm brings the Machine to Running", c.create},
		{"the Node has its name, address and provider ID", c.wantNode},
		{"it has booted from the firmware that it asked for", c.wantFirmware},
		{"deletion leaves nothing", func(u user) { deleteWithImage(u, "real") }},
	})
}

func deleteWithImage(u user, image string) {
	u.sh("kubectl delete proxmoximage %s --wait=false", image)
	u.deleteAndWantNothingLeft("real")
	u.await("the image to go", func() bool { return !u.get(image, &infrav1.ProxmoxImage{}) })
	if left := u.inventory(); len(left.Instances)+len(left.Violations) > 0 {
		u.Errorf("left are %+v", left)
	}
}

func realImageChecksum() string {
	return new(simproxmox.Site).AddImage(simulated.RealImageURL).Checksum("sha256")
}

func applyRealImage(u user) {
	u.grant(simproxmox.ImageACLs())
	u.apply(proxmoxImage("real", simulated.RealImageURL, realImageChecksum(), simproxmox.SharedStorage, "real-proxmox"))
}

func (c *realCluster) wantFirmware(u user) {
	got := u.inGuest(c.machine, `test -d /sys/firmware/efi && uefi=true || uefi=false
		dmesg | grep -q 'Secure boot enabled' && secure=true || secure=false
		grep -q Q35 /sys/class/dmi/id/product_name && q35=true || q35=false
		echo UEFI $uefi, Secure Boot $secure, q35 $q35`)
	u.wantText(got, fmt.Sprintf("UEFI %t, Secure Boot %[1]t, q35 %[1]t", c.uefi))
}
