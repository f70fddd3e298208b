package simulated

import (
	"errors"
	"slices"
)

var errOtherBackend = errors.New("the change is meant for another back end")

// Change is what an administrator does to a back end's site beside Nodeyard.
type Change interface {
	// Target returns the name of the back end, and that of the kind of change.
	Target() (backend, kind string)
	// Apply changes nothing if it fails.
	Apply(Simulator) error
}

func appendMissing[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
