package prepare

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// maasAPI speaks MAAS's REST API. Its URL ends in /MAAS.
type maasAPI struct{ server }

func (api maasAPI) call(ctx context.Context, method, path string, form url.Values, into any) error {
	return api.send(ctx, method, "/api/2.0/"+path, form, into)
}

func (api maasAPI) get(ctx context.Context, path string, into any) error {
	if err := api.call(ctx, http.MethodGet, path, nil, into); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

// explainMAAS leaves out why a key was refused, since MAAS quotes the right secret there.
func explainMAAS(response *http.Response, body []byte) string {
	if response.StatusCode == http.StatusUnauthorized && !strings.Contains(string(body), "Expired timestamp") {
		return ""
	}
	return string(body)
}

var maasKey = regexp.MustCompile(`^([^:\s]+):([^:\s]+):([^:\s]+)$`)

type maasUser struct {
	Username string
	Admin    bool `json:"is_superuser"`
	Local    bool `json:"is_local"`
}

// logIn returns the API with a key, and whose that is. what names the key in errors.
func (api maasAPI) logIn(ctx context.Context, key, what string) (maasAPI, maasUser, error) {
	var user maasUser
	parts := maasKey.FindStringSubmatch(strings.TrimSpace(key))
	if parts == nil {
		return api, user, fmt.Errorf("%s is not three parts joined by colons: copy it whole from `sudo maas apikey --username NAME`", what)
	}
	api = maasAPI{api.as(func(r *http.Request) {
		r.Header.Set("Authorization", fmt.Sprintf(`OAuth oauth_version="1.0", oauth_signature_method="PLAINTEXT", oauth_consumer_key="%s", `+
			`oauth_token="%s", oauth_signature="%s", oauth_nonce="%s", oauth_timestamp="%d"`,
			url.QueryEscape(parts[1]), url.QueryEscape(parts[2]), url.QueryEscape("&"+parts[3]), rand.Text(), time.Now().Unix()))
	}, parts[1:]...)}
	if err := api.call(ctx, http.MethodGet, "users/?op=whoami", nil, &user); err != nil {
		return api, user, fmt.Errorf("trying %s: %w", what, err)
	}
	return api, user, nil
}

// keyFor trades a user's password for a key. Not even an admin can get another user's key in any other way.
// Asked again, MAAS returns the same key.
func (api maasAPI) keyFor(ctx context.Context, user, password string) (string, error) {
	var key struct {
		Consumer string `json:"consumer_key"`
		Token    string `json:"token_key"`
		Secret   string `json:"token_secret"`
	}
	err := api.as(nil, password).send(ctx, http.MethodPost, "/accounts/authenticate/", url.Values{"username": {user}, "password": {password}, "consumer": {"Nodeyard"}}, &key)
	return key.Consumer + ":" + key.Token + ":" + key.Secret, err
}

type maasPool struct {
	ID                int
	Name, Description string
}

type maasHost struct {
	ID       string `json:"system_id"`
	Hostname string
	Status   string `json:"status_name"`
	Pool     maasPool
	Owner    string
}

func (h maasHost) free() bool { return h.Status == "Ready" && h.Owner == "" }
