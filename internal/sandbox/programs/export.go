package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Export compiles every program for one architecture of Linux, into a new folder that NODEYARD_ASSETS
// can name there. The manifests come from this machine's own set.
func (s Set) Export(ctx context.Context, dir, arch string, progress io.Writer) (Set, error) {
	exported := Set{Dir: dir, KubernetesVersion: pinnedVersion(kubernetesModule), ClusterAPIVersion: pinnedVersion(clusterAPIModule)}
	if s.ClusterAPIVersion != exported.ClusterAPIVersion {
		return Set{}, fmt.Errorf("%s has the manifests of Cluster API %s, and not %s: unset %s", s.Dir, s.ClusterAPIVersion, exported.ClusterAPIVersion, OverrideVariable)
	}
	crds, err := s.OpenShiftCRDs()
	b := builder{dir: dir, work: filepath.Join(dir, "work"), progress: progress, arch: arch}
	if err := errors.Join(err, b.writePins()); err != nil {
		return Set{}, err
	}
	if err := b.compileAll(ctx, exported, slices.Concat(clusterAPITargets(), kubernetesTargets, []target{kubemarkTarget}), "-trimpath", kubemarkModules); err != nil {
		return Set{}, err
	}
	manifests := []string{s.Metadata()}
	for _, provider := range Providers {
		manifests = append(manifests, s.Components(provider))
	}
	for _, from := range manifests {
		text, readErr := os.ReadFile(from)
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, filepath.Base(from)), text, 0o644))
	}
	return exported, errors.Join(err, os.CopyFS(filepath.Join(dir, openShiftFolder()), os.DirFS(filepath.Dir(crds[0]))), b.finish(exported))
}
