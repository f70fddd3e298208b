package maintenance

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/host"
)

// AnswerTime is how long a manager has to show that it runs.
const AnswerTime = 30 * time.Second

// RequireManager fails unless a manager serves the back end's HostMaintenances, and this person may write them. No
// Deployment or Lease tells how old a manager is, or of one that runs elsewhere. So it asks with a HostMaintenance
// that can cover no host.
func (j *Job) RequireManager(ctx context.Context) (err error) {
	var earlier infrav1.HostMaintenanceList
	if err := j.Kube.List(ctx, &earlier, client.HasLabels{host.ProbeLabel}); err != nil {
		return explain(err)
	}
	// A command that was killed has left its own.
	for i, old := range earlier.Items {
		if time.Since(old.CreationTimestamp.Time) > 10*AnswerTime {
			err = errors.Join(err, client.IgnoreNotFound(j.Kube.Delete(ctx, &earlier.Items[i])))
		}
	}
	probe := &infrav1.HostMaintenance{
		ObjectMeta: metav1.ObjectMeta{Name: "probe-" + rand.String(8), Labels: map[string]string{host.ProbeLabel: ""}},
		Spec:       infrav1.HostMaintenanceSpec{Backend: j.backend.Name, Host: "none", Server: "none", Mode: infrav1.HostCordon},
	}
	if err = errors.Join(err, j.Kube.Create(ctx, probe)); err != nil {
		return explain(err)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), AnswerTime)
		defer cancel()
		err = errors.Join(err, explain(client.IgnoreNotFound(j.Kube.Delete(ctx, probe))))
	}()
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, AnswerTime, false, func(ctx context.Context) (bool, error) {
		err := j.Kube.Get(ctx, client.ObjectKeyFromObject(probe), probe)
		return len(probe.Status.Conditions) > 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("no manager of %s has answered in %s: check with `nodeyard doctor` that it runs, and upgrade it if it is older than this command. "+
			"If its Pod was on a host that is down, delete that Pod", j.backend.Name, AnswerTime)
	}
	return explain(err)
}
