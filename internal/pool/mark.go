package pool

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// mark is the value of poolv1.MarkAnnotation. Users' clusters store it, so no field may be renamed.
// It is written together with what it describes, so that nothing depends on the pool's status.
type mark struct {
	// Owner is the pool's namespace and name. A UID would not survive a restore.
	Owner string `json:"owner"`
	// Pool is its spec.name.
	Pool string `json:"pool"`
	// Checksum ties the mark to the object's name. Admins make new sets by copying one and replacing
	// its name throughout, and such a copy must not be taken for the pool's.
	Checksum string `json:"seal"`

	// Zone is the one that a set serves, whatever its provider spec is later edited to.
	Zone string `json:"zone,omitempty"`
	// Origin decides whether a set that the pool no longer wants is deleted or let go.
	Origin origin `json:"origin,omitempty"`
	// Unproven is true for the set of a zone that was added, until it has had a ready machine.
	Unproven bool `json:"unproven,omitempty"`
	// Discovered are all of the pool's zones, if they came from the cloud.
	Discovered    []string         `json:"discoveredZones,omitempty"`
	Labels        []string         `json:"labels,omitempty"`
	MachineLabels []string         `json:"machineLabels,omitempty"`
	Taints        []poolv1.TaintID `json:"taints,omitempty"`
}

func checksum(owner, pool, name string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(owner+"\x00"+pool+"\x00"+name)))
}

// markOf reports whether the object has a mark that was made for it.
func markOf(object metav1.Object) (m mark, genuine bool) {
	text := object.GetAnnotations()[poolv1.MarkAnnotation]
	if text == "" || json.Unmarshal([]byte(text), &m) != nil {
		return mark{}, false
	}
	return m, m.Checksum == checksum(m.Owner, m.Pool, object.GetName())
}

// Owner is the name by which marks know the pool.
func (s *Site) Owner() string { return s.Pool.Namespace + "/" + s.Pool.Name }

func (s *Site) made(m mark) bool { return m.Owner == s.Owner() && m.Pool == s.Pool.Spec.Name }

// Owns reports whether the object has the pool's mark.
func (s *Site) Owns(object metav1.Object) bool {
	m, genuine := markOf(object)
	return genuine && s.made(m)
}

// Mark makes an object the pool's.
func (s *Site) Mark(object metav1.Object) { s.markWith(object, mark{}) }

func (s *Site) markWith(object metav1.Object, m mark) {
	m.Owner, m.Pool = s.Owner(), s.Pool.Spec.Name
	m.Checksum = checksum(m.Owner, m.Pool, object.GetName())
	text, _ := json.Marshal(m) // It holds only strings.
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{poolv1.PoolLabel: m.Pool}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{poolv1.MarkAnnotation: string(text)}))
}

func unmark(object metav1.Object) {
	delete(object.GetLabels(), poolv1.PoolLabel)
	delete(object.GetAnnotations(), poolv1.MarkAnnotation)
}
