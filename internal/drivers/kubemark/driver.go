// Package kubemark is the driver for hollow nodes. An instance is a node's identity: a Secret, in
// the backing cluster, with its certificate. The Pod or goroutine that uses it is only its power.
package kubemark

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	name = "kubemark"
	// defaultRepository is where the Kubernetes project's own Kubemark provider publishes its images.
	defaultRepository = "quay.io/cluster-api-provider-kubemark/kubemark"
)

// Backend describes Kubemark to the manager.
var Backend = Options{}.Backend()

// Options are the manager's settings for Kubemark.
type Options struct {
	// Repository holds the images, tagged with Kubernetes versions.
	Repository                     string
	AllowAnyImage, AllowHostMounts bool

	// Management reaches the management cluster with the manager's own rights.
	Management *rest.Config
	// Namespace is the only one that the manager watches, or empty.
	Namespace string
	// Nodes is nil but in tests.
	Nodes Nodes
}

func addFlags(fs *pflag.FlagSet) driver.Options {
	o := &Options{}
	fs.StringVar(&o.Repository, "kubemark-image", defaultRepository, "Repository of the kubemark images. The tag is the Machine's version.")
	fs.BoolVar(&o.AllowAnyImage, "kubemark-allow-any-image", false, "Let KubemarkMachines name images from other repositories. Anyone who can create a KubemarkMachine can then run any program in their namespace.")
	fs.BoolVar(&o.AllowHostMounts, "kubemark-allow-host-mounts", false, "Let KubemarkMachines have extraMounts. Anyone who can create a KubemarkMachine can then mount paths of the backing nodes.")
	return o
}

// Validate implements driver.Options.
func (o Options) Validate() error {
	if o.Repository == "" || repositoryOf(o.Repository) != o.Repository {
		return errors.New("--kubemark-image must be a repository without a tag or digest")
	}
	return nil
}

// InCluster returns the options with a way to the management cluster, where hollow nodes run by default.
func (o Options) InCluster(management *rest.Config, namespace string) driver.Options {
	o.Management, o.Namespace = management, namespace
	return o
}

// Backend implements driver.Options.
func (o Options) Backend() driver.Backend {
	if o.Nodes == nil {
		o.Nodes = InProcessNodes{}
	}
	return driver.Backend{
		Name: name,
		Kinds: driver.Kinds{
			Machine: &infrav1.KubemarkMachine{}, MachineList: &infrav1.KubemarkMachineList{},
			Template: &infrav1.KubemarkMachineTemplate{}, TemplateList: &infrav1.KubemarkMachineTemplateList{},
		},
		AddFlags: addFlags,
		// An API server gives a request up after a minute, and it may have waited in a proxy.
		SettleTime:       5 * time.Minute,
		ParseCredentials: o.parseCredentials,
		Builtin:          management{o},
		MachineSettings: driver.MachineSettings(func(m *infrav1.KubemarkMachine, _ infrav1.Cluster) infrav1.KubemarkMachineSettings {
			return m.Spec.KubemarkMachineSettings
		}),
		ShapeOf:        shapeOf,
		UpkeepIn:       upkeepIn,
		SetsProviderID: true,
		NodeLogs:       "read the log of its Pod, or the manager's log if it has no Pod",
		InstanceID: func(string, string) (string, error) {
			return "", errors.New("it is not a valid provider ID for a hollow node that Nodeyard created, and Nodeyard adopts no others; " +
				"replace the Machine, and delete any Pod NAME and Secret NAME-kubemark-config that another provider created for it")
		},
	}
}

// callCreate is the only call that is recorded in claims. Every other is conditional on a UID or a
// version, or makes something that goes with its owner.
const callCreate = "create-identity"

type machine = driver.TypedMachine[infrav1.KubemarkMachineSettings]

// Driver serves one backing cluster.
type Driver struct {
	options Options
	server  string
	// namespace holds the instances in a cluster that the user named. It is empty for the management
	// cluster, where each is beside its machine.
	namespace     string
	core          corev1client.CoreV1Interface
	metadata      metadata.Interface
	authorization authorizationv1client.AuthorizationV1Interface
	// unusable is why there are no clients.
	unusable error
	runners  *runners
}

func typed(m driver.Machine) machine { return driver.WithSettings[infrav1.KubemarkMachineSettings](m) }

var (
	_ driver.Driver      = &Driver{}
	_ driver.Preflighter = &Driver{}
)

// Identify implements driver.Driver. It names no user: whoever may ask for a Secret is told
// the truth about it.
func (d *Driver) Identify(context.Context) (driver.Identity, error) {
	return driver.Identity{Server: d.server}, d.unusable
}

// List implements driver.Driver. It also stops the nodes that nobody follows any more, as after
// a move, and those whose identities are gone.
func (d *Driver) List(ctx context.Context, scope driver.Scope) ([]driver.Instance, error) {
	// A claim outlasts a change of the namespace in the credentials.
	namespaces := []string{cmp.Or(d.namespace, d.options.Namespace)}
	for _, id := range scope.IDs {
		if namespace, _ := split(id); d.namespace != "" && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	before := d.runners.all()
	var instances []driver.Instance
	for _, namespace := range namespaces {
		listed, err := d.list(ctx, namespace)
		if err != nil {
			return nil, err
		}
		instances = append(instances, listed...)
	}
	if scope.All {
		for _, instance := range instances {
			if _, followed := slices.BinarySearch(scope.IDs, instance.ID); followed {
				delete(before, instance.ID)
			}
		}
		for id, orphan := range before {
			d.runners.stop(id, orphan)
		}
	}
	return instances, nil
}

func (d *Driver) list(ctx context.Context, namespace string) ([]driver.Instance, error) {
	marked := metav1.ListOptions{LabelSelector: markLabel}
	secrets, err := d.metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(namespace).List(ctx, marked)
	if err != nil {
		return nil, d.readError(err)
	}
	pods := map[string]*corev1.Pod{}
	if slices.ContainsFunc(secrets.Items, func(s metav1.PartialObjectMetadata) bool { return runtimeOf(s.ObjectMeta) == infrav1.KubemarkPod }) {
		list, err := d.core.Pods(namespace).List(ctx, marked)
		if err != nil {
			return nil, d.readError(err)
		}
		for i := range list.Items {
			pods[idOf(list.Items[i].ObjectMeta)] = &list.Items[i]
		}
	}
	instances := make([]driver.Instance, len(secrets.Items))
	for i, secret := range secrets.Items {
		instances[i] = d.instance(secret.ObjectMeta, pods[idOf(secret.ObjectMeta)])
	}
	return instances, nil
}

// An ID is the namespace and name that the Secret and the Pod share.
func idOf(object metav1.ObjectMeta) string { return object.Namespace + "/" + object.Name }

func split(id string) (namespace, name string) {
	namespace, name, _ = strings.Cut(id, "/")
	return namespace, name
}

// namespaceFor is the only one in which a machine may have something made.
func (d *Driver) namespaceFor(m machine) string {
	own, _ := split(m.Claim.Holder)
	return cmp.Or(d.namespace, own)
}

// idFor has a part of the mark, since clusters that share a backing namespace may share names.
func (d *Driver) idFor(m machine) string {
	return d.namespaceFor(m) + "/" + m.Hostname + "-" + m.Claim.Mark.Suffix()
}

// Next implements driver.Driver.
func (d *Driver) Next(ctx context.Context, request driver.Machine, goal driver.Goal) (driver.Step, error) {
	switch m := typed(request); goal {
	case driver.GoalRunning:
		return d.nextRunning(ctx, m)
	case driver.GoalGone:
		return d.nextGone(ctx, m)
	case driver.GoalOff:
		return d.nextPower(ctx, m, driver.PowerOff)
	case driver.GoalOn:
		return d.nextPower(ctx, m, driver.PowerOn)
	case driver.GoalMaintained:
		return d.nextMaintained(ctx, m)
	default:
		return driver.Observe(ctx, d, request)
	}
}
