package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor", Args: takes(),
		Short: "Find problems with credentials, permissions, images, networks and capacity",
		Long: `Find the problems that would keep machines from coming up. Doctor checks a management cluster or, with -f,
a manifest that you have not applied yet. It changes nothing, and sends only read requests to back ends.

Doctor calls the back ends from your machine, with the credentials in the cluster's Secrets, so you need
permission to read those Secrets. It reads the manager's flags from the manager's Deployment. If a manifest
has no credentials Secret, doctor uses environment variables named like the Secret's keys, such as
$MAAS_API_KEY.

Each finding comes with a remedy, and has one of three levels:

- Problem: something will not work. JSON and YAML output call this level "Fault".
- Warning: something works now, but is a risk.
- Note: something could not be checked.

The command exits with status 1 if it finds a problem.`,
		Example: `  # Check all namespaces of the management cluster
  nodeyard doctor -A

  # Check a manifest before you apply it
  clusterctl generate cluster mine --infrastructure nodeyard --flavor proxmox | nodeyard doctor -f -`,
	}
	kube, output := addKubeFlags(command), outputFlag(command)
	scope, managerArgs := addScopeFlags(command, kube), managerArgsFlag(command)
	names := command.Flags().StringArrayP("filename", "f", nil, "Manifest to check instead of a management cluster, or - for standard input. May be repeated.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		env := &managerenv.Manager{Args: managerArgs(), Environment: os.Getenv}
		var (
			report *doctor.Report
			err    error
		)
		if len(*names) > 0 {
			report, err = examineFiles(command, *names, env, scope)
		} else {
			report, err = examineCluster(command, env, scope)
		}
		if err != nil {
			return err
		}
		paint := colorsFor(command.OutOrStdout())
		err = show(command.OutOrStdout(), *output, report, func(w io.Writer) { printReport(w, paint, report) })
		if problems := report.Findings.Count(doctor.Fault); problems > 0 {
			return foundError{problems, "problem"}
		}
		return err
	}
	return command
}

func examineFiles(command *cobra.Command, names []string, env *managerenv.Manager, scope *scopeFlags) (*doctor.Report, error) {
	if scope.kube.kubeconfig != "" || scope.kube.context != "" {
		return nil, errors.New("-f checks files and uses no cluster: remove either -f, or --kubeconfig and --context")
	}
	if i := slices.Index(names, standardInput); i >= 0 && slices.Contains(names[i+1:], standardInput) {
		return nil, errors.New("only one file can be standard input: give a path for each other file")
	}
	files, err := readFiles(command.InOrStdin(), names)
	if err != nil {
		return nil, err
	}
	return doctor.Files(command.Context(), files, env, scope.forFiles())
}

func examineCluster(command *cobra.Command, env *managerenv.Manager, scope *scopeFlags) (*doctor.Report, error) {
	cluster, err := scope.connect(env)
	if errors.Is(err, errNoKubeconfig) {
		return nil, fmt.Errorf("%w. To check a manifest without a cluster, use -f", err)
	} else if err != nil {
		return nil, err
	}
	return doctor.Cluster(command.Context(), cluster.kube, cluster.served, env, cluster.namespace)
}

func printReport(w io.Writer, paint colors, report *doctor.Report) {
	for _, pass := range report.Passed {
		fmt.Fprintf(w, "%s %s: %s\n", paint.of(green, "OK"), printable(pass.Object), printable(pass.Result))
	}
	if len(report.Passed) > 0 {
		fmt.Fprintln(w)
	}
	printFindings(w, paint, report.Findings)
	switch warnings := report.Findings.Count(doctor.Warning); {
	case report.Findings.Count(doctor.Fault) > 0:
		// The command's error counts the problems.
	case warnings > 0:
		fmt.Fprintf(w, "Found no problems, but %s.\n", plural(warnings, "warning"))
	default:
		fmt.Fprintln(w, "Found no problems.")
	}
}

// managerArgsFlag returns a function that gives those of the environment, and then the flag's.
func managerArgsFlag(command *cobra.Command) func() []string {
	given := command.PersistentFlags().StringArray("manager-arg", nil,
		"Manager flag that this command should assume. It adds to or overrides the flags in the manager's Deployment and in $"+managerenv.ArgsVariable+
			". For example, pass --manager-arg=--backend-proxy=URL if your machine needs a proxy to reach a back end. May be repeated.")
	return func() []string { return append(strings.Fields(os.Getenv(managerenv.ArgsVariable)), *given...) }
}
