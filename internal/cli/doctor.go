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
		Short: "Check credentials, privileges, images, storage and capacity, and change nothing",
		Long: "Check a management cluster or, with -f, a manifest before any cluster exists. The back ends are asked, from this machine,\n" +
			"what the manager would ask them. Each finding has its remedy, and any fault makes the command fail.",
		Example: "  nodeyard doctor -A\n  clusterctl generate cluster mine --infrastructure nodeyard --flavor proxmox | nodeyard doctor -f -",
	}
	kube, output := addKubeFlags(command), outputFlag(command)
	scope, managerArgs := addScopeFlags(command, kube), managerArgsFlag(command)
	names := command.Flags().StringArrayP("filename", "f", nil, "A manifest to check in place of a cluster, or - for standard input. May be repeated.")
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
		if faults := report.Findings.Count(doctor.Fault); faults > 0 {
			return fmt.Errorf("faults: %d; each has its remedy above", faults)
		}
		return err
	}
	return command
}

func examineFiles(command *cobra.Command, names []string, env *managerenv.Manager, scope *scopeFlags) (*doctor.Report, error) {
	if scope.kube.kubeconfig != "" || scope.kube.context != "" {
		return nil, errors.New("-f checks files without any cluster: leave out --kubeconfig and --context, or -f")
	}
	if i := slices.Index(names, standardInput); i >= 0 && slices.Contains(names[i+1:], standardInput) {
		return nil, errors.New("only one file can be standard input: name the others")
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
		return nil, fmt.Errorf("%w. To check a manifest without a cluster, give -f", err)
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
	if report.Findings.Count(doctor.Fault) == 0 {
		fmt.Fprintf(w, "No fault was found. Warnings: %d.\n", report.Findings.Count(doctor.Warning))
	}
}

// managerArgsFlag returns a function that gives those of the environment, and then the flag's.
func managerArgsFlag(command *cobra.Command) func() []string {
	given := command.PersistentFlags().StringArray("manager-arg", nil,
		"A flag of the manager's to assume, beyond those in its Deployment and in $"+managerenv.ArgsVariable+", such as --manager-arg=--backend-proxy=URL. May be repeated.")
	return func() []string { return append(strings.Fields(os.Getenv(managerenv.ArgsVariable)), *given...) }
}
