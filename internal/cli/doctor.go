package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor", Args: takes(),
		Short: "Find problems with credentials, permissions, images, networks and capacity",
		Long: `Find the problems that would keep machines from coming up. Doctor checks a management cluster or, with -f,
manifests that you have not applied yet. It changes nothing, and sends only read requests.

With -f, doctor lays the files over the management cluster in your kubeconfig, and says which machines would be
created, replaced or deleted. It checks the files alone if there is no kubeconfig, if the current context's cluster
has no Nodeyard, or with --local. The first line of the output says which it did.

Doctor calls the back ends from your machine, with the credentials in the cluster's Secrets, so you need
permission to read those Secrets. It reads the manager's flags from the manager's Deployment. If a manifest
has no credentials Secret, doctor uses environment variables named like the Secret's keys, such as
$MAAS_API_KEY.

Each finding comes with a remedy, and has one of four levels:

- Problem: something will not work. JSON and YAML output call this level "Fault".
- Unchecked: something that you asked about could not be checked.
- Warning: something works now, but is a risk.
- Note: a limit of the check that leaves its result standing.

The command exits with status 1 if it finds a problem or fails, and otherwise with status 2 if anything is unchecked.`,
		Example: `  # Check all namespaces of the management cluster
  nodeyard doctor -A

  # Check a manifest before you apply it
  clusterctl generate cluster mine --infrastructure nodeyard --flavor proxmox | nodeyard doctor -f -

  # See what a change would do to the machines that run
  nodeyard doctor --context management -f mine.yaml

  # Check a manifest, and use no cluster
  nodeyard doctor --local -f mine.yaml`,
	}
	kube, output := addKubeFlags(command), outputFlag(command)
	scope, managerArgs := addScopeFlags(command, kube), managerArgsFlag(command)
	names := command.Flags().StringArrayP("filename", "f", nil, "Manifest to check before you apply it, or - for standard input. May be repeated.")
	local := command.Flags().Bool("local", false, "Check the files of -f alone, and use no management cluster.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		env := &managerenv.Manager{Args: managerArgs(), Environment: os.Getenv}
		var (
			result examination
			err    error
		)
		switch {
		case len(*names) > 0:
			result, err = examineFiles(command, *names, *local, env, scope)
		case *local:
			err = errors.New("--local checks files: name them with -f")
		default:
			result.Report, err = examineCluster(command, env, scope)
		}
		if err != nil {
			return err
		}
		problems, unchecked := result.Findings.Count(doctor.Fault), result.Findings.Count(doctor.Unchecked)
		result.Complete = unchecked == 0
		paint := colorsFor(command.OutOrStdout())
		err = show(command.OutOrStdout(), *output, result, func(w io.Writer) { printExamination(w, paint, result) })
		switch {
		case problems > 0:
			return foundError{problems, "problem"}
		case err == nil && unchecked > 0:
			return incompleteError{unchecked}
		}
		return err
	}
	return command
}

// examination is a report, and what it was made against.
type examination struct {
	// ManagementCluster is the one that files were laid over, and NoManagementCluster says why there was none.
	ManagementCluster   *clusterName `json:"managementCluster,omitempty"`
	NoManagementCluster string       `json:"noManagementCluster,omitempty"`
	// Complete is false if anything is unchecked.
	Complete bool `json:"complete"`
	*doctor.Report
}

type clusterName struct {
	Context string `json:"context,omitempty"`
	Server  string `json:"server"`
}

func (c clusterName) String() string {
	if c.Context == "" {
		return c.Server
	}
	return c.Context + " (" + c.Server + ")"
}

// incompleteError is the result of a check that found no problem, and left something out.
type incompleteError struct{ count int }

func (e incompleteError) Error() string {
	return "The check is incomplete: " + plural(e.count, "thing") + " could not be checked."
}

func (incompleteError) exitStatus() int { return 2 }

func examineFiles(command *cobra.Command, names []string, local bool, env *managerenv.Manager, scope *scopeFlags) (result examination, err error) {
	if local && scope.kube.named() {
		return result, errors.New("--local uses no cluster: remove either --local, or --kubeconfig and --context")
	}
	if i := slices.Index(names, standardInput); i >= 0 && slices.Contains(names[i+1:], standardInput) {
		return result, errors.New("only one file can be standard input: give a path for each other file")
	}
	files, err := readFiles(command.InOrStdin(), names)
	if err != nil {
		return result, err
	}
	var cluster management
	if result.NoManagementCluster = "--local is set"; !local {
		// -A has no meaning for an object without a namespace.
		scope.all = false
		if cluster, result.ManagementCluster, result.NoManagementCluster, err = findManagement(env, scope); err != nil {
			return result, err
		}
	}
	if result.ManagementCluster == nil {
		env.Management = nil
		result.Report, err = doctor.Files(command.Context(), files, env, scope.forFiles())
	} else {
		result.Report, err = doctor.FilesOver(command.Context(), files, cluster.kube, cluster.served, env, cluster.namespace)
	}
	return result, err
}

func (f *kubeFlags) named() bool { return f.kubeconfig != "" || f.context != "" }

// findManagement returns the cluster that files are for, or why there is none. A cluster that may have been meant is never passed over.
func findManagement(env *managerenv.Manager, scope *scopeFlags) (cluster management, name *clusterName, whyNone string, err error) {
	const alone = "To check the files alone, pass --local"
	config, err := scope.kube.config()
	if errors.Is(err, errNoKubeconfig) && !scope.kube.named() {
		for _, path := range filepath.SplitList(os.Getenv("KUBECONFIG")) {
			if _, err := os.Stat(path); err != nil && path != "" {
				return cluster, nil, "", fmt.Errorf("KUBECONFIG names a file that cannot be read (%w): correct it. %s", err, alone)
			}
		}
		return cluster, nil, "no kubeconfig has a current context", nil
	} else if err != nil {
		return cluster, nil, "", fmt.Errorf("%w. %s", err, alone)
	}
	raw, _ := scope.kube.load().RawConfig() // config has read it.
	name = &clusterName{cmp.Or(scope.kube.context, raw.CurrentContext), config.Host}
	switch cluster, err = scope.connect(env); {
	case err != nil:
		return cluster, nil, "", fmt.Errorf("the cluster %s cannot be used: %w. %s", name, err, alone)
	case len(cluster.served) > 0 || servesPools(cluster):
		return cluster, name, "", nil
	case scope.kube.named():
		return cluster, nil, "", fmt.Errorf("the cluster %s has none of Nodeyard's CRDs: check --kubeconfig and --context. %s", name, alone)
	}
	return cluster, nil, "the cluster " + name.String() + " has none of Nodeyard's CRDs", nil
}

func servesPools(cluster management) bool {
	_, err := cluster.kube.RESTMapper().RESTMapping(poolv1.GroupVersion.WithKind(poolv1.Kind).GroupKind())
	return err == nil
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

func printExamination(w io.Writer, paint colors, report examination) {
	if report.ManagementCluster != nil {
		fmt.Fprintf(w, "Checking the files against the management cluster %s.\n\n", printable(report.ManagementCluster.String()))
	} else if report.NoManagementCluster != "" {
		fmt.Fprintf(w, "Checking the files alone, so all machines count as new: %s.\n\n", printable(report.NoManagementCluster))
	}
	for _, pass := range report.Passed {
		fmt.Fprintf(w, "%s %s: %s\n", paint.of(green, "OK"), printable(pass.Object), printable(pass.Result))
	}
	if len(report.Passed) > 0 {
		fmt.Fprintln(w)
	}
	failed := report.Findings.Count(doctor.Fault, doctor.Unchecked) > 0
	printChanges(w, paint, report.Changes)
	if report.ManagementCluster != nil && len(report.Changes) == 0 && !failed {
		fmt.Fprint(w, "No machine would be created, replaced or deleted.\n\n")
	}
	printFindings(w, paint, report.Findings)
	var rest []string
	for _, level := range []diagnostics.Level{doctor.Warning, doctor.Note} {
		if n := report.Findings.Count(level); n > 0 {
			rest = append(rest, plural(n, strings.ToLower(string(level))))
		}
	}
	switch {
	case failed:
		// The command's error sums it up.
	case len(rest) > 0:
		fmt.Fprintf(w, "Found no problems, but %s.\n", strings.Join(rest, " and "))
	default:
		fmt.Fprintln(w, "Found no problems.")
	}
}

func printChanges(w io.Writer, paint colors, changes []doctor.Change) {
	actionColors := map[doctor.Action]color{doctor.Create: green, doctor.Replace: yellow, doctor.Delete: red}
	for _, c := range changes {
		fmt.Fprintf(w, "%s %s of %s: %s\n", paint.of(actionColors[c.Action], string(c.Action)), plural(c.Count, "machine"), printable(c.Object), printable(c.Reason))
		if len(c.Machines) > c.Count {
			fmt.Fprintln(w, "  Cluster API chooses among:")
		}
		for _, machine := range c.Machines {
			fmt.Fprintf(w, "    %s\n", printable(machine))
		}
	}
	if len(changes) > 0 {
		fmt.Fprintln(w)
	}
}

// managerArgsFlag returns a function that gives those of the environment, and then the flag's.
func managerArgsFlag(command *cobra.Command) func() []string {
	given := command.PersistentFlags().StringArray("manager-arg", nil,
		"Manager flag that this command should assume. It adds to or overrides the flags in the manager's Deployment and in $"+managerenv.ArgsVariable+
			". For example, pass --manager-arg=--backend-proxy=URL if your machine needs a proxy to reach a back end. May be repeated.")
	return func() []string { return append(strings.Fields(os.Getenv(managerenv.ArgsVariable)), *given...) }
}
