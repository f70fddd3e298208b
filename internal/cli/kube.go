package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

var errNoKubeconfig = errors.New("found no cluster in any kubeconfig: set KUBECONFIG, or pass --kubeconfig")

// kubeFlags choose a cluster as kubectl's do.
type kubeFlags struct{ kubeconfig, context string }

func addKubeFlags(command *cobra.Command) *kubeFlags {
	f := &kubeFlags{}
	command.PersistentFlags().StringVar(&f.kubeconfig, "kubeconfig", "", "Path to the management cluster's kubeconfig. Defaults to $KUBECONFIG, then ~/.kube/config.")
	command.PersistentFlags().StringVar(&f.context, "context", "", "Kubeconfig context to use. Defaults to the current context.")
	complete(command, "context", func() []string {
		raw, _ := f.load().RawConfig()
		return slices.Sorted(maps.Keys(raw.Contexts))
	})
	return f
}

func (f *kubeFlags) load() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
}

func (f *kubeFlags) config() (*rest.Config, error) {
	config, err := f.load().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoKubeconfig
	} else if err != nil {
		return nil, fmt.Errorf("%w: check --kubeconfig and --context", err)
	}
	// The API server has its own rate limits, and its warnings are about objects that the user wrote.
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return config, nil
}

// scopeFlags choose namespaces as kubectl's do.
type scopeFlags struct {
	kube      *kubeFlags
	namespace string
	all       bool
}

func addScopeFlags(command *cobra.Command, kube *kubeFlags) *scopeFlags {
	f := &scopeFlags{kube: kube}
	command.PersistentFlags().StringVarP(&f.namespace, "namespace", "n", "", "Namespace to look at. Defaults to the namespace of the kubeconfig context.")
	command.PersistentFlags().BoolVarP(&f.all, "all-namespaces", "A", false, "Look at all namespaces. Overrides -n.")
	return f
}

// chosen returns the namespace to look at, or "" for all.
func (f *scopeFlags) chosen() string {
	if f.all {
		return ""
	}
	usual, _, _ := f.kube.load().Namespace()
	return cmp.Or(f.namespace, usual, metav1.NamespaceDefault)
}

// forFiles is the namespace of what names none, where no kubeconfig has a say.
func (f *scopeFlags) forFiles() string { return cmp.Or(f.namespace, metav1.NamespaceDefault) }

// management is a cluster, and the part of it that a command is about.
type management struct {
	kube   client.Client
	served manager.Served
	// namespace is empty for all.
	namespace string
}

// connect also points env at the cluster.
func (f *scopeFlags) connect(env *managerenv.Manager) (management, error) {
	var m management
	config, err := f.kube.config()
	if err != nil {
		return m, err
	}
	m.namespace = f.chosen()
	m.kube, m.served, err = managerenv.Connect(config)
	env.Reader, env.Management = m.kube, config
	return m, err
}
