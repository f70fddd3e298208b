package pool

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
)

// Input is all that a plan depends on.
type Input struct {
	*Site
	Actuator Actuator
	// Ask returns the cloud's answer, or why there is none yet. It is called at most once, and only
	// for zones that are not known or for a set that must be made.
	Ask func(Question) (*poolv1.CloudAnswer, error)
	// Rediscover asks for zones even if they are known. None of those is dropped.
	Rediscover bool
}

// Plan is what a pool should have, and how to get there.
type Plan struct {
	// Objects are the pool's sets and autoscalers as they will be.
	Objects []Object
	// Changes are in the order in which they must be made.
	Changes []*Change
	// Obstacles keep the pool from having all that it needs. While there is one, the sets that it
	// has or had are still mended and can grow. But none is added, adopted, shrunk or deleted, because
	// the machines that were to take over from it might never come.
	Obstacles []*Problem
	// Postponed is set while ready machines that the pool no longer wants are kept, because a zone
	// that was added has yet to start one. No cloud can say for sure that it will.
	Postponed *Problem
	// Notes are for a person, and stand in nobody's way.
	Notes []string

	site       *Site
	zones      []string
	discovered bool
	answer     *poolv1.CloudAnswer
	naming     Naming
	slots      []*slot
	// extra are the pool's sets that serve none of its zones, or are being deleted.
	extra []*machinev1.MachineSet
}

// slot is a zone and its set.
type slot struct {
	zone, name string
	// min and max are its share of the replicas.
	min, max int32
	// current is nil if the set must be made, and then template describes it.
	current  *machinev1.MachineSet
	template Template
	adopting bool
	// lost is true if the pool had the set, and nothing has taken its name.
	lost bool
	// unproven is that of the set's mark.
	unproven bool
	// autoscaler is the one that bounds the set now, if the pool may manage it.
	autoscaler *autoscaling.MachineAutoscaler
	// contested is true if another's autoscaler is in the way.
	contested bool
	// change is the plan's for the set, if any.
	change *Change
}

type planner struct {
	Input
	Plan
	holdings
	// malformed is true if the pool's labels or taints must not be written.
	malformed bool
	asked     bool
	askError  error
}

// New plans a pool that is not being deleted.
func New(in Input) *Plan {
	p := &planner{Input: in, Plan: Plan{site: in.Site, answer: in.Pool.Status.Cloud}}
	malformed := checkLabels(p.Pool.Spec)
	p.obstruct(malformed)
	p.malformed = malformed != nil
	p.takeStock()
	p.naming = p.Actuator.Naming(p.claimed())
	p.obstruct(p.naming.Wait)
	p.chooseZones()
	p.fillSlots()
	p.findAutoscalers()
	p.findUnproven()
	p.prepareMissing()
	p.listChanges()
	p.sortObjects()
	return &p.Plan
}

// Impossible is the plan of a pool that nothing can be done for.
func Impossible(site *Site, why *Problem) *Plan { return &Plan{site: site, Obstacles: []*Problem{why}} }

func (p *planner) obstruct(problem *Problem) {
	if problem != nil && !slices.ContainsFunc(p.Obstacles, func(known *Problem) bool { return *known == *problem }) {
		p.Obstacles = append(p.Obstacles, problem)
	}
}

func (p *planner) held() bool { return len(p.Obstacles) > 0 }

func (p *planner) askCloud() error {
	if p.asked {
		return p.askError
	}
	p.asked = true
	var answer *poolv1.CloudAnswer
	question, err := p.Actuator.Question()
	if err == nil {
		answer, err = p.Ask(question)
	}
	if p.askError = err; err == nil {
		p.answer = answer
	}
	return err
}

func (p *planner) mayCreate(s *slot) bool { return !p.held() || s.lost && !p.malformed }

func (p *planner) findUnproven() {
	for _, s := range p.slots {
		if s.current == nil {
			s.unproven = s.min > 0 && !s.lost && len(p.own) > 0
		} else if m, _ := markOf(s.current); !s.adopting {
			s.unproven = s.min > 0 && m.Unproven && s.current.Status.ReadyReplicas == 0
		}
	}
}

// spares is asked before a set is shrunk or deleted, or its bounds are lowered.
func (p *planner) spares(set *machinev1.MachineSet) bool {
	i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.unproven })
	if p.held() || i < 0 || set.Status.ReadyReplicas == 0 {
		return p.held()
	}
	p.Postponed = Problemf(poolv1.WaitingForNewZoneReason, "the machines that move to zone %s stay where they are until MachineSet %s has a ready machine. If it cannot get one, remove the zone from the list",
		p.slots[i].zone, p.slots[i].name)
	return true
}

// prepareMissing finds what the sets that must be made look like.
func (p *planner) prepareMissing() {
	for _, s := range p.slots {
		if s.current != nil || !p.mayCreate(s) {
			continue
		}
		var err error
		if !p.Actuator.Suffices(p.answer, s.zone) {
			err = p.askCloud()
		}
		if err == nil {
			s.template, err = p.Actuator.Template(p.answer, s.zone)
		}
		if err != nil {
			p.obstruct(AsProblem(err, poolv1.UnsupportedConfigurationReason))
		}
	}
}

// listChanges adds before it takes away, and bounds a set only while it exists.
func (p *planner) listChanges() {
	p.takeLease()
	for _, s := range p.slots {
		if s.template.ProviderSpec != nil && p.mayCreate(s) {
			p.createSet(s)
		}
	}
	p.deleteAutoscalers()
	for _, s := range p.slots {
		if s.current != nil && (!s.adopting || !p.held()) {
			p.updateSet(s)
		}
	}
	p.keepAutoscalers()
	for _, set := range p.extra {
		if !leaving(set) && !p.spares(set) {
			p.dropSet(set)
		}
	}
	p.releaseSpareLeases()
}

func (p *planner) dropSet(set *machinev1.MachineSet) {
	const dropped = "its zone is no longer in the pool"
	why := p.whyKeep(set)
	if why == "" {
		p.Changes = append(p.Changes, deleteSet(p.Cluster, set, dropped))
		return
	}
	for _, autoscaler := range p.Cluster.MachineAutoscalers {
		if targets(autoscaler, set.Name) && p.Owns(autoscaler) && !p.assigned(autoscaler) && !leaving(autoscaler) {
			p.Changes = append(p.Changes, letGo(autoscaler, setStays))
		}
	}
	p.Changes = append(p.Changes, letGo(set, dropped+", and "+why))
}

// sortObjects puts the sets first, in the order of their zones.
func (p *planner) sortObjects() {
	rank := func(object Object) int {
		if _, isSet := object.(*machinev1.MachineSet); isSet {
			return slices.IndexFunc(p.slots, func(s *slot) bool { return s.name == object.GetName() })
		}
		return len(p.slots)
	}
	slices.SortStableFunc(p.Objects, func(a, b Object) int { return rank(a) - rank(b) })
}

func (p *planner) takeLease() {
	lease := p.naming.Lease
	if lease != nil && named(p.Cluster.Leases, lease.Name) == nil && (!p.held() || len(p.own) > 0) {
		p.Changes = append(p.Changes, &Change{After: lease, Summary: "the pool's name is " + p.naming.Stem})
	}
}

// releaseSpareLeases mends what a create that was delayed past its time-out could leave.
func (p *planner) releaseSpareLeases() {
	for _, lease := range p.Cluster.Leases {
		if p.naming.Lease != nil && lease.Name != p.naming.Lease.Name && p.Owns(lease) {
			p.Changes = append(p.Changes, &Change{Before: lease, Summary: "the pool holds another Lease"})
		}
	}
}
