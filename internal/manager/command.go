package manager

import (
	"strings"

	"github.com/spf13/cobra"
)

// Variable is an environment variable that the manager reads, or a group of them.
type Variable struct{ Name, Usage string }

// Variables are listed in the help and in the reference.
var Variables = []Variable{
	{"$KUBECONFIG", "Default for --kubeconfig."},
	{"$POD_NAMESPACE", "The manager's own namespace. Default for --credentials-namespace and --leader-elect-resource-namespace."},
	{"The keys of a credentials Secret", "A back end's default credentials, such as $MAAS_API_KEY or $PROXMOX_URL. Used only if the Secret BACKEND-credentials does not exist."},
	{"$NODEYARD_ALLOWED_NAMESPACES", "Namespaces that may claim instances and endpoints with default credentials from the environment. Separate names with commas, or use * for all. By default no namespace may."},
	{"$NODEYARD_ADOPTION_NAMESPACES", "Namespaces that may also adopt existing instances with default credentials from the environment. Set it only during a takeover."},
	{"$HTTP_PROXY, $HTTPS_PROXY, $NO_PROXY", "Proxy settings for outgoing requests. For back ends and pools, --backend-proxy overrides them."},
	{"$AZURE_SUBSCRIPTION_ID", "Subscription for Azure pools that use --pool-ambient-credentials."},
	{"$AZURE_TOKEN_CREDENTIALS", "Credential sources that Azure's SDK may try with --pool-ambient-credentials."},
	{"$GOGC", "Target of Go's garbage collector, in percent. Defaults to 75 instead of Go's usual 100, to save memory."},
}

// Description is the help without the variables.
const Description = `Run Nodeyard's controllers against a management cluster until you stop the process. The cluster needs
Nodeyard's CRDs, and Cluster API 1.11 or later unless you run only pools.

Usually the manager runs in a Deployment. The container image holds it as the program "nodeyard-manager",
which has the same flags as "nodeyard manager".`

// Command returns the command that runs the manager. Path is how a user calls it: `nodeyard manager`, or
// `nodeyard-manager` in the image.
func Command(path string) *cobra.Command {
	var options Options
	var servers []string
	command := &cobra.Command{
		Use:   path[strings.LastIndex(path, " ")+1:],
		Short: "Run Nodeyard's controllers against a management cluster",
		Long:  Description + "\n\nEnvironment variables:" + describeVariables(),
		Example: "  # Run all back ends against the cluster in your kubeconfig\n  " + path + "\n\n" +
			"  # Run only pools, which need no Cluster API\n  " + path + " --backends=" + PoolsName,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if len(servers) > 0 {
				return checkReach(command.Context(), options.BackendProxy, servers, reachPatience)
			}
			return Run(command.Context(), &options)
		},
	}
	command.SetUsageTemplate(strings.ReplaceAll(command.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 120 "))
	options.AddFlags(command.Flags())
	command.Flags().StringArrayVar(&servers, ReachFlag, nil, "Only check that a server answers.")
	command.Flags().Lookup(ReachFlag).Hidden = true
	return command
}

func describeVariables() string {
	var text strings.Builder
	for _, variable := range Variables {
		text.WriteString("\n  " + variable.Name + "\n      " + strings.ReplaceAll(variable.Usage, ". ", ".\n      "))
	}
	return text.String()
}
