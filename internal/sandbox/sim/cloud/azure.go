package cloud

import (
	"net/http"
	"regexp"
	"strings"
)

// Azure serves a client secret's sign-in to Microsoft Entra ID, and Resource Manager's list of compute SKUs.
type Azure struct {
	server[AzureSite]
	// accessTokens holds the client ID that each was issued to.
	accessTokens tokens[string]
}

// NewAzure returns a subscription with the default site.
func NewAzure() *Azure {
	return &Azure{server: server[AzureSite]{site: defaultAzureSite()}, accessTokens: tokens[string]{}}
}

// SecretData returns the data of a credentials Secret for a simulator that is served at baseURL.
func (a *Azure) SecretData(baseURL string, caPEM []byte) map[string]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return withCA(map[string]string{"osServicePrincipal.json": string(encode(map[string]string{
		"subscriptionId": a.site.SubscriptionID, "tenantId": a.site.TenantID, "clientId": a.site.ClientID, "clientSecret": a.site.ClientSecret,
		"activeDirectoryEndpointUrl": baseURL, "resourceManagerEndpointUrl": baseURL,
	}))}, caPEM)
}

// azureRoutes have one variable in their path: the tenant or the subscription.
var azureRoutes = []struct {
	call   *regexp.Regexp
	signIn bool
	handle func(a *Azure, r request, id string) reply
}{
	{regexp.MustCompile(`^GET (?i)/([^/]+)/v2\.0/\.well-known/openid-configuration$`), true, (*Azure).openIDConfiguration},
	{regexp.MustCompile(`^POST (?i)/([^/]+)/oauth2/v2\.0/token$`), true, (*Azure).token},
	{regexp.MustCompile(`^GET (?i)/subscriptions/([^/]+)/providers/Microsoft\.Compute/skus$`), false, (*Azure).listSKUs},
}

// ServeHTTP implements http.Handler.
func (a *Azure) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.serve(w, r, a.answer) }

func (a *Azure) answer(r request) reply {
	unavailable := refuse(http.StatusServiceUnavailable, "ServiceUnavailable", "The service is temporarily unavailable. Please retry later.")
	for _, route := range azureRoutes {
		switch m := route.call.FindStringSubmatch(r.Method + " " + r.URL.Path); {
		case m == nil:
		case a.down && route.signIn:
			return entraError(http.StatusServiceUnavailable, "temporarily_unavailable", 90033, "A transient error has occurred. Please try again.")
		case a.down:
			return armError(unavailable)
		default:
			return route.handle(a, r, m[1])
		}
	}
	a.violated(r, "")
	switch {
	case a.down:
		return armError(unavailable)
	case strings.HasPrefix(strings.ToLower(r.URL.Path), "/subscriptions/"):
		return armError(refuse(http.StatusForbidden, "AuthorizationFailed", "The client does not have authorization to perform this action."))
	}
	return htmlReply(http.StatusNotFound)
}

func armError(r *refusal) reply {
	type detail struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	return jsonReply(r.status, struct {
		Error detail `json:"error"`
	}{detail{r.code, r.message}}).with("X-Ms-Request-Id", requestID)
}
