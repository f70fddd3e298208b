package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// faultEffects is the long help of each of sandbox.Faults.
var faultEffects = map[string]string{
	"hang": `Stop everything that runs on a machine, and leave its power on. To recover the machine, use the faults
"power-off" and then "power-on".

You can also hang a Kubemark Pod, by the name of the Pod or of its Node. The Pod's process freezes, and the
Pod stays Ready until it is deleted. A Kubemark node with the InProcess runtime is part of the manager and
cannot hang. Set its turnUnhealthyAfter instead.`,
	"wreck": `Hang a machine now and again at every boot, so that a reboot does not help. The machine still powers off
and on when asked. It recovers when it is installed again.

You can also wreck a Kubemark Pod, by the name of the Pod or of its Node. Later Pods with the same name
freeze too, until you restart the sandbox. For a Kubemark node with the InProcess runtime, set its
turnUnhealthyAfter instead.`,
	"power-off": `Turn a machine off, as its power button would. Undo this fault with "power-on".`,
	"power-on":  `Turn a machine on, as its power button would.`,
	"host-down": `Simulate a dead host. A physical machine's BMC stops responding too, and a Proxmox host takes its VMs down
with it. Undo this fault with "host-up".`,
	"fail-deploy": `Break provisioning on one host. On MAAS every deployment fails, on Proxmox every start of a VM fails, and on
Hivelocity every reload hangs. Undo this fault with "host-up".`,
	"host-up": `Repair a host after "host-down" or "fail-deploy". A Proxmox host that comes back starts its VMs, except
those whose startAtBoot is false.`,
	"api-down": `Have a simulated API answer every request with the status 503. Its machines keep running. Undo this fault
with "api-up".`,
	"api-up": `Bring a simulated API back after "api-down".`,
	"cluster-down": `Make a simulated OpenShift cluster unreachable for all clients, and break its open connections. The cluster
itself keeps running. Undo this fault with "cluster-up", or by restarting the sandbox.`,
	"cluster-up":   `Make a simulated OpenShift cluster reachable again after "cluster-down".`,
	"kill-manager": `Kill Nodeyard's manager in the first management cluster, as a crash would. The sandbox then restarts it.`,
	"stop-manager": `Stop Nodeyard's manager in the first management cluster until you use "start-manager". You can run your own
manager in the meantime. To let your manager reach the simulators, set $HTTPS_PROXY to the value of
$NODEYARD_SANDBOX_PROXY.`,
	"start-manager": `Start the sandbox's own manager again after "stop-manager".`,
}

// faultTargets explains each kind of argument, and gives an example with the line that it needs first.
var faultTargets = map[string]struct{ meaning, setUp, example string }{
	"MACHINE": {
		`MACHINE is an ID from "nodeyard sandbox inventory", a host name, or the name of an infrastructure machine
such as a ProxmoxMachine.`,
		"  MACHINE=$(kubectl get proxmoxmachines -o jsonpath='{.items[0].metadata.name}')\n", `"$MACHINE"`,
	},
	"HOST":    {meaning: "HOST is a MAAS machine, a Hivelocity device, or a Proxmox host such as pve2.", example: "pve2"},
	"BACKEND": {meaning: "BACKEND is maas, proxmox, hivelocity, aws, azure or gcp.", example: "proxmox"},
	"NAME":    {meaning: "NAME is pool-aws, pool-azure, pool-gcp or pool-gcp-old.", example: "pool-aws"},
}

func faultCommand() *cobra.Command {
	faults := group(&cobra.Command{
		Use:   "fault",
		Short: "Break something in the sandbox, to see how Nodeyard responds",
		Long: `Break a simulated machine, host, API or OpenShift cluster, or stop Nodeyard's manager, to rehearse a failure.

For other changes, use "nodeyard sandbox proxmox" and "nodeyard sandbox maas", or call a simulator's API
yourself. For example, any MAAS client can use $MAAS_ENDPOINT and $MAAS_API_KEY to lock or release a host,
mark it broken, or add a zone, pool, tag, domain or image. The simulated Proxmox is reachable only through
the sandbox's proxy, as the example shows.`,
		Example: `  # Take a Proxmox host down, and bring it back
  nodeyard sandbox fault host-down pve2
  nodeyard sandbox fault host-up pve2

  # Call the simulated Proxmox yourself
  curl --proxy "$NODEYARD_SANDBOX_PROXY" --cacert "$NODEYARD_SANDBOX/simulators/ca.crt" \
    -H "Authorization: PVEAPIToken=$PROXMOX_TOKEN=$PROXMOX_SECRET" \
    https://pve1.sandbox.invalid:8006/api2/json/cluster/resources`,
	})
	for _, fault := range sandbox.Faults {
		target := faultTargets[fault.Target]
		command := &cobra.Command{
			Use: strings.TrimSpace(fault.Name + " " + fault.Target), Args: takes(strings.Fields(fault.Target)...),
			Short:   fault.Summary,
			Long:    strings.TrimSpace(faultEffects[fault.Name] + "\n\n" + target.meaning),
			Example: target.setUp + "  nodeyard sandbox fault " + strings.TrimSpace(fault.Name+" "+target.example),
		}
		faults.AddCommand(inFolder(command, func(folder sandbox.Folder, args []string) error {
			return folder.Fault(command.Context(), fault.Name, strings.Join(args, ""))
		}))
	}
	return faults
}
