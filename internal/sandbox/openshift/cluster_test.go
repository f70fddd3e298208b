package openshift

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

// patience is far above what any wait takes, so that a slow machine fails no test.
const patience = 3 * time.Minute

// admin is a test's hold on a cluster.
type admin struct {
	*testing.T
	cluster *Cluster
	kube    client.WithWatch
}

func TestAClustersLife(t *testing.T) {
	if testing.Short() {
		t.Skip("this starts a control plane")
	}
	set, err := programs.Ensure(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	options := Options{Programs: set, Dir: t.TempDir(), LogDir: t.TempDir(), Description: AWS, Speed: 500}
	a := start(t, options)
	for _, step := range []struct {
		name string
		run  func(admin)
	}{
		{"it is installed, and then at rest", admin.installed},
		{"the pools' account has its rights and no others", admin.leastRights},
		{"the selector is immutable and matches the template", admin.selectorRules},
		{"only new Machines take the template, and a bad one fails", admin.newMachinesFail},
		{"foreground deletion waits for the Machines", admin.foregroundDeletion},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(admin{t, a.cluster, a.kube}) }) {
			return
		}
	}

	kubeconfig, err := Kubeconfig(a.cluster.PoolConfig())
	a.must(err)
	a.cluster.Stop()
	options.Port = a.cluster.Port()
	a = start(t, options)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	a.must(err)
	var sets machinev1.MachineSetList
	if err := a.as(config).List(t.Context(), &sets, client.InNamespace(Namespace)); err != nil || len(sets.Items) != len(AWS.Zones)-1 {
		t.Errorf("after a restart the old kubeconfig finds %d sets, %v", len(sets.Items), err)
	}

	for _, d := range []Description{Azure, GCP, OldGCP} {
		a.must(Seed(t.Context(), a.cluster.AdminConfig(), d))
		a.awaitInstalled(d)
	}
}

func start(t *testing.T, options Options) admin {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cluster, err := Start(ctx, options)
	a := admin{T: t, cluster: cluster}
	a.must(err)
	t.Cleanup(cluster.Stop)
	a.kube = a.as(cluster.AdminConfig())
	return a
}

func (a admin) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a admin) as(config *rest.Config) client.WithWatch {
	a.Helper()
	kube, err := NewClient(config)
	a.must(err)
	return kube
}

func (a admin) await(what string, holds func() bool) {
	a.Helper()
	if wait.PollUntilContextTimeout(a.Context(), pollInterval, patience, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		a.Fatalf("waited in vain for %s", what)
	}
}

func (a admin) machines(labels client.MatchingLabels, phase string) []machinev1.Machine {
	a.Helper()
	var list machinev1.MachineList
	a.must(a.kube.List(a.Context(), &list, labels))
	return slices.DeleteFunc(list.Items, func(m machinev1.Machine) bool { return phase != "" && ptr.Deref(m.Status.Phase, "") != phase })
}

func (a admin) set(name string) *machinev1.MachineSet {
	a.Helper()
	set := &machinev1.MachineSet{}
	a.must(a.kube.Get(a.Context(), client.ObjectKey{Namespace: Namespace, Name: name}, set))
	return set
}

func (a admin) patch(object client.Object, patch string) error {
	return a.kube.Patch(a.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (a admin) awaitInstalled(d Description) {
	a.Helper()
	a.await("the Machines of "+d.Name, func() bool {
		return len(a.machines(nil, "")) == 6 && len(a.machines(client.MatchingLabels{machinev1.MachineClusterIDLabel: d.InfrastructureName}, machinev1.PhaseRunning)) == 6 &&
			!slices.ContainsFunc(d.Zones, func(zone string) bool { return a.set(d.WorkerSetName(zone)).Status.ReadyReplicas != 1 })
	})
	var infrastructure unstructured.Unstructured
	infrastructure.SetGroupVersionKind(infrastructureKind)
	a.must(a.as(a.cluster.PoolConfig()).Get(a.Context(), client.ObjectKey{Name: "cluster"}, &infrastructure))
	name, _, _ := unstructured.NestedString(infrastructure.Object, "status", "infrastructureName")
	cloud, _, _ := unstructured.NestedMap(infrastructure.Object, "status", "platformStatus", strings.ToLower(d.platform.name()))
	if name != d.InfrastructureName || len(cloud) == 0 {
		a.Errorf("the Infrastructure's status is %v", infrastructure.Object["status"])
	}
}

func (a admin) installed() {
	a.awaitInstalled(AWS)
	// A reconcile that writes nothing is woken by nothing, and so lasts until its deadline.
	api := &machineAPI{admin: readOnly{a.kube}, speed: 1}
	ctx, cancel := context.WithTimeout(a.Context(), 3*time.Second)
	defer cancel()
	if err := api.pass(ctx); err != nil || ctx.Err() == nil {
		a.Errorf("a pass at rest ended with %v", err)
	}
}

// readOnly fails the writes that the machine API makes.
type readOnly struct{ client.WithWatch }

var errWrite = errors.New("a write")

func (readOnly) Create(context.Context, client.Object, ...client.CreateOption) error { return errWrite }
func (readOnly) Update(context.Context, client.Object, ...client.UpdateOption) error { return errWrite }
func (readOnly) Delete(context.Context, client.Object, ...client.DeleteOption) error { return errWrite }
func (readOnly) Status() client.SubResourceWriter                                    { panic(errWrite) }

func (a admin) leastRights() {
	secret := &corev1.Secret{}
	key := client.ObjectKey{Namespace: Namespace, Name: "nodeyard-pools-token"}
	a.await("the account's token", func() bool { return a.kube.Get(a.Context(), key, secret) == nil && len(secret.Data["token"]) > 0 })
	issued := a.cluster.PoolConfig()
	issued.BearerToken = string(secret.Data["token"])
	for _, config := range []*rest.Config{a.cluster.PoolConfig(), issued} {
		pool := a.as(config)
		a.must(pool.List(a.Context(), &machinev1.MachineList{}, client.InNamespace(Namespace)))
		for what, err := range map[string]error{
			"reading a Secret":       pool.Get(a.Context(), key, &corev1.Secret{}),
			"deleting a Machine":     pool.Delete(a.Context(), AWS.master(0, AWS.Zones[0])),
			"listing sets elsewhere": pool.List(a.Context(), &machinev1.MachineSetList{}),
		} {
			if !apierrors.IsForbidden(err) {
				a.Errorf("%s: got %v", what, err)
			}
		}
	}
}

func (a admin) selectorRules() {
	for patch, says := range map[string]string{
		`{"spec":{"selector":{"matchLabels":{"` + roleLabel + `":"worker"}}}}`:       "selector is immutable",
		`{"spec":{"template":{"metadata":{"labels":{"` + setLabel + `":"other"}}}}}`: "does not match template",
	} {
		if err := a.patch(AWS.workerSet(AWS.Zones[0]), patch); err == nil || !strings.Contains(err.Error(), says) {
			a.Errorf("%s: got %v, want %q", patch, err, says)
		}
	}
	for operator, matches := range map[metav1.LabelSelectorOperator]bool{metav1.LabelSelectorOpIn: true, metav1.LabelSelectorOpNotIn: false} {
		set := AWS.workerSet("us-east-1d")
		set.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: roleLabel, Operator: operator, Values: []string{"worker"}}}
		if err := a.kube.Create(a.Context(), set, client.DryRunAll); (err == nil) != matches {
			a.Errorf("the role %s worker: got %v", operator, err)
		}
	}
}

func (a admin) newMachinesFail() {
	set := AWS.workerSet(AWS.Zones[0])
	own := client.MatchingLabels{setLabel: set.Name}
	first := a.machines(own, machinev1.PhaseRunning)[0]
	a.must(a.patch(set, `{"spec":{"replicas":2,"template":{"spec":{"providerSpec":{"value":{"instanceType":"no-such.large"}}}}}}`))
	a.await("a failed Machine", func() bool {
		return len(a.machines(own, machinev1.PhaseFailed)) == 1 && a.set(set.Name).Status.Replicas == 2
	})
	failed := a.machines(own, machinev1.PhaseFailed)[0].Status
	if *failed.ErrorReason != machinev1.InvalidConfigurationMachineError || !strings.Contains(*failed.ErrorMessage, "no-such.large") || a.set(set.Name).Status.ReadyReplicas != 1 {
		a.Errorf("the Machine has %s: %s, and its set %+v", *failed.ErrorReason, *failed.ErrorMessage, a.set(set.Name).Status)
	}
	a.must(a.patch(set, `{"spec":{"replicas":1}}`))
	a.await("one Machine to go", func() bool { return len(a.machines(own, "")) == 1 })
	if left := a.machines(own, "")[0]; left.UID != first.UID || left.ResourceVersion != first.ResourceVersion {
		a.Errorf("the running Machine was changed or replaced: %+v", left)
	}
}

func (a admin) foregroundDeletion() {
	set := AWS.workerSet(AWS.Zones[1])
	own := client.MatchingLabels{setLabel: set.Name}
	machine := &a.machines(own, "")[0]
	a.must(a.patch(machine, `{"spec":{"lifecycleHooks":{"preDrain":[{"name":"Hold","owner":"test"}]}}}`))
	a.must(a.kube.Delete(a.Context(), set, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	a.await("the Machine to be Deleting", func() bool { return len(a.machines(own, machinev1.PhaseDeleting)) == 1 })
	if a.set(set.Name).DeletionTimestamp.IsZero() || len(a.machines(own, "")) != 1 {
		a.Errorf("the set is not terminating, or has replaced its Machine")
	}
	a.must(a.patch(machine, `{"spec":{"lifecycleHooks":null}}`))
	a.await("the set to go", func() bool {
		return apierrors.IsNotFound(a.kube.Get(a.Context(), client.ObjectKeyFromObject(set), set))
	})
	if left := a.machines(own, ""); len(left) > 0 {
		a.Errorf("%d Machines outlive their set", len(left))
	}
}
