package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

var kubemarkTarget = target{"kubemark", kubernetesModule + "/cmd/kubemark"}

// A change to pins.mod makes every user build all programs again, so it does not list the few modules
// that only kubemark needs. Kubernetes fixes their versions, and pins.sum has their sums.
const kubemarkModules = "-mod=mod"

// Kubemark is the hollow kubelet. Few users need it and it takes minutes to compile, so a Set is
// complete without it.
type Kubemark struct {
	// ReadyMade is the Set's folder. If NODEYARD_ASSETS names it, it is never written to.
	ReadyMade string
	// Cache is the folder into which it is built, or empty if the user has no cache.
	Cache string
}

// Kubemark says where the Set's kubemark is, or will be.
func (s Set) Kubemark() Kubemark { return Kubemark{ReadyMade: s.Dir, Cache: s.Cache} }

// Find returns the program's path, if it exists yet.
func (k Kubemark) Find() (string, bool) {
	for _, dir := range []string{k.ReadyMade, k.Cache} {
		path := filepath.Join(dir, kubemarkTarget.name)
		if _, err := os.Stat(path); dir != "" && err == nil {
			return path, true
		}
	}
	return "", false
}

// Ensure builds the program if need be.
func (k Kubemark) Ensure(ctx context.Context, progress io.Writer) error {
	if _, found := k.Find(); found {
		return nil
	}
	if k.Cache == "" {
		return errors.New("there is no directory to build kubemark in: set HOME or XDG_CACHE_HOME")
	}
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("kubemark must be compiled, and `go` is not on PATH: install Go, or put a kubemark into " + k.ReadyMade)
	}
	if err := os.MkdirAll(k.Cache, 0o755); err != nil {
		return err
	}
	lock, err := lockBuild(ctx, k.Cache+".kubemark.lock", kubemarkTarget.name, progress)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, found := k.Find(); found {
		return nil
	}

	version := pinnedVersion(kubernetesModule)
	fmt.Fprintf(progress, "Compiling kubemark %s into %s. This happens once, and takes minutes.\n", version, k.Cache)
	b := builder{dir: k.Cache, work: filepath.Join(k.Cache, "work-kubemark"), progress: progress}
	if err := b.writePins(); err != nil {
		return err
	}
	err = b.compile(ctx, kubemarkTarget, kubemarkModules, "-ldflags=-s -w"+versionFlags(kubernetesVersionPackage, version))
	return errors.Join(err, os.RemoveAll(b.work))
}
