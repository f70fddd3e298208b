package pivot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/util/kubeconfig"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/tools/statefile"
)

const (
	// kubeconfigFile is the new cluster's. It is the only way in once the bootstrap cluster has let go.
	kubeconfigFile = "kubeconfig"
	// discardedFolder is a bootstrap cluster that is being deleted, and so can never be reopened.
	discardedFolder = "discarded"
)

func (p *Pivot) bootstrap() sandbox.Folder { return sandbox.Folder(p.BootstrapDir()) }

// BootstrapDir is the directory of the sandbox that is the bootstrap cluster.
func (p *Pivot) BootstrapDir() string { return p.path(sandbox.BootstrapFolder) }

// BootstrapKubeconfig is the path of the bootstrap cluster's kubeconfig.
func (p *Pivot) BootstrapKubeconfig() string { return p.bootstrap().Kubeconfig() }

// Bootstrap starts or reopens the bootstrap cluster, which runs on after this process.
func (p *Pivot) Bootstrap(ctx context.Context) (*rest.Config, error) {
	if p.Stage() == Moving || p.Stage() == SelfManaged {
		return nil, fmt.Errorf("the objects of %s have begun to move, so nothing must be applied to its bootstrap cluster", p.Cluster.Name)
	}
	if err := p.record(func(j *journal) { j.Stage = InBootstrap }); err != nil {
		return nil, err
	}
	config, err := p.openBootstrap(ctx)
	if err != nil {
		return nil, err
	}
	return config, p.refuseIfMovedByHand(ctx, config)
}

func (p *Pivot) openBootstrap(ctx context.Context) (*rest.Config, error) {
	// One that runs is good whatever its options are: the user may have restarted it by hand.
	if _, err := p.bootstrap().Status(ctx); err != nil {
		if err := sandbox.Up(ctx, p.bootstrap(), sandbox.BootstrapOptions(p.Site.gateway(), p.ManagerArgs), lines(p.say)); err != nil {
			return nil, fmt.Errorf("starting the bootstrap cluster: %w", err)
		}
	}
	return configOf(p.BootstrapKubeconfig())
}

// refuseIfMovedByHand keeps the caller from creating a cluster a second time.
func (p *Pivot) refuseIfMovedByHand(ctx context.Context, config *rest.Config) error {
	if _, err := os.Stat(p.path(kubeconfigFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	source, err := newClient(config)
	if err != nil {
		return err
	}
	if cluster, err := p.findCluster(ctx, source); err != nil || cluster != nil {
		return err
	}
	if p.answers(ctx) == nil {
		return fmt.Errorf("the cluster %s is running, but its objects are no longer in the bootstrap cluster: manage it from where you moved them. "+
			"To create another cluster, choose another name", p.Cluster.Name)
	}
	// The cluster has been deleted, or cannot be reached just now.
	return os.Rename(p.path(kubeconfigFile), p.path(kubeconfigFile+time.Now().UTC().Format(".20060102T150405")))
}

// answers returns nil if the cluster of the stored kubeconfig is running.
func (p *Pivot) answers(ctx context.Context) error {
	config, err := configOf(p.path(kubeconfigFile))
	if err == nil {
		_, err = servesNodeyard(ctx, config)
	}
	return err
}

// Kubeconfig returns an admin's kubeconfig for the new cluster, once its control plane has one.
func (p *Pivot) Kubeconfig(ctx context.Context) ([]byte, error) {
	if p.Stage() == Moving || p.Stage() == SelfManaged {
		return os.ReadFile(p.path(kubeconfigFile))
	}
	return p.storeKubeconfig(ctx, p.BootstrapKubeconfig())
}

// storeKubeconfig reads the cluster's from the management cluster of another.
func (p *Pivot) storeKubeconfig(ctx context.Context, management string) ([]byte, error) {
	holder, err := clientOf(management)
	if err != nil {
		return nil, err
	}
	data, err := kubeconfig.FromSecret(ctx, holder, p.Cluster)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig of %s: %w", p.Cluster.Name, err)
	}
	if data, err = p.Site.Reach(data); err != nil {
		return nil, err
	}
	return data, statefile.Write(p.path(kubeconfigFile), data, 0o600)
}

// removeBootstrap stops and deletes the bootstrap cluster, unless someone has given it other machines.
func (p *Pivot) removeBootstrap(ctx context.Context) error {
	left, err := claimsIn(ctx, p.source, "")
	if err != nil {
		return fmt.Errorf("checking that the bootstrap cluster holds nothing: %w", err)
	}
	abandoned, err := p.copyAbandoned(ctx)
	if err != nil {
		return fmt.Errorf("copying the records of abandoned instances: %w", err)
	}
	if left = append(left, abandoned...); len(left) > 0 {
		p.say("The bootstrap cluster keeps running, because it holds the only record of %s. Its kubeconfig is %s", describe(left), p.BootstrapKubeconfig())
		return p.record(func(j *journal) { j.Stage = SelfManaged })
	}
	p.say("Stopping the bootstrap cluster")
	if err := p.bootstrap().Down(ctx, false); err != nil && !errors.Is(err, sandbox.ErrNotRunning) {
		return fmt.Errorf("stopping the bootstrap cluster: %w", err)
	}
	// Its etcd still has old copies of the credentials and of the cluster's keys.
	discarded := p.path(discardedFolder)
	if err := errors.Join(os.RemoveAll(discarded), os.Rename(p.BootstrapDir(), discarded)); err != nil {
		return err
	}
	if err := p.record(func(j *journal) { j.Stage = SelfManaged }); err != nil {
		return err
	}
	return os.RemoveAll(discarded)
}

func (p *Pivot) confirmSelfManaged(ctx context.Context) error {
	if err := os.RemoveAll(p.path(discardedFolder)); err != nil {
		return err
	}
	if err := p.answers(ctx); apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the cluster %s is running and manages itself, but the kubeconfig %s has expired: copy a current one there, "+
			"such as /etc/kubernetes/admin.conf of a control-plane machine", p.Cluster.Name, p.path(kubeconfigFile))
	} else if err != nil {
		return fmt.Errorf("the cluster %s was created earlier and manages itself, but does not answer now (%w). "+
			"If that cluster is gone for good, delete %s to use its name again", p.Cluster.Name, err, p.Dir)
	}
	// Cluster API renews the certificate. If the objects have moved on, the stored one is all there is.
	_, _ = p.storeKubeconfig(ctx, p.path(kubeconfigFile))
	return nil
}

// lines turns what the sandbox prints into progress.
type lines func(format string, args ...any)

func (say lines) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		say("%s", strings.TrimSpace(line))
	}
	return len(text), nil
}
