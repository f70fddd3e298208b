package cloud

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"net/http"
	"regexp"
	"strings"
)

const gcpTokenPath = "/token"

// GCP serves a service account's sign-in, and Compute Engine's zones.list.
type GCP struct {
	server[GCPSite]
	key *rsa.PrivateKey
	// accessTokens holds the scopes of each.
	accessTokens tokens[[]string]
}

// NewGCP returns a project with the default site, whose service account has a fresh key.
func NewGCP() *GCP {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // Only a bad size fails.
	}
	return NewGCPWithKey(key)
}

// NewGCPWithKey is NewGCP for Secrets that outlive the simulator: the same key gives the same credentials.
func NewGCPWithKey(key *rsa.PrivateKey) *GCP {
	return &GCP{server: server[GCPSite]{site: defaultGCPSite()}, key: key, accessTokens: tokens[[]string]{}}
}

// SecretData returns the data of a credentials Secret for a simulator that is served at baseURL.
func (g *GCP) SecretData(baseURL string, caPEM []byte) map[string]string {
	g.mu.Lock()
	defer g.mu.Unlock()
	der, _ := x509.MarshalPKCS8PrivateKey(g.key) // Any valid RSA key can be encoded.
	keyID := sha256.Sum256(g.key.N.Bytes())
	return withCA(map[string]string{"endpoint_url": baseURL, "osServiceAccount.json": string(encode(map[string]string{
		"type": "service_account", "project_id": g.site.Project, "client_email": g.site.Account, "client_id": "100000000000000000001",
		"private_key_id": hex.EncodeToString(keyID[:20]), "private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		"token_uri": baseURL + gcpTokenPath,
	}))}, caPEM)
}

var gcpZonesCall = regexp.MustCompile(`^GET /compute/v1/projects/([^/]+)/zones$`)

// ServeHTTP implements http.Handler.
func (g *GCP) ServeHTTP(w http.ResponseWriter, r *http.Request) { g.serve(w, r, g.answer) }

func (g *GCP) answer(r request) reply {
	signIn := r.Method == http.MethodPost && r.URL.Path == gcpTokenPath
	zones := gcpZonesCall.FindStringSubmatch(r.Method + " " + r.URL.Path)
	if !signIn && zones == nil {
		g.violated(r, "")
	}
	switch {
	case g.down && signIn:
		return oauthError(refuse(http.StatusServiceUnavailable, "temporarily_unavailable", "The service is currently unavailable."))
	case g.down:
		return googleError(refuse(http.StatusServiceUnavailable, "backendError", "The service is currently unavailable."))
	case signIn:
		return g.token(r)
	case zones != nil:
		return g.listZones(r, zones[1])
	case strings.HasPrefix(r.URL.Path, "/compute/v1/projects/"):
		return googleError(refuse(http.StatusForbidden, "forbidden", "Required permission is missing for '%s'", strings.TrimPrefix(r.URL.Path, "/compute/v1/")))
	}
	return htmlReply(http.StatusNotFound)
}

// googleStatuses is for the errors of Google's front end. Those of Compute Engine itself have no status.
var googleStatuses = map[string]string{
	"required": "UNAUTHENTICATED", "authError": "UNAUTHENTICATED", "insufficientPermissions": "PERMISSION_DENIED", "backendError": "UNAVAILABLE",
}

func googleError(r *refusal) reply {
	type item struct {
		Message string `json:"message"`
		Domain  string `json:"domain"`
		Reason  string `json:"reason"`
	}
	type detail struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Errors  []item `json:"errors"`
		Status  string `json:"status,omitempty"`
	}
	return jsonReply(r.status, struct {
		Error detail `json:"error"`
	}{detail{r.status, r.message, []item{{r.message, "global", r.code}}, googleStatuses[r.code]}})
}
