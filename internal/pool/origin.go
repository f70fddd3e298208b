package pool

import (
	"encoding/json"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
)

// FieldManager is the name under which a cluster records Nodeyard's writes.
const FieldManager = "nodeyard"

// origin is how a set came to be its pool's. A mark may have none, and is not rewritten to get one.
type origin string

const (
	created origin = "Created"
	adopted origin = "Adopted"
)

// originFor returns what the mark of a slot's set is to say.
func (p *planner) originFor(s *slot, set *machinev1.MachineSet) origin {
	switch {
	case s.current == nil && len(p.Cluster.machinesOf(set)) == 0:
		return created
	case s.current == nil, s.adopting:
		// Machines that a new set finds become its own, whoever started them.
		return adopted
	case p.Owns(set):
		m, _ := markOf(set)
		return m.Origin
	case p.provablyCreated(set):
		return created
	default:
		return adopted
	}
}

// provablyCreated goes by the cluster's own record. Nodeyard writes a selector only in a create,
// and a set that is older than the pool was another pool's.
func (s *Site) provablyCreated(set *machinev1.MachineSet) bool {
	return !set.CreationTimestamp.Before(&s.Pool.CreationTimestamp) && slices.ContainsFunc(set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		var fields struct {
			Spec struct {
				Selector json.RawMessage `json:"f:selector"`
			} `json:"f:spec"`
		}
		return entry.Manager == FieldManager && entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && fields.Spec.Selector != nil
	})
}

// whyKeep says why a set that the pool no longer wants is let go. It is empty for one to delete.
func (s *Site) whyKeep(set *machinev1.MachineSet) string {
	switch m, _ := markOf(set); {
	case s.Pool.Spec.DeletionPolicy == poolv1.DeleteSets, m.Origin == created:
		return ""
	case m.Origin == adopted:
		return "it was adopted"
	case s.provablyCreated(set):
		return ""
	case len(set.ManagedFields) == 0:
		return "its mark does not show that the pool created it, and it has no managedFields that could show this (kubectl prints them only with --show-managed-fields)"
	default:
		return "neither its mark nor its managedFields show that the pool created it"
	}
}

// keptWith returns the set that an autoscaler goes on scaling once the pool has let go of both.
func (s *Site) keptWith(autoscaler *autoscaling.MachineAutoscaler) *machinev1.MachineSet {
	set := named(s.Cluster.MachineSets, autoscaler.Spec.ScaleTargetRef.Name)
	if set == nil || !targets(autoscaler, set.Name) || !s.Owns(set) || leaving(set) || s.whyKeep(set) == "" {
		return nil
	}
	return set
}

const setStays = "its MachineSet is kept"

// letGo takes off the marks, and nothing else.
func letGo(object Object, why string) *Change {
	freed := object.DeepCopyObject().(Object) //nolint:forcetypeassert // A copy has its original's type.
	unmark(freed)
	return &Change{Before: object, After: freed, LetsGo: true, Summary: "it is kept, without the pool's mark, because " + why}
}
