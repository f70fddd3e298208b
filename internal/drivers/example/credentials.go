package example

import (
	"regexp"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// remote and tokenKey name the keys of a credentials Secret.
var remote = httpkit.Remote{Product: "the example service", URLKey: "url", CAKey: "ca", InsecureKey: "insecure"}

const tokenKey = "token"

var (
	tokenForm = regexp.MustCompile(`^[[:graph:]]+$`)
	urlSuffix = regexp.MustCompile(`/*$`)
)

type credentials struct {
	server, token string
	trust         httpkit.Trust
}

// parseCredentials quotes no value in its errors, since any of them may be the token.
func parseCredentials(secret driver.Secret) (driver.Credentials, error) {
	token := secret.Value(tokenKey)
	if !tokenForm.MatchString(token) {
		return nil, driver.Errorf(driver.Misconfigured, "%s is missing or malformed: set it to the account's API token", tokenKey)
	}
	server, err := httpkit.ServerURL(secret.Value(remote.URLKey), urlSuffix)
	if err != nil {
		return nil, driver.Errorf(driver.Misconfigured, "%s %w: set it to the service's address", remote.URLKey, err)
	}
	trust, err := remote.Trust(secret.Value)
	if err != nil {
		return nil, err
	}
	return credentials{server, token, trust}, nil
}

func (c credentials) Fingerprint() string { return c.trust.Fingerprint(c.server, c.token) }

func (c credentials) Open(environment driver.Environment) driver.Driver {
	return connection{client{c.server, c.token, httpkit.NewClient(environment, c.trust.TLS, 2*time.Minute)}}
}
