package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// ProxyVariable is set in a shell that works in a sandbox. It holds the gateway's URL.
	ProxyVariable = "NODEYARD_SANDBOX_PROXY"
	// ProviderVersion is the version under which a sandbox's clusterctl has installed Nodeyard.
	ProviderVersion = providerVersion
	// BootstrapFolder is the bootstrap cluster's, in the folder of a cluster that is being created.
	BootstrapFolder = "bootstrap"
)

var errNoSimulators = errors.New("this is a bootstrap cluster, which has no simulators")

// BootstrapOptions are those of a temporary management cluster for real machines. If site is not
// empty, it is the host and port of another sandbox's gateway, and that sandbox has the machines.
func BootstrapOptions(site string, managerArgs []string) Options {
	options := DefaultOptions()
	options.AllowNetwork, options.NoSimulators, options.Upstream, options.ManagerArgs = true, true, site, managerArgs
	return options
}

// proxyEnv lets a bootstrap cluster reach a real site the way that the commands before it did.
func (o Options) proxyEnv() (env []string) {
	if !o.AllowNetwork || !o.NoSimulators || o.Upstream != "" {
		return nil
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value != "" && slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}, strings.ToUpper(name)) {
			env = append(env, variable)
		}
	}
	return env
}

// ifSimulating leaves a step out of a bootstrap cluster's start.
func (s *server) ifSimulating(step func(context.Context) error) func(context.Context) error {
	if s.Options.NoSimulators {
		return func(context.Context) error { return nil }
	}
	return step
}

// Clusters is where `nodeyard create cluster` keeps its state when the sandbox is the site, so
// that a rehearsal never meets a real cluster of the same name. Below it are NAMESPACE/NAME.
func (f Folder) Clusters() string { return f.path("clusters") }

// stopBootstrapClusters stops those for which this sandbox is the site.
func (f Folder) stopBootstrapClusters(ctx context.Context, force bool) error {
	found, err := fs.Glob(os.DirFS(f.Clusters()), "*/*/"+BootstrapFolder)
	// Only through a site that has been open can they have claimed real machines.
	if stored, err := f.loadSettings(); err == nil && !stored.EverOpen {
		force = true
	}
	for _, name := range found {
		if downErr := Folder(filepath.Join(f.Clusters(), name)).Down(ctx, force); !errors.Is(downErr, ErrNotRunning) {
			err = errors.Join(err, downErr)
		}
	}
	return err
}
