package pool

import (
	"slices"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// chooseZones asks the cloud only once in a pool's life. A zone that it no longer offers would lose
// its machines, and a new one would take them from the others.
func (p *planner) chooseZones() {
	if p.zones = p.Actuator.Listed(); len(p.zones) > 0 {
		return
	}
	var known, occupied []string
	if p.Pool.Status.ZonesDiscovered {
		known = p.Pool.Status.Zones
	}
	for _, l := range p.own {
		m, _ := markOf(l.set)
		known = sortedSet(known, m.Discovered)
	}
	for _, l := range slices.Concat(p.own, p.offered) {
		occupied = append(occupied, l.Zone)
	}
	p.zones, p.discovered = sortedSet(known, occupied), len(known) > 0
	if p.discovered && !p.Rediscover {
		return
	}

	var offered []string
	err := p.askCloud()
	if err == nil {
		offered, err = p.Actuator.Zones(p.answer)
	}
	if err != nil {
		p.obstruct(AsProblem(err, poolv1.NoZonesReason))
		return
	}
	p.zones, p.discovered = sortedSet(p.zones, offered, p.namesakes()), true
}

// bounds returns the least and the most machines of the whole pool.
func bounds(spec poolv1.RemoteMachinePoolSpec) (least, most int32) {
	switch {
	case spec.Autoscaling != nil:
		return spec.Autoscaling.MinReplicas, spec.Autoscaling.MaxReplicas
	case spec.Replicas != nil:
		return *spec.Replicas, *spec.Replicas
	default:
		return 0, 0
	}
}

// share spreads a total over n zones, and gives the remainder to the first ones.
func share(total int32, i, n int) int32 {
	result := int(total) / n
	if i < int(total)%n {
		result++
	}
	return int32(result)
}

// SortedZones sorts zones in place, and drops those that a reply has repeated or left without a name.
func SortedZones(zones []string) []string {
	slices.Sort(zones)
	return slices.DeleteFunc(slices.Compact(zones), func(zone string) bool { return zone == "" })
}
