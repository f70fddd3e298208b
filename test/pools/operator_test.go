package pools_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

const (
	// patience is far above what any wait takes. It is below the manager's sync period, so what
	// happens within it was woken by a watch.
	patience     = 3 * time.Minute
	pollInterval = 25 * time.Millisecond
)

type simulatedCloud interface {
	http.Handler
	Calls() int
	SetDown(bool)
	Violations() []string
	SecretData(baseURL string, ca []byte) map[string]string
}

// operator has a namespace on the hub with a manager of its own, and the Secrets kubeconfig and credentials.
type operator struct {
	testing.TB
	namespace string
	hub       client.WithWatch
	manager   *process.Process
	metrics   int

	description openshift.Description
	cluster     *openshift.Cluster
	remote      client.WithWatch
	front       *front
	cloud       simulatedCloud
	// platform is that of a pool that lists no zones, with a %s for further fields.
	platform string
}

var namespaces atomic.Int64

// onHub has only the namespace.
func onHub(tb testing.TB) *operator {
	tb.Helper()
	o := &operator{TB: tb, namespace: fmt.Sprint("n", namespaces.Add(1)), hub: shared.admin}
	o.must(o.hub.Create(tb.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: o.namespace}}))
	return o
}

func newOperator(tb testing.TB, description openshift.Description, flags ...string) *operator {
	tb.Helper()
	o := onHub(tb)
	var err error
	o.description = description
	o.cluster, err = shared.remote(tb.Context(), description)
	o.must(err)
	o.remote, err = newClient(o.cluster.AdminConfig())
	o.must(err)
	o.front = o.newFront(o.cluster)
	o.secret("kubeconfig", map[string]string{"kubeconfig": o.front.kubeconfig})

	switch description.Name {
	case openshift.AWS.Name:
		o.cloud, o.platform = cloud.NewAWS(), "{aws: {type: m6i.large, rootVolume: {size: 100, type: gp3}, %s}}"
	case openshift.Azure.Name:
		o.cloud, o.platform = cloud.NewAzure(), "{azure: {type: Standard_D4s_v3, osDisk: {diskSizeGB: 128}, %s}}"
	default:
		o.cloud, o.platform = cloud.NewGCP(), "{gcp: {type: n2-standard-4, %s}}"
	}
	server, ca := serveTLS(o, o.cloud)
	o.secret("credentials", o.cloud.SecretData(server.URL, ca))
	o.startManager(flags)
	return o
}

func (o *operator) startManager(flags []string) {
	o.Helper()
	o.must(shared.ports.Assign(&o.metrics))
	o.manager = process.Start(process.Spec{
		Name: o.namespace, Path: os.Args[0], LogDir: shared.dir, Env: []string{commandVariable + "=true"}, Grace: patience,
		Args: append([]string{
			"manager", "--backends=pools", "--kubeconfig=" + shared.managerKubeconfig, "--namespace=" + o.namespace,
			"--health-addr=0", "--insecure-diagnostics", "--diagnostics-address=" + process.Loopback(o.metrics), "-v=4",
		}, flags...),
	})
	o.Cleanup(func() {
		log, err := os.ReadFile(filepath.Join(shared.dir, o.namespace+".log"))
		o.manager.Stop()
		o.must(err)
		for what, sign := range map[string]string{"a token": o.cluster.PoolConfig().BearerToken, "a panic": "panic", "an error": "Reconciler error", "a data race": "DATA RACE"} {
			if strings.Contains(string(log), sign) {
				o.Errorf("%s.log has %s", o.namespace, what)
			}
		}
		for _, violation := range o.cloud.Violations() {
			o.Error(violation)
		}
	})
}

func (o *operator) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *operator) await(what string, holds func() bool) {
	o.Helper()
	if wait.PollUntilContextTimeout(o.Context(), pollInterval, patience, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		var pools poolv1.RemoteMachinePoolList
		o.must(o.hub.List(o.Context(), &pools, client.InNamespace(o.namespace)))
		state, _ := yaml.Marshal(pools.Items[:min(len(pools.Items), 2)])
		o.Fatalf("waited in vain for %s\n%s", what, state)
	}
}

func (o *operator) wantText(text string, parts ...string) {
	o.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.Errorf("%q lacks %q", text, part)
		}
	}
}

func (o *operator) secret(name string, data map[string]string) {
	o.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: name}}
	_, err := controllerutil.CreateOrPatch(o.Context(), o.hub, secret, func() error {
		secret.Data, secret.StringData = nil, data
		return nil
	})
	o.must(err)
}

// manifest takes fields of the platform and of the spec, in flow style. Pools share their clusters
// with other tests, so spec.name has the namespace in it unless the spec has a name.
func (o *operator) manifest(name, platform, spec string) string {
	if !strings.Contains(spec, "clusterDeploymentRef") && !strings.Contains(spec, "cluster:") {
		spec = "cluster: {kubeconfigSecretRef: {name: kubeconfig}, credentialsSecretRef: {name: credentials}}, " + spec
	}
	if !strings.Contains(spec, ", name: ") {
		spec = "name: " + o.specName(name) + ", " + spec
	}
	return fmt.Sprintf("apiVersion: nodeyard.io/v1beta1\nkind: RemoteMachinePool\nmetadata: {name: %s}\nspec: {platform: %s, %s}\n", name, fmt.Sprintf(o.platform, platform), spec)
}

func (o *operator) specName(name string) string { return name + "-" + o.namespace }

func (o *operator) apply(name, platform, spec string) {
	o.Helper()
	o.must(apply(o.Context(), o.hub, o.namespace, o.manifest(name, platform, spec)))
}

func (o *operator) ref(name string) *poolv1.RemoteMachinePool {
	return &poolv1.RemoteMachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: name}}
}

func (o *operator) pool(name string) *poolv1.RemoteMachinePool {
	o.Helper()
	p := o.ref(name)
	o.must(o.hub.Get(o.Context(), client.ObjectKeyFromObject(p), p))
	return p
}

func mergePatch(text string) client.Patch {
	patch, _ := yaml.YAMLToJSON([]byte(text)) // The API server refuses an empty one.
	return client.RawPatch(types.MergePatchType, patch)
}

func (o *operator) patch(kube client.Client, object client.Object, patch string) {
	o.Helper()
	o.must(kube.Patch(o.Context(), object, mergePatch(patch)))
}

func (o *operator) scale(name string, replicas int) {
	o.Helper()
	o.must(o.hub.SubResource("scale").Patch(o.Context(), o.ref(name), mergePatch(fmt.Sprintf("spec: {replicas: %d}", replicas)), client.WithSubResourceBody(&autoscalingv1.Scale{})))
}

// awaitCondition waits for a reason that is about the present spec, and returns its message.
func (o *operator) awaitCondition(name, conditionType, reason string) (message string) {
	o.Helper()
	o.await(fmt.Sprintf("%s of %s to be %s", conditionType, name, reason), func() bool {
		p := o.pool(name)
		condition := cmp.Or(conditions.Get(p, conditionType), &metav1.Condition{})
		message = condition.Message
		return condition.Reason == reason && condition.ObservedGeneration == p.Generation
	})
	return message
}

func (o *operator) awaitReason(name, reason string) string {
	o.Helper()
	return o.awaitCondition(name, poolv1.ReadyCondition, reason)
}

func (o *operator) awaitReady(name string, replicas ...int32) {
	o.Helper()
	o.awaitReason(name, poolv1.ReadyReason)
	o.wantReplicas(name, replicas...)
}

// awaitSets is for a pool that can be Ready while an emptied set is still going.
func (o *operator) awaitSets(name string, replicas ...int32) {
	o.Helper()
	o.await(fmt.Sprint("sets of ", replicas), func() bool { return slices.Equal(o.replicas(name), replicas) })
	o.awaitReason(name, poolv1.ReadyReason)
}

func (o *operator) awaitGone(kube client.Client, object client.Object) {
	o.Helper()
	o.await(object.GetName()+" to be gone", func() bool {
		return apierrors.IsNotFound(kube.Get(o.Context(), client.ObjectKeyFromObject(object), object))
	})
}

func (o *operator) delete(name string) {
	o.Helper()
	o.must(o.hub.Delete(o.Context(), o.ref(name)))
	o.awaitGone(o.hub, o.ref(name))
}

// labelled fills a list with what has a pool's label in the cluster.
func (o *operator) labelled(list client.ObjectList, specName string) int {
	o.Helper()
	o.must(o.remote.List(o.Context(), list, client.MatchingLabels{poolv1.PoolLabel: specName}))
	return meta.LenList(list)
}

func (o *operator) sets(name string) []machinev1.MachineSet {
	o.Helper()
	var list machinev1.MachineSetList
	o.labelled(&list, o.specName(name))
	return list.Items
}

func (o *operator) replicas(name string) (replicas []int32) {
	o.Helper()
	for _, set := range o.sets(name) {
		replicas = append(replicas, *set.Spec.Replicas)
	}
	return replicas
}

func (o *operator) wantReplicas(name string, want ...int32) {
	o.Helper()
	if got := o.replicas(name); !slices.Equal(got, want) {
		o.Errorf("the sets of %s have %v replicas, want %v", name, got, want)
	}
}

func (o *operator) machines(set string) []machinev1.Machine {
	o.Helper()
	var list machinev1.MachineList
	o.must(o.remote.List(o.Context(), &list, client.MatchingLabels{pool.SetLabel: set}))
	return list.Items
}

// metric sums the manager's samples that have all the texts. It is zero while the manager starts.
func (o *operator) metric(texts ...string) (sum float64) {
	response, err := http.Get("http://" + process.Loopback(o.metrics) + "/metrics")
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	for line := range strings.Lines(string(body)) {
		if line[0] != '#' && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			sum += value
		}
	}
	return sum
}

// awaitPasses has the manager look at a pool several times, by way of a Secret that it refers to.
func (o *operator) awaitPasses() {
	o.Helper()
	passes := func() float64 { return o.metric("controller_runtime_reconcile_total", `"remotemachinepool"`) }
	for range 3 {
		before := passes()
		o.patch(o.hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: "credentials"}}, fmt.Sprintf("metadata: {labels: {poke: p%d}}", namespaces.Add(1)))
		o.await("a pass", func() bool { return passes() > before && o.metric("controller_runtime_active_workers") == 0 })
	}
}
