// Package cli holds nodeyard's commands and their output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/nodeyard/nodeyard/internal/cli/escape"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/manager/version"
	"github.com/nodeyard/nodeyard/internal/tools/image"
)

// Main runs the command line, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	klog.SetLogFilter(escape.LogFilter{})
	args := os.Args[1:]
	// `create cluster` pushes this program as the manager's image.
	if filepath.Base(os.Args[0]) == image.ManagerProgram {
		args = append([]string{"manager"}, args...)
	}
	return Run(ctx, args, os.Stdout, os.Stderr)
}

// NewRoot returns a fresh tree of all commands.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "nodeyard",
		Short: "Run Kubernetes clusters on your own machines with Cluster API",
		Long: `Nodeyard is a Cluster API infrastructure provider for Proxmox VE, MAAS, Hivelocity and Kubemark. It also
manages pools of OpenShift MachineSets on AWS, Azure and GCP.

This program holds the manager, the tools for operators, and a sandbox in which you can try Nodeyard
without any hardware. Every command exits with status 1 if it fails, and doctor with 2 if its check
is incomplete. Output is colored only on a terminal. Set $NO_COLOR to turn color off.`,
		Example: `  # Create a cluster on simulated machines
  nodeyard demo

  # Check the management cluster in your kubeconfig
  nodeyard doctor -A`,
		Version:       version.Get().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	managerCommand := manager.Command("nodeyard manager")
	// The manager's template wraps the flags' help.
	root.SetUsageTemplate(managerCommand.UsageTemplate())
	root.AddCommand(convertCommand(), createCommand(), demoCommand(), doctorCommand(), hostCommand(), managerCommand, orphansCommand(), overviewCommand(), poolCommand(), prepareCommand(), sandboxCommand(), simulateCommand(), takeoverCommand(), versionCommand())
	addCompletions(root)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, command.CommandPath())
	})
	return root
}

// Run runs one command, and returns the exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := NewRoot()
	root.SetArgs(args)
	root.SetOut(newScreen(stdout))
	root.SetErr(newScreen(stderr))
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if result, is := errors.AsType[interface {
		error
		exitStatus() int
	}](err); is {
		fmt.Fprintln(colorless(stderr), err)
		return result.exitStatus()
	}
	if _, isResult := errors.AsType[foundError](err); isResult {
		fmt.Fprintln(colorless(stderr), err)
	} else {
		fmt.Fprintln(colorless(stderr), "Error:", err)
	}
	return 1
}

// foundError is the result of a check that ran to its end and found something. It is printed without "Error:".
type foundError struct {
	count int
	noun  string
}

func (e foundError) Error() string { return "Found " + plural(e.count, e.noun) + "." }

// group sets up a command that only holds others. Cobra would answer a misspelt one with help and success.
func group(command *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q: `%s --help` lists the commands", args[0], command.CommandPath())
		}
		return command.Help()
	}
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
			return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], command.UseLine())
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
