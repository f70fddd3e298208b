package lifecycle_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/address"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// search is one run of `nodeyard orphans`.
type search struct {
	*orphans.Result
	finder *orphans.Finder
	world  *world.World
}

func findOrphans(w *world.World, edit ...func(*orphans.Finder)) search {
	w.T.Helper()
	finder := &orphans.Finder{Kube: w.Kube, Manager: w.ManagerEnv(nil), Backends: []manager.Backend{w.Rig.Backend()}}
	// Nothing but its machines refers to a backing cluster.
	if !hasAClusterKind(w.Rig) && secretsAreUsed(w.Rig) {
		finder.Secrets = []client.ObjectKey{{Namespace: "default", Name: "test"}}
	}
	for _, apply := range edit {
		apply(finder)
	}
	result, err := finder.Find(w.T.Context())
	w.Must(err)
	return search{result, finder, w}
}

func (s search) of(kind orphans.Type) (names []string) {
	for _, orphan := range s.Orphans {
		if orphan.Type == kind {
			names = append(names, orphan.Name)
		}
	}
	return names
}

// release returns the errors' text.
func (s search) release(names ...string) (failures string) {
	s.world.T.Helper()
	chosen, err := s.Choose(names)
	s.world.Must(err)
	for _, orphan := range chosen {
		if err := s.finder.Release(s.world.T.Context(), s.Result, orphan, func(string) {}); err != nil {
			failures += err.Error()
		}
	}
	return failures
}

// abandon returns the name of the orphan that the machine leaves.
func abandon(w *world.World, m world.Machine) string {
	w.T.Helper()
	id := m.ID()
	w.Annotate(m.Infra(), infrav1.AbandonAnnotation, "true")
	m.Delete().AwaitGone()
	m.DeleteOwner()
	return w.Rig.Backend().Name + "/" + id
}

func TestOrphansAreListedAndOnlyTheNamedOneIsReleased(t *testing.T) {
	onEachBackend(t, 4, func(w *world.World) {
		cluster := w.ReadyCluster()
		kept := cluster.NewMachine("kept").AwaitRunning()
		if machinesCompete(w.Rig) {
			w.Rig.RunAsStranger(otherID(w, kept.ID()))
			w.Pass(time.Minute)
		}
		first, second := cluster.NewMachine("first").AwaitRunning(), cluster.NewMachine("second").AwaitRunning()
		want(w, "orphans at first", len(findOrphans(w).Orphans), 0)
		secondID := second.ID()
		names := []string{abandon(w, first), abandon(w, second)}
		w.Pass(time.Minute)

		stillUntouched := untouched(w)
		found := findOrphans(w)
		stillUntouched()
		want(w, "the orphans", fmt.Sprint(found.of(orphans.Instance)), fmt.Sprint(slices.Sorted(slices.Values(names))))
		wantText(w, fmt.Sprint(found.Orphans), "default/first", "default/second")
		wantText(w, found.Warning, "Another management cluster")
		want(w, "gaps", fmt.Sprint(found.Gaps), "[]")
		want(w, "orphans of another namespace", len(findOrphans(w, func(f *orphans.Finder) { f.Namespace = "other" }).Orphans), 0)
		if _, err := found.Choose([]string{names[0], w.Rig.Backend().Name + "/" + kept.ID()}); err == nil {
			w.T.Error("a machine's instance can be chosen")
		}

		want(w, "failures", found.release(names[0]), "")
		wantInstances(w, kept.ID(), secondID)
		want(w, "what is left", fmt.Sprint(findOrphans(w).of(orphans.Instance)), fmt.Sprint(names[1:]))
	})
}

func TestAnOrphanWhoseNodeNeverJoinedLeavesNothingBehind(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		before, reserved := fmt.Sprint(w.Rig.Held()), fmt.Sprint(w.HeldAddresses())
		name := abandon(w, cluster.NewMachine("worker").AwaitRunning())
		found := findOrphans(w)
		want(w, "failures", found.release(append(found.of(orphans.Address), name)...), "")
		want(w, "what the back end holds", fmt.Sprint(w.Rig.Held()), before)
		want(w, "what is reserved", fmt.Sprint(w.HeldAddresses()), reserved)
		cluster.NewMachine("next").AwaitRunning()
	}, machinesAreReal)
}

func TestAnInstanceThatAMachineNamesIsNoOrphan(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		providerID := machine.Infra().Binding().ProviderID
		name := abandon(w, machine)
		found := findOrphans(w)

		// So it is after a revert, when the machine is another provider's again.
		w.Must(w.Kube.Create(w.T.Context(), &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "elsewhere", Name: "theirs"}, Spec: clusterv1.MachineSpec{ProviderID: providerID}}))
		stillUntouched := untouched(w)
		wantText(w, found.release(name), "left alone")
		want(w, "orphans", len(findOrphans(w).of(orphans.Instance)), 0)
		stillUntouched()
	})
}

func TestAnOrphanThatChangedHandsDuringTheConfirmationIsLeftAlone(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		id := machine.ID()
		name := abandon(w, machine)
		found := findOrphans(w)
		w.Rig.ReleaseAsAdmin(id)
		w.Pass(time.Minute)
		w.Rig.RunAsStranger(id)
		w.Pass(time.Minute)
		stillUntouched := untouched(w)
		wantText(w, found.release(name), "no longer has the mark")
		stillUntouched()
	})
}

func TestAReleaseThatWasNotAnsweredStopsAndCanBeRunAgain(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		name := abandon(w, w.ReadyCluster().NewMachine("worker").AwaitRunning())
		w.StopManager()
		before := w.CallsLike("")
		w.InjectOnce("", world.Fault{Drop: true})
		wantText(w, findOrphans(w).release(name), "may still take effect", "check again in")
		want(w, "calls", w.CallsLike("")-before, 1)
		w.Pass(w.SettleTime())
		want(w, "failures", findOrphans(w).release(name), "")
		wantInstances(w)
	})
}

func TestABackEndThatCannotBeAskedIsAGapAndNoEmptyList(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		w.ReadyCluster().NewMachine("worker").AwaitRunning()
		w.CutOff(world.Server)
		wantText(w, fmt.Sprint(findOrphans(w).Gaps), "cannot reach", "Secret default/test")
	}, secretsAreUsed)
}

func TestOrphansOutliveTheirCluster(t *testing.T) {
	onEachBackend(t, 1, func(w *world.World) {
		cluster := w.ReadyCluster()
		name := abandon(w, cluster.NewMachine("worker").AwaitRunning())
		cluster.Delete()
		world.Edit(w, w.Secret(cluster.Key), func(s *corev1.Secret) { s.Labels = nil })
		want(w, "instances with no credentials", len(findOrphans(w, func(f *orphans.Finder) { f.Secrets = nil }).of(orphans.Instance)), 0)
		found := findOrphans(w, func(f *orphans.Finder) { f.Secrets = []client.ObjectKey{cluster.Key} })
		want(w, "instances with the Secret named", strings.Join(found.of(orphans.Instance), " "), name)
	}, secretsAreUsed)
}

func TestProxmoxAnAbandonedVMIsNoOrphanWhileItsMachineNamesIt(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster().NewMachine("worker").AwaitRunning()
		world.Edit(w, machine.Owner(), func(m *clusterv1.Machine) { m.Spec.ProviderID = machine.Infra().Binding().ProviderID })
		w.Annotate(machine.Infra(), infrav1.AbandonAnnotation, "true")
		machine.Delete().AwaitGone()
		want(w, "instances while the Machine exists", len(findOrphans(w).of(orphans.Instance)), 0)

		machine.DeleteOwner()
		found := findOrphans(w)
		want(w, "the VM's state", found.Orphans[0].State, "running")
		var steps []string
		w.Must(found.finder.Release(w.T.Context(), found.Result, found.Orphans[0], func(step string) { steps = append(steps, step) }))
		want(w, "different steps", len(slices.Compact(slices.Sorted(slices.Values(steps)))), len(steps))
	})
}

func TestProxmoxAnAddressIsReleasedOnlyOnceItsVMIsGone(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster(withoutRange).NewMachine("worker", fromPool("lan"))
		answer(w, machine, "198.18.66.1")
		name := abandon(w, machine.AwaitRunning())
		const reserved = "address/198.18.66.1"
		wantText(w, findOrphans(w).release(reserved), name+" still uses it")

		found, restore := findOrphans(w), w.CutOff(world.Server)
		wantText(w, found.release(reserved), "may still use it", "kubectl delete nodeyardreservation address-")
		restore()
		want(w, "the reservation and the IPAddressClaim", len(w.HeldAddresses()), 2)
		want(w, "failures", findOrphans(w).release(reserved, name), "")
		want(w, "what is reserved", len(w.HeldAddresses()), 0)
	})
}

func TestProxmoxAnEndpointIsReleasedOnlyOnceNoOrphanCanAnswerAtIt(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster(func(c infrav1.Cluster) { c.(*infrav1.ProxmoxCluster).Spec.ControlPlaneEndpoint.Host = "" })
		endpoint := "address/" + cluster.Infra().Endpoint().Host
		name := abandon(w, cluster.NewMachine("cp").AwaitRunning())
		w.Annotate(cluster.Infra(), infrav1.AbandonAnnotation, "true")
		cluster.Delete()
		w.Must(w.Kube.Delete(w.T.Context(), &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Key.Namespace, Name: cluster.Key.Name}}))
		withSecret := func(f *orphans.Finder) { f.Secrets = []client.ObjectKey{cluster.Key} }

		world.Edit(w, w.Secret(cluster.Key), func(s *corev1.Secret) { s.Labels = nil })
		wantText(w, findOrphans(w).release(endpoint), "not every server could be asked")
		wantText(w, findOrphans(w, withSecret).release(endpoint), name+" may still answer at it")
		found := findOrphans(w, withSecret)
		want(w, "failures", found.release(append(found.of(orphans.Address), name)...), "")
		want(w, "what is reserved", len(w.HeldAddresses()), 0)
	})
}

func TestProxmoxAnIPAddressClaimThatHasLostItsAddressIsLetGo(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		machine := w.ReadyCluster(withoutRange).NewMachine("worker", fromPool("lan"))
		answer(w, machine, "198.18.66.1")
		object := metav1.ObjectMeta{Namespace: "default", Name: machine.AwaitRunning().Infra().GetClaim().Addresses[0].IPAddressClaim}
		name := abandon(w, machine)

		// So the garbage collector and the IPAM provider leave it, after a finalizer was removed by hand.
		request := &ipamv1.IPAddressClaim{ObjectMeta: object}
		world.Edit(w, request, func(c *ipamv1.IPAddressClaim) { c.Finalizers = []string{address.Finalizer} })
		w.Must(errors.Join(w.Kube.Delete(w.T.Context(), request), w.Kube.Delete(w.T.Context(), &ipamv1.IPAddress{ObjectMeta: object})))
		want(w, "failures", findOrphans(w).release(name, "address/198.18.66.1"), "")
		want(w, "what is reserved", len(w.HeldAddresses()), 0)
	})
}

func TestProxmoxAnInterruptedReleaseLeavesNoISOBehind(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		w.SetNodesJoin(false)
		cluster := w.ReadyCluster()
		name := abandon(w, cluster.NewMachine("worker").AwaitRunning())
		w.StopManager()
		w.InjectOnce("content", world.Fault{Drop: true})
		wantText(w, findOrphans(w).release(name), "may still take effect")
		want(w, "failures", findOrphans(w).release(name), "")
		want(w, "what the back end holds", len(w.Rig.Held()), 0)
	})
}
