package pools_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
)

func TestOfTwoPoolsWithOneNameOneWaits(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("first", oneZone, "replicas: 0")
	o.awaitReady("first", 0)
	// Neither can see the other's sets through the watches.
	thaw := o.front.freeze()
	name := "replicas: 0, name: " + o.specName("same")
	o.apply("a", oneZone, name)
	o.apply("b", "zones: [us-east-1b]", name)
	var winner, loser string
	o.await("one to win", func() bool {
		for _, pair := range [][2]string{{"a", "b"}, {"b", "a"}} {
			if winner, loser = pair[0], pair[1]; conditions.GetReason(o.pool(loser), poolv1.ReadyCondition) == poolv1.NameTakenReason {
				return true
			}
		}
		return false
	})
	o.wantText(o.awaitReason(loser, poolv1.NameTakenReason), o.namespace+"/"+winner)
	o.wantReplicas("same", 0)

	thaw()
	o.delete(winner)
	o.awaitReason(loser, poolv1.ReadyReason)
	o.wantReplicas("same", 0)
}

const gcpZone = "zones: [europe-west1-b]"

// holders returns the owner of each character, and fails the test if one has two or a set is named for another's.
func (o *operator) holders() map[string]string {
	o.Helper()
	var leases coordinationv1.LeaseList
	o.must(o.remote.List(o.Context(), &leases, client.HasLabels{poolv1.PoolLabel}))
	characters := map[string]string{}
	for _, lease := range leases.Items {
		holder, character := *lease.Spec.HolderIdentity, strings.TrimPrefix(lease.Name, "nodeyard-pool-name-")
		if characters[holder] != "" {
			o.Errorf("%s holds %s and %s", holder, characters[holder], character)
		}
		characters[holder] = character
		var sets machinev1.MachineSetList
		o.labelled(&sets, lease.Labels[poolv1.PoolLabel])
		for _, set := range sets.Items {
			if set.Name != o.description.InfrastructureName+"-"+character+"-b" {
				o.Errorf("%s holds %s, and has the set %s", holder, character, set.Name)
			}
		}
	}
	return characters
}

// The tests of the old cluster are one, since they share its characters.
func TestNameLeases(t *testing.T) {
	t.Parallel()
	o, other := newOperator(t, openshift.OldGCP), newOperator(t, openshift.OldGCP)

	// The manager dies with its lease made and unheard of, and the status is lost.
	var once sync.Once
	o.front.set(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/leases") {
			once.Do(func() {
				cluster.ServeHTTP(httptest.NewRecorder(), r)
				o.manager.Kill()
				if err := o.hub.Status().Patch(t.Context(), o.ref("crashed"), mergePatch("status: null")); err != nil {
					t.Error(err)
				}
				panic(http.ErrAbortHandler)
			})
		}
		cluster.ServeHTTP(w, r)
	})
	o.apply("crashed", gcpZone, "replicas: 0")
	o.awaitReady("crashed", 0)
	other.apply("second", gcpZone, "replicas: 0")
	other.awaitReady("second", 0)
	if _, exits := o.manager.State(); exits != 1 || len(o.holders()) != 2 {
		t.Fatalf("after %d crashes the holders are %v", exits, o.holders())
	}

	// Two managers, whose watches show them nothing, want the same characters in the same order.
	const each = 16
	thaw, thawOther := o.front.freeze(), other.front.freeze()
	for i := range each {
		o.apply(fmt.Sprint("p", i), gcpZone, "replicas: 0")
		other.apply(fmt.Sprint("p", i), gcpZone, "replicas: 0")
	}
	for i := range each {
		o.awaitReady(fmt.Sprint("p", i), 0)
		other.awaitReady(fmt.Sprint("p", i), 0)
	}
	thaw()
	thawOther()
	holders := o.holders()
	if len(holders) != 2+2*each {
		t.Fatalf("the holders are %v", holders)
	}

	o.apply("late", gcpZone, "replicas: 1")
	o.awaitReason("late", poolv1.OutOfMachinePoolNamesReason)
	other.delete("p3")
	o.awaitReady("late", 1)
	if got, freed := o.pool("late").Status.NameCharacter, holders[other.namespace+"/p3"]; got != freed || o.holders()[o.namespace+"/late"] != freed {
		t.Errorf("the waiting pool got %q, and %q was freed", got, freed)
	}
	for _, user := range []*operator{o, other} {
		user.must(user.hub.DeleteAllOf(t.Context(), &poolv1.RemoteMachinePool{}, client.InNamespace(user.namespace)))
	}
	o.await("the leases to go with their pools", func() bool { return len(o.holders()) == 0 })
}
