package hivelocity

import (
	"cmp"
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
	apiKeyKey   = "HIVELOCITY_API_KEY"
	urlKey      = "HIVELOCITY_API_URL"
	caKey       = "HIVELOCITY_CA_CERT"
	insecureKey = "HIVELOCITY_INSECURE_SKIP_VERIFY"
)

var remote = backend.Remote{Product: "Hivelocity", URLKey: urlKey, CAKey: caKey, InsecureKey: insecureKey}

type credentials struct {
	// server is the URL up to and including /api/v2, spelled one way however the user wrote it.
	server      string
	key         string
	tls         *tls.Config
	fingerprint string
}

var keyForm = regexp.MustCompile(`^[[:graph:]]+$`)

func (o Options) parseCredentials(secret backend.Secret) (backend.Credentials, error) {
	value := func(key string) string { return strings.TrimSpace(strings.TrimPrefix(secret(key), "\ufeff")) }

	const remedy = "set it to the API key from Hivelocity's portal"
	key := value(apiKeyKey)
	if key == "" {
		return nil, backend.Errorf(backend.Misconfigured, "%s is missing: %s", apiKeyKey, remedy)
	}
	if !keyForm.MatchString(key) {
		return nil, backend.Errorf(backend.Misconfigured, "the API key has white space or characters other than ASCII: %s", remedy)
	}
	server, ok := parseURL(cmp.Or(value(urlKey), o.URL))
	if !ok {
		// It is not quoted: the key is sometimes pasted into the wrong field.
		return nil, backend.Errorf(backend.Misconfigured, "%s is not a plain http:// or https:// URL: correct it, or remove it to use Hivelocity's own", urlKey)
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

var urlSuffix = regexp.MustCompile(`(/+api/v2)?/*$`)

func parseURL(text string) (string, bool) {
	parsed, err := url.Parse(text)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" || parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return "", false
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	host := strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
	return parsed.Scheme + "://" + host + urlSuffix.ReplaceAllString(parsed.EscapedPath(), "") + "/api/v2", true
}
