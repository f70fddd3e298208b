package maas

import (
	"crypto/tls"
	"regexp"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// The keys of a credentials Secret.
const (
	endpointKey = "MAAS_ENDPOINT"
	apiKeyKey   = "MAAS_API_KEY"
	caKey       = "MAAS_CA_CERT"
	insecureKey = "MAAS_INSECURE_SKIP_VERIFY"
)

var remote = httpkit.Remote{Product: "MAAS", URLKey: endpointKey, CAKey: caKey, InsecureKey: insecureKey}

type credentials struct {
	// server is the URL up to and including /MAAS, spelled one way however the user wrote it.
	server      string
	key         apiKey
	tls         *tls.Config
	fingerprint string
}

type apiKey struct{ consumer, token, secret string }

func parseCredentials(secret driver.Secret) (driver.Credentials, error) {
	server, err := parseEndpoint(secret.Value(endpointKey))
	if err != nil {
		return nil, err
	}
	key, err := parseAPIKey(secret.Value(apiKeyKey))
	if err != nil {
		return nil, err
	}
	trust, err := remote.Trust(secret.Value)
	if err != nil {
		return nil, err
	}
	return credentials{server: server, key: key, tls: trust.TLS, fingerprint: trust.Fingerprint(server, secret.Value(apiKeyKey))}, nil
}

func (c credentials) Fingerprint() string { return c.fingerprint }

func (c credentials) Open(environment driver.Environment) driver.Driver {
	return newDriver(newClient(c, environment), environment)
}

var endpointSuffix = regexp.MustCompile(`(?i)(/+MAAS)?(/+api/2\.0)?/*$`)

func parseEndpoint(endpoint string) (string, error) {
	const remedy = "set it to the region's URL, such as http://maas.example:5240/MAAS"
	if endpoint == "" {
		return "", driver.Errorf(driver.Misconfigured, "%s is missing: %s", endpointKey, remedy)
	}
	server, err := httpkit.ServerURL(endpoint, endpointSuffix)
	if err != nil {
		return "", driver.Errorf(driver.Misconfigured, "%s %w: %s", endpointKey, err, remedy)
	}
	return server + "/MAAS", nil
}

var apiKeyForm = regexp.MustCompile(`^([^:\s]+):([^:\s]+):([^:\s]+)$`)

func parseAPIKey(key string) (apiKey, error) {
	const remedy = "copy it from the API keys page of your MAAS profile"
	if key == "" {
		return apiKey{}, driver.Errorf(driver.Misconfigured, "%s is missing: %s", apiKeyKey, remedy)
	}
	parts := apiKeyForm.FindStringSubmatch(key)
	if parts == nil {
		return apiKey{}, driver.Errorf(driver.Misconfigured, "%s is not three parts joined by colons: %s", apiKeyKey, remedy)
	}
	return apiKey{consumer: parts[1], token: parts[2], secret: parts[3]}, nil
}
