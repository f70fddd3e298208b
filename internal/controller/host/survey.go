package host

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// Connection is one set of credentials at work. A List has succeeded on its driver.
type Connection struct {
	Driver   driver.Driver
	Identity driver.Identity
}

// Planner reads what a plan needs, and changes nothing.
type Planner struct {
	// Reader reads all namespaces. Live reads the kinds that no cache has.
	Reader, Live client.Reader
	Backend      driver.Backend
	Kinds        kinds.All
	Connect      func(context.Context, credentials.Source) (Connection, error)
	// Unmanaged, if set, says why the manager does not see to an object, or returns "".
	Unmanaged func(client.Object) string

	// Heartbeat, if set, returns when a Node last renewed its lease, or zero if that is unknown.
	Heartbeat func(ctx context.Context, cluster client.ObjectKey, node string) time.Time

	// answers is nil for a planner that asks everything afresh.
	answers *answers
}

func (p Planner) unmanaged(object client.Object) string {
	if p.Unmanaged == nil {
		return ""
	}
	return p.Unmanaged(object)
}

// survey is the making of one plan.
type survey struct {
	Planner
	maintenance *infrav1.HostMaintenance
	site        Site
	// closed has the host itself, unless it is being restored.
	closed driver.ClosedHosts
	// machines are all that hold something on the site, by namespace and name.
	machines []infrav1.Machine
	// kept are the hosts that groups keep for their next machines.
	kept     []*infrav1.KeptHost
	clusters map[client.ObjectKey]*cluster
}

// cluster is what several machines have in common. Its objects are nil if they do not exist.
type cluster struct {
	object   *clusterv1.Cluster
	infra    infrav1.Cluster
	machines []*clusterv1.Machine
	named    map[string]bool
	// unheard is nil until it has been worked out.
	unheard *string
}

// Plan is for a maintenance that need not exist. If it has a deletion timestamp, the plan is that of a restore.
func (p Planner) Plan(ctx context.Context, maintenance *infrav1.HostMaintenance, site Site) (*Plan, error) {
	s := &survey{Planner: p, maintenance: maintenance, site: site, clusters: map[client.ObjectKey]*cluster{}}
	if err := s.read(ctx); err != nil {
		return nil, err
	}
	plan := &Plan{Mode: maintenance.Spec.Mode, Restoring: s.restoring(), Others: s.others(), unwanted: s.unwantedMoves()}
	var err error
	if plan.Restoring {
		plan.Steps, err = s.comingBack(ctx)
	} else {
		plan.Steps, err = s.leaving(ctx)
	}
	return plan, err
}

func (s *survey) restoring() bool { return !s.maintenance.DeletionTimestamp.IsZero() }

func (s *survey) read(ctx context.Context) error {
	all, err := s.Kinds.Maintenances(ctx, s.Reader)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(slices.Clone(all), func(m infrav1.HostMaintenance) bool { return m.Name == s.maintenance.Name })
	if s.closed = all.Closed(s.Backend.Name, s.site.Server); !s.restoring() && !s.closed.Closed(s.site.Host.ID) {
		s.closed = append(s.closed, s.site.Host.ID)
	}
	for _, kind := range s.Kinds.Machines {
		if kind.Backend != s.Backend.Name {
			continue
		}
		machines, err := kind.List(ctx, s.Reader)
		if err != nil {
			return err
		}
		s.machines = append(s.machines, slices.DeleteFunc(machines, func(m infrav1.Machine) bool {
			return kinds.HostOf(m) == "" || !driver.SameServer(m.GetClaim().Server, s.site.Server)
		})...)
	}
	slices.SortFunc(s.machines, func(a, b infrav1.Machine) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	s.kept, err = s.Kinds.KeptHosts(ctx, s.Reader, s.Backend.Name)
	return err
}

func (s *survey) others() []driver.Guest {
	ours := map[string]bool{}
	for _, machine := range s.machines {
		ours[machine.GetClaim().ID] = true
	}
	return slices.DeleteFunc(slices.Clone(s.site.Host.Guests), func(g driver.Guest) bool { return g.Template || ours[g.ID] })
}

func evacuating(host string) string { return host + " is being evacuated" }

func (s *survey) unwantedMoves() []infrav1.Machine {
	host := s.site.Host.ID
	empties := !s.restoring() && s.maintenance.Spec.Mode == infrav1.HostEvacuate
	return slices.DeleteFunc(slices.Clone(s.machines), func(m infrav1.Machine) bool {
		move := m.Binding().Claim.Move
		if move == nil || move.Stage != infrav1.MoveRequested || s.unmanaged(m) != "" {
			return true
		}
		if move.To == host {
			return !s.closed.Closed(host)
		}
		return move.Reason != evacuating(host) || empties
	})
}

// isOnHost goes by the list too, since a claim follows its VM only while the cluster is not paused.
func (s *survey) isOnHost(machine infrav1.Machine, listed map[string]bool) bool {
	claim, host := machine.Binding().Claim, s.site.Host.ID
	return kinds.HostOf(machine) == host || listed[claim.ID] || (isMoving(machine) && (claim.Move.From == host || claim.Move.To == host))
}

// leaving returns a step for each machine of the host.
func (s *survey) leaving(ctx context.Context) ([]Step, error) {
	listed := map[string]bool{}
	for _, guest := range s.site.Host.Guests {
		listed[guest.ID] = true
	}
	var steps []Step
	for _, machine := range s.machines {
		if !s.isOnHost(machine, listed) {
			continue
		}
		step, err := s.newStep(ctx, machine)
		if err != nil {
			return nil, err
		}
		if err := s.learn(ctx, &step); err != nil {
			return nil, err
		}
		step.set(decide(step.facts, s.maintenance.Spec.Mode))
		steps = append(steps, step)
	}
	// What has the fewest choices is placed first, and what destroys nothing is done first.
	sortSteps(steps, infrav1.HostActionReplace)
	if err := s.place(ctx, steps); err != nil {
		return nil, err
	}
	sortSteps(steps, infrav1.HostActionMigrate)
	return steps, nil
}

// sortSteps puts one action first, and then the members of control planes and the largest machines.
func sortSteps(steps []Step, first infrav1.HostAction) {
	before := func(a, b bool) int {
		return cmp.Compare(slices.Index([]bool{true, false}, a), slices.Index([]bool{true, false}, b))
	}
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(before(a.Started, b.Started), before(a.Action == first, b.Action == first), before(isMember(a.Infra), isMember(b.Infra)),
			cmp.Compare(b.Infra.Binding().Claim.MemoryMiB, a.Infra.Binding().Claim.MemoryMiB))
	})
}

func isMember(machine infrav1.Machine) bool {
	_, is := machine.GetLabels()[clusterv1.MachineControlPlaneLabel]
	return is
}

func clusterOf(machine client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: machine.GetNamespace(), Name: machine.GetLabels()[clusterv1.ClusterNameLabel]}
}

func (s *Step) set(o outcome) {
	s.Action, s.Started, s.Waiting, s.Message = o.action, o.started, o.waiting, lifecycle.Truncate(o.message, lifecycle.MaxFailureBytes)
	if s.Action == infrav1.HostActionMigrate {
		s.Target = s.facts.movingTo
	}
}

// newStep has the facts that Kubernetes' caches tell.
func (s *survey) newStep(ctx context.Context, machine infrav1.Machine) (Step, error) {
	key, claim := clusterOf(machine), machine.Binding().Claim
	c, err := s.cluster(ctx, key)
	if err != nil {
		return Step{}, err
	}
	step := Step{HostMachine: infrav1.HostMachine{Namespace: key.Namespace, Name: machine.GetName(), Cluster: key.Name}, Infra: machine, Cluster: c.object}
	f := facts{
		policy: s.maintenance.Spec.Replace, provisioned: kinds.Provisioned(machine) != nil, failed: claim.Final, rebooting: claim.Reboot.UnderWay(),
		deleting: !machine.GetDeletionTimestamp().IsZero(), keepsHost: reusesHost(machine), unmanaged: s.unmanaged(machine),
		movingTo: claim.Move.Target(), migrates: s.Backend.Migrates, busy: s.busy(machine, c),
	}
	f.cameBack, f.hostDown = s.wasUndone(claim.Move), !s.restoring() && s.site.Host.Liveness == driver.HostDown
	if f.failures = lifecycle.MoveFailures(claim, metav1.NewTime(s.since())); len(f.failures) > 0 {
		f.sinceFailure = time.Since(f.failures[len(f.failures)-1].Time.Time)
	}
	for _, m := range c.machines {
		if ref := m.Spec.InfrastructureRef; ref.Name == machine.GetName() && s.isOwnKind(ref) {
			step.Owner = m
		} else if !m.DeletionTimestamp.IsZero() {
			f.deletingPeer = cmp.Or(f.deletingPeer, m.Name)
		}
	}
	if c.infra != nil {
		reserved := kinds.EndpointInstance(c.infra)
		f.endpoint = reserved != nil && reserved.ID == claim.ID
	}
	f.addOwner(step.Owner, c.object)
	f.paused = pausedBecause(c.object, step.Owner, machine)
	step.facts = f
	return step, nil
}

// since is when the evacuation or the restore began.
func (s *survey) since() time.Time {
	switch m := s.maintenance; {
	case s.restoring():
		return m.DeletionTimestamp.Time
	case m.CreationTimestamp.IsZero():
		return time.Now()
	default:
		return m.CreationTimestamp.Time
	}
}

// wasUndone is for a machine that is not where this maintenance wants it.
func (s *survey) wasUndone(move *infrav1.Move) bool {
	return move != nil && move.Stage == infrav1.MoveDone && move.Reason == s.reason() && !move.Since.Time.Before(s.since())
}

// reason is what this maintenance writes into its moves.
func (s *survey) reason() string { return reasonFor(s.site.Host.ID, s.restoring()) }

func reasonFor(host string, restoring bool) string {
	if restoring {
		return restored(host)
	}
	return evacuating(host)
}

// isMoving is false for a machine that is being deleted, whose record stays as the deletion found it.
func isMoving(machine infrav1.Machine) bool {
	return machine.Binding().Claim.Move.UnderWay() && machine.GetDeletionTimestamp().IsZero()
}

func (s *survey) isOwnKind(ref clusterv1.ContractVersionedObjectReference) bool {
	kind, known := kinds.Find(s.Kinds.Machines, ref)
	return known && kind.Backend == s.Backend.Name
}

func (f *facts) addOwner(owner *clusterv1.Machine, cluster *clusterv1.Cluster) {
	if cluster != nil && !cluster.DeletionTimestamp.IsZero() {
		f.deleting = true
	}
	if owner == nil {
		return
	}
	f.replacing, f.endpoint = isReplacing(owner), f.endpoint || metav1.HasAnnotation(owner.ObjectMeta, infrav1.EndpointHook)
	if !owner.DeletionTimestamp.IsZero() {
		f.deleting, f.deletion = true, driver.OneLine(conditions.GetMessage(owner, clusterv1.MachineDeletingCondition))
	}
}

// pausedBecause is empty unless a machine must be left alone (rule 10).
func pausedBecause(cluster *clusterv1.Cluster, owner *clusterv1.Machine, machine infrav1.Machine) string {
	switch {
	case cluster == nil || owner == nil:
		return "its Cluster or its Machine does not exist"
	case annotations.IsPaused(cluster, cluster):
		return "its Cluster is paused"
	case annotations.HasPaused(machine), annotations.HasPaused(owner):
		return "it is paused"
	default:
		return ""
	}
}

// busy keeps two maintenances from working on one cluster at once.
func (s *survey) busy(machine infrav1.Machine, c *cluster) string {
	if i := slices.IndexFunc(c.machines, isReplacing); i >= 0 {
		return "Machine " + c.machines[i].Name + " is being replaced first (it goes once its successor is available, or when you delete it)"
	}
	for _, other := range s.machines {
		if isMoving(other) && clusterOf(other) == clusterOf(machine) {
			return other.GetName() + " is migrating first"
		}
	}
	return ""
}

func (s *survey) cluster(ctx context.Context, key client.ObjectKey) (*cluster, error) {
	if known := s.clusters[key]; known != nil {
		return known, nil
	}
	c, err := readCluster(ctx, s.Reader, key)
	if err != nil {
		return nil, err
	}
	if s.clusters[key] = c; c.object == nil {
		return c, nil
	}
	kind, known := kinds.Find(s.Kinds.Clusters, c.object.Spec.InfrastructureRef)
	if !known || kind.Backend != s.Backend.Name {
		return c, nil
	}
	infra := kind.New()
	if err = s.Reader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: c.object.Spec.InfrastructureRef.Name}, infra); err == nil {
		c.infra = infra
	}
	return c, client.IgnoreNotFound(err)
}

// readCluster leaves out the infrastructure.
func readCluster(ctx context.Context, reader client.Reader, key client.ObjectKey) (*cluster, error) {
	object := &clusterv1.Cluster{}
	if key.Name == "" {
		return &cluster{}, nil
	}
	if err := reader.Get(ctx, key, object); err != nil {
		return &cluster{}, client.IgnoreNotFound(err)
	}
	machines, err := machineKind.List(ctx, reader, client.InNamespace(key.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: key.Name})
	slices.SortFunc(machines, func(a, b *clusterv1.Machine) int { return cmp.Compare(a.Name, b.Name) })
	return &cluster{object: object, machines: machines}, err
}

var machineKind = kinds.For(&clusterv1.Machine{}, &clusterv1.MachineList{})

// learn adds the facts that cost requests, where the decision needs them.
func (s *survey) learn(ctx context.Context, step *Step) (err error) {
	f, mode := &step.facts, s.maintenance.Spec.Mode
	_, known := settled(*f, mode)
	if !known && f.migrates && f.policy != infrav1.ReplaceAlways {
		err := s.learnMobility(ctx, step)
		if f.elsewhere = f.mobility.Host != "" && f.mobility.Host != s.site.Host.ID; err != nil || f.mobility.Obstacle == "" {
			return err
		}
	}
	if step.Owner != nil && !f.deleting && (!known || f.replacing || mode == infrav1.HostDead) {
		f.group, err = readGroup(ctx, s.Live, step.Owner, step.Infra, s.clusters[clusterOf(step.Infra)].machines)
	}
	return err
}

func (s *survey) learnMobility(ctx context.Context, step *Step) error {
	mobility, err := s.answers.mobility(step.Infra, func() (driver.Mobility, error) {
		migrator, err := connectAs[driver.Migrator](ctx, s, step.Infra)
		if err != nil {
			return driver.Mobility{}, err
		}
		return migrator.Mobility(ctx, s.request(*step))
	})
	if _, fromBackend := errors.AsType[*driver.Error](err); err != nil && !fromBackend {
		return err
	}
	step.facts.mobility, step.facts.unread, step.facts.unsettled = mobility, err, s.unsettled(ctx, *step)
	return nil
}

// connectAs uses a machine's own credentials, since others may not see its instance.
func connectAs[T any](ctx context.Context, s *survey, machine infrav1.Machine) (able T, _ error) {
	source, _ := sourceOf(machine)
	connection, err := s.Connect(ctx, source)
	if err != nil {
		return able, err
	}
	// Others could take the instance for gone (rule 5). The machine controller rebinds a claim whose mark they can see.
	if now, claim := connection.Identity, machine.GetClaim(); !now.Same(driver.Identity{Server: claim.Server, User: claim.User}) {
		return able, driver.Errorf(driver.Misconfigured,
			"it was claimed on %s as %s, and its credentials now point to %s as %s: restore the earlier credentials", claim.Server, claim.User, now.Server, now.User)
	}
	able, is := connection.Driver.(T)
	if !is {
		return able, driver.Errorf(driver.Misconfigured, "the %s driver cannot migrate instances: set spec.replace to Always", s.Backend.Name)
	}
	return able, nil
}

// request is what a driver is told of a machine.
func (s *survey) request(step Step) driver.Machine {
	machine := step.Infra
	request := driver.Machine{
		Settings: s.Backend.MachineSettings(machine, s.clusters[clusterOf(machine)].infra), Hostname: driver.Hostname(machine.GetName()),
		Claim: driver.MachineClaimOf(*machine.Binding().Claim, machine.Binding().ProviderID), ClusterName: step.HostMachine.Cluster,
	}
	if owner := step.Owner; owner != nil {
		request.FailureDomain, request.KubernetesVersion, request.ControlPlane = owner.Spec.FailureDomain, owner.Spec.Version, util.IsControlPlaneMachine(owner)
	}
	if step.Cluster != nil {
		request.ControlPlaneHost = step.Cluster.Spec.ControlPlaneEndpoint.Host
	}
	return request
}
