package guest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// What kubeadm asks of a control-plane machine.
const (
	minControlPlaneCPUs      = 2
	minControlPlaneMemoryMiB = 1700
)

// preflight makes those of kubeadm's checks that depend only on the machine's size.
func (c kubeadmConfig) preflight(boot sim.Boot) error {
	enforced := func(check string) bool {
		return c.isControlPlane() && !slices.ContainsFunc(c.NodeRegistration.IgnorePreflightErrors, func(ignored string) bool {
			return strings.EqualFold(ignored, check) || strings.EqualFold(ignored, "all")
		})
	}
	switch {
	case enforced("NumCPU") && boot.CPUs < minControlPlaneCPUs:
		return fmt.Errorf("preflight check NumCPU: a control plane needs %d CPUs, and this machine has %d", minControlPlaneCPUs, boot.CPUs)
	case enforced("Mem") && boot.MemoryMiB < minControlPlaneMemoryMiB:
		return fmt.Errorf("preflight check Mem: a control plane needs %d MiB, and this machine has %d", minControlPlaneMemoryMiB, boot.MemoryMiB)
	default:
		return nil
	}
}
