package machine

import (
	"context"
	"slices"
	"sync"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// holding is one machine's hold on an ID.
type holding struct {
	driver.Peer
	holder string
	// server is empty for a machine that has only a provider ID.
	server  string
	group   group
	leaving bool
}

// group is equal for machines that stand in for each other.
type group struct {
	namespace, cluster, deployment string
	controlPlane                   bool
}

func groupOf(machine infrav1.Machine) group {
	labels := machine.GetLabels()
	_, controlPlane := labels[clusterv1.MachineControlPlaneLabel]
	return group{machine.GetNamespace(), labels[clusterv1.ClusterNameLabel], labels[clusterv1.MachineDeploymentNameLabel], controlPlane}
}

func holdingOf(machine infrav1.Machine, claim *infrav1.MachineClaim) holding {
	return holding{
		Peer:   driver.PeerOf(*claim, machine.Binding().ProviderID != "" && claim.Token != "" && !claim.Adopting),
		holder: kinds.Holder(machine), server: claim.Server, group: groupOf(machine), leaving: !machine.GetDeletionTimestamp().IsZero(),
	}
}

// competesWith reports whether a holding is another machine's, and may be on this machine's server.
func (s *machineScope) competesWith(h holding) bool {
	return h.holder != kinds.Holder(s.machine) && (!s.Backend.LocalIDs || h.server == "" || driver.SameServer(h.server, s.Server()))
}

// otherClaims returns, by ID, what other machines hold in any namespace. A provider ID counts too:
// two Nodes must never share one, whatever became of its instance.
func (s *machineScope) otherClaims(ctx context.Context) (map[string]holding, error) {
	machines, err := s.reconciler.Kind.List(ctx, s.Everywhere)
	if err != nil {
		return nil, err
	}
	holdings := map[string]holding{}
	for _, other := range machines {
		claim := other.Binding().Claim
		if kinds.OwnClaim(other) == nil {
			id, err := s.Backend.InstanceID(other.Binding().ProviderID, other.StatedInstanceID())
			if err != nil || s.adopting() {
				continue
			}
			claim = &infrav1.MachineClaim{Claim: infrav1.Claim{ID: id}}
		}
		if h := holdingOf(other, claim); h.ID != "" && s.competesWith(h) {
			holdings[h.ID] = h
		}
	}
	return holdings, nil
}

// recentTime is far longer than a cache lags.
const recentTime = time.Minute

// recentPicks are this process's picks whose claims the cache may not show yet.
type recentPicks struct {
	mu    sync.Mutex
	picks []recentPick
}

type recentPick struct {
	holding
	since time.Time
}

func (r *recentPicks) list() []holding {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire()
	holdings := make([]holding, len(r.picks))
	for i, pick := range r.picks {
		holdings[i] = pick.holding
	}
	return holdings
}

// timeOf returns when a holding was picked, or zero if that was not recently.
func (r *recentPicks) timeOf(held holding) (latest time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pick := range r.picks {
		if pick.ID == held.ID && pick.holder == held.holder && pick.since.After(latest) {
			latest = pick.since
		}
	}
	return latest
}

// add reports false if another pick has just been made that this one conflicts with.
func (r *recentPicks) add(picked holding, conflicts func(holding) bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire()
	if slices.ContainsFunc(r.picks, func(pick recentPick) bool { return conflicts(pick.holding) }) {
		return false
	}
	r.picks = append(r.picks, recentPick{picked, time.Now()})
	return true
}

// addLost keeps an ID from being picked again before the cache shows who won it.
func (r *recentPicks) addLost(id string) {
	r.add(holding{Peer: driver.Peer{ID: id}, holder: "another"}, func(holding) bool { return false })
}

func (r *recentPicks) remove(id, holder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.picks = slices.DeleteFunc(r.picks, func(pick recentPick) bool { return pick.ID == id && pick.holder == holder })
}

// withdraw removes only the latest such pick, since the claim of an earlier one may have been stored.
func (r *recentPicks) withdraw(id, holder string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, pick := range slices.Backward(r.picks) {
		if pick.ID == id && pick.holder == holder {
			r.picks = slices.Delete(r.picks, i, i+1)
			return
		}
	}
}

func (r *recentPicks) expire() {
	r.picks = slices.DeleteFunc(r.picks, func(pick recentPick) bool { return time.Since(pick.since) >= recentTime })
}
