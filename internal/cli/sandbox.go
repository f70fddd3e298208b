package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/qemu"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

func sandboxCommand() *cobra.Command {
	return group("sandbox", "Run a management cluster with simulated back ends on this machine",
		assetsCommand(), upCommand(), statusCommand(), kubeconfigCommand(), secondCommand(), inventoryCommand(), faultCommand(), downCommand(),
		&cobra.Command{Use: sandbox.ServeCommand, Hidden: true, RunE: func(command *cobra.Command, _ []string) error {
			return sandbox.Serve(command.Context(), command.InOrStdin())
		}},
		&cobra.Command{Use: sandbox.ProbeCommand, Hidden: true, RunE: func(*cobra.Command, []string) error { return sandbox.RaiseLoopback() }},
		&cobra.Command{Use: sandbox.BuilderCommand, Hidden: true, RunE: func(command *cobra.Command, _ []string) error {
			return sandbox.ServeBuilds(command.Context(), command.InOrStdin())
		}},
		&cobra.Command{Use: sandbox.PodCommand, Hidden: true, RunE: func(command *cobra.Command, _ []string) error {
			return sandbox.EnterPod(command.InOrStdin())
		}},
	)
}

// inFolder gives a command the --dir flag, and run as its action.
func inFolder(command *cobra.Command, run func(folder sandbox.Folder, args []string) error) *cobra.Command {
	dir := command.Flags().String("dir", "", "The sandbox's folder. By default $"+sandbox.FolderVariable+", else ~/.local/state/nodeyard/sandbox.")
	if command.Args == nil {
		command.Args = takes()
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		folder, err := sandbox.NewFolder(*dir)
		if err != nil {
			return err
		}
		return run(folder, args)
	}
	return command
}

func assetsCommand() *cobra.Command {
	command := &cobra.Command{Use: "assets", Short: "Build the sandbox's programs if need be, and print their folder", Args: takes()}
	kubemark := command.Flags().Bool("kubemark", false, "Build kubemark too, which otherwise waits for the first Pod that needs it.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		set, err := programs.Ensure(command.Context(), command.ErrOrStderr())
		if err == nil && *kubemark {
			err = set.Kubemark().Ensure(command.Context(), command.ErrOrStderr())
		}
		if err == nil {
			fmt.Fprintln(command.OutOrStdout(), set.Dir)
		}
		return err
	}
	return command
}

func upCommand() *cobra.Command {
	command := &cobra.Command{Use: "up", Short: "Start the sandbox, or reopen it, and leave it running"}
	options := sandbox.DefaultOptions()
	command.Flags().BoolVar(&options.AllowNetwork, "allow-network", false, "Let the sandbox reach the real network, and so manage real machines.")
	command.Flags().Float64Var(&options.Speed, "speed", options.Speed, "How many times faster than real hardware the simulators work.")
	command.Flags().DurationVar(&options.SaveDelay, "save-delay", 0, "How long a change to a simulated back end may stay unsaved, such as 5s. It speeds up hundreds of machines, and a crash of the sandbox loses that much.")
	hosts := map[string]*int{}
	for _, b := range simulated.Backends {
		hosts[b.Name] = command.Flags().Int(b.Name+"-hosts", b.Hosts, "The least number of hosts in the simulated "+b.Title+".")
	}
	command.Flags().StringArrayVar(&options.ManagerArgs, "manager-arg", nil, "A further flag for the manager, such as --manager-arg=-v=2. May be repeated.")
	command.Flags().Func("guest-image", "A `folder` from hack/guest-image.sh. Clones of Proxmox's template 9002 then boot it under QEMU.", func(image string) (err error) {
		options.Emulator, err = qemu.Find(image)
		return err
	})
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		for name, count := range hosts {
			options.Hosts[name] = *count
		}
		if err := sandbox.Up(command.Context(), folder, options, command.ErrOrStderr()); err != nil {
			return err
		}
		fmt.Fprintf(command.OutOrStdout(), "The sandbox is ready. Point a shell at it with:\n  . %s\n", sandbox.ShellQuote(folder.EnvFile()))
		return nil
	})
}

func statusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show the sandbox's processes; fail if it is not running"}
	format := outputFlag(command)
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		status, err := folder.Status(command.Context())
		if err != nil {
			return err
		}
		return show(command.OutOrStdout(), *format, status, func(w io.Writer) {
			seal := "sealed by the gateway"
			if status.Isolated {
				seal = "sealed in a network namespace"
			} else if status.Options.AllowNetwork {
				seal = "open to the network"
			}
			fmt.Fprintf(w, "The sandbox in %s is running (PID %d), %s.\nIts logs are in %s.\n\nPROCESS\tSTATE\tEXITS\n", folder, status.PID, seal, folder.Logs())
			for _, p := range status.Processes {
				state := "stopped"
				if p.PID != 0 {
					state = fmt.Sprintf("running (PID %d)", p.PID)
				}
				fmt.Fprintf(w, "%s\t%s\t%d\n", p.Name, state, p.Exits)
			}
		})
	})
}

func kubeconfigCommand() *cobra.Command {
	command := &cobra.Command{Use: "kubeconfig CLUSTER", Short: "Print a kubeconfig that reaches a simulated workload cluster or OpenShift cluster", Args: takes("CLUSTER")}
	namespace := command.Flags().StringP("namespace", "n", metav1.NamespaceDefault, "The Cluster's namespace.")
	return inFolder(command, func(folder sandbox.Folder, args []string) error {
		kubeconfig, err := folder.WorkloadKubeconfig(command.Context(), client.ObjectKey{Namespace: *namespace, Name: args[0]})
		if err == nil {
			_, err = command.OutOrStdout().Write(kubeconfig)
		}
		return err
	})
}

func secondCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "second", Short: "Start a second management cluster unless there is one, and print its kubeconfig",
		Example: "  nodeyard sandbox second > second.kubeconfig\n  clusterctl move --to-kubeconfig second.kubeconfig",
	}
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		kubeconfig, err := folder.Second(command.Context(), command.ErrOrStderr())
		if err == nil {
			_, err = command.OutOrStdout().Write(kubeconfig)
		}
		return err
	})
}

func inventoryCommand() *cobra.Command {
	command := &cobra.Command{Use: "inventory", Short: "Show the simulators' own view of whatever is not free"}
	format := outputFlag(command)
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		inventory, err := folder.Inventory(command.Context())
		if err != nil {
			return err
		}
		return show(command.OutOrStdout(), *format, inventory, func(w io.Writer) {
			fmt.Fprintln(w, "BACKEND\tID\tSTATE\tMARK")
			for _, instance := range inventory.Instances {
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", instance.Backend, printable(instance.ID), printable(instance.State), printable(instance.Mark))
			}
			for _, name := range slices.Sorted(maps.Keys(inventory.Calls)) {
				fmt.Fprintf(w, "\nCalls to %s: %d\n", name, inventory.Calls[name])
				if writes, counted := inventory.Writes[name]; counted {
					fmt.Fprintf(w, "Writes to %s: %d\n", name, writes)
				}
			}
			for _, violation := range inventory.Violations {
				fmt.Fprintln(w, "Violation:", printable(violation))
			}
		})
	})
}

func faultCommand() *cobra.Command {
	faults := group("fault", "Break something, to see what Nodeyard does about it")
	for _, fault := range sandbox.Faults {
		command := &cobra.Command{Use: strings.TrimSpace(fault.Name + " " + fault.Target), Short: fault.Summary, Args: takes(strings.Fields(fault.Target)...)}
		faults.AddCommand(inFolder(command, func(folder sandbox.Folder, args []string) error {
			return folder.Fault(command.Context(), fault.Name, strings.Join(args, ""))
		}))
	}
	return faults
}

func downCommand() *cobra.Command {
	command := &cobra.Command{Use: "down", Short: "Stop the sandbox, and keep its folder"}
	force := command.Flags().Bool("force", false, "Stop it even if it manages real machines, or does not answer.")
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		switch err := folder.Down(command.Context(), *force); {
		case errors.Is(err, sandbox.ErrNotRunning):
			fmt.Fprintf(command.OutOrStdout(), "No sandbox is running in %s.\n", folder)
		case err != nil:
			return err
		default:
			fmt.Fprintf(command.OutOrStdout(), "The sandbox has stopped. Its state stays in %s, and `nodeyard sandbox up` reopens it.\n", folder)
		}
		return nil
	})
}
