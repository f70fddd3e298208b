package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/sandbox/simulated"
)

func sandboxProxmoxCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "proxmox",
		Short: "Act as the administrator of the simulated Proxmox VE",
		Long:  `Add VM templates, images and permissions to the simulated Proxmox VE, so that it resembles your own.`,
		Example: `  nodeyard sandbox proxmox add-template 9100 --host pve2
  nodeyard sandbox proxmox grant /nodes Sys.AccessNetwork`,
	}, addTemplateCommand(), addImageCommand(), grantCommand(), revokeCommand())
}

func sandboxMaasCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "maas",
		Short:   "Act as the administrator of the simulated MAAS",
		Long:    `Change the hosts of the simulated MAAS, so that it resembles your own.`,
		Example: "  nodeyard sandbox maas edit-host metal-04 metal-08 --tag gpu",
	}, editHostCommand())
}

// changing gives a command its action. describe returns the change, and what to print once it is made.
func changing(command *cobra.Command, describe func(args []string) (simulated.Change, string, error)) *cobra.Command {
	return inFolder(command, func(folder sandbox.Folder, args []string) error {
		change, done, err := describe(args)
		if err == nil {
			err = folder.Change(command.Context(), change)
		}
		if err == nil {
			fmt.Fprintln(command.OutOrStdout(), printable(done))
		}
		return err
	})
}

// takesMore is takes for a command whose last argument may be repeated.
func takesMore(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		return takes(names...)(command, args[:min(len(args), len(names))])
	}
}

func addTemplateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add-template VMID", Args: takes("VMID"),
		Short: "Add a VM template to the simulated Proxmox VE",
		Long: `Add a VM template with a 20 GiB disk, as "qm create" and "qm template" would. By default it has the name and
the tags of template 9000, and the tag copy-of-9000, and so counts as a copy of it. $PROXMOX_POOL_TOKEN may
clone it.`,
		Example: `  # Keep a copy of template 9000 on a second host
  nodeyard sandbox proxmox add-template 9100 --host pve2

  nodeyard sandbox proxmox add-template 9200 --storage local-lvm --name talos --tags talos,v1.12`,
	}
	var t simulated.ProxmoxTemplate
	command.Flags().StringVar(&t.Host, "host", "pve1", "Host that has the template.")
	command.Flags().StringVar(&t.Storage, "storage", simproxmox.SharedStorage, "Storage for the template's disk.")
	command.Flags().StringVar(&t.Name, "name", simproxmox.DefaultTemplateName, "Name of the template.")
	command.Flags().StringSliceVar(&t.Tags, "tags", nil, "Tags of the template, separated by commas. Without --name, they default to those of template 9000, and copy-of-9000.")
	return changing(command, func(args []string) (_ simulated.Change, _ string, err error) {
		if t.VMID, err = strconv.Atoi(args[0]); err != nil {
			return nil, "", fmt.Errorf("VMID is %q: give a number, such as 9100", args[0])
		}
		if !command.Flags().Changed("tags") && !command.Flags().Changed("name") {
			t.Tags = append(slices.Clone(simproxmox.DefaultTemplateTags), fmt.Sprint("copy-of-", simproxmox.DefaultTemplateID))
		}
		return t, fmt.Sprintf("Added template %d (%s) on %s, with its disk on %s.", t.VMID, t.Name, t.Host, t.Storage), nil
	})
}

func addImageCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add-image URL CHECKSUM", Args: takes("URL", "CHECKSUM"),
		Short: "Let the simulated Proxmox VE download an image from a URL",
		Long: `Have the simulated hosts find a disk image with this checksum at this URL, so that your own ProxmoxImage
works in the sandbox unchanged. Nothing is really downloaded, so the sandbox cannot tell you whether the URL
and the checksum are right.

CHECKSUM is a SHA-256 or SHA-512 sum. Without this command, the hosts know only $PROXMOX_IMAGE_URL.`,
		Example: `  nodeyard sandbox proxmox add-image https://images.example.com/talos.raw \
    9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08`,
	}
	format := command.Flags().String("format", "", "Format of the file: qcow2, raw or vmdk. Defaults to the one that the URL ends in, or else qcow2.")
	return changing(command, func(args []string) (simulated.Change, string, error) {
		return simulated.ProxmoxImage{URL: args[0], Checksum: args[1], Format: *format}, "The simulated hosts can now download " + args[0] + ".", nil
	})
}

func grantCommand() *cobra.Command {
	return changeGrant(false, "Granted", &cobra.Command{
		Use:   "grant PATH PRIVILEGE...",
		Short: "Give the restricted Proxmox token more privileges",
		Long: `Grant privileges on a path, and below it, to the user of $PROXMOX_POOL_TOKEN, as "pveum acl modify" would.
As in Proxmox, the grants on a path take the place of those that it would inherit.`,
		Example: "  nodeyard sandbox proxmox grant /pool/kubernetes VM.Clone VM.Config.HWType",
	})
}

func revokeCommand() *cobra.Command {
	return changeGrant(true, "Revoked", &cobra.Command{
		Use:     "revoke PATH PRIVILEGE...",
		Short:   "Take privileges from the restricted Proxmox token",
		Long:    `Take privileges that were granted on a path from the user of $PROXMOX_POOL_TOKEN.`,
		Example: "  nodeyard sandbox proxmox revoke /vms/9000 VM.Clone",
	})
}

func changeGrant(revoke bool, verb string, command *cobra.Command) *cobra.Command {
	command.Args = takesMore("PATH", "PRIVILEGE")
	return changing(command, func(args []string) (simulated.Change, string, error) {
		// pveum takes them in one argument, with spaces or commas.
		privileges := strings.Fields(strings.ReplaceAll(strings.Join(args[1:], " "), ",", " "))
		if len(privileges) == 0 {
			return nil, "", errors.New("PRIVILEGE is empty: give one such as VM.Clone")
		}
		grant := simulated.ProxmoxGrant{Path: "/" + strings.Trim(args[0], "/"), Privileges: privileges, Revoke: revoke}
		return grant, fmt.Sprintf("%s %s on %s for %s.", verb, strings.Join(privileges, ", "), grant.Path, simproxmox.PoolToken.ID), nil
	})
}

func editHostCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "edit-host HOST...", Args: takesMore("HOST"),
		Short: "Tag simulated MAAS hosts, or change their architecture",
		Long: `Change the tags or the CPU architecture of hosts in the simulated MAAS. A tag that MAAS does not have is
created. Only a free host can change its architecture.

HOST is a host name such as metal-01, or a system ID such as h00001.`,
		Example: `  nodeyard sandbox maas edit-host metal-04 metal-08 --tag gpu
  nodeyard sandbox maas edit-host metal-22 metal-23 metal-24 --architecture arm64`,
	}
	var change simulated.MaasHostChange
	command.Flags().StringSliceVar(&change.Tags, "tag", nil, "Tag to add. May be repeated.")
	command.Flags().StringSliceVar(&change.RemoveTags, "remove-tag", nil, "Tag to remove. May be repeated.")
	command.Flags().StringVar(&change.Architecture, "architecture", "", "New CPU architecture: amd64 or arm64.")
	command.Flags().BoolVar(&change.UnlistDataDisks, "unlist-data-disks", false, "Remove all but the boot disk from MAAS's records, as hostReuse needs.")
	return changing(command, func(args []string) (simulated.Change, string, error) {
		if len(change.Tags)+len(change.RemoveTags) == 0 && change.Architecture == "" && !change.UnlistDataDisks {
			return nil, "", errors.New("there is nothing to change: pass --tag, --remove-tag, --architecture or --unlist-data-disks")
		}
		change.Hosts = args
		return change, "Changed " + strings.Join(args, ", ") + ".", nil
	})
}
