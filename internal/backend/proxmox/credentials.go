package proxmox

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// The keys of a credentials Secret. Each may also be spelt as a variable: PROXMOX_URL and so on.
const (
	urlKey      = "url"
	tokenKey    = "token"
	secretKey   = "secret"
	caKey       = "root_ca"
	insecureKey = "insecure"
)

// maxServerBytes is what a claim has room for.
const maxServerBytes = 2048

var remote = backend.Remote{Product: "Proxmox", URLKey: urlKey, CAKey: caKey, InsecureKey: insecureKey}

type credentials struct {
	// urls are in the order in which they are tried, each spelled one way however the user wrote it.
	urls            []string
	tokenID, secret string
	tls             *tls.Config
	fingerprint     string
}

var (
	tokenForm  = regexp.MustCompile(`^[^\s:/]{1,128}@[\w.-]{1,32}![\w.-]{1,64}$`)
	secretForm = regexp.MustCompile(`^[!-~]+$`)
	apiSuffix  = regexp.MustCompile(`(/+api2(/+json)?)?/*$`)
)

// parseCredentials never quotes its input: the secret is sometimes pasted into the wrong field.
func parseCredentials(secret backend.Secret) (backend.Credentials, error) {
	value := func(key string) string {
		return strings.TrimSpace(strings.TrimPrefix(cmp.Or(secret("PROXMOX_"+strings.ToUpper(key)), secret(key)), "\ufeff"))
	}
	c := credentials{tokenID: value(tokenKey), secret: value(secretKey)}
	var err error
	if c.urls, err = parseURLs(value(urlKey)); err != nil {
		return nil, err
	}
	if !tokenForm.MatchString(c.tokenID) {
		return nil, backend.Errorf(backend.Misconfigured, "%s is missing or is no API token's ID: give it as user@realm!name, and its value under %s", tokenKey, secretKey)
	}
	if !secretForm.MatchString(c.secret) {
		return nil, backend.Errorf(backend.Misconfigured, "%s is missing or is not one word: give the value that Proxmox showed when the token was made", secretKey)
	}
	if c.tls, err = remote.TLS(value(caKey), value(insecureKey)); err != nil {
		return nil, err
	}
	c.fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %t", c.urls, c.tokenID, c.secret, value(caKey), c.tls.InsecureSkipVerify)))
	return c, nil
}

func parseURLs(text string) ([]string, error) {
	const remedy = "give one or more URLs such as https://pve1.example:8006, with commas or spaces between"
	var urls []string
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		parsed, err := url.Parse(field)
		if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" || parsed.User != nil || parsed.RawQuery != "" {
			return nil, backend.Errorf(backend.Misconfigured, "%s holds something other than a plain https:// URL: %s", urlKey, remedy)
		}
		// A URL from the browser's address bar has a fragment, which means nothing here.
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
		normal := parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort) + apiSuffix.ReplaceAllString(parsed.EscapedPath(), "")
		if !slices.Contains(urls, normal) {
			urls = append(urls, normal)
		}
	}
	switch {
	case len(urls) == 0:
		return nil, backend.Errorf(backend.Misconfigured, "%s is missing: %s", urlKey, remedy)
	case len(strings.Join(urls, " ")) > maxServerBytes:
		return nil, backend.Errorf(backend.Misconfigured, "%s is longer than %d characters: list fewer hosts", urlKey, maxServerBytes)
	}
	return urls, nil
}

func (c credentials) Fingerprint() string { return c.fingerprint }

func (c credentials) Open(environment backend.Environment) backend.Connection {
	return newDriver(newClient(c, environment), environment)
}

func (c credentials) identity() backend.Identity {
	return backend.Identity{Server: strings.Join(slices.Sorted(slices.Values(c.urls)), " "), User: c.tokenID}
}
