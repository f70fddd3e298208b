package pivot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/statefile"
)

// `clusterctl move` pauses the source, copies every object, deletes the originals, and resumes the
// copies. It cannot go on after an interruption, because it refuses a paused source. So a move that
// was still copying is undone and made again, and one that had copied everything is completed here.

// allCopied is what clusterctl logs between the last copy and the first deletion.
const allCopied = "Deleting objects from the source cluster"

const (
	moveAttempts = 3
	// repairTimeout is short, since a repair waits for no machine.
	repairTimeout = 5 * time.Minute
)

// move returns nil once the new cluster, and only that, holds the objects.
func (p *Pivot) move(ctx context.Context) error {
	var failure error
	for attempt := 0; ; attempt++ {
		if p.Stage() == Moving {
			if err := p.await(ctx, repairTimeout, "the move", p.settle); err != nil {
				return errors.Join(failure, err)
			}
		}
		if p.Stage() == Moving {
			return nil
		}
		if attempt == moveAttempts {
			return errors.Join(failure, errors.New("the move has been undone, and the bootstrap cluster still manages the cluster"))
		}
		if failure != nil {
			p.say("The move failed, and is tried again: %v", failure)
		}
		if err := p.beginMove(ctx); err != nil {
			return err
		}
		p.say("Moving the objects into %s", p.Cluster.Name)
		failure = p.clusterctl(ctx, "move", "--namespace", p.Cluster.Namespace, "--kubeconfig", p.BootstrapKubeconfig(), "--to-kubeconfig", p.path(kubeconfigFile))
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), errors.New("the move was interrupted. The machines keep running, but nothing may manage them until you run the command again"))
		}
	}
}

func (p *Pivot) beginMove(ctx context.Context) error {
	var claims []claim
	if err := p.await(ctx, stepTimeout, "the cluster to be at rest", func(ctx context.Context) (err error) {
		if err := p.requireNoCopy(ctx); err != nil {
			return err
		}
		if err := atRest(ctx, p.source, p.Cluster.Namespace); err != nil {
			return err
		}
		claims, err = claimsIn(ctx, p.source, p.Cluster.Namespace)
		return err
	}); err != nil {
		return err
	}
	// The log of an earlier move must not speak for this one.
	if err := statefile.Write(p.logOf("move"), nil, 0o600); err != nil {
		return err
	}
	return p.record(func(j *journal) { j.Stage, j.Claims, j.Arrived = Moving, claims, false })
}

// requireNoCopy keeps a move from overwriting objects that the new cluster has from elsewhere.
func (p *Pivot) requireNoCopy(ctx context.Context) error {
	copied, err := p.findCluster(ctx, p.target)
	if copied != nil {
		return refuse("the bootstrap cluster and %s both have the Cluster, and this command did not copy it: finish or undo your own move first", p.Cluster.Name)
	}
	return err
}

// settle leaves the objects in one cluster alone. The stage is InBootstrap again if that is the source.
func (p *Pivot) settle(ctx context.Context) error {
	original, err := p.findCluster(ctx, p.source)
	if err != nil {
		return err
	}
	copied, err := p.findCluster(ctx, p.target)
	if err != nil {
		return err
	}
	log, err := os.ReadFile(p.logOf("move"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return refusal{err}
	}
	switch {
	case copied != nil && original != nil && (!isPaused(copied) || !isPaused(original)):
		return refuse("the bootstrap cluster and %s both have the Cluster, and someone has resumed one of them: set spec.paused in both, and run the command again. "+
			"The bootstrap cluster's kubeconfig is %s", p.Cluster.Name, p.BootstrapKubeconfig())
	case copied != nil && (bytes.Contains(log, []byte(allCopied)) || p.journal.Arrived || !isPaused(copied)):
		return p.complete(ctx, copied)
	case original != nil:
		return p.undo(ctx)
	default:
		return refuse("the bootstrap cluster no longer has the Cluster, and %s has no complete copy: restore %s, which was the only record of the machines. Nothing has been deleted",
			p.Cluster.Name, p.BootstrapDir())
	}
}

func isPaused(cluster *clusterv1.Cluster) bool { return ptr.Deref(cluster.Spec.Paused, false) }

// complete finishes a move that has copied everything.
func (p *Pivot) complete(ctx context.Context, copied *clusterv1.Cluster) error {
	if p.journal.Arrived && !isPaused(copied) {
		return nil
	}
	arrived, err := claimsIn(ctx, p.target, p.Cluster.Namespace)
	if err != nil {
		return err
	}
	if missing := without(p.journal.Claims, arrived); len(missing) > 0 && !p.journal.Arrived {
		if isPaused(copied) {
			return refuse("the move has not brought the claims of %s into %s, so the cluster stays paused and the bootstrap cluster keeps running. %s lists the claims. "+
				"If those machines were deleted just before the move, remove spec.paused from the Cluster in %[2]s, and run the command again",
				describe(missing), p.Cluster.Name, p.path(journalFile))
		}
		// clusterctl resumes the copies only after it has copied every object.
		p.say("%s no longer has %s. Unless it has replaced them since the move, look for their instances with `nodeyard orphans`", p.Cluster.Name, describe(missing))
	}
	if err := p.forget(ctx, p.source, p.target); err != nil {
		return err
	}
	if err := resume(ctx, p.target, p.Cluster.Namespace); err != nil {
		return err
	}
	return p.record(func(j *journal) { j.Arrived = true })
}

// undo takes back a move that has deleted nothing. The copies go first, since they would be out of
// date as soon as the source is resumed.
func (p *Pivot) undo(ctx context.Context) error {
	originals, err := claimsIn(ctx, p.source, p.Cluster.Namespace)
	if err != nil {
		return err
	}
	copies, err := claimsIn(ctx, p.target, p.Cluster.Namespace)
	if err != nil {
		return err
	}
	if only := without(copies, originals); len(only) > 0 {
		return refuse("the move cannot be undone, because only %s has the claims of %s. Both clusters stay as they are. The bootstrap cluster's kubeconfig is %s",
			p.Cluster.Name, describe(only), p.BootstrapKubeconfig())
	}
	if err := p.forget(ctx, p.target, p.source); err != nil {
		return err
	}
	if err := resume(ctx, p.source, p.Cluster.Namespace); err != nil {
		return err
	}
	p.say("Undid a move that had not finished")
	return p.record(func(j *journal) { j.Stage, j.Claims, j.Arrived = InBootstrap, nil, false })
}

// resume lifts the pauses that clusterctl has set. Nothing was paused before the move.
func resume(ctx context.Context, cluster client.Client, namespace string) error {
	var classes clusterv1.ClusterClassList
	var clusters clusterv1.ClusterList
	if err := errors.Join(cluster.List(ctx, &classes, client.InNamespace(namespace)), cluster.List(ctx, &clusters, client.InNamespace(namespace))); err != nil {
		return err
	}
	for _, class := range classes.Items {
		if err := cluster.Patch(ctx, &class, mergePatch(`{"metadata":{"annotations":{%q:null}}}`, clusterv1.PausedAnnotation)); err != nil {
			return err
		}
	}
	for _, paused := range clusters.Items {
		if err := cluster.Patch(ctx, &paused, mergePatch(`{"spec":{"paused":null}}`)); err != nil {
			return err
		}
	}
	return nil
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}
