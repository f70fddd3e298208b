package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/offline"
)

func poolCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "pool",
		Short: "Preview pools of OpenShift MachineSets",
		Long: `Work with RemoteMachinePools. A pool keeps one MachineSet for each zone in an OpenShift cluster on AWS,
Azure or GCP. You create, scale and delete pools with kubectl.`,
		Example: "  nodeyard pool plan -f pool.yaml --remote remote.yaml",
	}, planCommand())
}

type planFlags struct {
	pool, namespace, output string
	remote                  []string
	offline.Options
}

func planCommand() *cobra.Command {
	var flags planFlags
	command := &cobra.Command{
		Use: "plan -f POOL --remote FILE", Args: takes(),
		Short: "Show what a pool would change in an OpenShift cluster, working only from files",
		Long: `Show what a pool would do before you apply it. The command reads the pool and a saved copy of the OpenShift
cluster's objects. It calls no cluster and no cloud.

Standard output gets a List of the MachineSets and autoscalers that the pool would have. Standard error
says what would be created, adopted, changed and deleted, and what the plan had to assume. If the pool is
invalid or something would block it, the command prints only the reason and exits with status 1.`,
		Example: `  # Save the OpenShift cluster's objects
  ` + offline.SaveCommand + ` > remote.yaml

  # Preview a pool
  nodeyard pool plan -f pool.yaml --remote remote.yaml > wanted.yaml

  # Preview taking over a Hive MachinePool
  nodeyard pool plan -f machinepool.yaml --remote remote.yaml --take-over > wanted.yaml`,
		RunE: func(command *cobra.Command, _ []string) error { return plan(command, flags) },
	}
	command.Flags().StringVarP(&flags.pool, "filename", "f", "", "File with a RemoteMachinePool or a Hive MachinePool, or - for standard input.")
	command.Flags().StringArrayVar(&flags.remote, "remote", nil, "File with the OpenShift cluster's Infrastructure, MachineSets, Machines, autoscalers and Leases, or - for standard input. May be repeated.")
	command.Flags().StringSliceVar(&flags.Zones, "zones", nil, "Zones to assume if the pool lists none, separated by commas. Defaults to the zones of the cluster's MachineSets.")
	command.Flags().BoolVar(&flags.TakeOver, "take-over", false, "Plan as if the pool adopted the MachineSets of the Hive pool with the same spec.name, and print the adoptMachineSets list to use.")
	command.Flags().StringVarP(&flags.namespace, "namespace", "n", metav1.NamespaceDefault, "Namespace to assume if the pool's file has none.")
	command.Flags().StringVarP(&flags.output, "output", "o", string(formatYAML), "Output format: yaml or json.")
	return command
}

func (f *planFlags) check(zonesGiven bool) error {
	switch inputs := append([]string{f.pool}, f.remote...); {
	case f.pool == "":
		return errors.New("-f is missing: pass the file that holds the pool")
	case len(f.remote) == 0:
		return errors.New("--remote is missing: pass a file with the OpenShift cluster's objects, which this command prints:\n  " + offline.SaveCommand)
	case len(slices.DeleteFunc(inputs, func(name string) bool { return name != standardInput })) > 1:
		return errors.New("only one file can be standard input: give a path for each other file")
	case format(f.output) != formatYAML && format(f.output) != formatJSON:
		return fmt.Errorf("-o is %q: choose yaml or json", f.output)
	}
	if zonesGiven && f.Zones == nil {
		f.Zones = []string{}
	}
	for i, zone := range f.Zones {
		if f.Zones[i] = strings.TrimSpace(zone); len(validation.IsDNS1123Label(f.Zones[i])) > 0 {
			return fmt.Errorf("--zones has %q, which is not a zone name: use names such as us-east-1a, separated by commas", zone)
		}
	}
	return nil
}

func plan(command *cobra.Command, flags planFlags) error {
	if err := flags.check(command.Flags().Changed("zones")); err != nil {
		return err
	}
	files, err := readFiles(command.InOrStdin(), append([]string{flags.pool}, flags.remote...))
	if err != nil {
		return err
	}
	site := &pool.Site{}
	if site.Pool, err = offline.ReadPool(command.Context(), files[0], flags.namespace); err != nil {
		return err
	}
	if site.Cluster, err = offline.ReadCluster(files[1:]...); err != nil {
		return err
	}
	planned, err := offline.Plan(site, manager.Clouds, flags.Options)
	if err != nil {
		return err
	}

	list := struct {
		metav1.TypeMeta
		Items []*unstructured.Unstructured `json:"items"`
	}{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, make([]*unstructured.Unstructured, len(planned.Objects))}
	for i, object := range planned.Objects {
		if list.Items[i], err = pool.Manifest(object); err != nil {
			return err
		}
	}
	if err := show(command.OutOrStdout(), format(flags.output), list, nil); err != nil {
		return err
	}
	describePlan(colorless(command.ErrOrStderr()), planned)
	return nil
}

func describePlan(w io.Writer, planned *pool.Plan) {
	for _, change := range planned.Changes {
		fmt.Fprintln(w, change)
	}
	if len(planned.Changes) == 0 {
		fmt.Fprintln(w, "Nothing to do: the cluster already matches the pool.")
	}
	for _, note := range planned.Notes {
		fmt.Fprintln(w, "Note:", note)
	}
}
