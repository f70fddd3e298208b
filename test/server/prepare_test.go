package server_test

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/nodeyard/nodeyard/internal/cli"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// prepared runs `nodeyard prepare` on an empty simulator, and returns the target for the file that it writes.
func prepared(t *testing.T, backend, urlVariable, secretVariable, lastVariable string, flags ...string) (paced, func(string) string) {
	t.Helper()
	admin, dir := simulate(t, backend, lastVariable, "--empty", "--speed", "100", "--hosts", "2"), t.TempDir()
	file, secretFile, caFile := filepath.Join(dir, "credentials"), filepath.Join(dir, "admin"), filepath.Join(dir, "ca")
	ca, err := base64.StdEncoding.DecodeString(admin["PROXMOX_ROOT_CA_BASE64"])
	if err := errors.Join(err, os.WriteFile(caFile, ca, 0o600), os.WriteFile(secretFile, []byte(admin[secretVariable]), 0o600)); err != nil {
		t.Fatal(err)
	}
	if len(ca) > 0 {
		flags = append(flags, "--ca-file", caFile)
	}
	if cli.Run(t.Context(), append([]string{"prepare", backend, admin[urlVariable], "--yes", "--admin-file", secretFile, "--credentials", file}, flags...), t.Output(), t.Output()) != 0 {
		t.FailNow()
	}
	env, err := lookUp(map[string]string{
		"TEMPLATE_VMID": "9000", "PROXMOX_IMAGE_URL": simproxmox.DefaultImageURL,
		"PROXMOX_IMAGE_CHECKSUM": simproxmox.NewSite(1).Images[simproxmox.DefaultImageURL].Checksum("sha256"),
	}).WithCredentials(backend, file)
	if err != nil {
		t.Fatal(err)
	}
	return paced{open(t, backend, env, "kubernetes"), hurried}, env
}

func TestAPreparedProxmoxRunsMachinesFromAnImage(t *testing.T) {
	t.Parallel()
	target, env := prepared(t, "proxmox", "PROXMOX_URL", "PROXMOX_ADMIN_PASSWORD", "PROXMOX_ROOT_CA_BASE64")
	runImageLives(t, target, env, imageLives[:1])
}

func TestAPreparedMAASRunsAMachine(t *testing.T) {
	t.Parallel()
	target, _ := prepared(t, "maas", "MAAS_ENDPOINT", "MAAS_ADMIN_API_KEY", "MAAS_ADMIN_API_KEY", "--host", "metal-02")
	runLives(t, target, lives[:1])
}
