package faults_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	"github.com/nodeyard/nodeyard/test/support/overlay"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// This is the campaign for hostReuse. A MachineDeployment of two is rolled, remediated, parked and restored while
// requests are lost and the manager crashes. It never shrinks, so it must end each story with the hosts, the Node
// names and the data that it began with. Then it goes, and must leave nothing.

// reuseShare is how many of the schedules count for one here, which takes many hours of simulated time.
const reuseShare = 125

const reuseFailure = "hostReuse fails at seed"

var reuseRigs = []string{"maas", "hivelocity", "maas-3.4", "hivelocity-lagging"}

type storagePlay struct {
	world.Group
	w        *world.World
	rig      world.StorageRig
	random   *rand.Rand
	machines []world.Machine
	made     int
	// places has the name and the data of each of the group's hosts.
	places map[string]string
	told   []string
}

var reuseStories = map[string]func(*storagePlay){
	"a rollout": func(p *storagePlay) {
		for range len(p.machines) {
			p.remove()
			p.add()
			p.awaitRunning()
		}
	},
	"both machines are remediated at once": func(p *storagePlay) {
		p.remove()
		p.remove()
		p.add()
		p.add()
	},
	"a surge": func(p *storagePlay) {
		p.add()
		p.pause(30 * time.Minute)
		p.remove()
	},
	"a successor is deleted in its set-up": func(p *storagePlay) {
		p.remove()
		early := p.Add(p.nextName(), world.Erasing)
		p.pause(12 * time.Minute)
		p.Remove(early)
		p.add()
	},
	"a successor is late": func(p *storagePlay) {
		p.remove()
		p.pause(30 * time.Minute)
		p.add()
	},
	"a scale to zero": func(p *storagePlay) {
		p.Scale(0)
		p.remove()
		p.remove()
		p.pause(30 * time.Minute)
		p.Scale(2)
		p.add()
		p.add()
	},
	"a scale-down that is taken back": func(p *storagePlay) {
		p.remove()
		p.Scale(1)
		p.pause(p.w.SettleTime() / 2)
		p.Scale(2)
		p.add()
	},
	"a move": func(p *storagePlay) {
		p.remove()
		p.add()
		p.pause(time.Minute)
		p.SetPaused(true)
		p.w.WipeStatus()
		p.w.DeleteReservations()
		p.w.Restart()
		p.pause(20 * time.Minute)
		p.SetPaused(false)
	},
	"a restore that brings the group last": func(p *storagePlay) {
		p.remove()
		p.w.StopManager()
		p.w.Must(p.w.Kube.Delete(p.w.T.Context(), p.Deployment()))
		for _, host := range p.w.KeptHosts() {
			world.Edit(p.w, host, func(h *infrav1.KeptHost) { h.OwnerReferences = nil })
		}
		p.w.Restart()
		p.pause(30 * time.Minute)
		p.CreateDeployment(2)
		p.add()
	},
	"the site is set to erase, or to wipe": func(p *storagePlay) {
		p.remove()
		set := func(bool) {}
		if rig, is := p.rig.(*world.Maas); is {
			forced, id := p.random.IntN(2) == 0, p.w.KeptHosts()[0].Spec.Claim.ID
			set = func(on bool) {
				rig.Edit(func(site *simmaas.Site) { site.ForceErase, site.Host(id).DisksUnlisted = on && forced, !on || forced })
			}
		}
		set(true)
		p.add()
		p.pause(30 * time.Minute)
		set(false)
	},
	"another machine wants a host that a person has released": func(p *storagePlay) {
		p.remove()
		// A device cannot be released by hand and stay off.
		if _, is := p.rig.(*world.Maas); is {
			p.rig.ReleaseAsAdmin(p.w.KeptHosts()[0].Spec.Claim.ID)
		}
		others := []world.Machine{p.NewMachine(p.nextName()), p.NewMachine(p.nextName()), p.NewMachine(p.nextName())}
		p.pause(30 * time.Minute)
		for _, other := range others {
			p.Remove(other)
		}
		p.add()
	},
}

func (p *storagePlay) nextName() string {
	p.made++
	return fmt.Sprint("m", p.made)
}

func (p *storagePlay) add() { p.machines = append(p.machines, p.Add(p.nextName(), world.Erasing)) }

// remove takes the oldest machine.
func (p *storagePlay) remove() {
	p.Remove(p.machines[0])
	p.machines = p.machines[1:]
}

// pause is often far shorter, so that it also ends in the middle of a takeover.
func (p *storagePlay) pause(most time.Duration) {
	p.w.Pass(time.Duration(p.random.Int64N(int64(most))) >> []int{0, 0, 3, 6}[p.random.IntN(4)])
}

// awaitRunning replaces a machine that has failed for good, as a health check would.
func (p *storagePlay) awaitRunning() map[string]string {
	places := map[string]string{}
	for i := 0; i < len(p.machines); i++ {
		m := p.machines[i]
		p.w.Await(m.Key.Name+" to run", func() bool {
			return m.Ready().Status == metav1.ConditionTrue && m.Infra().SharedStatus().Instance.ID != "" || m.Infra().SharedStatus().Phase == infrav1.MachineFailed
		})
		if status := m.Infra().SharedStatus(); status.Phase != infrav1.MachineFailed {
			places[m.ID()] = status.Instance.Hostname + " with the data " + p.rig.Data(m.ID())
			continue
		}
		p.Remove(m)
		p.machines, i = slices.Delete(p.machines, i, i+1), i-1
		p.add()
	}
	return places
}

// strike has every so many writes go wrong, and has the cache fall behind.
func (p *storagePlay) strike(seed uint64) {
	var mu sync.Mutex
	random, late := rand.New(rand.NewPCG(seed, 1)), p.w.SettleTime()/2
	odds := []int{6, 12, 40}[random.IntN(3)]
	p.w.SetCacheLag([]time.Duration{world.CacheLag, 3 * time.Second, 20 * time.Second}[random.IntN(3)])
	p.w.Inject(func(write world.Write) world.Fault {
		mu.Lock()
		defer mu.Unlock()
		faults := []world.Fault{{Drop: true}, {LoseReply: true}, {Crash: true}, {Crash: true, Drop: true}}
		if write.Backend {
			faults = append(faults, world.Fault{Late: 1 + time.Duration(random.Int64N(int64(late)))}, world.Fault{Status: http.StatusBadGateway, LoseReply: true})
		}
		if write.IsStatus() || random.IntN(odds) != 0 {
			return world.Fault{}
		}
		return faults[random.IntN(len(faults))]
	})
}

func (p *storagePlay) play(seed uint64) {
	p.w.Shuffle(seed)
	cluster := p.w.ReadyCluster()
	lowest := cluster.NewMachine("lowest").AwaitRunning()
	p.Group = cluster.NewGroup("storage", 2, true)
	p.add()
	p.add()
	p.places = p.awaitRunning()
	p.Remove(lowest)

	p.strike(seed)
	stories := slices.Sorted(maps.Keys(reuseStories))
	for range 4 {
		name := stories[p.random.IntN(len(stories))]
		p.told = append(p.told, name)
		reuseStories[name](p)
		if now := p.awaitRunning(); !maps.Equal(now, p.places) {
			p.w.T.Fatalf("the hosts were %v, and are %v", p.places, now)
		}
		p.w.Await("the KeptHosts to go", func() bool { return len(p.w.KeptHosts()) == 0 })
	}
	p.end()
}

// end has one host kept and one in use when the Cluster is deleted.
func (p *storagePlay) end() {
	p.remove()
	p.told = append(p.told, "the deletion")
	p.w.Must(p.w.Kube.Delete(p.w.T.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: p.Key.Namespace, Name: p.Key.Name}}))
	p.w.Must(p.w.Kube.Delete(p.w.T.Context(), p.w.Secret(p.Key)))
	p.remove()
	p.Collect()
	p.Delete()
	p.w.Await("all to be released", func() bool { return len(p.w.KeptHosts()) == 0 && len(p.w.Instances()) == 0 && p.w.Secret(p.Key) == nil })
	for id := range p.places {
		if !p.rig.Scrubbed(id) {
			p.w.T.Errorf("%s was not erased", id)
		}
	}
}

func TestReuseCampaign(t *testing.T) {
	var failed int64
	for seed := *firstSeed; seed < *firstSeed+max(*schedules/reuseShare, 1) && failed < *failures; seed++ {
		name := reuseRigs[seed%uint64(len(reuseRigs))]
		p := &storagePlay{rig: world.StorageRigs[name](4), random: rand.New(rand.NewPCG(seed, 0))}
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) {
			world.Run(t, p.rig, func(w *world.World) {
				p.w = w
				p.play(seed)
			})
		}) {
			failed++
			t.Errorf("%s %d on %s, after: %s\nTo see it:\n  go test ./test/faults -run ReuseCampaign -schedules 1 -first-seed %[2]d", reuseFailure, seed, name, strings.Join(p.told, "; "))
		}
	}
}

// reuseSafeguards are those that a campaign can miss. The model in internal/lifecycle/reuse has the races.
var reuseSafeguards = map[string][]overlay.Cut{
	"a surge gets no further host":          {cut("lifecycle/reuse/reuse.go", "len(held) < max(g.Replicas, 1)", "!coming")},
	"a dip in machines is no shrink":        {cut("lifecycle/reuse/reuse.go", "case len(g.Members) < g.Replicas, ", "case ")},
	"zero is no shrink":                     {cut("lifecycle/reuse/reuse.go", "case g.Replicas == 0, ", "case ")},
	"a missing group is not gone":           {cut("lifecycle/reuse/reuse.go", "case g.Going:", "case g.Going, !g.Found:")},
	"a shrink must last":                    {cut("controller/kepthost/reconciler.go", "time.Since(since.Time) < s.SettleTime", "time.Since(since.Time) < 0")},
	"a failed takeover keeps the host":      {cut("controller/machine/reuse.go", "(claim.Inherited != nil && s.machine", "(claim.Inherited != nil && false && s.machine")},
	"no other machine gets a kept host":     {cut("controller/machine/reuse_pick.go", "ids[host.Spec.Claim.ID] = true", "ids[host.Name] = true"), cut("controller/machine/reuse_pick.go", "claim.Inherited == nil && len(hosts) == 0", "claim.Inherited == nil")},
	"no release on a site that erases":      {cut("drivers/maas/reuse.go", "} else if forced {", "} else if forced && false {")},
	"no deployment over listed disks":       {cut("drivers/maas/disks.go", "if len(names) == 0 {", "if len(names) >= 0 {")},
	"credentials last while a host is kept": {cut("claims/credentials/use.go", "Reusing(name); reuses {", "Reusing(name); reuses && false {")},
}

// Without -sabotage this only checks that the cuts still fit the source.
func TestTheReuseCampaignMissesNoSafeguard(t *testing.T) {
	for name, cuts := range reuseSafeguards {
		t.Run(name, func(t *testing.T) {
			path := overlay.Of(t, cuts).Write(t)
			if !*sabotage {
				return
			}
			output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", path, "-vet=off", "-count=1", "-timeout", "1h", "-run", "^TestReuseCampaign$", ".", "-failures", "1", "-schedules", "20000").CombinedOutput()
			_, caught, found := strings.Cut(string(output), reuseFailure)
			if err == nil || !found {
				t.Fatalf("no rule was seen to be broken: %v\n%s", err, output)
			}
			caught, _, _ = strings.Cut(caught, "\n")
			t.Logf("caught at seed%s", caught)
		})
	}
}
