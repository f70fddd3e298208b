package server

import (
	"cmp"
	"encoding/base64"

	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// WithCredentials lays a file of `nodeyard prepare` over the variables. Its storage and bridge are only defaults.
func (env Environment) WithCredentials(backend, path string) (Environment, error) {
	file, err := credentials.Load(credentials.Backend(backend), path)
	if err != nil {
		return nil, err
	}
	encoded := func(key string) string { return base64.StdEncoding.EncodeToString([]byte(file.Value(key))) }
	// Even an empty value counts, so that no variable of another site is mixed in.
	fixed := map[string]string{
		"PROXMOX_URL": file.Value(credentials.ProxmoxURL), "PROXMOX_TOKEN": file.Value(credentials.ProxmoxToken), "PROXMOX_SECRET": file.Value(credentials.ProxmoxSecret),
		"PROXMOX_ROOT_CA_BASE64": encoded(credentials.ProxmoxCA), "PROXMOX_INSECURE": file.Value("insecure"),
		"MAAS_ENDPOINT": file.Value(credentials.MAASEndpoint), "MAAS_API_KEY": file.Value(credentials.MAASAPIKey),
		"MAAS_CA_CERT_BASE64": encoded(credentials.MAASCA), "MAAS_INSECURE_SKIP_VERIFY": file.Value("MAAS_INSECURE_SKIP_VERIFY"),
	}
	defaults := map[string]string{"PROXMOX_IMAGE_STORAGE": file.Site.Storage, "BRIDGE": file.Site.Bridge, "WORKER_MACHINE_IMAGE": "ubuntu/noble"}
	return func(name string) string {
		if value, is := fixed[name]; is {
			return value
		}
		return cmp.Or(env(name), defaults[name])
	}, nil
}
