// Package pivot gives a new cluster a temporary management cluster, and then makes the cluster
// manage itself. Every step may be cut short, and goes on when it is run again.
//
// Two rules hold throughout. An object leaves one cluster only while the other has its copy. And
// while both have a copy, neither copy is resumed.
package pivot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// Options say which cluster is being created.
type Options struct {
	// Dir holds the bootstrap cluster and the journal.
	Dir     string
	Cluster client.ObjectKey
	Site    Site
	// ManagerArgs are flags for the managers of both clusters.
	ManagerArgs []string
	// Progress gets a sentence for each step, and whenever a wait has a new reason. It may be nil.
	Progress func(line string)
}

// Pivot is the work on one cluster. Only one is open at a time for a directory.
type Pivot struct {
	Options
	journal journal
	lock    *os.File

	programs programs.Set
	// source is the bootstrap cluster, and target the new one. Finish connects them.
	source, target client.Client
	// kinds is nil until movedKinds has read them.
	kinds []schema.GroupVersionKind
}

// Open makes the directory if need be, and locks it.
func Open(options Options) (*Pivot, error) {
	var err error
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	p := &Pivot{Options: options}
	if p.lock, err = lockDir(p.Dir); err != nil {
		return nil, err
	}
	if p.journal, err = readJournal(p.Dir); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// lockDir takes a lock that the kernel frees once this process and its clusterctl have both ended.
func lockDir(dir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, "pivot.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	// The clusterctl of a command that was killed needs a moment to follow it.
	const grace, interval = 3 * time.Second, 50 * time.Millisecond
	for deadline := time.Now().Add(grace); ; time.Sleep(interval) {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(deadline) {
			break
		}
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.New("another nodeyard command is working on this cluster: wait for it, or interrupt it")
	}
	return nil, fmt.Errorf("locking %s: %w", dir, err)
}

// Close frees the directory. The bootstrap cluster runs on.
func (p *Pivot) Close() error { return p.lock.Close() }

// Stage says which cluster holds the objects.
func (p *Pivot) Stage() Stage { return p.journal.Stage }

func (p *Pivot) path(elements ...string) string {
	return filepath.Join(append([]string{p.Dir}, elements...)...)
}

func (p *Pivot) say(format string, args ...any) {
	if p.Progress != nil {
		p.Progress(fmt.Sprintf(format, args...))
	}
}

// Finish makes the cluster manage itself, and then stops and removes the bootstrap cluster. It
// moves the Cluster's whole namespace, and needs a Push in this run or an earlier one.
func (p *Pivot) Finish(ctx context.Context) error {
	switch {
	case p.Stage() == SelfManaged:
		return p.confirmSelfManaged(ctx)
	case p.Stage() == NotStarted || p.journal.Image == nil:
		return errors.New("the cluster cannot manage itself without an image of the manager: pass --registry")
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	if p.Stage() == InBootstrap {
		if err := p.install(ctx); err != nil {
			return err
		}
	}
	if err := p.move(ctx); err != nil {
		return err
	}
	if err := p.awaitTakeover(ctx); err != nil {
		return err
	}
	return p.removeBootstrap(ctx)
}

func (p *Pivot) connect(ctx context.Context) error {
	config, err := p.openBootstrap(ctx)
	if err != nil {
		return err
	}
	if p.source, err = newClient(config); err != nil {
		return err
	}
	if p.programs, err = programs.Ensure(ctx, lines(p.say)); err != nil {
		return err
	}
	if _, err := p.Kubeconfig(ctx); err != nil {
		return err
	}
	p.target, err = clientOf(p.path(kubeconfigFile))
	return err
}

// CheckWorkstation fails if this machine could not start a bootstrap cluster. It builds nothing.
func CheckWorkstation() error { return programs.Check() }

// RunsNodeyard reports whether Nodeyard is installed in a cluster. config is nil if there is none.
// Whether its manager works is for doctor to say.
func RunsNodeyard(ctx context.Context, config *rest.Config) (bool, error) {
	if config == nil {
		return false, nil
	}
	return servesNodeyard(ctx, config)
}
