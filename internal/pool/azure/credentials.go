package azure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/AzureAD/microsoft-authentication-library-for-go/apps/confidential"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

const (
	principalKey         = "osServicePrincipal.json"
	subscriptionVariable = "AZURE_SUBSCRIPTION_ID"
)

// principal is the content of principalKey. Its names are read without regard to case.
type principal struct {
	SubscriptionID, TenantID, ClientID, ClientSecret string
	// The endpoints are as `az ad sp create-for-rbac --json-auth` writes them.
	ActiveDirectoryEndpointURL, ResourceManagerEndpointURL string
	// These name files, and are only here to be refused.
	ClientCertificate, FederatedTokenFile string
}

// session is a sign-in that lasts for one question.
type session struct {
	subscription string
	endpoints    cloud.Configuration
	token        azcore.AccessToken
}

// GetToken implements azcore.TokenCredential.
func (s session) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return s.token, nil
}

func (s session) scopes() []string {
	return []string{s.endpoints.Services[cloud.ResourceManager].Audience + "/.default"}
}

// signIn goes past azidentity to the library below it. The former cannot be kept from taking a
// region from the process's environment, or from a metadata address if that says so.
func signIn(ctx context.Context, access pool.Access, web *pool.Web, cloudName string) (session, error) {
	if access.Ambient {
		return signInAsManager(ctx, cloudName)
	}
	account, err := readPrincipal(access)
	if err != nil {
		return session{}, err
	}
	s := session{subscription: account.SubscriptionID}
	if s.endpoints, err = account.endpoints(cloudName); err != nil {
		return session{}, err
	}
	secret, err := confidential.NewCredFromSecret(account.ClientSecret)
	if err != nil {
		return session{}, err
	}
	// Instance discovery would ask the public cloud about any other sign-in host.
	client, err := confidential.New(strings.TrimRight(s.endpoints.ActiveDirectoryAuthorityHost, "/")+"/"+account.TenantID, account.ClientID, secret,
		confidential.WithHTTPClient(web.Client), confidential.WithInstanceDiscovery(false), confidential.WithAzureRegion("DisableMsalForceRegion"))
	if err != nil {
		return session{}, pool.BadCredentials("Azure's SDK cannot use the credentials: check tenantId and activeDirectoryEndpointUrl")
	}
	result, err := client.AcquireTokenByCredential(ctx, s.scopes())
	s.token = azcore.AccessToken{Token: result.AccessToken, ExpiresOn: result.ExpiresOn}
	return s, err
}

func signInAsManager(ctx context.Context, cloudName string) (s session, err error) {
	if s.endpoints, err = (principal{}).endpoints(cloudName); err != nil {
		return session{}, err
	}
	if s.subscription = os.Getenv(subscriptionVariable); s.subscription == "" {
		return session{}, pool.BadCredentials("the manager has no Azure subscription of its own: set $%s for it, or name a credentials Secret", subscriptionVariable)
	}
	// A metadata service cannot be reached through the proxy that our client may have.
	credential, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: policy.ClientOptions{Cloud: s.endpoints}})
	if err == nil {
		s.token, err = credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: s.scopes()})
	}
	const remedy = "give it one, or name a credentials Secret"
	if refusal, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && refusal.RawResponse != nil {
		if problem := refusedSignIn(refusal.RawResponse.StatusCode, refusal, "the manager has no Azure identity that works, so "+remedy); problem != nil {
			return session{}, problem
		}
	}
	if err != nil {
		return session{}, pool.BadCredentials("the manager has no Azure identity of its own: %s", remedy)
	}
	return s, nil
}

var signInCode = regexp.MustCompile(`AADSTS[0-9]+`)

func refusedSignIn(status int, err error, remedy string) *pool.Problem {
	return pool.Refused("Azure's sign-in", status, signInCode.FindString(err.Error()), remedy)
}

// tenantName keeps a tenant from changing the sign-in's URL.
var tenantName = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.-]*$`)

func readPrincipal(access pool.Access) (principal, error) {
	var account principal
	text := bytes.TrimPrefix(access.Secret[principalKey], []byte("\ufeff"))
	if len(text) == 0 {
		return account, pool.BadCredentials("%s is missing: put the service principal there", principalKey)
	}
	if json.Unmarshal(text, &account) != nil {
		return account, pool.BadCredentials("%s is not a JSON object with string values: correct it", principalKey)
	}
	if account.ClientCertificate != "" || account.FederatedTokenFile != "" {
		return account, pool.BadCredentials("%s names a file, which is not allowed, because a Secret may not make the manager read files: use clientSecret", principalKey)
	}
	for _, field := range []struct{ name, value string }{
		{"subscriptionId", account.SubscriptionID}, {"tenantId", account.TenantID}, {"clientId", account.ClientID}, {"clientSecret", account.ClientSecret},
	} {
		if field.value == "" {
			return account, pool.BadCredentials("%s lacks %s: add it", principalKey, field.name)
		}
	}
	if !tenantName.MatchString(account.TenantID) {
		return account, pool.BadCredentials("tenantId in %s is neither an ID nor a domain name: correct it", principalKey)
	}
	return account, nil
}

var clouds = map[string]struct{ signIn, resourceManager string }{
	"AzurePublicCloud":       {cloud.AzurePublic.ActiveDirectoryAuthorityHost, "https://management.azure.com"},
	"AzureUSGovernmentCloud": {cloud.AzureGovernment.ActiveDirectoryAuthorityHost, "https://management.usgovcloudapi.net"},
	"AzureChinaCloud":        {cloud.AzureChina.ActiveDirectoryAuthorityHost, "https://management.chinacloudapi.cn"},
}

func (p principal) endpoints(cloudName string) (cloud.Configuration, error) {
	known := clouds[cmp.Or(cloudName, "AzurePublicCloud")]
	signIn, resourceManager := cmp.Or(p.ActiveDirectoryEndpointURL, known.signIn), strings.TrimRight(cmp.Or(p.ResourceManagerEndpointURL, known.resourceManager), "/")
	if signIn == "" || resourceManager == "" {
		return cloud.Configuration{}, pool.Problemf(poolv1.UnsupportedConfigurationReason, "the URLs of %q are not known: add activeDirectoryEndpointUrl and resourceManagerEndpointUrl to %s", cloudName, principalKey)
	}
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: signIn,
		Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: resourceManager, Audience: resourceManager}},
	}, cmp.Or(checkURL("activeDirectoryEndpointUrl", signIn), checkURL("resourceManagerEndpointUrl", resourceManager))
}

// checkURL makes no exception for loopback, because Microsoft's libraries make none.
func checkURL(field, endpoint string) error {
	if !strings.HasPrefix(strings.ToLower(endpoint), "https://") {
		return pool.BadCredentials("%s must start with https://", field)
	}
	return pool.CheckEndpoint(field, endpoint)
}
