package lifecycle_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/failuredomains"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/overview"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/status"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// yard is a cluster whose groups do what Cluster API's would, so that the answers of `status` can be tried out.
type yard struct {
	w       *world.World
	cluster world.Cluster
	groups  []*yardGroup
	// objects are what overview.Find finds, by name.
	objects *sync.Map
	// workersDomain is the failure domain that its MachineDeployments name.
	workersDomain string
}

type yardGroup struct {
	name               string
	surge, unavailable int
	edit               []func(infrav1.Machine)
	members            []world.Machine
	made               int
}

func (g *yardGroup) controlPlane() bool { return g.name == "cp" }

func newYard(w *world.World, edit ...func(infrav1.Cluster)) *yard {
	return &yard{w: w, cluster: w.ReadyCluster(edit...), objects: &sync.Map{}}
}

// neighbor is another cluster on the same site.
func (y *yard) neighbor(namespace, name string) *yard {
	return &yard{w: y.w, cluster: y.w.NewCluster(namespace, name).AwaitProvisioned(), objects: y.objects}
}

// group makes a control plane if its name is "cp". Its machines surge by one.
func (y *yard) group(name string, replicas int, edit ...func(infrav1.Machine)) *yardGroup {
	y.w.T.Helper()
	g := &yardGroup{name: name, edit: edit}
	y.groups = append(y.groups, g)
	for range replicas {
		m, fits := y.add(g, g.members)
		if g.members = append(g.members, m); !fits {
			y.w.T.Fatalf("%s does not fit to begin with", name)
		}
	}
	y.setStrategy(g, 1, 0)
	return g
}

func (y *yard) setStrategy(g *yardGroup, surge, unavailable int) {
	g.surge, g.unavailable = surge, unavailable
	kind := map[bool]string{true: "KubeadmControlPlane", false: "MachineDeployment"}[g.controlPlane()]
	y.objects.Store(g.name, &unstructured.Unstructured{Object: map[string]any{"kind": kind, "spec": map[string]any{
		"replicas": int64(len(g.members)),
		"template": map[string]any{"spec": map[string]any{"failureDomain": y.workersDomain}},
		"rollout":  map[string]any{"strategy": map[string]any{"rollingUpdate": map[string]any{"maxSurge": int64(surge), "maxUnavailable": int64(unavailable)}}},
	}}})
}

func (y *yard) find(_ context.Context, kind schema.GroupKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	if object, found := y.objects.Load(key.Name); found {
		return object.(*unstructured.Unstructured), nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Resource: kind.Kind}, key.Name)
}

func ownersOf(machines []world.Machine) collections.Machines {
	owners := collections.New()
	for _, m := range machines {
		owners.Insert(m.Owner())
	}
	return owners
}

// add reports whether a new machine comes up. One that does not is deleted again.
func (y *yard) add(g *yardGroup, upToDate []world.Machine) (world.Machine, bool) {
	g.made++
	for _, m := range g.members {
		m.EditOwnerStatus(func(owner *clusterv1.Machine) {
			conditions.Set(owner, metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: conditions.BoolToStatus(slices.Contains(upToDate, m)), Reason: "Test"})
		})
	}
	m := y.cluster.NewMachineWith(fmt.Sprint(g.name, "-", g.made), func(owner *clusterv1.Machine) {
		if !g.controlPlane() {
			owner.Labels[clusterv1.MachineDeploymentNameLabel], owner.Spec.FailureDomain = g.name, y.workersDomain
			return
		}
		owner.OwnerReferences = []metav1.OwnerReference{{APIVersion: "controlplane.cluster.x-k8s.io/v1beta2", Kind: "KubeadmControlPlane", Name: g.name, Controller: new(true)}}
		owner.Spec.FailureDomain = failuredomains.PickFewest(y.w.T.Context(), y.cluster.Infra().SharedStatus().FailureDomains, ownersOf(g.members), ownersOf(upToDate))
	}, g.edit...)
	// The back end's list takes a moment to show the room that a deletion has made.
	var refused time.Time
	y.w.Await(m.Key.Name+" to join or to be refused", func() bool {
		if reason := m.Ready().Reason; refused.IsZero() && (reason == m.Infra().KnownReason(infrav1.NoCapacityReason) || reason == infrav1.MisconfiguredReason) {
			refused = time.Now()
		}
		return world.Condition(m.Infra(), infrav1.NodeJoinedCondition).Status == metav1.ConditionTrue || (m.ID() == "" && !refused.IsZero() && time.Since(refused) > time.Minute)
	})
	if m.ID() == "" {
		y.remove(m)
		return m, false
	}
	return m, true
}

func (y *yard) remove(m world.Machine) {
	m.Delete().AwaitGone()
	m.DeleteOwner()
}

// reallyUpgrades replaces every machine, and reports whether that ends.
func (y *yard) reallyUpgrades() bool {
	for _, g := range y.groups {
		var fresh []world.Machine
		add := func() bool {
			m, fits := y.add(g, fresh)
			if fits {
				fresh, g.members = append(fresh, m), append(g.members, m)
			}
			return fits
		}
		for old := slices.Clone(g.members); len(old) > 0; {
			surged := g.surge > 0 && add()
			if !surged && g.surge > 0 && g.unavailable == 0 {
				return false
			}
			domain := failuredomains.PickMost(y.w.T.Context(), y.cluster.Infra().SharedStatus().FailureDomains, ownersOf(g.members), ownersOf(old))
			i := max(slices.IndexFunc(old, func(m world.Machine) bool { return m.Owner().Spec.FailureDomain == domain }), 0)
			y.remove(old[i])
			g.members, old = slices.DeleteFunc(g.members, func(m world.Machine) bool { return m == old[i] }), slices.Delete(old, i, i+1)
			if !surged && !add() {
				return false
			}
		}
	}
	return true
}

// reallyReplaces reports whether the machines on a host would get successors, and deletes those again.
func (y *yard) reallyReplaces(host string, others ...*yard) bool {
	var successors []world.Machine
	defer func() {
		for _, m := range successors {
			y.remove(m)
		}
	}()
	for _, owner := range append(others, y) {
		for _, g := range owner.groups {
			all := g.members
			g.members = slices.DeleteFunc(slices.Clone(all), func(m world.Machine) bool { return m.Infra().Binding().Claim.Host == host || m.ID() == host })
			defer func() { g.members = all }()
			for len(g.members) < len(all) {
				m, fits := owner.add(g, g.members)
				if !fits {
					return false
				}
				successors, g.members = append(successors, m), append(g.members, m)
			}
		}
	}
	return true
}

// reallyHasRoomAfterAnyLoss takes each hypervisor down in turn.
func (y *yard) reallyHasRoomAfterAnyLoss(p *world.Proxmox, others ...*yard) bool {
	for _, host := range []string{"pve1", "pve2", "pve3"} {
		p.SetHostDown(host, true)
		// As `nodeyard host dead` would close it.
		spec := infrav1.HostMaintenanceSpec{Backend: "proxmox", Host: host, Mode: infrav1.HostCordon, Server: y.groups[0].members[0].Infra().GetClaim().Server}
		closed := &infrav1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: "lost-" + host}, Spec: spec}
		y.w.Must(y.w.Kube.Create(y.w.T.Context(), closed))
		y.w.Pass(2 * time.Minute)
		replaced := y.reallyReplaces(host, others...)
		y.w.Must(y.w.Kube.Delete(y.w.T.Context(), closed))
		p.SetHostDown(host, false)
		for _, owner := range append(others, y) {
			for _, g := range owner.groups {
				for _, m := range g.members {
					p.SetPower(m.ID(), true)
				}
			}
		}
		if y.w.Pass(2 * time.Minute); !replaced {
			return false
		}
	}
	return true
}

func (y *yard) reader() *status.Reader {
	return &status.Reader{Kube: y.w.Kube, Find: y.find, Manager: y.w.ManagerEnv(nil), Backends: []manager.Backend{y.w.Rig.Backend()}, Timeout: time.Minute}
}

// status is that of all namespaces, unless edit says otherwise.
func (y *yard) status(edit ...func(*status.Reader)) *overview.Report {
	y.w.T.Helper()
	// Proxmox's list lags.
	y.w.Pass(20 * time.Second)
	reader, check := y.reader(), untouched(y.w)
	for _, apply := range edit {
		apply(reader)
	}
	report, err := reader.Read(y.w.T.Context())
	y.w.Must(err)
	check()
	return report
}

func (y *yard) own(report *overview.Report) overview.Cluster {
	return report.Clusters[slices.IndexFunc(report.Clusters, func(c overview.Cluster) bool { return c.Name == y.cluster.Key.Name })]
}

// problemsOf has a line for each.
func problemsOf(report *overview.Report) string {
	var lines []string
	for _, p := range report.Problems {
		lines = append(lines, fmt.Sprintf("%s %s %v: %s", p.Level, p.Reason, p.Subjects, p.Message))
	}
	return strings.Join(lines, "\n")
}

// wantVerdict takes an empty cause for Yes.
func wantVerdict(w *world.World, what string, got overview.Verdict, cause string) {
	w.T.Helper()
	if (cause == "" && got.Answer != overview.Yes) || (cause != "" && (got.Answer != overview.No || !strings.Contains(got.Cause, cause))) {
		w.T.Errorf("%s: got %+v, want the cause %q", what, got, cause)
	}
}
