package manager

import "github.com/spf13/cobra"

// Command returns the command that runs the manager: `nodeyard manager`, or `nodeyard-manager` in the image.
func Command(name string) *cobra.Command {
	var options Options
	command := &cobra.Command{
		Use:   name,
		Short: "Run the controllers against a management cluster",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return Run(command.Context(), &options) },
	}
	options.AddFlags(command.Flags())
	return command
}
