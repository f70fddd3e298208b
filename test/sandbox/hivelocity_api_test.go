package sandbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

const (
	hivelocityImage  = `"imageName":"Ubuntu 24.04"`
	hivelocityRegion = `"controlPlaneRegion":"LAX2"`
)

var hivelocityVersions = []string{"v1beta1", "v1alpha1"}

func withOperator(operator string) string {
	return hivelocityImage + `,"deviceSelector":{"matchExpressions":[{"key":"k","operator":"` + operator + `","values":["1"]}]}`
}

func TestWhichHivelocityObjectsTheAPIServerAccepts(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "hivelocity-create")
	type specs []struct{ spec, refusal string }
	machines := specs{
		{hivelocityImage, ""},
		{hivelocityImage + `,"deviceSelector":{"matchLabels":{"deviceType":"a"}},"sshKey":{"name":"k"},"credentialsRef":{"name":"s"}`, ""},
		{hivelocityImage + `,"status":{"provisioningState":"provisioned","lastUpdated":"2024-04-01T00:00:00Z"}`, ""},
		{`"imageName":""`, "imageName"},
		{hivelocityImage + `,"sshKey":{"name":""}`, "sshKey.name"},
		{withOperator("In"), ""},
		{withOperator("notin"), ""},
		{withOperator("!="), ""},
		{withOperator("Like"), "the operator must be"},
		{withOperator(""), "the operator must be"},
		{hivelocityImage + `,"reloadTimeout":"1h30m"`, ""},
		{hivelocityImage + `,"reloadTimeout":"0s"`, "a duration above zero"},
		{hivelocityImage + `,"reloadTimeout":"-1m"`, "a duration above zero"},
		{hivelocityImage + `,"reloadTimeout":"soon"`, "a duration above zero"},
	}
	clusters := specs{
		{hivelocityRegion, ""},
		{hivelocityRegion + `,"controlPlaneEndpoint":{"host":"","port":6443},"failureDomains":["NYC1"],"hivelocitySecretRef":{"name":"s","key":"k"}`, ""},
		{hivelocityRegion + `,"credentialsRef":{"name":"s"}`, ""},
		{hivelocityRegion + `,"credentialsRef":{"name":"s"},"hivelocitySecretRef":{}`, "remove one"},
		{hivelocityRegion + `,"hivelocitySecretRef":{"name":"other/s"}`, "hivelocitySecretRef.name"},
		{hivelocityRegion + `,"controlPlaneEndpoint":{"host":"h","port":70000}`, "controlPlaneEndpoint.port"},
		{hivelocityRegion + `,"failureDomains":["NYC1","NYC1"]`, "Duplicate value"},
	}
	for kind, cases := range map[string]specs{
		"HivelocityMachine":         slices.Concat(machines, specs{{``, "imageName: Required"}}),
		"HivelocityMachineTemplate": slices.Concat(machines, specs{{``, ""}, {hivelocityImage + "," + claim, "unknown field"}}),
		"HivelocityCluster":         slices.Concat(clusters, specs{{``, "controlPlaneRegion: Required"}}),
		"HivelocityClusterTemplate": slices.Concat(clusters, specs{{``, ""}, {hivelocityRegion + "," + claim, "unknown field"}}),
	} {
		for _, c := range cases {
			for _, version := range hivelocityVersions {
				manifest := object(version, kind, "x", c.spec)
				u.wantRefusal(manifest, u.kube.Create(u.Context(), u.parse(manifest), client.DryRunAll, client.FieldValidation("Strict")), c.refusal)
			}
		}
	}
}

func TestWhichChangesToHivelocityObjectsTheAPIServerAccepts(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "hivelocity-change")
	const (
		otherImage = `"imageName":"Ubuntu 22.04"`
		providerID = `,"providerID":"hivelocity://1"`
		bound      = providerID + "," + claim
		onDevice   = hivelocityRegion + `,"controlPlaneEndpoint":{"host":"192.0.2.1","port":6443},` + claim
	)
	for i, c := range []struct{ kind, before, after, refusal string }{
		// Until a device is claimed, a mistake can be corrected.
		{"HivelocityMachine", hivelocityImage, otherImage, ""},
		{"HivelocityMachine", hivelocityImage + "," + claim, otherImage + "," + claim, "imageName is immutable"},
		{"HivelocityMachine", hivelocityImage + bound, otherImage + bound, "imageName is immutable"},
		{"HivelocityMachine", hivelocityImage + bound, hivelocityImage + bound + `,"reloadTimeout":"2h","credentialsRef":{"name":"other"}`, ""},
		{"HivelocityMachine", hivelocityImage + bound, hivelocityImage, "keeps its providerID and its claim"},
		{"HivelocityMachine", hivelocityImage + bound, hivelocityImage + providerID, "keeps its providerID and its claim"},
		{"HivelocityMachine", hivelocityImage + bound, hivelocityImage + strings.Replace(bound, "//1", "//2", 1), "keeps its providerID and its claim"},
		{"HivelocityCluster", onDevice, onDevice + `,"sshKey":{"name":"k"}`, ""},
		{"HivelocityCluster", onDevice, hivelocityRegion, "keeps its claim"},
		{"HivelocityCluster", onDevice, hivelocityRegion + `,"controlPlaneEndpoint":{"host":"","port":6443}`, "keeps its claim"},
		{"HivelocityMachineTemplate", hivelocityImage, hivelocityImage, ""},
		{"HivelocityMachineTemplate", hivelocityImage, otherImage, "is immutable"},
		{"HivelocityMachineTemplate", hivelocityImage, withOperator("In"), "is immutable"},
		{"HivelocityClusterTemplate", hivelocityRegion, `"controlPlaneRegion":"NYC1"`, "is immutable"},
	} {
		for _, version := range hivelocityVersions {
			name := fmt.Sprint(version, "-", i)
			u.must(u.kube.Create(u.Context(), u.parse(object(version, c.kind, name, c.before))))
			after := object(version, c.kind, name, c.after)
			u.wantRefusal(after, u.tryReplace(after), c.refusal)
		}
	}
}

func TestV1alpha1ObjectsReadBackAsV1beta1(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "v1alpha1")
	u.apply(object("v1alpha1", "HivelocityCluster", "old", hivelocityRegion+`,"hivelocitySecretRef":{}`))
	cluster, want := &infrav1.HivelocityCluster{}, infrav1.HivelocitySecretReference{Name: "hivelocity", Key: "HIVELOCITY_API_KEY"}
	if !u.get("old", cluster) || cluster.Spec.ControlPlaneRegion != "LAX2" || cluster.Spec.HivelocitySecretRef == nil || *cluster.Spec.HivelocitySecretRef != want {
		t.Errorf("the cluster reads %+v", cluster.Spec)
	}
}
