package clouds_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

// host is a machine that has an identity in every cloud, by every means that the SDKs know.
type host struct {
	*testing.T
	own map[string]*account

	mu sync.Mutex
	// seen names the listeners that got a request.
	seen []string
}

var sdkVariable = regexp.MustCompile(`(?i)^(AWS|AZURE|MSAL|MSI|IMDS|IDENTITY|GOOGLE|GCE|CLOUDSDK)_|^\w+_PROXY\b`)

func onHost(t *testing.T) *host {
	t.Helper()
	h := &host{T: t, own: map[string]*account{}}
	for name, open := range accounts {
		h.own[name] = open(t)
		h.own[name].ambient = &pool.Access{Ambient: true}
	}
	aws, azure, gcp := h.own["AWS"], h.own["Azure"], h.own["GCP"]
	// These have no setting for their API's URL, so they are served in memory.
	azure.vendors["https://management.azure.com"], gcp.vendors["https://compute.googleapis.com"] = azure.sim, gcp.sim
	gcp.pointAt(h.listen("GCP sign-in", gcp.sim))
	awsURL, keys := h.listen("AWS", aws.sim), fmt.Sprintf("aws_access_key_id = %s\naws_secret_access_key = %s\n", aws.secret["aws_access_key_id"], aws.secret["aws_secret_access_key"])

	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); sdkVariable.MatchString(name) {
			h.unset(name)
		}
	}
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "PATH": t.TempDir(),

		"AWS_ACCESS_KEY_ID": aws.secret["aws_access_key_id"], "AWS_SECRET_ACCESS_KEY": aws.secret["aws_secret_access_key"],
		"AWS_CONFIG_FILE": h.file("[default]\n" + keys), "AWS_SHARED_CREDENTIALS_FILE": h.file("[default]\n" + keys),
		"AWS_ENDPOINT_URL": awsURL, "AWS_ENDPOINT_URL_EC2": awsURL, "AWS_ENDPOINT_URL_STS": awsURL,
		"AWS_EC2_METADATA_SERVICE_ENDPOINT": h.listen("AWS metadata", http.HandlerFunc(h.awsMetadata)),

		"AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential", "AZURE_SUBSCRIPTION_ID": azure.usual.SubscriptionID,
		// Microsoft's library keeps tokens for the whole process, by this ID.
		"AZURE_CLIENT_ID": rand.Text(), "AZURE_TENANT_ID": azure.field(azureKey, "tenantId"), "AZURE_CLIENT_SECRET": azure.field(azureKey, "clientSecret"),
		"AZURE_FEDERATED_TOKEN_FILE": h.file("token"), "AZURE_AUTHORITY_HOST": h.listen("Azure sign-in", azure.sim),
		"IDENTITY_ENDPOINT": h.listen("Azure metadata", http.HandlerFunc(h.azureMetadata)), "IDENTITY_HEADER": "header",

		"GOOGLE_APPLICATION_CREDENTIALS": h.file(gcp.secret[gcpKey]),
		"GCE_METADATA_HOST":              strings.TrimPrefix(h.listen("GCP metadata", http.HandlerFunc(h.gcpMetadata)), "http://"),
	} {
		t.Setenv(name, value)
	}
	return h
}

func (h *host) unset(names ...string) {
	for _, name := range names {
		h.Setenv(name, "")
		must(h.T, os.Unsetenv(name))
	}
}

func (h *host) file(content string) string {
	name := filepath.Join(h.TempDir(), "file")
	must(h.T, os.WriteFile(name, []byte(content), 0o600))
	return name
}

func (h *host) listen(name string, handler http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		h.seen = append(h.seen, name)
		h.mu.Unlock()
		// The SDKs keep connections to metadata services, which would outlive the test.
		w.Header().Set("Connection", "close")
		handler.ServeHTTP(w, r)
	}))
	h.Cleanup(server.Close)
	for _, a := range h.own {
		a.allow(server.Listener.Addr())
	}
	return server.URL
}

func (h *host) wantSeen(want ...string) {
	h.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if got := slices.Compact(slices.Sorted(slices.Values(h.seen))); !slices.Equal(got, want) {
		h.Errorf("the host's listeners %q were asked, want %q", got, want)
	}
}

func (h *host) awsMetadata(w http.ResponseWriter, r *http.Request) {
	if secret := h.own["AWS"].secret; strings.HasSuffix(r.URL.Path, "/security-credentials/word") {
		fmt.Fprintf(w, `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`,
			secret["aws_access_key_id"], secret["aws_secret_access_key"], time.Now().Add(time.Hour).Format(time.RFC3339))
		return
	}
	// One word does for the session's token and for the list of roles.
	w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
	fmt.Fprint(w, "word")
}

func (h *host) azureMetadata(w http.ResponseWriter, _ *http.Request) {
	a := h.own["Azure"]
	form := url.Values{
		"grant_type": {"client_credentials"}, "scope": {"https://sign-in/.default"},
		"client_id": {a.field(azureKey, "clientId")}, "client_secret": {a.field(azureKey, "clientSecret")},
	}
	request := httptest.NewRequest(http.MethodPost, "https://sign-in/"+a.field(azureKey, "tenantId")+"/oauth2/v2.0/token", strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	a.sim.ServeHTTP(w, request)
}

func (h *host) gcpMetadata(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/token") {
		fmt.Fprint(w, cloud.GCPProject)
		return
	}
	a := h.own["GCP"]
	key, err := google.JWTConfigFromJSON([]byte(a.secret[gcpKey]), "https://www.googleapis.com/auth/compute.readonly")
	var token *oauth2.Token
	if err == nil {
		token, err = key.TokenSource(context.WithValue(r.Context(), oauth2.HTTPClient, &http.Client{Transport: a.transport(nil)})).Token()
	}
	if err != nil {
		h.Error(err)
		return
	}
	fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600, "token_type": "Bearer"}`, token.AccessToken)
}

func TestSecretNeverBorrowsFromTheHost(t *testing.T) {
	h := onHost(t)
	for name, lacks := range map[string]func(*account){
		"AWS":   func(a *account) { delete(a.secret, "aws_secret_access_key"); a.assumeRole() },
		"Azure": func(a *account) { a.setField(azureKey, "clientSecret", nil) },
		"GCP":   func(a *account) { a.setField(gcpKey, "private_key", nil) },
	} {
		t.Run(name, func(t *testing.T) {
			a := accounts[name](t)
			lacks(a)
			a.wantRefused()
			a.secret = nil
			a.wantRefused("is missing")

			a.pointAt(a.server.URL)
			if name == "AWS" {
				a.assumeRole()
			}
			a.wantAnswer(a.usual)
			// Nor is the host's identity the next thing to try.
			a.intercept("", replyWith(http.StatusUnauthorized, ""))
			a.wantProblem(invalid, "401")
		})
	}
	t.Run("AWS without a URL", func(t *testing.T) {
		a, sim := onAWS(t)
		a.pointAt("")
		a.vendors["https://ec2.us-east-1.amazonaws.com"] = sim
		a.wantAnswer(a.usual)
	})
	h.wantSeen()
}

// Microsoft's library would put the region before the sign-in's host name. To detect it, it asks a
// metadata address that cannot be changed, so REGION_NAME is set to answer in that one's place.
func TestAzureSecretIgnoresTheHostsRegion(t *testing.T) {
	for _, variable := range []string{"AZURE_REGIONAL_AUTHORITY_NAME", "MSAL_FORCE_REGION"} {
		t.Run(variable, func(t *testing.T) {
			h := onHost(t)
			t.Setenv("REGION_NAME", "detected")
			t.Setenv(variable, "TryAutoDetect")
			a, _ := onAzure(t)
			a.wantAnswer(a.usual)
			h.wantSeen()
		})
	}
}

func TestAmbientAccessUsesTheHost(t *testing.T) {
	awsKeys, awsFiles := []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}, []string{"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"}
	for name, c := range map[string]struct {
		cloud       string
		unset, seen []string
	}{
		"AWS variables":        {"AWS", awsFiles, []string{"AWS"}},
		"AWS config file":      {"AWS", slices.Concat(awsKeys, awsFiles[:1]), []string{"AWS"}},
		"AWS credentials file": {"AWS", slices.Concat(awsKeys, awsFiles[1:]), []string{"AWS"}},
		"AWS metadata":         {"AWS", slices.Concat(awsKeys, awsFiles), []string{"AWS", "AWS metadata"}},
		"Azure metadata":       {"Azure", nil, []string{"Azure metadata"}},
		"GCP file":             {"GCP", nil, []string{"GCP sign-in"}},
		"GCP metadata":         {"GCP", []string{"GOOGLE_APPLICATION_CREDENTIALS"}, []string{"GCP metadata", "GCP sign-in"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := onHost(t)
			h.unset(c.unset...)
			h.own[c.cloud].wantAnswer(h.own[c.cloud].usual)
			h.wantSeen(c.seen...)
		})
	}
}

func TestAmbientAccessAssumesARole(t *testing.T) {
	a := onHost(t).own["AWS"]
	a.sim.(*cloud.AWS).Edit(func(site *cloud.AWSSite) { site.Denied = []string{"DescribeAvailabilityZones"} })
	a.wantProblem(invalid, "UnauthorizedOperation", "ec2:DescribeAvailabilityZones")
	a.ambient.RoleARN, a.ambient.ExternalID = cloud.AWSRoleARN, cloud.AWSExternalID
	a.wantAnswer(a.usual)
}

func TestHostWithoutAnIdentity(t *testing.T) {
	const none = "NONE"
	for name, c := range map[string]struct{ cloud, variable, value, says string }{
		"AWS":                {"AWS", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://" + none, "no AWS identity"},
		"Azure":              {"Azure", "IDENTITY_ENDPOINT", "http://" + none, "no Azure identity"},
		"Azure unconfigured": {"Azure", "AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential", "no Azure identity"},
		"Azure misspelt":     {"Azure", "AZURE_TOKEN_CREDENTIALS", "misspelt", "no Azure identity"},
		"Azure subscription": {"Azure", "AZURE_SUBSCRIPTION_ID", "", "$AZURE_SUBSCRIPTION_ID"},
		"GCP":                {"GCP", "GCE_METADATA_HOST", none, "no GCP identity"},
		"GCP file":           {"GCP", "GOOGLE_APPLICATION_CREDENTIALS", os.DevNull, "no GCP identity"},
	} {
		t.Run(name, func(t *testing.T) {
			h := onHost(t)
			h.unset("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AZURE_TENANT_ID", "GOOGLE_APPLICATION_CREDENTIALS")
			t.Setenv(c.variable, strings.ReplaceAll(c.value, none, strings.TrimPrefix(h.listen(none, replyWith(http.StatusBadRequest, "")), "http://")))
			h.own[c.cloud].wantProblem(invalid, c.says, "name a credentials Secret")
		})
	}
}
