package sandbox_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// One machine meets each kind of bad input in turn. This shows that the real watches wake it.
func TestBadInputIsNamedAndMends(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "input")
	u.apply(bareCluster("bad", "", "", "image: uploaded-later, failureDomain: nowhere, resourcePool: none, tags: [untagged], minDiskSize: 99999, credentialsRef: {name: own, namespace: other}"))
	patch := func(spec string) func() {
		return func() { u.sh(`kubectl patch -n $NS maasmachine bad --type merge -p '{"spec":{%s}}'`, spec) }
	}
	machine := &infrav1.MaasMachine{}
	for _, step := range []struct {
		reason, says string
		mend         func()
	}{
		{infrav1.CredentialsInvalidReason, "references across namespaces are not allowed", patch(`"credentialsRef":{"namespace":"input"}`)},
		{infrav1.CredentialsInvalidReason, "input/own does not exist", func() { u.apply(secret("own", "http://maas.nowhere.test", "a:b:c")) }},
		{infrav1.BackendUnreachableReason, "maas.nowhere.test", func() { u.apply(secret("own", "${MAAS_ENDPOINT}/api/2.0/\n", "a:b:c")) }},
		{infrav1.CredentialsInvalidReason, "rejected the API key", func() { u.apply(secret("own", "${MAAS_ENDPOINT}/api/2.0/\n", "${MAAS_API_KEY}\n")) }},
		{infrav1.MisconfiguredReason, `no zone "nowhere"`, patch(`"failureDomain":"az1"`)},
		{infrav1.MisconfiguredReason, `no resource pool "none"`, patch(`"resourcePool":null`)},
		{infrav1.MisconfiguredReason, `no tag "untagged"`, patch(`"tags":null`)},
		{infrav1.MisconfiguredReason, `no image "uploaded-later"`, func() { u.maas(http.MethodPost, "boot-resources/", url.Values{"name": {"uploaded-later"}}) }},
		{infrav1.NoCapacityReason, "99999 GB", patch(`"minDiskSize":1`)},
	} {
		u.await(step.reason+": "+step.says, func() bool {
			return u.get("bad", machine) && conditions.GetReason(machine, infrav1.ReadyCondition) == step.reason &&
				strings.Contains(conditions.GetMessage(machine, infrav1.ReadyCondition), step.says)
		})
		if machine.Spec.Claim != nil {
			t.Errorf("it holds %s while it says %q", machine.Spec.Claim.ID, step.says)
		}
		step.mend()
	}
	u.awaitCondition(machine, "bad", infrav1.ReadyCondition, infrav1.ReadyReason)
	u.deleteAll()
}
