package lifecycle_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	pve "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/world"
)

const talosControlPlane = "TalosControlPlane"

// ownedMachine creates a machine whose Machine has a failure domain and, unless kind is empty, a controller.
func ownedMachine(cluster world.Cluster, name, kind, domain string, edit ...func(infrav1.Machine)) world.Machine {
	return cluster.NewMachineWith(name, func(owner *clusterv1.Machine) {
		owner.Spec.FailureDomain = domain
		if kind != "" {
			owner.OwnerReferences = []metav1.OwnerReference{{APIVersion: "controlplane.cluster.x-k8s.io/v1beta2", Kind: kind, Name: "test", Controller: new(true)}}
		}
	}, edit...)
}

// blindControlPlane acts as Talos's provider does: it picks failure domains at random, and removes its oldest member.
type blindControlPlane struct {
	w       *world.World
	cluster world.Cluster
	domains []string
	random  *rand.Rand
	members []world.Machine
	made    int
}

func newBlindControlPlane(w *world.World, cluster world.Cluster, seed int, domains ...string) *blindControlPlane {
	return &blindControlPlane{w: w, cluster: cluster, domains: domains, random: rand.New(rand.NewPCG(uint64(seed), 1))}
}

// grow adds members at the same moment, and waits for them.
func (c *blindControlPlane) grow(count int, edit ...func(infrav1.Machine)) {
	for range count {
		c.made++
		c.members = append(c.members, ownedMachine(c.cluster, fmt.Sprintf("cp-%02d", c.made), talosControlPlane, c.domains[c.random.IntN(len(c.domains))], edit...))
	}
	for _, member := range c.members {
		member.AwaitRunning()
	}
}

func (c *blindControlPlane) remove(i int) {
	c.members[i].Delete().AwaitGone()
	c.members[i].DeleteOwner()
	c.members = slices.Delete(c.members, i, i+1)
}

// roll replaces each member with a surge of one, and calls check after each.
func (c *blindControlPlane) roll(check func()) {
	for range len(c.members) {
		c.grow(1)
		c.remove(0)
		check()
	}
}

// reported returns the members' status.failureDomain, in order.
func (c *blindControlPlane) reported() string {
	var domains []string
	for _, member := range c.members {
		domains = append(domains, member.Infra().SharedStatus().FailureDomain)
	}
	return strings.Join(slices.Sorted(slices.Values(domains)), " ")
}

func withHosts(count int) func(*world.Proxmox) {
	return func(p *world.Proxmox) {
		p.Site = pve.NewSite(count)
		p.Site.Delays = pve.Delays{}
	}
}

func withZones(zones map[string][]string) func(infrav1.Cluster) {
	return pveWith(func(s *pveSettings) {
		for name, hosts := range zones {
			s.Zones = append(s.Zones, infrav1.ProxmoxZone{Zone: name, Nodes: hosts})
		}
	})
}

func TestProxmoxAControlPlaneWithRandomDomainsIsOnThreeHostsThroughARollout(t *testing.T) {
	t.Parallel()
	for name, site := range map[string]struct {
		hosts   int
		zones   map[string][]string
		domains []string
		// reported is empty if there is more than one right answer.
		reported string
	}{
		"three hosts":         {3, nil, []string{"pve1", "pve2", "pve3"}, "pve1 pve2 pve3"},
		"four hosts":          {4, nil, []string{"pve1", "pve2", "pve3", "pve4"}, ""},
		"two zones":           {4, map[string][]string{"a": {"pve1", "pve2"}, "b": {"pve3"}}, []string{"a", "b"}, "a a b"},
		"three unequal zones": {4, map[string][]string{"a": {"pve1", "pve2"}, "b": {"pve3"}, "c": {"pve4"}}, []string{"a", "b", "c"}, "a b c"},
	} {
		for seed := range 6 {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				onProxmox(t, withHosts(site.hosts), func(w *world.World, p *world.Proxmox) {
					c := newBlindControlPlane(w, w.ReadyCluster(withZones(site.zones)), seed, site.domains...)
					check := func() {
						if hosts := hostsOf(p, c.members); len(slices.Compact(strings.Fields(hosts))) != 3 {
							w.T.Fatalf("after %d machines, the control plane is on %s", c.made, hosts)
						}
						if site.reported != "" {
							want(w, "the reported domains", c.reported(), site.reported)
						}
					}
					w.SetCacheLag(time.Duration(seed%2) * 5 * time.Second)
					c.grow(3)
					check()
					c.roll(check)
				})
			})
		}
	}
}

func TestProxmoxOnlyABlindPickOfAFailureDomainIsOverruled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ prefix, kind, hosts string }{
		"Talos":    {"cp", talosControlPlane, "pve1 pve2 pve3"},
		"kubeadm":  {"cp", "KubeadmControlPlane", "pve2 pve2 pve2"},
		"k3s":      {"cp", "KThreesControlPlane", "pve2 pve2 pve2"},
		"RKE2":     {"cp", "RKE2ControlPlane", "pve2 pve2 pve2"},
		"a person": {"cp", "", "pve2 pve2 pve2"},
		"workers":  {"worker", "MachineSet", "pve2 pve2 pve2"},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, withHosts(3), func(w *world.World, p *world.Proxmox) {
				cluster := w.ReadyCluster()
				var machines []world.Machine
				for i := range 3 {
					machines = append(machines, ownedMachine(cluster, fmt.Sprint(c.prefix, i), c.kind, "pve2").AwaitRunning())
				}
				want(w, "the first host, which nothing speaks against", p.VMOf(machines[0]).Host, "pve2")
				want(w, "hosts", hostsOf(p, machines), c.hosts)
			})
		})
	}
}

func TestProxmoxASurgeJoinsTheMemberThatGoesNext(t *testing.T) {
	onProxmox(t, withHosts(3), func(w *world.World, p *world.Proxmox) {
		c := newBlindControlPlane(w, w.ReadyCluster(), 0, "pve1")
		c.grow(1)
		c.grow(2)
		c.members[2].EditOwner(func(m *clusterv1.Machine) { m.Annotations = map[string]string{clusterv1.DeleteMachineAnnotation: ""} })
		c.grow(1)
		c.remove(2)
		want(w, "hosts after a marked member is replaced", hostsOf(p, c.members), "pve1 pve2 pve3")

		p.MigrateVM(world.VMID(c.members[0].ID()), "pve2")
		w.Await("the migration to show", func() bool { return c.reported() == "pve2 pve2 pve3" })
		c.remove(slices.IndexFunc(c.members, func(m world.Machine) bool { return p.VMOf(m).Host == "pve3" }))
		c.domains = []string{"pve2"}
		c.grow(1)
		want(w, "members on the host to which one has migrated", strings.Count(hostsOf(p, c.members), "pve2"), 2)
	})
}

func TestProxmoxASpreadControlPlanePassesOverAHostThatCannotTakeIt(t *testing.T) {
	t.Parallel()
	failStarts := func(times int) func(*pve.Site) {
		return func(s *pve.Site) {
			s.Faults = []pve.Fault{{Task: pve.TaskStart, Host: "pve3", Times: times, Exit: "KVM is not available"}}
		}
	}
	for name, c := range map[string]struct {
		spoil  func(*pve.Site)
		onPVE3 int
	}{
		"dead":         {func(s *pve.Site) { s.Host("pve3").Down = true }, 0},
		"full":         {func(s *pve.Site) { s.Host("pve3").MemoryMiB = 2048 }, 0},
		"always fails": {failStarts(-1), 0},
		"fails once":   {failStarts(1), 1},
	} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) { c.spoil(p.Site) }, func(w *world.World, p *world.Proxmox) {
				plane := newBlindControlPlane(w, w.ReadyCluster(), 0, "pve3")
				for range 3 {
					plane.grow(1)
				}
				hosts := hostsOf(p, plane.members)
				wantText(w, hosts, "pve1", "pve2")
				want(w, "members on pve3", strings.Count(hosts, "pve3"), c.onPVE3)
			})
		})
	}
}

func TestProxmoxASpreadControlPlaneKeepsToItsAllowedHosts(t *testing.T) {
	onProxmox(t, withHosts(5), func(w *world.World, p *world.Proxmox) {
		c := newBlindControlPlane(w, w.ReadyCluster(pveWith(func(s *pveSettings) { s.AllowedNodes = []string{"pve1", "pve2", "pve3"} })), 0, "pve3")
		c.grow(3, onHosts("pve3", "pve4", "pve5"))
		want(w, "hosts that the machines allow", hostsOf(p, c.members), "pve3 pve4 pve5")
		c.roll(func() {})
		want(w, "hosts that the cluster allows", hostsOf(p, c.members), "pve1 pve2 pve3")
	})
}

func inZones(zones ...string) func(infrav1.Cluster) {
	return func(c infrav1.Cluster) { c.(*infrav1.MaasCluster).Spec.FailureDomains = zones }
}

func TestMaasAControlPlaneWithRandomZonesIsInThreeThroughARollout(t *testing.T) {
	t.Parallel()
	zones := []string{"az1", "az2", "az3"}
	for seed := range 6 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			onMaas(t, 9, nil, func(w *world.World, _ *world.Maas) {
				c := newBlindControlPlane(w, w.ReadyCluster(inZones(zones...)), seed, zones...)
				check := func() { want(w, "the reported zones", c.reported(), "az1 az2 az3") }
				w.SetCacheLag(time.Duration(seed%2) * 5 * time.Second)
				c.grow(3)
				check()
				c.roll(check)
			})
		})
	}
}

func TestMaasASpreadControlPlanePassesOverAFullZoneAndKeepsToThoseListed(t *testing.T) {
	// Each of az1, az2 and az3 has two hosts, and the zone "default" has none.
	onMaas(t, 6, nil, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster(inZones("az1", "az2", "default"))
		c := newBlindControlPlane(w, cluster, 0, "default")
		c.grow(4)
		want(w, "the reported zones", c.reported(), "az1 az1 az2 az2")
		wantText(w, ownedMachine(cluster, "cp-more", talosControlPlane, "az1").AwaitReason(infrav1.NoCapacityReason), "no free host has zone")
	})
}

func TestMaasKubeadmsZonesAreObeyed(t *testing.T) {
	onMaas(t, 6, nil, func(w *world.World, _ *world.Maas) {
		cluster := w.ReadyCluster(inZones("az1", "az2", "az3"))
		for _, name := range []string{"cp-0", "cp-1"} {
			want(w, "the zone", ownedMachine(cluster, name, "KubeadmControlPlane", "az2").AwaitRunning().Infra().SharedStatus().FailureDomain, "az2")
		}
	})
}
