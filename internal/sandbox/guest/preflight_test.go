package guest

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

func TestAControlPlaneThatIsTooSmallFailsAsWithKubeadm(t *testing.T) {
	for _, c := range []struct {
		config          string
		cpus, memoryMiB int
		says            string
	}{
		{"kind: InitConfiguration", 2, 1700, "<nil>"},
		{"kind: InitConfiguration", 1, 4096, "NumCPU"},
		{"{kind: JoinConfiguration, controlPlane: {}}", 2, 1024, "Mem"},
		{"kind: JoinConfiguration", 1, 512, "<nil>"},
		{"{kind: InitConfiguration, nodeRegistration: {ignorePreflightErrors: [numcpu]}}", 1, 1024, "Mem"},
		{"{kind: InitConfiguration, nodeRegistration: {ignorePreflightErrors: [NumCPU, Mem]}}", 1, 1024, "<nil>"},
	} {
		var config kubeadmConfig
		if err := yaml.Unmarshal([]byte(c.config), &config); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(config.preflight(sim.Boot{CPUs: c.cpus, MemoryMiB: c.memoryMiB})); !strings.Contains(got, c.says) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
