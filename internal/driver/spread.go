package driver

import "slices"

// Place is where an instance is, or could be. Host is empty where instances share none.
type Place struct{ FailureDomain, Host string }

// BestSpread returns the candidates that spread a control plane best. members are the places of
// [Fleet.Members], in their order.
func BestSpread[T any](candidates []T, placeOf func(T) Place, members []Place) []T {
	var best []T
	var least []int
	for _, candidate := range candidates {
		switch cost := crowding(placeOf(candidate), members); {
		case best == nil || slices.Compare(cost, least) < 0:
			best, least = []T{candidate}, cost
		case slices.Equal(cost, least):
			best = append(best, candidate)
		}
	}
	return best
}

// crowding is what speaks against a place, the weightiest first.
func crowding(place Place, members []Place) []int {
	// etcd wants an odd number of members. So one that joins an odd number is a rollout's surge, after which
	// the first member goes. Or it is half of a scale-up, and then the other half evens things out.
	staying := members[len(members)%2:]
	domainStaying, hostStaying := place.sharedWith(staying)
	domainNow, hostNow := place.sharedWith(members)
	domainFirst, hostFirst := place.sharedWith(members[:min(len(members), 1)])
	return []int{domainStaying, hostStaying, domainNow, hostNow, -domainFirst, -hostFirst}
}

// Crowding is what speaks against a place among members that all stay, the weightiest first.
func (p Place) Crowding(members []Place) []int {
	domain, host := p.sharedWith(members)
	return []int{domain, host}
}

// sharedWith counts the others that are in the same failure domain, and those on the same host.
func (p Place) sharedWith(others []Place) (domain, host int) {
	for _, other := range others {
		if other.FailureDomain == p.FailureDomain {
			domain++
		}
		if other.Host == p.Host && p.Host != "" {
			host++
		}
	}
	return domain, host
}

// Prefer returns the candidates that are wanted or, if none is, all of them.
func Prefer[T any](candidates []T, wanted func(T) bool) []T {
	if !slices.ContainsFunc(candidates, wanted) {
		return candidates
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(candidate T) bool { return !wanted(candidate) })
}
