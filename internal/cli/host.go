package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/tools/maintenance"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/orphans"
)

// hostRun is one run of a `nodeyard host` command.
type hostRun struct {
	terminalUser
	target maintenance.Target
	// mode is empty for a restore.
	mode    infrav1.HostMode
	replace infrav1.ReplacePolicy
	erase   infrav1.MaasDiskErase
	timeout time.Duration

	dryRun, withoutRoom, keepInstances bool
}

func hostCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "host",
		Short: "Take a host out of service, give up on a dead one, and restore it",
		Long: `Cordon, empty, give up on or restore a Proxmox node, a MAAS host or a Hivelocity device.

Each command shows its plan, asks, writes or deletes a HostMaintenance, and follows the manager's work to
its end. If you interrupt a command, the manager goes on. Run the command again to follow it again.

The commands call the back ends from your machine to make the plan. So you need permission to read the
machines and the credentials of all namespaces, and to write HostMaintenances.`,
		Example: `  # Empty a host for an upgrade, and put it back
  nodeyard host evacuate pve2
  nodeyard host restore pve2`,
	}, cordonCommand(), evacuateCommand(), deadCommand(), restoreCommand())
}

func cordonCommand() *cobra.Command {
	return hostVerb(&hostRun{mode: infrav1.HostCordon}, &cobra.Command{
		Use: "cordon HOST", Short: "Keep new machines off a host",
		Long: `Keep new machines off a host, and take it out of the clusters' failure domains. Its machines stay. An
evacuation that is under way ends after its present step.`,
		Example: "  nodeyard host cordon pve2",
	})
}

func evacuateCommand() *cobra.Command {
	run := &hostRun{mode: infrav1.HostEvacuate}
	command := hostVerb(run, &cobra.Command{
		Use: "evacuate HOST", Short: "Move all machines off a host, one at a time",
		Long: `Cordon a host, and move its machines away one at a time. A VM is migrated while it runs. A machine that
cannot migrate is drained and replaced through Cluster API. If the other hosts have no room for all of them,
the command changes nothing. Other people's VMs are named, and left alone.`,
		Example: `  # Only show the plan
  nodeyard host evacuate pve2 --dry-run

  # Migrate what can be migrated, and replace nothing
  nodeyard host evacuate pve2 --replace Never --yes`,
	})
	policies := []string{string(infrav1.ReplaceIfNeeded), string(infrav1.ReplaceNever), string(infrav1.ReplaceAlways)}
	policy := command.Flags().String("replace", "", "Which machines to replace: IfNeeded for those that cannot migrate, Never, or Always. Defaults to IfNeeded.")
	complete(command, "replace", func() []string { return policies })
	command.PreRunE = func(*cobra.Command, []string) error {
		if i := slices.IndexFunc(policies, func(known string) bool { return strings.EqualFold(known, *policy) }); i >= 0 {
			run.replace = infrav1.ReplacePolicy(policies[i])
		} else if *policy != "" {
			return fmt.Errorf("--replace is %q: choose IfNeeded, Never or Always", *policy)
		}
		return nil
	}
	return command
}

func deadCommand() *cobra.Command {
	run := &hostRun{mode: infrav1.HostDead}
	command := hostVerb(run, &cobra.Command{
		Use: "dead HOST", Short: "Replace the machines of a host that is lost",
		Long: `Replace the machines of a host that will not come back soon, without waiting for the host. The command ends
when their clusters are back at full strength.

It is refused while the back end shows the host alive, or cannot confirm that it is down. No machine is
replaced while a Node on the host still reports, or if its cluster has lost etcd's quorum. A VM that Proxmox's
HA restarts on another host stays.

The old VMs keep their disks and addresses. If the host comes back, Nodeyard keeps them powered off until you
restore the host.`,
		Example: "  nodeyard host dead pve2",
	})
	command.Flags().BoolVar(&run.withoutRoom, "without-room", false, "Remove the dead machines even if their successors must wait for room, or for a VM template.")
	return command
}

func restoreCommand() *cobra.Command {
	run := &hostRun{}
	command := hostVerb(run, &cobra.Command{
		Use: "restore HOST", Short: "Put a host back into service",
		Long: `Let a host take machines again. Members of a control plane that share another host are migrated to it.

If the host was declared dead, the command first releases the instances that were left on it, and frees
their addresses. That destroys those VMs, and their disks.`,
		Example: `  nodeyard host restore pve2

  # Keep the old VMs of a host that was dead, to rescue their data
  nodeyard host restore pve2 --keep-instances`,
	})
	command.Flags().BoolVar(&run.keepInstances, "keep-instances", false, "Leave the instances of a host that was dead as they are, and out of their clusters.")
	erase := command.Flags().String("disk-erase", "", "How to erase all disks of a MAAS host that was dead: None, Quick, Secure, SecureOrQuick or Full. Required if its machine asked for erasure.")
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		run.erase, err = orphans.ParseDiskErase(*erase)
		return err
	}
	return command
}

// hostVerb gives a command what all four have.
func hostVerb(run *hostRun, command *cobra.Command) *cobra.Command {
	command.Args = takes("HOST")
	command.Long += "\n\nHOST is the name of a Proxmox node, the host name or system ID of a MAAS host, or a Hivelocity device's ID."
	flags, kube, managerArgs := command.Flags(), addKubeFlags(command), managerArgsFlag(command)
	yes := flags.BoolP("yes", "y", false, "Go ahead without asking for confirmation.")
	flags.BoolVar(&run.dryRun, "dry-run", false, "Only show the plan.")
	flags.DurationVar(&run.timeout, "timeout", 2*time.Hour, "How long to follow the work, which goes on after that.")
	flags.StringVar(&run.target.Backend, "backend", "", "Back end that has the host: proxmox, maas or hivelocity. Needed only if several have a host of that name.")
	flags.StringVar(&run.target.Server, "server", "", "URL of the site that has the host. Needed only if several have a host of that name.")
	complete(command, "backend", func() []string { return []string{"proxmox", "maas", "hivelocity"} })
	command.RunE = func(command *cobra.Command, args []string) error {
		run.target.Host = args[0]
		run.terminalUser = terminalUser{prompt.New(command.InOrStdin(), command.ErrOrStderr(), *yes), command.OutOrStdout()}
		tool, err := hostTool(command.Context(), kube, managerArgs())
		if err == nil {
			err = run.run(command.Context(), tool)
		}
		if err != nil {
			return wrappedError{err}
		}
		return nil
	}
	return command
}

func hostTool(ctx context.Context, kube *kubeFlags, managerArgs []string) (*maintenance.Tool, error) {
	env := &managerenv.Manager{Args: managerArgs, Environment: os.Getenv}
	cluster, err := (&scopeFlags{kube: kube, all: true}).connect(env)
	switch {
	case err != nil:
		return nil, err
	case len(cluster.served.Backends()) == 0:
		return nil, errors.New("this cluster has no CRDs of Nodeyard's back ends: check --kubeconfig and --context")
	case !slices.Contains(cluster.served, infrav1.HostMaintenanceKind):
		return nil, errors.New("this cluster's Nodeyard is too old, and lacks the kind HostMaintenance: upgrade it to the version of this command")
	}
	if err := env.FindDeployments(ctx); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	return &maintenance.Tool{Kube: cluster.kube, Manager: env, Backends: cluster.served.Backends()}, nil
}

func (r *hostRun) run(ctx context.Context, tool *maintenance.Tool) error {
	switch {
	case r.timeout <= 0:
		return errors.New("--timeout must be above zero")
	case r.mode == "":
		return r.restore(ctx, tool)
	}
	job, err := tool.Prepare(ctx, r.target, r.mode, r.replace)
	if err != nil {
		return err
	}
	if err := r.showPlan(job); err != nil || r.dryRun {
		return err
	}
	question := map[infrav1.HostMode]string{infrav1.HostCordon: "Cordon %s?", infrav1.HostEvacuate: "Evacuate %s?", infrav1.HostDead: "Give up on %s?"}[r.mode]
	if err := r.agree(ctx, job, fmt.Sprintf(question, job.Site.Host.Name), job.Unchanged()); err != nil {
		return err
	}
	if err := job.Start(ctx); err != nil {
		return err
	}
	return r.follow(ctx, job)
}

// agree asks nothing if an earlier run has had the answer.
func (r *hostRun) agree(ctx context.Context, job *maintenance.Job, question string, begun bool) error {
	answered := make(chan error, 1)
	go func() { answered <- job.RequireManager(ctx) }()
	var err error
	select {
	case err = <-answered:
	case <-time.After(3 * time.Second):
		r.Step("Waiting for Nodeyard's manager to answer")
		err = <-answered
	}
	yes := begun
	if err == nil && !begun {
		yes, err = r.prompter.Confirm(ctx, question)
	}
	switch {
	case ctx.Err() != nil, errors.Is(err, prompt.ErrInterrupted), err == nil && !yes:
		return errors.New("nothing was changed")
	case err != nil:
		return fmt.Errorf("nothing was changed: %w", err)
	default:
		return nil
	}
}

func (r *hostRun) restore(ctx context.Context, tool *maintenance.Tool) error {
	job, err := tool.PrepareRestore(ctx, r.target)
	if err != nil {
		return err
	}
	left, err := job.Leftovers(ctx, r.erase, r.keepInstances)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	r.showRestore(job, left)
	left = slices.DeleteFunc(left, func(l maintenance.Leftover) bool { return l.Disks == "" })
	if r.dryRun || len(job.Existing)+len(left) == 0 {
		return nil
	}
	begun := len(left) == 0 && !slices.ContainsFunc(job.Existing, func(m infrav1.HostMaintenance) bool { return m.DeletionTimestamp.IsZero() })
	question := "Restore " + job.Site.Host.Name + "?"
	if len(left) > 0 {
		question = fmt.Sprintf("Destroy %s, and restore %s?", plural(len(left), "old instance"), job.Site.Host.Name)
	}
	if err := r.agree(ctx, job, question, begun); err != nil {
		return err
	}
	// This comes first, since the machines that come back need their memory.
	for _, l := range left {
		r.Step("Releasing " + l.Name)
		if err := l.Release(ctx, r.Progress); err != nil {
			return fmt.Errorf("%w. The host is not restored yet: run the command again, or pass --keep-instances", err)
		}
	}
	if err := job.Restore(ctx); err != nil {
		return err
	}
	return r.follow(ctx, job)
}
