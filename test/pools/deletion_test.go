package pools_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

func TestDeletionWaitsForTheMachinesAndKeepsItsSecret(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", oneZone, "replicas: 1")
	o.awaitReady("p", 1)
	set := o.sets("p")[0].Name
	machine := &o.machines(set)[0]
	o.patch(o.remote, machine, "metadata: {finalizers: [machine.machine.openshift.io, test/draining]}")

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: "kubeconfig"}}
	o.await("the Secret's finalizer", func() bool {
		o.must(o.hub.Get(t.Context(), client.ObjectKeyFromObject(secret), secret))
		return len(secret.Finalizers) > 0
	})
	o.must(o.hub.Delete(t.Context(), secret))
	o.must(o.hub.Delete(t.Context(), o.ref("p")))
	o.wantText(o.awaitReason("p", poolv1.DeletingReason), set)
	o.await("the Machine's deletion", func() bool { return o.machines(set)[0].DeletionTimestamp != nil })
	o.awaitPasses()
	o.wantText(o.awaitReason("p", poolv1.DeletingReason), set)

	o.patch(o.remote, machine, "metadata: {finalizers: null}")
	o.awaitGone(o.hub, o.ref("p"))
	o.wantReplicas("p")
	o.awaitGone(o.hub, secret)
}

func TestAPoolCanLeaveItsSetsInAClusterThatCannotBeReached(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("abandoned", oneZone, "replicas: 1")
	o.apply("orphaning", oneZone, "replicas: 0, deletionPolicy: Orphan")
	o.awaitReady("abandoned", 1)
	o.awaitReady("orphaning", 0)
	writes := o.front.writes.Load()
	o.front.cut()
	o.awaitReason("orphaning", poolv1.ClusterUnreachableReason)
	o.delete("orphaning")
	o.patch(o.hub, o.ref("abandoned"), "metadata: {annotations: {"+poolv1.AbandonAnnotation+": 'true'}}")
	o.delete("abandoned")

	// As after a restore of the hub.
	o.front.set(nil)
	o.apply("abandoned", oneZone, "replicas: 1")
	o.awaitReady("abandoned", 1)
	if o.wantReplicas("orphaning", 0); o.front.writes.Load() != writes {
		t.Error("the cluster was written to")
	}
}

func TestAPausedPoolIsLeftAlone(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", oneZone, "replicas: 0")
	o.awaitReady("p", 0)
	o.patch(o.hub, o.ref("p"), "{metadata: {annotations: {cluster.x-k8s.io/paused: ''}}, spec: {replicas: 1}}")
	o.awaitCondition("p", poolv1.PausedCondition, poolv1.PausedReason)
	o.must(o.hub.Delete(t.Context(), o.ref("p")))
	o.awaitCondition("p", poolv1.PausedCondition, poolv1.PausedReason)
	o.wantReplicas("p", 0)

	o.patch(o.hub, o.ref("p"), "metadata: {annotations: {cluster.x-k8s.io/paused: null}}")
	o.awaitGone(o.hub, o.ref("p"))
	o.wantReplicas("p")
}

func TestAStaleViewLeaksNoSet(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("first", oneZone, "replicas: 0")
	o.awaitReady("first", 0)
	o.front.freeze()
	o.apply("p", oneZone, "replicas: 0")
	o.awaitReady("p", 0)
	// The watches have yet to show that the pool has a set.
	o.delete("p")
	o.wantReplicas("p")
}
