package host

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// paper is the site as it would be after the steps that are placed so far.
type paper struct {
	*survey
	// moves has each migration's target, and successors each replacement's choice.
	moves      map[infrav1.Machine]string
	successors map[infrav1.Machine]driver.Choice
	// disks has the bytes that are promised, by host and then by storage.
	disks map[string]map[string]int64
}

func (s *survey) newPaper() *paper {
	return &paper{survey: s, moves: map[infrav1.Machine]string{}, successors: map[infrav1.Machine]driver.Choice{}, disks: map[string]map[string]int64{}}
}

// place has the drivers choose for each step in turn, as if the earlier ones had been taken.
func (s *survey) place(ctx context.Context, steps []Step) error {
	p := s.newPaper()
	for i := range steps {
		step := &steps[i]
		var err error
		switch f := step.facts; {
		case step.Started:
		case step.Action == infrav1.HostActionMigrate && f.provisioned && f.unread == nil && !f.elsewhere:
			err = p.placeMigration(ctx, step)
		case step.Action == infrav1.HostActionReplace && f.group.kind != "":
			err = p.placeSuccessor(ctx, step)
		}
		if err := s.noteUnplaced(step, err); err != nil {
			return err
		}
	}
	return nil
}

// noteUnplaced puts a driver's error into the step, and returns any other.
func (s *survey) noteUnplaced(step *Step, err error) error {
	if _, fromBackend := errors.AsType[*driver.Error](err); !fromBackend {
		return err
	}
	s.answers.doubt(step.Infra)
	if driver.Is(err, driver.NoCapacity) || driver.Is(err, driver.Misconfigured) {
		step.set(outcome{action: infrav1.HostActionNoRoom, message: err.Error()})
		step.Unplaced = err
	} else {
		step.set(outcome{action: step.Action}.unless(err.Error()))
	}
	return nil
}

func (p *paper) placeMigration(ctx context.Context, step *Step) error {
	mobility := step.facts.mobility
	if len(mobility.Targets) == 0 {
		var causes []string
		for host, why := range mobility.Refusals {
			causes = append(causes, host+": "+why)
		}
		return driver.Errorf(driver.NoCapacity, "it can migrate to no other host (%s): fix that for one of them, or have it replaced with spec.replace: Always", driver.Enumerate(causes))
	}
	var hosts []string
	for _, target := range mobility.Targets {
		hosts = append(hosts, target.Host)
	}
	// A target that has failed is tried again only if no other has room, or keeps the members as far apart.
	untried := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool {
		failures := slices.DeleteFunc(slices.Clone(step.facts.failures), func(f infrav1.FailedMove) bool { return f.To != host })
		return len(failures) > 1 || (len(failures) == 1 && !isMember(step.Infra))
	})
	if len(untried) > 0 && len(untried) < len(hosts) && p.migrateTo(ctx, step, untried) == nil {
		return nil
	}
	return p.migrateTo(ctx, step, hosts)
}

func (p *paper) migrateTo(ctx context.Context, step *Step, hosts []string) error {
	picker, err := connectAs[driver.TargetPicker](ctx, p.survey, step.Infra)
	if err != nil {
		return err
	}
	mobility := step.facts.mobility
	need := driver.Need{MemoryMiB: mobility.MemoryMiB, CPUs: mobility.CPUs, Hosts: hosts, DiskBytes: map[string]map[string]int64{}}
	for _, host := range hosts {
		need.DiskBytes[host] = map[string]int64{}
		for storage, bytes := range mobility.DiskBytes {
			need.DiskBytes[host][storage] = bytes + p.disks[host][storage]
		}
	}
	target, err := picker.PickTarget(ctx, p.request(*step), p.fleet(step.Infra), need)
	if err != nil {
		return err
	}
	if p.disks[target.Host] == nil {
		p.disks[target.Host] = map[string]int64{}
	}
	maps.Copy(p.disks[target.Host], need.DiskBytes[target.Host])
	step.Target, p.moves[step.Infra] = target.Host, target.Host
	// Its disks do not count yet in what the target has free.
	if i := slices.IndexFunc(p.machines, func(m infrav1.Machine) bool { return isMoving(m) && m.Binding().Claim.Move.To == target.Host }); i >= 0 && !step.Waiting {
		step.Waiting, step.Message = true, p.machines[i].GetName()+" is migrating to "+target.Host+" first"
	}
	return nil
}

// placeSuccessor picks as the machine controller would for the successor.
func (p *paper) placeSuccessor(ctx context.Context, step *Step) error {
	choice, err := p.answers.choice(step.Infra, func() (driver.Choice, error) {
		backend, err := connectAs[driver.Driver](ctx, p.survey, step.Infra)
		if err != nil {
			return driver.Choice{}, err
		}
		successor, err := p.successorOf(ctx, *step)
		if err != nil {
			return driver.Choice{}, err
		}
		request, fleet := p.request(*step), p.fleet(step.Infra)
		request.Settings = p.Backend.MachineSettings(successor, p.clusters[clusterOf(step.Infra)].infra)
		request.Claim = driver.Claim{Holder: kinds.Holder(step.Infra), Mark: kinds.Mark(step.Infra, "successor")}
		request.BootstrapData = func(context.Context) ([]byte, error) { return []byte("#cloud-config\n"), nil }
		if request.Image, err = p.Kinds.ImageOf(ctx, p.Reader, p.Backend.Name, successor); err != nil {
			return driver.Choice{}, err
		}
		if g := step.facts.group; g.controlPlane {
			request.Spread = !kinds.Balances(g.kind)
			request.FailureDomain, fleet.Balanced = nextDomain(g, fleet.FailureDomains), !request.Spread
		}
		return backend.Pick(ctx, request, fleet)
	})
	if err == nil {
		step.Target, p.successors[step.Infra] = cmp.Or(choice.Host, choice.ID), choice
	}
	return err
}

// successorOf returns a machine such as the owner would make. The old one's own spec names its instance.
func (p *paper) successorOf(ctx context.Context, step Step) (infrav1.Machine, error) {
	ref := step.facts.group.template
	kind, known := kinds.Find(p.Kinds.Templates, ref)
	if !known || kind.Backend != p.Backend.Name {
		successor, _ := step.Infra.DeepCopyObject().(infrav1.Machine)
		successor.Bind("", "")
		return successor, nil
	}
	template := kind.New()
	if err := p.Reader.Get(ctx, client.ObjectKey{Namespace: step.Namespace, Name: ref.Name}, template); apierrors.IsNotFound(err) {
		return nil, driver.Errorf(driver.Misconfigured, "%s would make its successor from %s %s, which does not exist: create it", step.facts.group, ref.Kind, ref.Name)
	} else if err != nil {
		return nil, err
	}
	successor := template.NewMachine()
	successor.SetNamespace(step.Namespace)
	return successor, nil
}

// nextDomain is the one that a control plane would ask for: that with the fewest of the other members.
func nextDomain(g group, domains []string) string {
	if len(domains) == 0 {
		return ""
	}
	members := map[string]int{}
	for _, m := range g.others {
		members[m.Spec.FailureDomain]++
	}
	// While the old member exists, its own domain loses a tie.
	old := map[string]int{}
	if g.method == outdate {
		old[g.self.Spec.FailureDomain] = 1
	}
	return slices.MinFunc(domains, func(a, b string) int { return cmp.Or(members[a]-members[b], old[a]-old[b]) })
}

// fleet is what a driver must know of the others, to choose for a machine.
func (p *paper) fleet(machine infrav1.Machine) driver.Fleet {
	held := map[string]bool{}
	fleet := driver.Fleet{ClosedHosts: p.closed, Held: func(id string) bool { return held[id] || p.closed.Closed(id) }, Grouped: groupOf(machine) != groupKey{}}
	for _, other := range p.machines {
		peer := driver.PeerOf(*other.Binding().Claim, kinds.Provisioned(other) != nil)
		peer.MovingTo = cmp.Or(p.moves[other], peer.MovingTo)
		grouped := fleet.Grouped && groupOf(other) == groupOf(machine)
		if held[peer.ID] = true; grouped {
			fleet.Group = append(fleet.Group, peer)
		}
		if choice, replaced := p.successors[other]; replaced {
			fleet.Peers, held[choice.ID] = append(fleet.Peers, peer), true
			peer = driver.Peer{ID: choice.ID, Host: choice.Host, MemoryMiB: choice.MemoryMiB, CPUs: choice.CPUs, Devices: choice.Devices}
		}
		peer.Sibling = grouped && other != machine && other.GetDeletionTimestamp().IsZero()
		if fleet.Peers = append(fleet.Peers, peer); peer.Sibling && isMember(machine) {
			fleet.Members = append(fleet.Members, peer)
		}
	}
	for _, kept := range p.kept {
		if claim := kept.GetClaim(); driver.SameServer(claim.Server, p.site.Server) {
			held[claim.ID] = true
		}
	}
	for _, c := range p.clusters {
		if c.infra != nil && kinds.EndpointInstance(c.infra) != nil {
			held[c.infra.GetClaim().ID] = true
		}
	}
	if infra := p.clusters[clusterOf(machine)].infra; infra != nil {
		for _, domain := range infra.SharedStatus().FailureDomains {
			if !p.closed.Closed(domain.Name) {
				fleet.FailureDomains = append(fleet.FailureDomains, domain.Name)
			}
		}
	}
	return fleet
}

// groupKey is equal for machines that stand in for each other, and zero for one that is in no group.
type groupKey struct{ namespace, cluster, deployment string }

func groupOf(machine metav1.Object) groupKey {
	labels := machine.GetLabels()
	key := groupKey{machine.GetNamespace(), labels[clusterv1.ClusterNameLabel], labels[clusterv1.MachineDeploymentNameLabel]}
	if _, member := labels[clusterv1.MachineControlPlaneLabel]; !member && key.deployment == "" {
		return groupKey{}
	}
	return key
}
