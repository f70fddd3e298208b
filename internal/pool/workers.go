package pool

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The installer's names for its two pools, and the characters that stand for them in old GCP clusters.
const (
	WorkerName      = "worker"
	WorkerCharacter = "w"
	MasterName      = "master"
	MasterCharacter = "m"
)

// DefaultUserData names the Secret that makes a machine a worker.
const DefaultUserData = "worker-user-data"

// Decode reads a provider spec by its kind alone, since old clusters have other API versions.
func Decode[Spec any](provider machinev1.ProviderSpec, kind string) (*Spec, bool) {
	var header metav1.TypeMeta
	var spec Spec
	if provider.Value == nil || json.Unmarshal(provider.Value.Raw, &header) != nil || header.Kind != kind {
		return nil, false
	}
	return &spec, json.Unmarshal(provider.Value.Raw, &spec) == nil
}

// Model is a provider spec of the cluster's, from which a pool can copy.
type Model[Spec any] struct {
	Spec *Spec
	Zone string
	// Installed is true if the installer made it. Others may be special in any way.
	Installed bool
	// Generated is true if a pool made it, so that what it names may be a guess.
	Generated bool
}

// Models are in order of preference.
type Models[Spec any] []Model[Spec]

// Existing is what a cluster's own machines look like.
type Existing[Spec any] struct {
	Workers Models[Spec]
	// Masters have load balancers and rights that no worker may have. Take only their region and image.
	Masters Models[Spec]
}

// FindExisting looks at the sets, and at Machines that have none. The function returns a spec's zone,
// and how the names of its region's sets in that zone end.
func FindExisting[Spec any](cluster *Cluster, kind string, locate func(*Spec) (zone, suffix string)) Existing[Spec] {
	var existing Existing[Spec]
	add := func(setName string, labels map[string]string, provider machinev1.ProviderSpec, generated bool) {
		spec, ok := Decode[Spec](provider, kind)
		if !ok {
			return
		}
		zone, suffix := locate(spec)
		stem := strings.TrimSuffix(strings.TrimPrefix(setName, cluster.ID()+"-"), "-"+suffix)
		model := Model[Spec]{Spec: spec, Zone: zone, Installed: stem == WorkerName || stem == WorkerCharacter, Generated: generated}
		switch {
		case isMaster(labels):
			existing.Masters = append(existing.Masters, model)
		case !strings.EqualFold(labels[osLabel], "Windows") && labels[RoleLabel] != "edge":
			existing.Workers = append(existing.Workers, model)
		}
	}
	for _, set := range cluster.MachineSets {
		m, _ := markOf(set)
		add(set.Name, set.Spec.Template.Labels, set.Spec.Template.Spec.ProviderSpec, m.Origin == created)
	}
	for _, machine := range cluster.Machines {
		if set := machine.Labels[SetLabel]; named(cluster.MachineSets, set) == nil {
			add(set, machine.Labels, machine.Spec.ProviderSpec, false)
		}
	}
	slices.SortStableFunc(existing.Workers, func(a, b Model[Spec]) int { return prefer(a.Installed, b.Installed) })
	return existing
}

func isMaster(labels map[string]string) bool {
	return labels[RoleLabel] == MasterName || labels[TypeLabel] == MasterName
}

// All returns the workers, and then the masters.
func (s Existing[Spec]) All() Models[Spec] { return slices.Concat(s.Workers, s.Masters) }

// Near puts those of a zone first, among the installer's and among the others.
func (m Models[Spec]) Near(zone string) Models[Spec] {
	return slices.SortedStableFunc(slices.Values(m), func(a, b Model[Spec]) int {
		return cmp.Or(prefer(a.Installed, b.Installed), prefer(a.Zone == zone, b.Zone == zone))
	})
}

// In keeps those of a zone.
func (m Models[Spec]) In(zone string) Models[Spec] {
	return slices.DeleteFunc(slices.Clone(m), func(model Model[Spec]) bool { return model.Zone != zone })
}

// Installed keeps the installer's.
func (m Models[Spec]) Installed() Models[Spec] {
	return slices.DeleteFunc(slices.Clone(m), func(model Model[Spec]) bool { return !model.Installed })
}

// Best returns the first spec, or an empty one.
func (m Models[Spec]) Best() *Spec {
	if len(m) == 0 {
		return new(Spec)
	}
	return m[0].Spec
}

// Zones returns each of their zones once, in order.
func (m Models[Spec]) Zones() []string {
	var zones []string
	for _, model := range m {
		zones = append(zones, model.Zone)
	}
	return sortedSet(zones)
}

// First returns the first value of a field that is not zero.
func First[Spec any, Value comparable](models Models[Spec], field func(*Spec) Value) Value {
	var zero Value
	for _, model := range models {
		if value := field(model.Spec); value != zero {
			return value
		}
	}
	return zero
}

func prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
