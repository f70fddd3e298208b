package create

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
)

// resume is for a cluster that has been applied, or may have been.
func (r *run) resume(ctx context.Context) error {
	if r.DryRun {
		return r.resumeDryRun(ctx)
	}
	if r.record.Management == nil {
		if err := r.openBootstrap(); err != nil {
			return err
		}
		if stage := r.bootstrap.Stage(); stage == pivot.Moving || stage == pivot.SelfManaged {
			return r.resumeMove(ctx)
		}
	}
	m, err := r.reopen(ctx)
	if err != nil {
		return err
	}
	cluster, err := m.find(ctx, r.key())
	switch {
	case err != nil:
		return fmt.Errorf("cannot read the Cluster %s (%w): try again", r.key(), err)
	case cluster == nil && r.record.Phase != applying:
		return r.beginAgain(ctx, "its management cluster no longer has it")
	case cluster != nil && cluster.DeletionTimestamp != nil:
		return fmt.Errorf("the cluster %s is being deleted: wait until it is gone, and run the command again to create a new one", r.Name)
	}
	if err := r.refuseChanges(); err != nil {
		return err
	}
	images, err := r.applyAgain(ctx, m, cluster)
	if err != nil {
		return err
	}
	if r.record.Management == nil && r.Registry.Name != "" {
		if err := r.pushLate(ctx, m); err != nil {
			return err
		}
	}
	return r.await(ctx, m, images)
}

// resumeDryRun starts no bootstrap cluster, so it asks only the back ends whether the cluster is still there.
func (r *run) resumeDryRun(ctx context.Context) error {
	if found, err := r.remains(ctx); err == nil && found == "" {
		return fmt.Errorf("a cluster %s was applied earlier, and has no machine now. Only its management cluster knows whether it is gone: leave out --dry-run, and answer no when asked to create it", r.Name)
	}
	if err := r.refuseChanges(); err != nil {
		return err
	}
	r.User.Say(fmt.Sprintf("The cluster %s has been applied already, from %s. Leave out --dry-run to go on with it.", r.Name, shown(r.path(clusterFile))))
	return nil
}

func (r *run) reopen(ctx context.Context) (management, error) {
	if own := r.record.Management; own != nil {
		r.User.Say(fmt.Sprintf("Going on with the cluster %s in %s.", r.key(), own))
		return r.reopenManagement(ctx)
	}
	r.User.Say(fmt.Sprintf("Going on with the cluster %s in its bootstrap cluster.", r.Name))
	return r.reachBootstrap(ctx)
}

// refuseChanges keeps a flag from being ignored, and from changing a cluster that exists.
func (r *run) refuseChanges() error {
	if err := r.changes(); err != nil {
		return changedError{err}
	}
	return nil
}

// changedError is one after which the same command would not go on.
type changedError struct{ error }

func (r *run) changes() error {
	given := r.Answers
	if given.Namespace == r.record.Namespace {
		given.Namespace = ""
	}
	changed := given.changedFrom(r.record.Planned)
	switch {
	case len(changed) > 0 && (r.record.Planned.On != "" || !given.onlyCredentials()):
		return fmt.Errorf("the cluster %s exists already, and was created with another value of %s: to go on with it, leave that out; to change it, edit %s; for a second cluster, choose another name",
			r.Name, strings.Join(changed, ", "), shown(r.path(clusterFile)))
	case r.Bootstrap && r.record.Management != nil:
		return fmt.Errorf("the cluster %s exists already in %s: to go on with it, leave out --bootstrap; for a second cluster, choose another name", r.Name, r.record.Management)
	case r.namesCluster() && r.record.Management == nil:
		return fmt.Errorf("the cluster %s exists already, and was created by a bootstrap cluster: to go on with it, leave out --kubeconfig and --context; for a second cluster, choose another name", r.Name)
	}
	return nil
}

// applyAgain applies what is missing, or what the user has corrected. It returns the images to follow.
func (r *run) applyAgain(ctx context.Context, m management, cluster *clusterv1.Cluster) ([]string, error) {
	b, err := r.readBlueprint()
	switch {
	case err != nil && cluster != nil && (errors.Is(err, fs.ErrNotExist) || r.record.Phase == available):
		return nil, nil
	case err != nil:
		return nil, err
	case b.checksum() == r.record.Applied:
		return b.images(), nil
	case r.record.Phase == available:
		r.User.Say("The files have changed since the cluster was created. This command does not change a finished cluster: apply them with kubectl.")
		return b.images(), nil
	case b.cluster.Namespace != "" && b.cluster.Namespace != r.record.Namespace:
		return nil, fmt.Errorf("%s has the namespace %s, but the cluster was applied to %s: change it back", b.manifest.Name, b.cluster.Namespace, r.record.Namespace)
	}
	r.User.Step("Checking the manifest")
	var sites []*site
	if cluster == nil {
		sites, err = r.guard(ctx, b, m)
	} else {
		sites, err = r.sitesOf(ctx, b, m)
	}
	if err != nil {
		return nil, err
	}
	report, err := r.examine(ctx, b, m.examine)
	if err != nil {
		return nil, err
	}
	if err := r.confirmLosses(ctx, report); err != nil {
		return nil, err
	}
	if err := r.reserve(ctx, b, sites); err != nil {
		return nil, err
	}
	return b.images(), r.apply(ctx, m, b)
}

func (r *run) confirmLosses(ctx context.Context, report *doctor.Report) error {
	losses := false
	for _, change := range report.Changes {
		if change.Action != doctor.Create {
			losses = true
			r.User.Say(fmt.Sprintf("%s %s of %s: %s", change.Action, count(change.Count, "machine"), change.Object, change.Reason))
		}
	}
	if !losses {
		return nil
	}
	return r.confirm(ctx, "Apply the edited files?")
}

// resumeMove applies nothing, since either cluster may hold the objects.
func (r *run) resumeMove(ctx context.Context) error {
	if r.bootstrap.Stage() == pivot.Moving {
		if err := r.refuseChanges(); err != nil {
			return err
		}
		return r.move(ctx)
	}
	if silent := r.bootstrap.Finish(ctx); silent != nil {
		if found, err := r.remains(ctx); err != nil || found != "" {
			return silent
		}
		return r.beginAgain(ctx, "it does not answer")
	}
	if err := r.refuseChanges(); err != nil {
		return err
	}
	if err := r.writeKubeconfig(ctx, management{}); err != nil {
		return err
	}
	r.saySelfManaged()
	return nil
}

// beginAgain is for a cluster that has been deleted. Only the back ends can tell that from one that has been moved.
func (r *run) beginAgain(ctx context.Context, why string) error {
	switch found, err := r.remains(ctx); {
	case err != nil:
		return fmt.Errorf("the cluster %s was created earlier, and %s: %w", r.Name, why, err)
	case found != "":
		return fmt.Errorf("%s, although %s: if you have moved its objects, manage it from there; if they are lost, restore a backup or use `nodeyard orphans`; for a second cluster, choose another name", found, why)
	}
	selfManaged := r.bootstrap != nil && r.bootstrap.Stage() == pivot.SelfManaged
	if selfManaged && exists(r.bootstrap.BootstrapDir()) {
		return fmt.Errorf("the earlier cluster %s is gone, but its bootstrap cluster was kept for other machines: choose another name, or stop it with `nodeyard sandbox down --dir` and delete %s", r.Name, r.bootstrap.BootstrapDir())
	}
	r.User.Say(fmt.Sprintf("The earlier cluster %s is gone, and so are its machines. This is a new one.", r.Name))
	if r.closeBootstrap(); selfManaged {
		// It has the old cluster's kubeconfig, which costs nothing to keep.
		if err := os.Rename(r.bootstrapDir(), r.bootstrapDir()+time.Now().UTC().Format(".deleted-20060102T150405")); err != nil {
			return err
		}
	}
	r.record = record{Dir: r.record.Dir, DirFlag: r.record.DirFlag, Written: r.record.Written, Said: r.record.Said, Planned: r.record.Planned}
	if err := r.save(); err != nil {
		return err
	}
	return r.begin(ctx)
}
