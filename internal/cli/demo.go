package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{Use: "demo", Short: "Start the sandbox, create an example cluster, and follow it until it is Available"}
	example := command.Flags().String("example", "mixed", "The example to create: "+exampleNames()+".")
	timeout := command.Flags().Duration("timeout", 10*time.Minute, "How long to wait for the cluster.")
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		return demo(command.Context(), folder, *example, *timeout, command.OutOrStdout())
	})
}

func exampleNames() string {
	names, _ := fs.Glob(nodeyard.Files, "examples/*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return strings.Join(names, ", ")
}

func demo(ctx context.Context, folder sandbox.Folder, example string, timeout time.Duration, out io.Writer) error {
	template, err := nodeyard.Files.ReadFile("examples/" + example + ".yaml")
	if err != nil {
		return fmt.Errorf("there is no example %q: choose from %s", example, exampleNames())
	}
	if err := sandbox.Up(ctx, folder, sandbox.DefaultOptions(), out); err != nil {
		return err
	}
	fmt.Fprintf(out, "Applying examples/%s.yaml\n", example)
	manifest, err := runTool(ctx, folder, template, programs.Clusterctl, "generate", "yaml")
	if err != nil {
		return err
	}
	if _, err := runTool(ctx, folder, manifest, programs.Kubectl, "apply", "--namespace", metav1.NamespaceDefault, "--filename", "-"); err != nil {
		return err
	}
	management, err := folder.Client()
	if err != nil {
		return err
	}

	following, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	key := client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: example}
	source := ". " + sandbox.ShellQuote(folder.EnvFile())
	if err := follow(following, management, key, newDisplay(out)); err != nil {
		return fmt.Errorf("stopped waiting for Cluster %s (%w). The sandbox is still running:\n  %s\n  clusterctl describe cluster %[1]s\n  nodeyard sandbox down\nIts logs are in %[4]s",
			example, err, source, folder.Logs())
	}
	var machines clusterv1.MachineList
	var deployments clusterv1.MachineDeploymentList
	if err := cmp.Or(listOf(ctx, management, key, &machines), listOf(ctx, management, key, &deployments)); err != nil {
		return err
	}
	var scale strings.Builder
	for _, deployment := range deployments.Items {
		fmt.Fprintf(&scale, "  kubectl scale machinedeployment %s --replicas 5\n", deployment.Name)
	}
	fmt.Fprintf(out, `
Cluster %[1]s is Available.
Its machines: %[3]s.

Look around:
  %[2]s
  kubectl get nodeyard
  clusterctl describe cluster %[1]s
  nodeyard sandbox inventory
  nodeyard sandbox kubeconfig %[1]s > %[1]s.kubeconfig
  kubectl --kubeconfig %[1]s.kubeconfig get nodes

Scale:
%[4]s  kubectl scale kubeadmcontrolplane %[1]s-control-plane --replicas 3

Stop:
  kubectl delete cluster %[1]s
  nodeyard sandbox down
`, example, source, countByBackend(machines.Items), scale.String())
	return nil
}

// runTool runs one of the sandbox's tools as a user would after sourcing its env file.
func runTool(ctx context.Context, folder sandbox.Folder, input []byte, tool string, args ...string) ([]byte, error) {
	environ, err := folder.Environ(ctx)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, folder.Program(tool), args...)
	command.Env, command.Stdin = environ, bytes.NewReader(input)
	output, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s %s: %w\n%s", tool, args[0], err, failed.Stderr)
	}
	return output, err
}
