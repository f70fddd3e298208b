package bootstrap

import (
	"strings"
	"testing"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/pkg/cloudinit"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func kubeadmWithKeys(t *testing.T, keys ...string) string {
	t.Helper()
	data, err := cloudinit.NewNode(&cloudinit.NodeInput{BaseUserData: cloudinit.BaseUserData{
		Users: []bootstrapv1.User{{Name: "first", SSHAuthorizedKeys: []string{"ssh-rsa AAAA"}}, {Name: "ops", SSHAuthorizedKeys: keys}},
	}})
	must(t, err)
	return string(data)
}

func TestAKeysCommentCannotBreakKubeadmsCloudConfig(t *testing.T) {
	const key = "ssh-ed25519 AAAA "
	// The last ones are what is left of a comment after a comma.
	keys := []string{key + "me: laptop", key + "a: b: c", key + "mine:", key + "{{ 7 * 7 }}", key + "{% if", key + "{# a", `command="a: b" ` + key + "c", "[old", "2024", "b {{"}
	var texts []string
	for _, text := range keys {
		texts = append(texts, added(t, kubeadmWithKeys(t, text), nil))
	}
	for i, got := range readByCloudInit(t, texts...) {
		equal(t, "the keys", got.list("users")[1].(map[string]any)["ssh_authorized_keys"], any([]any{keys[i]}))
	}
}

func TestKeysThatWorkAreLeftAlone(t *testing.T) {
	data := kubeadmWithKeys(t, "ssh-ed25519 AAAA Bob's key #1", `"ssh-ed25519 AAAA a: b"`, "{{ ds.meta_data.key }}", "'{{ ds.meta_data.key }}'")
	equal(t, "the data", added(t, data, nil), data)
}

func TestAUserMayHaveTheNameOfASystemGroup(t *testing.T) {
	got := added(t, plain, &infrav1.CloudConfig{Users: []infrav1.CloudConfigUser{{Name: "operator"}, {Name: "ops"}}})
	contains(t, got, `{name: "operator", no_user_group: true}`)
	equal(t, "users without a group", strings.Count(got, "no_user_group"), 1)
}
