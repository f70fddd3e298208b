// Package programs provides the real programs that a sandbox runs: etcd, Kubernetes and Cluster API.
// They are built once, from pinned Go modules, into the user's cache.
package programs

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gofrs/flock"
)

// OverrideVariable names a folder of ready-made programs, such as one that Ensure returned elsewhere.
const OverrideVariable = "NODEYARD_ASSETS"

// The programs.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Kubectl           = "kubectl"
	Clusterctl        = "clusterctl"
)

// Provider is one of Cluster API's own providers.
type Provider struct {
	// Label is clusterctl's name for it, and also names its program and its components.
	Label string
	// Folder is where it is in Cluster API's module.
	Folder string
	// Image is the published one, without its tag.
	Image string
}

// Providers are the three that every management cluster has.
var Providers = []Provider{
	{"cluster-api", "core", "registry.k8s.io/cluster-api/cluster-api-controller"},
	{"bootstrap-kubeadm", "bootstrap/kubeadm", "registry.k8s.io/cluster-api/kubeadm-bootstrap-controller"},
	{"control-plane-kubeadm", "controlplane/kubeadm", "registry.k8s.io/cluster-api/kubeadm-control-plane-controller"},
}

// The pins are a module of their own, because Kubernetes needs replace directives, which would make
// `go install` refuse Nodeyard. A file named go.mod could not be embedded.
var (
	//go:embed pins.mod
	pinsMod []byte
	//go:embed pins.sum
	pinsSum []byte
)

// manifestFile is written last, so a folder that has it is complete.
const manifestFile = "programs.json"

// Set is a complete folder of programs.
type Set struct {
	Dir string `json:"-"`
	// Cache gets what Dir lacks, since a Dir that NODEYARD_ASSETS names is never written to. It is
	// empty if the user has no cache.
	Cache string `json:"-"`

	KubernetesVersion string `json:"kubernetesVersion"`
	ClusterAPIVersion string `json:"clusterAPIVersion"`
}

// Path returns the path of a program.
func (s Set) Path(program string) string { return filepath.Join(s.Dir, program) }

// Components returns the path of a provider's manifests.
func (s Set) Components(p Provider) string { return filepath.Join(s.Dir, p.Label+".yaml") }

// Metadata returns the path of the clusterctl metadata that Cluster API's providers share.
func (s Set) Metadata() string { return filepath.Join(s.Dir, "metadata.yaml") }

// Open checks that a folder holds all programs.
func Open(dir string) (Set, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Set{}, err
	}
	cache, _ := cacheDir() // That matters only once something must be added.
	set := Set{Dir: dir, Cache: cache}
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err == nil {
		err = json.Unmarshal(data, &set)
	}
	if err != nil {
		return Set{}, err
	}
	needed := []string{set.Metadata()}
	for _, target := range append(clusterAPITargets(), kubernetesTargets...) {
		needed = append(needed, set.Path(target.name))
	}
	for _, provider := range Providers {
		needed = append(needed, set.Components(provider))
	}
	for _, path := range needed {
		if _, err := os.Stat(path); err != nil {
			return Set{}, err
		}
	}
	return set, nil
}

// Ensure returns the programs, and builds them first if need be. It also fetches OpenShift's CRDs,
// but only says so if that fails, because nothing but the simulated OpenShift clusters needs them.
func Ensure(ctx context.Context, progress io.Writer) (Set, error) {
	set, err := ensurePrograms(ctx, progress)
	if err != nil {
		return Set{}, err
	}
	if err := set.ensureOpenShiftCRDs(ctx, progress); err != nil && ctx.Err() == nil {
		fmt.Fprintf(progress, "Note: everything works except the simulated OpenShift clusters. %v. Fetching them failed: %v\n", ErrNoOpenShiftCRDs, err)
	}
	return set, ctx.Err()
}

// Check fails if Ensure could neither find the programs nor build them.
func Check() error {
	if os.Getenv(OverrideVariable) != "" {
		_, err := ensurePrograms(context.Background(), io.Discard)
		return err
	}
	dir, err := cacheDir()
	if err != nil {
		return err
	}
	if _, err := Open(dir); err == nil {
		return nil
	}
	return requireGo()
}

func requireGo() error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("the sandbox's programs must be compiled, and `go` is not on PATH: install Go, or set " + OverrideVariable + " to a directory of prebuilt programs")
	}
	return nil
}

func ensurePrograms(ctx context.Context, progress io.Writer) (Set, error) {
	if dir := os.Getenv(OverrideVariable); dir != "" {
		set, err := Open(dir)
		if err != nil {
			return Set{}, fmt.Errorf("%s does not name a directory with all of the programs (%w): unset it, or set it to what `nodeyard sandbox assets` prints", OverrideVariable, err)
		}
		return set, nil
	}
	dir, err := cacheDir()
	if err != nil {
		return Set{}, err
	}
	if set, err := Open(dir); err == nil {
		return set, nil
	}
	if err := requireGo(); err != nil {
		return Set{}, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Set{}, err
	}
	lock, err := lockBuild(ctx, dir+".lock", "the sandbox's programs", progress)
	if err != nil {
		return Set{}, err
	}
	defer lock.Close()
	if set, err := Open(dir); err == nil {
		return set, nil
	}
	if err := (builder{dir: dir, work: filepath.Join(dir, "work"), progress: progress}).build(ctx); err != nil {
		return Set{}, fmt.Errorf("building the sandbox's programs (run the command again to resume): %w", err)
	}
	return Open(dir)
}

func cacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no directory for the sandbox's programs: %w", err)
	}
	return filepath.Join(cache, "nodeyard", fmt.Sprintf("programs-%.6x", sha256.Sum256(append(pinsMod, condaKubernetesVersion...)))), nil
}

func lockBuild(ctx context.Context, path, what string, progress io.Writer) (io.Closer, error) {
	lock := flock.New(path)
	if locked, _ := lock.TryLock(); !locked {
		fmt.Fprintln(progress, "Waiting for another process that is building", what)
		if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
			return nil, err
		}
	}
	return lock, nil
}
