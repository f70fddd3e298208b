// Package cli holds nodeyard's commands and their output.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/nodeyard/nodeyard/internal/cli/escape"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/manager/version"
)

// Main runs the command line, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	klog.SetLogFilter(escape.LogFilter{})
	return Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

// Run runs one command, and returns the exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "nodeyard",
		Short:         "A Cluster API infrastructure provider for the machines that you run yourself",
		Version:       version.Get().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(demoCommand(), doctorCommand(), manager.Command("manager"), orphansCommand(), poolCommand(), sandboxCommand(), simulateCommand(), takeoverCommand(), versionCommand())
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetOut(newScreen(stdout))
	root.SetErr(newScreen(stderr))
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(colorless(stderr), "Error:", err)
		return 1
	}
	return 0
}

// group is a command that only holds others. Cobra would answer a misspelt one with help and success.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, RunE: func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%q is not one of the commands that `%s --help` lists", args[0], command.CommandPath())
		}
		return command.Help()
	}}
	command.AddCommand(commands...)
	return command
}

// takes requires exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing; usage: %s", names[len(args)], command.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("%q is one argument too many; usage: %s", args[len(names)], command.UseLine())
		}
		return nil
	}
}

// complete has shells offer a flag's values.
func complete(command *cobra.Command, flag string, values func() []string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return values(), cobra.ShellCompDirectiveNoFileComp
	}))
}
