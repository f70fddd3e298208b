package sandbox_test

import (
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func TestAnUntrustedCertificateIsNamedAndMends(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "untrusted")
	u.apply(proxmoxSecret("own", "${PROXMOX_URL}", "") + smallProxmox("c", 1, `"credentialsRef":{"name":"own"}`, fromTemplate))
	u.wantText(u.awaitCondition(&infrav1.ProxmoxCluster{}, "c", infrav1.BackendAvailableCondition, infrav1.CredentialsInvalidReason), "certificate", "root_ca")
	for _, machine := range u.proxmoxMachines() {
		if machine.Spec.Claim != nil {
			t.Errorf("%s holds %s", machine.Name, machine.Spec.Claim.ID)
		}
	}
	u.apply(proxmoxSecret("own", "${PROXMOX_URL}", "${PROXMOX_ROOT_CA_BASE64}"))
	u.awaitProxmoxMachines(1, infrav1.ReadyReason)
	u.deleteAll()
}
