package lifecycle_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestOnlyADeadMachinesDrainIsSkipped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ deleted, silent, unhealthy, lost, skipped bool }{
		"unhealthy and silent": {deleted: true, silent: true, unhealthy: true, skipped: true},
		"lost and silent":      {deleted: true, silent: true, lost: true, skipped: true},
		"only silent":          {deleted: true, silent: true},
		"its Node reports":     {deleted: true, unhealthy: true, lost: true},
		"it is not deleted":    {silent: true, unhealthy: true, lost: true},
	} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, maas *world.Maas) {
				machine := linkedWorker(w)
				if c.lost {
					maas.ReleaseAsAdmin(machine.ID())
				}
				machine.SetNodeReady(!c.silent)
				if c.unhealthy {
					machine.EditOwnerStatus(func(m *clusterv1.Machine) {
						conditions.Set(m, metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse, Reason: "UnhealthyNode"})
					})
				}
				machine.EditOwner(func(m *clusterv1.Machine) { m.Finalizers = append(m.Finalizers, clusterv1.MachineFinalizer) })
				if c.deleted {
					w.Must(w.Kube.Delete(t.Context(), machine.Owner()))
				}
				w.Pass(time.Hour)
				want(w, "skipped", metav1.HasAnnotation(machine.Owner().ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation), c.skipped)
			})
		})
	}
}
