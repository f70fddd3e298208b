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
	return group("pool", "Work with remote machine pools", planCommand())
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
		Short: "Print the MachineSets and autoscalers that a pool would have, without touching a cluster",
		Long: "Print the MachineSets and autoscalers that a pool would have, as a List, and on standard error what would be\n" +
			"created, changed and deleted. No cluster or cloud is called. Save FILE from the OpenShift cluster with:\n\n  " + offline.SaveCommand,
		RunE: func(command *cobra.Command, _ []string) error { return plan(command, flags) },
	}
	command.Flags().StringVarP(&flags.pool, "filename", "f", "", "File with a RemoteMachinePool or a Hive MachinePool, or - for standard input.")
	command.Flags().StringArrayVar(&flags.remote, "remote", nil, "File with the cluster's Infrastructure, MachineSets and Machines, or -. May be repeated.")
	command.Flags().StringSliceVar(&flags.Zones, "zones", nil, "The zones that the cloud would offer to a pool that lists none. By default those of the cluster's sets.")
	command.Flags().BoolVar(&flags.TakeOver, "take-over", false, "Plan as if Hive's label were removed from the sets of its pool of this name, and they were adopted.")
	command.Flags().StringVarP(&flags.namespace, "namespace", "n", metav1.NamespaceDefault, "The pool's namespace, if its file names none.")
	command.Flags().StringVarP(&flags.output, "output", "o", string(formatYAML), "One of yaml and json.")
	return command
}

func (f *planFlags) check(zonesGiven bool) error {
	switch inputs := append([]string{f.pool}, f.remote...); {
	case f.pool == "":
		return errors.New("-f is missing: name the file with the pool")
	case len(f.remote) == 0:
		return errors.New("--remote is missing: name a file with the cluster's objects, saved with\n  " + offline.SaveCommand)
	case len(slices.DeleteFunc(inputs, func(name string) bool { return name != standardInput })) > 1:
		return errors.New("only one file can be standard input: name the others")
	case format(f.output) != formatYAML && format(f.output) != formatJSON:
		return fmt.Errorf("-o is %q: choose yaml or json", f.output)
	}
	if zonesGiven && f.Zones == nil {
		f.Zones = []string{}
	}
	for i, zone := range f.Zones {
		if f.Zones[i] = strings.TrimSpace(zone); len(validation.IsDNS1123Label(f.Zones[i])) > 0 {
			return fmt.Errorf("--zones has %q, which is no zone's name: give names such as us-east-1a, with commas between them", zone)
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
		fmt.Fprintln(w, "Nothing to do: the cluster is as the pool wants it.")
	}
	for _, note := range planned.Notes {
		fmt.Fprintln(w, "Note:", note)
	}
}
