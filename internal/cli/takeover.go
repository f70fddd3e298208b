package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/internal/tools/takeover"
)

var takeoverBackends = "\n\nBACKEND is one of: " + strings.Join(takeover.Backends(), ", ") + "."

// takeoverFlags are those that all of its commands have.
type takeoverFlags struct {
	kube                 *kubeFlags
	credentialsNamespace string
}

func takeoverCommand() *cobra.Command {
	command := group(&cobra.Command{
		Use:   "takeover",
		Short: "Take over running clusters from another Cluster API provider",
		Long: `Take over running clusters from IONOS's provider for Proxmox, Spectro Cloud's provider for MAAS, or
Hivelocity's provider. Nodeyard's CRDs replace the old provider's CRDs, and every object stays. No machine is
rebooted, reinstalled or replaced. All clusters of one back end in the management cluster are taken over
together.

The management cluster needs Cluster API 1.11 or later, and you must be its administrator. These commands
never call a back end. Start with "nodeyard takeover check", which lists the steps that remain.`,
		Example: "  nodeyard takeover check proxmox",
	})
	flags := &takeoverFlags{kube: addKubeFlags(command)}
	command.PersistentFlags().StringVar(&flags.credentialsNamespace, "credentials-namespace", "nodeyard-system", "Namespace in which Nodeyard's manager looks for its default credentials.")
	command.AddCommand(takeoverCheckCommand(flags), takeoverPrepareCommand(flags), takeoverSwitchCommand(flags), takeoverRevertCommand(flags))
	return command
}

func (f *takeoverFlags) open(command *cobra.Command, backend string) (*takeover.Takeover, error) {
	t, err := takeover.New(backend, f.kube.config)
	if err == nil {
		t.CredentialsNamespace, t.Progress = f.credentialsNamespace, colorless(command.OutOrStdout())
	}
	return t, err
}

func takeoverCheckCommand(flags *takeoverFlags) *cobra.Command {
	command := &cobra.Command{
		Use: "check BACKEND", Args: takes("BACKEND"), ValidArgs: takeover.Backends(),
		Short: "List what blocks a takeover, what it would lose, and which steps remain",
		Long: `Check whether Nodeyard can take over a back end's clusters. After the switch, the command reports how many
machines Nodeyard has adopted, and why it refused any machine. The command changes nothing.

Each finding has one of four levels:

- Blocker: fix this first, while the old provider still runs.
- Step: a step of the takeover that you have not done yet.
- Loss: a setting that the switch would drop. The switch then needs --accept-losses.
- Note: something that is worth knowing.

The command exits with status 1 if it finds a blocker.` + takeoverBackends,
		Example: `  nodeyard takeover check proxmox

  # List every affected object, not only the first five of each finding
  nodeyard takeover check proxmox -o json`,
	}
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		t, err := flags.open(command, args[0])
		if err != nil {
			return err
		}
		report, err := t.Check(command.Context())
		if err != nil {
			return err
		}
		err = show(command.OutOrStdout(), *output, report, func(w io.Writer) {
			printFindings(w, colorsFor(command.OutOrStdout()), report.Findings)
			fmt.Fprintln(w, verdict(report))
		})
		if blockers := report.Findings.Count(takeover.Blocker); blockers > 0 {
			return foundError{blockers, "blocker"}
		}
		return err
	}
	return command
}

func verdict(r *takeover.Report) string {
	switch {
	case r.Switched:
		return fmt.Sprintf("Nodeyard's CRDs are in place. Nodeyard has adopted %d of %d machines.", r.Adopted, r.Machines)
	case r.Findings.Count(takeover.Blocker, takeover.Step) > 0:
		return fmt.Sprintf("Machines to take over: %d. Before you switch, fix each blocker and complete each step above.", r.Machines)
	default:
		return fmt.Sprintf("Machines to take over: %d. Everything is ready for `nodeyard takeover switch %s --backup FILE`.", r.Machines, r.Backend)
	}
}

func takeoverPrepareCommand(flags *takeoverFlags) *cobra.Command {
	return &cobra.Command{
		Use: "prepare BACKEND", Args: takes("BACKEND"), ValidArgs: takeover.Backends(),
		Short: "Store the old provider's objects in its latest API version",
		Long: `Store the old provider's objects in its latest API version. Run this if the check asks for it, while the old
provider still runs.

After an upgrade of the old provider, objects stay stored in the earlier version until they are next written,
and only that provider's webhook can read them. The command writes each object back unchanged, and then
removes the earlier version from the CRD's status.storedVersions. The Clusters need not be paused.

If the command is interrupted, run it again.` + takeoverBackends,
		Example: "  nodeyard takeover prepare proxmox",
		RunE: func(command *cobra.Command, args []string) error {
			t, err := flags.open(command, args[0])
			if err != nil {
				return err
			}
			return t.Prepare(command.Context())
		},
	}
}

// changeCommand is a command that needs a backup, and that its own check can refuse.
func changeCommand(flags *takeoverFlags, command *cobra.Command, backupUsage string, change func(*cobra.Command, *takeover.Takeover, string, bool) error) *cobra.Command {
	command.Args, command.ValidArgs = takes("BACKEND"), takeover.Backends()
	backup := command.Flags().String("backup", "", "Path of "+backupUsage+". Required.")
	acceptLosses := command.Flags().Bool("accept-losses", false, "Continue even if fields would be dropped from objects.")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *backup == "" {
			return errors.New("--backup is missing: pass " + backupUsage)
		}
		t, err := flags.open(command, args[0])
		if err == nil {
			err = change(command, t, *backup, *acceptLosses)
		}
		if refused, ok := errors.AsType[*takeover.RefusedError](err); ok {
			printFindings(command.ErrOrStderr(), colorsFor(command.ErrOrStderr()), refused.Report.Findings)
		}
		return err
	}
	return command
}

func takeoverSwitchCommand(flags *takeoverFlags) *cobra.Command {
	return changeCommand(flags, &cobra.Command{
		Use:   "switch BACKEND --backup FILE",
		Short: "Replace the old provider's CRDs with Nodeyard's CRDs",
		Long: `Replace the old provider's CRDs with Nodeyard's CRDs. First pause the Clusters, and remove the old provider
but not its CRDs.

The command repeats the check, and refuses to continue while a blocker or a step remains. It saves the old
CRDs and objects in the backup file, which holds no Secrets. It also lets each namespace whose clusters use
the default credentials keep using them, and adopt instances with them.

Objects of IONOS's provider 0.7 are converted from v1alpha1, and so are the ClusterClasses that use them. At
the end, the command restarts Cluster API's manager, which would otherwise watch an API version that is gone.

If the command is interrupted, run it again.` + takeoverBackends,
		Example: "  nodeyard takeover switch proxmox --backup before-nodeyard.yaml",
	}, "a new file in which to save the old CRDs and objects",
		func(command *cobra.Command, t *takeover.Takeover, backup string, acceptLosses bool) error {
			if backup == standardInput {
				return errors.New("the backup must be a file: pass the path of a new file instead of -")
			}
			err := t.Switch(command.Context(), backup, acceptLosses)
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), "Next: start Nodeyard, resume the Clusters, and run `nodeyard takeover check` again.")
			}
			return err
		})
}

func takeoverRevertCommand(flags *takeoverFlags) *cobra.Command {
	return changeCommand(flags, &cobra.Command{
		Use:   "revert BACKEND --backup FILE",
		Short: "Undo a switch by restoring the old provider's CRDs",
		Long: `Restore the old provider's CRDs from the backup that "nodeyard takeover switch" wrote. Each object keeps its
current spec, and gets its status from the backup. The backup may be up to 96 MiB.

First delete every machine and cluster that Nodeyard has created since the switch. The old provider would
provision them again, so the command refuses to continue while one exists. Then pause the Clusters, and
scale each of Nodeyard's Deployments to 0.

The command restarts Cluster API's manager, which would otherwise watch an API version that is gone.

If the command is interrupted, run it again.` + takeoverBackends,
		Example: "  nodeyard takeover revert proxmox --backup before-nodeyard.yaml",
	}, "the backup file that the switch wrote",
		func(command *cobra.Command, t *takeover.Takeover, backup string, acceptLosses bool) error {
			file, err := readFile(command.InOrStdin(), backup, manifest.Backup)
			if err == nil {
				err = t.Revert(command.Context(), file, acceptLosses)
			}
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), "Next: install the old provider, and resume the Clusters. If Nodeyard's manager stays installed, remove this back end from its --backends flag.")
			}
			return err
		})
}
