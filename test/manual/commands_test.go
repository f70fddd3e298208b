package manual_test

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/nodeyard/nodeyard/internal/cli"
	"github.com/nodeyard/nodeyard/test/support/manual"
)

// dryRun checks our own commands. Those of kubectl and clusterctl are checked in test/sandbox.
func dryRun(command manual.Command) error {
	switch command.Program {
	case "nodeyard":
		return dryRunNodeyard(command.Args)
	case "make":
		return dryRunMake(command.Args)
	case "clusterctl":
		if i := slices.Index(command.Args, "--flavor"); i >= 0 && command.Args[i+1] != manual.Unknown {
			_, err := fs.Stat(repository, "templates/cluster-template-"+command.Args[i+1]+".yaml")
			return err
		}
	}
	return nil
}

func dryRunNodeyard(args []string) error {
	root := cli.NewRoot()
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	if err := command.ParseFlags(rest); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	if command.HasSubCommands() && command.Args == nil && command.Flags().NArg() > 0 {
		return fmt.Errorf("%s has no command %q", command.CommandPath(), command.Flags().Arg(0))
	}
	return errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

func dryRunMake(args []string) error {
	makefile, err := fs.ReadFile(repository, "Makefile")
	if err != nil {
		return err
	}
	for _, arg := range args {
		want := "\n" + arg + ":"
		if variable, _, sets := strings.Cut(arg, "="); sets {
			want = "$(" + variable + ")"
		}
		if !strings.Contains(string(makefile), want) {
			return fmt.Errorf("the Makefile has no %s", strings.TrimSpace(want))
		}
	}
	return nil
}

func TestEveryCommandIsShellAndOursExist(t *testing.T) {
	count := 0
	for _, page := range manual.Pages(t) {
		for _, block := range page.BlocksIn("sh") {
			commands, err := block.Commands()
			if err != nil {
				t.Error(err)
			}
			for _, command := range commands {
				count++
				if err := dryRun(command); err != nil {
					t.Errorf("%s: %v", command, err)
				}
			}
		}
	}
	if count == 0 {
		t.Error("no command was found")
	}
}

func TestWrongCommandsAreFound(t *testing.T) {
	for _, script := range []string{
		"bin/nodeyard doktor", "nodeyard sandbox start", "x=$(nodeyard doctor --everything)", "nodeyard sandbox kubeconfig",
		"true | nodeyard demo --timeout soon", "make tests", "make release REPOSITORY=x", "clusterctl generate cluster mine --flavor gone",
	} {
		commands, err := manual.Block{Text: script}.Commands()
		if err != nil || !slices.ContainsFunc(commands, func(c manual.Command) bool { return dryRun(c) != nil }) {
			t.Errorf("%q passes, or is not read: %v", script, err)
		}
	}
}

// A block in any other language would go unchecked.
func TestEveryBlockNamesAKnownLanguage(t *testing.T) {
	for _, page := range manual.Pages(t) {
		for _, block := range page.Blocks {
			if !slices.Contains([]string{"sh", "yaml", "text", "json", "go", "mermaid"}, block.Language) {
				t.Errorf("%s is in the language %q", block.Place, block.Language)
			}
		}
	}
}
