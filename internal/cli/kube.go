package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeFlags choose a cluster as kubectl's do.
type kubeFlags struct{ kubeconfig, context string }

func addKubeFlags(command *cobra.Command) *kubeFlags {
	f := &kubeFlags{}
	command.PersistentFlags().StringVar(&f.kubeconfig, "kubeconfig", "", "The management cluster's kubeconfig. By default $KUBECONFIG, or ~/.kube/config.")
	command.PersistentFlags().StringVar(&f.context, "context", "", "The kubeconfig's context to use. By default the current one.")
	return f
}

func (f *kubeFlags) config() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster: set KUBECONFIG, or give --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("%w: check --kubeconfig and --context", err)
	}
	// The API server has its own rate limits, and its warnings are about objects that the user wrote.
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config, nil
}
