package v1beta1_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func TestAnEndpointIsZeroOnlyWithoutHostAndPort(t *testing.T) {
	for endpoint, want := range map[infrav1.APIEndpoint]bool{{}: true, {Host: "h"}: false, {Port: 1}: false, {Host: "h", Port: 1}: false} {
		if endpoint.IsZero() != want {
			t.Errorf("IsZero of %+v is not %t", endpoint, want)
		}
	}
}

func TestTheSetsOfMaasStates(t *testing.T) {
	for want, set := range map[string]sets.Set[infrav1.MaasMachineState]{
		"[Deployed Deploying]":                                            infrav1.MaasMachineRunningStates,
		"[Allocated Deployed Deploying]":                                  infrav1.MaasMachineOperationalStates,
		"[Allocated Deployed Deploying Disk erasing New Ready Releasing]": infrav1.MaasMachineKnownStates,
	} {
		if got := fmt.Sprint(sets.List(set)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAClusterDecodesWhatAnOlderProviderStored(t *testing.T) {
	for _, domains := range []string{
		"{az2: {controlPlane: true}, az1: {controlPlane: true}}",
		"[{name: az1, controlPlane: true}, {name: az2, controlPlane: true}]",
	} {
		var cluster infrav1.MaasCluster
		if err := yaml.Unmarshal([]byte(`
status:
  ready: true
  conditions: [{type: LoadBalancerReady, status: "False", severity: Info, lastTransitionTime: "2021-01-01T00:00:00Z"}]
  failureDomains: `+domains), &cluster); err != nil {
			t.Fatal(err)
		}
		got := cluster.Status.FailureDomains
		if len(got) != 2 || got[0].Name != "az1" || got[1].Name != "az2" || !*got[1].ControlPlane || len(cluster.Status.Conditions) != 1 {
			t.Errorf("%s decodes to %+v", domains, cluster.Status)
		}
	}
}

// Users' clusters hold claims of this form, so no field of it may be renamed or dropped.
func TestStoredClaimsStillDecodeWhole(t *testing.T) {
	const common = `holder: a/b, token: t, mark: m, server: s, user: u, secretName: c, secretKey: k, id: i, callInFlight: {name: deploy, since: "2026-01-01T00:00:00Z", task: t}, ` +
		`addresses: [{slot: s, address: a, gateway: g, pool: p, ipAddressClaim: c}]`
	if err := yaml.UnmarshalStrict([]byte("{"+common+", taken: true, host: h, memoryMiB: 1, bootstrapMedium: b, adopting: true, failure: f, final: true, failedAttempts: [{id: i, host: h, reason: r}]}"), &infrav1.MachineClaim{}); err != nil {
		t.Error(err)
	}
	if err := yaml.UnmarshalStrict([]byte("{"+common+", borrowed: true, instanceAddress: a, members: [{kind: k, name: m}]}"), &infrav1.ClusterClaim{}); err != nil {
		t.Error(err)
	}
}
