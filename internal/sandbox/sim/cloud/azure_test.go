package cloud_test

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

type azureClient struct {
	t *testing.T
	*cloud.Azure
	principal map[string]string
}

func newAzureClient(t *testing.T) azureClient {
	t.Helper()
	a := cloud.NewAzure()
	return azureClient{t, a, decode[map[string]string](t, a.SecretData(baseURL, nil)["osServicePrincipal.json"])}
}

// signIn sends a valid form with the changes made to it.
func (c azureClient) signIn(changes map[string]string) response {
	form := url.Values{
		"grant_type": {"client_credentials"}, "client_id": {c.principal["clientId"]}, "client_secret": {c.principal["clientSecret"]},
		"scope": {c.principal["resourceManagerEndpointUrl"] + "/.default openid offline_access profile"},
	}
	for name, value := range changes {
		form.Set(name, value)
	}
	return send(c.t, c, postForm("/"+c.principal["tenantId"]+"/oauth2/v2.0/token", form.Encode()))
}

func (c azureClient) token() string { return c.signIn(nil).expect(200).field("access_token") }

func (c azureClient) skus(query string) string {
	return baseURL + "/subscriptions/" + c.principal["subscriptionId"] + "/providers/Microsoft.Compute/skus?" + query
}

const skuVersion = "api-version=2021-07-01"

// pages has a line for each machine size in each page.
func (c azureClient) pages(filter string) (pages []string) {
	type list struct {
		NextLink string
		Value    []struct {
			ResourceType, Name string
			LocationInfo       []struct {
				Location string
				Zones    []string
			}
			Restrictions []struct {
				Type            string
				RestrictionInfo struct{ Zones []string }
			}
		}
	}
	token := c.token()
	for link := c.skus(skuVersion + "&$filter=" + url.QueryEscape(filter)); link != ""; {
		got := decode[list](c.t, send(c.t, c, get(link, token)).expect(200).Body.String())
		var page strings.Builder
		for _, sku := range got.Value {
			if sku.ResourceType == "virtualMachines" {
				fmt.Fprintln(&page, sku.Name, sku.LocationInfo, sku.Restrictions)
			}
		}
		pages, link = append(pages, page.String()), got.NextLink
	}
	return pages
}

func TestAzureSKUs(t *testing.T) {
	c := newAzureClient(t)
	equal(t, "with zones", strings.Join(c.pages("location eq '"+cloud.AzureRegion+"'"), "next\n"), `next
Standard_A4_v2 [{CentralUS [2 3 1]}] []
Standard_NC4as_T4_v3 [{CentralUS [3 2 1]}] [{Zone {[3]}}]
Standard_M128s [{CentralUS [1 3 2]}] [{Location {[]}}]
next
Standard_D8s_v3 [{CentralUS [2 3 1]}] []
Standard_D4s_v3 [{CentralUS [3 1 2]}] []
`)
	equal(t, "without zones", strings.Join(c.pages("location eq '"+cloud.AzureRegionWithoutZones+"'"), "next\n"), `next
Standard_D8s_v3 [{WestCentralUS []}] []
Standard_D4s_v3 [{WestCentralUS []}] []
`)
	equal(t, "pages with no filter", len(c.pages("")), 6)
	send(t, c, get(c.skus(skuVersion+"&$filter=location+eq+'nowhere'"), c.token())).expect(200, `{"value":[]}`)

	c.Edit(func(s *cloud.AzureSite) { s.PageSize = 0 })
	all := send(t, c, get(c.skus(skuVersion), c.token())).expect(200, `"resourceType":"disks","name":"Standard_D4s_v3"`)
	equal(t, "capabilities", all.all(`"virtualMachines","name":"Standard_A4_v2".*?"AcceleratedNetworkingEnabled","value":"(\w+)".*?"HyperVGenerations","value":"V1"`), "False")
	equal(t, "violations", len(c.Violations()), 0)
}

func TestAzureLinksFollowTheRequest(t *testing.T) {
	c := newAzureClient(t)
	path := "/" + c.principal["tenantId"]
	send(t, c, get("http://other.test:81"+path+"/v2.0/.well-known/openid-configuration", "")).expect(200,
		`"issuer":"https://other.test:81`+path+`/v2.0"`, `"token_endpoint":"https://other.test:81`+path+`/oauth2/v2.0/token"`, `"authorization_endpoint":"https://`)

	for _, server := range []*httptest.Server{httptest.NewServer(c), httptest.NewTLSServer(c)} {
		t.Cleanup(server.Close)
		r := get(strings.Replace(c.skus(skuVersion), baseURL, server.URL, 1), c.token())
		r.RequestURI = ""
		got, err := server.Client().Do(r)
		if err != nil {
			t.Fatal(err)
		}
		body := response{t, httptest.NewRecorder()}
		if _, err := body.Body.ReadFrom(got.Body); err != nil {
			t.Error(err)
		}
		got.Body.Close()
		body.expect(200, `"nextLink":"`+server.URL+"/subscriptions/")
	}
}

func TestAzureSignIn(t *testing.T) {
	c := newAzureClient(t)
	for _, want := range []struct {
		name, value string
		status      int
		text        string
	}{
		{"scope", baseURL + "//.default", 200, `"expires_in":3599`},
		{"scope", "", 400, "AADSTS900144:"},
		{"scope", baseURL, 400, "AADSTS1002012:"},
		{"scope", "https://management.azure.com/.default", 400, "AADSTS500011:"},
		{"grant_type", "magic", 400, "AADSTS70003:"},
		{"client_id", "other", 400, "AADSTS700016:"},
		{"client_secret", "", 401, "AADSTS7000216:"},
		{"client_secret", "wrong", 401, `"error":"invalid_client","error_description":"AADSTS7000215:`},
	} {
		c.signIn(map[string]string{want.name: want.value}).expect(want.status, want.text)
	}

	r := postForm("/"+c.principal["tenantId"]+"/oauth2/v2.0/token", "grant_type=client_credentials&scope=https://management.core.windows.net//.default"+
		"&client_id="+c.principal["clientId"]+"&client_secret="+c.principal["clientSecret"])
	r.Host = "login.microsoftonline.com"
	send(t, c, r).expect(200, "access_token")

	c.principal["tenantId"] = "other"
	c.signIn(nil).expect(400, "AADSTS90002:")
	send(t, c, get(baseURL+"/other/v2.0/.well-known/openid-configuration", "")).expect(400, "invalid_tenant", "AADSTS90002:")
}

func TestAzureIsStrict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newAzureClient(t)
		token, valid := c.token(), c.skus(skuVersion)
		anonymous := send(t, c, get(valid, "")).expect(401, `{"error":{"code":"AuthenticationFailed"`)
		equal(t, "has a challenge", strings.HasPrefix(anonymous.Header().Get("WWW-Authenticate"), "Bearer "), true)
		send(t, c, get(valid, "wrong")).expect(401, "InvalidAuthenticationToken")
		send(t, c, get(c.skus(""), token)).expect(400, "MissingApiVersionParameter")
		send(t, c, get(c.skus("api-version=2026-03-01"), token)).expect(400, "InvalidResourceType")
		send(t, c, get(valid+"&$filter=location+eq+centralus", token)).expect(400, "$filter")
		send(t, c, get(valid+"&$skiptoken=3", token)).expect(400, "$skiptoken")
		send(t, c, get(strings.Replace(valid, c.principal["subscriptionId"], "other", 1), token)).expect(404, "SubscriptionNotFound")

		c.Edit(func(s *cloud.AzureSite) { s.Denied = true })
		send(t, c, get(valid, token)).expect(403, "AuthorizationFailed", "Microsoft.Compute/skus/read")
		<-time.After(time.Hour)
		send(t, c, get(valid, token)).expect(401, "ExpiredAuthenticationToken")
	})
}

func TestAzureOutage(t *testing.T) {
	c := newAzureClient(t)
	token := c.token()
	c.SetDown(true)
	c.signIn(nil).expect(503, `"error":"temporarily_unavailable"`)
	send(t, c, get(c.skus(skuVersion), token)).expect(503, `"code":"ServiceUnavailable"`)
	c.SetDown(false)
	send(t, c, get(c.skus(skuVersion), token)).expect(200)
	equal(t, "calls", c.Calls(), 4)
}
