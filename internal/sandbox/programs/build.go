package programs

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	clusterAPIModule = "sigs.k8s.io/cluster-api"
	kubernetesModule = "k8s.io/kubernetes"
	// kubernetesVersionPackage is where the linker stamps a version.
	kubernetesVersionPackage = "k8s.io/component-base/version"
	// condaKubernetesVersion is the newest that conda-forge has built.
	condaKubernetesVersion = "1.34.3"

	lockRetry        = time.Second
	progressInterval = 10 * time.Second
)

type target struct{ name, pkg string }

// kubernetesTargets can come from conda-forge instead. Its etcd is too old.
var kubernetesTargets = []target{
	{APIServer, kubernetesModule + "/cmd/kube-apiserver"},
	{ControllerManager, kubernetesModule + "/cmd/kube-controller-manager"},
	{Scheduler, kubernetesModule + "/cmd/kube-scheduler"},
	{Kubectl, kubernetesModule + "/cmd/kubectl"},
}

func clusterAPITargets() []target {
	targets := []target{{Etcd, "go.etcd.io/etcd/server/v3"}, {Clusterctl, clusterAPIModule + "/cmd/clusterctl"}}
	for _, provider := range Providers {
		targets = append(targets, target{provider.Label, clusterAPIModule + "/" + provider.Folder})
	}
	return targets
}

type builder struct {
	dir string
	// work holds the pinned module and other files that are needed only while building.
	work     string
	progress io.Writer
	// arch is empty for this machine's.
	arch string
}

func (b builder) writePins() error {
	return errors.Join(os.RemoveAll(b.work), os.MkdirAll(b.work, 0o755),
		os.WriteFile(filepath.Join(b.work, "go.mod"), pinsMod, 0o644),
		os.WriteFile(filepath.Join(b.work, "go.sum"), pinsSum, 0o644))
}

func (b builder) build(ctx context.Context) error {
	fmt.Fprintf(b.progress, "Building the sandbox's programs into %s. This happens once.\n", b.dir)
	if err := b.writePins(); err != nil {
		return err
	}
	set := Set{Dir: b.dir, KubernetesVersion: pinnedVersion(kubernetesModule), ClusterAPIVersion: pinnedVersion(clusterAPIModule)}
	targets := clusterAPITargets()
	if b.fetchKubernetes(ctx) {
		set.KubernetesVersion = "v" + condaKubernetesVersion
	} else {
		targets = append(targets, kubernetesTargets...)
	}
	if err := b.compileAll(ctx, set, targets); err != nil {
		return err
	}
	if err := b.renderComponents(ctx, set); err != nil {
		return err
	}
	return b.finish(set)
}

func (b builder) compileAll(ctx context.Context, set Set, targets []target, flags ...string) error {
	// Cluster API refuses a server, and clusterctl a provider, that does not state its version.
	flags = append(flags, "-ldflags=-s -w"+versionFlags(kubernetesVersionPackage, set.KubernetesVersion)+versionFlags(clusterAPIModule+"/version", set.ClusterAPIVersion))
	for i, t := range targets {
		fmt.Fprintf(b.progress, "[%d/%d] Compiling %s\n", i+1, len(targets), t.name)
		if err := b.compile(ctx, t, flags...); err != nil {
			return err
		}
	}
	return nil
}

func (b builder) finish(set Set) error {
	manifest, err := json.Marshal(set)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(b.dir, manifestFile), manifest, 0o644), os.RemoveAll(b.work))
}

func pinnedVersion(module string) string {
	_, rest, _ := strings.Cut(string(pinsMod), "\t"+module+" ")
	return strings.Fields(rest)[0]
}

func versionFlags(pkg, version string) string {
	parts := strings.Split(strings.TrimPrefix(version, "v"), ".")
	return fmt.Sprintf(" -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s", pkg, version, parts[0], parts[1])
}

// fetchKubernetes reports whether conda-forge supplied Kubernetes, which saves minutes of compiling.
func (b builder) fetchKubernetes(ctx context.Context) bool {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return false
	}
	fmt.Fprintf(b.progress, "Fetching Kubernetes %s from conda-forge\n", condaKubernetesVersion)
	prefix := filepath.Join(b.work, "conda")
	_, err := b.output(b.command(ctx, "micromamba", "create", "--yes", "--quiet", "--no-deps", "--always-copy",
		"--root-prefix", filepath.Join(b.work, "mamba"), "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+condaKubernetesVersion, "kubernetes-client="+condaKubernetesVersion))
	for _, t := range kubernetesTargets {
		if err == nil {
			err = os.Rename(filepath.Join(prefix, "bin", t.name), filepath.Join(b.dir, t.name))
		}
	}
	// They are linked for glibc, which not every system has.
	if err == nil {
		_, err = b.output(b.command(ctx, filepath.Join(b.dir, APIServer), "--version"))
	}
	if err != nil && ctx.Err() == nil {
		fmt.Fprintf(b.progress, "That failed, so Kubernetes is compiled instead: %v\n", err)
	}
	return err == nil
}

func (b builder) compile(ctx context.Context, t target, flags ...string) error {
	// Go leaves an up-to-date program alone, but will not replace a file that it did not make.
	output := filepath.Join(b.work, t.name)
	command := b.command(ctx, "go", slices.Concat([]string{"build", "-v", "-o", output}, flags, []string{t.pkg})...)
	lines, err := command.StderrPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	const keptLines = 20
	var last []string
	shown := time.Now()
	for scanner := bufio.NewScanner(lines); scanner.Scan(); {
		last = append(last[max(0, len(last)-keptLines):], scanner.Text())
		if time.Since(shown) >= progressInterval {
			shown = time.Now()
			fmt.Fprintf(b.progress, "      %s\n", strings.TrimPrefix(scanner.Text(), "go: "))
		}
	}
	if err := command.Wait(); err != nil {
		return fmt.Errorf("compiling %s: %w\n%s", t.name, err, strings.Join(last, "\n"))
	}
	return os.Rename(output, filepath.Join(b.dir, t.name))
}

func (b builder) renderComponents(ctx context.Context, set Set) error {
	listed, err := b.output(b.command(ctx, "go", "list", "-m", "-f", "{{.Dir}}", clusterAPIModule))
	if err != nil {
		return err
	}
	module := strings.TrimSpace(string(listed))
	for _, provider := range Providers {
		if _, err := b.output(b.command(ctx, set.Path(Kubectl), "kustomize", filepath.Join(module, provider.Folder, "config", "default"), "-o", set.Components(provider))); err != nil {
			return err
		}
	}
	metadata, err := os.ReadFile(filepath.Join(module, "metadata.yaml"))
	if err != nil {
		return err
	}
	return os.WriteFile(set.Metadata(), metadata, 0o644)
}

func (b builder) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.Dir = b.work
	// Interrupted, not killed, so that it can clear away its temporary files.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, progressInterval
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOOS=", "GOARCH="+b.arch, "GOFLAGS=-buildvcs=false")
	return command
}

func (builder) output(command *exec.Cmd) ([]byte, error) {
	output, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w: %s", filepath.Base(command.Path), err, strings.TrimSpace(string(failed.Stderr)))
	}
	return output, err
}
