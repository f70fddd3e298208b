package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// Variable is one of a sandbox's shell exports.
type Variable = simulated.Variable

// variables are all that Nodeyard's templates, and those that other providers publish, need.
func (s *server) variables() []Variable {
	if s.Options.NoSimulators {
		return []Variable{{Name: "KUBECONFIG", Value: s.Folder.Kubeconfig()}}
	}
	proxy := "http://" + process.Loopback(s.settings.GatewayPort)
	variables := []Variable{
		{Name: FolderVariable, Value: string(s.Folder)},
		{Name: ProxyVariable, Value: proxy},
		{Name: "KUBECONFIG", Value: s.Folder.Kubeconfig()},
		{Name: "KUBERNETES_VERSION", Value: s.programs.KubernetesVersion},
		{Name: "CONTROL_PLANE_MACHINE_COUNT", Value: "1"},
		{Name: "WORKER_MACHINE_COUNT", Value: "1"},
		{Name: "CONTROL_PLANE_ENDPOINT_IP", Value: "198.18.64.9"},
		{Name: "KUBE_VIP_IMAGE", Value: "sandbox.invalid/kube-vip"},
	}
	// With these, `doctor` and `orphans` go through the gateway as the manager does.
	variables = append(variables, Variable{Name: managerenv.ArgsVariable, Value: strings.Join(s.managerArgs(proxy), " ")})
	for _, b := range simulated.Backends {
		variables = slices.Concat(variables, b.ExportsFor(s.access(b), s.settings.EmptySites), b.SiteVariables(s.Options.Hosts[b.Name]))
	}
	for _, c := range s.clouds {
		variables = append(variables, c.exports...)
	}
	for _, r := range s.remotes {
		variables = append(variables, r.export())
	}
	return variables
}

// writeTools writes the env file, and the folder that it puts on PATH.
func (s *server) writeTools(context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var env strings.Builder
	env.WriteString("# Source this file to point a shell at the sandbox.\n")
	WriteExports(&env, s.variables())
	bin := s.Folder.path("bin")
	fmt.Fprintf(&env, "export PATH=%s:\"$PATH\"\n", ShellQuote(bin))
	// The wrapper keeps clusterctl from asking an outside server for providers or for its own updates.
	clusterctl := fmt.Sprintf("#!/bin/sh\nexport CLUSTERCTL_DISABLE_VERSIONCHECK=true\nexec %s --config %s \"$@\"\n",
		ShellQuote(s.programs.Path(programs.Clusterctl)), ShellQuote(clusterctlConfig(s.Folder.repository())))

	link := func(target, name string) error {
		return renameio.Symlink(target, s.Folder.Program(name))
	}
	return errors.Join(os.MkdirAll(bin, 0o700),
		link(self, "nodeyard"), link(s.programs.Path(programs.Kubectl), programs.Kubectl),
		renameio.WriteFile(s.Folder.Program(programs.Clusterctl), []byte(clusterctl), 0o700),
		renameio.WriteFile(s.Folder.EnvFile(), []byte(env.String()), 0o600))
}

// WriteExports writes variables for a POSIX shell to source.
func WriteExports(w io.Writer, variables []Variable) {
	for _, variable := range variables {
		fmt.Fprintf(w, "export %s=%s\n", variable.Name, ShellQuote(variable.Value))
	}
}

// ShellQuote makes text one word to a POSIX shell.
func ShellQuote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
