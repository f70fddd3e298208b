// Command nodeyard-manager is the program in the container image. It is `nodeyard manager` alone,
// with no sandbox, simulator or tool.
package main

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

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	klog.SetLogFilter(escape.LogFilter{})
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	command := manager.Command("nodeyard-manager")
	command.Version = version.Get().Version
	command.SilenceUsage, command.SilenceErrors, command.CompletionOptions.DisableDefaultCmd = true, true, true
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, command.Name())
	})
	command.SetArgs(args)
	command.SetOut(stdout)
	if err := command.ExecuteContext(ctx); err != nil {
		fmt.Fprintf(stderr, "Error: %s\n", escape.Controls([]byte(err.Error())))
		return 1
	}
	return 0
}
