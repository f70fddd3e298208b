package maas

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// The keys of a credentials Secret.
const (
	endpointKey = "MAAS_ENDPOINT"
	apiKeyKey   = "MAAS_API_KEY"
	caKey       = "MAAS_CA_CERT"
	insecureKey = "MAAS_INSECURE_SKIP_VERIFY"
)

var remote = backend.Remote{Product: "MAAS", URLKey: endpointKey, CAKey: caKey, InsecureKey: insecureKey}

type credentials struct {
	// server is the URL up to and including /MAAS, spelled one way however the user wrote it.
	server      string
	key         apiKey
	tls         *tls.Config
	fingerprint string
}

type apiKey struct{ consumer, token, secret string }

func parseCredentials(secret backend.Secret) (backend.Credentials, error) {
	value := func(key string) string { return strings.TrimSpace(strings.TrimPrefix(secret(key), "\ufeff")) }

	server, err := parseEndpoint(value(endpointKey))
	if err != nil {
		return nil, err
	}
	key, err := parseAPIKey(value(apiKeyKey))
	if err != nil {
		return nil, err
	}
	config, err := remote.TLS(value(caKey), value(insecureKey))
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %t", server, key, value(caKey), config.InsecureSkipVerify))
	return credentials{server: server, key: key, tls: config, fingerprint: fmt.Sprintf("%x", sum)}, nil
}

func (c credentials) Fingerprint() string { return c.fingerprint }

func (c credentials) Open(environment backend.Environment) backend.Connection {
	return newDriver(newClient(c, environment), environment)
}

var endpointSuffix = regexp.MustCompile(`(?i)(/+MAAS)?(/+api/2\.0)?/*$`)

// parseEndpoint never quotes its input: the key is sometimes pasted into the wrong field.
func parseEndpoint(endpoint string) (string, error) {
	const remedy = "set it to the region's URL, such as http://maas.example:5240/MAAS"
	if endpoint == "" {
		return "", backend.Errorf(backend.Misconfigured, "%s is missing: %s", endpointKey, remedy)
	}
	parsed, err := url.Parse(endpoint)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return "", backend.Errorf(backend.Misconfigured, "%s is not an http:// or https:// URL: %s", endpointKey, remedy)
	}
	if parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return "", backend.Errorf(backend.Misconfigured, "%s has a user name, query or fragment: %s", endpointKey, remedy)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	host := strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
	return parsed.Scheme + "://" + host + endpointSuffix.ReplaceAllString(parsed.EscapedPath(), "") + "/MAAS", nil
}

var apiKeyForm = regexp.MustCompile(`^([^:\s]+):([^:\s]+):([^:\s]+)$`)

func parseAPIKey(key string) (apiKey, error) {
	const remedy = "copy it from the API keys page of your MAAS profile"
	if key == "" {
		return apiKey{}, backend.Errorf(backend.Misconfigured, "%s is missing: %s", apiKeyKey, remedy)
	}
	parts := apiKeyForm.FindStringSubmatch(key)
	if parts == nil {
		return apiKey{}, backend.Errorf(backend.Misconfigured, "%s is not three parts joined by colons: %s", apiKeyKey, remedy)
	}
	return apiKey{consumer: parts[1], token: parts[2], secret: parts[3]}, nil
}
