package tenantconfig_test

import (
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/tenantconfig"
)

func kubeconfig(server string) string {
	return "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\nusers: [{name: u, user: {token: secret}}]\nclusters: [{name: c, cluster: {server: '" + server + "'}}]\n"
}

func TestNoTokenIsSentInTheClear(t *testing.T) {
	for _, server := range []string{"http://api.invalid:6443", "HTTP://api.invalid", "http://127.0.0.1:8001", "http://localhost"} {
		if _, err := tenantconfig.Load([]byte(kubeconfig(server))); err == nil || !strings.Contains(err.Error(), "https://") {
			t.Errorf("%s: %v", server, err)
		}
	}
	if config, err := tenantconfig.Load([]byte(kubeconfig("https://api.invalid/"))); err != nil || config.Host != "https://api.invalid" || config.BearerToken != "secret" {
		t.Errorf("got %v, %v", config, err)
	}
}

func TestAKubeconfigsAliasesAreLimited(t *testing.T) {
	text := kubeconfig("https://api.invalid") + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 100) + "]\n"
	if _, err := tenantconfig.Load([]byte(text)); err == nil || !strings.Contains(err.Error(), "aliases") {
		t.Errorf("got %v", err)
	}
}
