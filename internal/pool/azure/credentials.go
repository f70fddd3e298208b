package azure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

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

// session is what a client needs.
type session struct {
	subscription string
	credential   azcore.TokenCredential
	options      policy.ClientOptions
}

func signIn(access pool.Access, web *pool.Web, cloudName string) (session, error) {
	var account principal
	var accountErr error
	if !access.Ambient {
		account, accountErr = readPrincipal(access)
	}
	endpoints, endpointsErr := account.endpoints(cloudName)
	if err := cmp.Or(accountErr, endpointsErr); err != nil {
		return session{}, err
	}
	s := session{subscription: account.SubscriptionID}
	s.options = policy.ClientOptions{Cloud: endpoints, Transport: web, Retry: policy.RetryOptions{MaxRetries: 1}}

	var err error
	if access.Ambient {
		if s.subscription = os.Getenv(subscriptionVariable); s.subscription == "" {
			return session{}, pool.BadCredentials("the manager has no Azure subscription of its own: set $%s for it, or name a credentials Secret", subscriptionVariable)
		}
		// A metadata service cannot be reached through the proxy that the client may have.
		s.credential, err = azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: policy.ClientOptions{Cloud: endpoints}})
	} else {
		// Instance discovery would ask the public cloud about any other sign-in host.
		s.credential, err = azidentity.NewClientSecretCredential(account.TenantID, account.ClientID, account.ClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: s.options, DisableInstanceDiscovery: true})
	}
	if err != nil {
		return session{}, pool.BadCredentials("Azure's SDK cannot use the credentials: check the tenant's ID, and that the sign-in URL starts with https://")
	}
	return s, nil
}

func readPrincipal(access pool.Access) (principal, error) {
	var account principal
	text := bytes.TrimPrefix(access.Secret[principalKey], []byte("\ufeff"))
	if len(text) == 0 {
		return account, pool.BadCredentials("%s is missing: put the service principal there", principalKey)
	}
	if json.Unmarshal(text, &account) != nil {
		return account, pool.BadCredentials("%s is no JSON object with strings: correct it", principalKey)
	}
	if account.ClientCertificate != "" || account.FederatedTokenFile != "" {
		return account, pool.BadCredentials("%s names a file, which is refused, since the manager reads none for a Secret: use clientSecret", principalKey)
	}
	for _, field := range []struct{ name, value string }{
		{"subscriptionId", account.SubscriptionID}, {"tenantId", account.TenantID}, {"clientId", account.ClientID}, {"clientSecret", account.ClientSecret},
	} {
		if field.value == "" {
			return account, pool.BadCredentials("%s lacks %s: add it", principalKey, field.name)
		}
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
	}, cmp.Or(pool.CheckEndpoint("activeDirectoryEndpointUrl", signIn), pool.CheckEndpoint("resourceManagerEndpointUrl", resourceManager))
}
