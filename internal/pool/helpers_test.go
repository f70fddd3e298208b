package pool_test

import (
	"fmt"
	"slices"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

var errCloudDown = pool.Problemf(poolv1.CloudUnreachableReason, "the cloud is down")

// onAWS is cluster c, in whose region the cloud offers the zones a, b and c.
func onAWS(t *testing.T) *planrig.Rig {
	t.Helper()
	r := planrig.New(t, configv1.AWSPlatformType, "c", "us-east-1")
	r.Answer.Zones = []string{"a", "b", "c"}
	return r
}

// awsPool takes its zones, and further fields of the spec.
func awsPool(r *planrig.Rig, name, zones, spec string) *poolv1.RemoteMachinePool {
	r.Helper()
	return r.Pool(name, "platform: {aws: {type: large, rootVolume: {size: 1, type: gp3}, zones: ["+zones+"]}}, "+spec)
}

func awsSpec(zone string) string {
	return "{kind: AWSMachineProviderConfig, instanceType: large, placement: {availabilityZone: " + zone + "}}"
}

func wantReplicas(r *planrig.Rig, want ...int32) {
	r.Helper()
	var got []int32
	for _, set := range planrig.All[*machinev1.MachineSet](r) {
		got = append(got, *set.Spec.Replicas)
	}
	if !slices.Equal(got, want) {
		r.Errorf("the sets, oldest first, have %v replicas, want %v", got, want)
	}
}

func wantPrinted[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func deleted(p *poolv1.RemoteMachinePool) *poolv1.RemoteMachinePool {
	p.DeletionTimestamp = new(metav1.Now())
	return p
}
