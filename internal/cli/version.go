package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/manager/version"
)

func versionCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "version", Args: takes(),
		Short:   "Print Nodeyard's version",
		Long:    "Print Nodeyard's version and commit, the versions of Cluster API and Go that it was built with, and the platform.",
		Example: "  nodeyard version\n  nodeyard version -o json",
	}
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		info := version.Get()
		return show(command.OutOrStdout(), *output, info, func(w io.Writer) {
			fmt.Fprintln(w, "nodeyard", info.Version)
			for _, row := range [][2]string{{"Commit", info.Commit}, {"Cluster API", info.ClusterAPI}, {"Go", info.Go}, {"Platform", info.Platform}} {
				if row[1] != "" {
					fmt.Fprintf(w, "%s\t%s\n", row[0], row[1])
				}
			}
		})
	}
	return command
}
