package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/sites"
)

// completionTime is how long a shell is kept waiting.
const completionTime = 1500 * time.Millisecond

// addCompletions goes by the names of flags and arguments, so that no command is forgotten.
func addCompletions(command *cobra.Command) {
	if command.Flags().Lookup("namespace") != nil || command.PersistentFlags().Lookup("namespace") != nil {
		cobra.CheckErr(command.RegisterFlagCompletionFunc("namespace", completeWith(offerNamespaces)))
	}
	if words := strings.Fields(command.Use); len(words) > 1 && command.ValidArgsFunction == nil {
		switch strings.Trim(words[1], "[]") {
		case "CLUSTER":
			command.ValidArgsFunction = firstArgument(completeWith(offerClusters))
		case "HOST":
			command.ValidArgsFunction = firstArgument(completeWith(offerHosts))
		case "HOST...":
			command.ValidArgsFunction = completeWith(offerHosts)
		}
	}
	for _, child := range command.Commands() {
		addCompletions(child)
	}
}

// completion is one press of the tab key.
type completion struct {
	scope       scopeFlags
	managerArgs []string
	// backend is empty for all.
	backend string

	mu    sync.Mutex
	names []string
}

func (c *completion) offer(names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.names = append(c.names, names...)
}

// completionFor reads the flags that have been typed so far. The sandbox's commands are about the sandbox, whatever the kubeconfig says.
func completionFor(ctx context.Context, command *cobra.Command) *completion {
	text := func(flag string) string {
		value, _ := command.Flags().GetString(flag)
		return value
	}
	c := &completion{scope: scopeFlags{kube: &kubeFlags{text("kubeconfig"), text("context")}, namespace: text("namespace")}, backend: text("backend")}
	c.scope.all, _ = command.Flags().GetBool("all-namespaces")
	given, _ := command.Flags().GetStringArray("manager-arg")
	c.managerArgs = append(strings.Fields(os.Getenv(managerenv.ArgsVariable)), given...)
	path := strings.Fields(command.CommandPath())
	if !slices.Contains(path, "sandbox") {
		return c
	}
	if i := slices.IndexFunc(manager.Backends, func(b manager.Backend) bool { return slices.Contains(path, b.Name) }); i >= 0 {
		c.backend = manager.Backends[i].Name
	}
	folder, _ := sandbox.NewFolder(text("dir")) // Without a folder, there is no such kubeconfig either.
	c.scope.kube.kubeconfig = folder.Kubeconfig()
	environ, _ := folder.Environ(ctx)
	for _, variable := range environ {
		if args, is := strings.CutPrefix(variable, managerenv.ArgsVariable+"="); is {
			c.managerArgs = strings.Fields(args)
		}
	}
	return c
}

// completeWith offers the names that have been found in time. It says nothing of errors, which would garble the prompt.
func completeWith(find func(context.Context, *completion)) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(klog.NewContext(command.Context(), klog.Logger{}), completionTime)
		defer cancel()
		c := completionFor(ctx, command)
		// Discovery and a kubeconfig's plug-in heed no context.
		go func() {
			defer cancel()
			find(ctx, c)
		}()
		<-ctx.Done()
		c.mu.Lock()
		defer c.mu.Unlock()
		names := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
			return name == "" || !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, isUnsafeInName) || slices.Contains(args, name)
		})
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

// isUnsafeInName keeps a server's text from reaching the shell as anything but a word.
func isUnsafeInName(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.", r)
}

func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, typed)
	}
}

func offerNamespaces(ctx context.Context, c *completion) {
	c.offerObjects(ctx, corev1.SchemeGroupVersion.WithResource("namespaces"), "")
}

func offerClusters(ctx context.Context, c *completion) {
	c.offerObjects(ctx, clusterv1.GroupVersion.WithResource("clusters"), c.scope.chosen())
}

func (c *completion) offerObjects(ctx context.Context, resource schema.GroupVersionResource, namespace string) {
	config, err := c.scope.kube.config()
	if err != nil {
		return
	}
	server, err := metadata.NewForConfig(config)
	if err != nil {
		return
	}
	if list, err := server.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for _, item := range list.Items {
			c.offer(item.Name)
		}
	}
}

// offerHosts has the hosts that objects name, even if no back end answers in time.
func offerHosts(ctx context.Context, c *completion) {
	env := &managerenv.Manager{Args: c.managerArgs, Environment: os.Getenv}
	cluster, err := c.scope.connect(env)
	if err != nil {
		return
	}
	_ = env.FindDeployments(ctx) // Without them, the manager's flags are taken to be the usual ones.
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() {
		maintenances, _ := kinds.All{}.Maintenances(ctx, cluster.kube)
		for _, m := range maintenances {
			if c.backend == "" || c.backend == m.Spec.Backend {
				c.offer(m.Spec.Host)
			}
		}
	})
	for _, b := range cluster.served.Backends() {
		if b.Cluster == nil || (c.backend != "" && c.backend != b.Name) {
			continue
		}
		asking.Go(func() {
			machines, _ := b.Machine.List(ctx, cluster.kube)
			for _, machine := range machines {
				c.offer(kinds.HostName(b.Backend, machine))
			}
		})
		asking.Go(func() {
			opened, _ := sites.Open(ctx, cluster.kube, env, []manager.Backend{b}, "")
			for _, site := range opened {
				hosts, _ := site.Hosts(ctx, driver.HostQuery{Free: true})
				for _, host := range hosts {
					c.offer(host.Name)
				}
			}
		})
	}
}
