package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
)

type orphanFlags struct {
	scope       *scopeFlags
	managerArgs func() []string
	secrets     []string
}

func orphansCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "orphans", Args: takes(),
		Short: "List the instances and addresses that bear Nodeyard's mark and have no machine",
		Long: "List the instances and addresses that bear Nodeyard's mark and have no machine in this management cluster.\n" +
			"It changes nothing, and fails if a back end could not be asked.",
	}
	flags := &orphanFlags{scope: addScopeFlags(command, addKubeFlags(command)), managerArgs: managerArgsFlag(command)}
	command.PersistentFlags().StringArrayVar(&flags.secrets, "secret", nil, "A Secret with further credentials, as NAME or NAMESPACE/NAME. May be repeated.")
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		finder, result, err := flags.find(command.Context())
		if err != nil {
			return err
		}
		err = show(command.OutOrStdout(), *output, result, func(w io.Writer) { printOrphans(w, result.Orphans) })
		notes, where := command.ErrOrStderr(), "the namespace "+finder.Namespace
		if finder.Namespace == "" {
			where = "any namespace"
		}
		if len(result.Orphans) > 0 {
			fmt.Fprintf(notes, "\n%s %s\nTo release some, name them to `nodeyard orphans release`.\n", colorsFor(notes).of(yellow, "Warning:"), orphans.Warning)
		} else {
			fmt.Fprintf(notes, "No orphans of %s were found. Servers asked: %s. --secret adds another's credentials.\n", where, cmp.Or(printable(strings.Join(result.Servers, ", ")), "none"))
		}
		return errors.Join(err, gapsError(result))
	}
	command.AddCommand(releaseOrphansCommand(flags))
	return command
}

func (f *orphanFlags) find(ctx context.Context) (*orphans.Finder, *orphans.Result, error) {
	env := &managerenv.Manager{Args: f.managerArgs(), Environment: os.Getenv}
	cluster, err := f.scope.connect(env)
	if err != nil {
		return nil, nil, err
	}
	finder := &orphans.Finder{Kube: cluster.kube, Manager: env, Backends: cluster.served.Backends(), Namespace: cluster.namespace}
	if len(finder.Backends) == 0 {
		return nil, nil, errors.New("the cluster has the CRDs of none of Nodeyard's back ends, so it cannot tell an orphan: check --context")
	}
	if err := env.FindDeployments(ctx); err != nil && !apierrors.IsForbidden(err) {
		return nil, nil, err
	}
	for _, secret := range f.secrets {
		key := client.ObjectKey{Namespace: cmp.Or(cluster.namespace, f.scope.forFiles()), Name: secret}
		if namespace, name, both := strings.Cut(secret, "/"); both {
			key = client.ObjectKey{Namespace: namespace, Name: name}
		}
		finder.Secrets = append(finder.Secrets, key)
	}
	result, err := finder.Find(ctx)
	return finder, result, err
}

func gapsError(result *orphans.Result) error {
	if len(result.Gaps) == 0 {
		return nil
	}
	lines := []string{"there may be more, since not everything could be asked:"}
	for _, gap := range result.Gaps {
		lines = append(lines, fmt.Sprintf("%s, with %s: %s", gap.Backend, gap.Credentials, printable(gap.Problem)))
	}
	return errors.New(strings.Join(lines, "\n  "))
}

func printOrphans(w io.Writer, list []orphans.Orphan) {
	if len(list) > 0 {
		fmt.Fprintln(w, "NAME\tSTATE\tHOLDER\tSERVER")
	}
	for _, orphan := range list {
		holder := orphan.Holder
		if orphan.HolderExists {
			holder += " (exists, without this claim)"
		}
		state := orphan.State
		if orphan.NotedErase != "" {
			state += fmt.Sprintf(" (was to be erased: %s)", orphan.NotedErase)
		}
		server, _, _ := strings.Cut(orphan.Server, " ")
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", printable(orphan.Name), printable(state), printable(holder), printable(server))
	}
}

func releaseOrphansCommand(flags *orphanFlags) *cobra.Command {
	command := &cobra.Command{
		Use: "release NAME...", Short: "Destroy or give back the named orphans, after a confirmation",
		Args: func(command *cobra.Command, args []string) error {
			return takes("NAME")(command, args[:min(len(args), 1)])
		},
	}
	yes := command.Flags().Bool("yes", false, "Do not ask.")
	diskErase := command.Flags().String("disk-erase", "", "How to erase all disks of the named MAAS hosts: None, Quick, Secure, SecureOrQuick or Full. Required for a host that was to be erased.")
	command.RunE = func(command *cobra.Command, names []string) error {
		ctx, out, notes := command.Context(), command.OutOrStdout(), command.ErrOrStderr()
		mode, err := orphans.ParseDiskErase(*diskErase)
		if err != nil {
			return err
		}
		finder, result, err := flags.find(ctx)
		if err != nil {
			return err
		}
		finder.DiskErase = mode
		chosen, err := result.Choose(names)
		if err != nil {
			return errors.Join(err, gapsError(result))
		}
		if err := show(notes, formatTable, chosen, func(w io.Writer) { printOrphans(w, chosen) }); err != nil {
			return err
		}
		if err := printDisks(notes, finder, chosen); err != nil {
			return err
		}
		fmt.Fprintf(notes, "\n%s %s\nUnless said otherwise above, a released instance loses all that is on its disks.\n", colorsFor(notes).of(yellow, "Warning:"), orphans.Warning)
		if !*yes && !confirmed(ctx, command.InOrStdin(), notes) {
			return errors.New("nothing was released: answer yes, or give --yes")
		}
		var failures []error
		for _, orphan := range chosen {
			tell := func(text string) { fmt.Fprintf(out, "%s: %s\n", printable(orphan.Name), printable(text)) }
			if err := finder.Release(ctx, result, orphan, tell); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", orphan.Name, err))
			} else {
				tell("released")
			}
		}
		return errors.Join(failures...)
	}
	return command
}

func printDisks(w io.Writer, finder *orphans.Finder, chosen []orphans.Orphan) error {
	for _, orphan := range chosen {
		switch fate, err := finder.Disks(orphan); {
		case err != nil:
			return fmt.Errorf("nothing was released, because of %s: %w", orphan.Name, err)
		case fate != "":
			fmt.Fprintf(w, "%s: %s.\n", printable(orphan.Name), fate)
		}
	}
	return nil
}

func confirmed(ctx context.Context, in io.Reader, prompt io.Writer) bool {
	fmt.Fprint(prompt, "Type yes to release these: ")
	answer := make(chan string, 1)
	// A read from a terminal cannot be interrupted.
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line == "yes"
	case <-ctx.Done():
		return false
	}
}
