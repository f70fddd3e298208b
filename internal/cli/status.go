package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeyard/nodeyard/internal/controller/overview"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/status"
)

func overviewCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status [CLUSTER]",
		Short: "Show the clusters, their hosts, what is wrong, and how much room is left",
		Long: `Show on one screen what is wrong, each cluster with its machines, and what is used and left of the hosts and
the addresses. For each cluster, the command says whether it would survive the loss of any one host, and
whether it has room for an upgrade. It changes nothing.

The command calls the back ends from your machine, with the credentials that the clusters use. If a back end
is down, or you may not read its credentials, the screen says so and shows the rest. A figure that is not
known appears as "?", and is left out of JSON.

Long lists are cut short, and keep what is wrong. The exit status is 0 whatever the screen shows.`,
		Example: `  # Show the clusters of all namespaces
  nodeyard status -A

  # Follow one cluster through an upgrade
  nodeyard status mine --watch

  # Print everything as JSON
  nodeyard status -A -o json`,
		Args: func(command *cobra.Command, args []string) error {
			return takes()(command, args[min(len(args), 1):])
		},
	}
	scope, managerArgs, output := addScopeFlags(command, addKubeFlags(command)), managerArgsFlag(command), outputFlag(command)
	watch := command.Flags().BoolP("watch", "w", false, "Keep the screen up to date until interrupted. In a pipe, print it again whenever it changes.")
	full := command.Flags().Bool("full", false, "Show every problem, machine, host and storage, however long that gets.")
	timeout := command.Flags().Duration("timeout", 20*time.Second, "How long to wait for a back end before showing the rest without it.")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *timeout <= 0 {
			return errors.New("--timeout must be above zero, such as 30s")
		}
		ctx, out := command.Context(), command.OutOrStdout()
		env := &managerenv.Manager{Args: managerArgs(), Environment: os.Getenv}
		cluster, err := scope.connect(env)
		if err != nil {
			return err
		}
		reader := &status.Reader{Kube: cluster.kube, Manager: env, Backends: cluster.served.Backends(), Namespace: cluster.namespace, Timeout: *timeout}
		if len(reader.Backends) == 0 {
			return errors.New("this cluster has no CRDs of Nodeyard's back ends, so it is not their management cluster: check --kubeconfig and --context")
		}
		if len(args) > 0 {
			reader.Cluster = args[0]
		}
		if err := env.FindDeployments(ctx); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		report, err := reader.Read(ctx)
		if err != nil {
			return err
		}
		page := statusPage{namespace: cluster.namespace, full: *full, paint: colorsFor(out)}
		if *watch {
			return watchStatus(ctx, out, *output, page, report, reader.Read)
		}
		return page.print(out, *output, report)
	}
	return command
}

func (p statusPage) print(out io.Writer, chosen format, report *overview.Report) error {
	if chosen != formatTable {
		return show(out, chosen, report, nil)
	}
	p.width, _ = screenSize(out)
	_, err := fmt.Fprint(out, p.render(report, usualRows))
	return err
}

// screenSize has no height, and the usual width, for a pipe.
func screenSize(out io.Writer) (width, height int) {
	const usual, widest = 80, 120
	if fd, is := terminalOf(out); is {
		if width, height, _ = term.GetSize(fd); width > 0 {
			return min(width, widest), height
		}
	}
	return usual, 0
}
