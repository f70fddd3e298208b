package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestProxmoxBadSettingsAreNamedAndLeaveNothing(t *testing.T) {
	device := func(d infrav1.ProxmoxNetworkDevice) func(*vmSettings) {
		return func(s *vmSettings) { s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{d} }
	}
	cases := map[string]struct {
		edit func(*vmSettings)
		says []string
	}{
		"template":    {func(s *vmSettings) { s.TemplateID = 123 }, []string{"VMID 123", pve.DefaultTemplateName}},
		"source-node": {func(s *vmSettings) { s.TemplateID, s.TemplateName, s.SourceNode = 0, pve.DefaultTemplateName, "pve2" }, []string{`" on pve2`, "9000 on pve1"}},
		"no-template": {func(s *vmSettings) { s.TemplateID = 100 }, []string{"VM 100 is not a template"}},
		"storage":     {func(s *vmSettings) { s.Storage = "fast" }, []string{`"fast"`, "local-lvm"}},
		"iso-storage": {func(s *vmSettings) { s.ISOStorage = pve.LocalDiskStorage }, []string{`"local-lvm"`, `"iso"`}},
		"small-disk":  {func(s *vmSettings) { s.Disks.BootVolume.SizeGB = 19 }, []string{"cannot shrink", "at least 20"}},
		"boot-slot":   {func(s *vmSettings) { s.Disks.BootVolume.Disk = "virtio0" }, []string{"no disk virtio0", "scsi0"}},
		"data-slot": {func(s *vmSettings) {
			s.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "scsi0", SizeGB: 1}}}
		}, []string{"already has a drive in scsi0"}},
		"host":      {func(s *vmSettings) { s.AllowedNodes = []string{"pve9"} }, []string{"allowedNodes", "pve1, pve2, pve3"}},
		"zone":      {func(s *vmSettings) { s.Network.Zone = "north" }, []string{`"north"`, "zoneConfig"}},
		"pool":      {func(s *vmSettings) { s.Pool = "nowhere" }, []string{"nowhere"}},
		"no-bridge": {device(infrav1.ProxmoxNetworkDevice{Name: "net1"}), []string{"no NIC net1"}},
		"route":     {device(infrav1.ProxmoxNetworkDevice{Routes: []infrav1.ProxmoxRoute{{To: "2001:db8::/32", Via: "198.18.64.1"}}}), []string{"the same IP version"}},
		"additions": {func(s *vmSettings) {
			s.CloudConfig = &infrav1.CloudConfig{Files: []infrav1.CloudConfigFile{{Path: "/x", Encoding: "base64", Content: "%"}}}
		}, []string{"cloudConfig"}},
	}
	onEachProxmox(t, 20, func(w *world.World, p *world.Proxmox) {
		p.CreateVM(pve.VMSpec{VMID: 100, Name: "production", Pool: pve.DefaultPool})
		w.Pass(time.Minute)
		cluster := w.ReadyCluster()
		for name, c := range cases {
			machine := cluster.NewMachine(name, vmWith(c.edit))
			message := machine.AwaitReason(infrav1.MisconfiguredReason)
			wantText(w, message, c.says...)
			want(w, name+" quotes the bootstrap data", strings.Contains(message, "top-secret"), false)
			want(w, name+": what Proxmox holds", len(p.Held()), 1)
			want(w, name+": reserved addresses", len(w.HeldAddresses()), 1)
			machine.Delete().AwaitGone()
		}
	})
}

// Whatever the manual lists is asked for by name before anything is made, and nothing else is needed.
func TestProxmoxEachMissingPrivilegeIsNamedBeforeAnythingIsMade(t *testing.T) {
	for version, agent := range map[int]string{8: "VM.Monitor", 9: "VM.GuestAgent.Audit"} {
		for _, privilege := range []string{
			agent, "VM.Allocate", "VM.Audit", "VM.Clone", "VM.PowerMgmt", "VM.Migrate", "VM.Config.CPU", "VM.Config.Memory", "VM.Config.Network", "VM.Config.Disk",
			"VM.Config.CDROM", "VM.Config.Options", "VM.Config.Cloudinit", "Datastore.Allocate", "Datastore.AllocateSpace", "Datastore.AllocateTemplate", "Datastore.Audit",
			"SDN.Use", "Sys.Audit", "",
		} {
			t.Run(fmt.Sprint(version, "/", privilege), func(t *testing.T) {
				onProxmox(t, func(p *world.Proxmox) {
					p.Token, p.Site.Version, p.Site.ErrorText, p.Machine.Storage = pve.PoolToken, version, pve.NoText, pve.LocalDiskStorage
					for _, revoked := range []string{privilege, "VM.Config.HWType", "Pool.Audit"} {
						p.Site.Revoke(pve.PoolToken, revoked)
					}
				}, func(w *world.World, p *world.Proxmox) {
					machine := w.ReadyCluster(withoutRange).NewMachine("worker", onHosts("pve2"))
					if privilege != "" {
						wantText(w, machine.AwaitReason(infrav1.MisconfiguredReason), privilege)
						want(w, "writes", w.CallsLike(""), 0)
						return
					}
					awaitJoined(w, machine)
					w.Await("an address", func() bool { return internalIPs(machine) != "" })
					machine.Delete().AwaitGone()
					want(w, "what is left", len(p.Held()), 0)
				})
			})
		}
	}
}

func TestProxmoxABadClusterIsNamed(t *testing.T) {
	for says, edit := range map[string]func(infrav1.Cluster){
		"ends before it starts":             withRange("198.18.64.20-198.18.64.10"),
		`"2001:db8::1" is not an IPv4`:      withRange("2001:db8::1"),
		"controlPlaneEndpoint":              pveWith(func(s *pveSettings) { s.IPv4Config = nil }),
		"pve1, pve2, pve3":                  pveWith(func(s *pveSettings) { s.AllowedNodes = []string{"pve"} }),
		"across namespaces are not allowed": pveWith(func(s *pveSettings) { s.CredentialsRef.Namespace = "kube-system" }),
	} {
		t.Run(says, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
				cluster := w.NewCluster("default", "test", edit)
				w.Await("the cause", func() bool {
					return strings.Contains(world.Condition(cluster.Infra(), infrav1.ReadyCondition).Message, says)
				})
				cluster.Delete()
				wantNothingLeft(w, cluster)
			})
		})
	}
}

func TestProxmoxAWrongSecretIsNamedAndNotQuoted(t *testing.T) {
	onEachProxmox(t, 1, func(w *world.World, p *world.Proxmox) {
		p.Token.Secret = "a-secret-that-is-wrong"
		message := clusterCondition(w, w.NewCluster("default", "test"), infrav1.ProxmoxAvailableCondition, infrav1.CredentialsInvalidReason)
		wantText(w, message, "rejected the token", p.Token.ID)
		want(w, "it is quoted", strings.Contains(message, p.Token.Secret), false)
	})
}
