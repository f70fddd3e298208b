package hivelocity

import (
	"cmp"
	"crypto/tls"
	"regexp"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// The keys of a credentials Secret.
const (
	apiKeyKey   = "HIVELOCITY_API_KEY"
	urlKey      = "HIVELOCITY_API_URL"
	caKey       = "HIVELOCITY_CA_CERT"
	insecureKey = "HIVELOCITY_INSECURE_SKIP_VERIFY"
)

var remote = httpkit.Remote{Product: "Hivelocity", URLKey: urlKey, CAKey: caKey, InsecureKey: insecureKey}

type credentials struct {
	// server is the URL up to and including /api/v2, spelled one way however the user wrote it.
	server      string
	key         string
	tls         *tls.Config
	fingerprint string
}

var keyForm = regexp.MustCompile(`^[[:graph:]]+$`)

func (o Options) parseCredentials(secret driver.Secret) (driver.Credentials, error) {
	const remedy = "set it to the API key from Hivelocity's portal"
	key := secret.Value(apiKeyKey)
	if key == "" {
		return nil, driver.Errorf(driver.Misconfigured, "%s is missing: %s", apiKeyKey, remedy)
	}
	if !keyForm.MatchString(key) {
		return nil, driver.Errorf(driver.Misconfigured, "the API key contains white space or non-ASCII characters: %s", remedy)
	}
	server, ok := parseURL(cmp.Or(secret.Value(urlKey), o.URL))
	if !ok {
		// It is not quoted: the key is sometimes pasted into the wrong field.
		return nil, driver.Errorf(driver.Misconfigured, "%s is not a plain http:// or https:// URL: correct it, or remove it to use Hivelocity's own", urlKey)
	}
	trust, err := remote.Trust(secret.Value)
	if err != nil {
		return nil, err
	}
	return credentials{server: server, key: key, tls: trust.TLS, fingerprint: trust.Fingerprint(server, key)}, nil
}

func (c credentials) Fingerprint() string { return c.fingerprint }

func (c credentials) Open(environment driver.Environment) driver.Driver {
	return newDriver(newClient(c, environment), environment)
}

var urlSuffix = regexp.MustCompile(`(/+api/v2)?/*$`)

func parseURL(text string) (string, bool) {
	server, err := httpkit.ServerURL(text, urlSuffix)
	return server + "/api/v2", err == nil
}
