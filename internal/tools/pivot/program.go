package pivot

import (
	"context"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/manager/version"
)

const module = "github.com/nodeyard/nodeyard"

// machines are the architectures for which there can be an image.
var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// program is the manager for one architecture: a file, or else a clone in which to compile it.
type program struct{ path, clone string }

// self is a variable for the tests' sake. The link leads to this program even if its file has been replaced.
var self = "/proc/self/exe"

// findProgram prefers this very program, which has made the claims that the manager will take over.
func findProgram(arch string) (program, error) {
	if runsAlone(self, arch) {
		return program{path: self}, nil
	}
	own, err := filepath.EvalSymlinks(self)
	if err != nil {
		return program{}, err
	}
	released := filepath.Join(filepath.Dir(own), "nodeyard-linux-"+arch)
	if runsAlone(released, arch) {
		if !sameBuild(self, released) {
			return program{}, fmt.Errorf("%s is not of the same release as this nodeyard (%s): replace it", released, version.Get().Version)
		}
		return program{path: released}, nil
	}
	clone := filepath.Dir(filepath.Dir(own))
	goMod, _ := os.ReadFile(filepath.Join(clone, "go.mod")) // Without one, it is no clone.
	if _, err := exec.LookPath("go"); err == nil && strings.HasPrefix(string(goMod), "module "+module+"\n") {
		return program{clone: clone}, nil
	}
	why := "this nodeyard is for " + runtime.GOARCH
	if arch == runtime.GOARCH {
		why = "this nodeyard needs a C library, which the image lacks"
	}
	return program{}, fmt.Errorf("the nodes need a manager for %s, and %s: put the same release's nodeyard-linux-%[1]s into %[3]s, or use bin/nodeyard from `make build` in a clone",
		arch, why, filepath.Dir(own))
}

// runsAlone reports whether a file is a program for that architecture that needs no other file.
func runsAlone(path, arch string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.Machine == machines[arch] && !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// sameBuild compares what Go has recorded of two programs' source.
func sameBuild(a, b string) bool {
	first, firstErr := buildinfo.ReadFile(a)
	second, secondErr := buildinfo.ReadFile(b)
	return errors.Join(firstErr, secondErr) == nil && first.Main == second.Main
}

// binary returns the program's path, and compiles it into dir if need be.
func (p program) binary(ctx context.Context, arch, dir string) (string, error) {
	if p.path != "" {
		return p.path, nil
	}
	path := filepath.Join(dir, arch)
	build := exec.CommandContext(ctx, "go", "build", "-o", path, "-ldflags=-s -w", "./cmd/nodeyard-manager")
	build.Dir, build.Env = p.clone, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	if output, err := build.CombinedOutput(); err != nil {
		return "", errors.Join(ctx.Err(), fmt.Errorf("compiling the manager for %s in %s: %w\n%s", arch, p.clone, err, output))
	}
	return path, nil
}
