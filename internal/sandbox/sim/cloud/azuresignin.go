package cloud

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// armAudiences are Resource Manager's names at the real sign-in hosts, for a test that routes those here.
var armAudiences = map[string][]string{
	"login.microsoftonline.com": {"https://management.azure.com", "https://management.core.windows.net"},
	"login.microsoftonline.us":  {"https://management.usgovcloudapi.net", "https://management.core.usgovcloudapi.net"},
	"login.chinacloudapi.cn":    {"https://management.chinacloudapi.cn", "https://management.core.chinacloudapi.cn"},
}

func (a *Azure) openIDConfiguration(r request, tenant string) reply {
	if !strings.EqualFold(tenant, a.site.TenantID) {
		return unknownTenant("invalid_tenant", tenant)
	}
	// Microsoft's library takes no other scheme.
	base := "https://" + r.host + "/" + a.site.TenantID
	return jsonReply(http.StatusOK, struct {
		Issuer        string   `json:"issuer"`
		Authorization string   `json:"authorization_endpoint"`
		Token         string   `json:"token_endpoint"`
		AuthMethods   []string `json:"token_endpoint_auth_methods_supported"`
	}{base + "/v2.0", base + "/oauth2/v2.0/authorize", base + "/oauth2/v2.0/token", []string{"client_secret_post"}})
}

func (a *Azure) token(r request, tenant string) reply {
	if !strings.EqualFold(tenant, a.site.TenantID) {
		return unknownTenant("invalid_request", tenant)
	}
	form := r.form()
	for _, name := range []string{"grant_type", "client_id", "scope"} {
		if form.Get(name) == "" {
			return entraError(http.StatusBadRequest, "invalid_request", 900144, "The request body must contain the following parameter: '%s'.", name)
		}
	}
	// Microsoft's library adds these to every request.
	scope := strings.Join(slices.DeleteFunc(strings.Fields(form.Get("scope")), func(s string) bool {
		return s == "openid" || s == "offline_access" || s == "profile"
	}), " ")
	resource, isDefault := strings.CutSuffix(scope, "/.default")
	resource = strings.TrimSuffix(resource, "/")

	switch client := form.Get("client_id"); {
	case form.Get("grant_type") != "client_credentials":
		return entraError(http.StatusBadRequest, "unsupported_grant_type", 70003, "The app requested an unsupported grant type '%s'.", form.Get("grant_type"))
	case !strings.EqualFold(client, a.site.ClientID):
		return entraError(http.StatusBadRequest, "unauthorized_client", 700016, "Application with identifier '%s' was not found in the directory '%s'.", client, tenant)
	case form.Get("client_secret") == "":
		return entraError(http.StatusUnauthorized, "invalid_client", 7000216, "'client_assertion', 'client_secret' or 'request' is required for the 'client_credentials' grant type.")
	case form.Get("client_secret") != a.site.ClientSecret:
		return entraError(http.StatusUnauthorized, "invalid_client", 7000215, "Invalid client secret provided. "+
			"Ensure the secret being sent in the request is the client secret value, not the client secret ID, for a secret added to app '%s'.", client)
	case !isDefault:
		return entraError(http.StatusBadRequest, "invalid_scope", 1002012, "The provided value for scope %s is not valid. "+
			"Client credential flows must have a scope value with /.default suffixed to the resource identifier (application ID URI).", scope)
	case !r.isOwn(resource, "") && !slices.Contains(armAudiences[r.host], resource):
		return entraError(http.StatusBadRequest, "invalid_resource", 500011, "The resource principal named %s was not found in the tenant named %s.", resource, tenant)
	}
	seconds := int(tokenLife/time.Second) - 1
	return jsonReply(http.StatusOK, struct {
		Type              string `json:"token_type"`
		ExpiresIn         int    `json:"expires_in"`
		ExtendedExpiresIn int    `json:"ext_expires_in"`
		Token             string `json:"access_token"`
	}{"Bearer", seconds, seconds, a.accessTokens.issue(a.site.ClientID, tokenLife)})
}

func unknownTenant(kind, tenant string) reply {
	return entraError(http.StatusBadRequest, kind, 90002, "Tenant '%s' not found. Check to make sure you have the correct tenant ID and are signing into the correct cloud.", tenant)
}

// entraError has the time in its description, as the real one has, so no two failures read the same.
func entraError(status int, kind string, code int, format string, args ...any) reply {
	now := time.Now().UTC().Format("2006-01-02 15:04:05Z")
	description := fmt.Sprintf("AADSTS%d: %s Trace ID: %s Correlation ID: %[3]s Timestamp: %s", code, fmt.Sprintf(format, args...), requestID, now)
	return jsonReply(status, struct {
		Error         string `json:"error"`
		Description   string `json:"error_description"`
		Codes         []int  `json:"error_codes"`
		Timestamp     string `json:"timestamp"`
		TraceID       string `json:"trace_id"`
		CorrelationID string `json:"correlation_id"`
	}{kind, description, []int{code}, now, requestID, requestID})
}
