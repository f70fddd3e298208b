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
		Short: "List the instances and addresses that Nodeyard marked but no machine claims",
		Long: `List orphans: the instances and addresses that have Nodeyard's mark, but that no object in this management
cluster claims. The command changes nothing. Another management cluster may own what it lists, for example
after "clusterctl move".

The command calls the back ends from your machine, so you need permission to read their credentials. It
asks every server for which it finds credentials in one of these places:

- The manager's default credentials. If they are in the manager's environment, export the same variables.
- Secrets that Nodeyard's objects refer to.
- Secrets with clusterctl's "move" label, such as the Secrets of Nodeyard's flavors.
- Secrets that you name with --secret.

The namespace selects the credentials, and the former owners whose orphans are listed. You still need
permission to list machines in all namespaces, because a machine in any namespace may hold the claim.

If a server cannot be asked, the command lists the orphans on the other servers and exits with status 1.`,
		Example: `  # List the orphans of all namespaces
  nodeyard orphans -A

  # Print them as JSON
  nodeyard orphans -A -o json`,
	}
	flags := &orphanFlags{scope: addScopeFlags(command, addKubeFlags(command)), managerArgs: managerArgsFlag(command)}
	command.PersistentFlags().StringArrayVar(&flags.secrets, "secret", nil, "Secret with the credentials of another server to ask, as NAME or NAMESPACE/NAME. May be repeated.")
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
			fmt.Fprintf(notes, "\n%s %s\nTo release an orphan, pass its name to `nodeyard orphans release`.\n", colorsFor(notes).of(yellow, "Warning:"), orphans.Warning)
		} else {
			fmt.Fprintf(notes, "Found no orphans in %s. Servers asked: %d.\n", where, len(result.Asked()))
			for _, server := range result.Asked() {
				fmt.Fprintln(notes, " ", printable(server))
			}
			fmt.Fprintln(notes, "To ask another server, pass its credentials with --secret.")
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
		return nil, nil, errors.New("this cluster has no CRDs of Nodeyard's back ends, so every instance would look like an orphan: check --context")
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
	lines := []string{"there may be more orphans, because these lookups failed:"}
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
			holder += " (exists, but does not claim it)"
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
		Use:   "release NAME...",
		Short: "Release the named orphans, after you confirm",
		Long: `Release orphans in the same way as deleting their machines would. A released instance can lose everything
on its disks, so first make sure that no other management cluster owns it and that it is not a working Node.

Take each NAME from the output of "nodeyard orphans":

- BACKEND/ID is a VM, a host, a device, a Kubemark node, or the VM template of a ProxmoxImage.
- proxmox/HOST/VOLUME is a file that a ProxmoxImage downloaded.
- address/IP is a static address: its NodeyardReservation, and its IPAddressClaim if it has one.
- reservation/NAME is the reservation of a Hivelocity device.

If two orphans would have the same name, each name ends in @ and the orphan's mark.

The command shows the orphans and asks you to type "yes". It then checks the claims and the mark again,
removes the bootstrap ISO, releases the instance, and waits until the instance is gone. An address is freed
only after its instance is gone. A cluster's endpoint is freed only when its namespace has no orphaned
instance left. If the command is interrupted, run it again.`,
		Example: `  # Destroy an orphaned VM, and free its address
  nodeyard orphans release -A proxmox/48213 address/192.0.2.14

  # Release a MAAS host and erase its disks, without a prompt
  nodeyard orphans release -A maas/h00002 --disk-erase Quick --yes`,
		Args: func(command *cobra.Command, args []string) error {
			return takes("NAME")(command, args[:min(len(args), 1)])
		},
	}
	yes := command.Flags().Bool("yes", false, "Release without asking for confirmation.")
	diskErase := command.Flags().String("disk-erase", "", "How to erase all disks of the named MAAS hosts: None, Quick, Secure, SecureOrQuick or Full. Required if the list shows a host as \"was to be erased\". Without this flag, Nodeyard asks MAAS to erase nothing.")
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
		fmt.Fprintf(notes, "\n%s %s\n", colorsFor(notes).of(yellow, "Warning:"), orphans.Warning)
		if !*yes && !confirmed(ctx, command.InOrStdin(), notes) {
			return errors.New("nothing was released: answer yes, or pass --yes")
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
	fmt.Fprint(prompt, "Type yes to release these orphans: ")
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
