package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	simmaas "github.com/nodeyard/nodeyard/internal/sim/maas"
)

// Variable is one of a sandbox's shell exports.
type Variable struct{ Name, Value string }

// variables are all that Nodeyard's templates, and those that other providers publish, need.
func (s *server) variables() []Variable {
	variables := []Variable{
		{FolderVariable, string(s.Folder)},
		{"NODEYARD_SANDBOX_PROXY", "http://" + process.Loopback(s.settings.GatewayPort)},
		{"KUBECONFIG", s.Folder.Kubeconfig()},
		{"KUBERNETES_VERSION", s.programs.KubernetesVersion},
		{"CONTROL_PLANE_MACHINE_COUNT", "1"},
		{"WORKER_MACHINE_COUNT", "1"},
		{"CONTROL_PLANE_ENDPOINT_IP", "198.18.0.10"},
		{"KUBE_VIP_IMAGE", "sandbox.invalid/kube-vip"},
		{"MAAS_ENDPOINT", s.settings.maasEndpoint()},
		{"MAAS_API_KEY", simmaas.AdminKey},
		{"MAAS_NON_ADMIN_API_KEY", simmaas.OperatorKey},
		{"MAAS_DNS_DOMAIN", simmaas.DefaultDomain},
	}
	for _, role := range []string{"CONTROL_PLANE_MACHINE_", "WORKER_MACHINE_"} {
		variables = append(variables,
			Variable{role + "IMAGE", simmaas.DefaultImage}, Variable{role + "MINCPU", "4"}, Variable{role + "MINMEMORY", "8192"},
			Variable{role + "RESOURCEPOOL", simmaas.DefaultPool}, Variable{role + "TAG", simmaas.DefaultTag})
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
	for _, variable := range s.variables() {
		fmt.Fprintf(&env, "export %s=%s\n", variable.Name, ShellQuote(variable.Value))
	}
	bin := s.Folder.path("bin")
	fmt.Fprintf(&env, "export PATH=%s:\"$PATH\"\n", ShellQuote(bin))
	// The wrapper keeps clusterctl from asking an outside server for providers or for its own updates.
	clusterctl := fmt.Sprintf("#!/bin/sh\nexport CLUSTERCTL_DISABLE_VERSIONCHECK=true\nexec %s --config %s \"$@\"\n",
		ShellQuote(s.programs.Path(programs.Clusterctl)), ShellQuote(s.Folder.clusterctlConfig()))

	link := func(target, name string) error {
		return renameio.Symlink(target, s.Folder.Program(name))
	}
	return errors.Join(os.MkdirAll(bin, 0o700),
		link(self, "nodeyard"), link(s.programs.Path(programs.Kubectl), programs.Kubectl),
		renameio.WriteFile(s.Folder.Program(programs.Clusterctl), []byte(clusterctl), 0o700),
		renameio.WriteFile(s.Folder.EnvFile(), []byte(env.String()), 0o600))
}

// ShellQuote makes text one word to a POSIX shell.
func ShellQuote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
