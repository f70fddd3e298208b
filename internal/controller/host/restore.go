package host

import (
	"cmp"
	"context"
	"slices"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// longestMove is how long a restore waits for one migration.
const longestMove = 2 * time.Hour

func restored(host string) string { return host + " is back in service" }

// comingBack returns a step for each machine that is better off on a restored host: a member of a control plane that
// is further from the others there, and a worker whose Machine names the host. Nothing is replaced for that.
func (s *survey) comingBack(ctx context.Context) ([]Step, error) {
	host := s.site.Host
	if !s.Backend.Migrates || host.State == "" || s.closed.Closed(host.ID) {
		return nil, nil
	}
	p := s.newPaper()
	var steps []Step
	for _, machine := range s.machines {
		if kinds.Provisioned(machine) == nil || s.unmanaged(machine) != "" {
			continue
		}
		step, wanted, err := p.wantsBack(ctx, machine)
		if err != nil {
			return nil, err
		}
		if !wanted {
			continue
		}
		if err := p.planReturn(ctx, &step); err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	// A member that cannot come is no news if another of its control plane can.
	coming := slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Action != infrav1.HostActionMigrate })
	steps = slices.DeleteFunc(steps, func(s Step) bool {
		return s.Action != infrav1.HostActionMigrate && isMember(s.Infra) && slices.ContainsFunc(coming, func(c Step) bool { return groupOf(c.Infra) == groupOf(s.Infra) })
	})
	sortSteps(steps, infrav1.HostActionMigrate)
	return steps, nil
}

func (p *paper) wantsBack(ctx context.Context, machine infrav1.Machine) (_ Step, wanted bool, _ error) {
	host, move := p.site.Host.ID, machine.Binding().Claim.Move
	// One that is still leaving may have to come back.
	underWay := isMoving(machine) && (move.From == host || move.To == host)
	if !underWay && (move.UnderWay() || kinds.HostOf(machine) == host) {
		return Step{}, false, nil
	}
	c, err := p.cluster(ctx, clusterOf(machine))
	if err != nil {
		return Step{}, false, err
	}
	switch {
	case underWay:
	case isMember(machine):
		wanted = p.spreadsBetter(machine, c)
	default:
		wanted = p.named(c)[machine.GetName()]
	}
	if !wanted && !underWay {
		return Step{}, false, nil
	}
	step, err := p.newStep(ctx, machine)
	return step, err == nil && (underWay || !step.facts.deleting && !step.facts.replacing), err
}

// named has the names of a cluster's machines whose failure domain is the host.
func (s *survey) named(c *cluster) map[string]bool {
	if c.named == nil {
		c.named = map[string]bool{}
		for _, m := range c.machines {
			c.named[m.Spec.InfrastructureRef.Name] = m.Spec.FailureDomain == s.site.Host.ID
		}
	}
	return c.named
}

// spreadsBetter is true if a member would be further from the others on the host.
func (p *paper) spreadsBetter(machine infrav1.Machine, c *cluster) bool {
	placeOf := func(host string) driver.Place {
		request := driver.Machine{Settings: p.Backend.MachineSettings(machine, c.infra)}
		return driver.Place{Host: host, FailureDomain: p.Backend.Describe(request, driver.Instance{Host: host}).Zone}
	}
	var members []driver.Place
	for _, other := range p.machines {
		if other != machine && isMember(other) && clusterOf(other) == clusterOf(machine) && other.GetDeletionTimestamp().IsZero() {
			members = append(members, placeOf(cmp.Or(p.moves[other], other.Binding().Claim.Move.Target(), kinds.HostOf(other))))
		}
	}
	return gains(placeOf(kinds.HostOf(machine)), placeOf(p.site.Host.ID), members)
}

// gains reports whether a member is further from the others at one place than at another.
func gains(from, to driver.Place, others []driver.Place) bool {
	return slices.Compare(to.Crowding(others), from.Crowding(others)) < 0
}

func (p *paper) planReturn(ctx context.Context, step *Step) error {
	host := p.site.Host
	if f := step.facts; f.movingTo != "" {
		// Such a move may never end, and needs no maintenance to do so.
		stalled := f.paused != "" || time.Since(step.Infra.Binding().Claim.Move.Since.Time) >= longestMove
		step.set(outcome{action: infrav1.HostActionMigrate, started: !stalled, waiting: stalled, message: f.paused})
		return nil
	}
	if host.Unavailable != "" {
		step.set(outcome{action: infrav1.HostActionMigrate}.unless(host.Name + " " + host.Unavailable))
		p.moves[step.Infra] = host.ID
		return nil
	}
	// What was said while the host was closed or off does not hold any more.
	p.answers.doubt(step.Infra)
	if err := p.learnMobility(ctx, step); err != nil {
		return err
	}
	f := step.facts
	if step.set(migrate(f)); step.Action != infrav1.HostActionMigrate || f.unread != nil {
		return nil //nolint:nilerr // The step tells of the failed read, and the other members are still planned.
	}
	if err := p.migrateTo(ctx, step, []string{host.ID}); err != nil {
		return p.noteUnplaced(step, err)
	}
	// A host is online before its storages are.
	if !slices.ContainsFunc(f.mobility.Targets, func(target driver.Place) bool { return target.Host == host.ID }) {
		step.set(outcome{action: infrav1.HostActionMigrate}.unless(host.Name + " cannot take it: " + f.mobility.Refusals[host.ID]))
	}
	return nil
}
