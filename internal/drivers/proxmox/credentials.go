package proxmox

import (
	"cmp"
	"crypto/tls"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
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

var remote = httpkit.Remote{Product: "Proxmox", URLKey: urlKey, CAKey: caKey, InsecureKey: insecureKey}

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
func parseCredentials(secret driver.Secret) (driver.Credentials, error) {
	value := func(key string) string {
		return cmp.Or(secret.Value("PROXMOX_"+strings.ToUpper(key)), secret.Value(key))
	}
	c := credentials{tokenID: value(tokenKey), secret: value(secretKey)}
	var err error
	if c.urls, err = parseURLs(value(urlKey)); err != nil {
		return nil, err
	}
	if !tokenForm.MatchString(c.tokenID) {
		return nil, driver.Errorf(driver.Misconfigured, "%s is missing or is not an API token ID: give it as user@realm!name, and put the token's value under %s", tokenKey, secretKey)
	}
	if !secretForm.MatchString(c.secret) {
		return nil, driver.Errorf(driver.Misconfigured, "%s is missing or is not one word: give the value that Proxmox showed when the token was created", secretKey)
	}
	trust, err := remote.Trust(value)
	if err != nil {
		return nil, err
	}
	c.tls, c.fingerprint = trust.TLS, trust.Fingerprint(strings.Join(c.urls, " "), c.tokenID, c.secret)
	return c, nil
}

func parseURLs(text string) ([]string, error) {
	const remedy = "give one or more URLs such as https://pve1.example:8006, separated by commas or spaces"
	var urls []string
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		// A URL from the browser's address bar has a fragment, which means nothing here.
		field, _, _ = strings.Cut(field, "#")
		normal, err := httpkit.ServerURL(field, apiSuffix)
		if err != nil {
			return nil, driver.Errorf(driver.Misconfigured, "%s holds something other than a plain https:// URL: %s", urlKey, remedy)
		}
		if !slices.Contains(urls, normal) {
			urls = append(urls, normal)
		}
	}
	switch {
	case len(urls) == 0:
		return nil, driver.Errorf(driver.Misconfigured, "%s is missing: %s", urlKey, remedy)
	case len(strings.Join(urls, " ")) > maxServerBytes:
		return nil, driver.Errorf(driver.Misconfigured, "%s is longer than %d characters: list fewer hosts", urlKey, maxServerBytes)
	}
	return urls, nil
}

func (c credentials) Fingerprint() string { return c.fingerprint }

func (c credentials) Open(environment driver.Environment) driver.Driver {
	return newDriver(newClient(c, environment), environment)
}

func (c credentials) identity() driver.Identity {
	return driver.Identity{Server: strings.Join(slices.Sorted(slices.Values(c.urls)), " "), User: c.tokenID}
}
