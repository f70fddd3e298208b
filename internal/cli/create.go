package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/create"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
)

func createCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "create",
		Short:   "Create a cluster on Proxmox VE or MAAS",
		Long:    `Create a cluster on a site that "nodeyard prepare" has set up.`,
		Example: "  nodeyard create cluster mine",
	}, createClusterCommand())
}

func createClusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cluster NAME", Args: takes("NAME"),
		Short: "Discover a site, write a cluster's manifest, apply it, and wait for the cluster",
		Long: `Create a cluster with the credentials that "nodeyard prepare" wrote. The command discovers the site, and asks
for what it cannot know. It writes a manifest into the directory NAME, checks it with doctor, applies it,
shows the progress, and writes the cluster's kubeconfig.

If the current cluster of your kubeconfig runs Nodeyard, that cluster manages the new one. Otherwise the
command starts a bootstrap cluster on this computer. With --registry, it then moves the new cluster into
itself and stops the bootstrap cluster. Without --registry, the bootstrap cluster stays the only record of
the machines.

If the command is interrupted, run it again, from any directory. It goes on with the same cluster, and
applies what the files say, so you can edit them after --dry-run.`,
		Example: `  # Answer questions, and end with a cluster that manages itself
  nodeyard create cluster mine --registry registry.example/platform

  # On Proxmox, without questions
  nodeyard create cluster mine --addresses 192.0.2.10-192.0.2.30 --yes

  # Only write the manifest for a control plane on Proxmox with workers on MAAS
  nodeyard create cluster mine --on mixed --addresses 192.0.2.10-192.0.2.30 --dry-run`,
	}
	var o create.Options
	flags := command.Flags()
	kube, managerArgs, answers := addKubeFlags(command), managerArgsFlag(command), addAnswerFlags(command)
	yes := flags.BoolP("yes", "y", false, "Create the cluster without asking for confirmation.")
	flags.BoolVar(&o.DryRun, "dry-run", false, "Stop after writing the manifest.")
	flags.StringVar(&o.Dir, "dir", "", "Directory for the manifest, the Secret and the kubeconfig. Defaults to that of an earlier run, or else to NAME.")
	flags.DurationVar(&o.Timeout, "timeout", 2*time.Hour, "How long to wait for the machines.")
	flags.BoolVar(&o.Bootstrap, "bootstrap", false, "Start a bootstrap cluster, whatever your kubeconfig says.")
	flags.StringVar(&o.Registry.Name, "registry", "", "Registry and path to push the manager's image to, so that the cluster can manage itself. The push uses your Docker credentials.")
	flags.StringVar(&o.Registry.PullCredentials, "pull-credentials", "", "Docker config.json with which the machines pull from a private --registry.")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if o.Answers, err = answers(); err != nil {
			return err
		}
		if o.Site, err = pivot.SiteFromEnvironment(); err != nil {
			return err
		}
		o.SimulatedImage = create.Image{URL: simproxmox.DefaultImageURL, Checksum: "sha256:" + simproxmox.NewSite(1).Images[simproxmox.DefaultImageURL].Checksum("sha256")}
		o.Name, o.Kubeconfig, o.Context = args[0], kube.kubeconfig, kube.context
		o.Manager = managerenv.Manager{Args: managerArgs(), Environment: func(string) string { return "" }}
		o.User = terminalUser{prompt.New(command.InOrStdin(), command.ErrOrStderr(), *yes), command.OutOrStdout()}
		if err = create.Run(command.Context(), o); err != nil {
			return wrappedError{err}
		}
		return nil
	}
	return command
}

// wrappedError fits a terminal of 80 columns after "Error: ".
type wrappedError struct{ error }

func (e wrappedError) Error() string {
	const label = "Error: "
	if _, is := terminalOf(os.Stderr); !is {
		return e.error.Error()
	}
	return strings.TrimPrefix(prompt.Wrap(label+e.error.Error(), prompt.Columns), label)
}

func (e wrappedError) Unwrap() error { return e.error }

// addAnswerFlags returns a function that gives only the answers whose flags were passed.
func addAnswerFlags(command *cobra.Command) func() (create.Answers, error) {
	var a create.Answers
	flags := command.Flags()
	flags.StringVar((*string)(&a.On), "on", "", "Where the machines run: proxmox, maas, or mixed for a control plane on Proxmox with workers on MAAS. Defaults to what the other flags and your credentials imply.")
	flags.StringVarP(&a.Namespace, "namespace", "n", "", "Namespace for the cluster's objects. Defaults to that of the management cluster's context, or else to default.")
	flags.StringVar(&a.ProxmoxCredentials, "proxmox-credentials", "", `File with the credentials for Proxmox. Defaults to the one that "nodeyard prepare proxmox" wrote.`)
	flags.StringVar(&a.MAASCredentials, "maas-credentials", "", `File with the credentials for MAAS. Defaults to the one that "nodeyard prepare maas" wrote.`)

	flags.StringVar(&a.Version, "kubernetes-version", "", "Version of Kubernetes. Defaults to "+create.DefaultVersion+".")
	numbers := optionalInts{flags: flags}
	numbers.add(&a.Members, "control-plane-machines", "Number of control-plane machines. Defaults to 3 if there are three hosts, and else to 1.")
	numbers.add(&a.Workers, "workers", fmt.Sprintf("Number of workers. Defaults to %d, or to as many as MAAS has left. With 0, the control plane runs your Pods.", create.DefaultWorkers))
	numbers.add(&a.Cores, "cores", fmt.Sprintf("Cores of each VM, and the least for a MAAS host. Defaults to %d.", create.DefaultCores))
	numbers.add(&a.MemoryGiB, "memory", fmt.Sprintf("Memory of each VM in GiB, and the least for a MAAS host. Defaults to %d.", create.DefaultMemoryGiB))
	numbers.add(&a.DiskGiB, "disk", fmt.Sprintf("Disk of each VM in GiB. Defaults to %d. With --on maas, the least size of a host's boot disk in GB.", create.DefaultDiskGiB))
	keyFiles := flags.StringArray("ssh-key", nil, "File with public SSH keys that can log in as ops, or none. May be repeated. Defaults to your keys in ~/.ssh.")

	flags.StringVar(&a.Endpoint, "endpoint", "", "Address of the API server, which kube-vip holds. On Proxmox it defaults to the first of --addresses. On MAAS it must be reserved, or be dns for a record in MAAS's DNS.")
	flags.StringVar(&a.PodNetwork, "pod-network", "", "Network of the Pods. Defaults to 10.244.0.0/16, or to another if the site uses that.")
	flags.StringVar(&a.ServiceNetwork, "service-network", "", "Network of the Services. Defaults to 10.96.0.0/12, or to another if the site uses that.")
	flags.StringVar(&a.CNI, "cni", "", "CNI plugin: flannel, none, or the URL of a manifest. Defaults to "+create.DefaultCNI+".")
	flags.StringVar(&a.CNIChecksum, "cni-checksum", "", "SHA-256 sum of the manifest at the URL of --cni.")

	flags.StringVar(&a.Addresses, "addresses", "", "Proxmox: range of free addresses for the endpoint and the VMs, as FIRST-LAST.")
	flags.StringVar(&a.Subnet, "subnet", "", "Proxmox: subnet of the VMs. Defaults to the hosts' own on the bridge.")
	flags.StringVar(&a.Gateway, "gateway", "", "Proxmox: gateway of the VMs. Defaults to the hosts' own on the bridge.")
	flags.StringSliceVar(&a.NameServers, "name-servers", nil, "Proxmox: name servers of the VMs, separated by commas. Defaults to the hosts' own.")
	flags.StringVar(&a.Bridge, "bridge", "", "Proxmox: bridge or VNet of the VMs. Defaults to the one whose subnet has --addresses, or else to the one that was prepared.")
	numbers.add(&a.VLAN, "vlan", "Proxmox: VLAN tag of the VMs.")
	flags.StringVar(&a.Storage, "storage", "", "Proxmox: storage for the VMs' disks. Defaults to the one that was prepared.")
	flags.StringSliceVar(&a.Hosts, "hosts", nil, "Proxmox: hosts that may run the VMs, separated by commas. Defaults to all that have the storage and the bridge.")
	flags.StringVar(&a.ProxmoxPool, "proxmox-pool", "", "Proxmox: resource pool for the VMs. Defaults to the one that was prepared.")
	flags.StringVar(&a.ImageURL, "image-url", "", "Proxmox: URL of the disk image, which the hosts download. Defaults to the newest dated release of Ubuntu 24.04.")
	flags.StringVar(&a.ImageChecksum, "image-checksum", "", "Proxmox: SHA-256 or SHA-512 sum of the file at --image-url.")
	flags.StringVar(&a.ImageMirror, "image-mirror", "", "Proxmox: mirror of Ubuntu's cloud images. Defaults to "+create.UbuntuMirror+".")

	flags.StringVar(&a.MAASPool, "maas-pool", "", "MAAS: resource pool whose free hosts the cluster may overwrite. Defaults to the one that was prepared.")
	flags.StringVar(&a.MAASImage, "maas-image", "", "MAAS: image to deploy. Defaults to "+create.DefaultMAASImage+".")
	flags.StringVar(&a.MAASErase, "maas-erase", "", "MAAS: how to erase a host that the cluster gives back: "+strings.Join(create.EraseModes, ", ")+". Defaults to Auto.")
	complete(command, "on", func() []string {
		return []string{string(create.OnProxmox), string(create.OnMAAS), string(create.Mixed)}
	})
	complete(command, "maas-erase", func() []string { return create.EraseModes })

	return func() (_ create.Answers, err error) {
		numbers.read()
		a.SSHKeys, err = create.ReadSSHKeys(*keyFiles)
		// A second run may be in another directory.
		for _, path := range []*string{&a.ProxmoxCredentials, &a.MAASCredentials} {
			if *path != "" {
				absolute, failure := filepath.Abs(*path)
				*path, err = absolute, cmp.Or(err, failure)
			}
		}
		return a, err
	}
}

// optionalInts are flags for which zero is a value like any other.
type optionalInts struct {
	flags   *pflag.FlagSet
	readers []func()
}

func (o *optionalInts) add(into **int, name, usage string) {
	value := o.flags.Int(name, 0, usage)
	o.readers = append(o.readers, func() {
		if o.flags.Changed(name) {
			*into = value
		}
	})
}

func (o *optionalInts) read() {
	for _, read := range o.readers {
		read()
	}
}
