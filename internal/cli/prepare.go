package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/prepare"
)

func prepareCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "prepare",
		Short: "Set up Proxmox VE or MAAS for Nodeyard, and write its credentials",
		Long: `Set up a back end for Nodeyard with an admin's credentials, which are never stored. The command shows what it
would make, asks, and writes credentials with few privileges to a file that only you can read.

It only ever adds. A second run changes nothing, or adds what is new: a host, a storage, or a privilege that a
newer Nodeyard needs.`,
		Example: `  nodeyard prepare proxmox https://pve1.example:8006
  nodeyard prepare maas http://maas.example:5240/MAAS`,
	}, prepareProxmoxCommand(), prepareMAASCommand())
}

func prepareProxmoxCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "proxmox [URL]",
		Short: "Make a pool, storages, roles, a user and a token on Proxmox VE",
		Long: `Make a pool, storages for ISOs and images, roles, a user and a token that can change no VM outside the pool.
The credentials file gets the token, the URL of every host, and the CA.

URL is that of any one host. It defaults to the one in the credentials file. A certificate that your system does
not know is shown by its fingerprint, for you to confirm. --yes does not confirm it: pass --fingerprint or
--ca-file.

The command asks for the password of root@pam, and for a second factor if there is one. Without a terminal, set
$` + prepare.ProxmoxPasswordVariable + `, or $` + prepare.ProxmoxTokenVariable + ` to user@realm!name=SECRET, or pass --admin-file.`,
		Example: `  nodeyard prepare proxmox https://pve1.example:8006

  # Later, let machines use a second storage and a GPU
  nodeyard prepare proxmox --storage local-lvm,ceph --pci-mapping gpu

  # Print the commands for a default installation, to run them yourself
  nodeyard prepare proxmox --print`,
	}
	var o prepare.ProxmoxOptions
	flags := command.Flags()
	flags.StringVar(&o.Admin, "admin", "", "Admin whose password you give. Defaults to root@pam.")
	flags.StringSliceVar(&o.Storages, "storage", nil, "Storage for the machines' disks. May be repeated: the first is the default for new clusters. Asked for if there is a choice.")
	flags.StringSliceVar(&o.Bridges, "bridge", nil, "Bridge or VNet that machines may use, with any VLAN. May be repeated: the first is the default for new clusters. Asked for if there is a choice.")
	flags.StringSliceVar(&o.PCIMappings, "pci-mapping", nil, "PCI resource mapping that machines may use. May be repeated.")
	flags.StringSliceVar(&o.Templates, "template", nil, "VMID of a template of your own that machines may be cloned from. May be repeated.")
	flags.StringVar(&o.ISOStorage, "iso-storage", "", "Name of the storage to make for bootstrap ISOs. Defaults to "+prepare.DefaultISOStorage+".")
	flags.StringVar(&o.ImportStorage, "import-storage", "", "Name of the storage to make for downloaded images. Defaults to "+prepare.DefaultImportStorage+".")
	return preparing(command, &o.Options, prepare.DefaultProxmoxUser, func() error { return prepare.Proxmox(command.Context(), o) })
}

func prepareMAASCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "maas [URL]",
		Short: "Make a resource pool, a user and an API key on MAAS",
		Long: `Make a resource pool, move the hosts that you name into it, and make a user with an API key. The user is not an
admin, so it cannot change a host that someone else has allocated.

URL is that of the region controller. It defaults to the one in the credentials file. A certificate that your
system does not know is shown by its fingerprint, for you to confirm. --yes does not confirm it: pass
--fingerprint or --ca-file.

The command asks for an admin's API key. Without a terminal, set $` + prepare.MAASAdminVariable + ` or pass --admin-file.
If Nodeyard's user exists and the file does not, it also asks for that user's key, or takes $MAAS_API_KEY.`,
		Example: `  nodeyard prepare maas http://maas.example:5240/MAAS --host metal-01,metal-02,metal-03

  # Print the commands for a default installation, to run them yourself
  nodeyard prepare maas --print`,
	}
	var o prepare.MAASOptions
	flags := command.Flags()
	flags.StringSliceVar(&o.Hosts, "host", nil, "Ready host to move into the pool, by name or system ID. Nodeyard may then overwrite its disks. May be repeated.")
	flags.BoolVar(&o.AllReadyHosts, "all-ready-hosts", false, "Move all Ready hosts of MAAS's default pool into the pool.")
	flags.BoolVar(&o.DNS, "dns", false, "Make the user an admin, which MAAS requires if a cluster's endpoint is to be a DNS record.")
	return preparing(command, &o.Options, prepare.DefaultMAASUser, func() error { return prepare.MAAS(command.Context(), o) })
}

// preparing gives a command the flags that both back ends have, and run as its action.
func preparing(command *cobra.Command, o *prepare.Options, user string, run func() error) *cobra.Command {
	flags := command.Flags()
	flags.StringVar(&o.File, "credentials", "", "Credentials `file` to write. Defaults to nodeyard/"+command.Name()+".yaml in $XDG_CONFIG_HOME or ~/.config.")
	flags.StringVar(&o.AdminFile, "admin-file", "", "Read the admin's secret from this `file`.")
	flags.StringVar(&o.CAFile, "ca-file", "", "Trust the server if a CA in this PEM `file` has signed its certificate.")
	flags.StringVar(&o.Fingerprint, "fingerprint", "", "Trust the server if its certificate has this SHA-256 fingerprint.")
	flags.StringVar(&o.User, "user", "", "Name of Nodeyard's user. Defaults to "+user+".")
	flags.StringVar(&o.Pool, "pool", "", "Name of the resource pool. Defaults to "+prepare.DefaultPool+".")
	flags.BoolVar(&o.Print, "print", false, "Print the vendor's commands, and change nothing. With a URL, print only those that the site still needs.")
	yes := flags.BoolP("yes", "y", false, "Take the defaults, and make the changes without asking.")
	managerArgs := managerArgsFlag(command)
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) > 1 {
			// It is not quoted, since it may be the password.
			return fmt.Errorf("the only argument is the URL, and secrets are never arguments: see `%s --help`", command.CommandPath())
		}
		return nil
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		options, err := manager.ParseOptions(managerArgs())
		if err != nil {
			return fmt.Errorf("%w: correct --manager-arg or %s", err, managerenv.ArgsVariable)
		}
		if len(args) > 0 {
			o.URL = args[0]
		}
		o.Getenv, o.Transport, o.Out = os.Getenv, manager.Transports(options.BackendProxy), command.OutOrStdout()
		o.Prompter = prompt.New(command.InOrStdin(), command.ErrOrStderr(), *yes)
		return run()
	}
	return command
}
