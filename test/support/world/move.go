package world

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// RequestMove does what the host controller does, and reports whether the claim took the request.
func (m Machine) RequestMove(to string) (taken bool) {
	m.world.T.Helper()
	Edit(m.world, m.Infra(), func(infra infrav1.Machine) {
		claim := infra.Binding().Claim
		taken = lifecycle.RequestMove(claim, claim.Host, to, "a test asks for it", metav1.Now())
	})
	return taken
}

// Move returns the record of the latest move, or the zero one.
func (m Machine) Move() infrav1.Move {
	return ptr.Deref(m.Infra().Binding().Claim.Move, infrav1.Move{})
}
