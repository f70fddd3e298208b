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

// takeoverFlags are those that all of its commands have.
type takeoverFlags struct {
	kube                 *kubeFlags
	credentialsNamespace string
}

func takeoverCommand() *cobra.Command {
	command := group("takeover", "Take running clusters over from an earlier provider: "+strings.Join(takeover.Backends(), ", "))
	flags := &takeoverFlags{kube: addKubeFlags(command)}
	command.PersistentFlags().StringVar(&flags.credentialsNamespace, "credentials-namespace", "nodeyard-system", "Where Nodeyard's manager looks for its default credentials.")
	command.AddCommand(takeoverCheckCommand(flags), takeoverSwitchCommand(flags), takeoverRevertCommand(flags))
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
		Short: "List what stands in the way, what would be lost and what is left to do, and change nothing",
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
			return fmt.Errorf("blockers: %d; each has its remedy above", blockers)
		}
		return err
	}
	return command
}

func verdict(r *takeover.Report) string {
	switch {
	case r.Switched:
		return fmt.Sprintf("The kinds are Nodeyard's, and it holds %d of %d machines.", r.Adopted, r.Machines)
	case r.Findings.Count(takeover.Blocker, takeover.Step) > 0:
		return fmt.Sprintf("Machines to take over: %d. Before the switch, see to each blocker and step.", r.Machines)
	default:
		return fmt.Sprintf("Machines to take over: %d. All is ready for `nodeyard takeover switch %s --backup FILE`.", r.Machines, r.Backend)
	}
}

// changeCommand is a command that needs a backup, and that its own check can refuse.
func changeCommand(flags *takeoverFlags, name, short, backupUsage string, change func(*cobra.Command, *takeover.Takeover, string, bool) error) *cobra.Command {
	command := &cobra.Command{Use: name + " BACKEND --backup FILE", Short: short, Args: takes("BACKEND"), ValidArgs: takeover.Backends()}
	backup := command.Flags().String("backup", "", backupUsage)
	acceptLosses := command.Flags().Bool("accept-losses", false, "Go on although fields would be dropped.")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *backup == "" {
			return errors.New("--backup is missing. " + backupUsage)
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
	return changeCommand(flags, "switch", "Put Nodeyard's CRDs in place of the old provider's", "Name a new file for the old CRDs and objects.",
		func(command *cobra.Command, t *takeover.Takeover, backup string, acceptLosses bool) error {
			if backup == standardInput {
				return errors.New("the backup must be a file: name a new one")
			}
			err := t.Switch(command.Context(), backup, acceptLosses)
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), "Next: start Nodeyard, resume the Clusters, and run the check again.")
			}
			return err
		})
}

func takeoverRevertCommand(flags *takeoverFlags) *cobra.Command {
	return changeCommand(flags, "revert", "Put the old provider's CRDs back", "Name the file that the switch wrote.",
		func(command *cobra.Command, t *takeover.Takeover, backup string, acceptLosses bool) error {
			file, err := readFile(command.InOrStdin(), backup, manifest.Backup)
			if err == nil {
				err = t.Revert(command.Context(), file, acceptLosses)
			}
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), "Next: install the old provider, and resume the Clusters. Nodeyard must leave this back end out of --backends.")
			}
			return err
		})
}
