package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/sandbox/managerpods"
	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
	"github.com/nodeyard/nodeyard/internal/sandbox/qemu"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

func sandboxCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "sandbox",
		Short: "Run a management cluster with simulated back ends on this machine",
		Long: `The sandbox is a real management cluster on one Linux machine. Its back ends are simulated: MAAS, Proxmox VE,
Hivelocity, and OpenShift clusters on AWS, Azure and GCP. Use it to try Nodeyard and to rehearse changes.

The sandbox keeps its state in one directory. Source the file "env" in that directory to point kubectl,
clusterctl and nodeyard at the sandbox.`,
		Example: `  nodeyard sandbox up
  . ~/.local/state/nodeyard/sandbox/env
  clusterctl generate cluster mine --infrastructure nodeyard --flavor proxmox | kubectl apply -f -
  kubectl get nodeyard
  nodeyard sandbox down`,
	},
		assetsCommand(), upCommand(), statusCommand(), kubeconfigCommand(), secondCommand(), inventoryCommand(), faultCommand(),
		sandboxProxmoxCommand(), sandboxMaasCommand(), talosBootstrapCommand(), downCommand(),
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
	dir := command.Flags().String("dir", "", "Directory that holds the sandbox's state. Defaults to $"+sandbox.FolderVariable+
		", then $XDG_STATE_HOME/nodeyard/sandbox, then ~/.local/state/nodeyard/sandbox.")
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
	command := &cobra.Command{
		Use: "assets", Args: takes(),
		Short: "Build the programs that the sandbox runs, and print their directory",
		Long: `Build the programs that the sandbox runs, such as etcd, Kubernetes and Cluster API, and download OpenShift's
CRDs. The command skips whatever is already in ~/.cache/nodeyard, and prints the programs' directory.

"nodeyard sandbox up" does the same on its first run. Run this command beforehand if the sandbox must start
without network access. To use prebuilt programs instead, set $` + programs.OverrideVariable + ` to their directory.`,
		Example: `  nodeyard sandbox assets

  # Also build kubemark
  nodeyard sandbox assets --kubemark`,
	}
	kubemark := command.Flags().Bool("kubemark", false, "Also build kubemark. Otherwise the sandbox builds it when the first Kubemark Pod needs it.")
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
	command := &cobra.Command{
		Use:   "up",
		Short: "Start the sandbox in the background",
		Long: `Start the sandbox. The command returns when the sandbox is ready, and leaves it running in the background.
The first run builds the sandbox's programs: see "nodeyard sandbox assets".

After "nodeyard sandbox down" or a crash, the command restarts the sandbox with all its objects, hosts and
clusters, and updates Nodeyard's manifests in it.`,
		Example: `  # Start the sandbox, and point this shell at it
  nodeyard sandbox up
  . ~/.local/state/nodeyard/sandbox/env

  # Start a sandbox for hundreds of machines
  nodeyard sandbox up --maas-hosts 500 --save-delay 5s`,
	}
	options := sandbox.DefaultOptions()
	command.Flags().BoolVar(&options.AllowNetwork, "allow-network", false, "Let the sandbox reach the real network, so that it can manage real machines.")
	command.Flags().BoolVar(&options.RunManagers, "run-managers", false, "Serve the registry "+managerpods.Registry+", and run the Pods of Cluster API and Nodeyard in simulated clusters, so that a cluster can manage itself. The manager is the program in the pushed image, and runs as you.")
	command.Flags().Float64Var(&options.Speed, "speed", options.Speed, "How many times faster than real hardware the simulators work.")
	command.Flags().DurationVar(&options.SaveDelay, "save-delay", 0, "How long the simulators may wait before they save a change. By default they save every change at once. Use 5s to speed up hundreds of machines. If the sandbox crashes, unsaved changes are lost.")
	command.Flags().BoolVar(&options.EmptySites, "empty-sites", false, "Give a new sandbox a Proxmox VE and a MAAS that are not set up for Nodeyard yet, so that you can try \"nodeyard prepare\".")
	hosts := map[string]*int{}
	for _, b := range simulated.Backends {
		hosts[b.Name] = command.Flags().Int(b.Name+"-hosts", b.Hosts, "Minimum number of hosts in the simulated "+b.Title+".")
	}
	command.Flags().StringArrayVar(&options.ManagerArgs, "manager-arg", nil, "Extra flag for Nodeyard's manager, such as --manager-arg=-v=2. May be repeated.")
	command.Flags().Func("guest-image", "Boot real VMs under QEMU from this `directory`, which hack/guest-image.sh builds. Applies to clones of the simulated Proxmox template 9002, and of the image at "+simulated.RealImageURL+".", func(image string) (err error) {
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
		hint := ". " + sandbox.ShellQuote(folder.EnvFile())
		if options.AllowNetwork {
			// The env file would replace the user's real credentials with those of the simulators.
			hint = fmt.Sprintf(`export KUBECONFIG=%s PATH=%s:"$PATH"`, sandbox.ShellQuote(folder.Kubeconfig()), sandbox.ShellQuote(folder.Program("")))
		}
		fmt.Fprintf(command.OutOrStdout(), "The sandbox is ready. Point a shell at it with:\n  %s\n", hint)
		return nil
	})
}

func statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show the sandbox's processes",
		Long: `Show the sandbox's processes, how often each process has exited, and where the logs are. The command exits
with status 1 if the sandbox is not running.`,
		Example: "  nodeyard sandbox status",
	}
	format := outputFlag(command)
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		status, err := folder.Status(command.Context())
		if err != nil {
			return err
		}
		return show(command.OutOrStdout(), *format, status, func(w io.Writer) {
			network := "isolated by its proxy"
			if status.Isolated {
				network = "isolated in a network namespace"
			} else if status.Options.AllowNetwork {
				network = "open to the network"
			}
			fmt.Fprintf(w, "The sandbox in %s is running (PID %d), %s.\nIts logs are in %s.\n\nPROCESS\tSTATE\tEXITS\n", folder, status.PID, network, folder.Logs())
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
	command := &cobra.Command{
		Use: "kubeconfig CLUSTER", Args: takes("CLUSTER"),
		Short: "Print a kubeconfig for a workload cluster or an OpenShift cluster in the sandbox",
		Long: `Print a kubeconfig that reaches a cluster in the sandbox from your shell.

CLUSTER is the name of a Cluster in the sandbox's first or second management cluster. If there is no such
Cluster, it can be the name of a simulated OpenShift cluster: pool-aws, pool-azure, pool-gcp or pool-gcp-old.`,
		Example: `  nodeyard sandbox kubeconfig mine > mine.kubeconfig
  kubectl --kubeconfig mine.kubeconfig get nodes`,
	}
	namespace := command.Flags().StringP("namespace", "n", "", "Namespace of the Cluster. Defaults to the current namespace of the sandbox's kubeconfig.")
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
		Use:   "second",
		Short: "Start a second management cluster, and print its kubeconfig",
		Long: `Start a second management cluster in the running sandbox, so that you can rehearse a move or a restore. It
uses the same simulated back ends as the first management cluster. If it is running already, the command
only prints its kubeconfig.`,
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
	command := &cobra.Command{
		Use:   "inventory",
		Short: "List what is in use on the simulated back ends",
		Long: `List everything that is in use on the simulated back ends, as the simulators see it. For Proxmox, the list
has VMs, ISOs, disks that no VM uses, and the templates and downloaded files of images. Kubemark nodes are
not listed: see their Secrets instead.

"Calls" counts the requests of all clients since the sandbox started. "Writes" counts the requests that
asked for a change, whether or not they succeeded.

A violation is listed if Nodeyard did something that it must never do. A violation is also listed while an
instance outlives its machine or image, unless you abandoned that object.`,
		Example: `  nodeyard sandbox inventory
  nodeyard sandbox inventory -o json`,
	}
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

func talosBootstrapCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "talos-bootstrap MACHINE", Args: takes("MACHINE"),
		Short: "Start etcd on a simulated Talos machine",
		Long: `Tell a simulated Talos control-plane machine to found its cluster's etcd, as "talosctl bootstrap" tells a real
one. Run the command once for each cluster. The other control-plane machines then join by themselves.

MACHINE is the machine's IP address, an ID from "nodeyard sandbox inventory", a host name, or the name of an
infrastructure machine such as a ProxmoxMachine.`,
		Example: "  nodeyard sandbox talos-bootstrap 198.18.64.10",
	}
	return inFolder(command, func(folder sandbox.Folder, args []string) error {
		err := folder.BootstrapTalos(command.Context(), args[0])
		if err == nil {
			fmt.Fprintf(command.OutOrStdout(), "%s is starting etcd. The other control-plane machines will join it.\n", printable(args[0]))
		}
		return err
	})
}

func downCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "down",
		Short: "Stop the sandbox, and keep its state",
		Long: `Stop everything that "nodeyard sandbox up" started. The sandbox's directory stays, so you can start the
sandbox again with the same clusters. To start afresh, delete the directory.

The command refuses to stop a sandbox that has claimed real machines, unless you pass --force.`,
		Example: "  nodeyard sandbox down",
	}
	force := command.Flags().Bool("force", false, "Stop the sandbox even if it manages real machines or does not respond.")
	return inFolder(command, func(folder sandbox.Folder, _ []string) error {
		switch err := folder.Down(command.Context(), *force); {
		case errors.Is(err, sandbox.ErrNotRunning):
			fmt.Fprintf(command.OutOrStdout(), "No sandbox is running in %s.\n", folder)
		case err != nil:
			return err
		default:
			fmt.Fprintf(command.OutOrStdout(), "The sandbox has stopped. Its state stays in %s. To start it again, run `nodeyard sandbox up`.\n", folder)
		}
		return nil
	})
}
