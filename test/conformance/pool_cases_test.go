package conformance_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
	"github.com/nodeyard/nodeyard/internal/pool/offline"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/test/support/planrig"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

type poolCase struct {
	ID       string    `json:"id"`
	Origin   string    `json:"origin"`
	Input    poolInput `json:"input"`
	Expected struct {
		Error       string        `json:"error"`
		MachineSets []expectedSet `json:"machineSets"`
		Deleted     []string      `json:"deleted"`
	} `json:"expected"`
}

type poolInput struct {
	Platform    string              `json:"platform"`
	InfraID     string              `json:"infraID"`
	Region      string              `json:"region"`
	Pool        string              `json:"pool"`
	Zones       []string            `json:"zones"`
	CloudZones  []string            `json:"cloudZones"`
	Replicas    *int32              `json:"replicas"`
	Autoscaling *poolv1.Autoscaling `json:"autoscaling"`
	LeaseChar   string              `json:"leaseChar"`
	Existing    []expectedSet       `json:"existing"`
}

type expectedSet struct {
	Name              string `json:"name"`
	Zone              string `json:"zone"`
	Replicas          int32  `json:"replicas"`
	MinReplicas       int32  `json:"minReplicas"`
	MaxReplicas       int32  `json:"maxReplicas"`
	MachineAutoscaler bool   `json:"machineAutoscaler"`
}

var poolPlatforms = map[string]struct {
	name     configv1.PlatformType
	settings string
}{
	"aws":   {configv1.AWSPlatformType, "rootVolume: {size: 1, type: gp3}"},
	"azure": {configv1.AzurePlatformType, "osDisk: {diskSizeGB: 1}"},
	"gcp":   {configv1.GCPPlatformType, "osDisk: {}"},
}

func TestHivesCases(t *testing.T) {
	var file struct {
		Cases []poolCase `json:"cases"`
	}
	// A field that this test did not know would go unchecked.
	if unknown, err := strictjson.UnmarshalStrict(reference.Read(t, "openshift/pool-cases.json"), &file); err != nil || len(unknown) > 0 || len(file.Cases) == 0 {
		t.Fatalf("%d cases: %v %v", len(file.Cases), err, unknown)
	}
	for _, c := range file.Cases {
		t.Run(c.ID, c.run)
	}
	t.Logf("%d cases", len(file.Cases))
}

func (in poolInput) admit(t *testing.T) (*poolv1.RemoteMachinePool, error) {
	t.Helper()
	flow := func(value any) []byte {
		text, _ := json.Marshal(value)
		return text
	}
	return offline.ReadPool(t.Context(), manifest.File{Content: fmt.Appendf(nil, `
apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata: {name: pool}
spec: {clusterDeploymentRef: {name: c}, name: %s, replicas: %s, autoscaling: %s, platform: {%s: {type: t, zones: %s, %s}}}`,
		in.Pool, flow(in.Replicas), flow(in.Autoscaling), in.Platform, flow(in.Zones), poolPlatforms[in.Platform].settings)}, "hub")
}

func (c poolCase) run(t *testing.T) {
	in := c.Input
	p, err := in.admit(t)
	if (err != nil) != (c.Expected.Error == "invalid-spec") {
		t.Fatalf("admission says %v, want %q", err, c.Expected.Error)
	} else if err != nil {
		return
	}
	r := planrig.New(t, poolPlatforms[in.Platform].name, in.InfraID, in.Region)
	r.Answer.Zones = slices.Concat(in.CloudZones, in.Zones)
	// Hive deletes a set that it did not make, and a pool does so only if told.
	p.Spec.DeletionPolicy = poolv1.DeleteSets
	in.prepare(r, p)

	plan := r.Sync(p)
	if got, want := cmp.Or(pool.Join(plan.Obstacles), &pool.Problem{}), map[string]string{"no-zones": poolv1.NoZonesReason}[c.Expected.Error]; got.Reason != want {
		t.Fatalf("the obstacle is %+v, want %q", *got, want)
	}
	var got []expectedSet
	for _, object := range plan.Objects {
		if set, ok := object.(*machinev1.MachineSet); ok {
			got = append(got, describeSet(r, r.Set(set.Name)))
		}
	}
	if !slices.Equal(got, c.Expected.MachineSets) || len(planrig.All[*machinev1.MachineSet](r)) != len(got) {
		t.Errorf("the sets are\n%+v, want\n%+v", got, c.Expected.MachineSets)
	}
	var deleted []string
	for _, change := range plan.Changes {
		if _, isSet := change.Before.(*machinev1.MachineSet); isSet && change.Verb() == pool.Delete {
			deleted = append(deleted, change.Before.GetName())
		}
	}
	if !slices.Equal(deleted, c.Expected.Deleted) {
		t.Errorf("%v were deleted, want %v", deleted, c.Expected.Deleted)
	}
}

// prepare gives the pool the lease and the sets that the case starts with. It comes by the sets as
// a user's would: by adopting them, with other zones and bounds.
func (in poolInput) prepare(r *planrig.Rig, p *poolv1.RemoteMachinePool) {
	if in.LeaseChar != "" {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "nodeyard-pool-name-" + in.LeaseChar}}
		r.Site(p).Mark(lease)
		r.Add(lease)
	}
	if len(in.Existing) == 0 {
		return
	}
	earlier := p.DeepCopy()
	earlier.Spec.Replicas, earlier.Spec.Autoscaling, earlier.Spec.Platform.AWS.Zones = nil, &poolv1.Autoscaling{MaxReplicas: 100}, nil
	for _, set := range in.Existing {
		name := cmp.Or(set.Name, strings.Join([]string{in.InfraID, in.Pool, set.Zone}, "-"))
		r.AddSet(name, set.Replicas, "{kind: AWSMachineProviderConfig, placement: {availabilityZone: "+set.Zone+"}}")
		earlier.Spec.AdoptMachineSets = append(earlier.Spec.AdoptMachineSets, name)
		earlier.Spec.Platform.AWS.Zones = append(earlier.Spec.Platform.AWS.Zones, set.Zone)
	}
	if plan := r.Sync(earlier); len(plan.Obstacles) > 0 {
		r.Fatal(plan.Obstacles)
	}
}

func describeSet(r *planrig.Rig, set *machinev1.MachineSet) expectedSet {
	var spec struct {
		Zone      string
		Placement struct{ AvailabilityZone string }
	}
	r.Must(json.Unmarshal(set.Spec.Template.Spec.ProviderSpec.Value.Raw, &spec))
	described := expectedSet{Name: set.Name, Zone: spec.Zone + spec.Placement.AvailabilityZone, Replicas: *set.Spec.Replicas}
	for _, autoscaler := range planrig.All[*autoscaling.MachineAutoscaler](r) {
		if autoscaler.Spec.ScaleTargetRef.Name == set.Name {
			described.MachineAutoscaler, described.MinReplicas, described.MaxReplicas = true, autoscaler.Spec.MinReplicas, autoscaler.Spec.MaxReplicas
		}
	}
	return described
}
