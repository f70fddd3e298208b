package conformance_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/autoscaling"
	"github.com/nodeyard/nodeyard/test/support/planrig"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

func TestPoolsHaveEveryFieldOfHivesAPI(t *testing.T) {
	manifest, err := nodeyard.Files.ReadFile("config/crd/nodeyard.io_remotemachinepools.yaml")
	if err != nil {
		t.Fatal(err)
	}
	theirs := schemaOf(t, reference.Read(t, "openshift/crds/hive.openshift.io_machinepools.yaml"), "v1")
	maps.DeleteFunc(theirs.Properties["spec"].Properties["platform"].Properties, func(name string, _ apiextensionsv1.JSONSchemaProps) bool { return poolPlatforms[name].name == "" })
	// These are about Hive's own controllers and conditions.
	delete(theirs.Properties["status"].Properties, "controlledByReplica")
	delete(theirs.Properties["status"].Properties["conditions"].Items.Schema.Properties, "lastProbeTime")
	compareSchemas(t, "", theirs, schemaOf(t, manifest, "v1beta1"))
}

func sample[T any](t *testing.T, file string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.Unmarshal(reference.Read(t, "openshift/"+file+".yaml"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func decodeStrictly[Spec any](t *testing.T, set *machinev1.MachineSet) *Spec {
	t.Helper()
	spec := new(Spec)
	if unknown, err := strictjson.UnmarshalStrict(set.Spec.Template.Spec.ProviderSpec.Value.Raw, spec); err != nil || len(unknown) > 0 {
		t.Fatalf("the provider spec of %s: %v %v", set.Name, err, unknown)
	}
	return spec
}

// regenerate has a pool named worker make a sample's set again, from the cluster's other objects alone.
func regenerate[Spec any](r *planrig.Rig, want *machinev1.MachineSet, platform string, excuse func(got, want *Spec)) {
	r.Helper()
	r.Sync(r.Pool("worker", "replicas: 1, platform: "+platform))
	got := r.Set(want.Name)
	gotSpec, wantSpec := decodeStrictly[Spec](r.T, got), decodeStrictly[Spec](r.T, want)
	excuse(gotSpec, wantSpec)
	got.Spec.Template.Spec.ProviderSpec = want.Spec.Template.Spec.ProviderSpec
	delete(got.Labels, poolv1.PoolLabel)
	if diff := cmp.Diff(wantSpec, gotSpec, cmpopts.EquateEmpty()) + cmp.Diff(want.Spec, got.Spec, cmpopts.EquateEmpty()) + cmp.Diff(want.Labels, got.Labels); diff != "" {
		r.Errorf("the sample (-) and ours (+) differ:\n%s", diff)
	}
}

// sampleCluster has a sample set under another name, so that a pool can copy from it and make it again.
func sampleCluster(t *testing.T, platform configv1.PlatformType, file string) (*planrig.Rig, *machinev1.MachineSet) {
	t.Helper()
	want := sample[machinev1.MachineSet](t, file)
	r := planrig.New(t, platform, want.Labels[pool.ClusterLabel], "")
	r.Objects = nil
	model := want.DeepCopy()
	model.Name = "another"
	r.Add(model)
	return r, want
}

func TestAGeneratedAWSSetIsTheSample(t *testing.T) {
	const platform = "{aws: {type: %s, zones: [%s], rootVolume: {size: 120, type: gp3}}}"
	for year, settings := range map[string]string{"2023": fmt.Sprintf(platform, "m6i.xlarge", "us-east-2a"), "2026": fmt.Sprintf(platform, "m6a.xlarge", "us-west-1a")} {
		file := "rebuilt/aws-" + year + "-worker-machineset"
		t.Run(year+" from a worker set", func(t *testing.T) {
			r, want := sampleCluster(t, configv1.AWSPlatformType, file)
			regenerate(r, want, settings, func(_, _ *machinev1.AWSMachineProviderConfig) {})
		})
		// The names must then be guessed, and one guess has to serve clusters from before 4.16 and after.
		t.Run(year+" from a master", func(t *testing.T) {
			r, want := sampleCluster(t, configv1.AWSPlatformType, file)
			r.Objects = []pool.Object{sample[machinev1.Machine](t, map[string]string{"2023": "captured", "2026": "rebuilt"}[year]+"/aws-"+year+"-master-machine")}
			regenerate(r, want, settings, func(got, want *machinev1.AWSMachineProviderConfig) {
				guessed := fmt.Sprint(got.Subnet.Filters, filtersOf(got.SecurityGroups))
				for _, filter := range append(filtersOf(want.SecurityGroups), want.Subnet.Filters...) {
					if !strings.Contains(guessed, filter.Values[0]+"]") && !strings.Contains(guessed, filter.Values[0]+" ") {
						t.Errorf("%s would not be found by %s", filter.Values[0], guessed)
					}
				}
				got.Subnet, got.SecurityGroups = want.Subnet, want.SecurityGroups
			})
		})
	}
	t.Run("2023 from a worker Machine", func(t *testing.T) {
		r, want := sampleCluster(t, configv1.AWSPlatformType, "rebuilt/aws-2023-worker-machineset")
		r.Objects = []pool.Object{sample[machinev1.Machine](t, "captured/aws-2023-worker-machine")}
		regenerate(r, want, fmt.Sprintf(platform, "m6i.xlarge", "us-east-2a"), func(_, _ *machinev1.AWSMachineProviderConfig) {})
	})
}

func filtersOf(references []machinev1.AWSResourceReference) (filters []machinev1.Filter) {
	for _, r := range references {
		filters = append(filters, r.Filters...)
	}
	return filters
}

func TestAGeneratedAzureSetIsTheSample(t *testing.T) {
	const platform = "{azure: {type: Standard_D4s_v3, zones: ['1'], osDisk: {diskSizeGB: 128}}}"
	for _, copied := range []bool{true, false} {
		t.Run(fmt.Sprint("copied ", copied), func(t *testing.T) {
			r, want := sampleCluster(t, configv1.AzurePlatformType, "captured/azure-2023-worker-machineset")
			r.Answer = poolv1.CloudAnswer{Zones: []string{"1"}, AcceleratedNetworking: true, HyperVGenerations: []string{"V1", "V2"}}
			if !copied {
				r.Objects, r.Deployment.Region = nil, "centralus"
			}
			regenerate(r, want, platform, func(_, want *machinev1.AzureMachineProviderSpec) {
				// The sample asks for spot VMs, which a pool must not inherit. Newer clusters have no identity to guess.
				if want.SpotVMOptions = nil; !copied {
					want.ManagedIdentity = ""
				}
			})
		})
	}
}

func TestAGeneratedGCPSetIsTheSample(t *testing.T) {
	t.Run("2020 from the set of another zone", func(t *testing.T) {
		r, want := sampleCluster(t, configv1.GCPPlatformType, "captured/gcp-2020-worker-machineset-b")
		r.Objects = []pool.Object{sample[machinev1.MachineSet](t, "captured/gcp-2020-worker-machineset-c")}
		regenerate(r, want, "{gcp: {type: n1-standard-4, zones: [us-east1-b]}}", func(_, want *machinev1.GCPMachineProviderSpec) {
			want.APIVersion = machinev1.GroupVersion.String()
		})
	})
	for _, from := range []string{"a worker set", "a master"} {
		t.Run("2025 from "+from, func(t *testing.T) {
			r, want := sampleCluster(t, configv1.GCPPlatformType, "rebuilt/gcp-2025-worker-machineset")
			if from == "a master" {
				r.Objects = []pool.Object{sample[machinev1.Machine](t, "rebuilt/gcp-2025-master-machine")}
			}
			regenerate(r, want, "{gcp: {type: n2-standard-4, zones: [us-east4-a]}}", func(_, _ *machinev1.GCPMachineProviderSpec) {})
		})
	}
}

func TestAGeneratedAutoscalerIsTheSample(t *testing.T) {
	want := sample[autoscaling.MachineAutoscaler](t, "captured/machineautoscaler")
	r := planrig.New(t, configv1.AWSPlatformType, "demo", "us-east-1")
	r.AddSet(want.Name, 1, "{kind: AWSMachineProviderConfig, placement: {availabilityZone: us-east-1a}}")
	r.Sync(r.Pool("p", "autoscaling: {minReplicas: 1, maxReplicas: 12}, adoptMachineSets: ["+want.Name+"], platform: {aws: {type: t, zones: [us-east-1a], rootVolume: {size: 1, type: gp3}}}"))
	got := planrig.All[*autoscaling.MachineAutoscaler](r)
	if len(got) != 1 || got[0].Spec != want.Spec || got[0].Name != want.Name || got[0].Namespace != want.Namespace || pool.KindOf(got[0]) != want.GroupVersionKind() {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
