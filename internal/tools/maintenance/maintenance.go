// Package maintenance is the logic of `nodeyard host`. It finds the host that a person means, makes the plan that the
// manager would follow, and writes the HostMaintenance. The manager does the rest, so a command can end at any time.
package maintenance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/host"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// Tool works on one management cluster.
type Tool struct {
	Kube     client.Client
	Manager  *managerenv.Manager
	Backends []manager.Backend
}

// Target is a host as a person names it. Backend and Server may be empty.
type Target struct{ Host, Backend, Server string }

// Job is what a command is about to do.
type Job struct {
	*Tool
	// Wanted is the HostMaintenance as it is to be or, for a restore, as it was.
	Wanted *infrav1.HostMaintenance
	// Existing are those that the host has now, the deciding one first.
	Existing []infrav1.HostMaintenance
	Site     host.Site
	Plan     *host.Plan
	// Unread is set for a restore whose back end cannot be asked. The plan is then empty.
	Unread error
	// Records are those of the instances that were left on the host while it was dead.
	Records []infrav1.NodeyardReservation

	backend manager.Backend
}

// Prepare plans to put a host into a mode, and changes nothing. The plan may be one that must not be started.
func (t *Tool) Prepare(ctx context.Context, target Target, mode infrav1.HostMode, replace infrav1.ReplacePolicy) (*Job, error) {
	all, err := kinds.All{}.Maintenances(ctx, t.Kube)
	if err != nil {
		return nil, explain(err)
	}
	found, err := t.locate(ctx, target)
	if err != nil {
		return nil, explain(err)
	}
	j := t.newJob(found, all)
	j.Existing = slices.DeleteFunc(j.Existing, func(m infrav1.HostMaintenance) bool { return !m.DeletionTimestamp.IsZero() })
	if len(j.Existing) > 0 {
		j.Wanted = j.Existing[0].DeepCopy()
	}
	j.request(j.Wanted, mode, replace)
	if j.Plan, err = found.planner.Plan(ctx, j.Wanted, j.Site); err == nil && mode == infrav1.HostDead {
		err = errors.Join(found.planner.ConfirmDead(ctx, j.Wanted, j.Site, j.Plan), j.readRecords(ctx))
	}
	return j, explain(err)
}

// request keeps a policy that the person has not named again. Their word renews a spent one on the host's death.
func (j *Job) request(m *infrav1.HostMaintenance, mode infrav1.HostMode, replace infrav1.ReplacePolicy) {
	if m.Spec.Mode = mode; replace != "" || mode != infrav1.HostEvacuate {
		m.Spec.Replace = replace
	}
	delete(m.Annotations, infrav1.SeenAliveAnnotation)
}

func (t *Tool) newJob(found located, all kinds.Maintenances) *Job {
	name, site := found.backend.Name, found.site
	j := &Job{Tool: t, Site: site, backend: found.backend, Wanted: &infrav1.HostMaintenance{
		ObjectMeta: metav1.ObjectMeta{Name: freeName(site.Host.Name, all)},
		Spec:       infrav1.HostMaintenanceSpec{Backend: name, Host: site.Host.Name, Server: site.Server, HostID: site.Host.ID},
	}}
	deciding := all.Covering(name, site.Server, site.Host.ID)
	for _, m := range all {
		switch {
		case deciding != nil && m.Name == deciding.Name:
			j.Existing = slices.Insert(j.Existing, 0, m)
		case m.Spec.Backend == name && m.Spec.ID() == site.Host.ID && driver.SameServer(m.Spec.Server, site.Server):
			j.Existing = append(j.Existing, m)
		}
	}
	return j
}

// freeName is the host's own unless a maintenance has that, such as one for another site's host.
func freeName(hostName string, all kinds.Maintenances) string {
	stem := strings.Trim(strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(hostName)), "-")
	name := stem
	for n := 2; slices.ContainsFunc(all, func(m infrav1.HostMaintenance) bool { return m.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// Unchanged reports whether the host is already as it is wanted, as when a command is run again.
func (j *Job) Unchanged() bool {
	return len(j.Existing) > 0 && !slices.ContainsFunc(j.Existing, func(m infrav1.HostMaintenance) bool {
		return m.Spec.Mode != j.Wanted.Spec.Mode || m.Spec.Replace != j.Wanted.Spec.Replace || metav1.HasAnnotation(m.ObjectMeta, infrav1.SeenAliveAnnotation)
	})
}

// Start writes the request. Wanted is then the stored object.
func (j *Job) Start(ctx context.Context) error {
	if len(j.Existing) == 0 {
		return explain(j.Kube.Create(ctx, j.Wanted))
	}
	// Of several for one host, the one that goes furthest would decide.
	spec := j.Wanted.Spec
	for _, m := range slices.Backward(j.Existing) {
		j.Wanted = m.DeepCopy()
		j.request(j.Wanted, spec.Mode, spec.Replace)
		if err := j.Kube.Patch(ctx, j.Wanted, client.MergeFrom(&m)); err != nil {
			return explain(err)
		}
	}
	return nil
}

func explain(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("you lack a permission (%w): ask an administrator of the management cluster, since a host serves all namespaces", err)
	}
	return err
}

var flagsForFields = strings.NewReplacer(
	"set spec.server to one of", "pass --server with one of", "set spec.server", "pass --server",
	"spec.replace: Always", "--replace Always", "spec.replace is", "--replace is", "set spec.replace to Always", "pass --replace Always",
	"create the HostMaintenance again", "restore and evacuate the host again",
)

// WithFlags has one of the manager's messages name the command's flags in place of the object's fields.
func WithFlags(message string) string { return flagsForFields.Replace(message) }

// NewMachine returns an empty one of the host's back end.
func (j *Job) NewMachine() infrav1.Machine { return j.backend.Machine.New() }
