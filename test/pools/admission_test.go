package pools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/pool/offline"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

func poolWith(spec string) string {
	return "apiVersion: nodeyard.io/v1beta1\nkind: RemoteMachinePool\nmetadata: {name: p}\nspec: {" + spec + "}"
}

func TestBadPoolsAreRefusedOnAdmissionAndOffline(t *testing.T) {
	t.Parallel()
	o := onHub(t)
	const (
		cluster = "clusterDeploymentRef: {name: c}, "
		named   = cluster + "name: p, "
		gcp     = "platform: {gcp: {type: t}}"
		aws     = "platform: {aws: {type: t, rootVolume: {size: 1, type: gp3}, %s}}"
	)
	for spec, says := range map[string]string{
		named + gcp + ", replicas: 0, autoscaling: {minReplicas: 0, maxReplicas: 1}": "replicas and autoscaling exclude each other",
		named + gcp + ", autoscaling: {minReplicas: 2, maxReplicas: 1}":              "minReplicas must not be above maxReplicas",
		named + gcp + ", autoscaling: {minReplicas: -1, maxReplicas: 1}":             "spec.autoscaling.minReplicas",
		named + gcp + ", replicas: -1":                                               "spec.replicas",
		named + gcp + ", replicas: 3000000000":                                       "spec.replicas",
		named + gcp + ", taints: [{key: k, effect: Never}]":                          "spec.taints[0].effect",
		named + gcp + ", deletionPolicy: Keep":                                       "spec.deletionPolicy",
		named + gcp + ", replica: 1":                                                 "spec.replica",
		named + gcp + ", cluster: {kubeconfigSecretRef: {name: k}}":                  "set either cluster or clusterDeploymentRef",
		"name: p, " + gcp:                                         "set either cluster or clusterDeploymentRef",
		cluster + "name: master, " + gcp:                          "reserved",
		cluster + "name: a.b, " + gcp:                             "cannot have a dot",
		cluster + "name: w, " + gcp:                               "reserved",
		cluster + "name: Infra, " + gcp:                           "spec.name",
		cluster + "name: " + strings.Repeat("n", 59) + ", " + gcp: "spec.name",
		cluster + "name: edge, " + fmt.Sprintf(aws, ""):           "edge is reserved",
		named + "platform: {}":                                    "exactly one of aws, azure and gcp",
		named + "platform: {gcp: {type: t}, azure: {type: t, osDisk: {diskSizeGB: 1}}}":   "exactly one of aws, azure and gcp",
		named + "platform: {gcp: {type: t, zones: [a, b, a]}}":                            "a zone is listed twice",
		named + "platform: {gcp: {type: t, zones: ['']}}":                                 "zones[0]",
		named + "platform: {azure: {type: t, osDisk: {diskSizeGB: 0}}}":                   "diskSizeGB",
		named + "platform: {azure: {type: t, osDisk: {diskSizeGB: 1}, osImageID: rhcos}}": "give a resource ID",
		named + fmt.Sprintf(aws, "subnets: [s]"):                                          "list zones, and one subnet for each",
		named + fmt.Sprintf(aws, "zones: [a, b], subnets: [s, t, u]"):                     "list zones, and one subnet for each",
	} {
		_, offlineErr := offline.ReadPool(t.Context(), manifest.File{Content: []byte(poolWith(spec))}, o.namespace)
		for _, err := range []error{apply(t.Context(), o.hub, o.namespace, poolWith(spec)), offlineErr} {
			if err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%s: got %v, want %q", spec, err, says)
			}
		}
	}
}

func TestOnlyZonesAndSubnetsOfAPlatformCanChange(t *testing.T) {
	t.Parallel()
	const frozen = "cannot be changed, since"
	for _, c := range []struct {
		platform string
		patches  [][2]string
	}{
		{"aws: {type: t, rootVolume: {size: 1, type: gp3}, zones: [a], subnets: [s], userTags: {k: v}}", [][2]string{
			{"name: q", "name is immutable"}, {"platform: {aws: null, gcp: {type: t}}", "the cloud cannot be changed"},
			{"platform: {aws: {type: u}}", frozen}, {"platform: {aws: {userTags: null}}", frozen}, {"platform: {aws: {spotMarketOptions: {}}}", frozen},
			{"platform: {aws: {subnets: [t]}}", ""}, {"platform: {aws: {zones: [a, b], subnets: [s, t]}}", ""},
			{"clusterDeploymentRef: null, cluster: {kubeconfigSecretRef: {name: k}}", ""},
		}},
		{"azure: {type: t, osDisk: {diskSizeGB: 1}}", [][2]string{{"platform: {azure: {osDisk: {diskSizeGB: 2}}}", frozen}, {"platform: {azure: {zones: ['1']}}", ""}}},
		{"gcp: {type: t, tags: [], serviceAccount: ''}", [][2]string{{"platform: {gcp: {tags: [t]}}", frozen}, {"platform: {gcp: {zones: [z], osDisk: {}}}", ""}}},
	} {
		o := onHub(t)
		o.must(apply(t.Context(), o.hub, o.namespace, poolWith("clusterDeploymentRef: {name: c}, name: p, platform: {"+c.platform+"}")))
		for _, step := range c.patches {
			patch, says := "spec: {"+step[0]+"}", step[1]
			if err := o.hub.Patch(t.Context(), o.ref("p"), mergePatch(patch)); (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
				t.Errorf("%s: got %v, want %q", patch, err, says)
			}
		}
		// A program's own round trip changes nothing.
		o.must(o.hub.Update(t.Context(), o.pool("p")))
	}
}
