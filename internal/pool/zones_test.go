package pool_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/test/support/planrig"
)

func TestDiscoveredZonesAreSortedAndNeverAskedForAgain(t *testing.T) {
	r := onAWS(t)
	r.Answer.Zones = []string{"c", "a", "b"}
	p := awsPool(r, "p", "", "replicas: 4")
	r.Want(p, "create MachineSet p-a", "create MachineSet p-b", "create MachineSet p-c")
	wantReplicas(r, 2, 1, 1)

	r.Answer.Zones = []string{"0"}
	p.Spec.Replicas = new(int32(5))
	r.Want(p, "change MachineSet p-b")

	// Either the status or any one set is enough to know all the zones.
	p.Status = poolv1.RemoteMachinePoolStatus{}
	r.Remove(r.Set("c-p-a"))
	r.Remove(r.Set("c-p-c"))
	r.Want(p, "create MachineSet p-a", "create MachineSet p-c")
	r.Objects = r.Objects[:1]
	r.Want(p, "create MachineSet p-a", "create MachineSet p-b", "create MachineSet p-c")
	if r.Asked != 1 {
		t.Errorf("the cloud was asked %d times", r.Asked)
	}
}

func TestACloudsAnswerDeletesNoSet(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a, d", "replicas: 2")
	r.Sync(p)
	p.Spec.Platform.AWS.Zones, r.CloudError = nil, errCloudDown
	r.WantHeld(p, poolv1.CloudUnreachableReason, "down")
	r.Answer.Zones, r.CloudError = nil, nil
	r.WantHeld(p, poolv1.NoZonesReason, "offers no zones")
	r.Answer.Zones = []string{"e"}
	r.Want(p, "create MachineSet p-e", "change MachineSet p-a", "change MachineSet p-d")
	wantReplicas(r, 1, 1, 0)
}

func TestNoMachineGoesUntilThoseThatReplaceItCanCome(t *testing.T) {
	r := planrig.New(t, configv1.AzurePlatformType, "c", "west")
	r.Answer.Zones = []string{"1", "2"}
	p := r.Pool("p", "replicas: 4, platform: {azure: {type: large, osDisk: {diskSizeGB: 1}, zones: ['1', '2']}}")
	r.Sync(p)

	p.Spec.Platform.Azure.Zones, r.CloudError = []string{"1", "3", "4", "5"}, errCloudDown
	r.WantHeld(p, poolv1.CloudUnreachableReason, "down")
	r.CloudError = nil
	r.WantHeld(p, poolv1.UnsupportedConfigurationReason, "does not offer large in zone 3")

	// Meanwhile the pool can still grow, and gets a lost set back.
	p.Spec.Replicas = new(int32(12))
	r.WantHeld(p, poolv1.UnsupportedConfigurationReason, "", "change MachineSet p-west1")
	r.Remove(r.Set("c-p-west1"))
	r.WantHeld(p, poolv1.UnsupportedConfigurationReason, "", "create MachineSet p-west1")
	wantReplicas(r, 2, 3)

	p.Spec.Replicas, p.Spec.Platform.Azure.Zones, r.Answer.Zones = new(int32(2)), []string{"1", "3"}, []string{"1", "2", "3"}
	r.Want(p, "create MachineSet p-west3", "change MachineSet p-west1", "delete MachineSet p-west2")
}

func TestAnAzureRegionWithoutZonesGetsOneSet(t *testing.T) {
	r := planrig.New(t, configv1.AzurePlatformType, "c", "west")
	p := r.Pool("p", "replicas: 3, platform: {azure: {type: large, osDisk: {diskSizeGB: 1}}}")
	r.Want(p, "create MachineSet p-west")
	wantReplicas(r, 3)

	// The region gains zones, the cloud goes down, and the set is lost.
	r.Answer.Zones, r.CloudError = []string{"1"}, errCloudDown
	r.Remove(r.Set("c-p-west"))
	r.Want(p, "create MachineSet p-west")
}

func TestASetThatIsBeingDeletedIsMadeAgainOnceItIsGone(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a", "replicas: 1")
	r.Sync(p)
	r.Set("c-p-a").DeletionTimestamp = new(metav1.Now())
	r.WantHeld(p, poolv1.WaitingForDeletionReason, "c-p-a")
	r.Remove(r.Set("c-p-a"))
	r.Want(p, "create MachineSet p-a")
}

func TestAPoolThatCannotWorkChangesNothing(t *testing.T) {
	r := onAWS(t)
	long := "a-name-that-is-fifty-two-characters-long-0123456789x"
	r.WantHeld(awsPool(r, long, "a, us-east-1b", "replicas: 1"), poolv1.NameTooLongReason, "shorter by 2")
	r.WantHeld(awsPool(r, "p", "us-east-1a, us-west-2a", "replicas: 1"), poolv1.UnsupportedConfigurationReason, "us-west-2a is not in the cluster's region")
	r.WantHeld(awsPool(r, "p", "a", "labels: {'a b': c}"), poolv1.InvalidSpecReason, `spec.labels has the key "a b"`)
	r.WantHeld(awsPool(r, "p", "a", "taints: [{key: k, value: '-', effect: NoSchedule}]"), poolv1.InvalidSpecReason, `spec.taints has the value "-"`)
	r.WantHeld(r.Pool("p", "platform: {gcp: {type: large}}"), poolv1.UnsupportedConfigurationReason, "the pool is for GCP, but cluster c is on AWS")
	r.Infrastructure.PlatformStatus.AWS = &configv1.AWSPlatformStatus{Region: "example.com/"}
	r.WantHeld(awsPool(r, "p", "", ""), poolv1.UnsupportedConfigurationReason, "not a valid region name")
	if r.Asked > 0 {
		t.Error("the cloud was asked")
	}
}

func TestReadyMachinesStayUntilANewZoneHasOne(t *testing.T) {
	r := onAWS(t)
	p := awsPool(r, "p", "a, b", "autoscaling: {minReplicas: 6, maxReplicas: 6}")
	r.Sync(p)
	r.Set("c-p-a").Status.ReadyReplicas, r.Set("c-p-b").Status.ReadyReplicas = 3, 3

	p.Spec.Platform.AWS.Zones = []string{"a", "c", "typo"}
	r.Want(p, "create MachineSet p-c", "create MachineSet p-typo", "delete MachineAutoscaler p-b", "create MachineAutoscaler p-c", "create MachineAutoscaler p-typo")
	r.Set("c-p-c").Status.ReadyReplicas, p.Status = 1, poolv1.RemoteMachinePoolStatus{}
	r.Want(p, "change MachineSet p-c")
	wantReplicas(r, 3, 3, 2, 2)
	wantAutoscalers(r, "[c-p-a:3-3 c-p-c:2-2 c-p-typo:2-2]")
	if postponed := r.Plan(p).Postponed; postponed == nil || !strings.Contains(postponed.Message, "c-p-typo") {
		t.Errorf("the plan postpones %v", postponed)
	}

	// A zone that has once had a machine holds nothing up.
	r.Set("c-p-c").Status.ReadyReplicas, p.Spec.Platform.AWS.Zones = 0, []string{"a", "c"}
	r.Want(p, "delete MachineAutoscaler p-typo", "change MachineSet p-c", "change MachineAutoscaler p-c", "delete MachineSet p-b", "delete MachineSet p-typo")
}

func TestAMalformedLabelIsNotWrittenAndStopsNoScaling(t *testing.T) {
	r := onAWS(t)
	r.Sync(awsPool(r, "p", "a", "replicas: 1, labels: {team: a}"))
	r.WantHeld(awsPool(r, "p", "a", "replicas: 2, labels: {team: a b}"), poolv1.InvalidSpecReason, "a b", "change MachineSet p-a")
	wantPrinted(t, "the labels", r.Set("c-p-a").Spec.Template.Spec.Labels, "map[team:a]")
}
