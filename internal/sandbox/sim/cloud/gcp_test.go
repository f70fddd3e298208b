package cloud_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

const (
	gcpZones  = baseURL + "/compute/v1/projects/" + cloud.GCPProject + "/zones?"
	gcpScopes = "https://www.googleapis.com/auth/"
	jwtGrant  = "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&assertion="
)

var gcpKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

type claims map[string]any

// gcpClient knows only what the key file says.
type gcpClient struct {
	t *testing.T
	*cloud.GCP
	file map[string]string
}

func newGCPClient(t *testing.T, g *cloud.GCP) gcpClient {
	t.Helper()
	return gcpClient{t, g, decode[map[string]string](t, g.SecretData(baseURL, nil)["osServiceAccount.json"])}
}

// jwt signs valid claims with the changes made to them.
func (c gcpClient) jwt(algorithm string, changes claims) string {
	block, _ := pem.Decode([]byte(c.file["private_key"]))
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		c.t.Fatal(err)
	}
	now := time.Now().Unix()
	all := claims{"iss": c.file["client_email"], "aud": c.file["token_uri"], "scope": gcpScopes + "compute.readonly", "iat": now, "exp": now + 3600}
	maps.Copy(all, changes)
	payload, _ := json.Marshal(all)
	segment := base64.RawURLEncoding.EncodeToString
	text := segment([]byte(`{"typ":"JWT","alg":"`+algorithm+`"}`)) + "." + segment(payload)
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, key.(*rsa.PrivateKey), crypto.SHA256, digest[:])
	if err != nil {
		c.t.Fatal(err)
	}
	return text + "." + segment(signature)
}

func (c gcpClient) signIn(changes claims) response {
	return send(c.t, c, postForm("/token", jwtGrant+c.jwt("RS256", changes)))
}

func (c gcpClient) token() string { return c.signIn(nil).expect(200).field("access_token") }

// pages returns the zones' names, with a bar between pages.
func (c gcpClient) pages(query string) string {
	var pages []string
	token := c.token()
	for next := ""; len(pages) == 0 || next != ""; {
		got := send(c.t, c, get(gcpZones+query+"&pageToken="+url.QueryEscape(next), token)).expect(200)
		pages, next = append(pages, got.field("name")), got.field("nextPageToken")
	}
	return strings.Join(pages, " | ")
}

func TestGCPZones(t *testing.T) {
	c := newGCPClient(t, cloud.NewGCPWithKey(gcpKey()))
	for filter, want := range map[string]string{
		`(region eq '.*/europe-west1') (status eq UP)`: "europe-west1-d europe-west1-b | europe-west1-c",
		`region eq .*/europe-west1`:                    "europe-west1-a europe-west1-d | europe-west1-b europe-west1-c",
		`region eq europe-west1`:                       "",
		`(name eq "europe-west1.*-c")`:                 "europe-west10-c europe-west1-c",
		`(name eq us-central1-(a|f))(name ne '.*a')`:   "us-central1-f",
		`name eq 'us|us-central1-a'`:                   "us-central1-a",
		`status ne UP`:                                 "europe-west1-a",
		`status eq up`:                                 "",
	} {
		equal(t, filter, c.pages("filter="+url.QueryEscape(filter)), want)
	}
	equal(t, "pages with no filter", strings.Count(c.pages(""), "|")+1, 6)
	equal(t, "sorted, one a page", c.pages("maxResults=1&orderBy=name&filter=name+eq+.*10-."), "europe-west10-a | europe-west10-b | europe-west10-c")
	send(t, c, get(gcpZones, c.token())).expect(200, `"region":"https://www.googleapis.com/compute/v1/projects/sandbox-project/regions/us-central1"`)
	equal(t, "violations", len(c.Violations()), 0)
}

func TestGCPSignIn(t *testing.T) {
	c := newGCPClient(t, cloud.NewGCP())
	now := time.Now().Unix()
	c.signIn(nil).expect(200, `"token_type":"Bearer"`, `"expires_in":3599`)
	c.signIn(claims{"iss": "other@example.com"}).expect(400, "invalid_grant", "account not found")
	c.signIn(claims{"aud": "https://other.test/token"}).expect(400, "invalid_grant", "audience")
	c.signIn(claims{"sub": "person@example.com"}).expect(401, "unauthorized_client")
	c.signIn(claims{"scope": ""}).expect(400, "invalid_scope")
	c.signIn(claims{"scope": "compute.readonly"}).expect(400, "invalid_scope")
	c.signIn(claims{"iat": now - 3600, "exp": now - 1}).expect(400, "short-lived")
	c.signIn(claims{"iat": now + 3600, "exp": now + 7200}).expect(400, "short-lived")
	c.signIn(claims{"exp": now + 7200}).expect(400, "short-lived")

	stranger := newGCPClient(t, cloud.NewGCPWithKey(gcpKey()))
	send(t, c, postForm("/token", jwtGrant+stranger.jwt("RS256", nil))).expect(400, "Invalid JWT Signature.")
	send(t, c, postForm("/token", jwtGrant+c.jwt("none", nil))).expect(400, "Invalid JWT Signature.")
	send(t, c, postForm("/token", jwtGrant+"a.b")).expect(400, "invalid_request")
	send(t, c, postForm("/token", "grant_type=client_credentials")).expect(400, "unsupported_grant_type")

	undeclared := postForm("/token", jwtGrant+c.jwt("RS256", nil))
	undeclared.Header.Del("Content-Type")
	send(t, c, undeclared).expect(400, "unsupported_grant_type")
}

func TestGCPTakesSelfSignedTokens(t *testing.T) {
	c := newGCPClient(t, cloud.NewGCPWithKey(gcpKey()))
	list := func(changes claims) response { return send(t, c, get(gcpZones, c.jwt("RS256", changes))) }
	self := c.file["client_email"]
	list(claims{"sub": self, "aud": ""}).expect(200)
	list(claims{"sub": self, "aud": "https://compute.googleapis.com/", "scope": ""}).expect(200)
	list(claims{"sub": self, "aud": "https://storage.googleapis.com/", "scope": ""}).expect(401)
	// An assertion is not an access token.
	list(nil).expect(401)
}

func TestGCPIsStrict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newGCPClient(t, cloud.NewGCPWithKey(gcpKey()))
		token := c.token()
		send(t, c, get(gcpZones, "")).expect(401, `{"error":{"code":401,`, `"reason":"required"`, `"status":"UNAUTHENTICATED"`)
		send(t, c, get(gcpZones, "wrong")).expect(401, "authError")
		send(t, c, get(gcpZones, c.signIn(claims{"scope": gcpScopes + "pubsub"}).field("access_token"))).expect(403, "insufficientPermissions")
		send(t, c, get(baseURL+"/compute/v1/projects/other/zones", token)).expect(404, "notFound")

		next := url.QueryEscape(send(t, c, get(gcpZones, token)).field("nextPageToken"))
		for _, query := range []string{
			"maxResults=501", "maxResults=-1", "orderBy=status", "fields=items", "pageToken=2", "pageToken=" + next + "&filter=status+eq+UP",
			"filter=zone+eq+a", "filter=name+eq+'*'", "filter=name+eq+'a", "filter=(status+eq+UP", "filter=(status+eq+UP)+(name+%3D+a)",
		} {
			field, _, _ := strings.Cut(query, "=")
			send(t, c, get(gcpZones+query, token)).expect(400, `"reason":"invalid"`, "field '"+field+"'")
		}

		c.Edit(func(s *cloud.GCPSite) { s.Denied = true })
		send(t, c, get(gcpZones, token)).expect(403, "compute.zones.list")
		<-time.After(time.Hour)
		send(t, c, get(gcpZones, token)).expect(401, "authError")
	})
}

func TestGCPOutage(t *testing.T) {
	c := newGCPClient(t, cloud.NewGCPWithKey(gcpKey()))
	token := c.token()
	c.SetDown(true)
	c.signIn(nil).expect(503, `"error":"temporarily_unavailable"`)
	send(t, c, get(gcpZones, token)).expect(503, `"reason":"backendError"`)
	c.SetDown(false)
	send(t, c, get(gcpZones, token)).expect(200)
	equal(t, "calls", c.Calls(), 4)
}
