package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
)

// begin is for a cluster of which nothing has been applied.
func (r *run) begin(ctx context.Context) error {
	// A kubeconfig that does not work is found before the first question.
	var own *address
	if !r.DryRun {
		var err error
		if own, err = r.chooseManagement(ctx); err == nil && own == nil {
			err = pivot.CheckWorkstation()
		}
		if err != nil {
			return err
		}
	}
	if err := r.draft(ctx); err != nil {
		return err
	}
	b, err := r.readBlueprint()
	if err != nil {
		return err
	}
	if own == nil {
		if err := r.checkRegistry(ctx, b, nil); err != nil {
			return err
		}
	}
	if r.DryRun {
		r.sayDrafted()
		return nil
	}
	r.record.Management, r.record.Namespace, r.record.OwnClass = own, cmp.Or(b.cluster.Namespace, metav1.NamespaceDefault), true
	if own == nil {
		return r.beginInBootstrap(ctx, b)
	}
	r.record.Namespace = cmp.Or(b.cluster.Namespace, own.namespace, metav1.NamespaceDefault)
	return r.beginInOwn(ctx, b)
}

func (r *run) beginInOwn(ctx context.Context, b *blueprint) error {
	own := r.record.Management
	m, err := r.reach(ctx, own)
	if err != nil {
		return fmt.Errorf("the management cluster %s cannot be used: %w", own, err)
	}
	r.User.Step("Checking the manifest against the management cluster " + own.Context)
	if b, err = r.fitClass(b, m); err != nil {
		return err
	}
	if err := r.checkRoom(ctx, m, b); err != nil {
		return err
	}
	if !r.record.OwnClass {
		r.User.Say(fmt.Sprintf("The namespace %s has the class %s already. It stays as it is, since other clusters may use it.", r.record.Namespace, b.cluster.Spec.Topology.ClassRef.Name))
	}
	sites, err := r.guard(ctx, b, m)
	if err != nil {
		return err
	}
	if _, err := r.examine(ctx, b, m.examine); err != nil {
		return err
	}
	if r.Registry.Name != "" {
		r.User.Say("The management cluster runs Nodeyard, so --registry is not used. For a cluster that manages itself, pass --bootstrap too.")
	}
	if err := r.confirm(ctx, fmt.Sprintf("Create the cluster %s in %s?", r.key(), own.Context)); err != nil {
		return err
	}
	return r.commit(ctx, m, b, sites)
}

func (r *run) beginInBootstrap(ctx context.Context, b *blueprint) error {
	switch stage, err := r.outside.stageOf(r.bootstrapDir()); {
	case err != nil:
		return err
	case stage == pivot.Moving || stage == pivot.SelfManaged:
		return fmt.Errorf("%s belongs to a cluster named %s that manages itself: choose another name or, if that cluster is gone for good, delete the directory", r.bootstrapDir(), r.Name)
	}
	r.User.Step("Checking the manifest")
	sites, err := r.guard(ctx, b, nil)
	if err != nil {
		return err
	}
	if _, err := r.examine(ctx, b, func(ctx context.Context, files []manifest.File, namespace string) (*doctor.Report, error) {
		env := r.Manager
		return r.outside.examineFiles(ctx, files, &env, namespace)
	}); err != nil {
		return err
	}
	if r.Registry.Name == "" {
		r.User.Say("A bootstrap cluster on this computer will create the machines. Without --registry, it stays their only record.")
	} else {
		r.User.Say("A bootstrap cluster on this computer will create the machines. Then the cluster will manage itself, with an image in " + r.Registry.Name + ".")
		r.sayRisks(b)
	}
	if err := r.confirm(ctx, "Create the cluster "+r.Name+"?"); err != nil {
		return err
	}
	m, err := r.startBootstrap(ctx)
	if err != nil {
		return err
	}
	if err := m.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.record.Namespace}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err := r.checkRoom(ctx, m, b); err != nil {
		return fmt.Errorf("%w. That is the bootstrap cluster, whose kubeconfig is %s", err, r.bootstrap.BootstrapKubeconfig())
	}
	return r.commit(ctx, m, b, sites)
}

// startBootstrap pushes first, since only a push shows whether the machines can pull the image.
func (r *run) startBootstrap(ctx context.Context) (management, error) {
	if err := r.openBootstrap(); err != nil {
		return management{}, err
	}
	if r.Registry.Name != "" {
		r.User.Step("Pushing the manager's image")
		if err := r.bootstrap.Push(ctx, r.Registry); err != nil {
			return management{}, err
		}
	}
	return r.reachBootstrap(ctx)
}

func (r *run) reachBootstrap(ctx context.Context) (management, error) {
	r.User.Step("Starting the bootstrap cluster")
	config, err := r.bootstrap.Bootstrap(ctx)
	if err != nil {
		return management{}, err
	}
	return r.outside.connect(r.Manager, config)
}

// checkRoom decides about the class, and refuses names that are taken.
func (r *run) checkRoom(ctx context.Context, m management, b *blueprint) error {
	shared, err := m.hasClass(ctx, b, r.record.Namespace)
	if err != nil {
		return err
	}
	r.record.OwnClass = !shared
	return m.checkVacant(ctx, b.objects(r.record.Namespace, r.record.OwnClass))
}

// examine runs doctor, and fails if that finds a problem.
func (r *run) examine(ctx context.Context, b *blueprint, examine func(context.Context, []manifest.File, string) (*doctor.Report, error)) (*doctor.Report, error) {
	var files []manifest.File
	for _, d := range b.documents(r.record.OwnClass) {
		files = append(files, d.File)
	}
	report, err := examine(ctx, files, r.record.Namespace)
	if err != nil {
		return nil, err
	}
	// Notes are about the check, and not about the cluster.
	r.User.ShowFindings(slices.DeleteFunc(slices.Clone(report.Findings), func(f diagnostics.Finding) bool { return f.Level == doctor.Note }))
	if problems := report.Findings.Count(doctor.Fault); problems > 0 {
		return nil, fmt.Errorf("doctor found %s, so nothing was applied: fix the cause or edit %s, and run the command again", count(problems, "problem"), b.manifest.Name)
	}
	r.User.Progress("Doctor found no problems.")
	return report, nil
}

func (r *run) confirm(ctx context.Context, question string) error {
	agreed, err := r.User.Confirm(ctx, question)
	if err == nil && !agreed {
		err = errors.New("nothing was applied")
	}
	return err
}

// commit binds the cluster to its management cluster and its addresses, and then creates it.
func (r *run) commit(ctx context.Context, m management, b *blueprint, sites []*site) error {
	// The question and the bootstrap cluster may have taken a long time.
	if now, err := r.readBlueprint(); err != nil || now.checksum() != b.checksum() {
		return fmt.Errorf("the files in %s have changed since they were checked, so nothing was applied: run the command again", shown(r.record.Dir))
	}
	if err := r.checkNameOnSites(ctx, sites, b.groups()); err != nil {
		return err
	}
	if err := r.reserve(ctx, b, sites); err != nil {
		return err
	}
	if err := r.apply(ctx, m, b); err != nil {
		return err
	}
	return r.await(ctx, m, b.images())
}

func (r *run) reserve(ctx context.Context, b *blueprint, sites []*site) error {
	lock, err := r.records.lockAll(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := r.checkOtherRecords(ctx, sites, spansOf(b.addresses())); err != nil {
		return err
	}
	r.record.Addresses, r.record.Servers = b.addresses(), nil
	for _, s := range sites {
		r.record.Servers = append(r.record.Servers, s.server)
	}
	r.record.Phase = cmp.Or(r.record.Phase, applying)
	return r.save()
}

func (r *run) apply(ctx context.Context, m management, b *blueprint) error {
	r.User.Step("Applying " + b.manifest.Name)
	if err := m.apply(ctx, b.objects(r.record.Namespace, r.record.OwnClass)); err != nil {
		return err
	}
	r.record.Phase, r.record.Applied = applied, b.checksum()
	return r.save()
}
