package pools_test

import (
	"encoding/json"
	"fmt"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

// adminsSet is a copy of the installer's in the first zone, with a Machine.
func (o *operator) adminsSet() *machinev1.MachineSet {
	o.Helper()
	workers, name := &machinev1.MachineSet{}, o.specName("admins")
	o.must(o.remote.Get(o.Context(), client.ObjectKey{Namespace: pool.Namespace, Name: o.description.WorkerSetName(o.description.Zones[0])}, workers))
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: pool.Namespace, Name: name}, Spec: workers.Spec}
	set.Spec.Selector.MatchLabels[pool.SetLabel], set.Spec.Template.Labels[pool.SetLabel] = name, name
	o.must(o.remote.Create(o.Context(), set))
	o.await("the admin's Machine", func() bool { return len(o.machines(name)) == 1 })
	return set
}

// forgetOrigins leaves the marks as the first release wrote them.
func (o *operator) forgetOrigins(name string) {
	o.Helper()
	for _, set := range o.sets(name) {
		var mark struct {
			Owner string `json:"owner"`
			Pool  string `json:"pool"`
			Seal  string `json:"seal"`
			Zone  string `json:"zone"`
		}
		o.must(json.Unmarshal([]byte(set.Annotations[poolv1.MarkAnnotation]), &mark))
		text, err := json.Marshal(mark)
		o.must(err)
		o.patch(o.remote, &set, fmt.Sprintf("metadata: {annotations: {%s: %q}}", poolv1.MarkAnnotation, text))
	}
}

func TestDeletionTakesTheSetsThatThePoolMadeAndLeavesTheAdopted(t *testing.T) {
	for name, forget := range map[string]bool{"by their marks": false, "by the cluster's record": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOperator(t, openshift.AWS)
			const zones = "zones: [us-east-1a, us-east-1b]"
			// The set is younger than the pool, so its age tells nothing.
			o.apply("p", zones, "replicas: 2, adoptMachineSets: ["+o.specName("admins")+"]")
			o.awaitReason("p", poolv1.AdoptionRefusedReason)
			admins := o.adminsSet()
			machine := o.machines(admins.Name)[0]
			o.awaitReady("p", 1, 1)
			o.apply("p", zones, "replicas: 2")
			o.awaitReady("p", 1, 1)
			sets := o.sets("p")

			writes := o.front.writes.Load()
			if forget {
				o.forgetOrigins("p")
			}
			if o.awaitPasses(); o.front.writes.Load() != writes {
				t.Error("the cluster was written to")
			}

			o.delete("p")
			for _, set := range sets {
				err := o.remote.Get(t.Context(), client.ObjectKeyFromObject(&set), &set)
				if stays := err == nil && set.DeletionTimestamp == nil; stays != (set.Name == admins.Name) {
					t.Errorf("MachineSet %s stays: %t (%v)", set.Name, stays, err)
				}
			}
			if left := o.machines(admins.Name); len(o.sets("p")) > 0 || len(left) != 1 || left[0].UID != machine.UID || left[0].DeletionTimestamp != nil {
				t.Errorf("%d sets have the pool's label, and the admin's has the Machines %+v", len(o.sets("p")), left)
			}
		})
	}
}

func TestAnOverrideCannotTakeAKubeconfigOffTLS(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	deployment := o.deploy(t, "", "installed: true, controlPlaneConfig: {apiURLOverride: 'http://"+o.front.Listener.Addr().String()+"'}")
	o.must(o.hub.Status().Patch(t.Context(), deployment, mergePatch("status: {conditions: [{type: ActiveAPIURLOverride, status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z'}]}")))
	o.apply("p", "", "clusterDeploymentRef: {name: demo}")
	o.wantText(o.awaitReason("p", poolv1.ClusterDeploymentNotReadyReason), "start it with https://")
}
