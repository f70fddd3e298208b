package cli

import (
	"bytes"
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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// subject is what an example makes.
type subject interface {
	title() string
	// describeCommand shows a user why it is not done.
	describeCommand() string
	progress(ctx context.Context) (rows []row, done bool, err error)
	// hints say what to do once it is done. Source is the command that points a shell at the sandbox.
	hints(ctx context.Context, source string) (string, error)
}

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Start the sandbox, create an example cluster or pool, and wait until it is ready",
		Long: `Start the sandbox, apply an example in the namespace "default", and show its progress. The command returns
when the example's cluster is Available or its pool is Ready, and prints commands to try next.

The examples whose names start with "pool-" create a pool in a simulated OpenShift cluster. The other
examples create a cluster. The sandbox keeps running afterwards. Stop it with "nodeyard sandbox down".`,
		Example: `  # Create one cluster with machines on several back ends
  nodeyard demo

  # Create a pool of MachineSets in a simulated OpenShift cluster on AWS
  nodeyard demo --example pool-aws`,
	}
	example := command.Flags().String("example", "mixed", "Example to create: "+strings.Join(exampleNames(), ", ")+".")
	complete(command, "example", exampleNames)
	timeout := command.Flags().Duration("timeout", 10*time.Minute, "How long to wait for the example to become ready.")
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		return demo(command.Context(), folder, *example, *timeout, command.OutOrStdout())
	})
}

func exampleNames() []string {
	names, _ := fs.Glob(nodeyard.Files, "examples/*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

func demo(ctx context.Context, folder sandbox.Folder, example string, timeout time.Duration, out io.Writer) error {
	template, err := nodeyard.Files.ReadFile("examples/" + example + ".yaml")
	if err != nil {
		return fmt.Errorf("there is no example %q: choose from %s", example, strings.Join(exampleNames(), ", "))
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
	var s subject = clusterSubject{management, key}
	if bytes.Contains(template, []byte("\nkind: "+poolv1.Kind+"\n")) {
		s = poolSubject{management, key}
	}
	source := ". " + sandbox.ShellQuote(folder.EnvFile())
	if err := follow(following, s, newDisplay(out)); err != nil {
		return fmt.Errorf("stopped waiting for %s (%w). The sandbox is still running, and its logs are in %s.\nTo see what is not ready, run:\n  %s\n  %s\nTo stop the sandbox, run:\n  nodeyard sandbox down",
			s.title(), err, folder.Logs(), source, s.describeCommand())
	}
	hints, err := s.hints(ctx, source)
	fmt.Fprint(out, hints)
	return err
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
